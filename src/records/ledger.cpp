#include "records/ledger.h"

#include "pg/counter.h"
#include "pg/internal_names.h"
#include "records/store.h"

namespace zipper {
namespace {

constexpr const char* kIds = "loads_load_id_seq";

// The bits of Field::kFlags.
enum Flag : std::uint8_t { kDated = 1, kUndone = 2 };

// Each single-row write asks four times.
Oid ids() {
  static Oid sequence = InvalidOid;
  static uint64 found_in = 0;
  if (const uint64 now = catalog_generation(); found_in != now) {
    sequence = internal_relation(kIds);
    found_in = now;
  }
  return sequence;
}

int64 advance_ids(int64 least, int64 step) { return advance_counter(ids(), least, step); }

std::optional<std::pair<Time, Time>> read_times(const RecordSet& record, Field first, Field last) {
  if (!record.value(first, 0, INT8OID)) return std::nullopt;
  return std::pair{Time{record.number(first, 0)}, Time{record.number(last, 0)}};
}

Load read_load(int64 id, const RecordSet& record) {
  const auto number = [&](Field field) { return record.number(field, 0); };
  Vector<DateADT> days;
  if (const std::optional<Datum> stored = record.value(Field::kDays, 0, DATEARRAYOID)) {
    for (const Datum day : elements_of(*stored)) days.push_back(DatumGetDateADT(day));
  }
  const char* action = record.text(Field::kAction, 0);
  return {.action = action != nullptr ? action : "",
          .started_at = number(Field::kClock),
          .times = read_times(record, Field::kFirstAt, Field::kLastAt),
          .source = record.text(Field::kSource, 0),
          .file = record.text(Field::kFile, 0),
          .dated = (number(Field::kFlags) & kDated) != 0,
          .days = days,
          .forgets = read_times(record, Field::kAt, Field::kUntil),
          .undoes = number(Field::kUndoes),
          .counts = {number(Field::kSourceRows), number(Field::kInserted), number(Field::kUpdated),
                     number(Field::kDeleted), number(Field::kUnchanged)},
          .id = id,
          .role = record.text(Field::kUser, 0),
          .microseconds = number(Field::kDuration),
          .undone = (number(Field::kFlags) & kUndone) != 0};
}

}  // namespace

void lock_load_ids() { lock_counter(ids()); }

void unlock_load_ids() { unlock_counter(ids()); }

int64 draw_load_id() { return advance_ids(1, 1); }

DrawnIds draw_load_ids(int64 count) {
  lock_load_ids();
  const DrawnIds drawn{advance_ids(1, count) - count + 1, GetCurrentTimestamp()};
  unlock_load_ids();
  return drawn;
}

void pass_load_id(int64 id) { advance_ids(id, 0); }

int64 record_load(const Table& table, const Load& load) {
  const int64 id = load.id != 0 ? load.id : new_load_id(table);
  const Counts& counts = load.counts;
  RecordSet record;
  record.set(Field::kAction, record.add_records(), load.action);
  record.set(Field::kSource, 0, load.source);
  record.set(Field::kFile, 0, load.file);
  record.set(Field::kUser, 0, load.role != nullptr ? load.role : GetUserNameFromId(GetUserId(), false));
  for (const auto& [field, number] : std::initializer_list<std::pair<Field, int64>>{
           {Field::kClock, load.started_at},
           {Field::kDuration, load.role != nullptr ? load.microseconds : GetCurrentTimestamp() - load.started_at},
           {Field::kFlags, (load.dated ? kDated : 0) | (load.undone ? kUndone : 0)},
           {Field::kUndoes, load.undoes},
           {Field::kSourceRows, counts.source_rows},
           {Field::kInserted, counts.inserted},
           {Field::kUpdated, counts.updated},
           {Field::kDeleted, counts.deleted},
           {Field::kUnchanged, counts.unchanged}}) {
    if (number != 0) record.set(field, 0, number);
  }
  for (const auto& [times, first, last] :
       {std::tuple{load.times, Field::kFirstAt, Field::kLastAt}, {load.forgets, Field::kAt, Field::kUntil}}) {
    if (!times) continue;
    record.set(first, 0, ticks(times->first));
    record.set(last, 0, ticks(times->second));
  }
  Vector<Datum> days;
  for (const DateADT day : load.days) days.push_back(DateADTGetDatum(day));
  if (!days.empty()) record.set(Field::kDays, 0, DATEARRAYOID, array_parameter(DATEOID, days).value);
  insert_batch(table.oid, {.kind = RecordKind::kLoad, .first = id, .last = id}, record);
  return id;
}

Load stored_load(const Table& table, int64 id) {
  const std::optional<Batch> batch =
      BatchScan::in_order(table.oid, RecordKind::kLoad).last_from(id).last_to(id).first();
  if (!batch) elog(ERROR, "load " INT64_FORMAT " is not in the list", id);
  return read_load(id, read_batch(*batch));
}

Ledger::Ledger(const Table& table, Snapshot snapshot, int64 from) : table_(table) {
  core::Undos undos;
  MemoryContext scratch = make_context();
  BatchScan scan = BatchScan::in_order(table.oid, RecordKind::kLoad, snapshot).last_from(from);
  while (const Batch* batch = scan.next(BackwardScanDirection)) {
    // A dump that was restored twice has left each record twice.
    if (!loads_.empty() && loads_.back()->id == batch->last) continue;
    MemoryContextReset(scratch);
    Load load = read_load(batch->last, *in_context(scratch, [&] { return &scan.records(); }));
    const int64 undone_by = undos.take(load.id, load.undoes);
    if (undone_by != 0) undone_.push_back({load.id, undone_by});
    if (load.forgets && undone_by == 0) forgettings_.push_back({load.id, load.forgets->first, load.forgets->second});
    if (load.is("merge")) {
      load.undone = load.undone || undone_by != 0;
      forget_days(load);
    }
    loads_.push_back(make<Load>(load));
  }
  scan.close();
  MemoryContextDelete(scratch);
  std::ranges::reverse(loads_);
}

// A load of several dates stays in force, less the days that are wholly forgotten.
void Ledger::forget_days(Load& merge) const {
  if (!merge.times) return;
  const auto [first, last] = *merge.times;
  for (const Forgetting& forgetting : forgettings_) {
    if (merge.undone || last < forgetting.first || first > forgetting.last) continue;
    const bool is_within = first >= forgetting.first && last <= forgetting.last;
    const DateADT before = forgetting.first == kDawn ? DATEVAL_NOBEGIN : table_.calendar.day(forgetting.first + -1);
    const DateADT after = forgetting.last == kNever ? DATEVAL_NOEND : table_.calendar.day(forgetting.last + 1);
    Vector<DateADT> kept;
    for (const DateADT day : merge.days) {
      if (!is_within && (day <= before || day >= after)) kept.push_back(day);
    }
    merge.days = kept;
    merge.undone = kept.empty();
  }
}

bool Ledger::is_rolled_back(const Load& load) const {
  return load.times && std::ranges::any_of(forgettings_, [&](const Forgetting& forgetting) {
           return forgetting.load > load.id && forgetting.last == kNever && forgetting.first <= load.times->second;
         });
}

int64 Ledger::taken_back_by(int64 load, Time at) const {
  const Undone* undone = std::ranges::lower_bound(undone_, load, std::ranges::greater(), &Undone::load);
  int64 by = undone != undone_.end() && undone->load == load ? undone->by : 0;
  for (const Forgetting& forgetting : forgettings_) {
    if (forgetting.load > load && at >= forgetting.first && at <= forgetting.last) by = forgetting.load;
  }
  return by;
}

}  // namespace zipper
