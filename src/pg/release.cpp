#include "pg/release.h"

#include "pg/internal_names.h"

extern "C" {
#include <catalog/pg_extension.h>
}

namespace zipper {
namespace {

// These read no records, and their arguments have never changed. Queries on tracked tables and their views call the
// first group. The event triggers see commands on all tables, and so ask for themselves.
constexpr auto kAlwaysAvailable = std::to_array<std::string_view>(
    {"zipper_in_force", "zipper_in_force_support",

     "zipper_days", "zipper_period", "zipper_overlaps", "zipper_overlaps_support", "zipper_planning_support",
     "zipper_identity", "zipper_clock", "zipper_is_current", "zipper_asof_time", "zipper_days_since",
     "zipper_refuse_log_row", "zipper_tables", "zipper_table_reference_in", "zipper_update_tables",
     "zipper_before_change", "zipper_after_change", "zipper_after_drop"});

// nullptr if the database lacks the extension.
const char* installed_release() {
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum("zipper"));
  Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, nullptr, 1, &key);
  const char* release = nullptr;
  if (HeapTuple tuple = systable_getnext(scan)) {
    bool is_null = false;
    release =
        TextDatumGetCString(heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(extensions), &is_null));
  }
  systable_endscan(scan);
  table_close(extensions, AccessShareLock);
  return release;
}

}  // namespace

// No invalidation tells of a change to pg_extension, but every script of the extension changes some function.
bool awaits_update() {
  static uint64 current_in = 0;
  const uint64 generation = catalog_generation();
  if (current_in == generation) return false;
  const char* release = installed_release();
  if (release != nullptr && strcmp(release, kRelease) != 0) return true;
  current_in = generation;
  return false;
}

void refuse_until_updated() {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("extension \"zipper\" has not been updated in this database"),
          errdetail("The database has release %s, and the server's files are those of release %s.", installed_release(),
                    kRelease),
          errhint("Run ALTER EXTENSION zipper UPDATE."));
}

void check_release(const char* entry_point) {
  if (awaits_update() && std::ranges::find(kAlwaysAvailable, entry_point) == kAlwaysAvailable.end()) {
    refuse_until_updated();
  }
}

void require_only_library() {
  // Every release defines this setting.
  constexpr const char* kSetting = "zipper.asof";
  if (GetConfigOption(kSetting, true, false) == nullptr ||
      (GetConfigOptionFlags(kSetting, true) & GUC_CUSTOM_PLACEHOLDER) != 0) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("this connection has loaded another release of zipper than %s", kRelease),
          errhint("Connect anew. If zipper is in shared_preload_libraries, restart the server."));
}

}  // namespace zipper
