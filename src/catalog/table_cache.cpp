// Each connection resolves a table's settings once, and again when the table changes.
#include "catalog/citus.h"
#include "catalog/followed.h"
#include "catalog/rights.h"
#include "catalog/table.h"

namespace zipper {
namespace {

struct Entry {
  Oid relation;
  bool valid;
  MemoryContext context;
  const Table* table;  // nullptr for a relation that is not tracked
};

HTAB* entries = nullptr;
uint64 invalidations = 0;

void invalidate(Datum /*unused*/, Oid relation) {
  ++invalidations;
  if (OidIsValid(relation)) {
    if (auto* entry = static_cast<Entry*>(hash_search(entries, &relation, HASH_FIND, nullptr))) entry->valid = false;
    return;
  }
  HASH_SEQ_STATUS scan;
  hash_seq_init(&scan, entries);
  while (auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) entry->valid = false;
}

// A running statement may still use the tables, so their memory lasts until the transaction ends.
void retire_invalid_entries() {
  HASH_SEQ_STATUS scan;
  hash_seq_init(&scan, entries);
  while (auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) {
    if (entry->valid) continue;
    MemoryContextSetParent(entry->context, TopTransactionContext);
    hash_search(entries, &entry->relation, HASH_REMOVE, nullptr);
  }
}

void create_cache() {
  HASHCTL control{};
  control.keysize = sizeof(Oid);
  control.entrysize = sizeof(Entry);
  entries = hash_create("zipper tables", 16, &control, HASH_ELEM | HASH_BLOBS);
  CacheRegisterRelcacheCallback(invalidate, 0);
}

const Table* open_and_find(Oid relation, LOCKMODE taken, LOCKMODE released) {
  Relation opened = try_relation_open(relation, taken);
  if (opened == nullptr) return nullptr;
  const Table* table = find_table(opened);
  relation_close(opened, released);
  return table;
}

[[noreturn]] void refuse_untracked(Relation relation) {
  const Oid oid = RelationGetRelid(relation);
  const char* name = RelationGetRelationName(relation);
  const Oid history = history_or_self(oid);
  const bool is_view = relation->rd_rel->relkind == RELKIND_VIEW;
  if (history != oid && !is_view) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is followed, so its history records only what is written to it", name),
            errhint("Write to it with plain SQL, or go back with zipper_restore or zipper_revert."));
  }
  const char* hint = "Call zipper_track on it first.";
  if (history != oid) {
    if (const Table* streamed = peek_table(history)) require_not_following(*streamed);
    hint = psprintf("It is a view of tracked table \"%s\": name that.", get_rel_name(history));
  } else if (const Table* whole = find_table_above(relation)) {
    hint = psprintf("It is a partition of tracked table \"%s\": name that.", whole->name);
  } else if (const Oid above = history_above(oid); OidIsValid(above)) {
    hint = psprintf("It is a partition of followed table \"%s\": name that.",
                    get_rel_name(named_by_trigger(above, "follows")));
  } else if (is_view) {
    hint = "It is a view: name the table itself.";
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("\"%s\" is not a tracked table", name),
          errhint("%s", hint));
}

}  // namespace

const Table* find_table(Relation relation) {
  if (relation->trigdesc == nullptr || !relation->trigdesc->trig_insert_before_statement) return nullptr;
  if (entries == nullptr) create_cache();
  const Oid oid = RelationGetRelid(relation);
  const auto* cached = static_cast<Entry*>(hash_search(entries, &oid, HASH_FIND, nullptr));
  if (cached != nullptr && cached->valid) return cached->table;
  retire_invalid_entries();

  const uint64 invalidations_before = invalidations;
  MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "zipper table", ALLOCSET_SMALL_SIZES);
  const Table* table = in_context(context, [&]() -> const Table* {
    const std::optional<Settings> settings = read_settings(relation);
    return settings ? make<Table>(relation, *settings) : nullptr;
  });
  auto* entry = static_cast<Entry*>(hash_search(entries, &oid, HASH_ENTER, nullptr));
  *entry = {oid, invalidations == invalidations_before, context, table};
  MemoryContextSetParent(context, CacheMemoryContext);
  return table;
}

const Table* find_table(Oid relation, LOCKMODE lock) { return open_and_find(relation, lock, NoLock); }

const Table* peek_table(Oid relation) { return open_and_find(relation, AccessShareLock, AccessShareLock); }

const Table* find_table_above(Relation relation) {
  const Table* table = find_table(relation);
  if (table != nullptr || !relation->rd_rel->relispartition) return table;
  Relation parent = table_open(get_partition_parent(RelationGetRelid(relation), true), AccessShareLock);
  table = find_table_above(parent);
  table_close(parent, NoLock);
  return table;
}

const Table& require_readable_table(Oid relation, LOCKMODE lock) {
  Relation opened = try_relation_open(relation, lock);
  if (opened == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("relation with OID %u does not exist", relation));
  }
  const Table* table = find_table(opened);
  require_own_distribution(opened, table != nullptr ? &table->settings : nullptr);
  if (table == nullptr) refuse_untracked(opened);
  if (RELATION_IS_OTHER_TEMP(opened)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cannot access temporary tables of other sessions"));
  }
  relation_close(opened, NoLock);
  return *table;
}

const Table& require_table(Oid relation, LOCKMODE lock) {
  const Table& table = require_readable_table(relation, lock);
  if (!table.settings.sharded) return table;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is sharded through postgres_fdw, and can only be read", table.name),
          errdetail("Each of its shards is an ordinary tracked table."),
          errhint("Gather the shards into one table with the command zipper copy, and a --from for each of them."));
}

}  // namespace zipper
