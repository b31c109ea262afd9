// Entry points that only older releases declare. PostgreSQL looks each one up when a released script or pg_upgrade
// creates its function, and the update then drops that function.
#include "pg/release.h"

#define RETIRED_FUNCTION(name) \
  ZIPPER_FUNCTION(name) { zipper::refuse_until_updated(); }

RETIRED_FUNCTION(zipper_follow_begin)
RETIRED_FUNCTION(zipper_keep_own_evidence)
RETIRED_FUNCTION(zipper_merge_beside)
RETIRED_FUNCTION(zipper_on_shard)
RETIRED_FUNCTION(zipper_shard_days)
RETIRED_FUNCTION(zipper_shard_facts)
RETIRED_FUNCTION(zipper_shard_merge)
RETIRED_FUNCTION(zipper_shard_stage)
RETIRED_FUNCTION(zipper_take_evidence)

// The update to 0.2.0 ends with this call. That to 0.3.0 follows, and does its work too.
ZIPPER_FUNCTION(zipper_update_tables) { PG_RETURN_VOID(); }
