// Turns what the journal and the evidence hold about one key, or one scope, into the core's terms.
#pragma once

#include "journal/entry.h"
#include "undo/key_rows.h"
#include "undo/undo_plan.h"

namespace zipper {

// An entry of the journal, with an update split into a removal and an insert.
struct KeyEntry {
  // The load's place in the plan. What is stored now comes after all loads.
  int64 load;
  // The first rises from step to step, and the second from entry to entry.
  int64 step;
  int64 place;
  Entry::Kind kind;
  Time at{};
  // What an entry of evidence is about.
  core::Trace::Kind about = core::Trace::Kind::kSighting;
  Row row{};
  const Correction* changes = nullptr;
};

class KeyWrites {
 public:
  KeyWrites(const Table& table, const UndoPlan& plan, KeyRows& rows);

  // Its row and changes must last as long as this object.
  void add(const KeyEntry& entry) { entries_.push_back(entry); }
  // Call it once only. It adds the stored evidence among the entries to `now`.
  core::Replayed replay(core::Stored& now);
  const JournalLoad& load_of(std::size_t write) const { return plan_.loads[loads_[write]].load; }

 private:
  core::KeyWrite write_of(std::span<const KeyEntry> entries);
  core::JournaledInput input_of(std::span<const KeyEntry> entries, const PlannedLoad& load);
  core::Trace trace_of(const KeyEntry& entry);

  const Table& table_;
  const UndoPlan& plan_;
  KeyRows& rows_;
  Vector<KeyEntry> entries_;
  // For each write, its load's place in the plan.
  Vector<int64> loads_;
};

// Visits each time that the two sorted lists do not hold equally often, with both counts.
void for_each_difference(std::span<const Time> before, std::span<const Time> after, Callback<Time, int64, int64> visit);

}  // namespace zipper
