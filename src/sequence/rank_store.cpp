#include "sequence/rank_store.h"

#include "records/reader.h"
#include "records/upkeep.h"

namespace zipper {
namespace {

// After some restores, the first writer brings all hashes up to date.
int32 settle_hashing(const Table& table) {
  static std::tuple<TimestampTz, SubTransactionId, Oid, int32> settled;
  const int32 hashing = table.key.hashing(table.oid);
  const std::tuple asked{GetCurrentTransactionStartTimestamp(), GetCurrentSubTransactionId(), table.oid, hashing};
  if (asked != settled) refile_records(table, RecordKind::kRank);
  settled = asked;
  return hashing;
}

}  // namespace

RankStore::RankStore(const Table& table, Row key)
    : table_(table), key_(key), hashing_(settle_hashing(table)), slot_(slot_of(table.key.hash(key))) {}

// Visits the committed steps and this transaction's, the last first, while `visit` returns true.
template <typename Visit>
void RankStore::scan_back(Time first, Time last, const Visit& visit) {
  BatchScan scan = BatchScan::of_bucket(table_.oid, RecordKind::kRank, {0, hashing_}, slot_)
                       .last_from(ticks(first))
                       .last_to(ticks(last));
  while (const Batch* batch = scan.next(BackwardScanDirection)) {
    const RecordReader reader(table_, scan.records());
    if (!reader.has_key(0, key_)) continue;
    const Row rank = make_row(table_.width());
    bool is_lost = false;
    reader.read_values(0, rank,
                       [&](const Column& /*column*/, bool is_value_lost) { is_lost = is_lost || is_value_lost; });
    if (!is_lost && !visit(Step{Time{batch->last}, rank}, scan, *batch)) break;
  }
  scan.close();
}

std::optional<RankStore::Step> RankStore::until(Time time) {
  std::optional<Step> found;
  scan_back(kDawn, time, [&](Step step, const BatchScan& /*scan*/, const Batch& /*batch*/) {
    found = step;
    return false;
  });
  return found;
}

// A dump that was restored twice has left each record twice.
Vector<RankStore::Step> RankStore::all() {
  Vector<Step> steps;
  scan_back(kDawn, kNever, [&](Step step, const BatchScan& /*scan*/, const Batch& /*batch*/) {
    if (steps.empty() || steps.back().at != step.at) steps.push_back(step);
    return true;
  });
  std::ranges::reverse(steps);
  return steps;
}

void RankStore::add(Step step) {
  RecordSet record;
  record.set(Field::kAt, record.add_records(), ticks(step.at));
  const auto put = [&](const Column& column, Row row) {
    record.add_series(label_of(table_, column), stored_type(table_.attribute(column.index).atttypid))
        .set(0, row.get(column.index));
  };
  for (const Column& column : table_.key.columns()) put(column, key_);
  for (const Column& column : table_.sequence) put(column, step.rank);
  insert_batch(table_.oid, {RecordKind::kRank, 0, ticks(step.at), ticks(step.at), hashing_, slot_, slot_}, record);
}

Row RankStore::remove(Time at) {
  Row rank;
  scan_back(at, at, [&](Step step, const BatchScan& scan, const Batch& batch) {
    rank = step.rank;
    // A command cannot delete a row that it wrote itself.
    const bool is_own = scan.is_own();
    if (is_own) CommandCounterIncrement();
    remove_batch(batch);
    // Behind this transaction's own record lie only those that it has removed.
    return !is_own;
  });
  return rank;
}

void list_ranked_keys(const Table& table, Time first, Time last, Callback<Row> visit) {
  BatchScan::in_order(table.oid, RecordKind::kRank)
      .last_from(ticks(first))
      .last_to(ticks(last))
      .for_each([&](const Batch& /*batch*/, RecordSet& records) {
        const Row key = make_row(table.width());
        if (RecordReader(table, records).read_key(0, key) == table.key.all()) visit(key);
      });
}

void forget_all_ranks(const Table& table) { remove_batches(table.oid, RecordKind::kRank); }

}  // namespace zipper
