// A history keeps one change of a key for a whole transaction, which may have written the key before. So the current
// versions are read twice, as a snapshot from before the writes sees them and as they are afterwards.
#include "restore/own_changes.h"

#include "follow/queue.h"
#include "read/changes.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "read/tables.h"

namespace zipper {
namespace {

// The keys whose versions started or ended since the transaction began.
KeptRows& find_recent_keys(Workspace& workspace, const Table& history) {
  const Calendar& calendar = history.calendar;
  const Settings& settings = history.settings;
  const Time before = before_own_writes(history);
  const char* key = join_names(settings.key);
  return workspace.keep(
      psprintf("SELECT %1$s FROM %2$s t WHERE %3$s AND %4$s >= $1 UNION SELECT %1$s FROM %2$s t WHERE %5$s BETWEEN $1 "
               "AND $2",
               key, qualified_name(history.oid), is_current_sql("t"), quote_identifier(settings.start_column),
               quote_identifier(settings.end_column)),
      std::array<Parameter, 2>{
          {{calendar.type(), calendar.to_datum(before)},
           {calendar.type(), calendar.to_datum(calendar.wall_clock() + (calendar.is_daily() ? 1 : USECS_PER_DAY))}}});
}

void list_history(Workspace& workspace, const Table& history, Snapshot before, const ResultRows& result) {
  KeptRows& keys = find_recent_keys(workspace, history);
  workspace.as_of(before, [&] {
    const KeptRows& earlier = find_recent_keys(workspace, history);
    if (!earlier.empty())
      workspace.run(psprintf("TABLE %s", earlier.name()), {}, [&](TupleTableSlot* slot) { keys.add(slot); });
  });
  if (keys.empty()) return;
  const char* current =
      psprintf("SELECT * FROM %s t WHERE %s AND EXISTS (SELECT FROM %s k WHERE %s)", qualified_name(history.oid),
               is_current_sql("t"), keys.name(), same_key_sql(history, "k", "t"));
  KeptRows* old = nullptr;
  workspace.as_of(before, [&] { old = &workspace.keep(current); });
  const char* old_rows = old->empty() ? psprintf("%s AND false", current) : psprintf("TABLE %s", old->name());
  workspace.run(differences_sql(history, old_rows, current), {}, [&](TupleTableSlot* slot) {
    const Row row = row_of(slot);
    result.add(
        {not_null(ObjectIdGetDatum(history.follows)), row.get(1), row.get(2), row.get(3), row.get(4), row.get(5)});
  });
  old->clear();
  keys.clear();
}

}  // namespace

void list_own_changes(Workspace& workspace, const ResultRows& result, Callback<> write) {
  flush_histories();
  Snapshot before = workspace.snapshot();
  write();
  Vector<Oid> histories;
  for_each_table(Access::kReadRows, [&](const Table& table) {
    if (OidIsValid(table.follows)) histories.push_back(table.oid);
  });
  for (const Oid history : histories) {
    if (const Table* table = find_table(history, AccessShareLock)) list_history(workspace, *table, before, result);
  }
  UnregisterSnapshot(before);
}

}  // namespace zipper
