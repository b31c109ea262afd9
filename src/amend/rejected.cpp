#include "amend/rejected.h"

#include "catalog/restoring.h"
#include "catalog/rights.h"
#include "pg/attempt.h"

namespace zipper {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

struct Link {
  Oid table;
  Oid rejected;
  const char* trigger;
};

// Those of one relation, on either side, or all. Another role's table must not be handed the rows.
Vector<Link> list_links(Oid relation = InvalidOid) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT tgconstrrelid, tgrelid, tgname FROM pg_depend JOIN pg_trigger t ON (classid, objid) = (t.tableoid, t.oid)
        JOIN pg_class own ON own.oid = tgconstrrelid JOIN pg_class c ON c.oid = tgrelid
      WHERE (refclassid, refobjid) = ('pg_proc'::regclass, 'zipper_internal.rejected_from'::regproc)
        AND $1 IN (0, tgconstrrelid, tgrelid) AND (c.relowner, c.relkind) = (own.relowner, 'r')
        AND NOT pg_is_other_temp_schema(c.relnamespace) ORDER BY t.oid)",
                               {oid_parameter(relation)});
  Vector<Link> links;
  for (uint64 row = 0; row < count; ++row) {
    links.push_back(
        {DatumGetObjectId(sql.value(row, 0).value), DatumGetObjectId(sql.value(row, 1).value), sql.text(row, 2)});
  }
  sql.close();
  return links;
}

// An update must not fail for a right that the owner has lost, and this runs none of their code.
void run_definition(Oid relation, const char* statement) {
  run_sql(statement, superuser() ? InvalidOid : relation_owner(relation));
}

void restrict_to(Oid table, Oid rejected) {
  // A restore gives each of the two its grants, in any order.
  if (!may_be_restore(table)) limit_grants(rejected, table);
  const RowSecurity wanted = row_security_of(table);
  const RowSecurity present = row_security_of(rejected);
  if (wanted.enabled && !present.enabled) alter_table(rejected, "ENABLE ROW LEVEL SECURITY");
  if (wanted.forced && !row_security_of(rejected).forced) alter_table(rejected, "FORCE ROW LEVEL SECURITY");
}

void link(Oid table, Oid rejected) {
  const char* name = "zipper_rejected";
  while (OidIsValid(get_trigger_oid(rejected, name, true))) name = psprintf("%s_", name);
  run_definition(rejected, psprintf("CREATE CONSTRAINT TRIGGER %s AFTER INSERT ON %s FROM %s FOR EACH ROW WHEN (false) "
                                    "EXECUTE FUNCTION zipper_internal.rejected_from()",
                                    name, qualified_name(rejected), qualified_name(table)));
  restrict_to(table, rejected);
}

// As the owner, whose triggers may fire. Returns false for any error but those that would meet other work too.
bool try_to_run(Oid rejected, const char* statement, std::initializer_list<Parameter> parameters = {}) {
  bool is_done = false;
  // One try in one subtransaction, so a failure undoes all that it wrote.
  attempt_each(1, [&](std::size_t /*only*/) {
    Sql sql(relation_owner(rejected), SECURITY_NOFORCE_RLS, path_for_owner_of(rejected));
    sql.run(statement, parameters);
    sql.close();
    is_done = true;
  });
  return is_done;
}

const char* unused_column_name(Oid relation, const char* column, const char* suffix) {
  const char* name = makeObjectName(column, nullptr, suffix);
  for (int number = 2; get_attnum(relation, name) != InvalidAttrNumber; ++number)
    name = makeObjectName(column, nullptr, psprintf("%s_%d", suffix, number));
  return name;
}

// Adds a column with the new values, where they can be worked out, and returns its name.
const char* convert_row_by_row(Oid rejected, const Retyping& retyping) {
  const char* name = quote_identifier(unused_column_name(rejected, retyping.column, "new"));
  alter_table(rejected, psprintf("ADD %s %s", name, retyping.type));
  const char* update = psprintf("UPDATE %s SET %s = %s WHERE ctid OPERATOR(pg_catalog.=) $1", qualified_name(rejected),
                                name, retyping.expression);
  Sql rows(relation_owner(rejected), SECURITY_NOFORCE_RLS, path_for_owner_of(rejected));
  const uint64 count = rows.run(psprintf("SELECT ctid FROM %s", qualified_name(rejected)));
  MemoryContext scratch = make_context();
  for (uint64 row = 0; row < count; ++row)
    in_scratch(scratch, [&] { try_to_run(rejected, update, {{TIDOID, rows.value(row, 0).value}}); });
  MemoryContextDelete(scratch);
  rows.close();
  return name;
}

void retype(Oid rejected, std::span<const Retyping> retypings) {
  const char* actions = join_sql(retypings, ", ", [](const Retyping& each) {
    return psprintf("ALTER %s TYPE %s USING %s", quote_identifier(each.column), each.type, each.expression);
  });
  if (retypings.empty() || try_to_alter_rejected(rejected, actions)) return;
  Names converted;
  for (const Retyping& each : retypings) converted.push_back(convert_row_by_row(rejected, each));
  for (std::size_t index = 0; index < retypings.size(); ++index) {
    const char* column = retypings[index].column;
    const char* aside = move_column_aside(rejected, column);
    alter_table(rejected, psprintf("RENAME %s TO %s", converted[index], quote_identifier(column)));
    ereport(NOTICE, errmsg("table \"%s\" keeps the old values of column \"%s\" in \"%s\"", get_rel_name(rejected),
                           column, aside));
  }
}

// A domain's constraints could refuse a rejected row, or the NULLs of a new column.
FormData_pg_attribute without_domain(FormData_pg_attribute column) {
  column.atttypid = getBaseTypeAndTypmod(column.atttypid, &column.atttypmod);
  return column;
}

// Gives it the columns that the table has gained, and the types that the table got while the two were not linked.
void fit_columns(const Table& table, Oid rejected) {
  for (const Column& column : table.columns) {
    if (column.kind == ColumnKind::kDropped) continue;
    const FormData_pg_attribute wanted = without_domain(table.attribute(column.index));
    const char* name = quote_identifier(column.name);
    if (get_attnum(rejected, column.name) <= 0) {
      alter_table(rejected, psprintf("ADD %s %s", name, column_type(wanted)));
      continue;
    }
    const FormData_pg_attribute kept = attribute_of(rejected, column.name);
    if (kept.atttypid == wanted.atttypid && kept.atttypmod == wanted.atttypmod &&
        kept.attcollation == wanted.attcollation) {
      continue;
    }
    const bool has_cast = can_coerce_type(1, &kept.atttypid, &wanted.atttypid, COERCION_ASSIGNMENT);
    const char* type = format_type_extended(wanted.atttypid, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
    const Retyping retyping{column.name, column_type(wanted),
                            has_cast ? name : psprintf("%s::pg_catalog.text::%s", name, type)};
    retype(rejected, {&retyping, 1});
  }
}

Oid namesake_of(Oid relation) {
  return get_relname_relid(name_beside(relation, "rejected"), get_rel_namespace(relation));
}

// A table of the owner's that merely has the name must be left alone.
bool looks_rejected(const Table& table, Oid relation) {
  return get_rel_relkind(relation) == RELKIND_RELATION && relation_owner(relation) == relation_owner(table.oid) &&
         get_attnum(relation, table.settings.start_column) > 0 && get_attnum(relation, table.settings.end_column) > 0;
}

Oid prepare(const Table& table) {
  Oid rejected = find_rejected(table.oid);
  if (!OidIsValid(rejected)) {
    // Long names are cut, so the namesake may be that of another table.
    const Oid namesake = namesake_of(table.oid);
    const bool is_free = OidIsValid(namesake) && list_links(namesake).empty();
    if (is_free && !looks_rejected(table, namesake)) {
      ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
              errmsg("\"%s\" exists, and is not a table with the owner and period columns of \"%s\"",
                     get_rel_name(namesake), table.name),
              errhint("Rename it: repair keeps the rows that it takes out under that name."));
    }
    rejected = namesake;
    if (!is_free) {
      const Oid schema = get_rel_namespace(table.oid);
      const char* name = ChooseRelationName(table.name, nullptr, "rejected", schema, false);
      run_sql(psprintf("CREATE TABLE %s ()", in_schema_of(table.oid, name)), relation_owner(table.oid));
      rejected = get_relname_relid(name, schema);
    }
    link(table.oid, rejected);
  }
  fit_columns(table, rejected);
  return rejected;
}

}  // namespace

Oid find_rejected(Oid relation) {
  for (const Link& link : list_links(relation)) {
    if (link.table == relation) return link.rejected;
  }
  return InvalidOid;
}

void adopt_rejected(const Table& table, bool may_be_shared) {
  const Oid rejected = namesake_of(table.oid);
  if (!looks_rejected(table, rejected) || OidIsValid(find_rejected(table.oid))) return;
  const Vector<Link> others = list_links(rejected);
  if (!others.empty()) {
    if (!may_be_shared) return;
    ereport(WARNING,
            errmsg("tables \"%s\" and \"%s\" share \"%s\"", get_rel_name(others.front().table), table.name,
                   get_rel_name(rejected)),
            errdetail("Erasing a key of either removes its rows there."),
            errhint("Drop it once you have looked at it. Later repairs then make one for each table."));
  }
  link(table.oid, rejected);
}

void unlink_rejected(Oid relation) {
  for (const Link& link : list_links(relation)) {
    if (link.table != relation) continue;
    run_definition(link.rejected,
                   psprintf("DROP TRIGGER %s ON %s", quote_identifier(link.trigger), qualified_name(link.rejected)));
  }
}

void Rejected::add(Row row) {
  add(heap_copy_tuple_as_datum(heap_form_tuple(table_.descriptor, row.values, row.nulls), table_.descriptor));
}

void Rejected::add(Datum version) {
  const Datum copy = in_context(copies_, [&] { return datumCopy(version, false, -1); });
  rows_.push_back(copy);
  bytes_ += VARSIZE(DatumGetPointer(copy));
  if (bytes_ >= kBatchBytes) flush();
}

void Rejected::flush() {
  if (rows_.empty()) return;
  in_scratch(copies_, [&] {
    Names columns;
    for (const Column& column : table_.columns) {
      if (column.kind != ColumnKind::kDropped) columns.push_back(column.name);
    }
    const Oid type = table_.descriptor->tdtypeid;
    const ArrayType* rows =
        construct_array(rows_.data(), static_cast<int>(rows_.size()), type, -1, false, TYPALIGN_DOUBLE);
    const char* into = qualified_name(prepare(table_));
    Sql sql(relation_owner(table_.oid), SECURITY_NOFORCE_RLS);
    sql.run(psprintf("INSERT INTO %s (%s) SELECT * FROM unnest($1)", into, join_names(columns)),
            {{get_array_type(type), PointerGetDatum(rows)}});
    sql.close();
  });
  rows_.clear();
  bytes_ = 0;
}

void erase_rejected(const Table& table, Row key) {
  // The link is lost when Citus replaces the table, or when a dump has only one of the two.
  adopt_rejected(table, false);
  const Oid rejected = find_rejected(table.oid);
  if (!OidIsValid(rejected)) return;
  fit_columns(table, rejected);
  StringInfoData statement;
  initStringInfo(&statement);
  appendStringInfo(&statement, "DELETE FROM %s WHERE true", qualified_name(rejected));
  Vector<Parameter> values;
  for (const KeyColumn& column : table.key.columns()) {
    values.push_back({column.base_type, key.values[column.index]});
    appendStringInfoString(&statement, " AND ");
    generate_operator_clause(&statement, quote_identifier(column.name), column.base_type, column.operators->eq_opr,
                             psprintf("$%zu", values.size()), column.base_type);
  }
  Sql sql(relation_owner(table.oid), SECURITY_NOFORCE_RLS);
  sql.run(statement.data, values);
  sql.close();
}

// A rejected row may end before it starts.
void prune_rejected(const Table& table, Time before) {
  const Oid rejected = before != kDawn ? find_rejected(table.oid) : InvalidOid;
  if (!OidIsValid(rejected)) return;
  fit_columns(table, rejected);
  const Calendar& calendar = table.calendar;
  Sql sql(relation_owner(table.oid), SECURITY_NOFORCE_RLS);
  sql.run(psprintf("DELETE FROM %s WHERE %s <= $1 AND (%s < $2) IS NOT FALSE", qualified_name(rejected),
                   quote_identifier(table.settings.end_column), quote_identifier(table.settings.start_column)),
          {{calendar.type(), calendar.write_end(before).value}, {calendar.type(), calendar.to_datum(before)}});
  sql.close();
}

void retype_rejected(const Table& table, Oid rejected, std::span<const Retyping> retypings) {
  fit_columns(table, rejected);
  retype(rejected, retypings);
}

bool try_to_alter_rejected(Oid rejected, const char* action) {
  return try_to_run(rejected, psprintf("ALTER TABLE %s %s", qualified_name(rejected), action));
}

const char* move_column_aside(Oid rejected, const char* column) {
  const char* aside = unused_column_name(rejected, column, "old");
  alter_table(rejected, psprintf("RENAME %s TO %s", quote_identifier(column), quote_identifier(aside)));
  // As text, the values do not keep their type from being dropped.
  try_to_alter_rejected(rejected, psprintf("ALTER %s TYPE pg_catalog.text", quote_identifier(aside)));
  return aside;
}

void restrict_all_rejected() {
  for (const Link& link : list_links()) restrict_to(link.table, link.rejected);
}

}  // namespace zipper
