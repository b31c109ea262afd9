#include "merge/blanks.h"

namespace zipper {

BlankColumns::BlankColumns(const Table& table, std::span<const Column> supplied)
    : is_text_(make_array<bool>(table.width())) {
  for (const Column& column : supplied) {
    columns_.push_back({column.index});
    is_text_[column.index] =
        column.length == -1 && TypeCategory(table.attribute(column.index).atttypid) == TYPCATEGORY_STRING;
  }
}

bool BlankColumns::is_empty(int column, Row row) const {
  if (row.nulls[column] || !is_text_[column]) return row.nulls[column];
  const char* text = DatumGetPointer(row.values[column]);
  if (VARATT_IS_EXTERNAL(text) || VARATT_IS_COMPRESSED(text)) return false;
  // char(n) pads with spaces.
  return std::string_view(VARDATA_ANY(text), VARSIZE_ANY_EXHDR(text)).find_first_not_of(' ') == std::string_view::npos;
}

void BlankColumns::drop_those_with_values(Row row) {
  columns_.erase_if([&](const BlankCount& blank) { return !is_empty(blank.column, row); });
}

void BlankColumns::note_key(const KeyHistory& history) {
  const std::span<const StoredVersion> stored = history.stored();
  if (columns_.empty() || stored.empty() || !history.has_plan()) return;
  const auto blanks = [&](int column, Time at, ValueId value) {
    const auto old = std::ranges::upper_bound(stored, at, {}, [](const StoredVersion& v) { return v.period.end; });
    return value != kAbsent && old != stored.end() && old->period.contains(at) && !is_empty(column, old->row) &&
           is_empty(column, history.row(value));
  };
  const core::Resolution& resolved = history.resolution();
  for (BlankCount& blank : columns_) {
    const auto by_row = [&](const Observation& row) { return blanks(blank.column, row.at, row.value); };
    const auto by_period = [&](const core::Version& row) { return blanks(blank.column, row.period.start, row.value); };
    if ((resolved.rewrite && (std::ranges::any_of(resolved.rewrite->periods, by_period) ||
                              (resolved.rewrite->new_last_row != kAbsent &&
                               blanks(blank.column, stored.back().period.start, resolved.rewrite->new_last_row)))) ||
        std::ranges::any_of(resolved.observations, by_row) || std::ranges::any_of(resolved.periods, by_period))
      ++blank.keys;
  }
}

}  // namespace zipper
