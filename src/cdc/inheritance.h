// Gives the creation of a changed key the values that it lacks, from its old key's events before the change:
//
//   position  event                          arrives in load
//   10        key 1 is created, big=old      1
//   20        key 1 is updated, big=new      3
//   30        key 1 is updated, big lacking  1
//   40        key 1 becomes 2, big lacking   2
//
// Load 2 merges the creation with big=old. Load 3 merges it again with big=new, and the merge passes that on to the
// later events that lack it. Earlier loads' events come from the journal, as the versions may not show them: a row that
// is deleted on its own day leaves none.
#pragma once

#include "apply/bulk.h"
#include "cdc/key_changes.h"

namespace zipper {

class Inheritance {
 public:
  Inheritance(const Table& table, const StagedEvents& events, const EventLog& log, const KeyChanges& changes);

  // Show it each event of the load. True for a creation that it holds back.
  bool take(const StagedEvent& event);
  // Visits those, and the creations of earlier loads that may now get other values.
  void for_each_creation(Callback<const StagedEvent&> visit);

 private:
  using Change = KeyChanges::Change;

  // An event that is in the staging table, or else in memory.
  struct Found {
    Row position;
    Datum staged = 0;
    StagedPlace place{};
    Time at = kNever;
  };
  struct Heir {
    std::optional<StagedEvent> creation;
    // The old key's events in this load, as far back as a whole one.
    Vector<Found> lenders;
  };

  Heir& heir_of(const Change& change) const { return heirs_[&change - changes_.all().data()]; }
  Vector<Found> stored_rows(Row key);
  Vector<Found> journaled_rows(Row key);
  const Found* find_outranking(const Change& change, std::span<const Found> rows) const;
  std::optional<StagedEvent> stored_creation(const Change& change);
  Datum complete(const Change& change, Datum creation);

  const Table& table_;
  const StagedEvents& events_;
  const EventLog& log_;
  const KeyChanges& changes_;
  MemoryContext context_ = CurrentMemoryContext;
  Heir* heirs_;
  Load load_{"merge"};
  // A dry run, opened for the first look into the journal.
  Bulk* bulk_ = nullptr;
};

}  // namespace zipper
