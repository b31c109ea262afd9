// How a table is tracked. The settings are the arguments of a trigger on the table itself, so they are dumped,
// restored, upgraded and dropped with it.
#pragma once

#include "pg/sql.h"

namespace zipper {

inline constexpr double kDefaultMaxDeleted = 0.2;

struct Settings {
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
  bool sharded = false;  // the rows are on other servers
};

// Empty if the relation itself is not tracked.
std::optional<Settings> read_settings(Relation relation);
void write_settings(Oid relation, const Settings& settings);

// Whether the trigger is one of zipper's, and with `function`, whether it runs that one.
bool is_zipper_trigger(const Trigger& trigger, const char* function = nullptr);
const Trigger* find_trigger(Relation relation, const char* function);
std::span<Trigger> triggers_of(const TriggerDesc* triggers);
// Whether the trigger fires in this session.
bool is_enabled(const Trigger& trigger);
// Puts `to` in the place of `from` among the ignored and overwritten columns, or without `to` just takes it out. Tells
// whether it was there.
bool replace_uncompared(Settings& settings, const char* from, const char* to);

}  // namespace zipper
