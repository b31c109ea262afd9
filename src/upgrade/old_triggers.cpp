#include "upgrade/old_triggers.h"

#include "follow/mirror.h"
#include "follow/subscription.h"
#include "follow/upkeep.h"
#include "pg/internal_names.h"
#include "track/equip.h"

namespace zipper {

// A constraint trigger cannot be replaced, and each partition may have turned its own clone on or off.
void renew_follow_triggers(Link pair) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT tgrelid, CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA'
                        ELSE 'ENABLE' END || ' TRIGGER zipper_follow'
      FROM pg_trigger LEFT JOIN pg_partition_tree($1) ON relid = tgrelid
      WHERE tgfoid = 'zipper_internal.follow_row'::regproc AND (tgrelid = $1 OR relid IS NOT NULL) ORDER BY level)",
                               {oid_parameter(pair.source)});
  as_upkeep([&] {
    drop_triggers(pair.source, {"follow_row", "follow_begin", "follow_end"});
    link(pair.source, pair.history);
    for (uint64 row = 0; row < count; ++row) alter_table(DatumGetObjectId(sql.value(row, 0).value), sql.text(row, 1));
  });
  sql.close();
  if (follow_subscribed_rows(pair)) mirror(require_table(pair.history, ShareRowExclusiveLock));
}

void add_follow_condition(CreateTrigStmt& create) {
  if (create.whenClause != nullptr || !create.row || IsBinaryUpgrade) return;
  // The event trigger's own memory is gone before the command runs.
  in_context(GetMemoryChunkContext(&create), [&] {
    create.whenClause =
        reinterpret_cast<Node*>(makeFuncCall(internal_name("queue_row"), NIL, COERCE_EXPLICIT_CALL, -1));
  });
}

}  // namespace zipper
