#include "restore/related.h"

#include "catalog/followed.h"
#include "follow/columns.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "restore/foreign_keys.h"

namespace zipper {
namespace {

// SQL for what these columns held in the version o. Empty if the past does not know one of them.
Names past_values(const Target& target, const Names& names) {
  Names values;
  for (const char* name : names) {
    const PastColumn* column = find_past_column(target.columns, name);
    if (column != nullptr && column->is_ever_known()) {
      values.push_back(column->value);
    } else if (column == nullptr && is_followed_column(*target.history, name)) {
      values.push_back(column_sql("o", name));
    } else {
      return {};
    }
  }
  return values;
}

const char* list_sql(const Names& values) {
  return join_sql(values, ", ", [](const char* value) { return value; });
}

class RelatedSearch {
 public:
  RelatedSearch(Workspace& workspace, Vector<Target>& targets) : workspace_(workspace), targets_(targets) {}

  Vector<KeptRows*> run(const KeptRows& keys) {
    found_.push_back(&workspace_.make_rows());
    add_versions(0, psprintf("EXISTS (SELECT FROM %s k WHERE %s)", keys.name(),
                             same_key_sql(*targets_.front().history, "k", "o")));
    const Vector<ForeignKey> foreign_keys = all_foreign_keys();
    // NOLINTNEXTLINE(modernize-loop-convert): following a key adds levels.
    for (std::size_t next = 0; next < levels_.size(); ++next) {
      const Level level = levels_[next];
      for (const ForeignKey& key : foreign_keys) {
        CHECK_FOR_INTERRUPTS();
        if (key.parent == targets_[level.target].oid) follow(level, key);
      }
      level.keys->clear();
    }
    return found_;
  }

 private:
  // Keys whose referrers have yet to be looked for.
  struct Level {
    std::size_t target;
    KeptRows* keys;
  };

  // Adds the keys of the versions o for which the condition holds.
  void add_versions(std::size_t place, const char* condition) {
    const Target& target = targets_[place];
    KeptRows& keys = workspace_.keep_unseen(
        psprintf("SELECT %s, %s FROM %s o WHERE %s AND %s", place_sql("o"), join_names(target.history->settings.key),
                 target.versions, in_force_sql("o", "$1"), condition),
        std::array{time_parameter(target.at)}, seen_);
    if (keys.empty()) return;
    workspace_.run(psprintf("TABLE %s", keys.name()), {}, [&](TupleTableSlot* slot) { found_[place]->add(slot); });
    levels_.push_back({place, &keys});
  }

  std::optional<std::size_t> target_of(Oid table) {
    const Target* known = std::ranges::find(targets_, table, &Target::oid);
    if (known != targets_.end()) return known - targets_.begin();
    if (history_or_self(table) == table) return std::nullopt;
    targets_.push_back({lock_followed(table, RowExclusiveLock), targets_.front().at});
    workspace_.refresh();
    found_.push_back(&workspace_.make_rows());
    return targets_.size() - 1;
  }

  void follow(const Level& level, const ForeignKey& key) {
    const std::optional<std::size_t> child = target_of(key.child);
    const Target& parent = targets_[level.target];
    const Names referred = past_values(parent, key.parent_columns());
    const Names referring = child ? past_values(targets_[*child], key.child_columns()) : Names();
    if (!child || referred.empty() || referring.empty()) return pass_over(key);
    Names aliases;
    Names values;
    while (aliases.size() < referred.size()) {
      aliases.push_back(psprintf("v%zu", aliases.size()));
      values.push_back(column_sql("r", aliases.back()));
    }
    add_versions(*child, psprintf("EXISTS (SELECT FROM (SELECT %s FROM %s k, %s o WHERE %s AND %s) r (%s) WHERE %s)",
                                  list_sql(referred), level.keys->name(), parent.versions,
                                  same_key_sql(*parent.history, "k", "o"), in_force_sql("o", "$1"), list_sql(aliases),
                                  key.refers_sql(referring, values)));
  }

  void pass_over(const ForeignKey& key) {
    if (std::ranges::count(passed_over_, &key) > 0) return;
    passed_over_.push_back(&key);
    ereport(
        WARNING,
        errmsg("no rows of table \"%s\" are restored by way of constraint \"%s\"", get_rel_name(key.child), key.name),
        errdetail("No history shows which of them referred to \"%s\" at that time.", get_rel_name(key.parent)));
  }

  Workspace& workspace_;
  Vector<Target>& targets_;
  Vector<KeptRows*> found_;
  Vector<Level> levels_;
  RowSet seen_;
  Vector<const ForeignKey*> passed_over_;
};

}  // namespace

Vector<KeptRows*> find_related(Workspace& workspace, Vector<Target>& targets, const KeptRows& keys) {
  return RelatedSearch(workspace, targets).run(keys);
}

}  // namespace zipper
