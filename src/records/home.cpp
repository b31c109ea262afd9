#include "records/home.h"

#include "catalog/citus.h"
#include "pg/internal_names.h"
#include "pg/sql.h"

namespace zipper {
namespace {

struct Entry {
  Oid shard;
  RecordHome home;
};

HTAB* shard_homes = nullptr;

void invalidate(Datum /*unused*/, Oid relation) {
  HASH_SEQ_STATUS scan;
  hash_seq_init(&scan, shard_homes);
  while (const auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) {
    if (!OidIsValid(relation) || relation == entry->shard || relation == entry->home.heap) {
      hash_search(shard_homes, &entry->shard, HASH_REMOVE, nullptr);
    }
  }
}

const Entry* cached(Oid shard) {
  if (shard_homes == nullptr) {
    HASHCTL control{};
    control.keysize = sizeof(Oid);
    control.entrysize = sizeof(Entry);
    shard_homes = hash_create("zipper shards", 16, &control, HASH_ELEM | HASH_BLOBS);
    CacheRegisterRelcacheCallback(invalidate, 0);
  }
  return static_cast<Entry*>(hash_search(shard_homes, &shard, HASH_FIND, nullptr));
}

// The shard of <table>_records that has the same range of hashes, or InvalidOid.
Oid colocated_heap(Oid shard, int64 id) {
  const Oid schema = get_rel_namespace(shard);
  Sql sql;
  const char* name = nullptr;
  if (sql.run("SELECT logicalrelid FROM pg_dist_shard WHERE shardid = $1", {bigint_parameter(id)}) > 0) {
    const Oid records = get_relname_relid(records_name(get_rel_name(DatumGetObjectId(sql.value(0, 0).value))), schema);
    const uint64 found = sql.run(R"(
        WITH shards AS (SELECT * FROM pg_dist_shard JOIN pg_dist_partition USING (logicalrelid))
        SELECT (SELECT (array_agg(part ORDER BY place DESC))[1]
                FROM unnest(parse_ident(shard_name(e.logicalrelid, e.shardid))) WITH ORDINALITY name (part, place))
        FROM shards t JOIN shards e USING (colocationid, shardminvalue)
        WHERE t.shardid = $1 AND e.logicalrelid = $2)",
                                 {bigint_parameter(id), oid_parameter(records)});
    if (found > 0) name = sql.text(0, 0);
  }
  sql.close();
  return name != nullptr ? get_relname_relid(name, schema) : InvalidOid;
}

// The table's owner can alter it, and it is read and written below SQL.
bool has_layout(Relation heap) {
  TupleDesc descriptor = RelationGetDescr(heap);
  const Oid model = internal_relation(kStoreName);
  if (heap->rd_rel->relkind != RELKIND_RELATION || heap->rd_rel->relam != HEAP_TABLE_AM_OID ||
      descriptor->natts != kStoreColumns + 1) {
    return false;
  }
  for (AttrNumber column = 0; column < kStoreColumns; ++column) {
    const Oid type = column == kOfTable ? OIDOID : get_atttype(model, static_cast<AttrNumber>(column + 1));
    if (TupleDescAttr(descriptor, column)->atttypid != type) return false;
  }
  return true;
}

bool is_like(Oid index, const char* model_name) {
  Relation opened = index_open(index, AccessShareLock);
  Relation model = index_open(internal_relation(model_name), AccessShareLock);
  const int count = model->rd_index->indnatts;
  const auto same = [&](const auto* left, const auto* right) { return std::equal(left, left + count, right); };
  const bool alike = opened->rd_index->indnatts == count && opened->rd_index->indnkeyatts == count &&
                     opened->rd_index->indisvalid &&
                     equal(RelationGetIndexPredicate(opened), RelationGetIndexPredicate(model)) &&
                     same(&opened->rd_index->indkey.values[0], &model->rd_index->indkey.values[0]) &&
                     same(opened->rd_opfamily, model->rd_opfamily) && same(opened->rd_indoption, model->rd_indoption);
  index_close(model, NoLock);
  index_close(opened, NoLock);
  return alike;
}

RecordHome find_shard_home(Oid shard, int64 id) {
  RecordHome home{colocated_heap(shard, id), InvalidOid, InvalidOid, static_cast<Oid>(id)};
  if (!OidIsValid(home.heap)) refuse_without_records(shard);
  Relation heap = relation_open(home.heap, AccessShareLock);
  const List* indexes = RelationGetIndexList(heap);
  for (const ListCell& index : cells(has_layout(heap) && list_length(indexes) == 2 ? indexes : NIL)) {
    if (is_like(index.oid_value, "records_by_order")) home.by_order = index.oid_value;
    if (is_like(index.oid_value, "records_by_key")) home.by_key = index.oid_value;
  }
  const bool has_same_owner = heap->rd_rel->relowner == relation_owner(shard);
  relation_close(heap, NoLock);
  if (!OidIsValid(home.by_order) || !OidIsValid(home.by_key) || !has_same_owner) refuse_without_records(shard);
  return home;
}

std::optional<RecordHome> shard_home(Oid relation) {
  if (const Entry* entry = cached(relation)) {
    // Taking the lock brings the news of any change.
    LockRelationOid(entry->home.heap, AccessShareLock);
    if (const Entry* valid = cached(relation)) return valid->home;
  }
  Relation opened = try_relation_open(relation, AccessShareLock);
  if (opened == nullptr) return std::nullopt;
  const int64 id = citus_shard_id(opened);
  relation_close(opened, AccessShareLock);
  if (id == 0) return std::nullopt;
  const RecordHome home = find_shard_home(relation, id);
  static_cast<Entry*>(hash_search(shard_homes, &relation, HASH_ENTER, nullptr))->home = home;
  return home;
}

}  // namespace

const char* records_name(const char* table) {
  const char* name = psprintf("%s_records", table);
  if (strlen(name) < NAMEDATALEN) return name;
  const uint32 hash = hash_bytes(reinterpret_cast<const unsigned char*>(table), static_cast<int>(strlen(table)));
  return makeObjectName(table, nullptr, psprintf("%08x_records", hash));
}

// A table of the user's own may have that name, but has no batches.
Oid records_table(Oid relation) {
  if (get_rel_relkind(relation) != RELKIND_RELATION) return InvalidOid;
  const Oid records = get_relname_relid(records_name(get_rel_name(relation)), get_rel_namespace(relation));
  if (get_rel_relkind(records) != RELKIND_RELATION) return InvalidOid;
  const bool has_batches =
      get_atttype(records, kRecords + 1) == get_atttype(internal_relation(kStoreName), kRecords + 1);
  return has_batches && relation_owner(records) == relation_owner(relation) ? records : InvalidOid;
}

RecordHome record_home(Oid relation) {
  if (const std::optional<RecordHome> home = has_citus() ? shard_home(relation) : std::nullopt) return *home;
  // A load into a table with a sequence asks twice for each key.
  static RecordHome shared{};
  static uint64 found_in = 0;
  if (const uint64 now = catalog_generation(); found_in != now) {
    shared = {internal_relation(kStoreName), internal_relation("records_by_order"), internal_relation("records_by_key"),
              InvalidOid};
    found_in = now;
  }
  return {shared.heap, shared.by_order, shared.by_key, relation};
}

void refuse_without_records(Oid relation) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("the shards of \"%s\" are not colocated with their records", get_rel_name(relation)),
          errdetail("The table of the same name with \"_records\" at its end must stay as zipper_distribute made it."),
          errhint("Call undistribute_table, then zipper_distribute."));
}

}  // namespace zipper
