#include "catalog/rights.h"
#include "write/conflict.h"
#include "write/executor_row.h"
#include "write/restored_row.h"

namespace zipper {
namespace {

using core::Edit;

[[noreturn]] void refuse_rewriting_past(const Table& table) {
  ereport(
      ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE), errmsg("permission denied for table %s", table.name),
      errdetail("A row with a closed end, or a start before its key's latest observation, needs the UPDATE right."));
}

// Policies count for each version from the row's time on: even one that stays as it is would show in the result. The
// last one would, whenever it ended, where the row is compared with its overwritten or sequence columns.
void require_access_from(Statement& statement, KeyHistory& history, Time at) {
  const Policies* policies = statement.policies();
  if (policies == nullptr) return;
  const Table& table = statement.table();
  const bool needs_last = !table.overwritten.empty() || !table.sequence.empty();
  if (const std::optional<StoredVersion> last = needs_last ? history.last() : std::nullopt)
    policies->require_access(last->row);
  for (const StoredVersion& version : history.versions_from(at, at)) {
    if (version.period.end > at) policies->require_access(version.row);
  }
}

void require_allowed(Statement& statement, KeyHistory& history, Row row, Time at) {
  if (const Policies* policies = statement.policies()) {
    const bool replaces = std::ranges::any_of(
        history.stored(), [&](const StoredVersion& version) { return version.period.contains(at); });
    policies->require_allowed(statement.writer().with_generated(row), replaces);
  }
}

// The executor checks only a row that it writes.
void check_view_options(const Caller& caller, Leaf& leaf, Row row) {
  if (caller.result == nullptr || caller.result->ri_WithCheckOptions == NIL) return;
  leaf.fill(leaf.write_slot(), row);
  ExecWithCheckOptions(WCO_VIEW_CHECK, caller.result, leaf.write_slot(), caller.estate);
}

// Makes the planned edits. With `uses_executor`, the one that leaves a version in force at `at` is left to the
// executor.
ExecutorRow write_around(Statement& statement, Leaf& leaf, KeyHistory& history, Time at, bool uses_executor) {
  Applier& applier = statement.applier();
  Applier::Prepared plan = applier.prepare(history);
  const core::Run carrier = *run_at(history, at);
  const Vector<Edit> edits = history.edits();
  ExecutorRow result{history.row_for(carrier)};
  check_edits(statement, history, edits);
  require_allowed(statement, history, result.row, at);
  // The executor has chosen the partition, and a BEFORE trigger cannot change that.
  if (!uses_executor || !statement.caller().writes_row ||
      (statement.store().is_partitioned_by_end() && &statement.store().route(result.row) != &leaf))
    check_view_options(statement.caller(), leaf, statement.writer().with_generated(std::exchange(result.row, {})));
  for (const Edit& edit : edits) {
    if (!result.row || edit.kind == Edit::Kind::kRemove || edit.run.period != carrier.period) {
      applier.perform(plan, edit);
    } else if (edit.kind == Edit::Kind::kSet) {
      applier.lift(plan, edit);
    } else {
      continue;
    }
    result.after_row.depends_on_row = true;
  }
  if (result.row) {
    result.after_row.plan = plan;
  } else {
    applier.record(plan);
  }
  return result;
}

ExecutorRow store_as_given(Statement& statement, Leaf& leaf, KeyHistory& history, Row row, bool is_restored) {
  const Table& table = statement.table();
  const Calendar& calendar = table.calendar;
  const Period period = table.period(row);
  if (!may_rewrite_past(table, leaf)) refuse_rewriting_past(table);
  if (period.is_empty()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a closed version in table \"%s\" needs a start before its end", table.name),
            errhint("Leave the end out to write a current version."));
  }
  if (is_restored) {
    statement.evidence().await_records();
  } else {
    calendar.require_writable(calendar.from_datum(row.values[table.end_column]));
    statement.evidence().require_unpruned(period.start);
  }
  require_access_from(statement, history, period.start);
  const StoredVersion* other = find_overlap(history, period);
  // Only a restored version is open here, and is_restored_row() has judged what it overlaps.
  if (other != nullptr && !period.is_open()) {
    if (other->period == period && same_values(table.compared, other->row, row)) return {};
    ereport(ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION),
            errmsg("a closed version overlaps another in table \"%s\"", table.name),
            may_read(table.oid) ? errdetail("Key %s has a version from %s.", table.key.describe(row),
                                            calendar.text(other->period.start))
                                : 0,
            errhint("Leave the end out, and zipper fits the row into the history."));
  }
  history.add_version(row);
  ExecutorRow result = write_around(statement, leaf, history, period.start, true);
  // The dump has the journal too.
  if (is_restored) result.after_row.plan = {};
  return result;
}

ExecutorRow observe_row(Statement& statement, Leaf& leaf, KeyHistory& history, Row row) {
  const Table& table = statement.table();
  const bool dated = !row.nulls[table.start_column];
  const Time at = dated ? table.period(row).start : history.stamp();
  if (dated) {
    table.calendar.require_writable(at);
    statement.evidence().require_unpruned(at);
  }
  require_access_from(statement, history, at);
  if (dated && !may_rewrite_past(table, leaf) && history.is_observed_after(at)) refuse_rewriting_past(table);
  history.consult(statement.applier().journal_lookup());
  if (!history.observe({at, history.add_row(row, true), dated}, true))
    return pass_over_outranked(statement, history, row);
  // A row that has lost may still lend its values to the one that won.
  if (const Policies* policies = history.resolution().outranked.empty() ? nullptr : statement.policies())
    policies->require_allowed(statement.writer().with_generated(row), true);
  const bool changes =
      history.resolution().outranked.empty() && history.plan().outcomes.front().change != core::Change::kUnchanged;
  for (const StoredVersion& version : changes ? std::span<StoredVersion>() : history.stored()) {
    if (version.period.contains(at) && table.is_current(version.period)) statement.note_unchanged(version);
  }
  // A later extract may have dated a deletion back over a row that changed nothing.
  if (run_at(history, at) == nullptr) {
    check_edits(statement, history, history.edits());
    require_allowed(statement, history, row, at);
    statement.applier().apply(history);
    return {};
  }
  return write_around(statement, leaf, history, at, changes);
}

ExecutorRow write(Statement& statement, Leaf& leaf, KeyHistory& history, Row row, bool is_open) {
  const Table& table = statement.table();
  if (std::optional<ExecutorRow> conflict = is_open ? meet_conflict(statement, leaf, history, row) : std::nullopt)
    return *conflict;
  const bool is_restored = is_restored_row(statement, history, row);
  if (!is_restored) require_not_following(table);
  return is_restored || !is_open ? store_as_given(statement, leaf, history, row, is_restored)
                                 : observe_row(statement, leaf, history, row);
}

// An observation after all else that is known of its key is sure to make a current version, unless it has a rank.
KeyLock lock_key(Statement& statement, Row row, bool is_open) {
  const Table& table = statement.table();
  const Caller& caller = statement.caller();
  const bool only_looks = is_open && caller.on_conflict == ONCONFLICT_NOTHING && !caller.conflicts_on_start;
  Time from = kDawn;
  if (is_open && table.sequence.empty())
    from = row.nulls[table.start_column] ? table.calendar.clock() : table.period(row).start;
  KeyLock lock = KeyLock::acquire(statement.store(), row, !only_looks, from);
  if (!lock.has_passed_over_past()) return lock;
  statement.evidence().refresh();
  if (statement.evidence().has_nothing_after(row, from)) return lock;
  lock.release();
  return KeyLock::acquire(statement.store(), row, !only_looks);
}

bool leaves_open_version(const KeyHistory& history, const KeyLock& lock) {
  if (!history.has_plan()) return lock.current().has_value();
  return !history.runs().empty() && history.runs().back().period.is_open();
}

}  // namespace

bool may_rewrite_past(const Table& table, const Leaf& leaf) {
  return has_right(table.oid, ACL_UPDATE) || has_right(RelationGetRelid(leaf.relation()), ACL_UPDATE);
}

ExecutorRow insert_row(Statement& statement, Leaf& leaf, Row row) {
  const Table& table = statement.table();
  table.require_key(row);
  const bool is_open = table.calendar.read_end(row.values[table.end_column], row.nulls[table.end_column]) == kNever;
  KeyLock lock = lock_key(statement, row, is_open);
  KeyHistory& history = history_of(statement, row, lock.is_new_key() ? nullptr : SnapshotSelf);
  if (lock.current()) history.know_current(*lock.current());
  if (const std::optional<Time> from = lock.absent_from()) history.know_versions({}, *from);

  ExecutorRow result = write(statement, leaf, history, row, is_open);
  if (!leaves_open_version(history, lock)) KeyLock::note_closed_key(statement.store());
  if (!result.row || result.after_row.must_conflict) lock.release();
  result.after_row.lock = lock;
  return result;
}

}  // namespace zipper
