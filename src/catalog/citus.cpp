#include "catalog/citus.h"

namespace zipper {
namespace {

Oid citus_catalog(const char* name) { return get_relname_relid(name, PG_CATALOG_NAMESPACE); }

}  // namespace

bool is_citus_loaded() {
  // Citus can only be loaded when the server starts.
  static const bool is_loaded = GetConfigOption("citus.version", true, false) != nullptr;
  return is_loaded;
}

bool has_citus() { return is_citus_loaded() && OidIsValid(citus_catalog("pg_dist_partition")); }

bool is_coordinator() {
  Sql sql;
  const bool is_worker = sql.run("SELECT FROM pg_dist_local_group WHERE groupid <> 0") > 0;
  sql.close();
  return !is_worker;
}

bool is_citus_table(Oid relation) {
  if (!has_citus()) return false;
  ScanKeyData key;
  ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relation));
  Relation tables = table_open(citus_catalog("pg_dist_partition"), AccessShareLock);
  const Oid index = citus_catalog("pg_dist_partition_logical_relid_index");
  SysScanDesc scan = systable_beginscan(tables, index, OidIsValid(index), nullptr, 1, &key);
  const bool found = systable_getnext(scan) != nullptr;
  systable_endscan(scan);
  table_close(tables, AccessShareLock);
  return found;
}

// The names tell even on a worker that has none of Citus's metadata, or not yet.
int64 citus_shard_id(const char* relation_name, const char* trigger_name) {
  const char* ending = strrchr(trigger_name, '_');
  if (ending == nullptr || !std::string_view(relation_name).ends_with(ending)) return 0;
  char* rest = nullptr;
  const int64 id = strtoll(ending + 1, &rest, 10);
  return *rest == '\0' && has_citus() ? id : 0;
}

int64 citus_shard_id(Relation relation) {
  const Trigger* trigger = has_citus() ? find_trigger(relation, nullptr) : nullptr;
  return trigger != nullptr ? citus_shard_id(RelationGetRelationName(relation), trigger->tgname) : 0;
}

void require_own_distribution(Relation relation, const Settings* settings) {
  if ((settings != nullptr && settings->distributed) || !is_under_citus(relation)) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("table \"%s\" is managed by Citus, and was not distributed by zipper_distribute",
                 RelationGetRelationName(relation)),
          errhint("Call undistribute_table. A tracked table can then be distributed with zipper_distribute; a followed "
                  "table and its history cannot."));
}

void require_rows_here(Oid relation) {
  if (!is_citus_table(relation)) return;
  refuse_on_distributed(relation, "this operation", "It needs the table's rows on this server.");
}

const Table& require_shard(const Table& table) {
  if (table.shard_id != 0) return table;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("\"%s\" is not a shard of a distributed table", table.name));
}

void require_preloading() {
  if (strstr(GetConfigOption("shared_preload_libraries", false, false), "zipper") != nullptr) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("a distributed table needs zipper in shared_preload_libraries"),
          errhint("Set it to 'citus, zipper' on every node, and restart."));
}

void require_coordinator(Oid relation) {
  if (is_citus_table(relation) && !is_coordinator())
    refuse_on_distributed(relation, "a call from a worker", "Connect to the coordinator.");
}

bool serves_another_node() { return has_citus() && std::string_view(application_name).starts_with("citus_internal"); }

void refuse_on_distributed(Oid relation, const char* what, const char* hint) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("%s is not supported on distributed table \"%s\"", what, get_rel_name(relation)), errhint("%s", hint));
}

}  // namespace zipper
