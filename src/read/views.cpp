#include "read/views.h"

#include "catalog/query.h"
#include "read/in_force.h"

namespace zipper {
namespace {

constexpr const char* kDayColumn = "as_of";

void define_view(const char* command, const char* name, const char* query) {
  run_sql(psprintf("%s VIEW %s WITH (security_invoker = true) AS %s", command, name, query));
}

// CREATE OR REPLACE cannot rename. A table's columns keep their order while a view reads them, so they match by
// position; the detour lets two of them swap names.
void rename_columns(Oid view, const Names& names) {
  const auto rename = [&](AttrNumber number, const char* name) {
    run_sql(psprintf("ALTER VIEW %s RENAME %s TO %s", qualified_name(view),
                     quote_identifier(get_attname(view, number, false)), quote_identifier(name)));
    CommandCounterIncrement();
  };
  Vector<AttrNumber> stale;
  const auto width = static_cast<AttrNumber>(names.size());
  for (AttrNumber number = 1; number <= width; ++number) {
    const char* name = get_attname(view, number, true);
    if (name != nullptr && strcmp(name, names[number - 1]) != 0) stale.push_back(number);
  }
  for (const AttrNumber number : stale) rename(number, psprintf("zipper renames %d", number));
  for (const AttrNumber number : stale) rename(number, names[number - 1]);
}

// With a horizon, the clock is worked out once, as the time of the as-of view is.
const char* current_rows(const Table& table) {
  const char* name = qualified_name(table.oid);
  const char* clock = psprintf("(SELECT %s.clock(%s::regclass, NULL::%s))", kInternalSchema, quote_literal_cstr(name),
                               table.settings.grain);
  return psprintf("%s t WHERE %s", name, table.has_horizon() ? in_force_sql("t", clock) : is_current_sql("t"));
}

// The names of a current view's columns, or nullptr if it is no such view or already goes by the clock.
const char* columns_if_without_clock(Oid view) {
  Sql sql;
  sql.run(R"(
      SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
      FROM pg_class v JOIN pg_attribute ON attrelid = v.oid
      WHERE v.oid = $1 AND relname ~ '_current$' AND NOT EXISTS (
        SELECT FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = ('pg_rewrite'::regclass, r.oid)
        WHERE ev_class = $1 AND (refclassid, refobjid) = ('pg_proc'::regclass, 'zipper_internal.clock'::regproc)))",
          {oid_parameter(view)});
  const char* columns = sql.text(0, 0);
  sql.close();
  return columns;
}

struct View {
  const char* suffix;
  // What follows FROM, with the table as t.
  const char* rows;
  const char* rights = "SELECT";
  bool has_day = false;
};

void create_or_refresh(const Table& table, const View& view, const List* existing) {
  const char* name = psprintf("%s_%s", table.name, view.suffix);
  if (strlen(name) >= NAMEDATALEN) {
    ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG), errmsg("view name \"%s\" is too long", name),
            errhint("A name can have %d bytes. Give the table a shorter one.", NAMEDATALEN - 1));
  }
  // The day comes first, as a view can gain columns only at its end.
  Names columns;
  if (view.has_day) columns.push_back(kDayColumn);
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kDropped) columns.push_back(column.name);
  }
  const char* query = psprintf("SELECT %s t.* FROM %s", view.has_day ? "d.as_of," : "", view.rows);

  const Oid schema = get_rel_namespace(table.oid);
  const Oid found = get_relname_relid(name, schema);
  const char* qualified = quote_qualified_identifier(get_namespace_name_or_temp(schema), name);
  // Anything else of that name makes the CREATE fail.
  if (!list_member_oid(existing, found)) return create_invoker_view(qualified, query, view.rights);
  replace_invoker_view(found, columns, query);
}

}  // namespace

// Known by what their definitions use, which a dump keeps. Users' own views call the predicates by their public names.
List* find_views(Oid relation) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT DISTINCT v.oid
      FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class
      WHERE (d.classid, d.refclassid, d.refobjid) = ('pg_rewrite'::regclass, 'pg_class'::regclass, $1)
        AND v.oid <> $1 AND v.relkind = 'v' AND v.relname ~ '_(current|asof|daily)$'
        AND EXISTS (SELECT FROM pg_depend f WHERE (f.classid, f.objid, f.refclassid, f.refobjid) =
          (d.classid, d.objid, 'pg_proc'::regclass, 'zipper_internal.in_force(record, anyelement)'::regprocedure))
      ORDER BY 1)",
                               {{OIDOID, ObjectIdGetDatum(relation)}});
  List* views = NIL;
  for (uint64 row = 0; row < count; ++row) views = lappend_oid(views, DatumGetObjectId(sql.value(row, 0).value));
  sql.close();
  return views;
}

void create_invoker_view(const char* name, const char* query, const char* rights) {
  define_view("CREATE", name, query);
  run_sql(psprintf("GRANT %s ON %s TO PUBLIC", rights, name));
}

void replace_invoker_view(Oid view, const Names& columns, const char* query) {
  rename_columns(view, columns);
  define_view("CREATE OR REPLACE", qualified_name(view), query);
}

void create_views(const Table& table) {
  if (table.find_column(kDayColumn) != nullptr) {
    ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
            errmsg("table \"%s\" has a column \"%s\", which its daily view would add", table.name, kDayColumn),
            errhint("Rename the column."));
  }
  const char* name = qualified_name(table.oid);
  const char* start = quote_identifier(table.settings.start_column);
  const char* relation = psprintf("%s::regclass", quote_literal_cstr(name));
  // As a subquery the time is worked out once, and can be sent to parallel workers and shards.
  const char* setting =
      psprintf("(SELECT %s.asof_time(%s, NULL::%s))", kInternalSchema, relation, table.settings.grain);
  // The days do not come from the versions, so a filter on the day and one on the key both apply before the join.
  const char* days = psprintf("%1$s.days_since(%2$s, (SELECT min(%3$s) FROM %4$s WHERE isfinite(%3$s)))",
                              kInternalSchema, relation, start, name);

  const List* existing = find_views(table.oid);
  for (const View& view :
       {View{"current", current_rows(table), "SELECT, INSERT, UPDATE, DELETE"},
        View{"asof", psprintf("%s t WHERE %s", name, in_force_sql("t", setting))},
        View{"daily", psprintf("%s d JOIN %s t ON %s", days, name, in_force_sql("t", "d.at")), "SELECT", true}}) {
    create_or_refresh(table, view, existing);
  }
}

void set_views_by_clock(const Table& table) {
  for (const ListCell& view : cells(find_views(table.oid))) {
    const char* columns = columns_if_without_clock(view.oid_value);
    if (columns == nullptr) continue;
    define_view("CREATE OR REPLACE", psprintf("%s (%s)", qualified_name(view.oid_value), columns),
                psprintf("SELECT t.* FROM %s", current_rows(table)));
  }
}

void drop_views(Oid relation) {
  const List* views = find_views(relation);
  if (views == NIL) return;
  run_sql(psprintf("DROP VIEW %s",
                   join_sql(cells(views), ", ", [](const ListCell& view) { return qualified_name(view.oid_value); })));
}

// A dump would lose these dependencies, so they are made only now. If the DROP fails, they go with its transaction.
void release_views(Oid relation) {
  if (find_views(relation) == NIL || !compat::owns_relation(relation, GetUserId())) return;
  LockRelationOid(relation, AccessExclusiveLock);
  const ObjectAddress table{RelationRelationId, relation, 0};
  for (const ListCell& cell : cells(find_views(relation))) {
    const ObjectAddress view{RelationRelationId, cell.oid_value, 0};
    recordDependencyOn(&view, &table, DEPENDENCY_AUTO);
  }
  CommandCounterIncrement();
}

}  // namespace zipper
