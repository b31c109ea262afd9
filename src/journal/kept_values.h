// Finds out which values of a key's observation were only kept from the version before it. A late row that lands just
// before that observation then passes its own values on, as if it had come in time:
//
//   load  input                      the versions after it
//   1     Oslo/free on day 1         Oslo/free 1-
//   2     city kept/paid on day 5    Oslo/free 1-4, Oslo/paid 5-
//   3     Bern/free on day 3         Oslo/free 1-2, Bern/free 3-4, Bern/paid 5-
//
// A merge that keeps compared values leaves one record apart from its steps, so a table without any such merge pays one
// look into an index, and only for a late row.
#pragma once

#include "core/undo.h"
#include "journal/loads.h"
#include "journal/recorder.h"

namespace zipper {

// For a merge whose rows that kept a compared value all lie within `times`. Its source lacked these columns.
void note_kept_values(const Table& table, int64 load, Period times, std::span<const Column> lacking);

// It serves one statement.
class KeptValues {
 public:
  // `own` is the statement's recorder, if it has one. An undo names the load that it is about to take back.
  KeptValues(const Table& table, Recorder* own, int64 undoing = 0) : table_(table), own_(own), undoing_(undoing) {}

  // The compared columns that the key's observation at that time kept, as the journal had it just before `position`.
  // There are none where a snapshot observed the key too, as the journal does not list all of a snapshot's rows.
  Vector<Column> kept_at(Row key, Time at, core::JournalPosition position = {});

 private:
  struct Keeping {
    int64 load;
    Period times;
    Vector<Column> lacking;
  };
  struct Listed {
    JournalLoad load;
    bool counts;
    // Its snapshots' times, once they have been read.
    std::optional<Vector<Time>> snapshots{};
  };

  void list_keepings();
  bool may_be_kept(Time at);
  void list_loads();
  bool has_snapshot_at(Listed& listed, Time at);
  std::optional<int64> first_load_to_read(Time at, core::JournalPosition position);
  std::span<const Column> lacking_in(int64 load) const;

  const Table& table_;
  Recorder* own_;
  int64 undoing_;
  MemoryContext context_ = CurrentMemoryContext;
  // Each is read when it is first needed.
  bool has_keepings_ = false;
  Vector<Keeping> keepings_;   // by id
  Vector<Period> kept_times_;  // those of all keepings, joined and sorted
  Vector<Listed> loads_;       // newest first
  Vector<int64> undone_;       // sorted
};

}  // namespace zipper
