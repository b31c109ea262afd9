// The writes are plain INSERT, UPDATE and DELETE, so the application's triggers and foreign keys act on them, and may
// spoil rows that had met their goals. The planner therefore works in *rounds*, until nothing differs:
//
//   goal                   round 1                               round 2
//   order 7, total 100     insert it                             set the total to 100
//   its line, amount 100   insert it; a trigger makes that 200
//
// A BEFORE trigger, such as one that sets updated_at, *overrules* every update of its own row. Such a row counts as
// done for as long as nothing else writes it.
#include "restore/planner.h"

#include "catalog/rights.h"
#include "follow/queue.h"
#include "journal/named_writes.h"
#include "pg/attempt.h"
#include "restore/cascades.h"
#include "restore/lost_values.h"
#include "restore/round.h"
#include "restore/sequences.h"
#include "restore/triggers.h"

namespace zipper {
namespace {

// Totals of totals take a round for each level, in which as many rows may be spoilt as are mended.
constexpr int kMostRoundsWithoutProgress = 16;

Vector<Pending> find_plan(Workspace& workspace, std::span<const Target> targets, const RowSet& overruled) {
  Vector<Pending> plan;
  for (const Target& target : targets) plan.push_back(find_pending(workspace, target, overruled));
  return plan;
}

int64 size_of(const Vector<Pending>& plan) {
  int64 size = 0;
  for (const Pending& pending : plan) size += pending.size();
  return size;
}

void report_unmet(const Workspace& workspace, const Pending& pending, bool force) {
  if (pending.size() == 0) return;
  const bool is_update = !pending.updates->empty();
  const bool is_delete = !is_update && !pending.deletes->empty();
  const KeptRows* rows = is_delete ? pending.deletes : pending.inserts;
  const char* change = is_delete ? "deleted" : "inserted";
  if (is_update) {
    rows = pending.updates;
    change = psprintf("given its past %s", join_names(pending.updated));
  }
  const Names key = workspace.first_row(psprintf("SELECT %s FROM %s g", pending.target->key_json("g"), rows->name()));
  ereport(force ? WARNING : ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("triggers keep rows of table \"%s\" from going back", get_rel_name(pending.target->oid)),
          errdetail("Key %s cannot be %s.", key.front(), change),
          force ? 0 : errhint("Disable the trigger for this transaction, or pass force => true to leave those rows."));
}

void warn_of_overruled(const Workspace& workspace, const Target& target) {
  const char* names = join_sql(target.columns, ", ", [&](const PastColumn& column) -> const char* {
    if (!column.is_compared || !column.can_be_updated) return "NULL";
    return psprintf("CASE WHEN %s THEN %s END", target.differs(column),
                    quote_literal_cstr(quote_identifier(column.name)));
  });
  const Names found = workspace.first_row(
      psprintf(R"(SELECT string_agg(DISTINCT n.name, ', ') FROM %s g, %s s, unnest(ARRAY[%s]::text[]) n (name)
                  WHERE %s AND %s)",
               target.goals, target.table, names, target.same_key(), target.differs()),
      target.parameters);
  if (found.front() == nullptr) return;
  ereport(WARNING, errmsg("a trigger of table \"%s\" has overruled the past values of %s", get_rel_name(target.oid),
                          found.front()));
}

void write_until_met(Workspace& workspace, std::span<const Target> targets, const WriteOrder& order,
                     const Vector<Pending>& first, bool force) {
  RowSet overruled;
  write_round(workspace, order, first, overruled);
  if (!order.has_side_effects) return;
  int64 fewest = PG_INT64_MAX;
  for (int idle_rounds = 0;; ++idle_rounds) {
    fire_deferred_triggers(targets);
    const Vector<Pending> plan = find_plan(workspace, targets, overruled);
    const int64 size = size_of(plan);
    if (size == 0) break;
    if (size < fewest) idle_rounds = 0;
    fewest = std::min(fewest, size);
    if (idle_rounds == kMostRoundsWithoutProgress || write_round(workspace, order, plan, overruled) == 0) {
      for (const Pending& pending : plan) report_unmet(workspace, pending, force);
      return;
    }
    for (const Pending& pending : plan) pending.clear();
  }
  if (overruled.empty()) return;
  for (std::size_t place = 0; place < targets.size(); ++place) {
    if (order.has_triggers[place] && targets[place].goals != nullptr) warn_of_overruled(workspace, targets[place]);
  }
}

void check_lost_values(const Workspace& workspace, const Pending& pending, const WriteOptions& options) {
  if (!options.force) refuse_lossy_key_change(workspace, pending);
  if (!options.force) refuse_deleting_erased(workspace, pending);
  // A revert sets only the columns that its transaction changed.
  if (!options.force && !options.is_revert) refuse_blanking_undated(workspace, pending);
  warn_of_incomplete_rows(pending);
}

}  // namespace

void lock_goals(Workspace& workspace, std::span<const Target> targets) {
  for (const Target& target : targets) {
    if (target.is_locked || target.goals == nullptr) continue;
    workspace.run(psprintf("SELECT FROM %s s, %s g WHERE %s FOR NO KEY UPDATE OF s", target.table, target.goals,
                           target.same_key()),
                  target.parameters);
  }
  workspace.refresh();
}

Vector<Counts> meet_goals(Workspace& workspace, std::span<const Target> targets, const WriteOptions& options) {
  const Vector<ForeignKey> keys = all_foreign_keys();
  const Vector<Pending> plan = find_plan(workspace, targets, RowSet());
  if (!options.force) check_cascades(plan, keys, workspace, options.is_revert);
  for (const Pending& pending : plan) check_lost_values(workspace, pending, options);

  Vector<Load*> loads;
  for (const Pending& pending : plan) {
    const Table& history = *pending.target->history;
    if (!pending.deletes->empty()) require_rights(history.follows, ACL_DELETE);
    // A revert wants the values of one step before its transaction.
    const Time at = history.calendar.from_argument(pending.target->at + (options.is_revert ? 1 : 0));
    loads.push_back(make<Load>(Load{.action = options.is_revert ? "revert" : "restore", .times = std::pair{at, at}}));
    loads.back()->counts = {
        .inserted = pending.inserts->size(), .updated = pending.updates->size(), .deleted = pending.deletes->size()};
    if (pending.target->is_bystander || !history.settings.journal) continue;
    flush_history(history.oid);
    begin_named_writes(history, *loads.back());
  }
  if (size_of(plan) > 0) write_until_met(workspace, targets, WriteOrder(targets, keys), plan, options.force);

  Vector<Counts> counts;
  for (std::size_t place = 0; place < targets.size(); ++place) {
    counts.push_back(loads[place]->counts);
    if (targets[place].is_bystander) continue;
    advance_sequences(workspace, plan[place], options.dry_run);
    if (targets[place].history->settings.journal) flush_history(targets[place].history->oid);
    end_named_writes(*targets[place].history);
    record_load(*targets[place].history, *loads[place]);
  }
  return counts;
}

void run_dry_if(bool dry_run, Callback<> work) {
  if (!dry_run) return work();
  run_and_undo([&] {
    work();
    ConstraintsSetStmt* all_immediate = makeNode(ConstraintsSetStmt);
    AfterTriggerSetState(all_immediate);
  });
}

}  // namespace zipper
