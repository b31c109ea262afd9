// A revert's goals are the other way round from what its transaction did, and say nothing of the rest:
//
//   the transaction                  its goal              is in conflict if a later one
//   inserted a row                   absent                changed or deleted that row, or refers to it
//   changed the price from 5 to 9    values: price = 5     changed that price, or deleted the row
//   deleted a row                    present               inserted that key
#include "catalog/rights.h"
#include "evidence/gaps.h"
#include "pg/attempt.h"
#include "read/changes.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "read/tables.h"
#include "read/transactions.h"
#include "restore/goals.h"
#include "restore/own_changes.h"
#include "restore/planner.h"
#include "restore/restore.h"

namespace zipper {
namespace {

// For changes_between_sql().
std::array<Parameter, 2> bounds_of(const Table& history, TimestampTz at) {
  const Calendar& calendar = history.calendar;
  const Time time = calendar.time_of(at);
  return {{{calendar.type(), calendar.to_datum(time + -1)}, {calendar.type(), calendar.to_datum(time)}}};
}

// The caller need not be able to read the history. A revert that left such a table out would be wrong.
bool has_changes(const Workspace& workspace, const Table& history, TimestampTz at) {
  Names found;
  as_owner_of(history.oid, [&] {
    found = workspace.first_row(psprintf("SELECT true %s", changes_between_sql(history)), bounds_of(history, at));
  });
  return !found.empty();
}

bool is_pruned(const Table& history, TimestampTz at) {
  return history.calendar.time_of(at) <= changes_pruned_until(history, at);
}

// Why the history cannot tell what the transaction did to its table, or nullptr if it can.
const char* find_blind_spot(const Table& history, TimestampTz at, bool is_changed) {
  if (is_changed && !keeps_transactions(history)) return "Its times are too coarse to tell transactions apart.";
  if (is_pruned(history, at)) return "That time was pruned from it.";
  const auto holds = [&](const auto& gap) { return gap.since <= at && at < gap.until; };
  return std::ranges::any_of(list_gaps(history.oid), holds) ? "It has a gap at that time." : nullptr;
}

const char* time_text(TimestampTz at) {
  return DatumGetCString(DirectFunctionCall1(timestamptz_out, TimestampTzGetDatum(at)));
}

// In the order of their OIDs, so that two reverts lock alike.
Vector<Oid> find_changed_tables(Workspace& workspace, TimestampTz at, bool force) {
  Vector<Oid> tables;
  const Table* first = nullptr;
  bool was_followed = false;
  for (const Followed& followed : all_followed()) {
    const Table* history = find_table(followed.history, AccessShareLock);
    if (history == nullptr) continue;
    workspace.refresh();
    first = first != nullptr ? first : history;
    was_followed = was_followed || complete_since(*history).value_or(DT_NOEND) <= at;
    const bool is_changed =
        history->calendar.time_of(at) > pruned_before(*history) && has_changes(workspace, *history, at);
    if (is_changed && keeps_transactions(*history)) {
      tables.push_back(followed.source);
      continue;
    }
    const char* reason = force ? nullptr : find_blind_spot(*history, at, is_changed);
    if (reason == nullptr || !has_right(followed.source, ACL_INSERT | ACL_UPDATE | ACL_DELETE)) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the history of table \"%s\" cannot tell what changed at %s", get_rel_name(followed.source),
                   time_text(at)),
            errdetail_internal("%s", reason), errhint("Pass force => true to revert the changes of the other tables."));
  }
  std::ranges::sort(tables);
  if (!tables.empty()) return tables;
  for_each_table(Access::kReadRows, [&](const Table& table) {
    if (table.settings.stream != nullptr && !is_pruned(table, at) && has_changes(workspace, table, at))
      require_not_following(table);
  });
  if (!was_followed && first != nullptr) require_complete(*first, first->calendar.time_of(at - 1));
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("no transaction changed a followed table at %s", time_text(at)),
          errdetail("Only followed tables keep commit times. A tracked table has zipper_undo instead."),
          errhint("zipper_transactions lists their times, which must be given to the microsecond."));
}

// An ignored column can change without a version, so the history cannot tell who changed it. It stays as it is.
void aim_at_reverse(Workspace& workspace, Target& target, TimestampTz at) {
  const Table& history = *target.history;
  const auto is_missing = [&](const char* alias) {
    return psprintf("%s IS NULL", column_sql(alias, history.settings.start_column));
  };
  const char* goal = target.goal_sql(
      psprintf("CASE WHEN %s THEN %s WHEN %s THEN %s ELSE %s END", is_missing("o"), kAbsentRow, is_missing("n"),
               kPresent, kValues),
      [](const char* name) { return psprintf("coalesce(%s, %s)", column_sql("o", name), column_sql("n", name)); },
      [&](const PastColumn& column) {
        return psprintf("%s AND (%s OR %s)", column.is_known, is_missing("n"),
                        column.is_compared ? changed_between_sql(history, column.name, "o", "n") : "false");
      },
      [](const PastColumn& column) { return column.value; });
  const char* misfits = join_sql(target.columns, ", ", [&](const PastColumn& column) -> const char* {
    if (!column.was_retyped) return "false";
    return psprintf("NOT (%s) AND (%s OR %s)", column.is_known, is_missing("n"),
                    changed_between_sql(history, column.name, "o", "n"));
  });
  const KeptRows& goals =
      workspace.keep(psprintf(R"(SELECT %s, ARRAY[%s]::boolean[] AS "zipper misfits"
                  %s AND %s)",
                              goal, misfits, changes_between_sql(history), is_unerased_sql(workspace, target, "n")),
                     bounds_of(history, at));
  if (goals.empty()) return;
  target.goals = goals.name();
  target.parameters.push_back(bounds_of(history, at).front());
  for (const PastColumn& column : target.columns) {
    if (!column.was_retyped) continue;
    const int number = static_cast<int>(&column - target.columns.data()) + 1;
    warn_of_misfits(workspace, target, column, psprintf(R"(g."zipper misfits"[%d])", number));
  }
}

// Each version a of the key that ended after the transaction is compared with its successor b.
void refuse_conflicts(const Workspace& workspace, const Target& target, TimestampTz at) {
  const Table& history = *target.history;
  const char* start = quote_identifier(history.settings.start_column);
  const char* end = quote_identifier(history.settings.end_column);
  const char* or_open = history.calendar.open_end().isnull ? psprintf("OR b.%s IS NULL", end) : "";
  const char* changed = psprintf(
      "array_to_string(ARRAY[%s]::text[], ', ')", join_sql(target.columns, ", ", [&](const PastColumn& column) {
        return psprintf("CASE WHEN (%s OR %s) AND %s THEN %s END", target.sets(column), Target::goal_is(kAbsentRow),
                        changed_between_sql(history, column.name, "a", "b"),
                        quote_literal_cstr(quote_identifier(column.name)));
      }));
  const Names conflict = workspace.first_row(
      psprintf(R"sql(SELECT * FROM (
                    SELECT a.%2$s::timestamptz, %3$s,
                           CASE WHEN b.%1$s IS DISTINCT FROM a.%2$s THEN 'deleted the row'
                                ELSE 'changed ' || nullif(%4$s, '') END
                    FROM %5$s g JOIN %6$s a ON %7$s AND a.%2$s > $2 AND NOT %8$s
                      LEFT JOIN LATERAL (SELECT * FROM %6$s b WHERE %9$s AND (b.%2$s > a.%2$s %10$s)
                                         ORDER BY b.%2$s LIMIT 1) b ON true
                    WHERE NOT %11$s AND (%12$s OR true = ANY (g."zipper sets"))
                    UNION ALL
                    SELECT a.%1$s::timestamptz, %3$s, 'inserted the row'
                    FROM %5$s g JOIN %6$s a ON %7$s AND a.%1$s > $2 WHERE %11$s) c (at, key, change)
                  WHERE change IS NOT NULL ORDER BY at, key)sql",
               start, end, target.key_json("g"), changed, target.goals, target.versions,
               same_key_sql(history, "a", "g"), is_current_sql("a"), same_key_sql(history, "b", "g"), or_open,
               Target::goal_is(kPresent), Target::goal_is(kAbsentRow)),
      bounds_of(history, at));
  if (conflict.empty()) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the later transaction at %s changed the same values in table \"%s\"", conflict[0],
                 get_rel_name(target.oid)),
          errdetail("It %s of key %s.", conflict[2], conflict[1]),
          errhint("zipper_transaction shows what it changed. Pass force => true to revert all the same."));
}

}  // namespace

void revert(TimestampTz at, const RestoreOptions& options, const ResultRows& result) {
  run_dry_if(options.dry_run, [&] {
    Workspace workspace;
    Vector<Target> targets;
    for (const Oid table : find_changed_tables(workspace, at, options.force)) {
      targets.push_back({lock_followed(table, RowExclusiveLock), at - 1});
    }
    workspace.refresh();
    for (Target& target : targets) aim_at_reverse(workspace, target, at);
    lock_goals(workspace, targets);
    const auto check = [&] {
      for (const Target& target : targets) {
        if (!options.force && target.goals != nullptr) refuse_conflicts(workspace, target, at);
      }
    };
    check();
    Vector<Target> written;
    for (const Target& target : targets) written.push_back(target);
    aim_against_new_rows(workspace, written);
    list_own_changes(workspace, result, [&] {
      ErrorData* error = attempt([&] {
        meet_goals(workspace, written, {.dry_run = options.dry_run, .force = options.force, .is_revert = true});
      });
      if (error == nullptr) return;
      // No lock keeps others from inserting a key that is to come back.
      if (error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION) workspace.at_present(check);
      ReThrowError(error);
    });
    workspace.close();
  });
}

}  // namespace zipper
