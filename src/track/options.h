// The arguments of zipper_track.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Each is nullptr or empty where it was not given.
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
  std::optional<bool> audit{};
  std::optional<bool> journal{};
  const char* sequence = nullptr;
  const char* deleted_column = nullptr;
  std::optional<TimestampTz> complete_until{};
  std::optional<Datum> horizon{};  // an interval
  std::optional<bool> protect{};
  std::optional<Datum> retain{};  // an interval
};

}  // namespace zipper
