// Keeping the history of an ordinary table in a tracked one.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The arguments of zipper_follow; nullptr where none was given.
struct FollowOptions {
  const char* history = nullptr;
  const char* key = nullptr;
  Oid grain = TIMESTAMPTZOID;
  const char* ignore = nullptr;
};

// The caller owns the source. Returns the history.
Oid follow(Oid source, const FollowOptions& options);
void unfollow(Oid source);

// After a change that fires no row trigger: makes the history's current versions equal the source's rows.
void mirror(const Table& history);
// Likewise, after a change to the source's columns or partitions.
void catch_up(Oid source, Oid history);

}  // namespace zipper
