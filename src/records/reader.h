// Reads a batch's records as rows of their table.
#pragma once

#include "catalog/table.h"
#include "records/record_set.h"

namespace zipper {

// A value that is not of its column's type counts as lost. That is the last guard against misreading one.
class RecordReader {
 public:
  RecordReader(const Table& table, const RecordSet& records);

  const RecordSet& records() const { return records_; }
  std::size_t size() const { return records_.size(); }

  Time time(std::size_t record, Field field = Field::kAt) const {
    return Time{records_.number(field, record, ticks(kNever))};
  }

  // Sets the key columns that the record has, and returns those. Empty if one is lost, and the record then names no
  // key.
  std::optional<KeyMask> read_key(std::size_t record, Row into) const {
    KeyMask mask = 0;
    for (const Bound& bound : keys_) {
      const Cell cell = bound.series->cell(record);
      if (cell == Cell::kAbsent) continue;
      if (cell != Cell::kValue || !bound.fits) return std::nullopt;
      into.set(bound.column, {bound.series->value(record), false});
      mask |= KeyMask{1} << bound.series->label.key_place();
    }
    return mask;
  }

  bool has_key(std::size_t record, Row key) const {
    return read_key(record, scratch_) == table_.key.all() && table_.key.equal(key, scratch_);
  }

  // Sets the other columns that the record has, and calls `given` with each and whether it is lost. A lost one is NULL.
  template <typename Given>
  void read_values(std::size_t record, Row into, const Given& given) const {
    for (const Bound& bound : others_) {
      const Cell cell = bound.series->cell(record);
      if (cell == Cell::kAbsent) continue;
      const bool has_value = cell == Cell::kValue && bound.fits;
      into.set(bound.column, {has_value ? bound.series->value(record) : 0, !has_value});
      given(table_.columns[bound.column], !has_value && cell != Cell::kNull);
    }
  }

 private:
  struct Bound {
    const Series* series;
    int column;
    bool fits;
  };

  const Table& table_;
  const RecordSet& records_;
  Vector<Bound> keys_;
  Vector<Bound> others_;
  Row scratch_ = make_row(table_.width());
};

// Under which a column's values are kept.
Label label_of(const Table& table, const Column& column);

}  // namespace zipper
