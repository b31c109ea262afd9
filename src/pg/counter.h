// One of zipper's sequences, as a number that all connections share and that only grows. It is not rolled back, it
// survives a crash, and it needs no shared memory, which only a preloaded library could have.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// These nest. Hold the lock for microseconds only.
void lock_counter(Oid sequence);
void unlock_counter(Oid sequence);

// Moves the counter to `least`, or by `step` if that takes it further, and returns its new value. Checks no right.
int64 advance_counter(Oid sequence, int64 least, int64 step);

}  // namespace zipper
