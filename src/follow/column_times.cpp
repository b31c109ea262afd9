#include "follow/column_times.h"

#include "follow/columns.h"
#include "follow/queue.h"
#include "follow/upkeep.h"

namespace zipper {
namespace {

constexpr TimestampTz kAtCommit = DT_NOEND;

// Stored as a list of identifiers, in this order. The forms of one column share a line, and are listed oldest first.
struct Entry {
  const char* column;
  int line;
  TimestampTz since;
  bool keeps_meaning = true;  // that of the form before
  Names former_names{};

  bool is(const char* name) const { return strcmp(column, name) == 0; }
};
using Entries = Vector<Entry>;

Entries read_entries(const Settings& settings) {
  constexpr int kFields = 4;
  Entries entries;
  for (const char* text : settings.column_times) {
    List* parts = NIL;
    if (!SplitIdentifierString(pstrdup(text), ',', &parts) || list_length(parts) < kFields) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("the zipper setting \"column_time=%s\" is damaged", text));
    }
    const auto part = [&](int place) { return static_cast<const char*>(list_nth(parts, place)); };
    Entry entry{part(0), pg_strtoint32(part(1)), pg_strtoint64(part(2)), *part(3) == 't'};
    for (int place = kFields; place < list_length(parts); ++place) entry.former_names.push_back(part(place));
    entries.push_back(entry);
  }
  return entries;
}

void store_entries(Settings& settings, const Entries& entries) {
  settings.column_times = Names();
  for (const Entry& entry : entries) {
    settings.column_times.push_back(psprintf("%s,%d," INT64_FORMAT ",%c%s%s", quote_identifier(entry.column),
                                             entry.line, entry.since, entry.keeps_meaning ? 't' : 'f',
                                             entry.former_names.empty() ? "" : ",", join_names(entry.former_names)));
  }
}

void edit_entries(Oid history, Callback<Entries&> edit) {
  edit_settings(history, [&](Settings& settings) {
    Entries entries = read_entries(settings);
    edit(entries);
    store_entries(settings, entries);
  });
}

void forget(Entries& entries, const char* column) {
  entries.erase_if([&](const Entry& entry) { return entry.is(column); });
}

// Adds one if there is none.
Entry& entry_of(Entries& entries, const char* column) {
  Entry* found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.is(column); });
  if (found != entries.end()) return *found;
  const int line = entries.empty() ? 0 : std::ranges::max_element(entries, {}, &Entry::line)->line;
  entries.push_back({column, line + 1, DT_NOBEGIN});
  return entries.back();
}

void start_anew(Entries& entries, const char* column) {
  forget(entries, column);
  entry_of(entries, column).since = kAtCommit;
}

void date_columns(Oid history, TimestampTz time, Datum /*unused*/) {
  const Table* table = find_table(history, AccessShareLock);
  if (table == nullptr || std::ranges::count(read_entries(table->settings), kAtCommit, &Entry::since) == 0) return;
  as_upkeep([&] {
    edit_entries(history, [&](Entries& entries) {
      for (Entry& entry : entries) entry.since = entry.since == kAtCommit ? time : entry.since;
    });
  });
}

}  // namespace

Vector<ColumnForm> column_forms(const Table& history, const char* column) {
  Entries entries = read_entries(history.settings);
  const Entry* entry = &entry_of(entries, column);
  const int line = entry->line;
  Vector<ColumnForm> forms;
  TimestampTz until = DT_NOEND;
  bool keeps_meaning = true;
  for (std::ptrdiff_t place = entry - entries.begin(); place >= 0; --place) {
    const Entry& form = entries[place];
    if (form.line != line) continue;
    if (history.find_column(form.column) == nullptr) break;
    const TimestampTz since = form.since == kAtCommit ? provisional_time() : form.since;
    forms.push_back({form.column, since, std::exchange(until, since), keeps_meaning});
    keeps_meaning = keeps_meaning && form.keeps_meaning;
  }
  return forms;
}

const char* column_at(const Table& history, const char* column, TimestampTz at) {
  for (const ColumnForm& form : column_forms(history, column)) {
    if (form.since <= at) return form.column;
  }
  return nullptr;
}

void note_new_column(Oid history, const char* column) {
  edit_entries(history, [&](Entries& entries) { start_anew(entries, column); });
  at_commit(history, date_columns, 0);
}

void note_new_form(Oid history, const char* column, const char* predecessor, bool keeps_meaning) {
  edit_entries(history, [&](Entries& entries) {
    forget(entries, column);
    entries.push_back({column, entry_of(entries, predecessor).line, kAtCommit, keeps_meaning});
  });
  at_commit(history, date_columns, 0);
}

void note_renamed_column(Oid history, const char* from, const char* to, bool replaces_namesake) {
  edit_entries(history, [&](Entries& entries) {
    const int line = entry_of(entries, to).line;
    const bool takes_over = replaces_namesake || std::ranges::any_of(entries, [&](const Entry& other) {
                              return other.line != line && has_name(other.former_names, to);
                            });
    if (takes_over && !TIMESTAMP_IS_NOBEGIN(std::ranges::find(entries, line, &Entry::line)->since)) {
      start_anew(entries, to);
      at_commit(history, date_columns, 0);
    }
    Entry& entry = entry_of(entries, to);
    entry.former_names = names_with(entry.former_names, from);
  });
}

void rename_in_column_times(Settings& settings, const char* from, const char* to) {
  Entries entries = read_entries(settings);
  forget(entries, to);
  for (Entry& entry : entries) entry.column = entry.is(from) ? to : entry.column;
  store_entries(settings, entries);
}

}  // namespace zipper
