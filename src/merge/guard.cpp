#include "merge/guard.h"

namespace zipper {
namespace {

// A small table may lose a few keys whatever their share.
constexpr int64 kAlwaysAllowedDeletions = 10;

}  // namespace

void guard_against_no_rows(const Table& table, const MergeOptions& options, int64 source_rows) {
  if (source_rows > 0 || options.force) return;
  const char* source = get_rel_name(options.source);
  ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
          options.at ? errmsg("source \"%s\" has no rows for %s", source,
                              table.calendar.text(table.calendar.from_argument(*options.at)))
                     : errmsg("source \"%s\" has no rows", source),
          errhint("Check that the data has arrived. Pass force => true if it is meant to be empty."));
}

void guard_against_extract(const Table& table, const MergeOptions& options, std::size_t snapshots,
                           ExtractCounts counts) {
  if (options.force || snapshots < 2 || counts.repeated_keys > 0 || counts.closed_keys <= kAlwaysAllowedDeletions)
    return;
  ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
          errmsg("taken as %zu snapshots, source \"%s\" would close " INT64_FORMAT " keys in table \"%s\"", snapshots,
                 get_rel_name(options.source), counts.closed_keys, table.name),
          errdetail("No key appears on two dates, so it looks like one extract in which each row has its own date."),
          errhint("Pass missing_at with the time of the extract, to close only the keys that it lacks. Pass force => "
                  "true if these are really snapshots."));
}

void guard_against_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotCounts& counts) {
  if (options.force || counts.closed <= kAlwaysAllowedDeletions ||
      static_cast<double>(counts.closed) / static_cast<double>(counts.in_force) <= table.settings.max_deleted) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
          errmsg("the snapshot%s would close " INT64_FORMAT " of " INT64_FORMAT " keys in table \"%s\"",
                 options.is_dated() ? psprintf(" of %s", table.calendar.text(counts.at)) : "", counts.closed,
                 counts.in_force, table.name),
          errdetail("The table's max_deleted is %g.", table.settings.max_deleted),
          errhint("Check that the source is complete. Pass force => true if these keys are really gone."));
}

}  // namespace zipper
