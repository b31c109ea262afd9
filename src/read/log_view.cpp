#include "read/log_view.h"

#include "catalog/query.h"
#include "read/views.h"

namespace zipper {
namespace {

constexpr const char* kStart = "start_date";
constexpr const char* kEnd = "end_date";

// The log's columns by their parts. Inside the view they go by number, so that no name can clash with one of ours.
struct Log {
  Log(Relation relation, const LogView& view);

  const char* name(int column) const { return NameStr(TupleDescAttr(descriptor, column)->attname); }
  Oid type(int column) const { return getBaseType(TupleDescAttr(descriptor, column)->atttypid); }

  Oid oid;
  TupleDesc descriptor;
  int date;
  int deleted;
  Vector<int> all;
  Vector<int> key;
  Vector<int> compared;
};

Log::Log(Relation relation, const LogView& view)
    : oid(RelationGetRelid(relation)),
      descriptor(CreateTupleDescCopy(RelationGetDescr(relation))),
      date(require_column(relation, view.date_column)),
      deleted(view.deleted_column == nullptr ? kNoColumn : require_column(relation, view.deleted_column)) {
  for (const char* column : view.key) key.push_back(require_column(relation, column));
  for (int column = 0; column < descriptor->natts; ++column) {
    const FormData_pg_attribute* attribute = TupleDescAttr(RelationGetDescr(relation), column);
    if (attribute->attisdropped) continue;
    all.push_back(column);
    const bool has_part = column == date || column == deleted || has_name(view.key, name(column));
    if (!has_part && attribute->attgenerated == '\0' && !is_surrogate(relation, column)) compared.push_back(column);
  }
}

void require_rows(Relation log) {
  const char kind = log->rd_rel->relkind;
  if (kind != RELKIND_INDEX && kind != RELKIND_PARTITIONED_INDEX && kind != RELKIND_COMPOSITE_TYPE) return;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("log \"%s\" is not a table or view", RelationGetRelationName(log)));
}

void check_columns(const Log& log) {
  if (log.key.empty()) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("key must name a column"));
  Key key;
  for (const int column : log.key) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(log.descriptor, column);
    key.add({column, log.name(column), ColumnKind::kKey, attribute.attlen, attribute.attbyval}, attribute);
    if (column == log.date || column == log.deleted) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("column \"%s\" is given two roles", log.name(column)));
    }
  }
  if (!is_period_type(log.type(log.date))) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("date_column \"%s\" must be date, timestamptz or timestamp, not %s", log.name(log.date),
                   format_type_be(log.type(log.date))),
            errhint("Pass as the log a view that casts it."));
  }
  if (log.deleted != kNoColumn && log.type(log.deleted) != BOOLOID) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("deleted_column \"%s\" must be boolean, not %s", log.name(log.deleted),
                   format_type_be(log.type(log.deleted))));
  }
}

const char* numbered(int column) { return psprintf("c%d", column + 1); }

// Each row of the log, with whether it says the same as its key's row before.
const char* observations_sql(const Log& log) {
  const char* gone = log.deleted == kNoColumn ? "false" : psprintf("%s IS TRUE", numbered(log.deleted));
  return psprintf(
      R"(SELECT *, %1$s AS gone, lag(%2$s) OVER w AS previous_at,
                (lag(%1$s) OVER w = (%1$s) AND (%1$s OR %7$s.same_values(ROW(%3$s), lag(ROW(%3$s)) OVER w))) IS TRUE
                  AS same
         FROM %4$s log(%5$s) WINDOW w AS (PARTITION BY %6$s ORDER BY %2$s))",
      gone, numbered(log.date), join_sql(log.compared, ", ", numbered), qualified_name(log.oid),
      join_sql(log.all, ", ", numbered), join_sql(log.key, ", ", numbered), kInternalSchema);
}

// The rows that change their key, each with the time of the next. Rows that a merge would refuse raise its error.
const char* boundaries_sql(const Log& log, const LogView& view) {
  const char* key_text =
      psprintf("%s || %s || ')'", quote_literal_cstr(psprintf("(%s)=(", join_names(view.key))),
               join_sql(log.key, " || ', ' || ", [](int column) { return psprintf("%s::text", numbered(column)); }));
  return psprintf(
      R"(SELECT *, lead(%1$s) OVER (PARTITION BY %2$s ORDER BY %1$s) AS next_at FROM (%3$s) observations
         WHERE CASE WHEN num_nulls(%2$s, %1$s) > 0 OR (NOT same AND previous_at = %1$s)
                    THEN %4$s.refuse_log_row(%5$s::regclass, %6$s, %1$s::text) ELSE NOT same END)",
      numbered(log.date), join_sql(log.key, ", ", numbered), observations_sql(log), kInternalSchema,
      quote_literal_cstr(qualified_name(log.oid)), key_text);
}

const char* end_sql(const Calendar& calendar) {
  const char* end = calendar.inclusive() ? "next_at - 1" : "next_at";
  if (calendar.open_end().isnull) return end;
  return psprintf("coalesce(%s, %s::%s)", end, quote_literal_cstr(calendar.spell_open_end()),
                  format_type_be(calendar.type()));
}

const char* versions_sql(const Log& log, const LogView& view) {
  const Calendar calendar(log.type(log.date), -1, view.bounds, view.open_end, pg_get_timezone_name(session_timezone));
  Vector<int> shown;
  for (const int column : log.all) {
    const bool is_start = strcmp(log.name(column), kStart) == 0;
    if (is_start && column == log.date) continue;
    if (is_start || strcmp(log.name(column), kEnd) == 0) {
      ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
              errmsg("the log has a column \"%s\", which the view would add", log.name(column)),
              errhint("Pass as the log a view that renames it."));
    }
    shown.push_back(column);
  }
  const char* columns = join_sql(shown, ", ", [&](int column) {
    return psprintf("%s AS %s", numbered(column), quote_identifier(log.name(column)));
  });
  return psprintf("SELECT %s, %s AS %s, %s AS %s FROM (%s) boundaries WHERE NOT gone", columns, numbered(log.date),
                  kStart, end_sql(calendar), kEnd, boundaries_sql(log, view));
}

// Where CREATE VIEW would put it on the caller's search path.
RangeVar* resolve_name(const LogView& view) {
  List* parts = NIL;
  if (!SplitIdentifierString(pstrdup(view.name), '.', &parts) || parts == NIL || list_length(parts) > 2 ||
      *static_cast<const char*>(llast(parts)) == '\0') {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("'%s' is not a name for a view", view.name),
            errhint("Give name or schema.name, with double quotes round a part with capitals or spaces."));
  }
  RangeVar* name = makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(view.name)));
  if (get_rel_persistence(view.log) == RELPERSISTENCE_TEMP) name->relpersistence = RELPERSISTENCE_TEMP;
  name->schemaname = get_namespace_name_or_temp(RangeVarGetCreationNamespace(name));
  return name;
}

}  // namespace

Oid create_log_view(const LogView& view) {
  Relation relation = relation_open(view.log, AccessShareLock);
  require_rows(relation);
  const Log log(relation, view);
  relation_close(relation, NoLock);
  check_columns(log);
  const RangeVar* name = resolve_name(view);
  create_invoker_view(quote_qualified_identifier(name->schemaname, name->relname), versions_sql(log, view));
  return RangeVarGetRelid(name, NoLock, false);
}

}  // namespace zipper
