#include "track/columns.h"

#include "track/choose.h"
#include "track/false_gaps.h"

namespace zipper {
namespace {

bool lacks(Oid relation, const char* name) { return get_attnum(relation, name) <= 0; }

const char* open_end_sql(const Calendar& calendar, const Settings& settings) {
  return calendar.open_end().isnull ? "NULL" : quote_literal_cstr(settings.open_end);
}

const char* ends_with_sql(const Calendar& calendar, const Settings& settings) {
  const char* end = quote_identifier(settings.end_column);
  if (calendar.open_end().isnull) return psprintf("(%s IS NULL)", end);
  return psprintf("((%s OPERATOR(pg_catalog.=) %s) IS TRUE)", end, open_end_sql(calendar, settings));
}

// An end far ahead that comes before the open end is a real one, as a lease's is. But no lease lasts until 9999.
const char* is_open_sql(const Calendar& calendar, const Settings& settings) {
  return psprintf("(%1$s IS NULL OR %1$s OPERATOR(pg_catalog.>=) least(%2$s, '9000-01-01'::%3$s))",
                  quote_identifier(settings.end_column), open_end_sql(calendar, settings), settings.grain);
}

// Even an UPDATE of no rows fires statement triggers, and fails on a published table without a replica identity.
void update_rows(Oid relation, const char* assignments, const char* condition) {
  Sql sql(InvalidOid, 0, Path::kCallers);
  if (sql.run(psprintf("SELECT FROM %s WHERE %s LIMIT 1", qualified_name(relation), condition)) > 0) {
    sql.run(psprintf("UPDATE %s SET %s WHERE %s", qualified_name(relation), assignments, condition));
  }
  sql.close();
}

// An INSERT is routed to its partition before any trigger sees it, and any other default would close the new version.
void default_to_open_end(Oid relation, const Settings& settings, const Calendar& calendar) {
  const char* end = quote_identifier(settings.end_column);
  const FormData_pg_attribute column = attribute_of(relation, settings.end_column);
  if (!calendar.open_end().isnull) {
    alter_table(relation, psprintf("ALTER %s SET DEFAULT %s", end, open_end_sql(calendar, settings)));
  } else if (column.atthasdef || column.attnotnull) {
    alter_table(relation, psprintf("ALTER %1$s DROP DEFAULT, ALTER %1$s DROP NOT NULL", end));
  }
}

// Makes all current rows end alike, as the index finds a key's current version by that value.
void unify_open_ends(Oid relation, const Settings& settings, const Calendar& calendar, bool repair) {
  const char* end = quote_identifier(settings.end_column);
  const char* others = psprintf("%s AND NOT %s", is_open_sql(calendar, settings), ends_with_sql(calendar, settings));
  Sql sql(InvalidOid, 0, Path::kCallers);
  if (sql.run(psprintf("SELECT %s FROM %s WHERE %s LIMIT 1", end, qualified_name(relation), others)) > 0) {
    if (!repair) {
      ereport(ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION),
              errmsg("current rows of table \"%s\" end with %s, but its open end is to be %s", get_rel_name(relation),
                     sql.value(0, 0).isnull ? "null" : sql.text(0, 0), settings.open_end),
              errhint("Pass repair => true to give them all that one."));
    }
    sql.run(psprintf("UPDATE %s SET %s = %s WHERE %s", qualified_name(relation), end, open_end_sql(calendar, settings),
                     others));
  }
  if (sql.run(psprintf("SELECT %s FROM %s WHERE %s AND NOT %s LIMIT 1", end, qualified_name(relation),
                       has_far_end_sql(settings), is_open_sql(calendar, settings))) > 0) {
    ereport(NOTICE,
            errmsg("versions of table \"%s\" that end at %s are taken to really end then", get_rel_name(relation),
                   sql.text(0, 0)),
            errdetail("Its open end is %s.", settings.open_end));
  }
  sql.close();
}

}  // namespace

void add_audit_columns(Oid relation, const Settings& settings) {
  for (const char* name : audit_names(settings)) {
    if (settings.audit && lacks(relation, name)) alter_table(relation, psprintf("ADD %s text", quote_identifier(name)));
  }
}

void prepare_columns(Oid relation, const Settings& settings, const TrackOptions& options) {
  const Calendar calendar = calendar_for(relation, settings);
  const Time since = options.since ? calendar.from_argument(*options.since) : calendar.clock();
  calendar.require_writable(since);
  const int level = use_portable_output();
  const char* first = quote_literal_cstr(calendar.text(since));
  restore_settings(level);
  const char* type = format_type_with_typemod(calendar.type(), calendar.modifier());
  const char* open_end = open_end_sql(calendar, settings);
  const char* start = quote_identifier(settings.start_column);
  const char* end = quote_identifier(settings.end_column);
  const bool had_start = !lacks(relation, settings.start_column);
  const bool had_end = !lacks(relation, settings.end_column);
  const bool adds_flag = settings.current_column != nullptr && lacks(relation, settings.current_column);

  if (!had_start) alter_table(relation, psprintf("ADD %s %s DEFAULT %s", start, type, first));
  if (lacks(relation, settings.end_column)) {
    alter_table(relation, psprintf("ADD %s %s DEFAULT %s", end, type, open_end));
  }
  const char* flag = settings.current_column != nullptr ? quote_identifier(settings.current_column) : nullptr;
  if (adds_flag && lacks(relation, settings.current_column)) {
    alter_table(relation, psprintf("ADD %s boolean DEFAULT true", flag));
  }
  add_audit_columns(relation, settings);
  Relation opened = table_open(relation, NoLock);
  const Table valid(opened, settings);
  table_close(opened, NoLock);
  // With a default, every INSERT would count as dated.
  if (attribute_of(relation, settings.start_column).atthasdef) {
    alter_table(relation, psprintf("ALTER %s DROP DEFAULT", start));
  }
  default_to_open_end(relation, settings, calendar);

  if (had_start) {
    // Rows that were put in before anybody thought of their period.
    const bool is_boolean = flag != nullptr && valid.attribute(valid.current_column).atttypid == BOOLOID;
    update_rows(
        relation,
        psprintf("%s = %s, %s = %s%s", start, first, end, open_end,
                 flag != nullptr ? psprintf(", %s = %s", flag, is_boolean ? "true" : "1") : ""),
        psprintf("%s IS NULL AND (%s OR %s)", start, has_far_end_sql(settings), ends_with_sql(calendar, settings)));
  }
  if (!had_end) return;
  unify_open_ends(relation, settings, calendar, options.repair);
  if (had_start && !calendar.inclusive()) close_false_gaps(relation, settings);
  if (adds_flag)
    update_rows(relation, psprintf("%s = false", flag), psprintf("NOT %s", ends_with_sql(calendar, settings)));
}

void require_key_values(Oid relation, const Settings& settings) {
  for (const char* name : settings.key) {
    Relation opened = table_open(relation, NoLock);
    const bool has_values = compat::holds_no_nulls(RelationGetDescr(opened), require_column(opened, name));
    table_close(opened, NoLock);
    if (!has_values) alter_table(relation, psprintf("ALTER %s SET NOT NULL", quote_identifier(name)));
  }
}

}  // namespace zipper
