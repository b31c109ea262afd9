// The versions that a table held before some of its latest loads, and the whole rows of those loads' edits.
#pragma once

#include "evidence/key_times.h"
#include "journal/key_past.h"
#include "journal/steps.h"
#include "store/row_sorter.h"

namespace zipper {

class Past {
 public:
  // An entry's place rises within its load. The loads are counted from 0, as they were taken back.
  struct Position {
    int64 load;
    int64 place;
  };
  using VisitEdit = Callback<Position, const Entry&>;

  Past(const Table& table, Snapshot snapshot);

  // Newest first. `visit` gets each entry of the load, as it is stored.
  void take_back(int64 load, Callback<Position, const JournalStep&, const Entry&> visit);
  void take_back(int64 load);
  // The load with a pattern, if it is among those. The table was empty before it, and the versions that are left are
  // the ones that the pattern stands for.
  std::optional<int64> first_load() const { return first_load_; }

  // Call one of these, once. Rows come in no order, and last only for the call.
  void for_each_version(Callback<Row> visit, VisitEdit visit_edit);
  // It reads only the keys that the loads have edited.
  void for_each_edit(VisitEdit visit);

 private:
  void add(Position position, const Entry& edit);
  Entry edit_in(Row row) const;
  void wind_back(Row key, KeyPast& past, std::span<const Row> rows, Callback<> add_stored, VisitEdit visit) const;
  Vector<Row> rows_of_key(Row first);

  const Table& table_;
  Snapshot snapshot_;
  StepReader steps_;
  RowSorter rows_;
  KeyFilter touched_;
  int64 loads_ = 0;
  std::optional<int64> first_load_;
  // How many more versions the loads removed than added, of keys that are lost.
  int64 lost_versions_ = 0;
};

// 55000, for a key whose versions or evidence are not what the journal says that they are.
[[noreturn]] void refuse_untraced(const Table& table, Row key);

}  // namespace zipper
