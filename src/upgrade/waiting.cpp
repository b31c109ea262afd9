#include "upgrade/waiting.h"

#include "pg/release.h"
#include "pg/sql.h"

namespace zipper {
namespace {

constexpr const char* kTablesOfZipper =
    "SELECT tgrelid FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid "
    "WHERE pronamespace = 'zipper_internal'::regnamespace";

void refuse_if_any(const char* query) {
  // pg_upgrade takes such a database along as it is.
  if (IsBinaryUpgrade) return;
  Sql sql;
  if (sql.run(query) > 0) refuse_until_updated();
  sql.close();
}

}  // namespace

void refuse_change_before_update() {
  refuse_if_any(
      psprintf("SELECT FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_class'::regclass AND objid IN (%s)",
               kTablesOfZipper));
}

// Of a trigger that is gone, only the name is left.
void refuse_drop_before_update() {
  refuse_if_any(psprintf(R"(
      SELECT FROM pg_event_trigger_dropped_objects()
      WHERE object_type = 'trigger' AND address_names[3] ~ '^~?zipper_' OR object_type = 'table column' AND objid IN (%s))",
                         kTablesOfZipper));
}

}  // namespace zipper
