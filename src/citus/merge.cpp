// A source that is colocated with the table never leaves the workers: each shard merges the source's shard beside it.
// Any other passes through the coordinator.
#include "catalog/citus.h"
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "citus/outbox.h"
#include "citus/together.h"
#include "citus/worker.h"
#include "merge/coverage.h"
#include "merge/mapping.h"

namespace zipper {
namespace {

// None unless each row of the source lies beside its key's shard. A snapshot of several dates or scopes must also tell
// each shard of those for which it has no row.
Names shards_of_source(const Table& table, const Cluster& cluster, const MergeOptions& options) {
  const char* name = distribution_column(options.source);
  if (name == nullptr || strcmp(name, cluster.column().name) != 0 || has_several_snapshots(options)) return {};
  const FormData_pg_attribute there = attribute_of(options.source, name);
  const FormData_pg_attribute& here = table.attribute(cluster.column().index);
  // A cast could change the value, and with it the shard.
  const bool is_cast = there.atttypid != here.atttypid || there.atttypmod != here.atttypmod;
  return is_cast ? Names() : colocated_shards(options.source, table);
}

Parameter text_array(std::span<const char* const> texts) {
  Vector<Datum> values;
  for (const char* text : texts) values.push_back(CStringGetTextDatum(text));
  return texts.empty() ? Parameter{TEXTARRAYOID, 0, true} : array_parameter(TEXTOID, values);
}

Parameter optional_time(std::optional<TimestampTz> time) {
  return {TIMESTAMPTZOID, TimestampTzGetDatum(time.value_or(0)), !time};
}

RemoteQuery merge_call(const Shard& shard, const char* source, const MergeOptions& options) {
  constexpr std::array kDuplicates{"refuse", "first", "last"};
  Names settings;
  for (const char* name : kSettingsOfCasts) settings.push_back(pstrdup(GetConfigOption(name, false, false)));
  const Names& sequence = options.sequence_columns;
  const char* one_sequence = sequence.empty() ? nullptr : sequence.front();
  return shard.call("*", "zipper_internal.merge_beside",
                    {time_parameter(GetCurrentTransactionStartTimestamp()),
                     text_array(settings),
                     text_parameter(source),
                     optional_time(options.at),
                     text_parameter(options.snapshot ? "snapshot" : "changes"),
                     text_parameter(options.date_column),
                     text_parameter(options.deleted_column),
                     text_parameter(sequence.size() > 1 ? join_names(sequence) : one_sequence),
                     text_parameter(nullptr),
                     boolean_parameter(options.partial),
                     boolean_parameter(options.ignore_nulls),
                     text_parameter(options.extra_columns == ExtraColumns::kSkip ? "skip" : "refuse"),
                     boolean_parameter(options.dry_run),
                     boolean_parameter(true),
                     optional_time(options.missing_at),
                     text_array(options.deleted_values),
                     text_parameter(options.unchanged_marker),
                     text_parameter(options.missing_columns == MissingColumns::kNull ? "null" : "refuse"),
                     text_parameter(kDuplicates.at(static_cast<std::size_t>(options.duplicates))),
                     bigint_parameter(0)});
}

MergeResult merge_colocated(const Table& table, std::span<const Shard> shards, const Names& sources,
                            const MergeOptions& options) {
  MergeTotals totals;
  const Time at = options.at ? table.calendar.from_argument(*options.at) : table.calendar.clock();
  // For its refusals, which then name the tables and not their shards.
  Source(table, options, at);
  Coverage coverage(table, options);
  if (options.at || options.date_column == nullptr) coverage.add_time(at);
  for (const Time time : coverage.tally_times()) totals.tallies.push_back({time});

  Vector<Oid> types;
  for (const Oid type : MergeTotals::kColumns) types.push_back(type);
  for (const Oid type : {INT8OID, INT8OID, INT8OID, DATEARRAYOID}) types.push_back(type);
  Load& load = totals.load;
  Vector<DateADT> days;
  MemoryContext context = CurrentMemoryContext;
  ask(
      shards, [&](const Shard& shard) { return merge_call(shard, sources[&shard - shards.data()], options); }, types,
      [&](int /*shard*/, Row row) {
        totals.add(row);
        const Row rest{row.values + MergeTotals::kColumns.size(), row.nulls + MergeTotals::kColumns.size()};
        load.counts.source_rows += DatumGetInt64(rest.values[0]);
        if (rest.nulls[1]) return;
        const auto [first, last] = load.times.value_or(std::pair{kNever, kDawn});
        load.times = {std::min(first, Time{DatumGetInt64(rest.values[1])}),
                      std::max(last, Time{DatumGetInt64(rest.values[2])})};
        for (const Datum day : elements_of(rest.values[3])) {
          in_context(context, [&] { days.push_back(DatumGetDateADT(day)); });
        }
      });
  guard_against_no_rows(table, options, load.counts.source_rows);
  std::ranges::sort(days);
  days.truncate(std::unique(days.begin(), days.end()) - days.begin());
  load.days = days;
  coverage.close();
  return totals.judge(table, options);
}

}  // namespace

MergeResult merge_distributed(const Table& before, const MergeOptions& options) {
  if (options.max_rejected > 0) {
    refuse_on_distributed(before.oid, "max_rejected", "Leave the bad rows out of the source.");
  }
  add_extra_columns(before, options);
  const Table& table = require_table(before.oid, NoLock);
  Cluster cluster(table);
  const Names sources = shards_of_source(table, cluster, options);
  cluster.enlist(options.snapshot || options.missing_at || !sources.empty());
  if (!sources.empty()) return merge_colocated(table, cluster.all(), sources, options);
  return merge_together(table, cluster.all(), options, [&](Row row, int& shard) { shard = cluster.route(row); });
}

}  // namespace zipper
