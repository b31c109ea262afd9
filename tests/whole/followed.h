#pragma once

#include "model.h"
#include "support/dice.h"
#include "support/text.h"

namespace zipper::test {

// A followed table, with a naive model of its history. Each step returns its SQL, or "" if it cannot be taken now.
// `now` is the time of its transaction.
class Followed {
 public:
  [[nodiscard]] static std::string create();
  // For history_of().
  [[nodiscard]] std::string select_versions() const;
  [[nodiscard]] History history() const;

  std::string write(Dice& dice, int now);
  std::string restore(Dice& dice, int now);
  std::string alter(Dice& dice, int now);
  std::string prune(Dice& dice, int now);
  std::string erase(Dice& dice, int now);

 private:
  using Rows = std::map<int, std::vector<int>>;

  [[nodiscard]] Rows rows_at(int time) const;
  std::string statement(Dice& dice, Rows& rows) const;
  void commit(const Rows& rows, int now);

  Lines columns_{"x"};
  History versions_;
  int pruned_before_ = kToday + 1;
  // A restore to an earlier time would leave a column or a key alone.
  int is_whole_from_ = kToday + 1;
};

}  // namespace zipper::test
