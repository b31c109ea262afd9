// The times for which a history does not know what its source held. They are records, so a dump takes them along.
//
//              start         triggers off   on again        unfollowed
//   ─ unknown ───┼── complete ────┼─── gap ────┼── complete ────┼─── open gap ──
//
// The time before the start is kept as one more gap, from -infinity. None of these functions checks a right.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Half-open, and in instants whatever the table's grain.
struct HistoryGap {
  TimestampTz since;
  TimestampTz until;
  const char* reason;

  bool is_open() const { return TIMESTAMP_IS_NOEND(until); }
  bool is_before_start() const { return TIMESTAMP_IS_NOBEGIN(since); }
};

void record_gap(Oid history, const HistoryGap& gap);
// Does nothing if one is open for that reason.
void open_gap(Oid history, TimestampTz since, const char* reason);
// Ends whatever is open, an unfinished first copy too. Tells whether anything was. The caller keeps writers out.
bool close_gap(Oid history, TimestampTz until);
// Lets one gap go on in place of those that are open after the start. The caller keeps writers out.
void replace_open_gaps(Oid history, TimestampTz at, const char* reason);
// DT_NOEND stands for a first copy that is under way.
inline void begin_history(Oid history, TimestampTz at) { record_gap(history, {DT_NOBEGIN, at, nullptr}); }
// Moves the end of each gap that this transaction has closed, the history's start included.
void move_own_gap_ends(Oid history, TimestampTz until);

// Oldest first, without the time before the start.
Vector<HistoryGap> list_gaps(Oid history);
// As they are stored, oldest first.
Vector<HistoryGap> open_gaps(Oid history);
// It is one that is_before_start() while the first copy is unfinished.
std::optional<HistoryGap> find_open_gap(Oid history);

// Empty if nothing says when the history began.
std::optional<TimestampTz> history_start(const Table& history);
// kDawn for a table that was never pruned.
Time pruned_before(const Table& table);
// Refuses (55000) an earlier time.
void require_unpruned(const Table& table, Time at);
[[noreturn]] void refuse_pruned(const char* table, const char* before);
// Marks the times before the last of these as pruned. A prune gives one time. A partition that leaves gives the first
// start and the last end of its versions, by which unmark_pruned() finds the mark again.
void mark_pruned(const Table& table, Period times);
void unmark_pruned(const Table& table, Period times);
// The time from which nothing is missing: the latest of the start, the end of a gap, and a prune. Empty while a gap is
// open.
std::optional<TimestampTz> complete_since(const Table& table);

// Refuses (55000) a time that is before the history, in a gap, or pruned.
void require_complete(const Table& history, Time at);

}  // namespace zipper
