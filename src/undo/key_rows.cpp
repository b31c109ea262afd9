#include "undo/key_rows.h"

#include "pg/call.h"
#include "sequence/order.h"

namespace zipper {
namespace {

// The row of the version whose start or end is at `time`, if there is one.
Row row_with(std::span<const StoredVersion> stored, Time Period::*side, Time time) {
  const auto found = std::ranges::lower_bound(stored, time, {}, [&](const StoredVersion& v) { return v.period.*side; });
  return found != stored.end() && found->period.*side == time ? found->row : Row{};
}

std::span<const Column> opening_columns(const Table& table) { return {table.audit.data(), 2}; }
std::span<const Column> closing_columns(const Table& table) { return {table.audit.data() + 2, 2}; }

}  // namespace

core::Replayed KeyRows::replay(core::Stored& now, core::Echoes* echoes) {
  writes_.add_stored_evidence(now);
  return core::replay(now, writes_.writes(), *this, echoes);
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

ValueId KeyRows::complete(core::Version open, ValueId before, ValueId last) {
  CHECK_FOR_INTERRUPTS();
  const ValueId value = open.value;
  const ValueId filled = values_.fill(value, before, [&](Row& found) { found = last != kAbsent ? row(last) : Row{}; });
  for (const Column& column : filled != value && before == kAbsent ? table_.columns : std::span<const Column>()) {
    if (values_.value(value).gap(column) == Gap::kKept) check_null(table_, column.index);
  }
  // The journaled row still holds the values that it kept at the time.
  return same(filled, value) ? filled : values_.after_triggers(value, {open.period, filled}, before, *writer_);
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

ValueId KeyRows::after_triggers(core::Version corrected) {
  if (writer_ == nullptr || !writer_->has_before_insert_triggers()) return kAbsent;
  const Row result = table_.copy(row(corrected.value));
  table_.set_period(result, corrected.period);
  const Row offered = writer_->run_before_triggers(result);
  for (const Column& column : table_.columns) {
    if (is_correctable(column)) result.set(column.index, offered.get(column.index));
  }
  return values_.add_row(result);
}

// The load has the actor and note with which it began, but each of its statements may have had others.
ValueId KeyRows::signature(std::size_t write, ValueId opened, ValueId closed) {
  const JournalLoad& load = writes_.load_of(write);
  std::array actor_and_note{text_value(load.actor), text_value(load.note)};
  if (opened != kAbsent || closed != kAbsent) {
    const std::span<const Column> columns = opened != kAbsent ? opening_columns(table_) : closing_columns(table_);
    const Row made = row(opened != kAbsent ? opened : closed);
    actor_and_note = {made.get(columns[0].index), made.get(columns[1].index)};
  }
  const Row signature = make_row(table_.width());
  for (std::size_t place = 0; place < table_.audit.size(); ++place)
    signature.set(table_.audit[place].index, actor_and_note[place % 2]);
  return values_.add_row(signature);
}

ValueId KeyRows::sign(ValueId value, ValueId opener, ValueId closer) {
  value = values_.with(value, opening_columns(table_), row(opener));
  return values_.with(value, closing_columns(table_), closer != kAbsent ? row(closer) : make_row(table_.width()));
}

}  // namespace zipper
