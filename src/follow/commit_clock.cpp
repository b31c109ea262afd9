// The time is drawn after all of the transaction's reads, under all its row locks, and before anyone can see its
// writes. So a transaction that depends on it draws later.
#include "follow/commit_clock.h"

#include "pg/counter.h"
#include "pg/sql.h"

extern "C" {
#include <replication/logicalworker.h>
#include <replication/origin.h>
}

namespace zipper {
namespace {

// The counter is in pairs of microseconds, which makes the times even: see catalog/stamp.h.
int64 pair_from(TimestampTz time) { return (time + 1) / 2; }

}  // namespace

TimestampTz draw_commit_time(TimestampTz after) {
  const Oid counter = internal_relation("commit_clock");
  if (!IsLogicalWorker() || replorigin_session_origin_timestamp == 0) {
    return 2 * advance_counter(counter, pair_from(std::max(GetCurrentTimestamp(), after + 1)), 1);
  }
  static TimestampTz last_applied = DT_NOBEGIN;
  last_applied = std::max({replorigin_session_origin_timestamp, after + 1, last_applied + 1});
  // Local transactions may depend on this one.
  advance_counter(counter, pair_from(last_applied), 0);
  return last_applied;
}

}  // namespace zipper
