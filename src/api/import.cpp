// What the command "zipper import" calls.
#include "copy/import.h"

#include "pg/call.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_import_versions) {
  const ResultRows result(fcinfo);
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Oid source = arguments.oid("source");
  const std::optional<Imported> imported = import_versions(relation, source, arguments.boolean("keeps_gaps"));
  if (!imported) PG_RETURN_VOID();
  result.add({bigint_value(imported->versions), bigint_value(imported->current),
              text_value(require_table(relation, NoLock).calendar.text(imported->latest))});
  PG_RETURN_VOID();
}
