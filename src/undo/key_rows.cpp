#include "undo/key_rows.h"

#include "apply/audit.h"
#include "catalog/actor.h"
#include "pg/call.h"
#include "sequence/order.h"

namespace zipper {
namespace {

// The row of the version whose start or end is at `time`, if there is one.
Row row_with(std::span<const StoredVersion> stored, Time Period::*side, Time time) {
  const auto found = std::ranges::lower_bound(stored, time, {}, [&](const StoredVersion& v) { return v.period.*side; });
  return found != stored.end() && found->period.*side == time ? found->row : Row{};
}

}  // namespace

core::Replayed KeyRows::replay(core::Stored& now) {
  writes_.add_stored_evidence(now);
  return core::replay(now, writes_.writes(), *this);
}

core::Recaller* KeyRows::recaller(core::JournalPosition position) {
  if (!recall_) return nullptr;
  recall_->stop_at(position);
  return &*recall_;
}

ValueId KeyRows::corrected(ValueId value, ValueId changes, bool only_ignored) {
  const Correction& correction = writes_.correction(changes);
  if (correction.columns.empty()) return kAbsent;
  Vector<Column> columns;
  for (const Column& column : correction.columns) {
    if (!only_ignored || column.kind == ColumnKind::kIgnored) columns.push_back(column);
  }
  return values_.with(value, columns, correction.values);
}

int KeyRows::compare_ranks(ValueId left, ValueId right) { return zipper::compare_ranks(table_, row(left), row(right)); }

ValueId KeyRows::complete(ValueId value, ValueId before, ValueId last) {
  CHECK_FOR_INTERRUPTS();
  const ValueId filled = values_.fill(value, before, [&](Row& found) { found = last != kAbsent ? row(last) : Row{}; });
  for (const Column& column : filled != value && before == kAbsent ? table_.columns : std::span<const Column>()) {
    if (values_.value(value).gap(column) == Gap::kKept) check_null(table_, column.index);
  }
  return filled;
}

Vector<Row> KeyRows::rows_of(std::span<const core::Version> versions) const {
  Vector<Row> rows;
  for (const core::Version& version : versions) {
    rows.push_back(table_.copy(row(version.value)));
    table_.set_period(rows.back(), version.period);
  }
  return rows;
}

Vector<Row> KeyRows::rows_of(std::span<const core::Version> versions, std::span<const StoredVersion> stored) {
  const Vector<Row> rows = rows_of(versions);
  if (!table_.surrogates.empty()) give_ids(rows, stored);
  for (std::size_t index = table_.audit.empty() ? 0 : rows.size(); index-- > 0;) {
    sign(rows[index], row(versions[index].value), index + 1 < rows.size() ? rows[index + 1] : Row{}, stored);
  }
  return rows;
}

void KeyRows::give_ids(std::span<const Row> rows, std::span<const StoredVersion> stored) {
  Vector<Row> settled;
  Vector<Row> others;
  for (const Row row : rows) {
    const Row continued = row_with(stored, &Period::start, table_.period(row).start);
    if (continued) copy_values(table_.surrogates, continued, row);
    (continued ? settled : others).push_back(row);
  }
  for (const Row row : others) {
    CHECK_FOR_INTERRUPTS();
    // A row that has never been stored has no id yet.
    if (row.nulls[table_.surrogates.front().index] ||
        std::ranges::any_of(settled, [&](Row other) { return same_values(table_.surrogates, row, other); })) {
      for (const Column& column : table_.surrogates) row.set(column.index, store_.default_value(column.index));
    }
    settled.push_back(row);
  }
}

// A boundary keeps the signature that it has, or had in the row that the values come from. A new one is the undo's.
void KeyRows::sign(Row row, Row source, Row next, std::span<const StoredVersion> stored) const {
  const Period period = table_.period(row);
  const std::span<const Column> opening(table_.audit.data(), 2);
  const std::span<const Column> closing(table_.audit.data() + 2, 2);
  const Row opener = row_with(stored, &Period::start, period.start);
  if (opener && same_values(table_.compared, opener, row)) {
    copy_values(opening, opener, row);
  } else if (table_.period(source).start != period.start) {
    row.set(opening[0].index, text_value(current_actor()));
    row.set(opening[1].index, text_value(current_note()));
  }
  const bool is_followed = next && table_.period(next).start == period.end;
  const Row follower = row_with(stored, &Period::start, period.end);
  // If something else comes after an end now, the write that signed that end is no longer its cause.
  const bool has_same_sequel = follower ? is_followed && same_values(table_.compared, follower, next) : !is_followed;
  if (const Row closer = row_with(stored, &Period::end, period.end); closer && has_same_sequel) {
    copy_values(closing, closer, row);
  } else if (is_followed) {
    for (const std::size_t column : {0, 1}) row.set(closing[column].index, next.get(opening[column].index));
  } else if (table_.period(source).end != period.end) {
    sign_end(table_, row);
  }
}

}  // namespace zipper
