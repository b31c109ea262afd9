// The steps of keys' ranks (see core/ranking.h), each a record of the key, a time and the sequence columns.
#pragma once

#include "catalog/table.h"

namespace zipper {

// One key's. No other transaction can write the key.
class RankStore {
 public:
  RankStore(const Table& table, Row key);

  struct Step {
    Time at;
    // Holds only the sequence columns.
    Row rank;
  };

  // The last that is not later than `time`.
  std::optional<Step> until(Time time);
  // Oldest first.
  Vector<Step> all();

  // For a time that has no step.
  void add(Step step);
  // Returns the rank that was there, or no row.
  Row remove(Time at);

 private:
  template <typename Visit>
  void scan_back(Time first, Time last, const Visit& visit);

  const Table& table_;
  Row key_;
  int32 hashing_;
  int32 slot_;
};

// Visits the key of each step from `first` to `last`, both included. The row lasts only for the call.
void list_ranked_keys(const Table& table, Time first, Time last, Callback<Row> visit);

void forget_all_ranks(const Table& table);

}  // namespace zipper
