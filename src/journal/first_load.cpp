#include "journal/first_load.h"

#include "journal/steps.h"

namespace zipper {
namespace {

std::span<const Column> columns_of(const Entry& entry) {
  return entry.changes != nullptr ? entry.changes->columns : std::span<const Column>();
}

}  // namespace

bool Pattern::takes(const Entry& entry) {
  return !entry.before && !entry.after && std::ranges::all_of(columns_of(entry), [&](const Column& column) {
    return entry.changes->values.nulls[column.index];
  });
}

Pattern::Pattern(const Table& table, int64 load, std::span<const Entry> entries, Time start)
    : table_(table), load_(load), start_(start) {
  for (Entry entry : entries) {
    if (entry.changes != nullptr) {
      auto* set = make<Correction>(Correction{{}, make_row(table.width())});
      for (const Column& column : columns_of(entry)) set->columns.push_back(column);
      entry.changes = set;
    }
    entries_.push_back(entry);
  }
}

void Pattern::store() const {
  StepWriter writer(table_, kPatternGroup);
  writer.begin(0, make_row(table_.width()));
  for (const Entry& entry : entries_) writer.add(entry);
  writer.add({Entry::Kind::kPattern, start_});
  writer.flush(load_, 0);
}

bool Pattern::matches(std::span<const Entry> entries, Time start) const {
  return std::ranges::equal(entries_, entries, [&](const Entry& own, const Entry& other) {
    return own.kind == other.kind && time_of(own, start) == other.at &&
           (own.changes == nullptr) == (other.changes == nullptr) &&
           std::ranges::equal(columns_of(own), columns_of(other), {}, &Column::index, &Column::index);
  });
}

JournalStep Pattern::step_of(Row key, Time start) const {
  Vector<Entry> entries;
  for (Entry entry : entries_) {
    entry.at = time_of(entry, start);
    entries.push_back(entry);
  }
  entries.push_back({.kind = Entry::Kind::kInsert, .after = outline_of(table_, key, {start, kNever})});
  return {table_.key.all(), entries.back().after, entries};
}

void for_each_term(const Table& table, const JournalStep& step, Callback<Time, int> visit) {
  for (const Entry& entry : step.entries) {
    if (!entry.is_edit()) continue;
    if (entry.before) visit(table.period(entry.before).start, 1);
    if (entry.after) visit(table.period(entry.after).start, -1);
  }
}

}  // namespace zipper
