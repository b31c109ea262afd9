// The arguments of zipper_follow.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Each is nullptr or empty where it was not given.
struct FollowOptions {
  const char* history = nullptr;
  const char* key = nullptr;
  Oid grain = TIMESTAMPTZOID;
  const char* ignore = nullptr;
  std::optional<bool> audit{};
  const char* exclude = nullptr;
  std::optional<bool> alters_in_place{};
  std::optional<Datum> retain{};  // an interval
};

}  // namespace zipper
