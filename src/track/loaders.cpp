#include "track/loaders.h"

#include "catalog/citus.h"
#include "pg/internal_names.h"
#include "records/store.h"

namespace zipper {
namespace {

Parameter family_of(Oid relation) {
  Vector<Datum> family;
  for (const ListCell& cell : cells(find_all_inheritors(relation, AccessShareLock, nullptr)))
    family.push_back(ObjectIdGetDatum(cell.oid_value));
  return array_parameter(OIDOID, family);
}

const char* open_end_sql(const Table& table) {
  const Settings& settings = table.settings;
  return psprintf("%s::%s", table.calendar.open_end().isnull ? "NULL" : quote_literal_cstr(settings.open_end),
                  settings.grain);
}

// The call of zipper's that is the column's default, or nullptr.
const FuncExpr* own_default(Relation relation, int column) {
  const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(relation), column);
  if (!attribute.atthasdef || attribute.attgenerated != '\0') return nullptr;
  const Node* value = strip_implicit_coercions(build_column_default(relation, column + 1));
  const auto* call = value != nullptr && IsA(value, FuncExpr) ? reinterpret_cast<const FuncExpr*>(value) : nullptr;
  return call != nullptr && is_internal_function(call->funcid, "open_end") ? call : nullptr;
}

// The owner may have no right to use or make anything in the table's schema, and none of their code is run.
// Citus would give another role other connections, which would wait for this transaction.
void as_superuser(Oid relation, const char* command) {
  Sql sql = is_citus_table(relation) ? Sql() : open_records();
  sql.run(command);
  sql.close();
}

void set_default(Oid relation, const char* column, const char* value) {
  as_superuser(relation, psprintf("ALTER TABLE ONLY %s ALTER %s SET DEFAULT %s", qualified_name(relation),
                                  quote_identifier(column), value));
}

// Leaves the open end itself as the default.
void drop_own_defaults(Oid relation) {
  struct Default {
    const char* column;
    const char* value;
  };
  Vector<Default> defaults;
  const int level = use_portable_output();
  Relation opened = table_open(relation, NoLock);
  for (int column = 0; column < RelationGetNumberOfAttributes(opened); ++column) {
    const FuncExpr* call = own_default(opened, column);
    auto* end = call != nullptr ? static_cast<Node*>(linitial(call->args)) : nullptr;
    // Only a literal is zipper's, and may be set with a superuser's rights.
    if (end == nullptr || !IsA(end, Const)) continue;
    defaults.push_back(
        {get_attname(relation, static_cast<AttrNumber>(column + 1), false),
         reinterpret_cast<Const*>(end)->constisnull ? "NULL" : deparse_expression(end, NIL, false, false)});
  }
  table_close(opened, NoLock);
  for (const auto& [column, value] : defaults) set_default(relation, column, value);
  restore_settings(level);
}

struct Statistics {
  Oid relation;
  const char* name;  // qualified; nullptr if the relation has none
  bool fits;
};

Vector<Statistics> list_statistics(Oid relation) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT c.oid, stxnamespace::regnamespace || '.' || quote_ident(stxname),
             coalesce((stxowner, stxnamespace) = (relowner, relnamespace), false)
      FROM pg_class c LEFT JOIN pg_statistic_ext s ON stxrelid = c.oid AND EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, refclassid, refobjid) =
          (s.tableoid, s.oid, 'pg_proc'::regclass, 'zipper_internal.tracked'::regproc))
      WHERE c.oid = ANY ($1) ORDER BY 1)",
                               {family_of(relation)});
  Vector<Statistics> all;
  for (uint64 row = 0; row < count; ++row) {
    all.push_back({DatumGetObjectId(sql.value(row, 0).value), sql.text(row, 1), DatumGetBool(sql.value(row, 2).value)});
  }
  sql.close();
  return all;
}

void create_statistics(Oid relation) {
  const auto is_taken = [&](const char* name) {
    return SearchSysCacheExists2(STATEXTNAMENSP, CStringGetDatum(name), ObjectIdGetDatum(get_rel_namespace(relation)));
  };
  const char* name = name_beside(relation, "zipper");
  for (int number = 1; is_taken(name); ++number) name = name_beside(relation, psprintf("zipper%d", number));
  name = in_schema_of(relation, name);
  as_superuser(relation, psprintf("CREATE STATISTICS %s ON (zipper_internal.tracked(true)) FROM %s", name,
                                  qualified_name(relation)));
  as_superuser(relation, psprintf("ALTER STATISTICS %s SET STATISTICS 0", name));
  as_superuser(relation, psprintf("ALTER STATISTICS %s OWNER TO %s", name,
                                  quote_identifier(GetUserNameFromId(relation_owner(relation), false))));
}

void drop_statistics(Oid relation, const char* name) {
  as_superuser(relation, psprintf("DROP STATISTICS IF EXISTS %s", name));
}

}  // namespace

void add_statistics(const Table& table) {
  // One at a time, as each command's event triggers may come back here.
  for (const Statistics& listed : list_statistics(table.oid)) {
    if (listed.fits) continue;
    if (listed.name != nullptr) drop_statistics(listed.relation, listed.name);
    const Vector<Statistics> now = list_statistics(listed.relation);
    if (std::ranges::none_of(now,
                             [&](const Statistics& each) { return each.relation == listed.relation && each.fits; })) {
      create_statistics(listed.relation);
    }
  }
}

void add_loaders(const Table& table) {
  const char* end = table.settings.end_column;
  const bool is_history = OidIsValid(table.follows);
  for (const ListCell& cell : cells(find_all_inheritors(table.oid, AccessShareLock, nullptr))) {
    Relation opened = table_open(cell.oid_value, NoLock);
    const bool has_it = own_default(opened, require_column(opened, end)) != nullptr;
    table_close(opened, NoLock);
    if (is_history) {
      drop_own_defaults(cell.oid_value);
    } else if (!has_it) {
      set_default(cell.oid_value, end, psprintf("zipper_internal.open_end(%s)", open_end_sql(table)));
    }
  }
  add_statistics(table);
}

bool may_hold_loaders(Relation relation) {
  for (int column = 0; column < RelationGetNumberOfAttributes(relation); ++column) {
    if (own_default(relation, column) != nullptr) return true;
  }
  return RelationGetStatExtList(relation) != NIL;
}

void drop_loaders(Oid relation) {
  for (const ListCell& cell : cells(find_all_inheritors(relation, AccessShareLock, nullptr)))
    drop_own_defaults(cell.oid_value);
  for (const Statistics& statistics : list_statistics(relation)) {
    if (statistics.name != nullptr) drop_statistics(statistics.relation, statistics.name);
  }
}

}  // namespace zipper
