// zipper_merge, and what the command calls in its place.
#include "citus/merge.h"
#include "apply/replaced.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "evidence/crash_marker.h"
#include "merge/arguments.h"
#include "merge/mapping.h"
#include "pg/attempt.h"
#include "records/ledger.h"
#include "write/exclusive.h"

namespace zipper {
namespace {

MergeResult lock_and_merge(Oid target, const MergeOptions& options, FunctionCallInfo call) {
  const Table& table = lock_to_merge(target, options.dry_run);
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

// Only merge_file declares the last column.
void merge_into(Oid target, const MergeOptions& options, FunctionCallInfo call) {
  const ResultRows rows(call);
  MergeResult result;
  const auto run = [&] { result = lock_and_merge(target, options, call); };
  // A dry run writes no version, but may add columns, and fires the BEFORE triggers that may change its rows.
  if (options.dry_run) {
    run_and_undo(run);
  } else {
    run();
  }
  const Counts& counts = result.counts;
  rows.add({result.load_id ? bigint_value(*result.load_id) : kNull, bigint_value(counts.source_rows),
            bigint_value(counts.inserted), bigint_value(counts.updated), bigint_value(counts.deleted),
            bigint_value(counts.unchanged), bigint_value(result.rejects.count)});
}

}  // namespace

ZIPPER_FUNCTION(zipper_merge) {
  Arguments arguments(fcinfo);
  const Oid target = arguments.oid("target");
  const MergeOptions options = read_merge_options(arguments);
  merge_into(target, options, fcinfo);
  return 0;
}

ZIPPER_FUNCTION(zipper_merge_file) {
  Arguments arguments(fcinfo);
  const Oid target = arguments.oid("target");
  MergeOptions options = read_merge_options(arguments);
  read_file_options(arguments, options);
  merge_into(target, options, fcinfo);
  return 0;
}

// An undone or retracted load stays among them, so that the next run over the same files does not bring it back.
ZIPPER_FUNCTION(zipper_loaded_files) {
  const Table& table = require_table(Arguments(fcinfo).oid("relation"), AccessShareLock);
  const ResultRows rows(fcinfo);
  // The merge will refuse a caller who may not read, and say why.
  if (!may_read(table.oid) || are_records_void(table)) return 0;
  const Ledger ledger(table, GetActiveSnapshot());
  for (const Load* load : ledger.loads()) {
    if (load->file != nullptr && !ledger.is_rolled_back(*load))
      rows.add({bigint_value(load->id), text_value(load->file)});
  }
  return 0;
}

}  // namespace zipper
