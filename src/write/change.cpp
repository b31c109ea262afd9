#include "write/executor_row.h"

namespace zipper {
namespace {

using core::Edit;

void require_changeable(const Table& table, Row old_row, Row new_row) {
  for (const Column& column : table.columns) {
    const bool is_fixed =
        column.kind == ColumnKind::kKey || column.kind == ColumnKind::kPeriod || column.kind == ColumnKind::kSurrogate;
    if (!is_fixed || column.identical(old_row, new_row)) continue;
    if (column.kind == ColumnKind::kKey) table.require_key(new_row);
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot update column \"%s\" of tracked table \"%s\"", column.name, table.name),
            column.kind == ColumnKind::kKey ? errhint("DELETE the old key and INSERT the new one.")
                                            : errhint("zipper keeps it. To change the past, INSERT a row with a start, "
                                                      "or call zipper_retract or zipper_rollback."));
  }
}

// The plan leaves such a row out, unless ON CONFLICT has led to it.
void pass_over(Statement& statement) {
  const Table& table = statement.table();
  if (statement.caller().on_conflict == ONCONFLICT_UPDATE) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("ON CONFLICT DO UPDATE cannot change a version of table \"%s\" that is not current", table.name),
            errhint("A plain INSERT with a start replaces what the key held from then."));
  }
}

// The executor has locked the current version, and will overwrite or delete its row. What is left of that version is
// inserted afterwards, so that a statement which waits for the row follows it to the new version.
ExecutorRow replace_current(Statement& statement, const Leaf& leaf, Row old_row, Row new_row) {
  const Table& table = statement.table();
  KeyHistory& history = history_of(statement, old_row, SnapshotSelf);
  const Observation observation{history.stamp(), new_row ? history.add_row(new_row) : kAbsent, false};
  const bool sets_rank = new_row && !same_values(table.sequence, old_row, new_row);
  if (!history.observe(observation, sets_rank)) return pass_over_outranked(statement, history, new_row);
  const std::span<StoredVersion> versions = history.stored();
  const auto current =
      std::ranges::find(versions, table.period(old_row).end, [](const StoredVersion& v) { return v.period.end; });
  if (current == versions.end()) {
    ereport(ERROR, errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
            errmsg("a trigger closed the version of table \"%s\" that the statement was changing", table.name));
  }
  if (!new_row && statement.query_found_unchanged(*current)) return {};

  Applier::Prepared plan = statement.applier().prepare(history);
  const auto displaced = static_cast<std::int32_t>(current - versions.begin());
  core::Run* heir = run_at(history, observation.at);
  history.reuse_row(displaced, heir);
  ExecutorRow result{new_row ? history.row_for(*heir) : old_row};
  if (new_row && statement.store().is_partitioned_by_end() && &statement.store().route(result.row) != &leaf) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("the new version in table \"%s\" would join a scheduled one in another partition", table.name),
            errhint("Use a plain INSERT."));
  }
  AfterRowWork& after_row = result.after_row;
  after_row.displaced = *current;
  if (new_row) after_row.successor = result.row;
  const Vector<Edit> edits = history.edits();
  check_edits(statement, history, edits, displaced);
  for (const Edit& edit : edits) {
    after_row.depends_on_row = true;
    if (edit.kind == Edit::Kind::kInsert) {
      (edit.run.period.start > observation.at ? after_row.resumed_copy : after_row.closed_copy) = edit;
    } else if (edit.run.version != displaced) {
      statement.applier().perform(plan, edit);
    }
  }
  after_row.plan = plan;
  return result;
}

}  // namespace

ExecutorRow change_row(Statement& statement, Leaf& leaf, Row old_row, Row new_row) {
  const Table& table = statement.table();
  const Period period = table.period(old_row);
  if (!table.is_current(period)) {
    pass_over(statement);
    return {};
  }
  if (new_row) require_changeable(table, old_row, new_row);
  // It is the lock on a key's last version that stands for the key.
  if (!period.is_open()) KeyLock::acquire(statement.store(), old_row).release();
  return replace_current(statement, leaf, old_row, new_row);
}

}  // namespace zipper
