// The clock that a shard of a distributed table is sent by the node on which the client's transaction runs.
#pragma once

#include "pg/postgres.h"

namespace zipper {

inline constexpr const char* kOriginClock = "zipper.origin_clock";

// Defines a setting that carries a value from that node to the shards.
void define_origin_setting(const char* name, char** value);
void define_origin_clock();

// The start of that transaction during a call of zipper's functions, or else 0.
TimestampTz origin_clock();

}  // namespace zipper
