// What the command calls before it merges a large file, so that it need not stage all its rows.
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "merge/sent_rows.h"
#include "merge/skipped_rows.h"
#include "pg/call.h"
#include "write/exclusive.h"

namespace zipper {
namespace {

// Locks the table in either case, but gives nullptr if its shards do the merging.
const Table* table_to_merge_here(Oid target) {
  const Table& table = lock_to_merge(target, false);
  return is_distributed(table) ? nullptr : &table;
}

}  // namespace

ZIPPER_FUNCTION(zipper_list_digests) {
  Arguments arguments(fcinfo);
  const Oid target = arguments.oid("target");
  // The merge itself refuses a column that one side lacks.
  MergeOptions options{.partial = true, .extra_columns = ExtraColumns::kSkip};
  options.source = arguments.oid("source");
  options.at = arguments.optional_time();
  options.snapshot = arguments.boolean("snapshot");
  const auto rows = static_cast<double>(DatumGetInt64(arguments.required("rows")));
  if (const Table* table = table_to_merge_here(target)) SkippedRows::list(*table, options, rows);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_skip_rows) {
  Arguments arguments(fcinfo);
  const bytea* marks = DatumGetByteaPP(arguments.required("marks"));
  SkippedRows::mark({VARDATA_ANY(marks), VARSIZE_ANY_EXHDR(marks)}, DatumGetInt64(arguments.required("rows")));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_expect_rows) {
  const Table* table = table_to_merge_here(Arguments(fcinfo).oid("target"));
  PG_RETURN_BOOL(table != nullptr && expect_sent_rows(*table));
}

}  // namespace zipper
