#include "journal/past.h"

#include "journal/first_load.h"
#include "pg/call.h"
#include "store/reader.h"

namespace zipper {
namespace {

using Kind = Entry::Kind;

// An edit goes through the sort as the row before it, or else as its key. A key's stored versions sort first, and then
// its edits from the last to the first.
enum Extra : std::uint8_t { kLoad, kPlace, kKind, kLost, kStart, kEnd, kChanged };
constexpr int64 kStored = -1;

}  // namespace

Past::Past(const Table& table, Snapshot snapshot)
    : table_(table),
      snapshot_(snapshot),
      steps_(table, snapshot),
      rows_(table, table.key.all(), {INT8OID, INT8OID, CHAROID, BOOLOID, INT8OID, INT8OID, BYTEAOID}, kKind) {
  steps_.allow_lost_rows();
  steps_.skip_implied_steps();
}

void Past::add(Position position, const Entry& edit) {
  const Row row = rows_.start(edit.before ? edit.before : edit.after);
  const Period after = edit.after ? table_.period(edit.after) : Period{};
  int extra = table_.width();
  for (const Datum value :
       {Int64GetDatum(position.load), Int64GetDatum(-position.place), CharGetDatum(static_cast<char>(edit.kind)),
        BoolGetDatum(edit.is_lost()), Int64GetDatum(ticks(after.start)), Int64GetDatum(ticks(after.end))}) {
    row.set(extra++, not_null(value));
  }
  if (edit.changes != nullptr) row.set(extra, not_null(edit.changes->pack_into(table_, row)));
  rows_.add();
}

Entry Past::edit_in(Row row) const {
  const Row extras{row.values + table_.width(), row.nulls + table_.width()};
  Entry edit{static_cast<Kind>(DatumGetChar(extras.values[kKind]))};
  if (edit.kind != Kind::kInsert) edit.before = row;
  if (edit.kind != Kind::kDelete)
    edit.after =
        outline_of(table_, row, {Time{DatumGetInt64(extras.values[kStart])}, Time{DatumGetInt64(extras.values[kEnd])}});
  edit.changes = Correction::unpack(table_, row, extras.get(kChanged));
  (edit.kind == Kind::kResize ? edit.are_changes_lost : edit.is_before_lost) = DatumGetBool(extras.values[kLost]);
  return edit;
}

void Past::take_back(int64 load) {
  take_back(load, [](Position /*position*/, const JournalStep& /*step*/, const Entry& /*entry*/) {});
}

void Past::take_back(int64 load, Callback<Position, const JournalStep&, const Entry&> visit) {
  Position position{loads_++, 0};
  if (steps_.pattern() != nullptr && steps_.pattern()->load() == load) first_load_ = position.load;
  const int64 lost_after = lost_versions_;
  // The least that lost_versions_ must be in the end for each edit to have found the version that it takes back.
  int64 needed = 0;
  steps_.read(load, [&](const JournalStep& step) {
    for (const Entry& entry : step.entries) {
      ++position.place;
      visit(position, step, entry);
      if (!entry.is_edit()) continue;
      if (!step.key) {
        lost_versions_ += (entry.before ? 1 : 0) - (entry.after ? 1 : 0);
        needed = std::max(needed, lost_versions_ - lost_after + (entry.after ? 1 : 0));
        continue;
      }
      add(position, entry);
      touched_.add(table_.key.hash(step.key));
    }
  });
  // The table then still has versions of lost keys, and nothing tells which they are.
  if (lost_versions_ < needed) refuse_lost_value(table_);
}

Vector<Row> Past::rows_of_key(Row first) {
  Vector<Row> rows;
  for (Row row = first; row; row = rows_.next() ? rows_.keep() : Row{}) rows.push_back(row);
  return rows;
}

// The table is asked only for a version that must lie in it, as the key's partition may be gone.
void Past::wind_back(Row key, KeyPast& past, std::span<const Row> rows, Callback<> add_stored, VisitEdit visit) const {
  bool has_asked = false;
  for (const Row row : rows) {
    const Position position{DatumGetInt64(row.values[table_.width() + kLoad]),
                            -DatumGetInt64(row.values[table_.width() + kPlace])};
    if (position.load == kStored) {
      past.add(row);
      continue;
    }
    Entry edit = edit_in(row);
    while (!past.take_back(edit)) {
      if (std::exchange(has_asked, true)) refuse_untraced(table_, key);
      add_stored();
    }
    visit(position, edit);
  }
}

void Past::for_each_version(Callback<Row> visit, VisitEdit visit_edit) {
  steps_.close();
  if (lost_versions_ > 0) refuse_lost_value(table_);
  Store store(table_, AccessShareLock);
  scan_versions(store, snapshot_, [&](const StoredVersion& outline) {
    const Row row = fetch_version(table_, outline).row;
    if (!touched_.may_hold(table_.key.hash(row))) return visit(row);
    // The starts put a deep history in order, which KeyPast takes fastest.
    add({kStored, -ticks(std::max(outline.period.start, kDawn + 1))}, {.kind = Kind::kDelete, .before = row});
  });
  store.close();
  rows_.for_each_key([&](Row key) {
    KeyPast past(table_);
    wind_back(
        key, past, rows_of_key(key), [] {}, visit_edit);
    for (const KeyPast::Version& version : past.versions()) {
      if (version.is_lost) refuse_lost_value(table_);
      visit(version.row);
    }
  });
  rows_.close();
}

void Past::for_each_edit(VisitEdit visit) {
  steps_.close();
  Store store(table_, AccessShareLock);
  rows_.for_each_key([&](Row key) {
    const Vector<Row> rows = rows_of_key(key);
    Time from = kNever;
    for (const Row row : rows) {
      if (DatumGetChar(row.values[table_.width() + kKind]) != static_cast<char>(Kind::kDelete))
        from = std::min(from, Time{DatumGetInt64(row.values[table_.width() + kEnd])});
    }
    KeyPast past(table_);
    const auto add_stored = [&] {
      table_.require_key(key);
      for (const StoredVersion& version : read_versions(store, key, from, snapshot_)) past.add(version.row);
    };
    wind_back(key, past, rows, add_stored, visit);
  });
  store.close();
  rows_.close();
}

void refuse_untraced(const Table& table, Row key) {
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("table \"%s\" was changed in a way that its journal does not show", table.name),
      table.key.null_column(key) == nullptr
          ? errdetail("Key %s lacks what a load stored. zipper's triggers may have been off.", table.key.describe(key))
          : 0,
      errhint("Call zipper_trim_journal with a time after that change."));
}

}  // namespace zipper
