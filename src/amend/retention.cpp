// The times are marked as pruned first. From then on nobody reads or writes them, so their versions can go in any
// number of transactions, and a call that is cancelled leaves no answer wrong.
#include "amend/retention.h"

#include "amend/amend.h"
#include "apply/bulk.h"
#include "catalog/rights.h"
#include "pg/attempt.h"
#include "pg/procedure.h"
#include "store/page_walk.h"

namespace zipper {
namespace {

// A merge waits for a batch, which takes some 30 ms.
constexpr int kRowsInBatch = 20'000;

class Pruner {
 public:
  explicit Pruner(Oid relation) : relation_(relation) {}

  // Runs `work` in a transaction of its own, and tells whether all has gone well so far. A race with a writer is tried
  // again. A table that is gone, or whose times have changed their type, is left alone.
  bool in_batch(Callback<const Table&> work);
  int sqlstate() const { return sqlstate_; }

 private:
  Oid relation_;
  Oid grain_ = InvalidOid;
  int sqlstate_ = 0;
};

bool Pruner::in_batch(Callback<const Table&> work) {
  bool is_there = false;
  while (sqlstate_ == 0) {
    bool has_raced = false;
    in_own_transaction([&] {
      ErrorData* error = attempt([&] {
        take_turn_on(relation_);
        const Table* table = find_table(relation_, RowExclusiveLock);
        is_there = table != nullptr && (!OidIsValid(grain_) || grain_ == table->calendar.type());
        if (!is_there) return;
        grain_ = table->calendar.type();
        require_owner(relation_);
        work(*table);
      });
      if (error == nullptr) return;
      if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION) ReThrowError(error);
      has_raced =
          error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE || error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;
      if (has_raced) return;
      sqlstate_ = error->sqlerrcode;
      ereport(WARNING, errcode(sqlstate_),
              errmsg("could not prune table \"%s\": %s", get_rel_name(relation_), error->message));
    });
    if (!has_raced) break;
  }
  return is_there && sqlstate_ == 0;
}

void remove_next_versions(const Table& table, Oid heap, Time before, PageWalk& walk) {
  Load load{.action = "prune", .times = std::pair{before, before}};
  Bulk bulk(table, load, false);
  Leaf& leaf = bulk.store.leaf(heap);
  const Row row = make_row(table.width());
  walk.step(leaf.relation(), bulk.snapshot, kRowsInBatch, [&](HeapTupleData& tuple) {
    leaf.deform_period(tuple, row);
    const Period period = table.period(row);
    if (period.end > before) return;
    ++load.counts.deleted;
    bulk.applier.remove(fetch_version(table, {row, period, &leaf, tuple.t_self}));
  });
  if (load.counts.deleted > 0) record_load(table, load);
  bulk.close();
}

}  // namespace

std::optional<Time> end_of_retention(const Table& table) {
  if (table.settings.retain == nullptr) return std::nullopt;
  const Datum retain = DirectFunctionCall3(interval_in, CStringGetDatum(table.settings.retain), 0, Int32GetDatum(-1));
  const Datum now = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());
  return table.calendar.time_of(DatumGetTimestampTz(DirectFunctionCall2(timestamptz_mi_interval, now, retain)));
}

int prune_in_batches(Oid relation) {
  Pruner pruner(relation);
  Time before = kDawn;
  Vector<Oid> heaps;
  bool goes_on = pruner.in_batch([&](const Table& table) {
    before = end_of_retention(table).value_or(kDawn);
    if (before == kDawn) return;
    begin_prune(table, before);
    heaps.clear();
    for (const Oid heap : heaps_of(relation)) heaps.push_back(heap);
  });
  for (const Oid heap : heaps) {
    PageWalk walk;
    for (bool is_part = true; goes_on && is_part && !walk.is_done();) {
      goes_on = pruner.in_batch([&](const Table& table) {
        is_part = heap == relation ||
                  (get_rel_relispartition(heap) && list_member_oid(get_partition_ancestors(heap), relation));
        // The walk moves on only if the batch succeeds.
        PageWalk next = walk;
        if (is_part) remove_next_versions(table, heap, before, next);
        walk = next;
      });
    }
  }
  if (!goes_on || before == kDawn) return pruner.sqlstate();
  pruner.in_batch([&](const Table& table) {
    Load load{.action = "prune", .times = std::pair{before, before}};
    Bulk bulk(table, load, false);
    end_prune(bulk, before);
    bulk.close();
  });
  return pruner.sqlstate();
}

}  // namespace zipper
