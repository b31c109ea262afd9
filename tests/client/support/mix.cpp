#include "support/mix.h"

#include <set>

#include "support/dice.h"

namespace zipper::test {
namespace {

// Each mix draws on few times and values, as the hard cases are where they meet.
class Generator {
 public:
  Generator(unsigned seed, int keys) : dice_(seed), keys_(keys) {
    for (int count = 3 + dice_.below(8); count > 0; --count) times_.push_back(1 + dice_.below(kLastTime));
    const int first = dice_.below(kValues);
    for (int count = 2 + dice_.below(2); count > 0; --count) values_.push_back((first + count) % kValues);
  }

  Mix mix() {
    Mix steps;
    for (int count = 4 + dice_.below(8); count > 0; --count) steps.push_back(next_step(steps));
    return steps;
  }

  Step log() {
    Step step{.date_column = true, .deleted_column = true};
    fill(step, {times_.begin(), times_.end()});
    return step;
  }

 private:
  Step next_step(const Mix& earlier) {
    const int roll = dice_.below(earlier.empty() ? 14 : 20);
    if (roll < 10) return merge(roll < 5);
    if (roll < 14) return insert();
    if (roll < 16) return dice_.pick(earlier);
    const bool dry_run = dice_.one_in(8);
    if (roll < 19) return {.action = Action::Retract, .at = dice_.pick(times_), .dry_run = dry_run};
    return {.action = Action::Rollback, .at = dice_.below(kLastTime + 1), .dry_run = dry_run};
  }

  Step insert() {
    Step step{.action = Action::Insert};
    for (int count = dice_.one_in(2) ? 1 : 2 + dice_.below(5); count > 0; --count) {
      step.rows.push_back({.key = dice_.below(keys_), .time = dice_.pick(times_), .value = dice_.pick(values_)});
    }
    return step;
  }

  Step merge(bool snapshot) {
    Step step{.snapshot = snapshot,
              .scoped = snapshot && dice_.one_in(3),
              .date_column = dice_.one_in(2),
              .deleted_column = dice_.one_in(snapshot ? 6 : 2),
              .sequence_column = dice_.one_in(4),
              .dry_run = dice_.one_in(12)};
    const int time = dice_.pick(times_);
    if (!step.date_column || dice_.one_in(4)) step.at = time;
    std::set<int> times{time};
    for (int more = step.date_column ? dice_.below(4) : 0; more > 0; --more) times.insert(dice_.pick(times_));
    fill(step, times);
    return step;
  }

  void fill(Step& step, const std::set<int>& times) {
    for (const int time : times) {
      const int fifths_present = 1 + dice_.below(5);
      for (int key = 0; key < keys_; ++key) {
        if (dice_.below(5) < fifths_present) observe(step, key, time);
      }
    }
    dice_.shuffle(step.rows);
  }

  void observe(Step& step, int key, int time) {
    for (int rank = step.sequence_column ? dice_.below(3) : 0; rank >= 0; --rank) {
      const int value = step.deleted_column && dice_.one_in(3) ? kAbsent : dice_.pick(values_);
      const Row row{.key = key, .time = time, .value = value, .rank = rank};
      step.rows.insert(step.rows.end(), dice_.one_in(10) ? 2 : 1, row);
    }
  }

  Dice dice_;
  int keys_;
  std::vector<int> times_;
  std::vector<int> values_;
};

}  // namespace

Mix random_mix(unsigned seed, int keys) { return Generator(seed, keys).mix(); }

Step random_log(unsigned seed, int keys) { return Generator(seed, keys).log(); }

}  // namespace zipper::test
