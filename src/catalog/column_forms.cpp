#include "catalog/column_forms.h"

#include "catalog/stamp.h"
#include "pg/sql.h"

namespace zipper {

ColumnTimes read_column_times(const Settings& settings) {
  constexpr int kFields = 4;
  ColumnTimes entries;
  for (const char* text : settings.column_times) {
    List* parts = NIL;
    if (!SplitIdentifierString(pstrdup(text), ',', &parts) || list_length(parts) < kFields) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("the zipper setting \"column_time=%s\" is damaged", text));
    }
    const auto part = [&](int place) { return static_cast<const char*>(list_nth(parts, place)); };
    ColumnTime entry{part(0), pg_strtoint32(part(1)), pg_strtoint64(part(2)), *part(3) == 't'};
    for (int place = kFields; place < list_length(parts); ++place) entry.former_names.push_back(part(place));
    entries.push_back(entry);
  }
  return entries;
}

void store_column_times(Settings& settings, const ColumnTimes& entries) {
  settings.column_times = Names();
  for (const ColumnTime& entry : entries) {
    settings.column_times.push_back(psprintf("%s,%d," INT64_FORMAT ",%c%s%s", quote_identifier(entry.column),
                                             entry.line, entry.since, entry.keeps_meaning ? 't' : 'f',
                                             entry.former_names.empty() ? "" : ",", join_names(entry.former_names)));
  }
}

ColumnTime& column_time_of(ColumnTimes& entries, const char* column) {
  ColumnTime* found = std::ranges::find_if(entries, [&](const ColumnTime& entry) { return entry.is(column); });
  if (found != entries.end()) return *found;
  const int line = entries.empty() ? 0 : std::ranges::max_element(entries, {}, &ColumnTime::line)->line;
  entries.push_back({column, line + 1, DT_NOBEGIN});
  return entries.back();
}

Vector<ColumnForm> column_forms(const Table& history, const char* column) {
  ColumnTimes entries = read_column_times(history.settings);
  const ColumnTime* entry = &column_time_of(entries, column);
  const int line = entry->line;
  Vector<ColumnForm> forms;
  TimestampTz until = DT_NOEND;
  bool keeps_meaning = true;
  for (std::ptrdiff_t place = entry - entries.begin(); place >= 0; --place) {
    const ColumnTime& form = entries[place];
    if (form.line != line) continue;
    if (history.find_column(form.column) == nullptr) break;
    const TimestampTz since = form.since == kAtCommit ? provisional_time() : form.since;
    forms.push_back({form.column, since, std::exchange(until, since), keeps_meaning, !form.former_names.empty()});
    keeps_meaning = keeps_meaning && form.keeps_meaning;
  }
  return forms;
}

const char* since_sql(const Table& history, const ColumnForm& form) {
  const Calendar& calendar = history.calendar;
  const int level = use_portable_output();
  const char* text = calendar.text(TIMESTAMP_IS_NOBEGIN(form.since) ? kDawn : calendar.time_of(form.since));
  restore_settings(level);
  return psprintf("%s::%s", quote_literal_cstr(text), format_type_be_qualified(calendar.type()));
}

}  // namespace zipper
