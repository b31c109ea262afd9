#include "journal/switch.h"

#include "journal/columns.h"
#include "journal/named_writes.h"
#include "journal/pending.h"
#include "records/ledger.h"
#include "rejects/rejects.h"

namespace zipper {

void require_logged(const Table& table) {
  for (const ListCell& cell : cells(find_all_inheritors(table.oid, AccessShareLock, nullptr))) {
    if (get_rel_persistence(cell.oid_value) != RELPERSISTENCE_UNLOGGED) continue;
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("table \"%s\" cannot be unlogged and have a journal", get_rel_name(cell.oid_value)),
            errdetail("A crash empties an unlogged table, and the journal would not show it."));
  }
}

void drop_journal(const Table& table) {
  for (const RecordKind kind : {RecordKind::kCommit, RecordKind::kStep, RecordKind::kColumns})
    remove_batches(table.oid, kind);
}

// The journal starts from the table as it stands, and copies nothing: the past is found by taking loads back.
void switch_journal(const Table& table, bool had_journal) {
  if (!table.settings.journal && !had_journal) return;
  // A load has one set of settings.
  end_named_writes(table);
  if (table.settings.journal && had_journal && has_journal_records(table.oid)) return;
  drop_journal(table);
  sweep_rejects(table, PG_INT64_MAX);
  if (!table.settings.journal) return;
  require_logged(table);
  const int64 id = new_load_id(table);
  list_columns(table, make_row(table.width()));
  begin_pending(table, kStartAction, id);
  store_load(table.oid, {.id = id, .action = kStartAction, .seq = id, .committed_at = GetCurrentTimestamp()});
  CommandCounterIncrement();
}

}  // namespace zipper
