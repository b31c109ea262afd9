#include "journal/past.h"

#include "core/undo.h"
#include "pg/call.h"
#include "store/reader.h"

namespace zipper {
namespace {

// A key's stored versions sort first, and then its edits from the last to the first.
enum Extra : std::uint8_t { kLoad, kPlace, kAdded, kLost };

}  // namespace

Past::Past(const Table& table, Snapshot snapshot)
    : table_(table),
      snapshot_(snapshot),
      steps_(table, snapshot),
      rows_(table, table.key.all(), {INT8OID, INT8OID, BOOLOID, BOOLOID}, kAdded) {
  steps_.allow_lost_rows();
}

void Past::add(Row row, int64 load, bool added, bool is_lost) {
  const Row sorted = rows_.start(row);
  sorted.set(table_.width() + kLoad, bigint_value(load));
  sorted.set(table_.width() + kPlace, bigint_value(-rows_.size()));
  sorted.set(table_.width() + kAdded, not_null(BoolGetDatum(added)));
  sorted.set(table_.width() + kLost, not_null(BoolGetDatum(is_lost)));
  rows_.add();
}

void Past::take_back(int64 load) {
  ++loads_;
  const int64 lost_after = lost_versions_;
  // The least that lost_versions_ must be in the end for each edit to have found the version that it takes back.
  int64 needed = 0;
  steps_.read(load, [&](const JournalStep& step) {
    for (const Entry& entry : step.entries) {
      if (!entry.is_edit()) continue;
      if (!step.key) {
        lost_versions_ += (entry.before ? 1 : 0) - (entry.after ? 1 : 0);
        needed = std::max(needed, lost_versions_ - lost_after + (entry.after ? 1 : 0));
        continue;
      }
      if (entry.before) add(entry.before, loads_, false, entry.is_before_lost);
      if (entry.after) add(entry.after, loads_, true, entry.is_after_lost);
      touched_.add(table_.key.hash(entry.before ? entry.before : entry.after));
    }
  });
  // The table then still has versions of lost keys, and nothing tells which they are.
  if (lost_versions_ < needed) refuse_lost_value(table_);
}

void Past::for_each_version(Callback<Row> visit) {
  steps_.close();
  if (lost_versions_ > 0) refuse_lost_value(table_);
  Store store(table_, AccessShareLock);
  scan_versions(store, snapshot_, [&](const StoredVersion& outline) {
    const Row row = fetch_version(table_, outline).row;
    // Taking back a removal adds the version.
    if (touched_.may_hold(table_.key.hash(row))) return add(row, 0, false);
    visit(row);
  });
  store.close();
  rows_.for_each_key([&](Row key) {
    Vector<Row> rows;
    core::Stored stored;
    for (Row row = key; row; row = rows_.next() ? rows_.keep() : Row{}) {
      const core::Version version{table_.period(row), static_cast<core::ValueId>(rows.size())};
      rows.push_back(row);
      const bool added = DatumGetBool(row.values[table_.width() + kAdded]);
      if (!core::take_back(stored, {core::Trace::Kind::kVersion, added, version})) refuse_untraced(table_, key);
    }
    for (const core::Version& version : stored.versions) {
      const Row row = rows[static_cast<std::size_t>(version.value)];
      if (DatumGetBool(row.values[table_.width() + kLost])) refuse_lost_value(table_);
      visit(row);
    }
  });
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
