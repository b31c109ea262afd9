#include "restore/goals.h"

#include "follow/unknown_past.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "restore/own_changes.h"
#include "restore/triggers.h"

namespace zipper {
namespace {

const char* is_among_sql(const Target& target, const char* alias, const char* rows, const char* condition = "true") {
  return psprintf("EXISTS (SELECT FROM %s k WHERE %s AND %s)", rows, same_key_sql(*target.history, "k", alias),
                  condition);
}

const char* past_rows_sql(const Target& target, const char* goal, const Names* columns, const char* condition) {
  const char* list = target.goal_sql(
      goal, [](const char* name) { return column_sql("o", name); },
      [&](const PastColumn& column) {
        return columns == nullptr || has_name(*columns, column.name) ? column.is_known : "false";
      },
      [](const PastColumn& column) { return column.value; });
  return psprintf("SELECT %s FROM %s o WHERE %s AND %s", list, target.versions, in_force_sql("o", "$1"), condition);
}

// For the row s.
const char* absence_sql(const Target& target) {
  return target.goal_sql(
      kAbsentRow, [](const char* name) { return column_sql("s", name); },
      [](const PastColumn& /*column*/) { return "false"; },
      [](const PastColumn& column) { return psprintf("NULL::%s", column.type); });
}

// A row that the history lacks, as after an erase, could not be brought back.
const char* new_rows_sql(Workspace& workspace, const Target& target, const char* condition) {
  return psprintf("SELECT %s FROM %s s WHERE %s AND NOT %s AND %s AND %s", absence_sql(target), target.table, condition,
                  is_among_sql(target, "s", target.versions, in_force_sql("k", "$1")),
                  is_among_sql(target, "s", target.versions), is_unerased_sql(workspace, target, "s"));
}

}  // namespace

void aim_at_past(Workspace& workspace, Target& target, const KeptRows* keys, const Names* columns) {
  const auto is_wanted = [&](const char* alias) {
    return keys != nullptr ? is_among_sql(target, alias, keys->name()) : "true";
  };
  target.parameters.push_back(time_parameter(target.at));
  if (columns == nullptr) {
    target.goals = psprintf("(%s UNION ALL %s)", past_rows_sql(target, kPresent, nullptr, is_wanted("o")),
                            new_rows_sql(workspace, target, is_wanted("s")));
    return;
  }
  for (PastColumn& column : target.columns) column.is_compared = has_name(*columns, column.name);
  target.goals = psprintf("(%s)", past_rows_sql(target, kValues, columns, is_wanted("o")));
}

void keep_restored_rows(Workspace& workspace, Target& target, TimestampTz since) {
  const char* was_written = is_among_sql(
      target, "o", target.versions,
      psprintf("%s >= $2 AND NOT %s", column_sql("k", target.history->settings.start_column), in_force_sql("k", "$1")));
  const KeptRows& goals = workspace.keep(
      psprintf("SELECT g.* FROM (%s) g, %s s WHERE %s AND NOT (%s) FOR NO KEY UPDATE OF s",
               past_rows_sql(target, kValues, nullptr, was_written), target.table, target.same_key(), target.differs()),
      std::array{time_parameter(target.at), time_parameter(since)});
  target.goals = goals.empty() ? nullptr : goals.name();
  target.is_bystander = true;
}

void aim_against_new_rows(Workspace& workspace, std::span<Target> targets) {
  if (std::ranges::none_of(targets, has_users_triggers, &Target::oid)) return;
  for (Target& target : targets) {
    if (target.goals == nullptr || target.is_bystander) continue;
    const Table& history = *target.history;
    target.parameters.push_back({history.calendar.type(), history.calendar.to_datum(before_own_writes(history))});
    const char* before = psprintf("$%zu", target.parameters.size());
    const char* is_new = psprintf(
        "%s AND %s > %s AND NOT %s AND %s", is_current_sql("s"), column_sql("s", history.settings.start_column), before,
        is_among_sql(target, "s", target.versions, in_force_sql("k", before)), is_unerased_sql(workspace, target, "s"));
    const KeptRows& earlier = workspace.keep(
        psprintf("SELECT %s FROM %s s WHERE %s", join_names(history.settings.key), target.versions, is_new),
        target.parameters);
    const char* own = target.goal_sql(R"(g."zipper goal")", [](const char* name) { return column_sql("g", name); },
                                      [&](const PastColumn& column) { return target.sets(column); },
                                      [](const PastColumn& column) { return column_sql("g", column.name); });
    target.goals =
        psprintf("(SELECT %s FROM %s g UNION ALL SELECT %s FROM %s s WHERE %s AND NOT %s AND NOT %s)", own,
                 target.goals, absence_sql(target), target.versions, is_new, is_among_sql(target, "s", target.goals),
                 earlier.empty() ? "false" : is_among_sql(target, "s", earlier.name()));
  }
}

void warn_of_misfits(const Workspace& workspace, const Target& target, const PastColumn& column,
                     const char* condition) {
  const Names key = workspace.first_row(psprintf("SELECT %s FROM %s g WHERE NOT %s AND %s", target.key_json("g"),
                                                 target.goals, Target::goal_is(kAbsentRow), condition),
                                        target.parameters);
  if (key.empty()) return;
  ereport(WARNING,
          errmsg("column \"%s\" of table \"%s\" is not restored in all rows", column.name, get_rel_name(target.oid)),
          errdetail("It has been retyped since, and the past value of key %s does not carry over.", key.front()));
}

const char* is_unerased_sql(Workspace& workspace, const Target& target, const char* alias) {
  const Table& history = *target.history;
  KeptRows& keys = workspace.make_rows();
  for_each_unknown_past(history, [&](Row key) { keys.add(history.descriptor, key); });
  if (keys.empty()) return "true";
  const char* has_begun = psprintf("%s <= $1", column_sql("k", history.settings.start_column));
  return psprintf("(NOT %s OR %s)", is_among_sql(target, alias, keys.name()),
                  is_among_sql(target, alias, target.versions, has_begun));
}

}  // namespace zipper
