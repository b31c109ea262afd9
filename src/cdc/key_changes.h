// Changes of key whose event lacks a value. The log has such a change as a deletion of the old key and a creation of
// the new one, at one position, and they may come in different loads.
#pragma once

#include "cdc/staged_events.h"

namespace zipper {

class KeyChanges {
 public:
  // Finds those of the load and of earlier ones, and marks the new ones in the log.
  KeyChanges(const Table& table, StagedEvents& events, EventLog& log, std::span<const LoggedEvent> marks);

  struct Change {
    // It has the new key and the position.
    LoggedEvent creation;
    Row old_key{};
    // This load is the first to know both sides, or repeats one.
    bool is_new = false;
    bool is_marked = false;
  };
  std::span<const Change> all() const { return changes_; }

  // Each takes a key and a position, and gives nullptr if there is no such change.
  const Change* of_creation(Row event) const;
  // The first one that takes the key away after that position.
  const Change* next_after(Row event) const;

 private:
  Change* find(Row position) const;
  void join_repeats(std::size_t known);
  [[noreturn]] void refuse_ambiguous(const Change& change) const;
  void find_old_keys(std::span<const LoggedEvent> marks);

  const Table& table_;
  StagedEvents& events_;
  EventLog& log_;
  MemoryContext context_ = CurrentMemoryContext;
  // By position, and those with an old key by its hash.
  Vector<Change> changes_;
  struct ByKey {
    uint64 hash;
    const Change* change;
  };
  Vector<ByKey> by_old_key_;
};

}  // namespace zipper
