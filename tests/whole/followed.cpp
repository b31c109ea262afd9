#include "followed.h"

#include <algorithm>

namespace zipper::test {
namespace {

// Just before the transaction of that time.
std::string start_of(int time) { return cat("(SELECT at FROM clock WHERE step = ", time - kToday, ")"); }

}  // namespace

std::string Followed::create() { return "CREATE TABLE f (id int PRIMARY KEY, x int); SELECT zipper_follow('f')"; }

std::string Followed::select_versions() const {
  return cat("SELECT id, moment(start_date), moment(end_date), ", join(columns_), " FROM f_history");
}

History Followed::history() const { return sorted(versions_); }

Followed::Rows Followed::rows_at(int time) const {
  Rows rows;
  for (const Version& version : versions_) {
    if (version.from <= time && time < version.until) rows[version.key] = version.values;
  }
  return rows;
}

void Followed::commit(const Rows& rows, int now) {
  for (Version& version : versions_) {
    const bool stays = rows.contains(version.key) && rows.at(version.key) == version.values;
    if (version.until == kForever && !stays) version.until = now;
  }
  const Rows unchanged = rows_at(now);
  for (const auto& [key, values] : rows) {
    if (!unchanged.contains(key)) versions_.push_back({key, now, kForever, values});
  }
}

std::string Followed::statement(Dice& dice, Rows& rows) const {
  const int key = dice.below(kKeys);
  const int other = dice.below(kKeys);
  if (dice.one_in(40)) {
    rows.clear();
    return "TRUNCATE f";
  }
  if (!rows.contains(key)) {
    rows[key].assign(columns_.size(), other % 3);
    return cat("INSERT INTO f VALUES (", key, ", ", join(Lines(columns_.size(), cat(other % 3))), ")");
  }
  if (dice.one_in(3)) {
    const std::vector<int> values = rows.extract(key).mapped();
    if (!rows.try_emplace(other, values).second) return cat("DELETE FROM f WHERE id = ", key);
    return cat("UPDATE f SET id = ", other, " WHERE id = ", key);
  }
  const auto column = static_cast<std::size_t>(dice.below(static_cast<int>(columns_.size())));
  rows[key][column] = other % 3;
  return cat("UPDATE f SET ", columns_[column], " = ", other % 3, " WHERE id = ", key);
}

std::string Followed::write(Dice& dice, int now) {
  Rows rows = rows_at(now);
  Lines statements;
  for (int count = dice.below(6); count >= 0; --count) {
    Rows lost = rows;
    statements.push_back(dice.one_in(5) ? cat("SAVEPOINT s; ", statement(dice, lost), "; ROLLBACK TO s")
                                        : statement(dice, rows));
    // That writes the versions early.
    if (dice.one_in(6)) statements.emplace_back("SELECT count(*) FROM f_history");
  }
  commit(rows, now);
  return join(statements, "; ");
}

std::string Followed::restore(Dice& dice, int now) {
  const int first = std::max(is_whole_from_, pruned_before_);
  if (first >= now) return "";
  const int time = first + dice.below(now - first);
  commit(rows_at(time - 1), now);
  return cat("SELECT zipper_restore('f', ", start_of(time), ")");
}

std::string Followed::alter(Dice& dice, int now) {
  std::string& column = columns_[static_cast<std::size_t>(dice.below(static_cast<int>(columns_.size())))];
  if (dice.one_in(3)) return cat("ALTER TABLE f ALTER ", column, " TYPE bigint");
  if (dice.one_in(2)) {
    const std::string old_name = std::exchange(column, cat("x", now));
    return cat("ALTER TABLE f RENAME ", old_name, " TO ", column);
  }
  is_whole_from_ = now + 1;
  columns_.push_back(cat("x", now));
  for (Version& version : versions_) version.values.push_back(1);
  return cat("ALTER TABLE f ADD ", columns_.back(), " int DEFAULT 1");
}

std::string Followed::prune(Dice& dice, int now) {
  pruned_before_ += dice.below(now + 1 - pruned_before_);
  std::erase_if(versions_, [&](const Version& version) { return version.until < pruned_before_; });
  return cat("SELECT zipper_prune('f', ", start_of(pruned_before_), ")");
}

std::string Followed::erase(Dice& dice, int now) {
  const int key = dice.below(kKeys);
  is_whole_from_ = now + 1;
  std::erase_if(versions_, [&](const Version& version) { return version.key == key; });
  return cat("DELETE FROM f WHERE id = ", key, "; SELECT zipper_erase('f', '{\"id\": ", key, "}')");
}

}  // namespace zipper::test
