// The rows behind the value ids of one key's undo, and the rows that the undo stores.
#pragma once

#include "apply/key_values.h"
#include "catalog/correction.h"
#include "core/undo.h"
#include "journal/kept_values.h"

namespace zipper {

class KeyRows final : public core::UndoValues {
 public:
  // A scope has no key and no versions, and so needs no more than the store.
  explicit KeyRows(Store& store, Row key = {}, KeptValues* kept = nullptr)
      : store_(store), table_(store.table()), key_(key), kept_(kept), values_(store) {}

  KeyValues& values() { return values_; }
  // The row must last as long as this object.
  core::Version add_version(Row row) { return {table_.period(row), values_.add_row(row)}; }
  // For what a correction left in the journal.
  ValueId add_changes(const Correction& changes);

  // The versions just as they were stored.
  Vector<Row> rows_of(std::span<const core::Version> versions) const;
  // A replay takes a version's values from wherever they were seen. This gives it its own ids and audit columns:
  // those that it has among `stored`, or had before, or else new ones.
  Vector<Row> rows_of(std::span<const core::Version> versions, std::span<const StoredVersion> stored);

 private:
  bool has_uncompared() const override { return values_.has_uncompared(); }
  ValueId take(ValueId value, core::Uncompared columns, ValueId from) override {
    return values_.take(value, columns, from);
  }
  bool same(ValueId left, ValueId right) override { return same_values(table_.compared, row(left), row(right)); }
  bool has_sequence() const override { return !table_.sequence.empty(); }
  int compare_ranks(ValueId left, ValueId right) override;
  ValueId lowest_rank() override { return values_.add_row(make_row(table_.width())); }
  ValueId with_gaps(ValueId value, ValueId gaps) override;
  ValueId fold(ValueId later, ValueId earlier) override { return values_.fold(later, earlier); }
  ValueId complete(ValueId value, ValueId before, ValueId last) override;
  ValueId keep_anew(core::JournalPosition position, Time at, ValueId stored, ValueId old_before,
                    ValueId before) override {
    return values_.keep_anew(kept_->kept_at(key_, at, position), stored, old_before, before);
  }
  ValueId corrected(ValueId value, ValueId changes, bool only_ignored) override;

  Row row(ValueId value) const { return values_.row(value); }
  void give_ids(std::span<const Row> rows, std::span<const StoredVersion> stored);
  void sign(Row row, Row source, Row next, std::span<const StoredVersion> stored) const;

  Store& store_;
  const Table& table_;
  Row key_;
  KeptValues* kept_;
  KeyValues values_;
  // A correction has no columns if those no longer fit the table.
  Vector<Correction> corrections_;
};

}  // namespace zipper
