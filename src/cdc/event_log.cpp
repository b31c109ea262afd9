#include "cdc/event_log.h"

namespace zipper {

void EventLog::write(RecordWriter& writer, const LoggedEvent& event, KeyMask key) {
  if (!is_kept_) return;
  writer.add(event.row, key);
  for (const Column& column : table_.sequence) writer.set(column, event.row);
  for (const int column : event.lacking) writer.set_lost(table_.columns[column]);
  writer.set(Field::kAt, event.at);
  writer.set(Field::kClock, event.instant);
  writer.set(Field::kFlags, event.kind);
  writer.set(Field::kTag, static_cast<int64>(event.hash));
  writer.set(Field::kPlace, event.arrival);
  writer.set(Field::kId, event.load_after);
  if (writer.is_full()) writer.flush();
}

void EventLog::close() {
  events_.flush();
  marks_.flush();
}

// There is none if the key or the position did not survive a change of the table's definition.
std::optional<LoggedEvent> EventLog::read(const RecordReader& reader, std::size_t record) const {
  const RecordSet& records = reader.records();
  LoggedEvent event{.row = make_row(table_.width()),
                    .at = reader.time(record),
                    .instant = records.number(Field::kClock, record),
                    .kind = static_cast<uint16>(records.number(Field::kFlags, record)),
                    .hash = static_cast<uint64>(records.number(Field::kTag, record)),
                    .arrival = records.number(Field::kPlace, record),
                    .load_after = records.number(Field::kId, record)};
  std::size_t positions = 0;
  Vector<int> lacking;
  reader.read_values(record, event.row, [&](const Column& column, bool is_lost) {
    if (!is_lost && column.kind == ColumnKind::kSequence) ++positions;
    if (column.kind != ColumnKind::kSequence) lacking.push_back(column.index);
  });
  event.lacking = lacking;
  const std::optional<KeyMask> key = reader.read_key(record, event.row);
  const bool is_whole = key && (*key == table_.key.all() || !event.has_key()) && positions == table_.sequence.size();
  return is_whole ? std::optional(event) : std::nullopt;
}

Vector<LoggedEvent> EventLog::marks() const {
  Vector<LoggedEvent> marks;
  if (!is_kept_) return marks;
  for (const BatchGroup group : BatchScan::groups(table_.oid, RecordKind::kEvent)) {
    if (group.mask != kMarks) continue;
    for (const Batch& batch : BatchScan::of_group(table_.oid, RecordKind::kEvent, group).list()) {
      const RecordReader reader(table_, read_batch(batch));
      for (std::size_t record = 0; record < reader.size(); ++record) {
        if (const std::optional<LoggedEvent> mark = read(reader, record)) marks.push_back(*mark);
      }
    }
  }
  return marks;
}

Vector<LoggedEvent> EventLog::events_between(Row key, Time first, Time last) const {
  Vector<LoggedEvent> events;
  const int32 slot = slot_of(table_.key.hash(key));
  for (const int32 bucket : {range_of(slot), slot}) {
    BatchScan scan = BatchScan::of_bucket(table_.oid, RecordKind::kEvent, {0, table_.key.hashing(table_.oid)}, bucket);
    for (const Batch& batch : scan.last_from(ticks(first)).first_to(ticks(last)).holding(slot).list()) {
      CHECK_FOR_INTERRUPTS();
      const RecordReader reader(table_, read_batch(batch));
      for (std::size_t record = 0; record < reader.size(); ++record) {
        if (reader.time(record) < first || reader.time(record) > last || !reader.has_key(record, key)) continue;
        if (const std::optional<LoggedEvent> event = read(reader, record)) events.push_back(*event);
      }
    }
  }
  std::ranges::sort(events, {}, &LoggedEvent::at);
  return events;
}

void EventLog::for_each_deletion(Period times, Callback<const LoggedEvent&> visit) const {
  if (!is_kept_) return;
  constexpr int64 kOfSort = core::kEventDeletes | core::kEventIsRead | core::kEventTruncates;
  BatchScan scan = BatchScan::in_order(table_.oid, RecordKind::kEvent);
  scan.last_from(ticks(times.start)).first_to(ticks(times.end)).for_each([&](const Batch& batch, RecordSet& records) {
    const RecordReader reader(table_, records);
    for (std::size_t record = 0; batch.mask != kMarks && record < reader.size(); ++record) {
      if ((records.number(Field::kFlags, record) & kOfSort) != core::kEventDeletes) continue;
      if (const std::optional<LoggedEvent> event = read(reader, record)) visit(*event);
    }
  });
}

}  // namespace zipper
