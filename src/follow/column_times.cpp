#include "follow/column_times.h"

#include "follow/columns.h"
#include "follow/queue.h"
#include "follow/upkeep.h"

namespace zipper {
namespace {

void edit_entries(Oid history, Callback<ColumnTimes&> edit) {
  edit_settings(history, [&](Settings& settings) {
    ColumnTimes entries = read_column_times(settings);
    edit(entries);
    store_column_times(settings, entries);
  });
}

void forget(ColumnTimes& entries, const char* column) {
  entries.erase_if([&](const ColumnTime& entry) { return entry.is(column); });
}

void start_anew(ColumnTimes& entries, const char* column) {
  forget(entries, column);
  column_time_of(entries, column).since = kAtCommit;
}

void date_columns(Oid history, TimestampTz time, Datum /*unused*/) {
  const Table* table = find_table(history, AccessShareLock);
  if (table == nullptr || std::ranges::count(read_column_times(table->settings), kAtCommit, &ColumnTime::since) == 0)
    return;
  as_upkeep([&] {
    edit_entries(history, [&](ColumnTimes& entries) {
      for (ColumnTime& entry : entries) entry.since = entry.since == kAtCommit ? time : entry.since;
    });
  });
}

}  // namespace

void note_new_column(Oid history, const char* column) {
  edit_entries(history, [&](ColumnTimes& entries) { start_anew(entries, column); });
  at_commit(history, date_columns, 0);
}

void note_new_form(Oid history, const char* column, const char* predecessor, bool keeps_meaning) {
  edit_entries(history, [&](ColumnTimes& entries) {
    forget(entries, column);
    entries.push_back({column, column_time_of(entries, predecessor).line, kAtCommit, keeps_meaning});
  });
  at_commit(history, date_columns, 0);
}

void note_renamed_column(Oid history, const char* from, const char* to, bool replaces_namesake) {
  edit_entries(history, [&](ColumnTimes& entries) {
    const int line = column_time_of(entries, to).line;
    const bool takes_over = replaces_namesake || std::ranges::any_of(entries, [&](const ColumnTime& other) {
                              return other.line != line && has_name(other.former_names, to);
                            });
    if (takes_over && !TIMESTAMP_IS_NOBEGIN(std::ranges::find(entries, line, &ColumnTime::line)->since)) {
      start_anew(entries, to);
      at_commit(history, date_columns, 0);
    }
    ColumnTime& entry = column_time_of(entries, to);
    entry.former_names = names_with(entry.former_names, from);
  });
}

void rename_in_column_times(Settings& settings, const char* from, const char* to) {
  ColumnTimes entries = read_column_times(settings);
  forget(entries, to);
  for (ColumnTime& entry : entries) entry.column = entry.is(from) ? to : entry.column;
  store_column_times(settings, entries);
}

}  // namespace zipper
