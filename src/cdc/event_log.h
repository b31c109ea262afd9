// The records that put a change event in its place among those of earlier loads. The ranks show each event's position
// and time. These add what only rare cases need: its exact clock, its kind, and a hash of its values.
//
// A *mark* is a record that concerns other keys than its own, and each load reads all of them: the first or last row of
// a snapshot, a truncation, the latest row that a snapshot read, and both sides of a change of key.
#pragma once

#include "core/event_order.h"
#include "records/writer.h"

namespace zipper {

struct LoggedEvent {
  // The position in its sequence columns, and the key unless it is a mark that has none.
  Row row;
  Time at;
  int64 instant;
  uint16 kind;
  uint64 hash = 0;
  int64 arrival = 0;
  // For a mark: the next load after this id is the one that brought it.
  int64 load_after = 0;
  // For the mark of a creation: the columns whose values it lacks.
  std::span<const int> lacking{};

  bool is(core::EventKind flag) const { return (kind & flag) != 0; }
  bool has_key() const { return !is(core::kEventIsRead) && !is(core::kEventTruncates); }
};

class EventLog {
 public:
  // `is_kept` is false for a table that has no ranks here. Nothing is then stored, or found.
  EventLog(const Table& table, bool is_kept) : table_(table), is_kept_(is_kept) {}

  void add(const LoggedEvent& event) { write(events_, event, table_.key.all()); }
  void add_mark(const LoggedEvent& mark) { write(marks_, mark, mark.has_key() ? table_.key.all() : 0); }
  void close();

  Vector<LoggedEvent> marks() const;
  // The key's events that were merged from the first of those times to the last, in the order of their times.
  Vector<LoggedEvent> events_between(Row key, Time first, Time last) const;
  // Visits the deletions that were merged within those times. The row lasts only for the call.
  void for_each_deletion(Period times, Callback<const LoggedEvent&> visit) const;

 private:
  static constexpr KeyMask kMarks = 1;

  void write(RecordWriter& writer, const LoggedEvent& event, KeyMask key);
  std::optional<LoggedEvent> read(const RecordReader& reader, std::size_t record) const;

  const Table& table_;
  bool is_kept_;
  RecordWriter events_{table_, RecordKind::kEvent};
  RecordWriter marks_{table_, RecordKind::kEvent, kMarks};
};

}  // namespace zipper
