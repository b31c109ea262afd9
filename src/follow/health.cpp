#include "follow/health.h"

#include "catalog/rights.h"
#include "catalog/unlogged.h"
#include "evidence/gaps.h"
#include "follow/mirror.h"
#include "follow/missed.h"
#include "follow/partitions.h"
#include "follow/schema.h"
#include "read/tables.h"
#include "records/ledger.h"

namespace zipper {
namespace {

// Enough to add a partition after a weekend.
constexpr int kDaysOfNotice = 3;

NullableDatum relation_value(Oid relation) { return {ObjectIdGetDatum(relation), !OidIsValid(relation)}; }
NullableDatum time_value(std::optional<TimestampTz> time) { return {TimestampTzGetDatum(time.value_or(0)), !time}; }

// As zipper_status has it, but without reading the loads before that one.
std::optional<TimestampTz> last_load(const Table& table) {
  std::optional<TimestampTz> last;
  BatchScan scan = BatchScan::in_order(table.oid, RecordKind::kLoad);
  for (const Batch* batch = nullptr; !last && (batch = scan.next(BackwardScanDirection)) != nullptr;) {
    if (!stored_load(table, batch->last).is("merge")) continue;
    const Load& merge = *Ledger(table, SnapshotSelf, batch->last).loads().front();
    if (!merge.undone) last = merge.started_at;
  }
  scan.close();
  return last;
}

const char* problem_of(const Table& table) {
  Names problems;
  const Link link = link_of_history(table.oid);
  const bool misses_writes = link && has_triggers_off(link.source);
  if (misses_writes) problems.push_back(psprintf("triggers are off on \"%s\"", get_rel_name(link.source)));
  if (has_triggers_off(table.oid)) problems.push_back(psprintf("triggers are off on \"%s\"", table.name));
  if (const char* unlogged = link ? unlogged_part(link.source) : nullptr)
    problems.push_back(psprintf("\"%s\" is unlogged, so a crash empties it unrecorded", unlogged));
  if (const char* lacking = lacking_partition(table, kDaysOfNotice))
    problems.push_back(psprintf("a partition for %s is missing", lacking));
  const std::optional<HistoryGap> gap = find_open_gap(table.oid);
  // A table that was unfollowed on purpose is an ordinary tracked one.
  if (gap && (link || !table.settings.unfollowed)) {
    if (gap->is_before_start() || strcmp(gap->reason, kCopyingReason) == 0) {
      problems.push_back("the copy is unfinished");
    } else if (!misses_writes) {
      problems.push_back(psprintf("it has a gap, as %s%s", gap->reason, link ? ": call zipper_repair" : ""));
    }
  }
  return problems.empty() ? nullptr : join_sql(problems, "; ", [](const char* problem) { return problem; });
}

}  // namespace

void report_health(const ResultRows& result) {
  for_each_table(Access::kAnyRight, [&](const Table& table) {
    // The loads tell of rows that a policy may hide.
    result.add({relation_value(table.oid), relation_value(table.follows), time_value(complete_since(table)),
                time_value(may_read(table.oid) ? last_load(table) : std::nullopt), text_value(problem_of(table))});
  });
  for (const Oid table : overdue_tables()) {
    if (!has_right(table, ACL_ALL_RIGHTS_RELATION)) continue;
    result.add({kNull, relation_value(table), kNull, kNull,
                text_value("it is in a followed schema, but has no history: call zipper_follow_schema")});
  }
}

}  // namespace zipper
