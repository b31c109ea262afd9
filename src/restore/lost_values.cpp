#include "restore/lost_values.h"

#include "catalog/column_forms.h"
#include "follow/columns.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "records/ledger.h"

namespace zipper {
namespace {

// The columns that were excluded from the history, or did not exist at the target's time.
Names unknown_columns(const Target& target) {
  Names names;
  for (const char* name : target.history->settings.exclude) {
    if (has_column(target.oid, name) && attribute_of(target.oid, name).attgenerated == '\0') names.push_back(name);
  }
  for (const PastColumn& column : target.columns) {
    if (!column.is_ever_known()) names.push_back(column.name);
  }
  return names;
}

// What a change of key leaves as it is in the version h. A trigger may have set a timestamp such as updated_at.
const char* steady_values_sql(const Target& target) {
  Names values;
  for (const PastColumn& column : target.columns) {
    const Oid type = target.history->attribute(target.history->find_column(column.name)->index).atttypid;
    if (!column.is_compared || !column.is_ever_known() || column.was_retyped) continue;
    if (type != TIMESTAMPTZOID && type != TIMESTAMPOID) values.push_back(column_sql("h", column.name));
  }
  return psprintf(R"(ROW(%s)::text COLLATE "C")", join_sql(values, ", ", [](const char* value) { return value; }));
}

// A history is made with its period columns last, and only this release notes when it adds a column.
bool was_added_undated(const Table& history, const PastColumn& column) {
  return history.find_column(column.name)->index > history.find_column(history.settings.end_column)->index &&
         !column.was_retyped && TIMESTAMP_IS_NOBEGIN(column_forms(history, column.name).front().since);
}

// A change in place also fills the versions that are current, so then only a closed one shows that the column existed.
bool had_values_by_then(const Workspace& workspace, const Target& target, const PastColumn& column) {
  const Table& history = *target.history;
  const Settings& settings = history.settings;
  const char* bound = column_sql("h", settings.alters_in_place ? settings.end_column : settings.start_column);
  const std::array<Parameter, 1> at{
      {{history.calendar.type(), history.calendar.to_datum(history.calendar.from_argument(target.at))}}};
  return !workspace
              .first_row(psprintf("SELECT true FROM %s h WHERE %s <= $1 AND num_nonnulls(%s) > 0 LIMIT 1",
                                  target.versions, bound, column_sql("h", column.name)),
                         at)
              .empty();
}

}  // namespace

// A history has no link between two keys. It shows a change of key as one key's last version ending when another's
// first begins, with the same values. That is too little proof to carry a password from one row to the other.
void refuse_lossy_key_change(const Workspace& workspace, const Pending& pending) {
  if (pending.inserts->empty() || pending.deletes->empty()) return;
  const Target& target = *pending.target;
  const Table& history = *target.history;
  const Names unknown = unknown_columns(target);
  if (unknown.empty()) return;
  const auto start = [&](const char* alias) { return column_sql(alias, history.settings.start_column); };
  const auto end = [&](const char* alias) {
    return closed_at_sql(history.calendar, column_sql(alias, history.settings.end_column));
  };
  const Names found = workspace.first_row(psprintf(
      R"(SELECT %1$s, %2$s FROM %3$s g JOIN %4$s h ON %5$s
         WHERE NOT EXISTS (SELECT FROM %4$s k WHERE %6$s AND %7$s = %1$s)
         INTERSECT
         SELECT %8$s, %2$s FROM %9$s g JOIN %4$s h ON %5$s JOIN %10$s s ON %11$s
         WHERE num_nonnulls(%12$s) > 0 AND NOT EXISTS (SELECT FROM %4$s k WHERE %6$s AND %13$s = %8$s))",
      end("h"), steady_values_sql(target), pending.inserts->name(), target.versions, same_key_sql(history, "h", "g"),
      same_key_sql(history, "k", "h"), start("k"), start("h"), pending.deletes->name(), target.table, target.same_key(),
      join_sql(unknown, ", ", [](const char* name) { return column_sql("s", name); }), end("k")));
  if (found.empty()) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("taking back a change of key in table \"%s\" would lose the values of %s", get_rel_name(target.oid),
                 join_names(unknown)),
          errdetail("The row would be deleted and inserted again, and the history lacks those values."),
          errhint("Change the key back with UPDATE first, or pass force => true."));
}

void refuse_blanking_undated(const Workspace& workspace, const Pending& pending) {
  const Target& target = *pending.target;
  for (const PastColumn& column : target.columns) {
    if (!has_name(pending.updated, column.name) || !was_added_undated(*target.history, column)) continue;
    const Names blanked =
        workspace.first_row(psprintf("SELECT true FROM %s g WHERE %s AND num_nulls(%s) > 0 LIMIT 1",
                                     pending.updates->name(), target.sets(column), column_sql("g", column.name)));
    if (blanked.empty() || had_values_by_then(workspace, target, column)) continue;
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("column \"%s\" of table \"%s\" may not have existed at that time", column.name,
               get_rel_name(target.oid)),
        errdetail("The history does not know when it was added, and shows no value in it until then."),
        errhint("Name the other columns in the columns of zipper_restore, or pass force => true to set it to NULL."));
  }
}

// Only such an erase has times: those between which its key may have got a version without a mark of its unknown past.
void refuse_deleting_erased(const Workspace& workspace, const Pending& pending) {
  if (pending.deletes->empty()) return;
  const Target& target = *pending.target;
  const Table& history = *target.history;
  const Ledger ledger(history, SnapshotSelf);
  const auto erase =
      std::ranges::find_if(ledger.loads(), [](const Load* load) { return load->is("erase") && load->times; });
  if (erase == ledger.loads().end()) return;
  const Calendar& calendar = history.calendar;
  const auto [first, last] = *(*erase)->times;
  const Names key = workspace.first_row(
      psprintf("SELECT %s FROM %s g WHERE (SELECT min(%s) FROM %s h WHERE %s) BETWEEN $1 AND $2", target.key_json("g"),
               pending.deletes->name(), column_sql("h", history.settings.start_column), target.versions,
               same_key_sql(history, "h", "g")),
      std::array<Parameter, 2>{
          {{calendar.type(), calendar.to_datum(first)}, {calendar.type(), calendar.to_datum(last)}}});
  if (key.empty()) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("a row of table \"%s\" that would be deleted may have existed at that time", get_rel_name(target.oid)),
          errdetail("Key %s got its first version after an erase by an older release, which did not note its key.",
                    key.front()),
          errhint("Restore the other keys one by one, or pass force => true to delete such rows."));
}

void warn_of_incomplete_rows(const Pending& pending) {
  const Names unknown = pending.inserts->empty() ? Names() : unknown_columns(*pending.target);
  if (unknown.empty()) return;
  ereport(WARNING,
          errmsg("rows of table \"%s\" come back without past values of %s", get_rel_name(pending.target->oid),
                 join_names(unknown)),
          errdetail("Each such column gets its last value in the history, or else its default."));
}

}  // namespace zipper
