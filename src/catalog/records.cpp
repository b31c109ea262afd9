#include "catalog/records.h"

namespace zipper {

Sql open_records() { return Sql(relation_owner(internal_relation("record_store"))); }

}  // namespace zipper
