#include "merge/mapping.h"

#include "catalog/rights.h"

namespace zipper {
namespace {

void refuse_extra(const Table& table, Relation source, const char* name, bool is_period) {
  ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
          is_period ? errmsg("column \"%s\" of source \"%s\" is one that zipper keeps in table \"%s\"", name,
                             RelationGetRelationName(source), table.name)
                    : errmsg("source \"%s\" has column \"%s\", which table \"%s\" lacks",
                             RelationGetRelationName(source), name, table.name),
          errhint("Name it as date_column if it holds each row's date, or pass extra_columns => 'skip'%s.",
                  is_period ? "" : " or 'add'"));
}

void require_no_extra(const Table& table, Relation source, const MergeOptions& options) {
  TupleDesc descriptor = RelationGetDescr(source);
  for (int from = 0; from < descriptor->natts; ++from) {
    const FormData_pg_attribute* attribute = TupleDescAttr(descriptor, from);
    const char* name = NameStr(attribute->attname);
    if (attribute->attisdropped || options.is_control_column(name)) continue;
    const Column* column = table.find_column(name);
    if (column == nullptr || column->kind == ColumnKind::kPeriod) refuse_extra(table, source, name, column != nullptr);
  }
}

void refuse_lacking(const Table& table, Relation source, const Column& column) {
  ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
          errmsg("source \"%s\" lacks column \"%s\" of table \"%s\"", RelationGetRelationName(source), column.name,
                 table.name),
          column.kind == ColumnKind::kKey        ? errhint("It is part of the key.")
          : column.kind == ColumnKind::kSequence ? errhint("It is part of the table's sequence.")
                                                 : errhint("Pass partial => true to keep its stored values."));
}

void require_two_columns(int date_column, int deleted_column, const MergeOptions& options) {
  if (deleted_column != kNoColumn && deleted_column == date_column) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("column \"%s\" cannot be both date_column and deleted_column", options.date_column));
  }
}

void find_steering_columns(Mapping& mapping, Relation source, const MergeOptions& options) {
  const auto place_of = [&](const char* name) { return name != nullptr ? require_column(source, name) : kNoColumn; };
  mapping.date_column = place_of(options.date_column);
  mapping.end_column = place_of(options.end_column);
  mapping.deleted_column = place_of(options.deleted_column);
  if (const char* name = options.fault_column()) mapping.fault_column = find_column(RelationGetDescr(source), name);
  for (const char* name : options.sequence_columns) mapping.sequence_columns.push_back(place_of(name));
  require_two_columns(mapping.date_column, mapping.deleted_column, options);
}

}  // namespace

Relation open_source(Oid source) {
  relation_owner(source);  // refuses a missing one
  Relation relation = relation_open(source, AccessShareLock);
  const char kind = relation->rd_rel->relkind;
  if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_VIEW &&
      kind != RELKIND_MATVIEW && kind != RELKIND_FOREIGN_TABLE) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("source \"%s\" is not a table or a view", RelationGetRelationName(relation)));
  }
  if (pg_attribute_aclcheck_all(source, GetUserId(), ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)
    require_rights(source, ACL_SELECT);
  return relation;
}

Mapping::Mapping(const Table& table, Relation source, const MergeOptions& options) {
  TupleDesc descriptor = RelationGetDescr(source);
  find_steering_columns(*this, source, options);
  if (options.extra_columns != ExtraColumns::kSkip) require_no_extra(table, source, options);
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kKey && !column.is_data()) continue;
    const int from = find_column(descriptor, column.name);
    const bool is_needed = column.kind == ColumnKind::kKey || column.kind == ColumnKind::kSequence;
    const bool may_lack = options.partial || options.mirror || column.kind != ColumnKind::kCompared;
    // An ignored column with a default, such as loaded_at, is the table's own, and no source is expected to have it.
    const bool is_own = column.kind == ColumnKind::kIgnored && table.attribute(column.index).atthasdef;
    const bool is_nulled =
        from == kNoColumn && !is_own && !options.mirror && options.missing_columns == MissingColumns::kNull;
    if (from == kNoColumn && (is_needed || !(may_lack || is_nulled))) refuse_lacking(table, source, column);
    if (from != kNoColumn) (column.is_data() ? data : keys).push_back({from, column.index});
    if (is_nulled) nulled.push_back(column);
    if (column.is_data()) (from != kNoColumn || is_nulled || options.mirror ? supplied : lacking).push_back(column);
  }
}

bool Mapping::reads(int column) const {
  const auto is_source = [&](Pair pair) { return pair.from == column; };
  return std::ranges::any_of(keys, is_source) || std::ranges::any_of(data, is_source) ||
         std::ranges::count(sequence_columns, column) > 0 || column == date_column || column == deleted_column ||
         column == end_column || column == fault_column;
}

void add_extra_columns(const Table& table, const MergeOptions& options) {
  if (options.extra_columns != ExtraColumns::kAdd) return;
  Relation source = open_source(options.source);
  StringInfoData additions;
  initStringInfo(&additions);
  for (int from = 0; from < RelationGetNumberOfAttributes(source); ++from) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(source), from);
    const char* name = NameStr(attribute.attname);
    if (attribute.attisdropped || options.is_control_column(name) || table.find_column(name) != nullptr) continue;
    appendStringInfo(&additions, "%s ADD %s %s", additions.len > 0 ? "," : "", quote_identifier(name),
                     column_type(attribute));
  }
  relation_close(source, NoLock);
  if (additions.len > 0) run_sql(psprintf("ALTER TABLE %s%s", qualified_name(table.oid), additions.data));
}

}  // namespace zipper
