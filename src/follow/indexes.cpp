#include "follow/indexes.h"

#include "track/constraints.h"

namespace zipper {
namespace {

// Lives in the transaction's memory.
List* sources_to_check = NIL;
bool callback_registered = false;

bool is_key_index(Relation source, Relation index, const Names& key) {
  const FormData_pg_index& form = *index->rd_index;
  return form.indisunique && form.indisvalid && index->rd_rel->relam == BTREE_AM_OID &&
         form.indnkeyatts == std::ssize(key) && RelationGetIndexPredicate(index) == NIL &&
         same_names(key, index_columns(source, index));
}

Oid find_key_index(Relation source, const Names& key, Oid other_than) {
  for (const ListCell& cell : cells(RelationGetIndexList(source))) {
    Relation index = index_open(cell.oid_value, AccessShareLock);
    const bool fits = cell.oid_value != other_than && is_key_index(source, index, key);
    index_close(index, AccessShareLock);
    if (fits) return cell.oid_value;
  }
  return InvalidOid;
}

const char* nullable_column(Relation source, const Names& key) {
  const auto* found = std::ranges::find_if(key, [&](const char* name) {
    return !compat::holds_no_nulls(RelationGetDescr(source), require_column(source, name));
  });
  return found != key.end() ? *found : nullptr;
}

void at_transaction_end(XactEvent event, void* /*unused*/) {
  const List* sources = std::exchange(sources_to_check, NIL);
  if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE) return;
  for (const ListCell& source : cells(sources)) {
    if (const Link link = link_of_source(source.oid_value)) require_indexes(link);
  }
}

}  // namespace

Oid require_key_index(Relation source, const Names& key) {
  const Oid index = find_key_index(source, key, InvalidOid);
  if (OidIsValid(index)) return index;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" needs a primary key or a unique constraint on (%s) to be followed",
                 RelationGetRelationName(source), join_names(key)),
          errhint("Add one. To change the key of a followed table, call zipper_unfollow first."));
}

Names choose_followed_key(Relation source) {
  const Names primary = primary_key(source);
  for (const ListCell& cell : cells(primary.empty() ? RelationGetIndexList(source) : NIL)) {
    Relation index = index_open(cell.oid_value, AccessShareLock);
    const Names key = index_columns(source, index);
    const bool fits = is_key_index(source, index, key) && nullable_column(source, key) == nullptr;
    index_close(index, AccessShareLock);
    if (fits) return key;
  }
  return primary;
}

void require_key_not_null(Relation source, const Names& key) {
  const char* column = nullable_column(source, key);
  if (column == nullptr) return;
  ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
          errmsg("key column \"%s\" of table \"%s\" may be NULL", column, RelationGetRelationName(source)),
          errdetail("A history knows rows by their key, so a write of NULL would fail."),
          errhint("Run ALTER TABLE %s ALTER %s SET NOT NULL.", qualified_name(RelationGetRelid(source)),
                  quote_identifier(column)));
}

void require_indexes(Link link, Oid doomed) {
  Relation source = table_open(link.source, AccessShareLock);
  const Table& history = require_table(link.history, AccessShareLock);
  const char* key = join_names(history.settings.key);
  if (!OidIsValid(find_key_index(source, history.settings.key, doomed))) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("followed table \"%s\" must keep a primary key or a unique constraint on (%s)",
                   RelationGetRelationName(source), key),
            errdetail("History \"%s\" knows its rows by that key.", history.name),
            errhint("To replace the constraint, add the new one first or in the same transaction. To change the key, "
                    "call zipper_unfollow, change it, and call zipper_follow with the name of a new history."));
  }
  table_close(source, AccessShareLock);
  const Oid index = find_version_index(history, history.oid);
  if (OidIsValid(index) && index != doomed) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("history \"%s\" must keep a unique index on (%s, %s)", history.name, key,
                 quote_identifier(history.settings.end_column)),
          errdetail("Writes to \"%s\" would fail without it.", get_rel_name(link.source)),
          errhint("To replace the index, make the new one in the same transaction."));
}

void require_indexes_at_commit(Link link) {
  if (!std::exchange(callback_registered, true)) RegisterXactCallback(at_transaction_end, nullptr);
  in_context(TopTransactionContext, [&] { sources_to_check = list_append_unique_oid(sources_to_check, link.source); });
}

}  // namespace zipper
