// Entry points that only older releases declare. PostgreSQL looks each one up when a released script or pg_upgrade
// creates its function, and the update then drops that function.
#include "pg/release.h"

#define RETIRED_FUNCTION(name) \
  ZIPPER_FUNCTION(name) { zipper::refuse_until_updated(); }

RETIRED_FUNCTION(zipper_shard_days)
RETIRED_FUNCTION(zipper_shard_facts)
