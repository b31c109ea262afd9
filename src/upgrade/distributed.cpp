#include "upgrade/distributed.h"

#include "amend/rejected.h"
#include "catalog/citus.h"
#include "citus/records.h"
#include "journal/columns.h"
#include "journal/switch.h"
#include "pg/release.h"
#include "pg/select_oids.h"
#include "upgrade/old_record.h"
#include "upgrade/records.h"
#include "upgrade/tables.h"

namespace zipper {
namespace {

constexpr auto kEvidenceColumns = std::to_array<std::pair<const char*, Oid>>({{"key_columns", INT4OID},
                                                                              {"first_at", INT8OID},
                                                                              {"last_at", INT8OID},
                                                                              {"times", INT8ARRAYOID},
                                                                              {"numbers", INT8ARRAYOID},
                                                                              {"texts", TEXTARRAYOID}});

bool is_conversion_due = false;

// InvalidOid unless it is as zipper_distribute made it, so that reading it runs nobody's code.
Oid evidence_table(Oid relation) {
  const Oid evidence = get_relname_relid(name_beside(relation, "evidence"), get_rel_namespace(relation));
  const bool is_ours = get_rel_relkind(evidence) == RELKIND_RELATION &&
                       relation_owner(evidence) == relation_owner(relation) &&
                       std::ranges::all_of(kEvidenceColumns, [&](const auto& column) {
                         return get_atttype(evidence, get_attnum(evidence, column.first)) == column.second;
                       });
  return is_ours ? evidence : InvalidOid;
}

// As the role that updates: only its connections to the workers see their update.
void convert_distributed_table(Oid relation) {
  const Table* table = settled_table(relation);
  if (table == nullptr || table->settings.format == kFormat) return;
  const int level = NewGUCNestLevel();
  set_until_restored("citus.enable_unsafe_triggers", "on");
  set_until_restored("citus.shard_replication_factor", "1");
  take_old_evidence(*table);
  adopt_rejected(*table, true);
  write_settings(relation, converted_settings(*table));
  CommandCounterIncrement();
  const Table& converted = require_table(relation, NoLock);
  if (converted.settings.journal && !has_journal_records(relation)) start_journal(converted);
  spread_records(converted);
  restore_settings(level);
}

// It runs before Citus's own callback, which was registered earlier.
void at_end_of_transaction(XactEvent event, void* /*argument*/) {
  const bool is_due = std::exchange(is_conversion_due, false);
  // A savepoint may have taken the update back.
  if (!is_due || (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE) || awaits_update()) return;
  PushActiveSnapshot(GetLatestSnapshot());
  const Vector<Oid> tables = select_oids(
      "SELECT logicalrelid::oid FROM pg_dist_partition JOIN pg_trigger ON tgrelid = logicalrelid "
      "WHERE tgfoid = 'zipper_internal.begin_statement'::regproc ORDER BY 1");
  std::ranges::for_each(tables, convert_distributed_table);
  PopActiveSnapshot();
}

}  // namespace

void take_old_evidence(const Table& table) {
  const Oid evidence = evidence_table(table.oid);
  if (!OidIsValid(evidence)) return;
  if (XactReadOnly) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the evidence of table \"%s\" is still in \"%s\"", table.name, get_rel_name(evidence)),
            errhint("Call zipper_track on it, in a transaction that may write."));
  }
  // Another transaction may be doing the same.
  LockRelationOid(evidence, AccessExclusiveLock);
  if (evidence_table(table.oid) != evidence) return;
  // After a restore, any writer of the table may come first.
  Sql rights(superuser() ? InvalidOid : relation_owner(evidence));
  PushActiveSnapshot(GetLatestSnapshot());
  // Each shard had the records that name no key.
  const char* distinct = psprintf("SELECT DISTINCT %s FROM %s",
                                  join_sql(kEvidenceColumns, ", ", [](const auto& column) { return column.first; }),
                                  qualified_name(evidence));
  convert_stored_records(table.oid, [&](const char* kind, const char*& rows) {
    if (old_table(kind).kind == OldKind::kEvidence) rows = distinct;
  });
  PopActiveSnapshot();
  rights.run(psprintf("DROP TABLE %s", qualified_name(evidence)));
  rights.close();
}

void convert_distributed_tables_at_commit() {
  static bool is_registered = false;
  if (!has_citus() || !is_coordinator()) return;
  if (!std::exchange(is_registered, true)) RegisterXactCallback(at_end_of_transaction, nullptr);
  is_conversion_due = true;
}

}  // namespace zipper
