// Starting and ending the tracking of a table. The caller owns it.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The arguments of zipper_track; nullptr where none was given.
struct TrackOptions {
  const char* key = nullptr;
  const char* start_column = nullptr;
  const char* end_column = nullptr;
  const char* current_column = nullptr;
  Oid grain = DATEOID;
  const char* bounds = nullptr;
  const char* open_end = nullptr;
  const char* ignore = nullptr;
  const char* overwrite = nullptr;
  const char* time_zone = nullptr;
  std::optional<double> max_deleted{};
  std::optional<TimestampTz> since{};
  bool repair = false;
};

void track(Oid relation, const TrackOptions& options);
void untrack(Oid relation);

}  // namespace zipper
