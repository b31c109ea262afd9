#include "journal/switch.h"

#include "catalog/unlogged.h"
#include "journal/columns.h"
#include "journal/named_writes.h"
#include "journal/pending.h"
#include "records/ledger.h"
#include "rejects/rejects.h"

namespace zipper {

void require_logged(const Table& table) {
  const char* unlogged = unlogged_part(table.oid);
  if (unlogged == nullptr) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("table \"%s\" cannot be unlogged and have a journal", unlogged),
          errdetail("A crash empties an unlogged table, and the journal would not show it."));
}

void drop_journal(const Table& table) {
  for (const RecordKind kind : {RecordKind::kCommit, RecordKind::kStep, RecordKind::kColumns})
    remove_batches(table.oid, kind);
}

// The journal starts from the table as it stands, and copies nothing: the past is found by taking loads back.
void start_journal(const Table& table) {
  const int64 id = new_load_id(table);
  list_columns(table, make_row(table.width()));
  store_load(table.oid, {.id = id, .action = kStartAction, .seq = id, .committed_at = GetCurrentTimestamp()});
  CommandCounterIncrement();
}

// No load has a seq as low as 1, and the sequence that gives them may be yet to be restored.
void start_provisional_journal(const Table& table) {
  if (has_journal_records(table.oid)) return;
  list_provisional_columns(table);
  store_load(table.oid, {.action = kStartAction, .seq = 1, .committed_at = GetCurrentTimestamp()});
  CommandCounterIncrement();
}

void switch_journal(const Table& table, bool had_journal) {
  if (!table.settings.journal && !had_journal) return;
  // A load has one set of settings.
  end_named_writes(table);
  if (table.settings.journal && had_journal && has_journal_records(table.oid)) return;
  drop_journal(table);
  sweep_rejects(table, PG_INT64_MAX);
  if (!table.settings.journal) return;
  require_logged(table);
  begin_pending(table, kStartAction, 0);
  start_journal(table);
}

// Locks no partition, as the other workers of a restore may be building their indexes.
bool has_journal_by_default(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const bool follows = find_trigger(opened, "follows") != nullptr;
  relation_close(opened, NoLock);
  return !follows &&
         std::ranges::all_of(cells(find_all_inheritors(relation, NoLock, nullptr)), [](const ListCell& cell) {
           return get_rel_persistence(cell.oid_value) == RELPERSISTENCE_PERMANENT;
         });
}

void keep_default_journal(const Table& table) {
  Settings settings = table.settings;
  if (settings.journal_chosen || settings.journal == has_journal_by_default(table.oid)) return;
  if (settings.journal && BatchScan::in_order(table.oid, RecordKind::kStep).first()) {
    ereport(WARNING, errcode(ERRCODE_WARNING),
            errmsg("the journal of table \"%s\" ends, so its loads can no longer be undone", table.name),
            OidIsValid(table.follows)
                ? errdetail("A followed table's history has one only with journal => true.")
                : errdetail("A crash empties an unlogged table, and the journal would not show it."));
  }
  settings.journal = !settings.journal;
  write_settings(table.oid, settings);
  CommandCounterIncrement();
  switch_journal(require_table(table.oid, NoLock), !settings.journal);
}

}  // namespace zipper
