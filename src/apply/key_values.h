// The rows behind the value ids of one key, and what the core's rules do with them. A write and the replay of an undo
// share this class. It lives in a context that is reset after the key.
#pragma once

#include "core/gap.h"
#include "core/uncompared.h"
#include "store/store.h"

namespace zipper {

class Writer;

using core::Gap;
using core::kAbsent;
using core::ValueId;

// The gaps of each row of a source that lacks these columns: one for each column of the table, or nullptr if none.
const Gap* gaps_of_source(const Table& table, std::span<const Column> lacking, bool partial);
// Those of a row of that source which leaves out just these columns.
const Gap* gaps_of_row(const Table& table, std::span<const Column> left_out, const Gap* source_gaps);
// Refuses (23502, 23514) a NULL in a column whose domain takes none.
void check_null(const Table& table, int column);

class KeyValues final : public core::Values {
 public:
  // What gave a column of a completed row its value, where a replay could not work that value out again.
  enum class SetBy : std::uint8_t { kNothing, kDefault, kTrigger };

  struct Value {
    Row row;
    // Whether its surrogate columns are filled for a new version.
    bool has_ids = false;
    // Each is nullptr, or has an item for each column of the table.
    const Gap* gaps = nullptr;
    SetBy* set_by = nullptr;

    Gap gap(const Column& column) const { return gaps != nullptr ? gaps[column.index] : Gap::kNone; }
    bool is_set_by(const Column& column, SetBy what) const { return set_by != nullptr && set_by[column.index] == what; }
  };

  explicit KeyValues(Store& store) : store_(store), table_(store.table()) {}

  const Table& table() const { return table_; }

  // The row must last as long as this object.
  ValueId add(const Value& value) {
    values_.push_back(value);
    return static_cast<ValueId>(values_.size() - 1);
  }
  ValueId add_row(Row row, bool has_ids = false) { return add({row, has_ids}); }
  Value value(ValueId id) const {
    Assert(id >= ValueId{0} && static_cast<std::size_t>(id) < values_.size());
    return values_[static_cast<std::size_t>(id)];
  }
  Row row(ValueId id) const { return value(id).row; }

  bool has_uncompared() const override { return !table_.ignored.empty() || !table_.overwritten.empty(); }
  ValueId take(ValueId id, core::Uncompared columns, ValueId from) override;
  // The value with those columns taken from `from`. It is the value itself where that changes nothing.
  ValueId with(ValueId id, std::span<const Column> columns, Row from);

  // As core::Filler::fold().
  ValueId fold(ValueId later, ValueId earlier);
  // The row without gaps. `find_last` sets its argument to the key's last version, if there is one. A default that the
  // row has taken once is not evaluated again. With `stored`, nor is one that may give another value each time, and
  // what a trigger has set stays as it is there.
  ValueId fill(ValueId id, ValueId before, Callback<Row&> find_last, ValueId stored = kAbsent);
  // For a journaled row that keeps other values now, and so has become `filled`. It meets the users' BEFORE INSERT
  // triggers again, which may set only what it left out: its other values have been through them once.
  ValueId after_triggers(ValueId journaled, core::Version filled, ValueId before, Writer& writer);
  // As core::InputValues::with_gaps().
  ValueId with_gaps(ValueId id, ValueId gaps);
  void note_set_by(Value& value, const Column& column, SetBy what) const;

 private:
  bool has_varying_default(const Column& column) const;

  Store& store_;
  const Table& table_;
  Vector<Value> values_;
};

}  // namespace zipper
