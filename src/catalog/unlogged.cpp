#include "catalog/unlogged.h"

#include "pg/sql.h"

namespace zipper {

const char* unlogged_part(Oid relation) {
  for (const ListCell& cell : cells(find_all_inheritors(relation, AccessShareLock, nullptr))) {
    const Oid part = cell.oid_value;
    if (get_rel_relkind(part) == RELKIND_RELATION && get_rel_persistence(part) == RELPERSISTENCE_UNLOGGED)
      return get_rel_name(part);
  }
  return nullptr;
}

}  // namespace zipper
