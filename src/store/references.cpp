#include "store/references.h"

namespace zipper {
namespace {

bool changes_references(const Trigger& trigger, bool on_update) {
  const std::array actions =
      on_update ? std::array<Oid, 3>{F_RI_FKEY_CASCADE_UPD, F_RI_FKEY_SETNULL_UPD, F_RI_FKEY_SETDEFAULT_UPD}
                : std::array<Oid, 3>{F_RI_FKEY_CASCADE_DEL, F_RI_FKEY_SETNULL_DEL, F_RI_FKEY_SETDEFAULT_DEL};
  return is_enabled(trigger) && std::ranges::find(actions, trigger.tgfoid) != actions.end();
}

void protect(const Table& table, const Trigger& trigger, const StoredVersion& version, Row successor) {
  HeapTuple tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(trigger.tgconstraint));
  const auto* constraint = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple));
  int count = 0;
  std::array<AttrNumber, INDEX_MAX_KEYS> referencing{};
  std::array<AttrNumber, INDEX_MAX_KEYS> referenced{};
  std::array<Oid, INDEX_MAX_KEYS> equal{};
  DeconstructFkConstraintRow(tuple, &count, referencing.data(), referenced.data(), equal.data(), nullptr, nullptr,
                             nullptr, nullptr);

  StringInfoData query;
  initStringInfo(&query);
  appendStringInfo(&query, "SELECT FROM %s WHERE true", qualified_name(constraint->conrelid));
  Vector<Parameter> values;
  bool changed = !successor;
  for (int position = 0; position < count; ++position) {
    const Column& column = *table.find_column(get_attname(constraint->confrelid, referenced[position], false));
    const Oid type = table.attribute(column.index).atttypid;
    changed = changed || !column.identical(version.row, successor);
    values.push_back({type, version.row.values[column.index], version.row.nulls[column.index]});
    appendStringInfoString(&query, " AND ");
    generate_operator_clause(&query, psprintf("$%d", position + 1), type, equal[position],
                             quote_identifier(get_attname(constraint->conrelid, referencing[position], false)),
                             get_atttype(constraint->conrelid, referencing[position]));
  }
  if (!changed) return;

  // As PostgreSQL's own checks do: with the referencing table's owner's rights, and past row security.
  Sql sql(relation_owner(constraint->conrelid), SECURITY_NOFORCE_RLS | SECURITY_RESTRICTED_OPERATION);
  const bool is_referenced = sql.run(psprintf("%s LIMIT 1", query.data), values) > 0;
  sql.close();
  if (!is_referenced) return;
  ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
          errmsg("foreign key \"%s\" would delete or repoint rows of \"%s\" that reference a version in \"%s\"",
                 NameStr(constraint->conname), get_rel_name(constraint->conrelid), table.name),
          errhint("Declare the foreign key with NO ACTION, under which rows keep their version."));
}

}  // namespace

void protect_references(const Table& table, const StoredVersion& version, Row successor) {
  for (const Trigger& trigger : triggers_of(version.leaf->result()->ri_TrigDesc)) {
    if (changes_references(trigger, static_cast<bool>(successor))) protect(table, trigger, version, successor);
  }
}

}  // namespace zipper
