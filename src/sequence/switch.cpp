#include "sequence/switch.h"

#include "sequence/order.h"
#include "sequence/rank_store.h"

namespace zipper {

void require_usable_sequence(const Table& table) {
  if (!table.sequence.empty() && (OidIsValid(table.follows) || table.settings.stream != nullptr)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("history \"%s\" follows a table, so it cannot have a sequence", table.name),
            errhint("The followed table's own writes give the order."));
  }
  for (const Column& column : table.sequence) {
    require_order(table.attribute(column.index).atttypid, "sequence column", column.name);
  }
}

void switch_sequence(const Table& table, const Names& before) {
  require_usable_sequence(table);
  const auto same = [](const char* left, const char* right) { return strcmp(left, right) == 0; };
  if (!before.empty() && !std::ranges::equal(before, table.settings.sequence, same)) forget_all_ranks(table);
}

}  // namespace zipper
