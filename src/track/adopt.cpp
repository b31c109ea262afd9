#include "track/adopt.h"

#include "amend/repair.h"
#include "apply/bulk.h"
#include "evidence/adoption.h"
#include "merge/cast.h"

namespace zipper {
namespace {

constexpr int kProblemsShown = 5;

// Returns the latest boundary.
Time require_sound_history(const Table& table) {
  StringInfoData shown;
  initStringInfo(&shown);
  int64 problems = 0;
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  const Time latest = check(table, snapshot, [&](const Problem& problem) {
    if (++problems > kProblemsShown) return;
    appendStringInfo(&shown, "%sKey %s: %s. %s", problems > 1 ? "\n" : "", table.key.describe(problem.row),
                     problem.name, problem.detail);
  });
  UnregisterSnapshot(snapshot);
  if (problems == 0) return latest;
  ereport(
      ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION),
      errmsg_plural("the history in table \"%s\" has " INT64_FORMAT " problem",
                    "the history in table \"%s\" has " INT64_FORMAT " problems", problems, table.name, problems),
      errdetail("%s", shown.data),
      errhint("Pass repair => true to mend it%s.",
              table.calendar.inclusive() ? ", or bounds => '[)' if each version ends on the day that the next starts"
                                         : ""));
}

Time check_or_repair(const Table& table, bool may_repair) {
  return may_repair ? repair(table, [](const Problem& /*problem*/) {}) : require_sound_history(table);
}

// The version that such a row starts is the time for which its key was gone.
void remove_deletion_marks(const Table& table, const char* name) {
  Relation relation = table_open(table.oid, NoLock);
  const int column = require_column(relation, column_argument(name, table.oid));
  table_close(relation, NoLock);
  const Cast as_flag(table.attribute(column), BOOLOID, -1, CreateStandaloneExprContext());
  Load load{.action = "repair"};
  Bulk bulk(table, load, false);
  scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& outline) {
    const StoredVersion version = fetch_version(table, outline);
    const NullableDatum flag = as_flag.apply(version.row.get(column));
    if (flag.isnull || !DatumGetBool(flag.value)) return;
    // Unless a version ends there, nothing else would show that the key was seen to be gone.
    bulk.applier.note_unchanged({version.row, version.period.start, kDawn});
    bulk.applier.remove(version);
    ++load.counts.deleted;
  });
  if (load.counts.deleted > 0) record_load(table, load);
  bulk.close();
}

Time complete_until(const Table& table, TimestampTz given) {
  if (TIMESTAMP_IS_NOBEGIN(given)) return kDawn;
  const Time time = table.calendar.from_argument(given);
  table.calendar.require_writable(time);
  return time;
}

}  // namespace

void adopt_history(const Table& table, const TrackOptions& options) {
  const Time latest = check_or_repair(table, options.repair);
  if (options.deleted_column != nullptr) remove_deletion_marks(table, options.deleted_column);
  record_adoption(table, options.complete_until ? complete_until(table, *options.complete_until) : latest);
}

void readopt_history(const Table& table, const TrackOptions& options, bool has_index) {
  if (!has_index) check_or_repair(table, options.repair);
  if (options.deleted_column != nullptr) remove_deletion_marks(table, options.deleted_column);
  if (options.complete_until) record_adoption(table, complete_until(table, *options.complete_until));
}

}  // namespace zipper
