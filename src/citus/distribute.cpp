// Handing a tracked table to Citus, and changing its settings there.
#include "catalog/citus.h"
#include "catalog/query.h"
#include "catalog/records.h"
#include "catalog/rights.h"
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "evidence/batch.h"
#include "records/home.h"
#include "track/choose.h"
#include "track/equip.h"
#include "track/track.h"
#include "write/statement.h"

namespace zipper {
namespace {

constexpr int kDealtBytes = 1 << 20;
constexpr const char* kAllowTriggers = "citus.enable_unsafe_triggers";

void require_fit(const Table& table) {
  const Settings& settings = table.settings;
  for (const auto& [what, is_used] :
       {std::pair{"journal", settings.journal},
        {"audit", settings.audit},
        {"horizon", settings.horizon != nullptr},
        {"sequence", !settings.sequence.empty()},
        {"a serial or identity column", !table.surrogates.empty()},
        {"partitioning", get_rel_relkind(table.oid) != RELKIND_RELATION},
        {"being temporary or unlogged", get_rel_persistence(table.oid) != RELPERSISTENCE_PERMANENT},
        {"following a table", OidIsValid(table.follows)}}) {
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

void create_distributed_table(const char* name, const char* column, const char* colocate_with, Path path) {
  Sql sql(InvalidOid, 0, path);
  sql.run("SELECT pg_catalog.create_distributed_table($1::pg_catalog.regclass, $2, colocate_with => $3)",
          {text_parameter(name), text_parameter(column), text_parameter(colocate_with)});
  sql.close();
}

// The column shard_key is only there to colocate it. As it is NULL, Citus refuses to split these shards or to hash
// their rows anew, which would part the evidence from its keys.
void create_evidence_table(const Table& table, const Column& column) {
  const char* name = in_schema_of(table.oid, name_beside(table.oid, kRecordsSuffix));
  const Oid model = internal_relation(kStoreName);
  const char* columns = "relation oid NOT NULL";
  for (AttrNumber number = kOfTable + 2; number <= kStoreColumns; ++number) {
    const FormData_pg_attribute field = attribute_of(model, get_attname(model, number, false));
    columns = psprintf("%s, %s %s%s", columns, NameStr(field.attname), column_type(field),
                       field.attnotnull ? " NOT NULL" : "");
  }
  Sql sql;
  sql.run(psprintf("CREATE TABLE %s (%s, shard_key %s) USING heap", name, columns,
                   column_type(table.attribute(column.index))));
  // A move needs a replica identity.
  sql.run(psprintf("ALTER TABLE %s REPLICA IDENTITY FULL, OWNER TO %s", name,
                   quote_identifier(GetUserNameFromId(relation_owner(table.oid), false))));
  sql.run(psprintf("CREATE INDEX ON %s (relation, kind, last, first)", name));
  sql.run(
      psprintf("CREATE INDEX ON %s (relation, kind, mask, hashing, bucket, last, first, first_slot, last_slot) WHERE "
               "kind >= 'a'",
               name));
  // It holds keys, which default privileges may have opened to others. The two columns lead a query to each shard.
  const uint64 found = sql.run(
      "SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ') "
      "FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass AND grantee <> relowner HAVING count(*) > 0",
      {text_parameter(name)});
  if (found > 0) sql.run(psprintf("REVOKE ALL ON %s FROM %s", name, sql.text(0, 0)));
  create_distributed_table(name, "shard_key", qualified_name(table.oid), Path::kPinned);
  sql.run(psprintf("GRANT SELECT (relation, mask) ON %s TO PUBLIC", name));
  sql.close();
}

// A table that was distributed before, and then given back or restored, has its evidence in <table>_evidence still.
Oid set_aside_earlier_evidence(const Table& table) {
  const Oid earlier = table.settings.distributed ? evidence_table(table.oid) : InvalidOid;
  if (!OidIsValid(earlier)) return earlier;
  run_sql(psprintf("ALTER TABLE %s RENAME TO %s", qualified_name(earlier),
                   quote_identifier(name_beside(table.oid, "earlier"))));
  return earlier;
}

// Each shard is sent all of it, and then keeps what is about its own keys.
class EvidenceDealer {
 public:
  explicit EvidenceDealer(const Cluster& cluster) : cluster_(cluster) {}

  void deal(const char* table, const char* condition) {
    read_rows(psprintf("SELECT DISTINCT (to_jsonb(e.*) - 'relation' - 'shard_key')::text FROM %s e "
                       "WHERE %s AND kind = 'e' AND mask NOT IN (%d, %d)",
                       table, condition, static_cast<int32>(kWholeMark), static_cast<int32>(kRestoredMark)),
              {}, [&](Row row) {
                appendStringInfo(batches_, "%s%s", batches_->len > 0 ? "," : "", TextDatumGetCString(row.values[0]));
                if (batches_->len >= kDealtBytes) flush();
              });
  }

  void finish() {
    flush();
    const auto keep = [&](const Shard& shard) {
      const auto [least, greatest] = cluster_.range(shard);
      return shard.call("", "zipper_internal.keep_own_evidence",
                        {text_parameter(cluster_.column().name),
                         {INT4OID, Int32GetDatum(least)},
                         {INT4OID, Int32GetDatum(greatest)}});
    };
    ask(cluster_.all(), keep, {}, [](int /*shard*/, Row /*row*/) {});
  }

 private:
  void flush() {
    if (batches_->len == 0) return;
    const Parameter batches = text_parameter(psprintf("[%s]", batches_->data));
    Sql as_caller(caller_);
    for (const Shard& shard : cluster_.all()) {
      ask(
          std::span(&shard, 1),
          [&](const Shard& one) { return one.call("", "zipper_internal.take_evidence", {batches}); }, {},
          [](int /*shard*/, Row /*row*/) {});
    }
    as_caller.close();
    resetStringInfo(batches_);
  }

  const Cluster& cluster_;
  Oid caller_ = GetUserId();
  StringInfo batches_ = makeStringInfo();
};

void move_evidence(const Table& table, Oid earlier) {
  const Cluster cluster(table);
  cluster.enlist(false);
  EvidenceDealer dealer(cluster);
  if (OidIsValid(earlier)) dealer.deal(qualified_name(earlier), "true");
  Sql records = open_records();
  dealer.deal("zipper_internal.record_store", psprintf("relation::oid = %u", table.oid));
  records.run("DELETE FROM zipper_internal.record_store WHERE relation = $1 AND kind = 'e' AND mask <> $2",
              {oid_parameter(table.oid), {INT4OID, Int32GetDatum(static_cast<int32>(kPruneMark))}});
  records.close();
  dealer.finish();
  if (OidIsValid(earlier)) run_sql(psprintf("DROP TABLE %s", qualified_name(earlier)));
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
  const Column& column = choose_column(local, column_name);
  Sql owner = as_owner(relation);
  // One connection to each worker, which then sees its new shards and the metadata that says where they are.
  set_for_transaction("citus.multi_shard_modify_mode", "sequential");
  const int level = NewGUCNestLevel();
  const auto set = [](const char* setting, const char* value) {
    set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
  };
  set("citus.shard_replication_factor", "1");
  // Citus would advise a step that is taken here.
  set("client_min_messages", "warning");
  const Oid earlier = set_aside_earlier_evidence(local);

  // The rows are copied as they are, past no trigger.
  drop_triggers(relation, {"begin_statement", "version_row", "after_row", "end_statement", "guard_partition"});
  // Citus refuses a MERGE that meets the default of track/loaders.h, and the library is preloaded here.
  alter_table(relation,
              psprintf("ALTER %s SET DEFAULT %s", quote_identifier(local.settings.end_column),
                       local.calendar.open_end().isnull ? "NULL" : quote_literal_cstr(local.settings.open_end)));
  create_distributed_table(qualified_name(relation), column.name, colocate_with != nullptr ? colocate_with : "default",
                           Path::kCallers);
  Sql sql;
  sql.run("SELECT truncate_local_data_after_distributing_table($1::regclass)", {oid_parameter(relation)});
  sql.close();
  create_evidence_table(local, column);

  set(kAllowTriggers, "on");
  Settings settings = local.settings;
  settings.distributed = true;
  add_triggers(local);
  add_trigger(relation, "zipper_guard", "BEFORE TRUNCATE", "FOR EACH STATEMENT", "guard_partition");
  write_settings(relation, settings);
  CommandCounterIncrement();
  move_evidence(require_table(relation, NoLock), earlier);
  restore_settings(level);
  owner.close();
}

void track_distributed(Oid relation, const TrackOptions& options) {
  const Table& table = require_table(relation, ShareRowExclusiveLock);
  require_all_rows(relation);
  require_preloading();
  require_coordinator(relation);
  Relation opened = table_open(relation, NoLock);
  const Settings settings = revise_settings(opened, table.settings, options);
  for (const auto& [what, is_given] : {std::pair{"repair", options.repair},
                                       {"since", options.since.has_value()},
                                       {"deleted_column", options.deleted_column != nullptr},
                                       {"complete_until", options.complete_until.has_value()},
                                       {"horizon", settings.horizon != nullptr},
                                       {"journal", settings.journal},
                                       {"audit", settings.audit}}) {
    if (is_given) refuse_on_distributed(relation, what, "It works on a table that is not distributed.");
  }
  require_fit(Table(opened, settings));
  table_close(opened, NoLock);
  write_settings(relation, settings);
}

bool is_distributed(const Table& table) {
  if (!table.settings.distributed) return false;
  if (is_citus_table(table.oid)) {
    require_preloading();
    require_coordinator(table.oid);
    return true;
  }
  const Oid evidence = evidence_table(table.oid);
  if (!OidIsValid(evidence)) return false;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is no longer distributed, and its evidence is still in \"%s\"", table.name,
                 get_rel_name(evidence)),
          errhint("Call zipper_distribute. Or drop the latter table, and a late row may stay in force for too long."));
}

void untrack_distributed(Oid relation) {
  require_table(relation, AccessExclusiveLock);
  require_coordinator(relation);
  const Oid evidence = evidence_table(relation);
  Sql owner = as_owner(relation);
  set_for_transaction(kAllowTriggers, "on");
  set_for_transaction("citus.multi_shard_modify_mode", "sequential");
  untrack(relation);
  if (OidIsValid(evidence)) run_sql(psprintf("DROP TABLE %s", qualified_name(evidence)));
  owner.close();
}

}  // namespace zipper
