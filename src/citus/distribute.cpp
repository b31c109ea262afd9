// Handing a tracked table to Citus, changing its settings there, and taking it back.
#include "catalog/citus.h"
#include "catalog/restoring.h"
#include "catalog/rights.h"
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "citus/records.h"
#include "evidence/batch.h"
#include "journal/switch.h"
#include "read/views.h"
#include "sequence/switch.h"
#include "track/choose.h"
#include "track/columns.h"
#include "track/equip.h"
#include "track/format.h"
#include "track/loaders.h"
#include "track/track.h"
#include "write/statement.h"

namespace zipper {
namespace {

constexpr const char* kAllowTriggers = "citus.enable_unsafe_triggers";

void require_fit(const Table& table) {
  for (const auto& [what, is_used] :
       {std::pair{"partitioning", get_rel_relkind(table.oid) != RELKIND_RELATION},
        {"being temporary or unlogged", get_rel_persistence(table.oid) != RELPERSISTENCE_PERMANENT},
        {"following a table", OidIsValid(table.follows)},
        {"being streamed", table.settings.stream != nullptr}}) {
    if (is_used) refuse_on_distributed(table.oid, what, "Do without it, or keep the table on one server.");
  }
}

const Column& choose_column(const Table& table, const char* given) {
  const char* name = given != nullptr ? column_argument(given, table.oid) : table.settings.key.front();
  attribute_of(table.oid, name);  // refuses a missing one
  const Column* column = table.find_column(name);
  if (column != nullptr && column->kind == ColumnKind::kKey) return *column;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("column \"%s\" is not in the key of table \"%s\"", name, table.name),
          errdetail("All versions of a key must be on one shard."));
}

Names serial_columns(const Table& table) {
  Names names;
  for (const Column& column : table.surrogates) names.push_back(column.name);
  return names;
}

// A worker draws a serial column's values through a connection of its own to the coordinator.
void require_known_coordinator(const Table& table) {
  if (table.surrogates.empty()) return;
  Sql sql;
  const bool is_known = sql.run("SELECT FROM pg_dist_node WHERE groupid = 0") > 0;
  sql.close();
  if (is_known) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" has a serial column, so the workers must know the coordinator's address", table.name),
          errhint("Call citus_set_coordinator_host first."));
}

// Has the shards follow their new settings, and tells whether any has scheduled versions.
bool retrack_shards(const Table& table, const Settings& old) {
  Vector<Datum> sequence;
  for (const char* name : old.sequence) sequence.push_back(CStringGetTextDatum(name));
  Cluster cluster(table);
  cluster.begin_load(false);
  bool is_scheduled = false;
  cluster.call(cluster.all(),
               {"zipper_internal.retrack_shard",
                {array_parameter(TEXTOID, sequence), boolean_parameter(old.journal)},
                "*",
                {BOOLOID}},
               [&](const Shard& /*shard*/, Row row) { is_scheduled = is_scheduled || DatumGetBool(row.values[0]); });
  return is_scheduled;
}

// Citus opens other connections for another role, and those would wait for this transaction's locks.
Sql as_owner(Oid relation) { return Sql(relation_owner(relation), 0, path_for_owner_of(relation)); }

void require_citus() {
  if (has_citus()) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("zipper_distribute needs extension \"citus\" in this database"));
}

}  // namespace

void distribute(Oid relation, const char* column_name, const char* colocate_with) {
  require_citus();
  require_preloading();
  const Table& local = require_table(relation, AccessExclusiveLock);
  require_all_rows(relation);
  Statement::require_none(local, "zipper_distribute");
  if (is_citus_table(relation)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is already distributed", local.name));
  }
  require_fit(local);
  if (local.settings.distributed) gather_records(local);
  const Column& column = choose_column(local, column_name);
  Sql owner = as_owner(relation);
  // One connection to each worker, which then sees its new shards and the metadata that says where they are.
  set_for_transaction("citus.multi_shard_modify_mode", "sequential");
  const int level = NewGUCNestLevel();
  set_until_restored("citus.shard_replication_factor", "1");
  // Citus would advise a step that is taken here.
  set_until_restored("client_min_messages", "warning");

  // The rows are copied as they are, past no trigger.
  drop_triggers(relation, {"begin_statement", "version_row", "after_row", "end_statement", "guard_partition"});
  // Citus refuses a MERGE that meets the default of track/loaders.h, and the library is preloaded here.
  alter_table(relation,
              psprintf("ALTER %s SET DEFAULT %s", quote_identifier(local.settings.end_column),
                       local.calendar.open_end().isnull ? "NULL" : quote_literal_cstr(local.settings.open_end)));
  Sql callers(InvalidOid, 0, Path::kCallers);
  callers.run("SELECT pg_catalog.create_distributed_table($1::pg_catalog.regclass, $2, colocate_with => $3)",
              {oid_parameter(relation), text_parameter(column.name),
               text_parameter(colocate_with != nullptr ? colocate_with : "default")});
  callers.close();
  Sql sql;
  sql.run("SELECT truncate_local_data_after_distributing_table($1::regclass)", {oid_parameter(relation)});
  sql.close();
  require_known_coordinator(local);

  set_until_restored(kAllowTriggers, "on");
  Settings settings = local.settings;
  settings.distributed = true;
  settings.serials = serial_columns(local);
  add_triggers(local);
  add_trigger(relation, "zipper_guard", "BEFORE TRUNCATE", "FOR EACH STATEMENT", "guard_partition");
  write_settings(relation, settings);
  CommandCounterIncrement();
  spread_records(require_table(relation, NoLock));
  restore_settings(level);
  owner.close();
}

void track_distributed(Oid relation, const TrackOptions& options) {
  const Table& old = require_table(relation, ShareRowExclusiveLock);
  require_all_rows(relation);
  require_preloading();
  require_coordinator(relation);
  for (const auto& [what, is_given] : {std::pair{"repair", options.repair},
                                       {"since", options.since.has_value()},
                                       {"deleted_column", options.deleted_column != nullptr},
                                       {"complete_until", options.complete_until.has_value()}}) {
    if (is_given)
      refuse_on_distributed(relation, what, "It is for adopting a history, before the table is distributed.");
  }
  Relation opened = table_open(relation, NoLock);
  Settings settings = revise_settings(opened, old.settings, options);
  table_close(opened, NoLock);
  add_audit_columns(relation, settings);
  // For its refusals, before any shard has the settings.
  opened = table_open(relation, NoLock);
  require_usable_sequence(Table(opened, settings));
  table_close(opened, NoLock);

  write_settings(relation, settings);
  CommandCounterIncrement();
  const Table& table = require_table(relation, NoLock);
  if (has_unspread_records(table)) spread_records(table);
  settings.scheduled = retrack_shards(table, old.settings);
  if (settings.scheduled != old.settings.scheduled) write_settings(relation, settings);
  if (table.has_horizon()) set_views_by_clock(table);
}

bool retrack_shard(const Table& shard, const Names& old_sequence, bool had_journal) {
  settle_records(shard);
  switch_sequence(shard, old_sequence);
  switch_journal(shard, had_journal);
  return has_scheduled_versions(shard);
}

void keep_serials(const Table& table) {
  Settings settings = table.settings;
  settings.serials = serial_columns(table);
  if (same_names(settings.serials, table.settings.serials)) return;
  require_known_coordinator(table);
  write_settings(table.oid, settings);
}

bool is_distributed(const Table& table) {
  if (!table.settings.distributed || table.shard_id != 0) return false;
  if (!is_citus_table(table.oid)) {
    gather_records(table);
    return false;
  }
  require_preloading();
  require_coordinator(table.oid);
  return true;
}

void read_records(const Table& table, Callback<> on_shards, Callback<> here) {
  if (is_distributed(table)) return on_shards();
  if (!table.settings.distributed || table.shard_id != 0) return here();
  // The statement's own snapshot is older than records that were gathered just now.
  PushActiveSnapshot(GetLatestSnapshot());
  here();
  PopActiveSnapshot();
}

void prepare_distributed_write(const Table& table) {
  // A restore of the rows alone has yet to fill <table>_records.
  if (table.shard_id == 0 && !is_citus_table(table.oid) && may_be_restore(table.oid)) return;
  // Citus fires the triggers of the shards, and not those of the distributed table.
  if (is_distributed(table)) require_rows_here(table.oid);
  if (table.shard_id == 0) return;
  require_preloading();
  if (has_mark(table.oid, kWholeMark)) return;
  // spread_records() has just made the shard of <table>_records, and cannot reach it before it has a row.
  Relation heap = table_open(record_home(table.oid).heap, AccessShareLock);
  const bool is_new = heap->rd_createSubid != InvalidSubTransactionId;
  table_close(heap, NoLock);
  if (!is_new) refuse_without_records(table.oid);
  set_mark(table.oid, kWholeMark);
}

void end_distribution(Oid relation) {
  Relation opened = relation_open(relation, ShareRowExclusiveLock);
  std::optional<Settings> settings = is_under_citus(opened) ? std::nullopt : read_settings(opened);
  relation_close(opened, NoLock);
  if (!settings || !settings->distributed) return;
  gather_records(require_table(relation, NoLock));
  settings->distributed = false;
  settings->serials = {};
  drop_triggers(relation, {"guard_partition"});
  write_settings(relation, *settings);
  CommandCounterIncrement();
  add_loaders(require_table(relation, NoLock));
}

void untrack_distributed(Oid relation) {
  const Oid records = records_table(relation);
  if (is_citus_table(relation)) {
    require_table(relation, AccessExclusiveLock);
    require_coordinator(relation);
    set_for_transaction(kAllowTriggers, "on");
    set_for_transaction("citus.multi_shard_modify_mode", "sequential");
  }
  Sql owner = as_owner(relation);
  untrack(relation);
  if (OidIsValid(records)) run_sql(psprintf("DROP TABLE %s", qualified_name(records)));
  owner.close();
}

}  // namespace zipper
