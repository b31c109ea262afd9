// A naive model of a table with a journal: the list of its loads, which is played anew without the undone ones.
#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/dice.h"

namespace zipper::test {

struct ModelRow {
  int key;
  int day;
  char value;
};

struct ModelLoad {
  enum class Kind {
    kSnapshots,
    kChanges,
    kInserts,
    kUndatedSnapshot,
    kUndatedChanges,
    kWrites,
    kRollback,
    kRetract,
    kUndo
  };

  Kind kind;
  std::vector<ModelRow> rows{};
  // Those of its snapshots, or the one of a rollback or retract.
  std::set<int> days{};
  std::size_t undoes = 0;

  [[nodiscard]] bool is_dated() const { return kind < Kind::kUndatedSnapshot || kind > Kind::kWrites; }
};

class UndoModel {
 public:
  static constexpr int kToday = 7;
  static constexpr char kGone = '-';

  UndoModel(unsigned seed, int keys) : dice_(seed), keys_(keys) {}

  // Adds a random load. An undo is of a load that is not undone.
  const ModelLoad& add_load() {
    using Kind = ModelLoad::Kind;
    ModelLoad load{dice_.pick<Kind>({Kind::kSnapshots, Kind::kSnapshots, Kind::kSnapshots, Kind::kChanges,
                                     Kind::kChanges, Kind::kInserts, Kind::kInserts, Kind::kWrites, Kind::kUndo,
                                     Kind::kUndo, Kind::kUndo, Kind::kUndo, Kind::kUndo, Kind::kRollback,
                                     Kind::kRetract, Kind::kUndatedSnapshot, Kind::kUndatedChanges})};
    if (load.kind == Kind::kUndo && loads_.size() < 2) load.kind = Kind::kSnapshots;
    if (load.kind == Kind::kUndo) {
      const std::vector<bool> counts = counting();
      do load.undoes = static_cast<std::size_t>(dice_.below(static_cast<int>(loads_.size())));
      while (!counts[load.undoes]);
    } else if (load.kind == Kind::kRollback || load.kind == Kind::kRetract) {
      load.days = {dice_.below(kToday)};
    } else {
      add_rows(load);
    }
    return loads_.emplace_back(load);
  }

  // Each key's value on each day, as in "aa-bbbbb".
  [[nodiscard]] std::vector<std::string> history() const {
    std::vector<std::map<int, char>> seen(static_cast<std::size_t>(keys_));
    const std::vector<bool> counts = counting();
    for (std::size_t index = 0; index < loads_.size(); ++index) {
      for (int key = 0; key < keys_ && counts[index]; ++key)
        play(loads_[index], key, seen[static_cast<std::size_t>(key)]);
    }
    std::vector<std::string> history;
    for (const std::map<int, char>& of_key : seen) {
      history.emplace_back();
      for (int day = 0; day <= kToday; ++day) history.back() += value_on(of_key, day);
    }
    return history;
  }

  // For each load, whether it is not undone.
  [[nodiscard]] std::vector<bool> counting() const {
    std::vector<bool> counts(loads_.size(), true);
    for (std::size_t index = loads_.size(); index-- > 0;) {
      if (counts[index] && loads_[index].kind == ModelLoad::Kind::kUndo) counts[loads_[index].undoes] = false;
    }
    return counts;
  }

 private:
  static char value_on(const std::map<int, char>& seen, int day) {
    const auto later = seen.upper_bound(day);
    return later == seen.begin() ? kGone : std::prev(later)->second;
  }

  static void play(const ModelLoad& load, int key, std::map<int, char>& seen) {
    for (const int day : load.days) {
      if (load.kind == ModelLoad::Kind::kRollback) {
        seen.erase(seen.upper_bound(day), seen.end());
      } else if (load.kind == ModelLoad::Kind::kRetract) {
        seen.erase(day);
      } else {
        seen[day] = kGone;
      }
    }
    for (const ModelRow& row : load.rows) {
      if (row.key == key) seen[row.day] = row.value;
    }
  }

  void add_rows(ModelLoad& load) {
    using Kind = ModelLoad::Kind;
    const bool is_snapshot = load.kind == Kind::kSnapshots || load.kind == Kind::kUndatedSnapshot;
    std::set<int> days{load.is_dated() ? dice_.below(kToday) : kToday};
    while (load.is_dated() && dice_.one_in(4)) days.insert(dice_.below(kToday));
    if (is_snapshot) load.days = days;
    for (const int day : days) {
      for (int key = 0; key < keys_; ++key) {
        const char value = load.kind == Kind::kInserts ? "aab"[dice_.below(3)] : "aaabb-"[dice_.below(6)];
        if (is_snapshot || key == 0 || dice_.one_in(2)) load.rows.push_back({key, day, value});
      }
    }
    // A DELETE that finds no row observes nothing.
    for (ModelRow& row : load.rows) {
      if (load.kind == Kind::kWrites && history()[static_cast<std::size_t>(row.key)].back() == kGone) row.value = 'b';
    }
  }

  Dice dice_;
  int keys_;
  std::vector<ModelLoad> loads_;
};

}  // namespace zipper::test
