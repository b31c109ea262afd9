#include "follow/mirror.h"

#include "apply/bulk.h"
#include "catalog/rights.h"
#include "follow/differences.h"
#include "follow/queue.h"
#include "follow/source_heap.h"
#include "follow/unknown_past.h"
#include "merge/merge.h"

extern "C" {
#include <catalog/pg_subscription_rel.h>
}

namespace zipper {
namespace {

// Under the pinned path, a trigger's unqualified name can only find a temporary namesake, whose code would then run as
// the owner.
void require_no_namesakes(const Table& history, Oid owned) {
  if (!is_path_pinned() || compat::owns_relation(owned, GetOuterUserId())) return;
  Sql sql;
  const uint64 triggers = sql.run(R"(
      SELECT FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
      WHERE (tgrelid = $1 OR tgrelid IN (SELECT relid FROM pg_partition_tree($1)))
        AND NOT tgisinternal AND pronamespace <> 'zipper_internal'::regnamespace
        AND EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema()))",
                                  {{OIDOID, ObjectIdGetDatum(history.oid)}});
  sql.close();
  if (triggers == 0) return;
  ereport(
      ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
      errmsg("cannot fire the triggers of history \"%s\" as its owner while you have temporary objects", history.name),
      errhint("Run DISCARD TEMP first, or run this as the owner of \"%s\".", get_rel_name(owned)));
}

// Whoever caused the change may have no right to read all rows, nor to see one in an error.
void write_as_owner_of(Oid owned, const Table& history, Callback<> work) {
  if (is_subscribed(history.oid)) return;
  find_all_inheritors(history.oid, ShareRowExclusiveLock, nullptr);
  const bool may_see_rows = may_read(history.oid);
  MemoryContext context = CurrentMemoryContext;
  const Oid owner = relation_owner(owned);
  // Only where it is needed, as it makes the writes of triggers look like a foreign key's actions.
  const int security = check_enable_rls(owned, owner, true) == RLS_ENABLED ? SECURITY_NOFORCE_RLS : 0;
  Sql as_owner(owner, security, path_for_owner_of(owned));
  require_no_namesakes(history, owned);
  PG_TRY();
  { work(); }
  PG_CATCH();
  {
    if (may_see_rows) PG_RE_THROW();
    MemoryContextSwitchTo(context);
    ErrorData* error = CopyErrorData();
    FlushErrorState();
    error->detail = nullptr;
    ReThrowError(error);
  }
  PG_END_TRY();
  as_owner.close();
}

void load_as_owner_of(Oid owned, const Table& history, Callback<Bulk&, Counts&> work) {
  write_as_owner_of(owned, history, [&] {
    Load load{.action = "merge", .source = OidIsValid(history.follows) ? qualified_name(history.follows) : nullptr};
    Bulk bulk(history, load, false);
    work(bulk, load.counts);
    record_load(history, load);
    bulk.close();
  });
}

}  // namespace

bool is_subscribed(Oid relation) {
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relation));
  Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, SubscriptionRelSrrelidSrsubidIndexId, true, nullptr, 1, &key);
  const bool found = systable_getnext(scan) != nullptr;
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return found;
}

void mirror(const Table& history) { queue_change(history, Change::Kind::kAllRows); }

void close_versions(const Table& history) { queue_change(history, Change::Kind::kSourceDropped); }

void record_all_rows(const Table& history) {
  write_as_owner_of(history.follows, history, [&] {
    mark_rows_without_version(history, true);
    merge(history, {.source = history.follows,
                    .snapshot = true,
                    .extra_columns = ExtraColumns::kSkip,
                    .force = true,
                    .mirror = true});
  });
}

void fill_in_place(const Table& history, const Names& columns) {
  Vector<Column> filled;
  for (const char* name : columns) filled.push_back(*history.find_column(name));
  load_as_owner_of(history.follows, history, [&](Bulk& bulk, Counts& counts) {
    scan_source(history, bulk.snapshot, [&](Row row) {
      ++counts.source_rows;
      StoredVersion* version = current_version(bulk.store, row, bulk.snapshot);
      const bool differs = version != nullptr && !same_values(filled, row, version->row);
      ++(differs ? counts.updated : counts.unchanged);
      if (!differs) return;
      const Row changed = history.copy(version->row);
      copy_values(filled, row, changed);
      bulk.applier.update(*version, changed);
    });
  });
}

void record_no_rows(const Table& history) {
  load_as_owner_of(history.oid, history, [&](Bulk& bulk, Counts& counts) {
    scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) {
      if (!history.is_current(version.period)) return;
      KeyHistory key = bulk.history(history.clone(version.row));
      const Observation gone{key.stamp(), kAbsent, false};
      key.observe(gone);
      bulk.applier.apply(key);
      ++counts.deleted;
    });
  });
}

}  // namespace zipper
