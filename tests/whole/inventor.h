#pragma once

#include "model.h"
#include "support/dice.h"

namespace zipper::test {

// Makes random loads. Most are of about the day that the life has reached, and the others are late.
class Inventor {
 public:
  // Rows leave the `idle` columns NULL. An undated load is of the time `clock`.
  Inventor(Dice& dice, const Model& model, const std::set<int>& idle, int day, int clock);

  // Nothing if no such load can be made now. `is_dated` is a wish.
  std::optional<Load> invent(Load::Kind kind, bool is_dated);
  int some_day();

 private:
  void add_merge_rows(Load& load);
  void add_extract_rows(Load& load);
  void add_plain_rows(Load& load);
  void add_rivals(Load& load, int key, int day);
  Row some_row(const Load& load, int key, int day);
  [[nodiscard]] std::optional<Cells> held(int key, int day) const;

  Dice& dice_;
  const Model& model_;
  const std::set<int>& idle_;
  int day_;
  int clock_;
  History history_;
  std::set<int> lacking_;
};

}  // namespace zipper::test
