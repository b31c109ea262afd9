#include "merge/guard.h"

namespace zipper {
namespace {

// A small table may lose a few keys, or their values, whatever their share.
constexpr int64 kAlwaysAllowedDeletions = 10;

// Those in force before the load, counted no further than `enough`.
int64 count_keys(const Table& table, const MergeOptions& options, const Counts& counts, Time at, int64 enough) {
  const int64 gained = options.dry_run ? 0 : counts.inserted - counts.deleted;
  Sql sql;
  sql.run(psprintf("SELECT count(*) FROM (SELECT FROM %s t WHERE %s.in_force(t.*, $1) LIMIT $2) keys",
                   qualified_name(table.oid), kInternalSchema),
          {time_parameter(at >= table.present() && !table.has_horizon() ? DT_NOEND : table.calendar.to_result(at)),
           bigint_parameter(enough + std::max<int64>(gained, 0))});
  const int64 keys = DatumGetInt64(sql.value(0, 0).value) - gained;
  sql.close();
  return keys;
}

// A merge may have matched the unchanged rows of its source by their bytes, and not seen their values.
bool has_unseen_value(const MergeOptions& options, const char* column) {
  const bool has_rows_of_other_times = options.date_column != nullptr && options.at;
  if (has_rows_of_other_times || options.deleted_column != nullptr || options.unchanged_marker != nullptr ||
      get_attnum(options.source, column) == InvalidAttrNumber)
    return false;
  Sql sql(InvalidOid, 0, Path::kCallers);
  const bool found =
      sql.run(psprintf("SELECT FROM %s WHERE pg_catalog.btrim(%s::pg_catalog.text) OPERATOR(pg_catalog.<>) '' LIMIT 1",
                       qualified_name(options.source), quote_identifier(column))) > 0;
  sql.close();
  return found;
}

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
  if (options.force || snapshots < 2 || counts.repeated_keys > 0 || counts.closed_keys == 0) return;
  ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
          errmsg_plural("taken as %zu snapshots, source \"%s\" would close " INT64_FORMAT " key in table \"%s\"",
                        "taken as %zu snapshots, source \"%s\" would close " INT64_FORMAT " keys in table \"%s\"",
                        counts.closed_keys, snapshots, get_rel_name(options.source), counts.closed_keys, table.name),
          errdetail("No key appears on two dates, so it looks like one extract in which each row has its own date."),
          errhint("Pass missing_at with the time of the extract, to close only the keys that it lacks. Pass force => "
                  "true if these are really snapshots."));
}

bool is_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotCounts& counts) {
  return !options.force && counts.closed > kAlwaysAllowedDeletions &&
         static_cast<double>(counts.closed) / static_cast<double>(counts.in_force) > table.settings.max_deleted;
}

void guard_against_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotCounts& counts) {
  if (!is_mass_deletion(table, options, counts)) return;
  ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
          errmsg("the snapshot%s would close " INT64_FORMAT " of " INT64_FORMAT " keys in table \"%s\"",
                 options.is_dated() ? psprintf(" of %s", table.calendar.text(counts.at)) : "", counts.closed,
                 counts.in_force, table.name),
          errdetail("The table's max_deleted is %g.", table.settings.max_deleted),
          errhint("Check that the source is complete. Pass force => true if these keys are really gone."));
}

void guard_against_blanking(const Table& table, const MergeOptions& options, std::span<const BlankCount> blanks,
                            const Counts& counts, std::span<const SnapshotCounts> snapshots, Time at) {
  const double share = table.settings.max_deleted;
  for (const auto [column, blanked] : options.force || share >= 1 ? std::span<const BlankCount>() : blanks) {
    if (blanked <= kAlwaysAllowedDeletions) continue;
    int64 keys = 0;
    for (const SnapshotCounts& counted : snapshots) keys = std::max(keys, counted.in_force);
    const auto enough = static_cast<int64>(std::min(static_cast<double>(blanked) / share + 1, double{PG_INT32_MAX}));
    if (keys == 0) keys = count_keys(table, options, counts, at, enough);
    keys = std::max(keys, blanked);
    const char* name = table.columns[column].name;
    if (static_cast<double>(blanked) / static_cast<double>(keys) <= share || has_unseen_value(options, name)) continue;
    ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
            errmsg("the load would blank column \"%s\" for " INT64_FORMAT " of " INT64_FORMAT " keys in table \"%s\"",
                   name, blanked, keys, table.name),
            errdetail("No row of the source has a value in it. The table's max_deleted is %g.", share),
            errhint("Check that the source is complete. Pass force => true if these values are really gone."));
  }
}

}  // namespace zipper
