// The versions that a table held before some of its latest loads.
#pragma once

#include "evidence/key_times.h"
#include "journal/steps.h"
#include "store/row_sorter.h"

namespace zipper {

class Past {
 public:
  Past(const Table& table, Snapshot snapshot);

  // Newest first.
  void take_back(int64 load);
  // Once only, in no order. The row lasts only for the call.
  void for_each_version(Callback<Row> visit);

 private:
  void add(Row row, int64 load, bool added, bool is_lost = false);

  const Table& table_;
  Snapshot snapshot_;
  StepReader steps_;
  RowSorter rows_;
  KeyFilter touched_;
  int64 loads_ = 0;
  // How many more versions the loads removed than added, of keys that are lost.
  int64 lost_versions_ = 0;
};

// 55000, for a key whose versions or evidence are not what the journal says that they are.
[[noreturn]] void refuse_untraced(const Table& table, Row key);

}  // namespace zipper
