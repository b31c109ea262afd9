#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// Random sequences of writes. Keys, times and values are small numbers, which a Layout spells in SQL.
namespace zipper::test {

// Observations are made at times 1 to kLastTime; time 0 is before them all.
constexpr int kLastTime = 8;
constexpr int kValues = 5;
constexpr int kAbsent = -1;

struct Row {
  int key = 0;
  int time = 0;
  int value = 0;  // kAbsent is a row marked in deleted_column
  int rank = 0;   // the value of sequence_column
};

enum class Action : std::uint8_t { Merge, Insert, Rollback, Retract };

struct Step {
  Action action = Action::Merge;
  std::optional<int> at{};
  std::vector<Row> rows{};
  bool snapshot = false;
  bool scoped = false;
  bool date_column = false;
  bool deleted_column = false;
  bool sequence_column = false;
  bool dry_run = false;
};

using Mix = std::vector<Step>;

Mix random_mix(unsigned seed, int keys);

// An append-only log: increments at many times, with deletions, repeats and identical duplicates.
Step random_log(unsigned seed, int keys);

}  // namespace zipper::test
