// The parent reads and casts the source, and sends each row to its shard. Then the shards merge side by side, with
// their guards lifted, and the parent judges the sum.
#include "catalog/rights.h"
#include "citus/inbox.h"
#include "citus/outbox.h"
#include "citus/together.h"
#include "merge/coverage.h"

namespace zipper {
namespace {

// A shard learns a snapshot's dates and scopes from its rows. For each one of which it gets no row, it is sent a
// filler: the deletion of a key that the snapshot has on another shard. That key is absent here in any case.
class Fillers {
 public:
  Fillers(const Table& table, const MergeOptions& options, std::size_t shards)
      : table_(table), scope_(scope_of(table, options)), seen_(table, scope_, {INT8OID, INT4OID}, 1) {
    while (last_.size() < shards) last_.push_back({make_context()});
  }

  void note(int shard, const SourceRow& row) {
    Last& last = last_[shard];
    if (last.row && last.at == row.at && table_.key.equal(last.row, row.row, scope_)) return;
    MemoryContextReset(last.context);
    last.at = row.at;
    last.row = in_context(last.context, [&] { return table_.clone(key_of(row.row)); });
    const Row entry = seen_.start(last.row);
    entry.set(table_.width(), {Int64GetDatum(ticks(row.at)), false});
    entry.set(table_.width() + 1, {Int32GetDatum(shard), false});
    seen_.add();
  }

  void for_each(Callback<int, const SourceRow&> visit) {
    const int width = table_.width();
    const std::span<bool> has_rows(make_array<bool>(last_.size()), last_.size());
    MemoryContext scratch = make_context();
    seen_.for_each_key([&](Row entry) {
      while (entry) {
        in_scratch(scratch, [&] {
          const Datum at = entry.values[width];
          const SourceRow filler{.row = table_.clone(entry), .at = Time{DatumGetInt64(at)}, .deleted = true};
          std::ranges::fill(has_rows, false);
          for (; entry && entry.values[width] == at; entry = seen_.next()) {
            has_rows[DatumGetInt32(entry.values[width + 1])] = true;
          }
          for (int shard = 0; shard < std::ssize(has_rows); ++shard) {
            if (!has_rows[shard]) visit(shard, filler);
          }
        });
      }
    });
    seen_.close();
  }

 private:
  struct Last {
    MemoryContext context;
    Row row{};
    Time at{};
  };

  static KeyMask scope_of(const Table& table, const MergeOptions& options) {
    KeyMask scope = 0;
    for (std::size_t position = 0; position < table.key.columns().size(); ++position) {
      if (has_name(options.scope, table.key.columns()[position].name)) scope |= KeyMask{1} << position;
    }
    return scope;
  }

  // With the sequence columns, which a deletion needs too.
  Row key_of(Row row) const {
    const Row key = make_row(table_.width());
    for (const KeyColumn& column : table_.key.columns()) key.set(column.index, row.get(column.index));
    copy_values(table_.sequence, row, key);
    return key;
  }

  const Table& table_;
  KeyMask scope_;
  RowSorter seen_;
  // Rows of one date and scope mostly come together.
  Vector<Last> last_;
};

class ShardedMerge {
 public:
  ShardedMerge(const Table& table, std::span<const Shard> shards, const MergeOptions& options)
      : table_(table),
        options_(options),
        at_(options.at ? table.calendar.from_argument(*options.at) : table.calendar.clock()),
        source_(table, options, at_),
        coverage_(table, options),
        shards_(shards),
        outbox_(table, options, source_, shards),
        fillers_(make_array<int64>(shards.size())) {}

  MergeResult run(Callback<Row, int&> route) {
    if (options_.at || options_.date_column == nullptr) coverage_.add_time(at_);
    send_rows(route);
    totals_.load.days = coverage_.days();
    const std::span<const Time> times = coverage_.times();
    if (!times.empty()) totals_.load.times = {times.front(), times.back()};
    for (const Time time : coverage_.tally_times()) totals_.tallies.push_back({time});

    ask(
        shards_, [&](const Shard& shard) { return merge_call(shard); }, MergeTotals::kColumns,
        [&](int /*shard*/, Row row) { totals_.add(row); });
    const MergeResult result = totals_.judge(table_, options_);
    coverage_.close();
    return result;
  }

 private:
  void send_rows(Callback<Row, int&> route) {
    Fillers* fillers = has_several_snapshots(options_) ? make<Fillers>(table_, options_, shards_.size()) : nullptr;
    Time previous = kNever;
    int64& source_rows = totals_.load.counts.source_rows;
    source_.scan([&](const SourceRow& row) {
      if (++source_rows == 1 || row.at != previous) coverage_.add_time(previous = row.at);
      int shard = 0;
      route(row.row, shard);
      if (fillers != nullptr) fillers->note(shard, row);
      outbox_.add(shard, row);
    });
    guard_against_no_rows(table_, options_, source_rows);
    coverage_.seal();
    if (fillers != nullptr) {
      fillers->for_each([&](int shard, const SourceRow& filler) {
        ++fillers_[shard];
        outbox_.add(shard, filler);
      });
    }
    outbox_.flush();
  }

  RemoteQuery merge_call(const Shard& shard) const {
    const auto time = [&](bool is_known, Time value) {
      return is_known ? time_on_shard(table_.calendar, value) : Parameter{TIMESTAMPTZOID, 0, true};
    };
    const auto [first, last] = totals_.load.times.value_or(std::pair{at_, at_});
    const bool has_dates = options_.is_dated() && totals_.load.times;
    Vector<Datum> days;
    for (const DateADT day : totals_.load.days) days.push_back(DateADTGetDatum(day));
    const std::initializer_list<Parameter> arguments{
        text_parameter(outbox_.stage_name(shard)),
        time(options_.at.has_value(), at_),
        boolean_parameter(options_.snapshot),
        text_parameter(join_names(options_.scope)),
        boolean_parameter(options_.partial),
        boolean_parameter(options_.ignore_nulls),
        boolean_parameter(options_.dry_run),
        {TIMESTAMPTZOID, TimestampTzGetDatum(GetCurrentTransactionStartTimestamp())},
        {INT8OID, Int64GetDatum(fillers_[&shard - shards_.data()])},
        text_parameter(qualified_name(options_.source)),
        {TIMESTAMPTZOID, TimestampTzGetDatum(totals_.load.started_at)},
        time(has_dates, first),
        time(has_dates, last),
        array_parameter(DATEOID, days),
        time(options_.missing_at.has_value(), coverage_.roll_call()),
        {BOOLOID, BoolGetDatum(options_.duplicates == Duplicates::kLast), options_.duplicates == Duplicates::kRefuse}};
    return shard.call("*", "zipper_internal.shard_load", arguments);
  }

  const Table& table_;
  const MergeOptions& options_;
  MergeTotals totals_;
  Time at_;
  Source source_;
  Coverage coverage_;
  std::span<const Shard> shards_;
  Outbox outbox_;
  int64* fillers_;  // how many each shard was sent
};

NullableDatum tally_array(std::span<const SnapshotTally> tallies, int64 SnapshotTally::*count) {
  Vector<Datum> values;
  for (const SnapshotTally& tally : tallies) values.push_back(Int64GetDatum(tally.*count));
  return not_null(array_parameter(INT8OID, values).value);
}

}  // namespace

std::array<NullableDatum, MergeTotals::kColumns.size()> MergeTotals::columns_of(const MergeResult& result) {
  const Counts& counts = result.counts;
  return {bigint_value(counts.inserted),
          bigint_value(counts.updated),
          bigint_value(counts.deleted),
          bigint_value(counts.unchanged),
          tally_array(result.tallies, &SnapshotTally::in_force),
          tally_array(result.tallies, &SnapshotTally::closed),
          bigint_value(result.extract.repeated_keys),
          bigint_value(result.extract.closed_keys)};
}

void MergeTotals::add(Row row) {
  Counts& counts = load.counts;
  counts.inserted += DatumGetInt64(row.values[0]);
  counts.updated += DatumGetInt64(row.values[1]);
  counts.deleted += DatumGetInt64(row.values[2]);
  counts.unchanged += DatumGetInt64(row.values[3]);
  extract.repeated_keys += DatumGetInt64(row.values[6]);
  extract.closed_keys += DatumGetInt64(row.values[7]);
  const std::span<Datum> in_force = elements_of(row.values[4]);
  const std::span<Datum> closed = elements_of(row.values[5]);
  if (in_force.size() != tallies.size() || closed.size() != tallies.size()) {
    elog(ERROR, "a shard merged %zu of %zu snapshots", in_force.size(), tallies.size());
  }
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    tallies[index].in_force += DatumGetInt64(in_force[index]);
    tallies[index].closed += DatumGetInt64(closed[index]);
  }
}

MergeResult MergeTotals::judge(const Table& table, const MergeOptions& options) {
  guard_against_extract(table, options, tallies.size(), extract);
  for (const SnapshotTally& tally : tallies) guard_against_mass_deletion(table, options, tally);
  if (load.counts.deleted > 0) require_rights(table.oid, ACL_DELETE);
  load.source = qualified_name(options.source);
  load.dated = options.is_dated();
  return {options.dry_run ? std::nullopt : std::optional(record_load(table, load)), load.counts, tallies, extract};
}

MergeResult merge_together(const Table& table, std::span<const Shard> shards, const MergeOptions& options,
                           Callback<Row, int&> route) {
  return ShardedMerge(table, shards, options).run(route);
}

}  // namespace zipper
