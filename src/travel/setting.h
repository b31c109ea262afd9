// The time that a session reads. It is a setting, so that it ends with a rollback or a reset, and reaches parallel
// workers, as any other does.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// zipper.travel and zipper.travel_unfollowed.
void define_travel_settings();

// What reading a table without a history does.
enum class Unfollowed : std::uint8_t { kRefuse, kPresent };

// Refuses (22023) any other text.
Unfollowed parse_unfollowed(const char* name);
// Without a time, it returns to the present.
void travel(std::optional<TimestampTz> at, bool local, Unfollowed unfollowed);

bool is_travelling();
// For a session that is travelling. It fails if the setting holds no past time.
TimestampTz travel_time();
Unfollowed travel_unfollowed();
// A hash of both settings, which is 0 in the present and only there.
uint32 travel_hash();

}  // namespace zipper
