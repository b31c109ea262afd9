// A naive model of a table with a horizon and a journal: one value for each key and time, worked out anew from the list
// of loads that are not undone.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/dice.h"

namespace zipper::test {

// Times are numbered: some days of the past, the readings of the clock, and some days ahead.
inline constexpr int kToday = 4;
inline constexpr int kTomorrow = 20;
inline constexpr int kForever = 24;

// A value is two letters, one for each column. It is empty where the key is absent.
struct Stretch {
  int key = 0;
  int from = 0;
  int until = kForever;
  std::string value{};
  // For a plain write: whether the key has a version then, without which UPDATE and DELETE observe nothing.
  bool is_current = false;
};

struct Request {
  enum class Kind { kInserts, kChanges, kSnapshot, kWrites, kPortions, kCorrect, kRollback, kRetract, kUndo };

  Kind kind;
  bool dated = true;
  // Those of a correction have '.' for a column that stays. A retract without any is of all keys.
  std::vector<Stretch> rows{};
  int time = 0;
  std::size_t undoes = 0;
  int clock = kToday;
};

class CalendarModel {
 public:
  static constexpr int kKeys = 2;

  // In a table of timestamps, the clock has moved on for each load.
  CalendarModel(unsigned seed, bool clock_moves) : dice_(seed), clock_moves_(clock_moves) {}

  [[nodiscard]] int now() const { return kToday + (clock_moves_ ? static_cast<int>(loads_.size()) : 0); }

  const Request& add_load() {
    using Kind = Request::Kind;
    const int clock = now() + (clock_moves_ ? 1 : 0);
    Request load{dice_.pick<Kind>({Kind::kInserts, Kind::kInserts, Kind::kChanges, Kind::kSnapshot, Kind::kWrites,
                                   Kind::kWrites, Kind::kWrites, Kind::kPortions, Kind::kPortions, Kind::kCorrect,
                                   Kind::kCorrect, Kind::kCorrect, Kind::kCorrect, Kind::kRollback, Kind::kRetract,
                                   Kind::kRetract, Kind::kUndo, Kind::kUndo, Kind::kUndo})};
    if (loads_.size() < 2) load.kind = dice_.pick<Kind>({Kind::kInserts, Kind::kPortions});
    const bool is_merge = load.kind == Kind::kChanges || load.kind == Kind::kSnapshot;
    load.dated = load.kind != Kind::kWrites && !(is_merge && dice_.one_in(3));
    load.clock = clock;
    load.time = load.dated ? some_time() : clock;
    if (load.kind == Kind::kUndo) {
      const std::vector<bool> counts = counting();
      do load.undoes = static_cast<std::size_t>(dice_.below(static_cast<int>(loads_.size())));
      while (!counts[load.undoes]);
    } else if (load.kind == Kind::kCorrect) {
      load.rows = {stretch_from(dice_.below(kKeys), load.time)};
      load.rows[0].value = dice_.pick<std::string>({"a.", "b.", ".x", ".y", "ax", ""});
    } else if (load.kind == Kind::kRetract) {
      if (!dice_.one_in(3)) load.rows = {{dice_.below(kKeys), load.time}};
    } else if (load.kind != Kind::kRollback) {
      for (int key = 0; key < kKeys; ++key) add_rows(load, key);
    }
    return loads_.emplace_back(load);
  }

  // Oldest first.
  [[nodiscard]] std::vector<Stretch> versions() const {
    std::vector<Stretch> versions;
    for (int key = 0; key < kKeys; ++key) {
      const std::vector<Cell> cells = cells_of(key);
      for (int time = 0; time < kForever; ++time) {
        if (value_at(cells, time) == value_at(cells, time - 1)) continue;
        if (!value_at(cells, time - 1).empty()) versions.back().until = time;
        if (!value_at(cells, time).empty()) versions.push_back({key, time, kForever, value_at(cells, time)});
      }
    }
    return versions;
  }

 private:
  struct Cell {
    std::string value;
    bool is_observed = false;
    bool is_snapshot = false;
  };
  using Cells = std::vector<Cell>;

  static Cell& cell(Cells& cells, int time) { return cells.at(static_cast<std::size_t>(time)); }
  static std::string value_at(const Cells& cells, int time) {
    return time < 0 ? "" : cells.at(static_cast<std::size_t>(time)).value;
  }

  // The value holds until the key's next observation.
  static void observe(Cells& cells, int time, const std::string& value) {
    do cell(cells, time).value = value;
    while (++time < kForever && !cell(cells, time).is_observed);
  }

  // Of what was scheduled, only snapshots and the changes that are still there count.
  static void overrule(Cells& cells, int from, int until) {
    for (int time = from; time < until; ++time) cell(cells, time).is_observed = cell(cells, time).is_snapshot;
  }

  static void correct(Cell& cell, const std::string& changes) {
    if (changes.empty()) cell.value.clear();
    for (std::size_t column = 0; column < cell.value.size(); ++column) {
      if (changes[column] != '.') cell.value[column] = changes[column];
    }
  }

  static void play_row(const Request& load, const Stretch& row, Cells& cells) {
    using Kind = Request::Kind;
    if (load.kind == Kind::kRetract) {
      observe(cells, row.from, value_at(cells, row.from - 1));
      cell(cells, row.from).is_observed = cell(cells, row.from).is_snapshot;
      return;
    }
    if (load.kind == Kind::kCorrect) {
      if (!value_at(cells, row.from).empty()) cell(cells, row.from).is_observed = true;
      for (int time = row.from; time < row.until; ++time) correct(cell(cells, time), row.value);
      overrule(cells, std::max(row.from, load.clock + 1), std::min(row.until + 1, kForever));
      return;
    }
    if (load.kind == Kind::kPortions) {
      overrule(cells, std::max(row.from, load.clock) + 1, row.until);
      for (int time = row.from; time < row.until; ++time) cell(cells, time).value = row.value;
    } else {
      observe(cells, row.from, row.value);
    }
    cell(cells, row.from).is_observed = true;
  }

  static void play(const Request& load, int key, Cells& cells) {
    using Kind = Request::Kind;
    if (load.kind == Kind::kRollback) {
      for (int time = load.time + 1; time < kForever; ++time) cell(cells, time) = {value_at(cells, load.time)};
    } else if (load.kind == Kind::kRetract && load.rows.empty()) {
      cell(cells, load.time).is_snapshot = false;
      play_row(load, {key, load.time}, cells);
    } else if (load.kind == Kind::kSnapshot) {
      cell(cells, load.time).is_snapshot = cell(cells, load.time).is_observed = true;
    }
    for (const Stretch& row : load.rows) {
      if (row.key == key) play_row(load, row, cells);
    }
    // Whatever made a change, it counts as an observation from then on.
    for (int time = 0; time < kForever; ++time) {
      if (value_at(cells, time) != value_at(cells, time - 1)) cell(cells, time).is_observed = true;
    }
  }

  [[nodiscard]] Cells cells_of(int key) const {
    Cells cells(kForever);
    const std::vector<bool> counts = counting();
    for (std::size_t index = 0; index < loads_.size(); ++index) {
      if (counts[index]) play(loads_[index], key, cells);
    }
    return cells;
  }

  [[nodiscard]] std::vector<bool> counting() const {
    std::vector<bool> counts(loads_.size(), true);
    for (std::size_t index = loads_.size(); index-- > 0;) {
      if (counts[index] && loads_[index].kind == Request::Kind::kUndo) counts[loads_[index].undoes] = false;
    }
    return counts;
  }

  int some_time() { return dice_.one_in(2) ? dice_.below(kToday + 1) : kTomorrow + dice_.below(kForever - kTomorrow); }

  Stretch stretch_from(int key, int from) {
    const int until = some_time();
    if (until > from) return {key, from, until};
    return {key, from, dice_.one_in(2) ? kForever : next_day(from)};
  }

  static int next_day(int time) { return time == kToday ? kTomorrow : time + 1; }

  void add_rows(Request& load, int key) {
    using Kind = Request::Kind;
    const auto some_value = [&] { return dice_.pick<std::string>({"ax", "ax", "ay", "bx", ""}); };
    if (load.kind == Kind::kPortions) {
      for (int from = some_time(); from < kForever;) {
        load.rows.push_back(stretch_from(key, from));
        load.rows.back().value = some_value();
        from = dice_.one_in(3) ? kForever : std::max(load.rows.back().until, dice_.one_in(2) ? some_time() : 0);
      }
      return;
    }
    Stretch row{key, load.kind == Kind::kInserts ? some_time() : load.time, kForever, some_value()};
    row.is_current = !value_at(cells_of(key), load.time).empty();
    const bool may_delete = load.kind == Kind::kWrites ? row.is_current : load.kind != Kind::kInserts;
    if (row.value.empty() && !may_delete) row.value = "by";
    load.rows.push_back(row);
  }

  Dice dice_;
  bool clock_moves_;
  std::vector<Request> loads_;
};

}  // namespace zipper::test
