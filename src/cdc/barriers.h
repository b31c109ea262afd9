// A table's truncations and whole snapshots, of this load and of earlier ones. A snapshot is whole once its first and
// its last row have come, in whichever loads. A row in between that comes later opens its key again.
#pragma once

#include "cdc/staged_events.h"
#include "records/ledger.h"

namespace zipper {

class Barriers {
 public:
  // It marks the load's own in the log.
  Barriers(const Table& table, StagedEvents& events, EventLog& log, std::span<const LoggedEvent> stored);

  struct Barrier {
    // A deletion, with the position and the clock of the truncation or the first row.
    LoggedEvent event;
    bool is_new;
    // As LoggedEvent::load_after, for a snapshot's last row.
    int64 last_after = 0;
    std::optional<bool> holds{};
  };
  // By position.
  std::span<const Barrier> all() const { return barriers_; }
  bool holds(std::size_t index);

  // The time of the first that this load brings, or kNever.
  Time first_new() const { return first_new_; }
  // No snapshot's row of an earlier load has a later clock.
  int64 latest_read() const { return latest_read_; }

 private:
  void add(LoggedEvent mark, const LoggedEvent* last);
  bool counts(int64 load_after, Time at);

  const Table& table_;
  MemoryContext context_ = CurrentMemoryContext;
  int64 own_ = 0;
  Vector<Barrier> barriers_;
  Time first_new_ = kNever;
  int64 latest_read_ = DT_NOBEGIN;
  const Ledger* ledger_ = nullptr;
  int64 oldest_ = PG_INT64_MAX;
};

}  // namespace zipper
