#include "journal/named_writes.h"

#include "journal/pending.h"

namespace zipper {

void begin_named_writes(const Table& table, Load& load) {
  if (table.settings.journal) begin_pending(table, load.action, id_of(table, load)).takes_writes = true;
}

void end_named_writes(const Table& table) {
  if (PendingLoad* last = last_pending(table.oid)) last->takes_writes = false;
}

}  // namespace zipper
