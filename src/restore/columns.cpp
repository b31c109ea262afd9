// The argument `columns` of zipper_restore.
#include "follow/columns.h"

#include "restore/restore.h"

namespace zipper {
namespace {

bool is_restorable(const Table& table, const char* name) {
  const Column* column = table.find_column(name);
  if (column == nullptr || (column->kind != ColumnKind::kCompared && column->kind != ColumnKind::kIgnored))
    return false;
  if (!OidIsValid(table.follows)) return true;
  if (!is_followed_column(table, name)) return false;
  const FormData_pg_attribute attribute = attribute_of(table.follows, name);
  return attribute.attgenerated == '\0' && attribute.attidentity != ATTRIBUTE_IDENTITY_ALWAYS;
}

}  // namespace

Names restorable_columns(const Table& table, const char* list) {
  const Names names = parse_names(list, "columns");
  if (names.empty()) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("columns names no column"));
  for (const char* name : names) {
    if (is_restorable(table, name)) continue;
    const Oid relation = OidIsValid(table.follows) ? table.follows : table.oid;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("column \"%s\" of table \"%s\" cannot be restored", name, get_rel_name(relation)),
            errdetail(has_column(relation, name) ? "It is part of the key, is computed, or has no past."
                                                 : "The table has no such column."));
  }
  return names;
}

}  // namespace zipper
