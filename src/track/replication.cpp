// The identity is the first of these that fits: the table's own, such as its primary key; the key and the end, unless
// open ends are NULL; the whole row; the key and the start, which costs a second index.
//
// A partitioned table and its partitions get the same one. With publish_via_partition_root, a subscriber is told the
// table's identity, but is sent the values of the partition's.
#include "track/replication.h"

#include "track/constraints.h"

extern "C" {
#include <catalog/pg_publication.h>
}

namespace zipper {
namespace {

constexpr const char* kIndexSuffix = "zipper_start";

struct Identity {
  char kind;
  Names columns;  // of its index, if it has one

  bool is_missing() const { return columns.empty() && kind != REPLICA_IDENTITY_FULL; }
};

Identity identity_of(Oid relation) {
  Relation heap = table_open(relation, AccessShareLock);
  Identity identity{heap->rd_rel->relreplident, {}};
  if (const Oid index = RelationGetReplicaIndex(heap); OidIsValid(index)) {
    Relation opened = index_open(index, AccessShareLock);
    identity.columns = index_columns(heap, opened);
    index_close(opened, NoLock);
  }
  table_close(heap, NoLock);
  return identity;
}

Names key_and(const Table& table, const char* column) {
  Names columns;
  for (const char* name : table.settings.key) columns.push_back(name);
  columns.push_back(column);
  return columns;
}

// One on just these columns that can be a replica identity, or InvalidOid.
Oid find_identity_index(Oid relation, const Names& columns) {
  Relation heap = table_open(relation, AccessShareLock);
  const bool has_values = std::ranges::all_of(columns, [&](const char* name) {
    return compat::holds_no_nulls(RelationGetDescr(heap), require_column(heap, name));
  });
  Oid found = InvalidOid;
  for (const ListCell& cell : cells(has_values ? RelationGetIndexList(heap) : NIL)) {
    Relation index = index_open(cell.oid_value, AccessShareLock);
    const FormData_pg_index& form = *index->rd_index;
    if (!OidIsValid(found) && form.indisunique && form.indimmediate && form.indisvalid &&
        RelationGetIndexPredicate(index) == NIL && RelationGetIndexExpressions(index) == NIL &&
        same_names(index_columns(heap, index), columns)) {
      found = cell.oid_value;
    }
    index_close(index, NoLock);
  }
  table_close(heap, NoLock);
  return found;
}

std::span<const ListCell> with_partitions(Oid relation) {
  return cells(find_all_inheritors(relation, AccessShareLock, nullptr));
}

// The first publication of the relation or its partitions that meets the condition, or nullptr.
const char* publication_where(Oid relation, const char* condition) {
  Sql sql;
  const uint64 count = sql.run(psprintf(R"(
      WITH family (id) AS (SELECT $1 UNION SELECT relid::oid FROM pg_partition_tree($1))
      SELECT pubname FROM pg_publication p LEFT JOIN pg_publication_rel ON prpubid = p.oid AND prrelid IN (TABLE family)
      WHERE (puballtables OR prrelid IS NOT NULL OR EXISTS (
              SELECT FROM pg_publication_namespace JOIN pg_class c ON relnamespace = pnnspid
              WHERE pnpubid = p.oid AND c.oid IN (TABLE family)))
        AND %s ORDER BY 1 LIMIT 1)",
                                        condition),
                               {oid_parameter(relation)});
  const char* name = count > 0 ? sql.text(0, 0) : nullptr;
  sql.close();
  return name;
}

// A subscriber compares each column of a whole row, and is sent neither generated nor unlisted ones.
bool can_match_whole_rows(const Table& table) {
  return std::ranges::all_of(table.columns,
                             [&](const Column& column) {
                               const FormData_pg_attribute& attribute = table.attribute(column.index);
                               return attribute.attisdropped ||
                                      (attribute.attgenerated == '\0' &&
                                       OidIsValid(lookup_type_cache(attribute.atttypid, TYPECACHE_EQ_OPR)->eq_opr));
                             }) &&
         publication_where(table.oid, "prattrs IS NOT NULL") == nullptr;
}

// No unique index that lacks the end can span the partitions of such a table.
bool is_partitioned_by_end(const Table& table, Oid relation) {
  return std::ranges::any_of(with_partitions(relation), [&](const ListCell& cell) {
    Relation opened = table_open(cell.oid_value, NoLock);
    Bitmapset* end =
        bms_make_singleton(require_column(opened, table.settings.end_column) + 1 - FirstLowInvalidHeapAttributeNumber);
    const bool found = has_partition_attrs(opened, end, nullptr);
    table_close(opened, NoLock);
    return found;
  });
}

// Tells whether any was missing. A parent comes before its partitions, and gives them its index.
bool add_start_indexes(const Table& table, const Names& columns) {
  bool added = false;
  for (const ListCell& cell : with_partitions(table.oid)) {
    const Oid relation = cell.oid_value;
    if (OidIsValid(find_identity_index(relation, columns)) || is_partitioned_by_end(table, relation)) continue;
    const char* name =
        ChooseRelationName(get_rel_name(relation), nullptr, kIndexSuffix, get_rel_namespace(relation), true);
    alter_table(relation,
                psprintf("ALTER %s SET NOT NULL, ADD CONSTRAINT %s UNIQUE (%s)",
                         quote_identifier(table.settings.start_column), quote_identifier(name), join_names(columns)));
    added = true;
  }
  return added;
}

[[noreturn]] void refuse_publication(const Table& table, const char* publication, const char* reason,
                                     const char* hint) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("publication \"%s\" could not carry the versions of table \"%s\"", publication, table.name),
          errdetail("%s", reason), errhint("%s", hint));
  pg_unreachable();
}

}  // namespace

void keep_replica_identity(const Table& table) {
  const Identity own = identity_of(table.oid);
  Names wanted = own.columns;  // none for the whole row
  // Where the index was there already, the whole row is the owner's choice.
  bool replaces_whole_row = false;
  if (wanted.empty() && !table.calendar.open_end().isnull) {
    if (own.kind != REPLICA_IDENTITY_FULL) wanted = key_and(table, table.settings.end_column);
  } else if (wanted.empty() && own.kind != REPLICA_IDENTITY_NOTHING && !can_match_whole_rows(table)) {
    const Names columns = key_and(table, table.settings.start_column);
    replaces_whole_row = add_start_indexes(table, columns);
    if (replaces_whole_row || own.kind != REPLICA_IDENTITY_FULL) wanted = columns;
  }
  for (const ListCell& cell : with_partitions(table.oid)) {
    const Oid relation = cell.oid_value;
    const Identity identity = identity_of(relation);
    if (identity.kind == REPLICA_IDENTITY_NOTHING || (identity.kind == REPLICA_IDENTITY_FULL && !replaces_whole_row) ||
        (!identity.is_missing() && !wanted.empty() && same_names(identity.columns, wanted))) {
      continue;
    }
    const Oid index = wanted.empty() ? InvalidOid : find_identity_index(relation, wanted);
    if (OidIsValid(index)) {
      alter_table(relation, psprintf("REPLICA IDENTITY USING INDEX %s", quote_identifier(get_rel_name(index))));
    } else if (wanted.empty() || get_rel_relkind(relation) == RELKIND_RELATION) {
      alter_table(relation, "REPLICA IDENTITY FULL");
    } else if (identity.kind == REPLICA_IDENTITY_FULL) {
      alter_table(relation, "REPLICA IDENTITY DEFAULT");
    }
  }
}

void drop_identity_index(const Table& table) {
  const Names columns = key_and(table, table.settings.start_column);
  for (const ListCell& cell : with_partitions(table.oid)) {
    const Oid index = find_identity_index(cell.oid_value, columns);
    if (OidIsValid(index) && !get_rel_relispartition(index)) drop_own_constraint(index, kIndexSuffix);
  }
}

void require_publishable(const Table& table) {
  for (const ListCell& cell : with_partitions(table.oid)) {
    if (get_rel_relkind(cell.oid_value) != RELKIND_RELATION) continue;
    Relation heap = table_open(cell.oid_value, NoLock);
    PublicationDesc published;
    RelationBuildPublicationDesc(heap, &published);
    table_close(heap, NoLock);
    const PublicationActions& actions = published.pubactions;
    if (!actions.pubinsert && !actions.pubupdate && !actions.pubdelete) continue;
    const auto refuse = [&](const char* condition, const char* reason, const char* hint) {
      if (const char* name = publication_where(table.oid, condition)) refuse_publication(table, name, reason, hint);
    };
    if (!actions.pubinsert || !actions.pubupdate || !actions.pubdelete) {
      refuse("(pubinsert OR pubupdate OR pubdelete)",
             "Any write to a tracked table may insert, update and delete rows.",
             "Publish all three, or take the table out of the publication.");
    }
    if (identity_of(cell.oid_value).is_missing()) {
      refuse("true", "The table's replica identity is NOTHING, and closing a version updates a row.",
             "Set REPLICA IDENTITY DEFAULT.");
    }
    if (!published.cols_valid_for_update || !published.cols_valid_for_delete) {
      refuse("prattrs IS NOT NULL", "Its list of columns lacks the period, which tells a key's versions apart.",
             "Take the table out of it, track the table, and add it again with the period columns.");
    }
    if (!published.rf_valid_for_update || !published.rf_valid_for_delete) {
      refuse("prqual IS NOT NULL", "Its row filter reads a column outside the replica identity.",
             "Filter by key columns, or set REPLICA IDENTITY FULL.");
    }
    if (identity_of(table.oid).is_missing()) {
      refuse("pubviaroot", "Only the table's partitions have a replica identity.",
             "Turn publish_via_partition_root off, or choose an open_end other than null.");
    }
  }
}

}  // namespace zipper
