#include "catalog/table.h"

#include "catalog/citus.h"
#include "pg/types.h"

namespace zipper {
namespace {

void assign(Table& table, Relation relation, const char* name, ColumnKind kind) {
  Column& column = table.columns[require_column(relation, name)];
  const bool is_setting = kind == ColumnKind::kIgnored || kind == ColumnKind::kOverwritten;
  if (column.kind == ColumnKind::kGenerated && !is_setting) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("generated column \"%s\" cannot be a key, period, flag, sequence or audit column", name));
  }
  if (column.kind == ColumnKind::kGenerated || (column.kind == ColumnKind::kSurrogate && is_setting)) return;
  if (column.kind != ColumnKind::kCompared && column.kind != ColumnKind::kSurrogate) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("column \"%s\" is given two roles", name),
            errhint("A column can be only one of key, start, end, flag, ignore, overwrite, sequence and audit."));
  }
  column.kind = kind;
}

ColumnKind natural_kind(Relation relation, int column) {
  const FormData_pg_attribute* attribute = TupleDescAttr(RelationGetDescr(relation), column);
  if (attribute->attisdropped) return ColumnKind::kDropped;
  if (attribute->attgenerated != '\0') return ColumnKind::kGenerated;
  return is_surrogate(relation, column) ? ColumnKind::kSurrogate : ColumnKind::kCompared;
}

void require_text(const Table& table, const Column& column) {
  if (table.attribute(column.index).atttypid == TEXTOID) return;
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("audit column \"%s\" of table \"%s\" must be text", column.name, table.name));
}

void check_period_types(const Table& table) {
  const FormData_pg_attribute& start = table.attribute(table.start_column);
  const FormData_pg_attribute& end = table.attribute(table.end_column);
  if (!is_period_type(start.atttypid) || end.atttypid != start.atttypid) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("period columns \"%s\" and \"%s\" must both be date, timestamptz or timestamp",
                   NameStr(start.attname), NameStr(end.attname)),
            errdetail("They are %s and %s.", format_type_be(start.atttypid), format_type_be(end.atttypid)),
            errhint("Change their type with ALTER TABLE while the table is not tracked."));
  }
  // "date" is no keyword, so it would be spelled with its schema where the caller has a namesake.
  const char* grain = start.atttypid == DATEOID ? "date" : format_type_be(start.atttypid);
  if (strcmp(grain, table.settings.grain) != 0 || end.atttypmod != start.atttypmod) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the period columns of table \"%s\" must both be %s, with one precision", table.name,
                   table.settings.grain),
            errhint("Change their type with ALTER TABLE while the table is not tracked."));
  }
  if (table.current_column == kNoColumn) return;
  const Oid flag = table.attribute(table.current_column).atttypid;
  if (flag != BOOLOID && !is_integer_type(flag)) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("flag column \"%s\" must be boolean or an integer, not %s", table.settings.current_column,
                   format_type_be(flag)));
  }
}

void take_horizon(Table& table) {
  if (table.current_column != kNoColumn) {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("table \"%s\" has a flag column, and so cannot have a horizon", table.name),
        errdetail("Nothing would set \"%s\" when a scheduled version comes into force.", table.settings.current_column),
        errhint("Track the table without the flag, and read its current view instead."));
  }
  if (OidIsValid(table.follows) || table.settings.stream != nullptr) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("table \"%s\" cannot both have a horizon and follow a table", table.name),
            errdetail("It records each write when it commits, so nothing can be scheduled."));
  }
  table.calendar.set_horizon(table.settings.horizon);
}

// A stream's batches are not journaled, and it must be the only writer.
void check_streamed(const Table& table) {
  for (const auto& [what, is_used] :
       {std::pair{"have a journal", table.settings.journal}, {"follow a table", OidIsValid(table.follows)}}) {
    if (!is_used) continue;
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("table \"%s\" is a history of stream \"%s\", so it cannot %s", table.name, table.settings.stream, what));
  }
}

void list_by_kind(Table& table) {
  for (Column& column : table.columns) {
    if (column.kind == ColumnKind::kCompared && (OidIsValid(table.follows) || table.settings.stream != nullptr) &&
        has_name(table.settings.retired, column.name)) {
      column.kind = ColumnKind::kRetired;
    }
    if (column.kind == ColumnKind::kCompared) table.compared.push_back(column);
    if (column.kind == ColumnKind::kIgnored) table.ignored.push_back(column);
    if (column.kind == ColumnKind::kOverwritten) table.overwritten.push_back(column);
    if (column.kind == ColumnKind::kSurrogate) table.surrogates.push_back(column);
  }
}

}  // namespace

Table::Table(Relation relation, const Settings& settings)
    : oid(RelationGetRelid(relation)),
      name(pstrdup(RelationGetRelationName(relation))),
      settings(settings),
      descriptor(CreateTupleDescCopyConstr(RelationGetDescr(relation))) {
  for (int index = 0; index < width(); ++index) {
    FormData_pg_attribute& column = *TupleDescAttr(descriptor, index);
    column.attnotnull = compat::holds_no_nulls(RelationGetDescr(relation), index);
    columns.push_back({index, NameStr(column.attname), natural_kind(relation, index), column.attlen, column.attbyval,
                       type_compared_by_value(column)});
  }
  if (settings.distributed) shard_id = citus_shard_id(relation);
  for (Column& column : columns) {
    if (shard_id != 0 && has_name(settings.serials, column.name)) column.kind = ColumnKind::kSurrogate;
  }
  for (const char* column : settings.key) {
    assign(*this, relation, column, ColumnKind::kKey);
    const int index = require_column(relation, column);
    key.add(columns[index], attribute(index));
  }
  for (auto [column, index] :
       {std::pair{settings.start_column, &start_column}, std::pair{settings.end_column, &end_column},
        std::pair{settings.current_column, &current_column}}) {
    if (column == nullptr) continue;
    assign(*this, relation, column, ColumnKind::kPeriod);
    *index = require_column(relation, column);
  }
  for (const char* column : settings.ignore) assign(*this, relation, column, ColumnKind::kIgnored);
  for (const char* column : settings.overwrite) assign(*this, relation, column, ColumnKind::kOverwritten);
  for (const char* column : settings.sequence) {
    assign(*this, relation, column, ColumnKind::kSequence);
    sequence.push_back(*find_column(column));
  }
  for (const char* column : settings.audit ? audit_names(settings) : Names()) {
    assign(*this, relation, column, ColumnKind::kAudit);
    audit.push_back(*find_column(column));
    require_text(*this, audit.back());
  }
  if (const Trigger* link = find_trigger(relation, "follows")) follows = link->tgconstrrelid;
  if (settings.stream != nullptr) check_streamed(*this);
  list_by_kind(*this);

  check_period_types(*this);
  const FormData_pg_attribute& start = attribute(start_column);
  calendar = Calendar(start.atttypid, start.atttypmod, settings.bounds, settings.open_end, settings.time_zone);
  if (shard_id != 0) calendar.follow_origin();
  if (has_horizon()) take_horizon(*this);
}

const Column* Table::find_column(const char* column_name) const {
  const int index = zipper::find_column(descriptor, column_name);
  return index == kNoColumn ? nullptr : &columns[index];
}

Row Table::copy(Row row) const {
  auto* values = static_cast<Datum*>(palloc(width() * (sizeof(Datum) + sizeof(bool))));
  const Row result{values, reinterpret_cast<bool*>(values + width())};
  std::copy_n(row.values, width(), result.values);
  std::copy_n(row.nulls, width(), result.nulls);
  return result;
}

Row Table::clone(Row row) const {
  const Row result = copy(row);
  for (const Column& column : columns) {
    if (!column.by_value) result.set(column.index, column.clone(row));
  }
  return result;
}

void Table::set_period(Row row, Period period) const {
  row.set(start_column, {calendar.to_datum(period.start), false});
  row.set(end_column, calendar.write_end(period.end));
  // True and 1 are the same Datum in every type that a flag may have.
  if (current_column != kNoColumn) row.set(current_column, {BoolGetDatum(period.is_open()), false});
}

void Table::require_key(Row row) const {
  if (const KeyColumn* column = key.null_column(row)) {
    ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
            errmsg("null value in key column \"%s\" of table \"%s\"", column->name, name));
  }
}

int find_column(TupleDesc descriptor, const char* name) {
  for (int index = 0; index < descriptor->natts; ++index) {
    const FormData_pg_attribute* attribute = TupleDescAttr(descriptor, index);
    if (!attribute->attisdropped && strcmp(NameStr(attribute->attname), name) == 0) return index;
  }
  return kNoColumn;
}

int require_column(Relation relation, const char* name) {
  TupleDesc descriptor = RelationGetDescr(relation);
  const int index = find_column(descriptor, name);
  if (index != kNoColumn) return index;
  const char* similar = nullptr;
  for (int other = 0; other < descriptor->natts; ++other) {
    const char* other_name = NameStr(TupleDescAttr(descriptor, other)->attname);
    if (pg_strcasecmp(other_name, name) == 0) similar = other_name;
  }
  ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
          errmsg("column \"%s\" of relation \"%s\" does not exist", name, RelationGetRelationName(relation)),
          similar != nullptr ? errhint("There is a column %s. In a list of columns, capitals need double quotes.",
                                       quote_identifier(similar))
                             : 0);
}

bool is_surrogate(Relation relation, int column) {
  const FormData_pg_attribute* attribute = TupleDescAttr(RelationGetDescr(relation), column);
  if (attribute->attidentity != '\0') return true;
  if (!attribute->atthasdef) return false;
  const Node* expression = strip_implicit_coercions(build_column_default(relation, column + 1));
  return expression != nullptr && IsA(expression, FuncExpr) &&
         reinterpret_cast<const FuncExpr*>(expression)->funcid == F_NEXTVAL;
}

}  // namespace zipper
