#include "inventor.h"

#include <algorithm>

namespace zipper::test {

using Kind = Load::Kind;
using Gaps = Load::Gaps;

Inventor::Inventor(Dice& dice, const Model& model, const std::set<int>& idle, int day, int clock)
    : dice_(dice), model_(model), idle_(idle), day_(day), clock_(clock), history_(model.history()) {}

int Inventor::some_day() {
  const int day = dice_.one_in(3) ? day_ : day_ - dice_.below(dice_.one_in(4) ? day_ : 6);
  return std::max({day, 1, dice_.one_in(8) ? 1 : model_.pruned_before});
}

std::optional<Load> Inventor::invent(Kind kind, bool is_dated) {
  Load load{kind};
  const bool may_be_undated = kind == Kind::kSnapshot || kind == Kind::kIncrement || kind == Kind::kInsert;
  load.is_dated = kind != Kind::kUpdate && kind != Kind::kDelete && (is_dated || !may_be_undated);
  if (kind == Kind::kCompact) return load;
  if (kind == Kind::kUndo) {
    if (model_.loads.empty()) return {};
    const int count = static_cast<int>(model_.loads.size());
    load.undoes = static_cast<std::size_t>(count - 1 - dice_.below(std::min(count, dice_.pick<int>({2, 6, 30}))));
    return load;
  }
  if (kind != Kind::kLog && kind != Kind::kInsert) load.days = {load.is_dated ? some_day() : clock_};
  if (kind == Kind::kRollback || kind == Kind::kRetract) return load;
  if (load.is_extract()) {
    add_extract_rows(load);
  } else if (load.is_merge()) {
    add_merge_rows(load);
  } else {
    add_plain_rows(load);
  }
  return load.rows.empty() ? std::nullopt : std::optional(load);
}

std::optional<Cells> Inventor::held(int key, int day) const {
  for (const Version& version : history_) {
    if (version.key != key || day < version.from || day >= version.until) continue;
    Cells cells = model_.defaults;
    auto value = version.values.begin();
    for (auto& cell : cells) cell.second = *value++;
    return cells;
  }
  return {};
}

// Often it says what the table says.
Row Inventor::some_row(const Load& load, int key, int day) {
  Row row{key, day, held(key, day).value_or(model_.defaults)};
  const bool changes = !dice_.one_in(3);
  for (auto& [column, value] : row.cells) {
    if (changes && dice_.one_in(2) && !idle_.contains(column)) value = dice_.pick<int>({0, 0, 1, 1, 2, kNull});
    const bool keeps = (load.gaps == Gaps::kNulls || load.gaps == Gaps::kMarker) && dice_.one_in(2);
    if (keeps || (load.gaps == Gaps::kNulls && value == kNull)) value = kKept;
    if (lacking_.contains(column)) value = kLacking;
  }
  row.deletes = load.kind == Kind::kDelete || (load.is_merge() && dice_.one_in(8));
  // Ranks mostly rise with the days. Those of extracts are the lowest, so that they outrank no dated change.
  if (load.is_extract()) return row;
  const bool is_low = load.is_dated || (load.kind != Kind::kUpdate && load.kind != Kind::kSnapshot && dice_.one_in(3));
  row.rank =
      is_low ? 1 + (load.is_dated ? day : day_) + dice_.below(6) : 2 * kToday + static_cast<int>(model_.loads.size());
  return row;
}

void Inventor::add_rivals(Load& load, int key, int day) {
  load.rows.push_back(some_row(load, key, day));
  if (dice_.one_in(20)) {
    load.rows.back().is_bad = true;
    load.rows.back().deletes = false;
    return;
  }
  while (load.is_dated && dice_.one_in(6)) {
    const int rank = load.rows.back().rank + 1 + dice_.below(2);
    load.rows.push_back(some_row(load, key, day));
    load.rows.back().rank = rank;
  }
}

void Inventor::add_merge_rows(Load& load) {
  if (dice_.one_in(3)) load.gaps = dice_.pick<Gaps>({Gaps::kPartial, Gaps::kNulls, Gaps::kMarker});
  for (const auto& [column, value] : model_.defaults) {
    if (load.gaps == Gaps::kPartial && dice_.one_in(2)) lacking_.insert(column);
  }
  const bool is_snapshot = load.kind == Kind::kSnapshot;
  std::set<int> days = load.days;
  while (load.kind == Kind::kLog ? days.empty() || !dice_.one_in(3) : is_snapshot && load.is_dated && dice_.one_in(6))
    days.insert(some_day());
  const bool is_scoped = is_snapshot && days.size() == 1 && dice_.one_in(4);
  const int missing_shop = is_scoped ? dice_.below(kKeys / kKeysPerShop) : -1;
  if (is_snapshot) load.days.clear();
  for (const int day : days) {
    for (int key = 0; key < kKeys; ++key) {
      if (key / kKeysPerShop == missing_shop || dice_.one_in(is_snapshot ? 6 : 2)) continue;
      add_rivals(load, key, day);
      if (is_snapshot) load.days.insert(day);
      if (is_scoped) load.shops.insert(key / kKeysPerShop);
    }
  }
}

// A row's date is mostly honest, but may lag, stand still or go back.
void Inventor::add_extract_rows(Load& load) {
  const int day = load.day();
  for (int key = 0; key < kKeys; ++key) {
    if (dice_.one_in(5)) continue;
    Row row = some_row(load, key, day);
    row.day = std::max(1, day - dice_.below(dice_.one_in(4) ? day : 4));
    const bool repeats = dice_.one_in(2);
    for (const Load& earlier : model_.loads) {
      if (!repeats || !earlier.is_extract() || earlier.day() > day) continue;
      const auto found = std::ranges::find(earlier.rows, key, &Row::key);
      if (found != earlier.rows.end() && !found->is_bad) row = *found;
    }
    if (dice_.one_in(30)) row = {.key = key, .day = day, .is_bad = true};
    load.rows.push_back(row);
  }
}

void Inventor::add_plain_rows(Load& load) {
  for (int key = 0; key < kKeys; ++key) {
    // UPDATE and DELETE observe nothing of a key that they do not find.
    if (!dice_.one_in(3) || (load.kind != Kind::kInsert && !held(key, clock_))) continue;
    do load.rows.push_back(some_row(load, key, load.is_dated ? some_day() : clock_));
    while (load.is_dated && dice_.one_in(3));
  }
}

}  // namespace zipper::test
