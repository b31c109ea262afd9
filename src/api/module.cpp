#include "catalog/actor.h"
#include "citus/plain_writes.h"
#include "citus/planning.h"
#include "follow/queue.h"
#include "follow/reading_hooks.h"
#include "merge/filter_setting.h"
#include "pg/release.h"
#include "read/asof_path.h"
#include "read/asof_setting.h"
#include "records/origin.h"
#include "store/end_index.h"
#include "travel/hooks.h"
#include "travel/setting.h"
#include "write/hooks.h"
#include "write/planning.h"

extern "C" {
PG_MODULE_MAGIC;
PGDLLEXPORT void _PG_init();  // NOLINT(bugprone-reserved-identifier,readability-redundant-declaration)
}

void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
  zipper::require_only_library();
  zipper::define_asof_settings();
  zipper::define_actor_settings();
  zipper::define_origin_settings();
  zipper::define_filter_setting();
  zipper::define_end_index_setting();
  zipper::define_travel_settings();
  MarkGUCPrefixReserved("zipper");
  zipper::install_planning_hooks();
  zipper::install_citus_planning_hook();
  zipper::install_citus_write_hooks();
  zipper::install_executor_hooks();
  zipper::install_queue_callbacks();
  zipper::install_history_reading_hooks();
  zipper::install_asof_paths();
  zipper::install_travel_hooks();
}

// Reads a table's name as regclass does, but gives OID 0 for a missing table: the records of a table that a dump
// left out must not fail the restore of all others.
ZIPPER_FUNCTION(zipper_table_reference_in) {
  const char* name = PG_GETARG_CSTRING(0);
  if (name[strspn(name, "-0123456789")] == '\0') PG_RETURN_OID(InvalidOid);
  RangeVar* relation = makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(name)));
  // The bare pg_temp is the session's own schema, in which zipper copy stages records.
  const bool is_temporary =
      relation->schemaname != nullptr && std::string_view(relation->schemaname).starts_with("pg_temp_");
  PG_RETURN_OID(is_temporary ? InvalidOid : RangeVarGetRelid(relation, NoLock, true));
}
