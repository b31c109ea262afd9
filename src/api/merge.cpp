// zipper_merge.
#include "citus/merge.h"
#include "apply/replaced.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "merge/arguments.h"
#include "merge/mapping.h"
#include "write/statement.h"

namespace zipper {
namespace {

MergeResult lock_and_merge(Oid target, const MergeOptions& options, FunctionCallInfo call) {
  const Table& table = lock_for_bulk(target, "zipper_merge", options.dry_run);
  require_not_following(table);
  Statement::require_none(table, "zipper_merge");
  if (options.source == target) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("cannot merge table \"%s\" into itself", table.name));
  }
  add_extra_columns(table, options);
  const Table& widened = require_table(target, NoLock);
  const MergeResult result =
      is_distributed(widened) ? merge_distributed(widened, options, call) : merge(widened, options);
  if (result.load_id) report_replaced(widened, *result.load_id, result.replaced_keys);
  return result;
}

}  // namespace

ZIPPER_FUNCTION(zipper_merge) {
  Arguments arguments(fcinfo);
  const Oid target = arguments.oid("target");
  const MergeOptions options = read_merge_options(arguments);
  const ResultRows rows(fcinfo);
  require_rights(target, ACL_SELECT | ACL_INSERT | ACL_UPDATE);

  MergeResult result;
  const auto run = [&] { result = lock_and_merge(target, options, fcinfo); };
  // A dry run writes no version, but may add columns, and fires the BEFORE triggers that may change its rows.
  if (options.dry_run) {
    run_and_undo(run);
  } else {
    run();
  }
  const Counts& counts = result.counts;
  rows.add({result.load_id ? bigint_value(*result.load_id) : kNull, bigint_value(counts.source_rows),
            bigint_value(counts.inserted), bigint_value(counts.updated), bigint_value(counts.deleted),
            bigint_value(counts.unchanged)});
  return 0;
}

}  // namespace zipper
