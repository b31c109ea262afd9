// A round first tries one statement after another. Say that lines refer to orders, and orders to customers:
//
//   1. delete the rows that nothing refers to    lines, orders, customers    which frees their unique values
//   2. insert                                    customers, orders, lines
//   3. update                                    lines, orders, customers    a trigger's total is then seldom left to
//   set
//   4. delete the rest                           lines, orders, customers    now that nothing refers to them
//
// Tables that refer to each other in a circle share a statement, as PostgreSQL checks foreign keys at its end.
//
// No such order works where a row can go only after its referrers have moved to a row that needs its unique value. If a
// constraint fails, steps 2 to 4 are therefore tried as one statement, with the deletes first. That is not the first
// choice, because a statement's AFTER triggers all fire at its end, and its BEFORE triggers may not touch its rows.
#include "restore/round.h"

#include "pg/attempt.h"
#include "restore/swaps.h"
#include "restore/triggers.h"

namespace zipper {
namespace {

bool may_depend_on_order(const ErrorData& error) {
  constexpr std::array kCodes{ERRCODE_UNIQUE_VIOLATION, ERRCODE_EXCLUSION_VIOLATION, ERRCODE_FOREIGN_KEY_VIOLATION,
                              ERRCODE_RESTRICT_VIOLATION};
  return std::ranges::count(kCodes, error.sqlerrcode) > 0;
}

// A cancel, a deadlock or a lack of resources says nothing about the values.
bool is_about_values(const ErrorData& error) {
  constexpr std::array kCategories{ERRCODE_DATA_EXCEPTION, ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION,
                                   ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION, ERRCODE_PLPGSQL_ERROR};
  return std::ranges::count(kCategories, ERRCODE_TO_CATEGORY(error.sqlerrcode)) > 0;
}

// One try at a round, within a subtransaction.
class Attempt {
 public:
  Attempt(Workspace& workspace, const WriteOrder& order, std::span<const Pending> plan, std::span<Detours> detours)
      : workspace_(workspace), order_(order), detours_(detours), overruled_(workspace.make_rows()) {
    for (const Pending& pending : plan) tables_.push_back({pending, pending.deletes->size()});
  }

  ErrorData* in_steps() {
    return attempt([&] {
      make_way();
      for (const Group& group : order_.groups) insert(group);
      // A table without triggers can only be the one that holds the totals.
      for (const bool has_triggers : {true, false}) {
        for (const Group& group : children_first()) {
          for (const std::size_t place : group) {
            if (order_.has_triggers[place] != has_triggers) continue;
            add_update(place);
            write();
          }
        }
      }
      for (const Group& group : children_first()) {
        for (const std::size_t place : group) add_delete(place, "true");
        write();
      }
    });
  }

  ErrorData* at_once() {
    return attempt([&] {
      make_way();
      for (std::size_t place = 0; place < tables_.size(); ++place) add_delete(place, "true");
      for (std::size_t place = 0; place < tables_.size(); ++place) add_update(place);
      for (std::size_t place = 0; place < tables_.size(); ++place) add_insert(place);
      write();
    });
  }

  // For one that has succeeded. Returns the number of rows written.
  int64 finish(RowSet& overruled) const {
    if (!overruled_.empty()) {
      workspace_.run(psprintf("TABLE %s", overruled_.name()), {},
                     [&](TupleTableSlot* slot) { add_place(overruled, row_of(slot)); });
    }
    overruled_.clear();
    return written_;
  }

  // For one that has failed: the table whose rows were just stepping aside.
  std::optional<std::size_t> stepping_aside;

 private:
  using Group = Vector<std::size_t>;

  struct Progress {
    Pending pending;
    int64 deletes_left;
  };

  struct Part {
    const char* sql;
    int64* rows_left;
  };

  Vector<Group> children_first() const {
    Vector<Group> groups;
    for (const Group& group : order_.groups) groups.push_back(group);
    std::ranges::reverse(groups);
    return groups;
  }

  void make_way() {
    for (const Group& group : children_first()) delete_unreferenced(group);
    for (std::size_t place = 0; place < tables_.size(); ++place) {
      const Pending& pending = tables_[place].pending;
      const Detours& detours = detours_[place];
      stepping_aside = place;
      detours.step_aside(workspace_, pending);
      stepping_aside.reset();
      // The update of all rows that follows passes over these, and so is left to find the overruled ones again.
      detours.update_chains(workspace_, pending, [&](const KeptRows& rows) {
        written_ += workspace_.run(psprintf("WITH w AS (%s) TABLE w", pending.update_sql(rows, detours.columns())));
      });
    }
  }

  void delete_unreferenced(const Group& group) {
    for (const std::size_t place : group) {
      if (tables_[place].deletes_left == 0) continue;
      const char* condition = "true";
      for (const ForeignKey& key : order_.keys) {
        if (key.parent != tables_[place].pending.target->oid || !will_change(key.child)) continue;
        condition = psprintf("%s AND NOT EXISTS (SELECT FROM %s c WHERE %s)", condition, key.child_rows_sql(),
                             key.refers_sql("c", "s"));
      }
      add_delete(place, condition);
    }
    write();
  }

  bool will_change(Oid table) const {
    return std::ranges::any_of(tables_, [&](const Progress& each) {
      return each.pending.target->oid == table && (each.deletes_left > 0 || !each.pending.updates->empty());
    });
  }

  // The insert of a customer may have given it a row of default settings, which is in the way of its own.
  void insert(const Group& group) {
    for (const std::size_t place : group) {
      Progress& table = tables_[place];
      if (table.pending.inserts->empty() || !has_fired_triggers_) continue;
      const Pending again = find_pending(workspace_, *table.pending.target, RowSet());
      again.inserts->clear();
      again.updates->clear();
      table.pending.deletes = again.deletes;
      table.deletes_left = again.deletes->size();
      delete_unreferenced(group);
    }
    for (const std::size_t place : group) {
      add_insert(place);
      has_fired_triggers_ = has_fired_triggers_ || (order_.has_triggers[place] && !parts_.empty());
    }
    write();
  }

  void add_insert(std::size_t place) {
    const Pending& pending = tables_[place].pending;
    if (!pending.inserts->empty()) parts_.push_back({pending.insert_sql(), nullptr});
  }

  void add_update(std::size_t place) {
    const Pending& pending = tables_[place].pending;
    if (pending.updates->empty()) return;
    parts_.push_back({pending.update_sql(*pending.updates, detours_[place].columns()), nullptr});
  }

  void add_delete(std::size_t place, const char* condition) {
    Progress& table = tables_[place];
    if (table.deletes_left > 0) parts_.push_back({table.pending.delete_sql(condition), &table.deletes_left});
  }

  // Runs the parts that were added as one statement. Each runs when its rows are read, and so in their order.
  void write() {
    if (parts_.empty()) return;
    const auto number = [&](const Part& part) { return static_cast<int>(&part - parts_.data()); };
    const char* writes =
        join_sql(parts_, ", ", [&](const Part& part) { return psprintf("w%d AS (%s)", number(part), part.sql); });
    const char* reads = join_sql(parts_, " UNION ALL ",
                                 [&](const Part& part) { return psprintf("SELECT *, %1$d FROM w%1$d", number(part)); });
    workspace_.run(psprintf("WITH %s %s", writes, reads), {}, [&](TupleTableSlot* slot) {
      const Row row = row_of(slot);
      ++written_;
      if (!row.nulls[0]) overruled_.add(slot);
      if (int64* left = parts_[DatumGetInt32(row.values[2])].rows_left) --*left;
    });
    parts_.clear();
  }

  Workspace& workspace_;
  const WriteOrder& order_;
  std::span<Detours> detours_;
  Vector<Progress> tables_;
  Vector<Part> parts_;
  KeptRows& overruled_;
  int64 written_ = 0;
  bool has_fired_triggers_ = false;
};

}  // namespace

WriteOrder::WriteOrder(std::span<const Target> targets, std::span<const ForeignKey> keys) : keys(keys) {
  Vector<Oid> tables;
  for (const Target& target : targets) {
    tables.push_back(target.oid);
    has_triggers.push_back(has_users_triggers(target.oid));
    has_side_effects = has_side_effects || has_triggers.back() || std::ranges::any_of(keys, [&](const ForeignKey& key) {
                         return key.parent == target.oid && (cascades(key.on_delete) || cascades(key.on_update));
                       });
  }
  groups = parents_first(tables, keys);
}

int64 write_round(Workspace& workspace, const WriteOrder& order, std::span<const Pending> plan, RowSet& overruled) {
  Vector<Detours> detours;
  while (detours.size() < plan.size()) detours.push_back({});
  const auto learn_from = [&](const ErrorData& error) {
    for (std::size_t place = 0; place < plan.size(); ++place) {
      if (detours[place].learn_from(error, plan[place])) return true;
    }
    return false;
  };
  for (bool has_detours = false;; has_detours = true) {
    Attempt first(workspace, order, plan, detours);
    ErrorData* error = first.in_steps();
    if (error == nullptr) return first.finish(overruled);
    if (first.stepping_aside && is_about_values(*error)) {
      detours[*first.stepping_aside].give_up_spares();
      continue;
    }
    if (!may_depend_on_order(*error)) ReThrowError(error);

    Attempt second(workspace, order, plan, detours);
    ErrorData* again = second.at_once();
    if (again == nullptr) return second.finish(overruled);
    if (!is_about_values(*again)) ReThrowError(again);
    if (learn_from(*again) || learn_from(*error)) continue;
    if (may_depend_on_order(*again)) error = again;
    if (has_detours && error->hint == nullptr) {
      error->hint = pstrdup("If rows are to swap these values, make the constraint DEFERRABLE.");
    }
    ReThrowError(error);
  }
}

}  // namespace zipper
