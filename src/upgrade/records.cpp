#include "upgrade/records.h"

#include "catalog/citus.h"
#include "catalog/query.h"
#include "evidence/adoption.h"
#include "evidence/batch.h"
#include "evidence/crash_marker.h"
#include "journal/loads.h"
#include "pg/attempt.h"
#include "records/dump.h"
#include "records/ledger.h"
#include "upgrade/old_journal.h"

namespace zipper {
namespace {

// The marks among the evidence, as those releases numbered them.
constexpr int64 kOldPruneMark = -1;
constexpr int64 kOldKeyListMark = -2;
constexpr int64 kOldWholeMark = -3;

// The tables for which the running statement has held a record.
List* restored_tables = NIL;

BatchScan scan_held(Oid relation, OldKind kind) {
  return BatchScan::in_order(relation, RecordKind::kOld)
      .last_from(static_cast<int64>(kind))
      .last_to(static_cast<int64>(kind));
}

Datum held_record(const RecordSet& records) {
  const std::optional<Datum> record = records.size() == 1 ? records.value(Field::kData, 0, JSONBOID) : std::nullopt;
  if (!record) refuse_old_record();
  return *record;
}

void hold(Oid relation, const OldTable& kind, Datum record) {
  RecordSet records;
  records.set(Field::kData, records.add_records(), JSONBOID, PointerGetDatum(PG_DETOAST_DATUM(record)));
  const int64 order = OldRecord(record).number(kind.order);
  insert_batch(relation, {.kind = RecordKind::kOld, .first = order, .last = static_cast<int64>(kind.kind)}, records);
}

// These only say how to read records of a later kind, which may be yet to come, and so stay held.
bool explains_others(OldKind kind) {
  return kind == OldKind::kAdoption || kind == OldKind::kLayout || kind == OldKind::kDays;
}

// Takes one table's records in the order of their kinds.
class Converter {
 public:
  explicit Converter(const Table& table) : table_(table) {
    for (const auto& [name, value] : {std::pair{"array_nulls", "on"}, {"xmloption", "content"}}) {
      set_until_restored(name, value);
    }
  }

  void add(OldKind kind, const OldRecord& record) {
    if (std::exchange(kind_, kind) != kind) begin_kind();
    if (kind == OldKind::kEvidence) add_evidence(record);
    if (kind == OldKind::kCommit && layouts_->fit_table()) convert_commit(table_, record);
    if (kind == OldKind::kSteps && layouts_->fit_table()) convert_steps(table_, *layouts_, values_, record);
    if (kind == OldKind::kLoad) add_load(record);
    if (kind == OldKind::kRank) add_rank(record);
    if (kind == OldKind::kReject) add_reject(record);
  }

  void close() {
    flush();
    restore_settings(settings_level_);
  }

 private:
  void begin_kind() {
    flush();
    if (layouts_ != nullptr || (kind_ != OldKind::kCommit && kind_ != OldKind::kSteps)) return;
    layouts_ = in_context(context_, [&] { return make<OldLayouts>(table_); });
    scan_held(table_.oid, OldKind::kLayout).for_each([&](const Batch& /*batch*/, RecordSet& records) {
      in_context(context_, [&] { layouts_->add(OldRecord(held_record(records))); });
    });
  }

  // Records are gathered while their kind and `group` stay the same.
  RecordWriter& writer_for(RecordKind kind, int64 group, int64 part = 0) {
    if (writer_ != nullptr && (group != group_ || writer_->is_full())) flush();
    if (writer_ == nullptr) {
      const KeyMask mask = kind == RecordKind::kEvidence ? static_cast<KeyMask>(group) : 0;
      writer_ = in_context(writer_context_, [&] { return make<RecordWriter>(table_, kind, mask); });
      group_ = group;
      part_ = part;
    }
    return *writer_;
  }

  void flush() {
    if (writer_ != nullptr) std::exchange(writer_, nullptr)->flush(part_, group_);
    MemoryContextReset(writer_context_);
  }

  // Takes the texts of these columns, one after another.
  template <typename Columns>
  Row expect(const Columns& columns, std::span<const char* const> texts, bool* is_lost) {
    const Row row = make_row(table_.width());
    *is_lost = *is_lost || texts.size() != columns.size();
    for (std::size_t place = 0; !*is_lost && place < texts.size(); ++place) {
      values_.expect(columns[place].index, texts[place], row, is_lost);
      *is_lost = texts[place] == nullptr && columns[place].kind == ColumnKind::kKey;
    }
    return row;
  }

  // The held records of a kind that have this value in their column OldTable::order. They are held no longer.
  Vector<OldRecord> take_held(OldKind kind, int64 order) {
    Vector<OldRecord> records;
    CommandCounterIncrement();
    for (const Batch& batch : scan_held(table_.oid, kind).first_to(order).list()) {
      if (batch.first != order) continue;
      records.push_back(OldRecord(held_record(read_batch(batch))));
      remove_batch(batch);
    }
    return records;
  }

  void add_evidence(const OldRecord& record) {
    const int64 columns = record.number("key_columns");
    // Release 0.1.0 filed by no hashing, and had no mark to say that the records are whole.
    if (columns == kOldWholeMark || !record.has("hashing")) set_mark(table_.oid, kWholeMark);
    const int64 first = record.number("first_at");
    const std::span<const int64> times = record.numbers("times");
    if (columns > 0) return add_sightings(static_cast<KeyMask>(columns), first, times, record);
    if (columns < kOldKeyListMark) return;
    const KeyMask mark = columns == kOldPruneMark ? kPruneMark : (columns == kOldKeyListMark ? kKeyListMark : 0);
    for (const int64 at : times.empty() ? std::span(&first, 1) : times) {
      // An adoption was a snapshot like any other, which a second record named.
      if (mark == 0 && !take_held(OldKind::kAdoption, at).empty()) {
        record_adoption(table_, Time{at});
      } else {
        record_times(table_, mark, std::array{Time{at}});
      }
    }
  }

  // Or scoped snapshots. Their values stood one after another, as numbers if all were integers.
  void add_sightings(KeyMask mask, int64 first, std::span<const int64> times, const OldRecord& record) {
    if ((mask & ~table_.key.all()) != 0) return;  // restored into a table with another key
    Vector<Column> columns;
    table_.key.for_each(mask, [&](const KeyColumn& column) { columns.push_back(table_.columns[column.index]); });
    Names texts;
    for (const char* text : record.texts("texts")) texts.push_back(text);
    for (const int64 number : record.numbers("numbers")) texts.push_back(psprintf(INT64_FORMAT, number));
    const std::size_t count = texts.size() / columns.size();
    if (!times.empty() && times.size() != count) refuse_old_record();

    Vector<Row> keys;
    auto* lost = make_array<bool>(count);
    for (std::size_t entry = 0; entry < count; ++entry) {
      keys.push_back(expect(columns, {texts.data() + entry * columns.size(), columns.size()}, &lost[entry]));
    }
    values_.parse();
    for (std::size_t entry = 0; entry < count; ++entry) {
      if (lost[entry]) continue;
      RecordWriter& writer = writer_for(RecordKind::kEvidence, mask);
      writer.add(keys[entry], mask);
      writer.set(Field::kAt, times.empty() ? first : times[entry]);
    }
  }

  void add_rank(const OldRecord& record) {
    bool is_lost = false;
    const Row key = expect(table_.key.columns(), record.texts("key"), &is_lost);
    const Row rank = expect(table_.sequence, record.texts("rank"), &is_lost);
    values_.parse();
    if (is_lost) return;
    RecordWriter& writer = writer_for(RecordKind::kRank, 0);
    writer.add(key, table_.key.all());
    writer.set(Field::kAt, record.time("at"));
    for (const Column& column : table_.sequence) writer.set(column, rank);
  }

  void add_reject(const OldRecord& record) {
    bool is_lost = false;
    const Row key = expect(table_.key.columns(), record.texts("key"), &is_lost);
    values_.parse();
    RecordWriter& writer = writer_for(RecordKind::kReject, record.number("load_id"), record.number("number"));
    writer.add(key, is_lost ? 0 : table_.key.all());
    writer.set(Field::kPlace, record.number("number"));
    writer.set(Field::kAt, record.time("at"));
    writer.set(Field::kReason, TEXTOID, record.parsed("reason", textin));
    writer.set(Field::kData, JSONBOID, record.json("data"));
  }

  void add_load(const OldRecord& record) {
    if (!record.has("action") || !record.has("role")) refuse_old_record();
    const Interval* duration = DatumGetIntervalP(record.parsed("duration", interval_in));
    Load load{.action = record.text("action"),
              .started_at = DatumGetTimestampTz(record.parsed("started_at", timestamptz_in)),
              .source = record.text("source"),
              .dated = record.flag("dated"),
              .days = days_of(record),
              .counts = {record.has("source_rows") ? record.number("source_rows") : 0, record.number("inserted"),
                         record.number("updated"), record.number("deleted"), record.number("unchanged")},
              .id = record.number("load_id"),
              .role = record.text("role"),
              .microseconds = duration->time + duration->day * USECS_PER_DAY,
              .undone = record.flag("undone")};
    if (record.has("first_at")) load.times = {record.time("first_at"), record.time("last_at")};
    // Those releases did not mark an erased key that got a version again, which it may have at any time until now.
    if (load.is("erase") && load.counts.deleted > 0)
      load.times = {table_.calendar.time_of(load.started_at), table_.calendar.time_of(GetCurrentTimestamp())};
    if (table_.settings.journal) restate_from_journal(load);
    record_load(table_, load);
  }

  static std::span<const DateADT> days_of(const OldRecord& record) {
    Vector<DateADT> days;
    for (const char* day : record.texts("days")) {
      if (day != nullptr) days.push_back(DatumGetDateADT(DirectFunctionCall1(date_in, CStringGetDatum(day))));
    }
    return {days.data(), days.size()};
  }

  // Those releases changed a merge's record when a later load took some of it back. Today the later load's record says
  // so, and an undo of that load thereby brings the merge back. It matters only for loads that the journal can still
  // undo.
  void restate_from_journal(Load& load) {
    const Vector<OldRecord> earlier = take_held(OldKind::kDays, load.id);
    if (!earlier.empty()) {
      load.days = days_of(std::ranges::min(earlier, {}, [](const OldRecord& days) { return days.number("load_id"); }));
      load.undone = false;
    }
    // A load's seq is above its id. Unless the load is in the journal, the journal's start comes first.
    LoadScan commits(table_, SnapshotSelf, load.id);
    bool is_found = false;
    for (const JournalLoad* commit = nullptr; (!is_found || load.undone) && (commit = commits.next()) != nullptr;) {
      if (commit->is(kStartAction)) break;
      if (commit->undoes == load.id) load.undone = false;
      if (commit->id != load.id) continue;
      is_found = true;
      load.undoes = commit->undoes;
      if (commit->is("rollback") && commit->reach != kNever) load.forgets = {commit->reach + 1, kNever};
      if (commit->is("retract") && commit->reach != kDawn) load.forgets = {commit->reach, commit->reach};
    }
    commits.close();
  }

  const Table& table_;
  MemoryContext context_ = CurrentMemoryContext;
  int settings_level_ = use_portable_output();
  OldValues values_{table_};
  OldKind kind_ = OldKind::kAdoption;
  OldLayouts* layouts_ = nullptr;

  MemoryContext writer_context_ = make_context();
  RecordWriter* writer_ = nullptr;
  int64 group_ = 0;
  int64 part_ = 0;
};

// In a parallel restore, one transaction brings records and others bring settings. They take turns on this lock until
// they commit, so the later one sees what the earlier one brought.
void lock_restore(LOCKMODE mode) { LockDatabaseObject(RelationRelationId, internal_relation("records"), 0, mode); }

}  // namespace

const Table* settled_table(Oid relation) {
  // No call takes a table that Citus was given in another way than by zipper_distribute.
  Relation opened = OidIsValid(relation) && has_citus() ? try_relation_open(relation, AccessShareLock) : nullptr;
  const bool is_citus_part = opened != nullptr && is_under_citus(opened);
  const std::optional<Settings> settings = is_citus_part ? read_settings(opened) : std::nullopt;
  if (opened != nullptr) relation_close(opened, AccessShareLock);
  if (is_citus_part && !(settings && settings->distributed)) return nullptr;
  const auto open = [&] { require_readable_table(relation, AccessShareLock); };
  return OidIsValid(relation) && succeeds(open) ? &require_readable_table(relation, AccessShareLock) : nullptr;
}

void hold_old_record(Oid relation, const char* kind, Datum record) {
  if (strcmp(kind, "survivors") == 0) return set_crash_marker(relation);
  const OldTable& old = old_table(kind);
  hold(relation, old, record);
  if (old.kind == OldKind::kLoad || old.kind == OldKind::kCommit) reserve_load_id(OldRecord(record).number(old.order));
  restored_tables = in_context(TopMemoryContext, [&] { return list_append_unique_oid(restored_tables, relation); });
}

void convert_restored_records() {
  if (restored_tables == NIL) return;
  const List* tables = list_copy(restored_tables);
  list_free(std::exchange(restored_tables, NIL));
  lock_restore(ExclusiveLock);
  for (const ListCell& cell : cells(tables)) {
    if (const Table* table = settled_table(cell.oid_value)) convert_held_records(*table);
  }
}

void await_restored_records() { lock_restore(ShareLock); }

void convert_held_records(const Table& table) {
  if (!BatchScan::in_order(table.oid, RecordKind::kOld).first()) return;
  MemoryContext scratch = make_context();
  in_context(scratch, [&] {
    CommandCounterIncrement();
    Converter converter(table);
    for (const OldTable& old : kOldTables) {
      if (explains_others(old.kind)) continue;
      scan_held(table.oid, old.kind).for_each([&](const Batch& batch, RecordSet& records) {
        converter.add(old.kind, OldRecord(held_record(records)));
        remove_batch(batch);
      });
    }
    converter.close();
  });
  MemoryContextDelete(scratch);
}

void convert_stored_records(Oid relation, Callback<const char*, const char*&> query) {
  const int level = use_portable_output();
  // Nothing can be stored during a parallel query.
  set_until_restored("max_parallel_workers_per_gather", "0");
  MemoryContext scratch = make_context();
  in_context(scratch, [&] {
    const Table* table = settled_table(relation);
    // A shard's are converted with those of its distributed table.
    if (table != nullptr && table->shard_id != 0) return;
    Converter* converter = table != nullptr ? make<Converter>(*table) : nullptr;
    for (const OldTable& old : kOldTables) {
      const char* rows = nullptr;
      query(old.name, rows);
      if (rows == nullptr) continue;
      read_rows(psprintf("SELECT to_jsonb(r.*) FROM (%s) r ORDER BY %s", rows, old.order), {}, [&](Row row) {
        if (converter == nullptr || explains_others(old.kind)) return hold(relation, old, row.values[0]);
        converter->add(old.kind, OldRecord(row.values[0]));
      });
    }
    if (converter == nullptr) return;
    converter->close();
    CommandCounterIncrement();
    remove_batches(relation, RecordKind::kOld);
  });
  MemoryContextDelete(scratch);
  restore_settings(level);
}

}  // namespace zipper
