// Whether a history knows the travel time. Each run of a plan asks, as it may have been pruned since the plan was made.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Refuses (55000) a history that does not. A stream that has yet to reach the time gives a warning.
void require_travel_time(Oid history);

}  // namespace zipper
