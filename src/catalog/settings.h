// How a table is tracked. The settings are the arguments of a trigger on the table itself, so they are dumped,
// restored, upgraded and dropped with it.
#pragma once

#include "pg/sql.h"

namespace zipper {

inline constexpr double kDefaultMaxDeleted = 0.2;
inline constexpr std::array kAuditColumns{"opened_by", "opened_note", "closed_by", "closed_note"};

// Releases 0.1.0 and 0.2.0 had formats 1 and 2. The update and a restore convert such tables; see upgrade/tables.h.
inline constexpr int kFormat = 3;

struct Settings {
  int format = 1;
  Names key;
  const char* start_column = nullptr;
  const char* end_column = nullptr;
  const char* current_column = nullptr;  // nullptr: the table has no flag
  const char* grain = nullptr;           // the period columns' type, which zipper's records of times depend on
  const char* bounds = nullptr;          // "[]" or "[)"
  const char* open_end = nullptr;        // "null", or a value in ISO form
  Names ignore;
  Names overwrite;
  const char* time_zone = nullptr;
  double max_deleted = kDefaultMaxDeleted;
  Names sequence;
  bool audit = false;
  Names audit_columns;  // read them with audit_names()
  bool journal = false;
  bool journal_chosen = false;    // by the user; otherwise the table has one whenever it can
  const char* horizon = nullptr;  // how far ahead a write may be dated, as an interval in ISO form
  const char* retain = nullptr;   // how long closed versions are kept, likewise
  bool protect = false;
  bool distributed = false;  // by zipper_distribute, over Citus
  bool sharded = false;      // an older release made it the parent of postgres_fdw shards
  bool scheduled = false;    // it was adopted with versions that start or end in the future
  bool unlogged = false;     // a crash empties the table, or a partition of it

  // For a distributed table: its serial and identity columns, whose defaults Citus keeps from the shards.
  Names serials;

  // For the history of a followed table:
  Names exclude;
  Names retired;       // columns that stopped being filled, without a version to show it
  Names column_times;  // read them with follow/column_times.h
  bool alters_in_place = false;
  bool follows_security = false;  // it gets row security when its source does
  bool unfollowed = false;        // its source was dropped or unfollowed, at some time

  // For a history that "zipper stream" fills: the name of that stream. It has retired columns too.
  const char* stream = nullptr;
};

// The table's names for those of kAuditColumns, in that order.
Names audit_names(const Settings& settings);

// Empty if the relation itself is not tracked.
std::optional<Settings> read_settings(Relation relation);
void write_settings(Oid relation, const Settings& settings);
// The trigger's arguments, each "name=value". `table` is for the error about damaged ones.
Names settings_as_arguments(const Settings& settings);
Settings settings_from_arguments(std::span<const char* const> arguments, const char* table);

// Whether the trigger is one of zipper's, and with `function`, whether it runs that one.
bool is_zipper_trigger(const Trigger& trigger, const char* function = nullptr);
const Trigger* find_trigger(Relation relation, const char* function);
std::span<Trigger> triggers_of(const TriggerDesc* triggers);
// Whether the trigger fires in this session.
bool is_enabled(const Trigger& trigger);
// Puts `to` in the place of `from` in each list of columns that are not compared, or without `to` just takes it
// out. Tells whether it was there.
bool replace_uncompared(Settings& settings, const char* from, const char* to);

}  // namespace zipper
