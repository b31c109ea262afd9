#include "track/constraints.h"

#include "store/leaf.h"

namespace zipper {
namespace {

constexpr const char* kIndexSuffix = "zipper";

template <typename Visit>
void for_each_index(Oid relation, Visit&& visit) {
  Relation heap = table_open(relation, AccessShareLock);
  for (const ListCell& cell : cells(RelationGetIndexList(heap))) {
    Relation index = index_open(cell.oid_value, AccessShareLock);
    visit(heap, index);
    index_close(index, NoLock);
  }
  table_close(heap, NoLock);
}

// Whether the expression reads a column in which two versions of a key always differ, or with `or_flag`, the flag.
bool tells_versions_apart(const Table& table, Relation heap, Node* expression, bool or_flag) {
  Bitmapset* attributes = nullptr;
  pull_varattnos(expression, 1, &attributes);
  for (int member = -1; (member = bms_next_member(attributes, member)) >= 0;) {
    const int attribute = member + FirstLowInvalidHeapAttributeNumber;
    if (attribute <= 0) continue;
    const Column& column = *table.find_column(NameStr(TupleDescAttr(RelationGetDescr(heap), attribute - 1)->attname));
    if (column.kind == ColumnKind::kSurrogate ||
        (column.kind == ColumnKind::kPeriod && (or_flag || column.index != table.current_column)) ||
        (column.kind == ColumnKind::kGenerated &&
         tells_versions_apart(table, heap, build_column_default(heap, attribute), or_flag))) {
      return true;
    }
  }
  return false;
}

bool allows_versions(const Table& table, Relation heap, Relation index) {
  const FormData_pg_index& form = *index->rd_index;
  if (!form.indisunique && !form.indisexclusion) return true;
  List* parts = RelationGetIndexExpressions(index);
  for (int position = 0; position < form.indnkeyatts; ++position) {
    parts = lappend(parts, makeVar(1, form.indkey.values[position], UNKNOWNOID, -1, InvalidOid, 0));
  }
  return tells_versions_apart(table, heap, reinterpret_cast<Node*>(parts), false) ||
         tells_versions_apart(table, heap, reinterpret_cast<Node*>(RelationGetIndexPredicate(index)), true);
}

const char* foreign_key_on(Oid index) {
  Sql sql;
  const uint64 found = sql.run("SELECT conname FROM pg_constraint WHERE contype = 'f' AND conindid = $1 ORDER BY 1",
                               {{OIDOID, ObjectIdGetDatum(index)}});
  const char* name = found > 0 ? sql.text(0, 0) : nullptr;
  sql.close();
  return name;
}

void require_unreferenced(const Table& table, Oid index) {
  const char* foreign_key = foreign_key_on(index);
  if (foreign_key == nullptr) return;
  ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
          errmsg("foreign key \"%s\" needs one row per key in table \"%s\"", foreign_key, table.name),
          errhint("Call zipper_follow, which leaves the table as it is and keeps its history in another."));
}

// A CHECK that reads nothing but period and flag can be tried on a closed version beforehand. With an end column in
// the partition key, a partition's own CHECK may well admit only current versions, so only the table's are tried.
void require_closable(const Table& table) {
  const Calendar& calendar = table.calendar;
  const Row closed = make_row(table.width());
  const int64 day = calendar.is_daily() ? 1 : USECS_PER_DAY;
  table.set_period(closed, {calendar.clock() + -2 * day, calendar.clock()});
  Vector<Parameter> values;
  Names names;
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kPeriod) continue;
    values.push_back({table.attribute(column.index).atttypid, closed.values[column.index]});
    names.push_back(column.name);
  }
  Sql checks(relation_owner(table.oid));
  const uint64 count = checks.run(
      "SELECT conname, pg_get_expr(conbin, conrelid) FROM pg_constraint "
      "WHERE conrelid = $1 AND contype = 'c' AND conkey <@ ARRAY[$2, $3, $4]::int2[] ORDER BY 1",
      {{OIDOID, ObjectIdGetDatum(table.oid)},
       {INT4OID, Int32GetDatum(table.start_column + 1)},
       {INT4OID, Int32GetDatum(table.end_column + 1)},
       {INT4OID, Int32GetDatum(table.current_column != kNoColumn ? table.current_column + 1 : table.end_column + 1)}});
  for (uint64 row = 0; row < count; ++row) {
    Sql trial;
    const uint64 broken = trial.run(psprintf("SELECT FROM (VALUES ($1, $2%s)) closed (%s) WHERE NOT (%s)",
                                             names.size() > 2 ? ", $3" : "", join_names(names), checks.text(row, 1)),
                                    values);
    trial.close();
    if (broken == 0) continue;
    ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
            errmsg("\"%s\" would refuse a closed version in table \"%s\"", checks.text(row, 0), table.name),
            errhint("Drop it, or call zipper_follow instead."));
  }
  checks.close();
}

void require_fit_partitioning(const Table& table, Oid relation) {
  if (get_rel_relkind(relation) != RELKIND_PARTITIONED_TABLE) return;
  Relation opened = table_open(relation, AccessShareLock);
  PartitionKey key = RelationGetPartitionKey(opened);
  for (const AttrNumber attribute : std::span(key->partattrs, key->partnatts)) {
    const Column* column = attribute > 0 ? table.find_column(get_attname(relation, attribute, false)) : nullptr;
    if (column != nullptr && (column->kind == ColumnKind::kKey || column->index == table.end_column)) continue;
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("table \"%s\" must be partitioned by key columns or by the end column", get_rel_name(relation)));
  }
  table_close(opened, NoLock);
}

}  // namespace

void require_whole_table(Relation relation) {
  const char* name = RelationGetRelationName(relation);
  const Oid oid = RelationGetRelid(relation);
  const char kind = relation->rd_rel->relkind;
  if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("\"%s\" is not a table", name));
  }
  if (has_superclass(oid) || (kind == RELKIND_RELATION && find_inheritance_children(oid, NoLock) != NIL)) {
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("zipper cannot keep the history of \"%s\" as a partition, or as a parent or child by inheritance", name),
        errhint("A partitioned table is tracked or followed as a whole."));
  }
}

void require_key(Relation relation, const Names& key) {
  if (key.empty()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("table \"%s\" needs a key", RelationGetRelationName(relation)),
            errhint("Name the columns that tell its rows apart, as in key => 'id', or give it a primary key."));
  }
  for (const char* name : key) require_column(relation, name);
}

Names index_columns(Relation heap, Relation index) {
  Names names;
  for (const AttrNumber attribute : std::span(&index->rd_index->indkey.values[0], index->rd_index->indnkeyatts)) {
    if (attribute > 0) names.push_back(get_attname(RelationGetRelid(heap), attribute, false));
  }
  return names;
}

Names primary_key(Relation relation) {
  Names names;
  for_each_index(RelationGetRelid(relation), [&](Relation heap, Relation index) {
    if (index->rd_index->indisprimary) names = index_columns(heap, index);
  });
  return names;
}

const char* make_room_for_versions(const Table& table) {
  require_closable(table);
  const char* replaced = nullptr;
  for (const ListCell& cell : cells(find_all_inheritors(table.oid, AccessShareLock, nullptr))) {
    require_fit_partitioning(table, cell.oid_value);
    for_each_index(cell.oid_value, [&](Relation heap, Relation index) {
      if (index->rd_rel->relispartition || allows_versions(table, heap, index)) return;
      require_unreferenced(table, RelationGetRelid(index));
      if (cell.oid_value == table.oid && index->rd_index->indisprimary &&
          same_names(index_columns(heap, index), table.settings.key)) {
        replaced = pstrdup(RelationGetRelationName(index));
        return;
      }
      ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
              errmsg("\"%s\" would refuse a second version of a row in table \"%s\"", RelationGetRelationName(index),
                     table.name),
              errhint("Drop it, add column \"%s\" to it, or call zipper_follow instead.", table.settings.end_column));
    });
  }
  if (replaced != nullptr) alter_table(table.oid, psprintf("DROP CONSTRAINT %s", quote_identifier(replaced)));
  return replaced;
}

Oid find_version_index(const Table& table, Oid relation) {
  Oid found = InvalidOid;
  for_each_index(relation, [&](Relation heap, Relation index) {
    if (!OidIsValid(found) && is_version_index(table, heap, index)) found = RelationGetRelid(index);
  });
  return found;
}

void add_version_index(const Table& table, const char* primary_key) {
  const Settings& settings = table.settings;
  const char* key = join_names(settings.key);
  const char* end = quote_identifier(settings.end_column);
  const bool ends_with_null = table.calendar.open_end().isnull;
  if (primary_key != nullptr) {
    alter_table(table.oid, psprintf("ADD CONSTRAINT %s PRIMARY KEY (%s, %s)", quote_identifier(primary_key), key,
                                    ends_with_null ? quote_identifier(settings.start_column) : end));
  }
  if (OidIsValid(find_version_index(table, table.oid))) return;
  if (!ends_with_null) alter_table(table.oid, psprintf("ALTER %s SET NOT NULL", end));
  const char* name = ChooseRelationName(table.name, nullptr, kIndexSuffix, get_rel_namespace(table.oid), false);
  alter_table(table.oid, psprintf("ADD CONSTRAINT %s UNIQUE %s (%s, %s)", quote_identifier(name),
                                  ends_with_null ? "NULLS NOT DISTINCT" : "", key, end));
}

void drop_own_constraint(Oid index, const char* suffix) {
  if (foreign_key_on(index) != nullptr || !OidIsValid(get_index_constraint(index))) return;
  const std::string_view name = get_rel_name(index);
  if (!name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with(psprintf("_%s", suffix))) return;
  for (const ListCell& cell : cells(find_all_inheritors(index, NoLock, nullptr))) {
    // Without a replica identity, a published table takes no UPDATE.
    if (get_index_isreplident(cell.oid_value))
      alter_table(IndexGetRelation(cell.oid_value, false), "REPLICA IDENTITY FULL");
  }
  alter_table(IndexGetRelation(index, false), psprintf("DROP CONSTRAINT %s", quote_identifier(get_rel_name(index))));
}

void drop_version_index(const Table& table) {
  if (const Oid index = find_version_index(table, table.oid); OidIsValid(index))
    drop_own_constraint(index, kIndexSuffix);
}

}  // namespace zipper
