#include "follow/subscription.h"

#include "follow/mirror.h"
#include "follow/upkeep.h"

namespace zipper {
namespace {

// A publication names either a partitioned table or its partitions.
bool has_subscribed_part(Oid table) {
  return std::ranges::any_of(cells(find_all_inheritors(table, NoLock, nullptr)),
                             [](const ListCell& cell) { return is_subscribed(cell.oid_value); });
}

}  // namespace

bool follow_subscribed_rows(Link pair) {
  if (!has_subscribed_part(pair.source) || has_subscribed_part(pair.history) || follows_on_subscriber(pair.source))
    return false;
  as_upkeep([&] {
    alter_table(pair.source, "ENABLE ALWAYS TRIGGER zipper_follow");
    link(pair.source, pair.history);
  });
  return true;
}

void follow_subscribed_tables() {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT DISTINCT coalesce(pg_partition_root(tgrelid)::oid, tgrelid) FROM pg_trigger
      WHERE tgfoid = 'zipper_internal.follow_row'::regproc AND tgenabled = 'O' ORDER BY 1)");
  for (uint64 row = 0; row < count; ++row) {
    if (const Link pair = link_of_source(DatumGetObjectId(sql.value(row, 0).value))) follow_subscribed_rows(pair);
  }
  sql.close();
}

}  // namespace zipper
