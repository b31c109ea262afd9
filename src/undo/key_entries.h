// Finds the keys that an undo may change, and sorts by key what the journal and the evidence hold about them.
#pragma once

#include "evidence/key_times.h"
#include "journal/steps.h"
#include "store/row_sorter.h"
#include "undo/scopes.h"

namespace zipper {

class KeyEntries {
 public:
  // What is about snapshots, and so names no whole key, goes to `scopes`.
  KeyEntries(Store& store, const UndoPlan& plan, Scopes& scopes);

  // It also completes the plan's loads with what holds for each whole merge.
  void read(Snapshot snapshot);
  // Call it once only.
  void for_each_key(Callback<Row> visit);
  // For `visit`: adds the key's entries to `writes`. False for a key that the undo cannot change after all, as it only
  // passed the filter of wanted keys, or has left with its partition.
  bool gather(Row key, KeyWrites& writes);

 private:
  bool is_key(KeyMask mask) const { return mask == table_.key.all(); }
  bool is_wanted(Row key) const { return wanted_.may_hold(table_.key.hash(key)); }
  void want(Row key);
  bool may_change(const ListedLoad& load, const JournalStep& step) const;
  bool is_read_by_key(const ListedLoad& load) const;

  void read_journal(Snapshot snapshot);
  void read_by_key(StepReader& steps);
  void read_evidence();
  void add_step(ListedLoad& load, const JournalStep& step);
  void add_evidence(KeyMask mask, Row key, int64 load, const Entry& entry, bool changes);
  void add(Row row, int64 load, const Entry& entry, bool changes);

  Store& store_;
  const Table& table_;
  const UndoPlan& plan_;
  Scopes& scopes_;
  MemoryContext context_ = CurrentMemoryContext;

  KeyFilter wanted_;
  // The keys of the root load, as long as they are few.
  Vector<Row> few_keys_;
  bool has_few_keys_ = true;
  RowSorter sorter_;
  int64 steps_ = 0;
  int64 places_ = 0;
};

}  // namespace zipper
