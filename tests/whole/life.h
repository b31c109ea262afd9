#pragma once

#include <functional>

#include "databases.h"
#include "followed.h"
#include "table.h"

namespace zipper::test {

// How often each thing has happened.
using Tally = std::map<std::string, int>;

// One database from its start: random steps, each in a transaction, and each checked against the models.
class Life {
 public:
  Life(unsigned seed, Tally& tally);

  // Throws at the first difference.
  void live();
  Databases& databases() { return databases_; }

  // The names in the tally that some lives must give between them.
  static Lines expected_events();

 private:
  // All that a lost transaction leaves as it was.
  struct State {
    Table table;
    Model model;
    Followed followed{};
    // Columns that are NULL in all rows.
    std::set<int> idle{};
    // Equal neighbours are left by a dropped column, until a compaction.
    bool has_dropped = false;
    bool may_have_equal_neighbours = false;
  };

  // What a step sends. It has already changed the state.
  struct Step {
    std::string sql{};
    // The SQLSTATE with which it must fail, or may.
    std::string refusal{};
    bool may_be_refused = false;
    bool is_ddl = false;
    Lines events{};
    std::optional<int> erased{};

    [[nodiscard]] bool prunes() const { return events.back() == "prune"; }
  };

  struct Move {
    const char* name;
    int weight;
    std::function<Step(Life&)> plan;
  };
  static const std::vector<Move>& moves();

  Step plan_load(Load::Kind kind);
  Step plan_repeat();
  Step plan(Load load);
  void plan_undo(const Load& undo, Step& step);
  Step plan_prune();
  Step plan_erase();
  Step plan_add_column();
  Step plan_drop_column();
  Step plan_next();

  void take_step();
  bool send(const Step& step);
  bool follow_journal(const State& before, const Step& step);
  void disturb();

  void check_tracked(bool has_just_pruned = false);
  void check_committed();
  void check_subscriber();
  void compare(const std::string& what, const History& found, const History& expected);

  [[nodiscard]] int now() const { return kToday + step_; }
  [[nodiscard]] int day() const { return 6 + step_ / 4; }

  Dice dice_;
  Tally& tally_;
  bool has_extracts_;
  bool has_undated_;
  Databases databases_;
  State state_;
  // The steps that were committed before this one are numbered from 1.
  int step_ = 1;
};

}  // namespace zipper::test
