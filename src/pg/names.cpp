#include "pg/names.h"

namespace zipper {

Names parse_names(const char* list, const char* argument) {
  List* parsed = NIL;
  if (!SplitIdentifierString(pstrdup(list), ',', &parsed)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s is not a list of columns: %s", argument, list),
            errhint("Separate names by commas, and put double quotes round a name with capitals or spaces."));
  }
  Names names;
  for (const ListCell& cell : cells(parsed)) {
    const auto* name = static_cast<const char*>(cell.ptr_value);
    if (has_name(names, name)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s names column \"%s\" twice", argument, name));
    }
    names.push_back(name);
  }
  return names;
}

const char* column_argument(const char* name, Oid relation) {
  List* parsed = NIL;
  if (name == nullptr || get_attnum(relation, name) > 0 || !SplitIdentifierString(pstrdup(name), ',', &parsed) ||
      list_length(parsed) != 1) {
    return name;
  }
  const auto* spelled = static_cast<const char*>(linitial(parsed));
  return get_attnum(relation, spelled) > 0 ? spelled : name;
}

const char* join_names(std::span<const char* const> names) {
  StringInfoData list;
  initStringInfo(&list);
  for (const char* name : names) appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "", quote_identifier(name));
  return list.data;
}

bool same_names(std::span<const char* const> left, std::span<const char* const> right) {
  return left.size() == right.size() &&
         std::ranges::all_of(right, [&](const char* name) { return has_name(left, name); });
}

bool has_name(std::span<const char* const> names, const char* name) {
  return std::ranges::any_of(names, [&](const char* other) { return strcmp(other, name) == 0; });
}

}  // namespace zipper
