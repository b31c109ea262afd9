#include "restore/pending.h"

#include "read/key_sql.h"

namespace zipper {
namespace {

constexpr const char* kReturnNothing = "RETURNING NULL::oid, NULL::tid";

// After the live row's place.
enum PendingColumn : std::uint8_t { kIsDelete = 2, kGoal, kSets };

const char* pending_sql(const Target& target) {
  const char* is_missing = "s.tableoid IS NULL";
  const char* goal =
      target.goal_sql(R"(g."zipper goal")", [](const char* name) { return column_sql("g", name); },
                      [&](const PastColumn& column) {
                        return psprintf("CASE WHEN %s THEN %s ELSE %s END", is_missing, target.sets(column),
                                        column.can_be_updated ? target.differs(column) : "false");
                      },
                      [&](const PastColumn& column) { return target.wanted(column); });
  const char* is_absent = Target::goal_is(kAbsentRow);
  return psprintf(R"(SELECT %1$s, %2$s AS "zipper is delete", %3$s FROM %4$s g LEFT JOIN %5$s s ON %6$s
                     WHERE CASE WHEN %7$s THEN %8$s ELSE %2$s OR %9$s END)",
                  place_sql("s"), is_absent, goal, target.goals, target.table, target.same_key(), is_missing,
                  Target::goal_is(kPresent), target.differs());
}

}  // namespace

Pending find_pending(Workspace& workspace, const Target& target, const RowSet& overruled) {
  Pending pending{&target, &workspace.make_rows(), &workspace.make_rows(), &workspace.make_rows(), {}};
  if (target.goals == nullptr) return pending;
  bool* is_updated = make_array<bool>(target.columns.size());
  workspace.run(pending_sql(target), target.parameters, [&](TupleTableSlot* slot) {
    const Row row = row_of(slot);
    if (row.nulls[0]) return pending.inserts->add(slot);
    if (DatumGetBool(row.values[kIsDelete])) return pending.deletes->add(slot);
    if (has_place(overruled, row)) return;
    pending.updates->add(slot);
    const std::span<Datum> sets = elements_of(row.values[kSets]);
    for (std::size_t place = 0; place < sets.size(); ++place) is_updated[place] |= DatumGetBool(sets[place]);
  });
  for (std::size_t place = 0; place < target.columns.size(); ++place) {
    if (is_updated[place]) pending.updated.push_back(target.columns[place].name);
  }
  return pending;
}

void Pending::clear() const {
  for (KeptRows* rows : {inserts, updates, deletes}) rows->clear();
}

// A column that the past does not know gets the value that the row last had, which is how it is left alone.
const char* Pending::insert_sql() const {
  const Table& history = *target->history;
  Names names;
  Names values;
  for (const char* name : history.settings.key) {
    if (attribute_of(target->oid, name).attgenerated != '\0') continue;
    names.push_back(name);
    values.push_back(column_sql("g", name));
  }
  for (const PastColumn& column : target->columns) {
    names.push_back(column.name);
    values.push_back(
        psprintf("CASE WHEN %1$s THEN %2$s ELSE coalesce((SELECT %3$s FROM %4$s l WHERE %5$s ORDER BY %6$s DESC LIMIT "
                 "1), %7$s) END",
                 target->sets(column), column_sql("g", column.name), column_sql("l", column.name), target->versions,
                 same_key_sql(history, "l", "g"), column_sql("l", history.settings.end_column), column.default_value));
  }
  return psprintf(R"(INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE
                     SELECT %3$s FROM %4$s g WHERE NOT EXISTS (SELECT FROM %1$s s WHERE %5$s) %6$s)",
                  target->table, join_names(names), join_sql(values, ", ", [](const char* value) { return value; }),
                  inserts->name(), target->same_key(), kReturnNothing);
}

const char* Pending::update_sql(const KeptRows& rows, const Names& detoured) const {
  Names assignments;
  for (const PastColumn& column : target->columns) {
    const bool is_detoured = has_name(detoured, column.name);
    if (!is_detoured && !has_name(updated, column.name)) continue;
    assignments.push_back(psprintf("%s = %s", quote_identifier(column.name),
                                   is_detoured ? column_sql("g", column.name) : target->wanted(column)));
  }
  return psprintf(R"(UPDATE %1$s s SET %2$s FROM %3$s g WHERE %4$s AND %5$s
                     RETURNING CASE WHEN %6$s THEN s.tableoid END, s.ctid)",
                  target->table, join_sql(assignments, ", ", [](const char* each) { return each; }), rows.name(),
                  target->same_key(), detoured.empty() ? target->differs() : "true", target->differs());
}

const char* Pending::delete_sql(const char* condition) const {
  return psprintf("DELETE FROM %s s USING %s g WHERE %s AND %s %s", target->table, deletes->name(), target->same_key(),
                  condition, kReturnNothing);
}

}  // namespace zipper
