#include "stream/history.h"

#include "catalog/rights.h"
#include "catalog/streamed.h"
#include "evidence/gaps.h"
#include "follow/follow.h"
#include "read/in_force.h"
#include "read/views.h"
#include "track/equip.h"
#include "track/track.h"

namespace zipper {
namespace {

Names names_of(std::span<const FormData_pg_attribute> columns) {
  Names names;
  for (const FormData_pg_attribute& column : columns) names.push_back(pstrdup(NameStr(column.attname)));
  return names;
}

const char* view_query(Oid history, const Names& columns) {
  return psprintf("SELECT %s FROM %s t WHERE %s",
                  join_sql(columns, ", ", [](const char* name) { return column_sql("t", name); }),
                  qualified_name(history), is_current_sql("t"));
}

void create_view(Oid history, const char* name, const Names& columns) {
  create_invoker_view(name, view_query(history, columns), "SELECT");
  run_sql(
      psprintf("ALTER VIEW %s OWNER TO %s", name, quote_identifier(GetUserNameFromId(relation_owner(history), false))));
  add_trigger(history, "zipper_streams", "AFTER INSERT", psprintf("FROM %s FOR EACH ROW WHEN (false)", name),
              kStreamedViewFunction);
}

// A view can have its columns renamed, and gain some at its end.
bool may_keep_view(Oid view, std::span<const FormData_pg_attribute> columns, const Names& origins) {
  const Vector<FormData_pg_attribute> shown = followed_columns(view, {});
  for (std::size_t place = 0; place < shown.size(); ++place) {
    if (place >= columns.size() || origins[place] == nullptr ||
        strcmp(origins[place], NameStr(shown[place].attname)) != 0 ||
        shown[place].atttypid != columns[place].atttypid || shown[place].atttypmod != columns[place].atttypmod) {
      return false;
    }
  }
  return true;
}

void drop_view(Oid view) {
  Sql sql;
  sql.run(R"(
      SELECT string_agg(DISTINCT replace(pg_describe_object(classid, objid, 0), 'rule _RETURN on ', ''), ', ')
      FROM pg_depend
      WHERE (refclassid, refobjid, deptype) = ('pg_class'::regclass, $1, 'n') AND (classid, objid) NOT IN (
        SELECT 'pg_rewrite'::regclass, oid FROM pg_rewrite WHERE ev_class = $1))",
          {oid_parameter(view)});
  if (const char* dependents = sql.text(0, 0)) {
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("view \"%s\" must be made anew, as its source has dropped or retyped a column", get_rel_name(view)),
            errdetail("These depend on it: %s.", dependents),
            errhint("Drop them, run the stream, and create them again. The source keeps the changes until then."));
  }
  sql.run(psprintf("DROP VIEW %s", qualified_name(view)));
  sql.close();
}

void retire_others(Oid history, const Names& kept) {
  for (const Column& column : require_table(history, NoLock).columns) {
    const bool is_kept =
        std::ranges::any_of(kept, [&](const char* name) { return name != nullptr && strcmp(name, column.name) == 0; });
    if (is_kept) continue;
    if (column.kind == ColumnKind::kKey) {
      ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
              errmsg("the source of history \"%s\" lacks its key column \"%s\"", get_rel_name(history), column.name),
              errhint("Give that history and its view other names, so that the stream starts a new one."));
    }
    if (column.is_data()) retire_column(history, column.name);
  }
}

// The detour lets two columns swap their names.
void rename_all(Link link, const Names& origins, const Names& names) {
  Vector<std::size_t> renamed;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (origins[place] != nullptr && strcmp(origins[place], names[place]) != 0) renamed.push_back(place);
  }
  const auto detour = [](std::size_t place) { return psprintf("zipper renames %zu", place); };
  for (const std::size_t place : renamed) follow_rename(link, origins[place], detour(place));
  for (const std::size_t place : renamed) follow_rename(link, detour(place), names[place]);
}

Oid create_history(Oid stand_in, const char* name, const StreamOptions& options) {
  const char* schema = get_namespace_name(options.schema);
  const Vector<FormData_pg_attribute> columns = followed_columns(stand_in, {});
  run_sql(psprintf("CREATE TABLE %s (%s)", quote_qualified_identifier(schema, name),
                   join_sql(columns, ", ", [](const FormData_pg_attribute& column) {
                     return psprintf("%s %s", quote_identifier(NameStr(column.attname)), column_type(column));
                   })));
  const Link link{stand_in, get_relname_relid(name, options.schema)};
  track(link.history, {.key = options.key,
                       .start_column = own_column_name("start_date", link),
                       .end_column = own_column_name("end_date", link),
                       .current_column = "",
                       .grain = TIMESTAMPTZOID,
                       .ignore = options.ignore,
                       .journal = false});
  create_view(link.history, quote_qualified_identifier(schema, options.name), names_of(columns));
  begin_history(link.history, DT_NOEND);
  return link.history;
}

// A partial dump brings a history without its stream.
void take_over_history(Oid history, const StreamOptions& options) {
  require_owner(history);
  const Table* table = find_table(history, ShareRowExclusiveLock);
  const char* stream = table != nullptr ? table->settings.stream : nullptr;
  if (table == nullptr || !OidIsValid(streamed_view(history)) || OidIsValid(table->follows) ||
      (stream != nullptr && strcmp(stream, options.stream) != 0)) {
    ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE), errmsg("relation \"%s\" already exists", get_rel_name(history)),
            errhint("Give it another name, or stream into another schema."));
  }
  if (!same_names(table->settings.key, parse_names(options.key, "key"))) {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
        errmsg("history \"%s\" has the key (%s), not (%s)", table->name, join_names(table->settings.key), options.key),
        errhint("Give that history and its view other names, so that the stream starts a new one."));
  }
  track(history, {.journal = false, .sequence = ""});
  if (find_open_gap(history)) return;
  Sql sql;
  sql.run(psprintf("SELECT coalesce(max(%s) + '1 microsecond', now()) FROM %s",
                   quote_identifier(table->settings.start_column), qualified_name(history)));
  open_gap(history, DatumGetTimestampTz(sql.value(0, 0).value), "it was not streamed");
  sql.close();
}

}  // namespace

Oid start_streaming(Oid stand_in, const StreamOptions& options) {
  const char* name = makeObjectName(options.name, nullptr, "history");
  Oid history = get_relname_relid(name, options.schema);
  const bool is_new = !OidIsValid(history);
  if (is_new) history = create_history(stand_in, name, options);
  if (!is_new) take_over_history(history, options);
  edit_settings(history, [&](Settings& settings) {
    settings.stream = options.stream;
    settings.alters_in_place = true;
    settings.unfollowed = false;
    if (options.audit && !settings.audit) switch_audit({stand_in, history}, settings, true);
  });
  if (is_new) return history;
  Names origins = names_of(followed_columns(stand_in, {}));
  for (const char*& origin : origins) {
    const Column* column = require_table(history, NoLock).find_column(origin);
    if (column == nullptr || !(column->is_data() || column->kind == ColumnKind::kKey)) origin = nullptr;
  }
  follow_stand_in(history, stand_in, origins);
  if (options.ignore != nullptr) track(history, {.ignore = options.ignore});
  return history;
}

void follow_stand_in(Oid history, Oid stand_in, const Names& origins) {
  const Vector<FormData_pg_attribute> columns = followed_columns(stand_in, {});
  if (origins.size() != columns.size()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("origins must have an item for each column"));
  }
  const Oid view = streamed_view(history);
  const char* view_name = OidIsValid(view) ? qualified_name(view) : nullptr;
  // A reader of the view locks it before the history.
  if (OidIsValid(view)) {
    require_owner(view);
    LockRelationOid(view, AccessExclusiveLock);
  }
  require_table(history, AccessExclusiveLock);
  const bool keeps_view = OidIsValid(view) && may_keep_view(view, columns, origins);
  if (OidIsValid(view) && !keeps_view) drop_view(view);

  const Names names = names_of(columns);
  retire_others(history, origins);
  rename_all({stand_in, history}, origins, names);
  follow_columns({stand_in, history}, {});
  if (keeps_view) replace_invoker_view(view, names, view_query(history, names));
  if (!keeps_view && view_name != nullptr) create_view(history, view_name, names);
}

void stop_streaming(Oid history) {
  edit_settings(history, [](Settings& settings) {
    settings.stream = nullptr;
    settings.unfollowed = true;
  });
}

}  // namespace zipper
