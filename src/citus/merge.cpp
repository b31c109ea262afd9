// Each shard merges its part of the source, which lies beside it, with the caller's own arguments and settings. The
// coordinator then adds up the results, and applies the guards to the whole load.
//
// A snapshot closes the keys that it lacks, also on a shard that has none of its rows. Take a source with two dates:
//
//   shard A has rows of days 1 and 2       shard B has rows of day 1
//
// B must close its keys on day 2. So the shards first list the times and scopes of their rows, and each is told all.
#include "citus/merge.h"

#include "catalog/rights.h"
#include "citus/stage.h"
#include "citus/text_rows.h"
#include "merge/arguments.h"
#include "merge/coverage.h"

namespace zipper {
namespace {

// The arguments of zipper_merge and merge_file that name the target and the source.
constexpr int kNamingArguments = 2;

// The result of merge_beside().
enum Answer : std::uint8_t {
  kSourceRows,
  kInserted,
  kUpdated,
  kDeleted,
  kUnchanged,
  kRepeatedKeys,
  kClosedKeys,
  kTallies,  // the three numbers of each SnapshotCounts
  kFirstAt,
  kLastAt,
  kDays,
  kRejected,
  kFaultState,
  kFaultReason,
  kReplacedKeys,
  kBlanked,  // the keys of each data column's BlankCount, or -1 if it has none
};

std::span<const Oid> argument_types(Oid function) {
  Oid* types = nullptr;
  int count = 0;
  get_func_signature(function, &types, &count);
  return {types, static_cast<std::size_t>(count)};
}

Parameter write_arguments(FunctionCallInfo call) {
  const std::span<const Oid> types = argument_types(call->flinfo->fn_oid);
  Vector<Parameter> arguments;
  for (int index = kNamingArguments; index < call->nargs; ++index) {
    arguments.push_back({types[index], call->args[index].value, call->args[index].isnull});
  }
  return {TEXTARRAYOID, write_texts(arguments)};
}

Time given_time(const Table& table, const MergeOptions& options) {
  return options.at ? table.calendar.from_argument(*options.at) : table.calendar.clock();
}

Vector<KeyColumn> scope_columns(const Table& table, const MergeOptions& options) {
  Vector<KeyColumn> columns;
  for (const KeyColumn& column : table.key.columns()) {
    if (has_name(options.scope, column.name)) columns.push_back(column);
  }
  return columns;
}

// None unless each row of the source lies beside its key's shard.
Names shards_of_source(const Cluster& cluster, Oid source) {
  const char* name = distribution_column(source);
  if (name == nullptr || strcmp(name, cluster.column().name) != 0) return {};
  const FormData_pg_attribute there = attribute_of(source, name);
  const FormData_pg_attribute& here = cluster.table().attribute(cluster.column().index);
  // A cast could change the value, and with it the shard.
  const bool is_cast = there.atttypid != here.atttypid || there.atttypmod != here.atttypmod;
  return is_cast ? Names() : cluster.colocated_shards(source);
}

// A shard's columns have other numbers, so they go by their places in this list.
Vector<BlankCount> blanks_of_data(const Table& table) {
  Vector<BlankCount> blanks;
  for (const Column& column : table.columns) {
    if (column.is_data()) blanks.push_back({column.index});
  }
  return blanks;
}

class DistributedMerge {
 public:
  DistributedMerge(const Table& table, const MergeOptions& options, FunctionCallInfo call)
      : table_(table), options_(options), cluster_(table), arguments_(write_arguments(call)) {}

  MergeResult run() {
    // These two also raise their refusals, which then name the tables and not their shards.
    Source source(table_, options_, given_time(table_, options_));
    Coverage(table_, options_).close();
    const bool closes_keys = options_.snapshot || options_.missing_at;
    parts_.names = shards_of_source(cluster_, options_.source);
    load_.id = cluster_.begin_load(closes_keys || !parts_.names.empty(), options_.dry_run);
    if (parts_.names.empty()) {
      parts_ = fill_stages(cluster_, source, options_, closes_keys);
    } else {
      for (const Shard& shard : cluster_.all()) parts_.shards.push_back(shard);
    }
    ask({"zipper_internal.merge_beside",
         {arguments_, all_snapshots()},
         "*",
         {INT8OID, INT8OID, INT8OID, INT8OID, INT8OID, INT8OID, INT8OID, INT8ARRAYOID, INT8OID, INT8OID, DATEARRAYOID,
          INT8OID, INT4OID, TEXTOID, INT8OID, INT8ARRAYOID}},
        [&](Row row) { add(row); });
    return judge();
  }

 private:
  void ask(const ShardCall& call, Callback<Row> each) {
    Names statements;
    for (const Shard& shard : parts_.shards) {
      statements.push_back(cluster_.statement(shard, call, quote_literal_cstr(parts_.names[shard.index])));
    }
    cluster_.ask(parts_.shards, statements, call.arguments, call.types,
                 [&](const Shard& /*shard*/, Row row) { in_context(context_, [&] { each(row); }); });
  }

  // A scope that has the distribution column lies on one shard, and means nothing to the others.
  Parameter all_snapshots() {
    const bool has_several = !options_.scope.empty() || (options_.date_column != nullptr && !options_.at);
    Names snapshots;
    if (options_.snapshot && has_several && !has_name(options_.scope, cluster_.column().name)) {
      ask({"zipper_internal.list_snapshots", {arguments_}, "DISTINCT *", {TEXTOID}},
          [&](Row row) { snapshots.push_back(TextDatumGetCString(row.values[0])); });
    }
    std::ranges::sort(snapshots, {}, [](const char* text) { return std::string_view(text); });
    Vector<Datum> distinct;
    for (std::size_t index = 0; index < snapshots.size(); ++index) {
      if (index == 0 || strcmp(snapshots[index], snapshots[index - 1]) != 0)
        distinct.push_back(CStringGetTextDatum(snapshots[index]));
    }
    return array_parameter(TEXTOID, distinct);
  }

  void add(Row row) {
    const auto number = [&](Answer column) { return DatumGetInt64(row.values[column]); };
    Counts& counts = load_.counts;
    counts.source_rows += number(kSourceRows);
    counts.inserted += number(kInserted);
    counts.updated += number(kUpdated);
    counts.deleted += number(kDeleted);
    counts.unchanged += number(kUnchanged);
    extract_.repeated_keys += number(kRepeatedKeys);
    extract_.closed_keys += number(kClosedKeys);
    for (std::span<Datum> rest = elements_of(row.values[kTallies]); !rest.empty(); rest = rest.subspan(3)) {
      snapshot_counts_.push_back({Time{DatumGetInt64(rest[0])}, DatumGetInt64(rest[1]), DatumGetInt64(rest[2])});
    }
    if (!row.nulls[kFirstAt]) {
      const auto [first, last] = load_.times.value_or(std::pair{kNever, kDawn});
      load_.times = {std::min(first, Time{number(kFirstAt)}), std::max(last, Time{number(kLastAt)})};
    }
    for (const Datum day : elements_of(row.values[kDays])) days_.push_back(DatumGetDateADT(day));
    if (rejects_.count == 0 && number(kRejected) > 0) {
      rejects_.first = {DatumGetInt32(row.values[kFaultState]), TextDatumGetCString(row.values[kFaultReason])};
    }
    rejects_.count += number(kRejected);
    replaced_keys_ += number(kReplacedKeys);
    const std::span<Datum> blanked = elements_of(row.values[kBlanked]);
    for (std::size_t place = 0; place < std::min(blanked.size(), blanks_.size()); ++place) {
      int64& keys = blanks_[place].keys;
      keys = keys < 0 || DatumGetInt64(blanked[place]) < 0 ? -1 : keys + DatumGetInt64(blanked[place]);
    }
  }

  Vector<SnapshotCounts> summed_tallies() {
    std::ranges::sort(snapshot_counts_, {}, &SnapshotCounts::at);
    Vector<SnapshotCounts> sums;
    for (const SnapshotCounts& counted : snapshot_counts_) {
      if (sums.empty() || sums.back().at != counted.at) sums.push_back({counted.at});
      sums.back().in_force += counted.in_force;
      sums.back().closed += counted.closed;
    }
    return sums;
  }

  MergeResult judge() {
    if (rejects_.count > options_.max_rejected) refuse_further_rejects(rejects_.first, options_.max_rejected);
    if (!parts_.are_whole) elog(ERROR, "the shards took rows whose keys the coordinator could not read");
    guard_against_no_rows(table_, options_, load_.counts.source_rows);
    const Vector<SnapshotCounts> snapshot_counts = summed_tallies();
    guard_against_extract(table_, options_, snapshot_counts.size(), extract_);
    for (const SnapshotCounts& counted : snapshot_counts) guard_against_mass_deletion(table_, options_, counted);
    const Time last = load_.times && options_.is_dated() ? load_.times->second : table_.present();
    guard_against_blanking(table_, options_, blanks_, load_.counts, snapshot_counts, last);

    std::ranges::sort(days_);
    load_.days = std::span(days_.begin(), std::unique(days_.begin(), days_.end()));
    load_.source = options_.source_name != nullptr ? options_.source_name : qualified_name(options_.source);
    load_.file = options_.file;
    load_.dated = options_.is_dated();
    report_rejects(rejects_, !options_.dry_run);
    return {.load_id = options_.dry_run ? std::nullopt : std::optional(record_load(table_, load_)),
            .counts = load_.counts,
            .snapshot_counts = snapshot_counts,
            .extract = extract_,
            .rejects = rejects_,
            .replaced_keys = replaced_keys_};
  }

  const Table& table_;
  const MergeOptions& options_;
  Cluster cluster_;
  Parameter arguments_;
  MemoryContext context_ = CurrentMemoryContext;
  // The source's own shards, if it has no stages.
  Stages parts_;

  Load load_{"merge"};
  Vector<SnapshotCounts> snapshot_counts_;
  ExtractCounts extract_;
  Vector<DateADT> days_;
  RejectTally rejects_;
  int64 replaced_keys_ = 0;
  Vector<BlankCount> blanks_ = blanks_of_data(table_);
};

}  // namespace

MergeResult merge_distributed(const Table& table, const MergeOptions& options, FunctionCallInfo call) {
  return DistributedMerge(table, options, call).run();
}

MergeOptions read_shard_options(Oid source, Datum arguments) {
  // Those of merge_file are the same as zipper_merge's, and then some.
  Sql sql;
  sql.run(
      "SELECT oid FROM pg_proc WHERE (pronamespace, proname) = ('zipper_internal'::regnamespace::oid, 'merge_file')");
  const std::span<const Oid> all = argument_types(DatumGetObjectId(sql.value(0, 0).value)).subspan(kNamingArguments);
  sql.close();
  const ArrayType* given = DatumGetArrayTypeP(arguments);
  const bool is_of_file = ArrayGetNItems(ARR_NDIM(given), ARR_DIMS(given)) == std::ssize(all);
  const std::span<const Oid> types = is_of_file ? all : all.first(all.size() - kFileArguments);
  const Row values = read_texts(arguments, types);

  const auto count = static_cast<short>(types.size() + 1);
  auto* call = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(count)));
  call->nargs = count;
  call->args[0] = not_null(ObjectIdGetDatum(source));
  for (int index = 1; index < count; ++index) call->args[index] = values.get(index - 1);
  Arguments reader(call);
  MergeOptions options = read_merge_options(reader);
  if (is_of_file) read_file_options(reader, options);
  return options;
}

void list_snapshots(const Table& shard, const MergeOptions& options, const ResultRows& result) {
  Source source(shard, options, given_time(shard, options));
  Coverage coverage(shard, options);
  source.scan([&](const SourceRow& row) {
    if (!row.rejected) coverage.add_row(row.row, row.at);
  });
  source.close();
  source.rejects().close(std::nullopt, kDawn);
  coverage.seal();
  const Vector<KeyColumn> scope = scope_columns(shard, options);
  coverage.for_each_snapshot([&](Time at, Row key) {
    Vector<Parameter> values;
    values.push_back(bigint_parameter(ticks(at)));
    for (const KeyColumn& column : scope) values.push_back({column.base_type, key.values[column.index]});
    result.add({text_value(OidOutputFunctionCall(F_ARRAY_OUT, write_texts(values)))});
  });
  coverage.close();
}

void merge_beside(const Table& shard, MergeOptions options, Datum snapshots, const ResultRows& result) {
  const Vector<KeyColumn> scope = scope_columns(shard, options);
  Vector<Oid> types;
  types.push_back(INT8OID);
  for (const KeyColumn& column : scope) types.push_back(column.base_type);
  for (const Datum snapshot : elements_of(snapshots)) {
    CHECK_FOR_INTERRUPTS();
    const Row values = read_texts(OidInputFunctionCall(F_ARRAY_IN, TextDatumGetCString(snapshot), TEXTOID, -1), types);
    if (std::count(values.nulls, values.nulls + types.size(), true) > 0) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("a snapshot's time and scope cannot be NULL"));
    }
    const Row key = make_row(shard.width());
    for (int place = 0; place < std::ssize(scope); ++place) key.set(scope[place].index, values.get(place + 1));
    options.other_snapshots.push_back({Time{DatumGetInt64(values.values[0])}, key});
  }
  options.force = true;
  const MergeResult merged = merge(shard, options);
  drop_stage(options.source);

  Vector<Datum> snapshot_counts;
  for (const SnapshotCounts& counted : merged.snapshot_counts) {
    for (const int64 number : {ticks(counted.at), counted.in_force, counted.closed})
      snapshot_counts.push_back(Int64GetDatum(number));
  }
  Vector<Datum> days;
  for (const DateADT day : merged.days) days.push_back(DateADTGetDatum(day));
  Vector<Datum> blanked;
  for (const BlankCount& each : blanks_of_data(shard)) {
    const auto found = std::ranges::find(merged.blanks, each.column, &BlankCount::column);
    blanked.push_back(Int64GetDatum(found != merged.blanks.end() ? found->keys : -1));
  }
  const Counts& counts = merged.counts;
  result.add({bigint_value(counts.source_rows), bigint_value(counts.inserted), bigint_value(counts.updated),
              bigint_value(counts.deleted), bigint_value(counts.unchanged), bigint_value(merged.extract.repeated_keys),
              bigint_value(merged.extract.closed_keys), not_null(array_parameter(INT8OID, snapshot_counts).value),
              merged.times ? bigint_value(ticks(merged.times->first)) : kNull,
              merged.times ? bigint_value(ticks(merged.times->second)) : kNull,
              not_null(array_parameter(DATEOID, days).value), bigint_value(merged.rejects.count),
              not_null(Int32GetDatum(merged.rejects.first.sqlstate)), text_value(merged.rejects.first.reason),
              bigint_value(merged.replaced_keys), not_null(array_parameter(INT8OID, blanked).value)});
}

}  // namespace zipper
