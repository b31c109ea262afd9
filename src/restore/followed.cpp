// zipper_restore of a followed table, and zipper_restore_all.
#include "catalog/key_json.h"
#include "catalog/stamp.h"
#include "evidence/gaps.h"
#include "pg/attempt.h"
#include "read/tables.h"
#include "restore/goals.h"
#include "restore/planner.h"
#include "restore/related.h"
#include "restore/restore.h"
#include "restore/triggers.h"

namespace zipper {
namespace {

void tell_of_unknown_columns(const Workspace& workspace, const Target& target) {
  Names unknown;
  for (const PastColumn& column : target.columns) {
    if (!column.is_compared || target.goals == nullptr) continue;
    if (!column.is_ever_known()) {
      unknown.push_back(column.name);
    } else if (column.was_retyped) {
      warn_of_misfits(workspace, target, column, psprintf("NOT %s", target.sets(column)));
    }
  }
  if (unknown.empty()) return;
  ereport(NOTICE, errmsg("left alone in table \"%s\": %s", get_rel_name(target.oid), join_names(unknown)),
          errdetail("The history has no values of that time for those columns."));
}

// When the first restore of the history to this time began, if there was one.
std::optional<TimestampTz> restored_since(const Table& history, TimestampTz at) {
  const Ledger ledger(history, SnapshotSelf);
  for (const Load* load : ledger.loads()) {
    if (load->is("restore") && load->times && load->times->first == history.calendar.from_argument(at)) {
      return std::min(load->started_at, provisional_time());
    }
  }
  return std::nullopt;
}

// Tables may be restored one by one. The triggers of a later one must not add to the totals that an earlier one got
// back.
void add_bystanders(Workspace& workspace, Vector<Target>& targets) {
  if (std::ranges::none_of(targets, has_users_triggers, &Target::oid)) return;
  const TimestampTz at = targets.front().at;
  for (const Followed& followed : all_followed()) {
    if (std::ranges::count(targets, followed.source, &Target::oid) > 0) continue;
    const Table* history = peek_table(followed.history);
    const std::optional<TimestampTz> since = history != nullptr ? restored_since(*history, at) : std::nullopt;
    if (!since || !may_restore(*history) || find_open_gap(history->oid)) continue;
    if (history->calendar.from_argument(at) < pruned_before(*history)) continue;
    targets.push_back({lock_followed(followed.source, RowExclusiveLock), at});
    workspace.refresh();
    keep_restored_rows(workspace, targets.back(), *since);
  }
}

// Returns the counts of the targets, in their order.
Vector<Counts> write(Workspace& workspace, Vector<Target> targets, const RestoreOptions& options) {
  for (const Target& target : targets) tell_of_unknown_columns(workspace, target);
  add_bystanders(workspace, targets);
  lock_goals(workspace, targets);
  if (options.related) aim_against_new_rows(workspace, targets);
  Vector<Counts> counts;
  ErrorData* error =
      attempt([&] { counts = meet_goals(workspace, targets, {.dry_run = options.dry_run, .force = options.force}); });
  if (error == nullptr) return counts;
  const bool is_reference =
      error->sqlerrcode == ERRCODE_FOREIGN_KEY_VIOLATION || error->sqlerrcode == ERRCODE_RESTRICT_VIOLATION;
  if (is_reference && error->hint == nullptr) {
    error->hint = pstrdup("zipper_restore_all restores the tables of a foreign key together, if both are followed.");
  }
  ReThrowError(error);
}

void aim_at_key(Workspace& workspace, Vector<Target>& targets, Datum key, const Names* columns, bool related) {
  const Table& history = *targets.front().history;
  KeptRows& keys = workspace.make_rows();
  keys.add(history.descriptor, parse_key(history, key));
  const Vector<KeptRows*> found = related ? find_related(workspace, targets, keys) : Vector<KeptRows*>();
  // A key that did not exist then has no version to be found.
  aim_at_past(workspace, targets.front(), found.empty() || found.front()->empty() ? &keys : found.front(), columns);
  for (std::size_t place = 1; place < found.size(); ++place) {
    if (!found[place]->empty()) aim_at_past(workspace, targets[place], found[place], nullptr);
  }
  targets.erase_if([](const Target& target) { return target.goals == nullptr; });
}

}  // namespace

Counts restore_followed(Oid table, TimestampTz at, std::optional<Datum> key, const RestoreOptions& options) {
  Counts total;
  run_dry_if(options.dry_run, [&] {
    const Table& history = lock_followed(table, key ? RowExclusiveLock : ShareRowExclusiveLock);
    const Names listed = options.columns != nullptr ? restorable_columns(history, options.columns) : Names();
    const Names* columns = options.columns != nullptr ? &listed : nullptr;
    Vector<Target> targets;
    targets.push_back({history, at});
    Workspace workspace;
    if (key) {
      aim_at_key(workspace, targets, *key, columns, options.related);
    } else {
      targets.front().is_locked = true;
      aim_at_past(workspace, targets.front(), nullptr, columns);
    }
    for (const Counts& counts : write(workspace, targets, options)) {
      total.inserted += counts.inserted;
      total.updated += counts.updated;
      total.deleted += counts.deleted;
    }
    workspace.close();
  });
  return total;
}

void restore_all(std::span<const Oid> tables, TimestampTz at, const RestoreOptions& options, const ResultRows& result) {
  if (tables.empty()) return;
  Vector<Target> targets;
  Vector<Counts> counts;
  run_dry_if(options.dry_run, [&] {
    for (const Oid table : tables) targets.push_back({lock_followed(table, ShareRowExclusiveLock), at});
    Workspace workspace;
    for (Target& target : targets) {
      target.is_locked = true;
      aim_at_past(workspace, target, nullptr, nullptr);
    }
    counts = write(workspace, targets, options);
    workspace.close();
  });
  for (std::size_t place = 0; place < tables.size(); ++place) {
    result.add({not_null(ObjectIdGetDatum(tables[place])), bigint_value(counts[place].inserted),
                bigint_value(counts[place].updated), bigint_value(counts[place].deleted)});
  }
}

}  // namespace zipper
