// An entry takes one record, and one more for its changes, so that no record is larger than a row of the table. An
// observation shares its record with the sighting or edit that follows, and a resize with the insert of the version's
// successor. Records are filed by key, and their places put them back in order. Key 7 moves on day 3, and is corrected:
//
//   place  tags  role                     key  at  old period  new period  city  start  end
//   0      o, p  begins a step; followed  7    3   1 to open   1 to 3
//   1      o, c  begins a step; before    7    3               3 to open   Bern  3      open
#include "journal/steps.h"

#include "evidence/key_times.h"
#include "journal/columns.h"
#include "journal/first_load.h"
#include "pg/call.h"
#include "records/packing.h"
#include "store/reader.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

// The bits of Field::kRole.
enum Role : std::uint8_t {
  kBeginsStep = 1,
  kContinuesEntry = 2,
  kBefore = 4,
  kAfter = 8,
  kChanges = 16,
  // An observation that is followed by its sighting. Most rows of an increment need nothing else.
  kSighted = 32,
  // A resize that is followed by the insert of a version for the time that it gave up. Most changes are just that.
  kFollowed = 64,
};

// A record without a key is filed under the first slot, whatever its batch's hashing.
void for_each_batch_of_scope(const Table& table, KeyMask columns, Row key, Snapshot snapshot, int64 from,
                             Callback<const Batch&, RecordSet&> visit) {
  const int32 slot = columns != 0 ? slot_of(table.key.hash(key, columns)) : 0;
  for (const BatchGroup group : BatchScan::groups(table.oid, RecordKind::kStep)) {
    if (group.mask != 0 || (columns != 0 && group.hashing == kNoHashing)) continue;
    if (columns != 0 && group.hashing != table.key.hashing(table.oid)) {
      BatchScan::of_group(table.oid, RecordKind::kStep, group, snapshot).last_from(from).for_each(visit);
      continue;
    }
    for (const int32 bucket : {slot, range_of(slot)}) {
      BatchScan::of_bucket(table.oid, RecordKind::kStep, group, bucket, snapshot)
          .last_from(from)
          .holding(slot)
          .for_each(visit);
    }
  }
}

}  // namespace

void StepWriter::begin(KeyMask mask, Row key) {
  mask_ = mask;
  key_ = key;
  begins_step_ = true;
  bare_.reset();
  vacated_.reset();
}

void StepWriter::add_record(const Entry& entry, int64 role, Row key) {
  records_.add(key, key_ ? step_columns(table_, mask_) : 0);
  records_.set(Field::kPlace, static_cast<int64>(records_.size() - 1));
  records_.set(Field::kTag, static_cast<char>(entry.kind));
  records_.set(Field::kRole, role | (std::exchange(begins_step_, false) ? kBeginsStep : 0));
  if (mask_ != table_.key.all()) records_.set(Field::kScope, mask_);
  // The first day of 2000 is time 0. It is stored too, so that a change of the period's values finds it.
  if (entry.at != Time{} || entry.is_input() || entry.is_evidence() ||
      entry.is_one_of({Entry::Kind::kUntil, Entry::Kind::kRank, Entry::Kind::kRetracted, Entry::Kind::kCorrected,
                       Entry::Kind::kPattern}))
    records_.set(Field::kAt, entry.at);
}

// The row's key must be spelled as the record has it.
bool StepWriter::joins_last(const Entry& entry, int64 role, Row row) {
  const std::optional<Entry> last = std::exchange(bare_, std::nullopt);
  if (!last || !entry.is_edit() || !key_ ||
      !std::ranges::all_of(table_.key.columns(), [&](const Column& column) { return column.identical(key_, row); })) {
    return false;
  }
  records_.set(Field::kTag, static_cast<char>(last->kind) << BITS_PER_BYTE | static_cast<char>(entry.kind));
  add_role(role);
  return true;
}

void StepWriter::add_role(int64 role) {
  records_.set(Field::kRole, records_.records().number(Field::kRole, records_.size() - 1) | role);
}

// Without its key, no erase would find the value.
void StepWriter::add_value(const Column& column, Row row, bool is_part_lost) {
  if (!key_ || (is_part_lost && row.nulls[column.index])) return records_.set_lost(column);
  records_.set(column, row);
}

// The row has the key as the table spells it.
void StepWriter::add_row(const Entry& entry, int64 role, Row row) {
  Assert(!key_ || (mask_ == table_.key.all() && table_.key.equal(key_, row)));
  const bool is_lost = (role & kBefore) != 0 ? entry.is_before_lost : entry.is_after_lost;
  if (!joins_last(entry, role, row)) add_record(entry, role, row);
  for (const Column& column : table_.columns) {
    if (column.kind != ColumnKind::kDropped && column.kind != ColumnKind::kKey) add_value(column, row, is_lost);
  }
}

void StepWriter::set_period(Field start, Field end, Row row) {
  const Period period = table_.period(row);
  records_.set(start, period.start);
  if (!period.is_open()) records_.set(end, period.end);
}

void StepWriter::add_edit(const Entry& entry) {
  if (entry.is_one_of({Entry::Kind::kUpdate, Entry::Kind::kDelete})) {
    add_row(entry, kBefore, entry.before);
  } else {
    if (!joins_last(entry, 0, key_)) add_record(entry, 0, key_);
    if (entry.before) set_period(Field::kLastAt, Field::kReach, entry.before);
  }
  if (entry.after) set_period(Field::kFirstAt, Field::kUntil, entry.after);
  if (entry.kind == Entry::Kind::kResize && entry.changes == nullptr)
    vacated_ = {table_.period(entry.after).end, table_.period(entry.before).end};
}

void StepWriter::add(const Entry& entry) {
  if (bare_ && bare_->at == entry.at && entry.kind == Entry::Kind::kEvidenceAdded) {
    bare_.reset();
    return add_role(kSighted);
  }
  const std::optional<Period> vacated = std::exchange(vacated_, std::nullopt);
  if (entry.kind == Entry::Kind::kInsert && vacated == table_.period(entry.after)) return add_role(kFollowed);
  const int64 continues = entry.before || entry.after ? kContinuesEntry : 0;
  if (entry.is_edit() || entry.kind == Entry::Kind::kPrune) {
    add_edit(entry);
  } else if (entry.after) {
    add_row(entry, kAfter, entry.after);
  }
  if (entry.changes != nullptr) {
    bare_.reset();
    add_record(entry, kChanges | continues, key_);
    for (const Column& column : entry.changes->columns)
      add_value(column, entry.changes->values, entry.are_changes_lost);
  } else if (continues == 0) {
    add_record(entry, 0, key_);
    bare_ = entry;
  }
}

void StepWriter::flush(int64 load, int64 part) {
  bare_.reset();
  vacated_.reset();
  records_.flush(part, load);
}

struct StepReader::Placed {
  int64 load;
  int64 part;
  int64 place;
  const RecordReader* batch;
  std::size_t record;

  Placed(const Batch& stored, const RecordReader& reader, std::size_t number)
      : load(stored.last),
        part(stored.first),
        place(reader.records().number(Field::kPlace, number)),
        batch(&reader),
        record(number) {}

  std::tuple<int64, int64, int64> order() const { return {load, part, place}; }
  int64 number(Field field, int64 otherwise = 0) const { return batch->records().number(field, record, otherwise); }
};

StepReader::StepReader(const Table& table, Snapshot snapshot) : table_(table), snapshot_(snapshot) {
  journal_columns(table, snapshot).read_values(0, defaults_, [&](const Column& column, bool is_lost) {
    if (is_lost) lost_defaults_.push_back(column.index);
  });
}

// Also tells whether a value is lost.
std::pair<Row, bool> StepReader::read_row(const Placed& placed) const {
  const Row row = table_.copy(defaults_);
  // A lost default counts unless the record has a value of its own there.
  auto lost = std::ssize(lost_defaults_);
  placed.batch->read_values(placed.record, row, [&](const Column& column, bool is_lost) {
    lost += (is_lost ? 1 : 0) - std::ranges::count(lost_defaults_, column.index);
  });
  return {row, placed.batch->read_key(placed.record, row) != table_.key.all() || lost > 0};
}

void StepReader::read_outlines(const Placed& placed, Entry& entry) const {
  const Row key = make_row(table_.width());
  placed.batch->read_key(placed.record, key);
  const auto outline = [&](Field start, Field end) {
    return outline_of(table_, key, {Time{placed.number(start)}, placed.batch->time(placed.record, end)});
  };
  if (entry.is_one_of({Entry::Kind::kResize, Entry::Kind::kPrune}))
    entry.before = outline(Field::kLastAt, Field::kReach);
  if (entry.is_edit() && entry.kind != Entry::Kind::kDelete) entry.after = outline(Field::kFirstAt, Field::kUntil);
}

void StepReader::read_record(const Placed& placed, Vector<Entry>& entries) const {
  const int64 role = placed.number(Field::kRole);
  const Time at{placed.number(Field::kAt)};
  const int64 tags = placed.number(Field::kTag);
  const bool is_shared = tags >> BITS_PER_BYTE != 0;
  if (is_shared) entries.push_back({static_cast<Entry::Kind>(tags >> BITS_PER_BYTE), at});
  if ((role & kContinuesEntry) == 0 || entries.empty())
    entries.push_back({static_cast<Entry::Kind>(tags), is_shared ? Time{} : at});
  Entry& entry = entries.back();
  if ((role & kBefore) != 0) std::tie(entry.before, entry.is_before_lost) = read_row(placed);
  if ((role & kAfter) != 0) std::tie(entry.after, entry.is_after_lost) = read_row(placed);
  if ((role & kContinuesEntry) == 0 && (entry.is_edit() || entry.kind == Entry::Kind::kPrune))
    read_outlines(placed, entry);
  if ((role & kChanges) != 0) {
    auto* changes = make<Correction>(Correction{{}, make_row(table_.width())});
    placed.batch->read_values(placed.record, changes->values, [&](const Column& column, bool is_lost) {
      changes->columns.push_back(column);
      entry.are_changes_lost = entry.are_changes_lost || is_lost;
    });
    if (entry.are_changes_lost) changes->columns.clear();
    entry.changes = changes;
  }
  if (entry.is_lost() && entry.is_edit() && !allows_lost_) refuse_lost_value(table_);
  if ((role & kFollowed) != 0 && entry.kind == Entry::Kind::kResize) {
    const Period vacated{table_.period(entry.after).end, table_.period(entry.before).end};
    const Row successor = outline_of(table_, entry.after, vacated);
    entries.push_back({.kind = Entry::Kind::kInsert, .after = successor});
  }
  if ((role & kSighted) != 0) entries.push_back({Entry::Kind::kEvidenceAdded, at});
}

void StepReader::visit_steps(std::span<Placed> records, const Skip* skip,
                             Callback<int64, const JournalStep&> visit) const {
  if (!std::ranges::is_sorted(records, {}, &Placed::order)) std::ranges::sort(records, {}, &Placed::order);
  // A dump that was restored twice has left each record twice.
  const auto is_same = [](const Placed& left, const Placed& right) { return left.order() == right.order(); };
  records = records.first(std::unique(records.begin(), records.end(), is_same) - records.begin());

  MemoryContext scratch = make_context();
  while (!records.empty()) {
    std::size_t count = 1;
    while (count < records.size() && (records[count].number(Field::kRole) & kBeginsStep) == 0) ++count;
    const std::span<const Placed> own = std::exchange(records, records.subspan(count)).first(count);
    in_scratch(scratch, [&] {
      const Placed& first = own.front();
      JournalStep step{static_cast<KeyMask>(first.number(Field::kScope, table_.key.all())), make_row(table_.width())};
      if (first.batch->read_key(first.record, step.key) != step_columns(table_, step.mask)) step.key = {};
      bool is_skipped = skip != nullptr && !step.key;
      if (skip != nullptr && step.key) (*skip)(step.mask, step.key, is_skipped);
      if (is_skipped) return;
      if (!step.key && !allows_lost_) refuse_lost_value(table_);
      Vector<Entry> entries;
      for (const Placed& placed : own) read_record(placed, entries);
      step.entries = entries;
      visit(first.load, step);
    });
  }
  MemoryContextDelete(scratch);
}

void StepReader::read_stored(int64 first, int64 last, const Skip* skip, Visit visit) {
  BatchScan scan = BatchScan::in_order(table_.oid, RecordKind::kStep, snapshot_).last_from(first).last_to(last);
  MemoryContext scratch = in_context(context_, make_context);
  for (const Batch* batch = in_context(context_, [&] { return scan.next(); }); batch != nullptr;) {
    in_scratch(scratch, [&] {
      Vector<Placed> records;
      for (const std::pair part{batch->last, batch->first};
           batch != nullptr && std::pair{batch->last, batch->first} == part; batch = scan.next()) {
        if (batch->mask == kPatternGroup) continue;
        const RecordReader& reader = *make<RecordReader>(table_, scan.records());
        for (std::size_t record = 0; record < reader.size(); ++record) records.push_back({*batch, reader, record});
      }
      visit_steps(records, skip, [&](int64 /*load*/, const JournalStep& step) { visit(step); });
    });
  }
  MemoryContextDelete(scratch);
  scan.close();
}

const Pattern* StepReader::pattern() {
  if (pattern_) return *pattern_;
  pattern_ = nullptr;
  BatchScan::of_group(table_.oid, RecordKind::kStep, {kPatternGroup, kNoHashing}, snapshot_)
      .for_each([&](const Batch& batch, RecordSet& stored) {
        const RecordReader reader(table_, stored);
        Vector<Placed> records;
        for (std::size_t record = 0; record < reader.size(); ++record) records.push_back({batch, reader, record});
        visit_steps(records, nullptr, [&](int64 load, const JournalStep& step) {
          const std::span<const Entry> entries = step.entries.first(step.entries.size() - 1);
          pattern_ = in_context(context_, [&] { return make<Pattern>(table_, load, entries, step.entries.back().at); });
        });
      });
  return *pattern_;
}

void StepReader::scan_starts(Callback<Row, Time> visit) const {
  if (version_scan_ != nullptr) return (*version_scan_)(visit);
  Store store(table_, AccessShareLock);
  // A scan takes no other than an MVCC snapshot.
  Snapshot snapshot =
      IsMVCCSnapshot(snapshot_) ? RegisterSnapshot(snapshot_) : snapshot_with_own_writes(GetLatestSnapshot());
  scan_versions(store, snapshot, [&](const StoredVersion& version) { visit(version.row, version.period.start); });
  UnregisterSnapshot(snapshot);
  store.close();
}

// No load has steps before the first.
void StepReader::read_implied(const Skip* skip, Visit visit) {
  const auto is_wanted = [&](Row key) {
    bool is_skipped = table_.key.null_column(key) != nullptr;
    if (skip != nullptr && !is_skipped) (*skip)(table_.key.all(), key, is_skipped);
    return !is_skipped;
  };
  RowSorter terms(table_, table_.key.all(), {INT8OID, INT4OID}, 0);
  const auto add = [&](Row key, Time start, int sign) {
    const Row term = terms.start_with_key(key);
    term.set(table_.width(), bigint_value(ticks(start)));
    term.set(table_.width() + 1, not_null(Int32GetDatum(sign)));
    terms.add();
  };
  KeyFilter edited;
  const bool allowed_lost = std::exchange(allows_lost_, true);
  const auto skip_step = [&](KeyMask mask, Row key, bool& is_skipped) {
    is_skipped = mask != table_.key.all() || !is_wanted(key);
  };
  const Skip skip_steps = skip_step;
  read_stored(pattern()->load(), PG_INT64_MAX, &skip_steps, [&](const JournalStep& step) {
    for_each_term(table_, step, [&](Time start, int sign) {
      edited.add(table_.key.hash(step.key));
      add(step.key, start, sign);
    });
  });
  allows_lost_ = allowed_lost;
  scan_starts([&](Row key, Time start) {
    if (!is_wanted(key)) return;
    if (edited.may_hold(table_.key.hash(key))) return add(key, start, 1);
    visit(pattern()->step_of(key, start));
  });
  terms.for_each_key([&](Row key) {
    Unaccounted sum;
    for (Row term = key; term; term = terms.next())
      sum.add(Time{DatumGetInt64(term.values[table_.width()])}, DatumGetInt32(term.values[table_.width() + 1]));
    if (const std::optional<Time> start = sum.start()) visit(pattern()->step_of(key, *start));
  });
  terms.close();
}

// The implied steps come after the one that describes the merge's source.
void StepReader::read(int64 load, const Skip* skip, Visit visit) {
  bool has_implied = reads_implied_ && pattern() != nullptr && pattern()->load() == load;
  read_stored(load, load, skip, [&](const JournalStep& step) {
    const bool is_of_source = step.mask == 0 && std::ranges::none_of(step.entries, &Entry::is_evidence);
    if (!is_of_source && std::exchange(has_implied, false)) read_implied(skip, visit);
    visit(step);
  });
  if (has_implied) read_implied(skip, visit);
}

void StepReader::read_source(int64 load, Visit visit) {
  BatchScan scan = BatchScan::in_order(table_.oid, RecordKind::kStep, snapshot_).last_from(load).last_to(load);
  in_scratch(scratch_, [&] {
    Vector<Placed> records;
    std::optional<int64> part;
    while (const Batch* batch = scan.next()) {
      if (batch->mask != 0) continue;
      if (std::exchange(part, batch->first).value_or(batch->first) != batch->first) break;
      // A record without a key is filed under the first slot.
      if (batch->first_slot != 0) continue;
      const RecordReader& reader = *make<RecordReader>(table_, scan.records());
      for (std::size_t record = 0; record < reader.size(); ++record) {
        const Placed placed(*batch, reader, record);
        if (placed.number(Field::kScope, table_.key.all()) == 0) records.push_back(placed);
      }
    }
    scan.close();
    visit_steps(records, nullptr, [&](int64 /*load*/, const JournalStep& step) { visit(step); });
  });
}

// The chosen records outlast their batch.
void StepReader::keep_records(const Batch& batch, RecordSet& stored, std::span<const uint32> chosen,
                              Vector<Placed>& records) const {
  if (chosen.empty()) return;
  const RecordReader* kept =
      in_context(scratch_, [&] { return make<RecordReader>(table_, unpack(pack(stored, chosen))); });
  for (std::size_t record = 0; record < chosen.size(); ++record) records.push_back({batch, *kept, record});
}

std::optional<Time> StepReader::implied_start(Row key, std::span<const Placed> stored) const {
  Unaccounted sum;
  Vector<Placed> records;
  for (const Placed& placed : stored) records.push_back(placed);
  visit_steps(records, nullptr, [&](int64 /*load*/, const JournalStep& step) {
    for_each_term(table_, step, [&](Time start, int sign) { sum.add(start, sign); });
  });
  Store store(table_, AccessShareLock);
  for (const StoredVersion& version : read_versions(store, key, kDawn, snapshot_)) sum.add(version.period.start, 1);
  store.close();
  return sum.start();
}

void StepReader::read_key(Row key, int64 from, Callback<int64, const JournalStep&> visit) {
  in_scratch(scratch_, [&] {
    Vector<Placed> records;
    for_each_batch_of_key(table_, RecordKind::kStep, key, snapshot_, from, [&](const Batch& batch, RecordSet& stored) {
      const RecordReader all(table_, stored);
      Vector<uint32> own;
      for (uint32 record = 0; record < all.size(); ++record) {
        if (all.has_key(record, key)) own.push_back(record);
      }
      keep_records(batch, stored, own, records);
    });
    if (reads_implied_ && pattern() != nullptr && pattern()->load() >= from) {
      if (const std::optional<Time> start = implied_start(key, records))
        visit(pattern()->load(), pattern()->step_of(key, *start));
    }
    visit_steps(records, nullptr, visit);
  });
}

void StepReader::read_scope(KeyMask columns, Row key, int64 from, Callback<int64, const JournalStep&> visit) {
  in_scratch(scratch_, [&] {
    Vector<Placed> records;
    const Row scope = make_row(table_.width());
    for_each_batch_of_scope(table_, columns, key, snapshot_, from, [&](const Batch& batch, RecordSet& stored) {
      const RecordReader all(table_, stored);
      Vector<uint32> own;
      for (uint32 record = 0; record < all.size(); ++record) {
        const auto mask = static_cast<KeyMask>(stored.number(Field::kScope, record, table_.key.all()));
        if (step_columns(table_, mask) == columns && all.read_key(record, scope) == columns &&
            table_.key.equal(key, scope, columns)) {
          own.push_back(record);
        }
      }
      keep_records(batch, stored, own, records);
    });
    visit_steps(records, nullptr, visit);
  });
}

void refuse_lost_value(const Table& table) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("this needs an old value in the journal of table \"%s\" that no longer fits its column", table.name),
          errdetail("A change of the column's type could not convert the value."),
          errhint("Later loads are not affected. zipper_trim_journal removes the old ones."));
}

}  // namespace zipper
