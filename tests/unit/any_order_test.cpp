// Whatever arrives in whatever order, a key's versions are those of a naive replay of its observations.
#include <gtest/gtest.h>

#include <map>

#include "support/dice.h"
#include "support/stored_key.h"

namespace zipper::core::test {
namespace {

using zipper::test::Dice;

constexpr int kDays = 8;

// The value, or kGone, by day.
using Observed = std::map<int, std::string>;

// Keeps every observation, and derives the versions anew each time.
class NaiveKey {
 public:
  // Returns the outcomes. A snapshot tells of a key that it lacks only if that deletes it.
  std::string load(const Observed& observed, bool is_snapshot) {
    std::vector<std::string> outcomes;
    for (const auto& [day, value] : observed) {
      const Change change = classify(value_on(day), value);
      if (!is_snapshot || change != Change::kStillAbsent) outcomes.push_back(spell(change) + " " + spell(Time{day}));
      observed_[day] = value;
    }
    return list(outcomes, std::identity{});
  }
  void roll_back_to(int day) { observed_.erase(observed_.upper_bound(day), observed_.end()); }
  void retract(int day) { observed_.erase(day); }

  std::string history() const {
    std::vector<Version> versions;
    for (int day = 1; day <= kDays; ++day) {
      if (value_on(day) == value_on(day - 1)) continue;
      if (value_on(day - 1) != kGone) versions.back().period.end = Time{day};
      if (value_on(day) != kGone) versions.push_back({{Time{day}, kNever}, add_value(value_on(day))});
    }
    return list(versions);
  }

 private:
  static Change classify(const std::string& before, const std::string& after) {
    if (before == kGone) return after == kGone ? Change::kStillAbsent : Change::kInserted;
    if (after == kGone) return Change::kDeleted;
    return before == after ? Change::kUnchanged : Change::kUpdated;
  }

  std::string value_on(int day) const {
    const auto later = observed_.upper_bound(day);
    return later == observed_.begin() ? kGone : std::prev(later)->second;
  }

  Observed observed_;
};

// Does everything to both kinds of key, and compares them.
class Twins {
 public:
  void load(const Observed& observed, bool is_snapshot) {
    std::vector<std::string> rows;
    std::vector<int> snapshots;
    for (const auto& [day, value] : observed) {
      if (is_snapshot) snapshots.push_back(day);
      if (!is_snapshot || value != kGone) rows.push_back(value + " " + spell(Time{day}));
    }
    const std::string observations = list(rows, std::identity{});
    stored_.load(observations, snapshots);
    note("load(\"" + observations + "\", " + testing::PrintToString(snapshots) + ")");
    EXPECT_EQ(stored_.outcomes(), naive_.load(observed, is_snapshot)) << steps_;
    EXPECT_EQ(StoredKey(stored_).load(observations, snapshots).edits(), 0U) << "in a rerun after " << steps_;
  }

  void roll_back_to(int day) {
    stored_.roll_back_to(day);
    naive_.roll_back_to(day);
    note("roll_back_to(" + std::to_string(day) + ")");
  }

  void retract(int day) {
    stored_.retract(day);
    naive_.retract(day);
    note("retract(" + std::to_string(day) + ")");
  }

  void compare() const { EXPECT_EQ(stored_.history(), naive_.history()) << steps_; }

 private:
  void note(const std::string& step) { steps_ += "." + step; }

  StoredKey stored_;
  NaiveKey naive_;
  std::string steps_ = "StoredKey()";  // as code that repeats a failure
};

std::string random_value(Dice& dice) { return dice.pick<std::string>({"a", "a", "b", "c", kGone, kGone}); }
int random_day(Dice& dice) { return 1 + dice.below(kDays); }

void take_random_step(Twins& twins, Dice& dice) {
  if (dice.one_in(10)) return twins.roll_back_to(random_day(dice));
  if (dice.one_in(5)) return twins.retract(random_day(dice));
  Observed observed;
  do {
    const int day = random_day(dice);
    observed[day] = random_value(dice);
  } while (dice.one_in(2));
  twins.load(observed, dice.one_in(2));
}

TEST(AnyOrder, OfSnapshotsIncrementsDeletesRollbacksAndRetractions) {
  for (unsigned seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Twins twins;
    for (int step = 0; step < 12 && !HasFailure(); ++step) {
      take_random_step(twins, dice);
      twins.compare();
    }
  }
}

TEST(AnyOrder, OfFiveDailyLoadsGivesOneHistory) {
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    Dice dice(seed);
    std::vector<std::tuple<int, std::string, bool>> loads;
    for (int day = 1; day <= 5; ++day) {
      const bool is_snapshot = dice.one_in(2);
      loads.emplace_back(day, random_value(dice), is_snapshot);
    }
    do {
      Twins twins;
      for (const auto& [day, value, is_snapshot] : loads) twins.load({{day, value}}, is_snapshot);
      twins.compare();
    } while (std::ranges::next_permutation(loads).found && !HasFailure());
  }
}

}  // namespace
}  // namespace zipper::core::test
