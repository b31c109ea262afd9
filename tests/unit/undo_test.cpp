// The rule of undo, against the list of loads played anew without the undone ones.
#include "core/undo.h"

#include <gtest/gtest.h>

#include <memory_resource>

#include "support/journaled_key.h"
#include "support/undo_model.h"

namespace zipper::core::test {
namespace {

using zipper::test::Dice;
using zipper::test::ModelLoad;
using zipper::test::UndoModel;
using Kind = ModelLoad::Kind;

void free_arena() { static_cast<std::pmr::monotonic_buffer_resource*>(current_arena())->release(); }

TestLoad load_of(const ModelLoad& model) {
  if (model.kind == Kind::kRollback || model.kind == Kind::kRetract) {
    return {.kind = model.kind == Kind::kRollback ? KeyWrite::Kind::kRollBack : KeyWrite::Kind::kRetract,
            .at = Time{*model.days.begin()}};
  }
  TestLoad load{.dated = model.is_dated()};
  for (const auto [key, day, value] : model.rows) {
    const bool deletes = value == UndoModel::kGone;
    load.inputs.push_back({Time{day}, deletes ? kAbsent : Packed{value}.id(),
                           deletes ? Input::Kind::kDeletion : Input::Kind::kRow, load.dated, false});
  }
  for (const int day : model.days) load.snapshots.push_back(Time{day});
  return load;
}

// As the model gives it. Equal neighbours that should have joined show as "!".
std::string history_of(const JournaledKey& key) {
  std::string days(UndoModel::kToday + 1, UndoModel::kGone);
  for (const auto [period, value] : key.versions()) {
    const auto start = static_cast<std::size_t>(ticks(period.start));
    const bool repeats = start > 0 && days[start - 1] == static_cast<char>(value);
    for (std::size_t day = start; day < days.size() && period.contains(Time(day)); ++day) {
      days[day] = repeats ? '!' : static_cast<char>(value);
    }
  }
  return days;
}

TEST(Undo, GivesWhatTheOtherLoadsWouldHaveGiven) {
  int undos = 0;
  for (unsigned seed = 0; seed < 30000; ++seed) {
    free_arena();
    UndoModel model(seed, 1);
    JournaledKey key({});
    // Whole rows without ranks need no more than release 0.2.0 kept.
    if (seed % 2 == 0) key.keep_no_inputs();
    const unsigned loads = 6 + seed % 8;
    for (unsigned count = 0; count < loads; ++count) {
      const ModelLoad& load = model.add_load();
      undos += load.kind == Kind::kUndo ? 1 : 0;
      if (load.kind != Kind::kUndo) key.take(load_of(load));
      ASSERT_TRUE(load.kind != Kind::kUndo || key.undo(load.undoes)) << "seed " << seed;
      // The loads that follow an undo test the evidence that it left.
      if (load.kind == Kind::kUndo || count + 1 == loads) {
        ASSERT_EQ(history_of(key), model.history().front()) << "seed " << seed << ", load " << count;
      }
    }
  }
  EXPECT_GT(undos, 60000);
}

// Gives the model's loads what the versions do not show: ranks, kept and ignored values, rejected rows, key lists and
// periods.
TestLoad with_hidden_inputs(TestLoad load, JournaledKey::Columns columns, Dice& dice) {
  const bool has_periods = load.dated && dice.one_in(5);
  std::vector<Input> inputs;
  for (std::size_t index = 0; index < load.inputs.size(); ++index) {
    Input input = load.inputs[index];
    const Time next = index + 1 < load.inputs.size() ? load.inputs[index + 1].at : kNever;
    if (has_periods)
      input.until = dice.one_in(4) ? next : std::min({next, input.at + (1 + dice.below(3)), Time{UndoModel::kToday}});
    input.ranked = columns.has_sequence && (input.is_row() || has_periods || dice.one_in(2));
    Packed row{input.is_row() ? Packed::of(input.value).first : 0, dice.pick<int>({1, 1, 2, Packed::kKept}),
               columns.has_ignored ? dice.below(3) : 0, columns.has_sequence ? 2 + dice.below(4) : 0};
    if (input.is_row() && dice.one_in(6)) {
      inputs.push_back(input);
      inputs.back().value = Packed{'c', 2, row.seen, std::max(row.rank - 1, 0)}.id();
    } else if (dice.one_in(10)) {
      input.kind = Input::Kind::kSkipped;
    }
    input.value = input.is_row() || input.ranked ? row.id() : kAbsent;
    inputs.push_back(input);
  }
  load.inputs = inputs;
  if (load.dated && load.snapshots.empty() && !inputs.empty() && dice.one_in(3)) {
    load.key_list = Time{dice.below(UndoModel::kToday)};
    if (dice.one_in(3)) load.inputs.clear();
  }
  return load;
}

std::string spelled(const JournaledKey& key) {
  std::string text;
  for (const auto [period, value] : key.versions()) {
    const auto [first, second, seen, rank] = Packed::of(value);
    for (const std::int64_t number :
         std::initializer_list<std::int64_t>{first, second, seen, rank, ticks(period.start), ticks(period.end)}) {
      text += std::to_string(number) + " ";
    }
    text += "; ";
  }
  return text;
}

void play_hidden_inputs(unsigned seed, JournaledKey::Columns columns, int& undos) {
  free_arena();
  UndoModel model(seed, 1);
  Dice dice(seed);
  JournaledKey key(columns);
  std::vector<std::optional<TestLoad>> loads;
  for (unsigned count = 0; count < 6 + seed % 6; ++count) {
    const ModelLoad& load = model.add_load();
    if (load.kind != Kind::kUndo) {
      loads.emplace_back(with_hidden_inputs(load_of(load), columns, dice));
      key.take(*loads.back());
      continue;
    }
    loads.emplace_back();
    ++undos;
    ASSERT_TRUE(key.undo(load.undoes)) << "seed " << seed;
    JournaledKey twin(columns);
    const std::vector<bool> counts = model.counting();
    for (std::size_t index = 0; index < loads.size(); ++index) {
      if (loads[index] && counts[index]) twin.take(*loads[index]);
    }
    ASSERT_EQ(spelled(key), spelled(twin)) << "seed " << seed << ", load " << count;
  }
}

TEST(Undo, PlaysAgainWhatTheVersionsDoNotShow) {
  int undos = 0;
  for (unsigned seed = 0; seed < 20000; ++seed) {
    ASSERT_NO_FATAL_FAILURE(play_hidden_inputs(seed, {seed % 2 == 0, seed % 4 < 2}, undos));
  }
  EXPECT_GT(undos, 30000);
}

// The second load has a row on day 2 that keeps a value, or is late and has an ignored one, or comes with a key list.
TEST(Undo, RefusesToGuessTheInputsThatAnOldJournalLacks) {
  const auto row = [](int day, Packed values) { return std::vector<Input>{{Time{day}, values.id()}}; };
  const auto can_undo = [&](int first_day, const TestLoad& second, bool lacks_inputs) {
    JournaledKey key({.has_ignored = true});
    if (lacks_inputs) key.keep_no_inputs();
    key.take({.inputs = row(first_day, {'a', 1})});
    key.take(second);
    return key.undo(0);
  };
  for (const bool lacks_inputs : {false, true}) {
    EXPECT_TRUE(can_undo(1, {.inputs = row(2, {'b', 1})}, lacks_inputs));
    EXPECT_NE(can_undo(1, {.inputs = row(2, {'b', Packed::kKept})}, lacks_inputs), lacks_inputs);
    EXPECT_NE(can_undo(3, {.inputs = row(2, {'a', 1, 2})}, lacks_inputs), lacks_inputs);
    EXPECT_NE(can_undo(1, {.inputs = row(2, {'b', 1}), .key_list = Time{4}}, lacks_inputs), lacks_inputs);
  }
}

TEST(Undo, AnUndoCountsUnlessItIsUndone) {
  Undos undos;
  EXPECT_EQ(undos.take(5, 1), 0);
  EXPECT_EQ(undos.take(4, 3), 0);
  EXPECT_EQ(undos.take(3, 2), 4);
  EXPECT_EQ(undos.take(2, 0), 0);
  EXPECT_EQ(undos.unmatched(), 5);
  EXPECT_EQ(undos.take(1, 0), 5);
  EXPECT_EQ(undos.unmatched(), 0);
}

}  // namespace
}  // namespace zipper::core::test
