// The list of loads and other bulk operations that zipper_loads shows. It reports; no history depends on it.
#pragma once

#include "catalog/table.h"
#include "core/undo.h"
#include "records/origin.h"
#include "records/store.h"

namespace zipper {

// The action of the journal's entry that comes before all loads. Its seq and time are those from which on nothing is
// missing, and no load with a higher id than its own has been trimmed.
inline constexpr const char* kStartAction = "start";

struct Counts {
  int64 source_rows = 0;
  int64 inserted = 0;
  int64 updated = 0;
  int64 deleted = 0;
  int64 unchanged = 0;
};

struct Load {
  const char* action;
  TimestampTz started_at = GetCurrentTimestamp();
  // The first and last time that it observed, or twice the time that it was given.
  std::optional<std::pair<Time, Time>> times{};

  // For a merge:
  const char* source = nullptr;
  // What the command knows its file by.
  const char* file = nullptr;
  bool dated = false;
  std::span<const DateADT> days{};
  // Its mode is 'snapshot'.
  bool snapshot = false;
  // What it observed may hold stored values, as with partial, so that it depends on the loads before it.
  bool fills = false;

  // For a rollback or retract of all keys: the first and last time whose observations it forgets.
  std::optional<std::pair<Time, Time>> forgets{};
  // For an undo: the load that it takes back.
  int64 undoes = 0;

  Counts counts{};
  // 0 until a journal or record_load() needs it.
  int64 id = 0;

  // As it is read. record_load() takes the session's role and the time that has passed, unless the role is set.
  const char* role = nullptr;
  int64 microseconds = 0;
  bool undone = false;

  bool is(const char* name) const { return strcmp(action, name) == 0; }
};

// A number above all that were drawn before. Unlike nextval(), it leaves the application's lastval() alone.
int64 draw_load_id();
// Several in a row, and a time that rises with them.
struct DrawnIds {
  int64 first;
  TimestampTz at;
};
DrawnIds draw_load_ids(int64 count);
// No id up to this one is drawn from now on.
void pass_load_id(int64 id);
// Nobody else draws one in between. Hold it only for a moment.
void lock_load_ids();
void unlock_load_ids();

inline int64 id_of(const Table& table, Load& load) { return load.id != 0 ? load.id : load.id = new_load_id(table); }

// Returns the load's id.
int64 record_load(const Table& table, const Load& load);

// A load of the list as it was recorded, whatever came after it.
Load stored_load(const Table& table, int64 id);

// A table's loads. The list is only ever added to: what is left of a merge follows from the loads after it.
class Ledger {
 public:
  // With `from`, only the loads whose id is at least that.
  Ledger(const Table& table, Snapshot snapshot, int64 from = 0);

  // Oldest first. A merge has the days that are still in force, and is undone if it was taken back or has lost them
  // all.
  std::span<const Load* const> loads() const { return loads_; }

  // The later load that has taken back what this one observed at that time, or 0.
  int64 taken_back_by(int64 load, Time at) const;

  // Whether a rollback has forgotten any of its times.
  bool is_rolled_back(const Load& load) const;

 private:
  struct Forgetting {
    int64 load;
    Time first;
    Time last;
  };
  struct Undone {
    int64 load;
    int64 by;
  };

  void forget_days(Load& merge) const;

  const Table& table_;
  Vector<const Load*> loads_;
  // Both newest first.
  Vector<Forgetting> forgettings_;
  Vector<Undone> undone_;
};

}  // namespace zipper
