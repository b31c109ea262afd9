#include "model.h"

#include <algorithm>
#include <array>

#include "support/extracts_model.h"
#include "support/text.h"

namespace zipper::test {
namespace {

using Kind = Load::Kind;

// All that counts of one key and time.
struct Day {
  std::optional<Row> listed;
  // By an extract of every key, unless a later one has listed it.
  bool is_lacked = false;
  // The rows of later extracts that a rollback to this day has kept.
  std::vector<Row> kept;
  // The other rows, from the lowest rank to the highest, and then in the order of their arrival.
  std::vector<Row> rivals;
  bool is_in_snapshot = false;
  // A snapshot had a row that was rejected or outranked.
  bool is_spared = false;
  // A row has been trimmed, or replaced by an extract's, and may lend its values to a later one or not.
  bool has_doubtful_lender = false;
  bool has_replaced_rival = false;
  int rejects = 0;
};
using Days = std::map<int, Day>;

template <typename Wanted>
History only(History history, const Wanted& wanted) {
  std::erase_if(history, [&](const Version& version) { return !wanted(version); });
  return history;
}

class KeyReplay {
 public:
  KeyReplay(const Model& model, int key, std::size_t count) : model_(model), key_(key) {
    const std::vector<bool> counts = model.counting(count);
    for (std::size_t index = 0; index < count; ++index) {
      if (counts[index]) play(model.loads[index]);
      if (model.loads[index].is_last_trimmed) fill_in_for_good();
    }
  }

  History history() {
    const Starts starts = starts_of(days_);
    if (model_.pruned_before > 0) require_nothing_of_the_pruned_time(starts);
    return history_of(starts);
  }

  [[nodiscard]] int rejects() const {
    int count = 0;
    for (const auto& [time, day] : days_) count += time >= model_.pruned_before ? day.rejects : 0;
    return count;
  }

 private:
  // The number of the values that the key has from each time on.
  using Starts = std::map<int, int>;

  // Playing the loads.

  void play(const Load& load) {
    if (load.kind == Kind::kRollback) return roll_back(load.day());
    if (load.kind == Kind::kRetract) return retract(load.day());
    if (load.kind == Kind::kFullExtract && !has_row(load, {})) {
      days_[load.day()].is_lacked = true;
      list(days_[load.day()], {});
    }
    for (const Row& row : load.rows) {
      if (row.key == key_) play(load, row);
    }
    if (load.kind != Kind::kSnapshot || !(load.shops.empty() || load.shops.contains(key_ / kKeysPerShop))) return;
    for (const int time : load.days) {
      Day& day = days_[time];
      if (!has_row(load, time)) put_on_top({.key = key_, .day = time, .deletes = true});
      const auto counts = [&](const Row& row) {
        return row.key == key_ && row.day == time && !row.is_bad &&
               (!model_.has_sequence || (!day.rivals.empty() && row.rank == day.rivals.back().rank));
      };
      (!has_row(load, time) || std::ranges::any_of(load.rows, counts) ? day.is_in_snapshot : day.is_spared) = true;
    }
  }

  [[nodiscard]] bool has_row(const Load& load, std::optional<int> time) const {
    return std::ranges::any_of(load.rows,
                               [&](const Row& row) { return row.key == key_ && row.day == time.value_or(row.day); });
  }

  void play(const Load& load, const Row& row) {
    if (load.gaps != Load::Gaps::kNone && days_[row.day].has_doubtful_lender) throw LeftOpen();
    if (row.is_bad) {
      // The order of arrival matters for a rejected row, whose snapshot may hide a trimmed row of its day.
      if (load.kind == Kind::kSnapshot && days_[row.day].has_doubtful_lender) throw LeftOpen();
      ++days_[row.day].rejects;
    } else if (load.is_extract()) {
      Day& day = days_[load.day()];
      list(day, row);
      if (row.day != load.day() || day.rivals.empty()) return;
      if (model_.has_sequence && day.rivals.back().rank > row.rank) return;
      put_on_top(row);
      day.has_doubtful_lender = day.has_replaced_rival = true;
    } else if (load.kind == Kind::kDelete || !model_.has_sequence) {
      put_on_top(row);
    } else if (load.is_dated || !is_below_highest(row.rank)) {
      std::vector<Row>& rivals = days_[row.day].rivals;
      // Once it is trimmed, a snapshot that rejected the key's row counts as having seen the stored rank.
      if (days_[row.day].has_doubtful_lender && days_[row.day].is_spared && is_below_highest(row.rank))
        throw LeftOpen();
      rivals.insert(std::ranges::upper_bound(rivals, row.rank, {}, &Row::rank), row);
    }
  }

  // A row that the earlier extract of that day had replaced may come back or not.
  static void list(Day& day, const std::optional<Row>& row) {
    if (day.has_replaced_rival) throw LeftOpen();
    day.listed = row;
  }

  void put_on_top(Row row) {
    std::vector<Row>& rivals = days_[row.day].rivals;
    row.rank = rivals.empty() ? 0 : rivals.back().rank;
    rivals.push_back(row);
  }

  [[nodiscard]] bool is_below_highest(int rank) const {
    int last_higher = -1;
    for (const auto& [time, day] : days_) {
      if (!day.rivals.empty() && day.rivals.back().rank > rank) last_higher = time;
    }
    if (last_higher >= 0 && last_higher < model_.pruned_before) throw LeftOpen();
    return last_higher >= 0;
  }

  void retract(int time) {
    days_.erase(time);
    for (auto& [at, day] : days_) {
      std::erase_if(day.kept, [&](const Row& row) { return row.day == time; });
      if (!day.listed || day.listed->day != time) continue;
      day.listed.reset();
      day.is_lacked = false;
    }
  }

  // It keeps the rows of later extracts that had started by its time.
  void roll_back(int time) {
    const Starts wanted = up_to(time, starts_of(days_));
    days_ = up_to(time, days_);
    const Starts left = starts_of(days_);
    for (const auto& [start, number] : wanted) {
      if (left.contains(start)) continue;
      // A key's first row, before a dated change, may go on counting as extracted or not.
      if (left.upper_bound(start) != left.end()) throw LeftOpen();
      days_[time].kept.push_back({key_, start, cells_of(number), 0, number == KeyNews::kGone});
    }
    if (starts_of(days_) != wanted) throw LeftOpen();
  }

  // As without a journal, a trimmed row takes no values from a late one, and a snapshot has seen the stored values.
  void fill_in_for_good() {
    std::map<int, int> observed;
    starts_of(days_, true, &observed);
    for (auto& [time, day] : days_)
      day.has_doubtful_lender = day.listed || !day.kept.empty() || observed.contains(time);
    for (const auto& [time, number] : observed) {
      Day& day = days_[time];
      day.is_in_snapshot = day.is_in_snapshot || day.rivals.empty();
      put_on_top({key_, time, cells_of(number), 0, number == KeyNews::kGone});
    }
  }

  // Working out the versions.

  template <typename Map>
  static Map up_to(int time, const Map& map) {
    return {map.begin(), map.upper_bound(time)};
  }

  // The number of the row's values, after those that are `held`.
  int number_of(const Row& row, int held) {
    if (row.deletes) return KeyNews::kGone;
    Cells cells = model_.defaults;
    for (auto& [column, value] : cells) {
      const int given = row.cells.contains(column) ? row.cells.at(column) : value;
      if (given != kKept && given != kLacking) {
        value = given;
      } else if (held != KeyNews::kGone) {
        value = cells_of(held).at(column);
      } else if (given == kKept) {
        value = kNull;
      }
    }
    const auto found = std::ranges::find(numbered_, cells);
    if (found != numbered_.end()) return static_cast<int>(found - numbered_.begin());
    numbered_.push_back(cells);
    return static_cast<int>(numbered_.size()) - 1;
  }

  [[nodiscard]] const Cells& cells_of(int number) const { return numbered_.at(static_cast<std::size_t>(number)); }

  // The rules of extracts tell snapshots from dated changes, and a day on which the key was spared may count as either.
  Starts starts_of(const Days& days) {
    Starts starts = starts_of(days, false);
    if (starts != starts_of(days, true)) throw LeftOpen();
    return starts;
  }

  // With `observed`, it notes there what the key holds after the rows of each day, and at each snapshot that spared it.
  Starts starts_of(const Days& days, bool takes_spared_for_snapshot, std::map<int, int>* observed = nullptr) {
    std::vector<KeyNews> all;
    for (const auto& [time, day] : days) {
      const auto add = [&, at = time](const Row& row) {
        all.push_back({KeyNews::Kind::kExtract, at, true, number_of(row, KeyNews::kGone), row.day});
      };
      if (day.listed) add(*day.listed);
      if (!day.listed && day.is_lacked) all.push_back({KeyNews::Kind::kFullExtract, time});
      std::ranges::for_each(day.kept, add);
      if (day.rivals.empty()) {
        if (day.is_spared && observed != nullptr) all.push_back({KeyNews::Kind::kSnapshot, time});
      } else if (day.is_in_snapshot || (day.is_spared && takes_spared_for_snapshot)) {
        all.push_back({KeyNews::Kind::kSnapshot, time, !day.rivals.back().deletes});
      } else {
        all.push_back({KeyNews::Kind::kChange, time, true});
      }
    }
    const ExtractsModel rules(all, [&](int time, int held) {
      for (const Row& row : days.at(time).rivals) held = number_of(row, held);
      if (observed != nullptr) (*observed)[time] = held;
      return held;
    });
    Starts starts;
    for (const auto& [start, number] : rules.versions()) starts[start] = number;
    return starts;
  }

  // "The rules cannot see what was pruned", and the manual does not say just what they then do.
  void require_nothing_of_the_pruned_time(const Starts& starts) {
    if (std::ranges::none_of(model_.loads, &Load::is_extract)) return;
    const int pruned = model_.pruned_before;
    const Starts before = up_to(pruned - 1, starts);
    if (starts_of(up_to(pruned - 1, days_)) != before || starts_of(up_to(pruned, days_)) != up_to(pruned, starts))
      throw LeftOpen();
    // An extract that says nothing new, but ends the rule for a key's first row.
    Days left(days_.lower_bound(pruned), days_.end());
    left[-3].listed = Row{key_, -3};
    left[-2].is_lacked = true;
    // A version that ends just then may be gone.
    const bool was_present = !before.empty() && before.rbegin()->second != KeyNews::kGone;
    if (starts.contains(pruned) && history_of(starts_of(left)) != history_of(starts)) throw LeftOpen();
    // And with it the row of an extract of that day.
    Days bare = left;
    bare[pruned].listed.reset();
    bare[pruned].kept.clear();
    const bool has_old_row = left.contains(pruned) &&
                             (!left[pruned].kept.empty() || (left[pruned].listed && left[pruned].listed->day < pruned));
    if (has_old_row && history_of(starts_of(bare)) != history_of(starts) && (!was_present || starts.contains(pruned)))
      throw LeftOpen();
    if (was_present) left[before.rbegin()->first].listed = Row{key_, -1, cells_of(before.rbegin()->second)};
    if (history_of(starts_of(left)) != history_of(starts)) throw LeftOpen();
    // "A repeat of a pruned version ends a dated change", as a row of another date would.
    for (auto& [time, day] : left) {
      if (time >= pruned && day.listed && day.listed->day < pruned) day.listed->day = -time;
    }
    if (history_of(starts_of(left)) != history_of(starts)) throw LeftOpen();
  }

  [[nodiscard]] History history_of(const Starts& starts) const {
    History history;
    for (auto start = starts.begin(); start != starts.end(); ++start) {
      if (start->second == KeyNews::kGone) continue;
      history.push_back({key_, start->first, std::next(start) == starts.end() ? kForever : std::next(start)->first});
      for (const auto& [column, value] : cells_of(start->second)) history.back().values.push_back(value);
    }
    return since(model_.pruned_before, history);
  }

  const Model& model_;
  int key_;
  Days days_;
  // The first stands for an absent key.
  std::vector<Cells> numbered_{1};
};

std::string account_of(const Row& row) {
  Lines cells;
  for (const auto& [column, value] : row.cells)
    cells.push_back(cat(column, "=",
                        value >= 0       ? cat(value)
                        : value == kNull ? "null"
                        : value == kKept ? "kept"
                                         : "lacking"));
  return cat(" (day ", row.day, " rank ", row.rank, ": ",
             row.is_bad    ? "bad"
             : row.deletes ? "gone"
                           : join(cells, " "),
             ")");
}

}  // namespace

History sorted(History history) {
  std::ranges::sort(history, {}, [](const Version& version) { return std::pair{version.key, version.from}; });
  return history;
}

History since(int time, const History& history) {
  History rest = only(history, [&](const Version& version) { return version.until > time; });
  for (Version& version : rest) version.from = std::max(version.from, time);
  return rest;
}

History compacted(const History& history) {
  History joined;
  for (const Version& version : history) {
    const bool continues = !joined.empty() && joined.back().key == version.key && joined.back().until == version.from &&
                           joined.back().values == version.values;
    if (!continues) joined.push_back(version);
    joined.back().until = version.until;
  }
  return joined;
}

History Model::history(std::optional<std::size_t> count) const {
  History all;
  for (int key = 0; key < kKeys; ++key) {
    for (const Version& version : KeyReplay(*this, key, count.value_or(loads.size())).history()) all.push_back(version);
  }
  return all;
}

int Model::rejects() const {
  int count = 0;
  for (int key = 0; key < kKeys; ++key) count += KeyReplay(*this, key, loads.size()).rejects();
  return count;
}

std::vector<bool> Model::counting(std::size_t count) const {
  std::vector<bool> counts(count, true);
  for (std::size_t index = count; index-- > 0;) {
    if (counts[index] && loads[index].kind == Kind::kUndo) counts[loads[index].undoes] = false;
  }
  return counts;
}

void Model::erase(int key) {
  for (Load& load : loads) std::erase_if(load.rows, [&](const Row& row) { return row.key == key; });
}

std::string Model::account_of(int key) const {
  const std::array kinds{"snapshot", "increment", "log",      "extract", "full extract", "insert",
                         "update",   "delete",    "rollback", "retract", "compact",      "undo"};
  const std::vector<bool> counts = counting(loads.size());
  std::string text = cat("The loads of key ", key, ", pruned before day ", pruned_before, ":\n");
  for (std::size_t index = 0; index < loads.size(); ++index) {
    const Load& load = loads[index];
    std::string said;
    for (const Row& row : load.rows) said += row.key == key ? test::account_of(row) : "";
    const bool covers = load.kind == Kind::kSnapshot ? load.shops.empty() || load.shops.contains(key / kKeysPerShop)
                                                     : load.kind == Kind::kFullExtract || load.kind >= Kind::kRollback;
    if (covers || !said.empty()) {
      text += cat("  step ", load.step, counts[index] ? "" : ", undone", ": ",
                  kinds.at(static_cast<std::size_t>(load.kind)));
      for (const int day : load.days) text += cat(" ", day);
      text += cat(load.kind == Kind::kUndo ? cat(" of step ", loads[load.undoes].step) : "", said, "\n");
    }
    if (load.is_last_trimmed) text += "  trimmed up to here\n";
  }
  return text;
}

}  // namespace zipper::test
