// The rows behind the value ids of one key's undo, and the rows that the undo stores.
#pragma once

#include "apply/key_recall.h"
#include "core/undo.h"
#include "store/writer.h"
#include "undo/undo_plan.h"

namespace zipper {

class KeyRows final : public core::UndoValues {
 public:
  KeyRows(Store& store, const UndoPlan& plan)
      : store_(store), table_(store.table()), values_(store), writes_(table_, plan.loads, plan.forgetting, values_) {}

  // It takes the journal's entries about the key.
  KeyWrites& writes() { return writes_; }
  // Lets the replay recall the key's inputs, and fire the users' triggers. A scope needs neither.
  void consult(JournalLookup& journal, KeyHistory& history) {
    recall_.emplace(journal, history, values_);
    writer_ = &journal.writer();
  }
  // Call it once only. It adds the stored evidence among the entries to `now`.
  core::Replayed replay(core::Stored& now, core::Echoes* echoes = nullptr);

  KeyValues& values() { return values_; }
  // The row must last as long as this object.
  core::Version add_version(Row row) { return {table_.period(row), values_.add_row(row)}; }

  // The versions just as they were stored.
  Vector<Row> rows_of(std::span<const core::Version> versions) const;
  // A replay takes a version's values from wherever they were seen. This gives it its own ids: those that it has among
  // `stored`, or had before, or else new ones.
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
  ValueId with_gaps(ValueId value, ValueId gaps) override { return values_.with_gaps(value, gaps); }
  ValueId fold(ValueId later, ValueId earlier) override { return values_.fold(later, earlier); }
  ValueId complete(core::Version open, ValueId before, ValueId last) override;
  core::Recaller* recaller(core::JournalPosition position) override;
  ValueId corrected(ValueId value, ValueId changes, bool only_ignored) override;
  ValueId after_triggers(core::Version corrected) override;
  bool is_audited() const override { return !table_.audit.empty(); }
  ValueId signature(std::size_t write, ValueId opened, ValueId closed) override;
  ValueId sign(ValueId value, ValueId opener, ValueId closer) override;

  Row row(ValueId value) const { return values_.row(value); }
  void give_ids(std::span<const Row> rows, std::span<const StoredVersion> stored);

  Store& store_;
  const Table& table_;
  KeyValues values_;
  KeyWrites writes_;
  std::optional<KeyRecall> recall_;
  Writer* writer_ = nullptr;
};

}  // namespace zipper
