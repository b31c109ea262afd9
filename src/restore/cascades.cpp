// A search along the foreign keys, which starts from the planned deletes and from updates of referenced columns:
//
//   customers 7 ──CASCADE──> orders 70, 71 ──CASCADE──> notes 5
//   is to be deleted         have a history: go on      has none: refuse
//
// Rows that the plan itself deletes, or points elsewhere, are passed over.
#include "restore/cascades.h"

#include "catalog/followed.h"
#include "evidence/gaps.h"
#include "read/in_force.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

bool share_name(const Names& left, const Names& right) {
  return std::ranges::any_of(left, [&](const char* name) { return has_name(right, name); });
}

class CascadeSearch {
 public:
  CascadeSearch(std::span<const Pending> plan, std::span<const ForeignKey> keys, Workspace& workspace, bool is_revert)
      : plan_(plan), keys_(keys), workspace_(workspace), is_revert_(is_revert) {
    while (seen_.size() < 2 * keys.size()) seen_.push_back({});
  }

  void run() {
    for (const Pending& pending : plan_) {
      for (const ForeignKey& key : keys_) {
        if (key.parent == pending.target->oid) start_from(pending, key);
      }
    }
    while (!losses_.empty()) {
      CHECK_FOR_INTERRUPTS();
      const Loss loss = losses_.back();
      losses_.truncate(losses_.size() - 1);
      // The lost rows are locked by now, so this sees all that will ever refer to them.
      workspace_.at_present([&] { follow(loss); });
      loss.rows->clear();
    }
  }

 private:
  // Rows of the key's parent that are deleted, or get other values in the referenced columns. They have those columns.
  struct Loss {
    const ForeignKey* key;
    KeptRows* rows;
    bool is_delete;

    char action() const { return is_delete ? key->on_delete : key->on_update; }
  };

  // `rows` is the FROM and WHERE of the rows s.
  void add_loss(const ForeignKey& key, bool is_delete, const char* rows) {
    Loss loss{&key, nullptr, is_delete};
    if (!is_revert_ && !cascades(loss.action())) return;
    const char* columns = join_sql(key.parent_columns(), ", ", [](const char* name) { return column_sql("s", name); });
    loss.rows = &workspace_.keep_unseen(psprintf("SELECT %s, %s %s FOR UPDATE OF s", place_sql("s"), columns, rows), {},
                                        seen_[2 * (&key - keys_.data()) + (is_delete ? 1 : 0)]);
    if (!loss.rows->empty()) losses_.push_back(loss);
  }

  static const char* sets_any_sql(const Target& target, const Names& columns) {
    Names conditions;
    for (const PastColumn& column : target.columns) {
      if (has_name(columns, column.name)) conditions.push_back(target.sets(column));
    }
    return psprintf("(%s)", join_sql(conditions, " OR ", [](const char* condition) { return condition; }));
  }

  void start_from(const Pending& pending, const ForeignKey& key) {
    const Target& target = *pending.target;
    const auto live = [&](const KeptRows& goals, const char* condition) {
      return psprintf("FROM %s s, %s g WHERE %s AND %s", target.table, goals.name(), target.same_key(), condition);
    };
    if (!pending.deletes->empty()) add_loss(key, true, live(*pending.deletes, "true"));
    if (share_name(pending.updated, key.parent_columns())) {
      add_loss(key, false, live(*pending.updates, sets_any_sql(target, key.parent_columns())));
    }
  }

  // The FROM and WHERE of the rows s that would still refer to the lost rows r.
  const char* referrers_sql(const Loss& loss) const {
    const ForeignKey& key = *loss.key;
    const char* rows =
        psprintf("FROM %s s, %s r WHERE %s", key.child_rows_sql(), loss.rows->name(), key.refers_sql("s", "r"));
    for (const Pending& pending : plan_) {
      const Target& target = *pending.target;
      if (target.oid != key.child) continue;
      const auto pass_over = [&](const KeptRows& goals, const char* condition) {
        rows = psprintf("%s AND NOT EXISTS (SELECT FROM %s g WHERE %s AND %s)", rows, goals.name(), target.same_key(),
                        condition);
      };
      if (!pending.deletes->empty()) pass_over(*pending.deletes, "true");
      if (share_name(pending.updated, key.child_columns())) {
        pass_over(*pending.updates, sets_any_sql(target, key.child_columns()));
      }
    }
    return rows;
  }

  void follow(const Loss& loss) {
    const ForeignKey& key = *loss.key;
    const char* referrers = referrers_sql(loss);
    Names found;
    as_owner_of(key.child_relation, [&] { found = workspace_.first_row(psprintf("SELECT true %s", referrers)); });
    if (found.empty()) return;
    const Table* history = find_table(history_or_self(key.child), AccessShareLock);
    if (history != nullptr && is_revert_) refuse_later_referrer(loss, *history, referrers);
    if (!cascades(loss.action())) return;
    if (history == nullptr || find_open_gap(history->oid)) refuse_cascade(key);
    if (history->follows == key.child) refuse_erased_referrer(key, *history, referrers);

    const bool deletes = loss.is_delete && key.on_delete == FKCONSTR_ACTION_CASCADE;
    as_owner_of(key.child_relation, [&] {
      for (const ForeignKey& next : keys_) {
        if (next.parent != key.child) continue;
        if (deletes || share_name(next.parent_columns(), key.child_columns())) add_loss(next, deletes, referrers);
      }
    });
  }

  [[noreturn]] static void refuse_cascade(const ForeignKey& key) {
    ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
            errmsg("the change would cascade into table \"%s\", which has no history", get_rel_name(key.child)),
            errdetail("Constraint \"%s\" would delete or change its rows that refer to \"%s\", for good.", key.name,
                      get_rel_name(key.parent)),
            errhint("Call zipper_follow on that table first, or pass force => true."));
  }

  // A row has no version from an erase until its next write.
  void refuse_erased_referrer(const ForeignKey& key, const Table& history, const char* referrers) {
    const char* columns = join_sql(history.settings.key, ", ", [](const char* name) { return column_sql("s", name); });
    KeptRows* keys = nullptr;
    as_owner_of(key.child_relation, [&] { keys = &workspace_.keep(psprintf("SELECT %s %s", columns, referrers)); });
    if (keys->empty()) return;
    Names found;
    as_owner_of(history.oid, [&] {
      found = workspace_.first_row(psprintf("SELECT true FROM %s s WHERE NOT EXISTS (SELECT FROM %s h WHERE %s AND %s)",
                                            keys->name(), qualified_name(history.oid), same_key_sql(history, "s", "h"),
                                            is_current_sql("h")));
    });
    keys->clear();
    if (found.empty()) return;
    ereport(
        ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
        errmsg("the change would cascade into a row of table \"%s\" whose history was erased", get_rel_name(key.child)),
        errdetail("Constraint \"%s\" would delete or change that row, for good.", key.name),
        errhint("Call zipper_repair on that table first, or pass force => true."));
  }

  // The transaction is the first in which one of those rows had the reference.
  [[noreturn]] void refuse_later_referrer(const Loss& loss, const Table& history, const char* referrers) {
    const ForeignKey& key = *loss.key;
    Names found;
    if (history.follows == key.child && std::ranges::all_of(key.child_columns(), [&](const char* name) {
          return history.find_column(name) != nullptr && !has_name(history.settings.exclude, name);
        })) {
      const KeptRows* rows = nullptr;
      as_owner_of(key.child_relation, [&] { rows = &workspace_.keep(psprintf("SELECT s.* %s", referrers)); });
      as_owner_of(history.oid, [&] {
        found = workspace_.first_row(psprintf("SELECT %s::timestamptz FROM %s s, %s r, %s h WHERE %s AND %s ORDER BY 1",
                                              column_sql("h", history.settings.start_column), rows->name(),
                                              loss.rows->name(), qualified_name(history.oid),
                                              same_key_sql(history, "s", "h"), key.refers_sql("h", "r")));
      });
    }
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("%s made a row of \"%s\" refer to a row of \"%s\" that would go",
               found.empty() ? "a later transaction" : psprintf("the later transaction at %s", found.front()),
               get_rel_name(key.child), get_rel_name(key.parent)),
        errhint("Delete or change that row first, or pass force => true to let constraint \"%s\" decide.", key.name));
  }

  std::span<const Pending> plan_;
  std::span<const ForeignKey> keys_;
  Workspace& workspace_;
  bool is_revert_;
  // For each key, the rows of its parent that are known to be updated, and those to be deleted.
  Vector<RowSet> seen_;
  Vector<Loss> losses_;
};

}  // namespace

void check_cascades(std::span<const Pending> plan, std::span<const ForeignKey> keys, Workspace& workspace,
                    bool is_revert) {
  CascadeSearch(plan, keys, workspace, is_revert).run();
}

}  // namespace zipper
