// Cached plans into which zipper has worked the connection's time zone. PostgreSQL itself never puts a setting into a
// plan, so it would go on using them after SET TimeZone.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Returns a plan's `invalItems` with one more, by which the plan is made anew once the time zone has changed.
List* depend_on_time_zone(List* dependencies);

}  // namespace zipper
