#include "store/end_index.h"

#include "pg/attempt.h"
#include "pg/compat_bulk.h"
#include "pg/sql.h"
#include "store/scan.h"

extern "C" {
#include <commands/tablespace.h>
}

namespace zipper {
namespace {

constexpr const char* kSuffix = "zipper_end";
constexpr double kVersionsPerKey = 5;
// A smaller leaf is scanned in about a millisecond.
constexpr BlockNumber kFewestBlocks = 4 * 1024 * 1024 / BLCKSZ;
// A load of fewer rows cannot have named every key, and is spared the sampling.
constexpr int64 kMostBlocksPerRow = 4;

bool setting = true;

// CREATE INDEX refuses a table that a cursor or an outer statement has open, or that has triggers yet to fire.
bool can_index_now(Oid leaf) {
  Relation relation = table_open(leaf, NoLock);
  const bool can = relation->rd_refcnt == 1 && !AfterTriggerPendingOnRel(leaf) &&
                   CheckRelationLockedByMe(relation, ShareRowExclusiveLock, true);
  table_close(relation, NoLock);
  return can;
}

Vector<Oid> deep_leaves(const Table& table, std::optional<int64> rows) {
  Store store(table, AccessShareLock);
  Vector<const Leaf*> candidates;
  int64 blocks = 0;
  for (const Leaf* leaf : store.all_leaves()) {
    const BlockNumber size = RelationGetNumberOfBlocks(leaf->relation());
    if (size < kFewestBlocks || find_end_index(table, *leaf) != nullptr) continue;
    candidates.push_back(leaf);
    blocks += size;
  }
  if (rows && blocks > *rows * kMostBlocksPerRow) candidates.clear();
  Vector<Oid> deep;
  double keys = 0;
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  for (const Leaf* leaf : candidates) {
    const PageSample sample = sample_pages(table, *leaf, snapshot, table.calendar.clock() + 1);
    keys += sample.lasting;
    if (sample.versions > kVersionsPerKey * sample.lasting) deep.push_back(RelationGetRelid(leaf->relation()));
  }
  UnregisterSnapshot(snapshot);
  store.close();
  if (rows && static_cast<double>(*rows) < keys) deep.clear();
  return deep;
}

void explain_build(void* name) {
  errcontext("zipper building index \"%s\", which zipper.end_index = off would leave out", static_cast<char*>(name));
}

// Not through SQL: a loader need not own the table, nor its owner have the right to create in its schema.
IndexStmt* index_statement(Oid relation, std::initializer_list<const char*> columns, const char* suffix) {
  IndexStmt* index = makeNode(IndexStmt);
  const Oid schema = get_rel_namespace(relation);
  index->relation = makeRangeVar(get_namespace_name(schema), get_rel_name(relation), -1);
  index->idxname = ChooseRelationName(get_rel_name(relation), nullptr, suffix, schema, false);
  index->accessMethod = pstrdup("btree");
  // The caller's default_tablespace has no say in it. A partitioned table has no files, and so may name none.
  const Oid tablespace = get_rel_tablespace(relation);
  if (OidIsValid(tablespace) || get_rel_relkind(relation) != RELKIND_PARTITIONED_TABLE) {
    index->tableSpace = get_tablespace_name(OidIsValid(tablespace) ? tablespace : MyDatabaseTableSpace);
  }
  for (const char* name : columns) {
    IndexElem* column = makeNode(IndexElem);
    column->name = pstrdup(name);
    index->indexParams = lappend(index->indexParams, column);
  }
  index->transformed = true;
  return index;
}

bool has_time_index(const Table& table) {
  Relation heap = table_open(table.oid, AccessShareLock);
  const bool found = std::ranges::any_of(cells(RelationGetIndexList(heap)), [&](const ListCell& cell) {
    Relation index = index_open(cell.oid_value, AccessShareLock);
    const FormData_pg_index& form = *index->rd_index;
    const bool fits = index->rd_rel->relam == BTREE_AM_OID && form.indnkeyatts >= 2 &&
                      form.indkey.values[0] == table.end_column + 1 &&
                      form.indkey.values[1] == table.start_column + 1 && RelationGetIndexPredicate(index) == NIL;
    index_close(index, AccessShareLock);
    return fits;
  });
  table_close(heap, NoLock);
  return found;
}

void add_end_index(const Table& table, Oid leaf) {
  IndexStmt* index = index_statement(leaf, {table.settings.end_column}, kSuffix);
  ereport(LOG, errmsg("zipper is building index \"%s\" on table \"%s\"", index->idxname, index->relation->relname));
  ErrorContextCallback context{error_context_stack, explain_build, index->idxname};
  error_context_stack = &context;
  const ErrorData* error = attempt_if_there_is_room([&] { compat::define_index(leaf, index); });
  error_context_stack = context.previous;
  if (error != nullptr) {
    ereport(WARNING, errcode(error->sqlerrcode), errmsg("there is no room to build index \"%s\"", index->idxname),
            errdetail("%s", error->message),
            errhint("The merge itself is done. Set zipper.end_index = off to keep later ones from trying."));
  }
  CommandCounterIncrement();
}

bool is_own_index(Relation index) {
  const std::string_view name = RelationGetRelationName(index);
  return !index->rd_rel->relispartition && index->rd_index->indnatts == 1 &&
         name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with(psprintf("_%s", kSuffix));
}

}  // namespace

void define_end_index_setting() {
  DefineCustomBoolVariable("zipper.end_index", "Lets a large merge index the end column of a deep history.", nullptr,
                           &setting, setting, PGC_USERSET, 0, nullptr, nullptr, nullptr);
}

void add_end_indexes(const Table& table, std::optional<int64> rows) {
  if (!setting || (rows && *rows * kMostBlocksPerRow < kFewestBlocks)) return;
  for (const Oid leaf : deep_leaves(table, rows)) {
    if (can_index_now(leaf)) add_end_index(table, leaf);
  }
}

void add_time_index(const Table& history) {
  if (history.calendar.is_daily() || has_time_index(history)) return;
  const Settings& settings = history.settings;
  compat::define_index(history.oid, index_statement(history.oid, {settings.end_column, settings.start_column}, "time"));
  CommandCounterIncrement();
}

void drop_end_indexes(const Table& table) {
  Vector<Oid> own;
  for (const ListCell& leaf : cells(find_all_inheritors(table.oid, AccessExclusiveLock, nullptr))) {
    Relation heap = relation_open(leaf.oid_value, NoLock);
    for (const ListCell& cell : cells(RelationGetIndexList(heap))) {
      Relation index = index_open(cell.oid_value, AccessShareLock);
      if (is_own_index(index)) own.push_back(cell.oid_value);
      index_close(index, NoLock);
    }
    relation_close(heap, NoLock);
  }
  for (const Oid index : own) run_sql(psprintf("DROP INDEX %s", qualified_name(index)), relation_owner(index));
}

}  // namespace zipper
