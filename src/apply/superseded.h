// Removes the stored sightings that a load's explicit periods or correction supersede, by the rule of core/plan.h.
#pragma once

#include "apply/bulk.h"

namespace zipper {

class SupersededSightings {
 public:
  explicit SupersededSightings(Bulk& bulk) : bulk_(bulk), table_(bulk.store.table()), sightings_(table_) {}

  // Call it for each key, once it has its plan.
  void note(KeyHistory& history);
  // Call it after the last key, as the evidence must not change while it is read.
  void close();

 private:
  Bulk& bulk_;
  const Table& table_;
  KeyTimes sightings_;
  Time first_ = kNever;
  Time last_ = kDawn;
};

}  // namespace zipper
