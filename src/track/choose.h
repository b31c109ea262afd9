// Turns the arguments of zipper_track, and what the table already has, into settings.
#pragma once

#include "track/options.h"

namespace zipper {

// For a table that is not tracked. Changes nothing.
Settings choose_settings(Relation relation, const TrackOptions& options);
// For one that is: refuses (22023) another key or period, and takes the rest.
Settings revise_settings(Relation relation, Settings settings, const TrackOptions& options);
// Also for a table that does not have its period columns yet.
Calendar calendar_for(Oid relation, const Settings& settings);
// A condition on the rows that are current by their end column, whichever open end they use.
const char* has_far_end_sql(const Settings& settings);
// Settings::retain for that interval, which is nullptr from 1000 years on.
const char* spell_retention(Datum given);

}  // namespace zipper
