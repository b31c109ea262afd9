#include "merge/pending.h"

#include "catalog/composite.h"
#include "core/event_kind.h"
#include "sequence/order.h"

namespace zipper {
namespace {

using Kind = KeyInput::Kind;

template <typename Item>
std::span<Item> but_first(std::span<Item> items) {
  return items.subspan(items.empty() ? 0 : 1);
}

}  // namespace

PendingRows::PendingRows(const Table& table, Source& source, const MergeOptions& options)
    : table_(table),
      source_(source),
      options_(options),
      sorter_(table, table.key.all(),
              {INT8OID, INT8OID, INT2OID, source.sequence_types().empty() ? BOOLOID : source.sequence_types().front(),
               RECORDOID, INT8OID},
              1),
      lacks_columns_(!source.mapping().lacking.empty() && options.end_column == nullptr &&
                     (options.deleted_column != nullptr || !table.sequence.empty())),
      keeps_all_ranks_(table.settings.journal && !table.sequence.empty() && options.deleted_column != nullptr &&
                       strcmp(options.deleted_column, core::kEventDeletesColumn) == 0),
      needs_lower_ranks_(keeps_all_ranks_ || options.keeps_values() || options.max_rejected > 0 || lacks_columns_),
      has_periods_(options.end_column != nullptr) {
  const std::span<const Oid> sequences = but_first(source.sequence_types());
  if (sequences.empty() && options.unchanged_marker == nullptr && options.max_rejected == 0 &&
      options.duplicates == Duplicates::kRefuse) {
    return;
  }
  details_ = CreateTemplateTupleDesc(kSequences + static_cast<int>(sequences.size()));
  AttrNumber number = 0;
  const auto add_detail = [&](Oid type) { TupleDescInitEntry(details_, ++number, nullptr, type, -1, 0); };
  std::ranges::for_each(std::array<Oid, kSequences>{INT8OID, TEXTARRAYOID, RECORDOID}, add_detail);
  std::ranges::for_each(sequences, add_detail);
}

NullableDatum PendingRows::pack_details(const SourceRow& row) const {
  const bool needs_position = options_.duplicates != Duplicates::kRefuse;
  if (!needs_position && row.sequences.size() <= 1 && row.kept.isnull && row.raw.isnull) return kNull;
  const Row details = make_row(details_->natts);
  details.set(kPosition, bigint_value(row.position));
  details.set(kKept, row.kept);
  details.set(kRaw, row.raw);
  int detail = kSequences;
  for (const NullableDatum value : but_first(row.sequences)) details.set(detail++, value);
  return not_null(PointerGetDatum(heap_form_tuple(details_, details.values, details.nulls)->t_data));
}

void PendingRows::add(const SourceRow& row, Kind kind, Time at, NullableDatum instant) {
  const Row entry = kind == Kind::kSkipped ? sorter_.start_with_key(row.row) : sorter_.start(row.row);
  entry.set(table_.width() + kAt, bigint_value(ticks(at)));
  entry.set(table_.width() + kInstant, instant);
  entry.set(table_.width() + kKind, {Int16GetDatum(static_cast<int16>(kind)), kind == Kind::kRow});
  if (!row.sequences.empty()) entry.set(table_.width() + kSequence, row.sequences.front());
  if (details_ != nullptr) entry.set(table_.width() + kDetails, pack_details(row));
  finish_entry(entry);
}

void PendingRows::finish_entry(Row entry) {
  entry.set(table_.width() + kVersion, {UInt64GetDatum(static_cast<uint64>(version_)), version_ == kNoPlace});
  keys_.add(table_.key.hash(entry));
  sorter_.add();
}

// A row with a time of deletion is two observations. Where instants cannot rank the deletion among the other rows of
// its time, the row of the later date knows better.
void PendingRows::add_ending(const SourceRow& row) {
  NullableDatum instant = bigint_value(row.deleted ? PG_INT64_MAX : PG_INT64_MIN);
  if (source_.has_finer_dates() && source_.deleted_at_type() != DATEOID) {
    const int64 deleted_at = DatumGetInt64(row.deleted_at.value);
    instant = bigint_value(row.ends_at == row.at ? std::max(deleted_at, DatumGetInt64(row.instant.value)) : deleted_at);
  }
  add(row, Kind::kDeletion, row.ends_at, instant);
  if (row.ends_at != row.at) add(row, row.deleted ? Kind::kRepeatedDeletion : Kind::kRow, row.at, row.instant);
}

// A time of deletion cuts the row short, and makes a gap of the rest of its period.
void PendingRows::add_period(const SourceRow& row) {
  if (row.rejected) return add(row, Kind::kSkipped, kNever, bigint_value(ticks(kNever)));
  const Time gap = row.deleted ? row.at : std::min(row.ends_at, row.until);
  if (gap > row.at) add(row, Kind::kRow, row.at, bigint_value(ticks(gap)));
  if (gap < row.until) add(row, Kind::kDeletion, gap, bigint_value(ticks(row.until)));
}

void PendingRows::add(const SourceRow& row, VersionPlace version) {
  version_ = version;
  if (has_periods_) return add_period(row);
  if (row.rejected) return add(row, Kind::kSkipped, row.at, kNull);
  if (row.ends_at != kNever) return add_ending(row);
  add(row, row.deleted ? Kind::kDeletion : Kind::kRow, row.at, row.instant);
}

// Without a time, the key sorts after the key's rows.
void PendingRows::add_key(Row key, VersionPlace version) {
  version_ = version;
  finish_entry(sorter_.start_with_key(key));
}

Kind PendingRows::kind_of(Row row) const {
  return extra(row, kKind).isnull ? Kind::kRow : static_cast<Kind>(DatumGetInt16(extra(row, kKind).value));
}

PendingRows::SortedRow PendingRows::unpack(Row row) const {
  if (details_ == nullptr) return {row, {}};
  const NullableDatum packed = extra(row, kDetails);
  return {row, packed.isnull ? make_row(details_->natts) : row_of_record(packed.value, details_)};
}

KeyInput PendingRows::input_of(const SortedRow& entry) const {
  KeyInput input{time_of(entry.row), entry.row, kind_of(entry.row), end_of(entry.row)};
  if (!has_periods_) input.instant = extra(entry.row, kInstant);
  if (entry.details) {
    input.kept = entry.details.get(kKept);
    input.raw = entry.details.get(kRaw);
  }
  return input;
}

// The table's sequence comes first, as it alone also ranks the rows of other loads. Then the later instant of a day
// wins, then the higher sequence_column.
int PendingRows::compare_rank(const SortedRow& left, const SortedRow& right) const {
  if (const int order = compare_ranks(table_, left.row, right.row); order != 0) return order;
  const auto instant = [&](const SortedRow& entry) {
    return extra(entry.row, kInstant).isnull ? 0 : DatumGetInt64(extra(entry.row, kInstant).value);
  };
  if (!has_periods_ && instant(left) != instant(right)) return instant(left) < instant(right) ? -1 : 1;
  const std::span<const Oid> types = source_.sequence_types();
  for (int index = 0; index < std::ssize(types); ++index) {
    const auto value = [&](const SortedRow& entry) {
      return index == 0 ? extra(entry.row, kSequence) : entry.details.get(kSequences + index - 1);
    };
    if (const int order = compare_sequence_values(types[index], value(left), value(right)); order != 0) return order;
  }
  return 0;
}

bool PendingRows::say_the_same(const SortedRow& left, const SortedRow& right) const {
  const KeyInput a = input_of(left);
  const KeyInput b = input_of(right);
  if (a.at != b.at || a.until != b.until) return false;
  if (!a.is_row() || !b.is_row()) return a.is_row() == b.is_row();
  return same_values(source_.mapping().supplied, a.row, b.row) && a.kept.isnull == b.kept.isnull &&
         (a.kept.isnull || datum_image_eq(a.kept.value, b.kept.value, false, -1));
}

bool PendingRows::leaves_values_open(const SortedRow& entry) const {
  const KeyInput input = input_of(entry);
  return input.is_row() && (options_.ignore_nulls || !input.kept.isnull);
}

std::span<const PendingRows::SortedRow> PendingRows::take_rank(std::span<const SortedRow>& entries) const {
  std::size_t count = 1;
  while (count < entries.size() && compare_rank(entries.front(), entries[count]) == 0) ++count;
  return std::exchange(entries, entries.subspan(count)).first(count);
}

// nullptr if the rows differ and nothing says which counts.
const PendingRows::SortedRow* PendingRows::settle_tie(std::span<const SortedRow> tied) const {
  const auto position = [](const SortedRow& entry) { return DatumGetInt64(entry.details.values[kPosition]); };
  if (options_.duplicates == Duplicates::kFirst) return &*std::ranges::min_element(tied, {}, position);
  if (options_.duplicates == Duplicates::kLast) return &*std::ranges::max_element(tied, {}, position);
  const bool agree =
      std::ranges::all_of(tied.subspan(1), [&](const SortedRow& entry) { return say_the_same(entry, tied.front()); });
  return agree ? &tied.front() : nullptr;
}

// The other duplicates, in the order in which they stand in for a rejected one.
void PendingRows::add_reserves(std::span<const SortedRow> tied, const SortedRow& chosen,
                               Vector<KeyInput>& inputs) const {
  Vector<const SortedRow*> others;
  for (const SortedRow& entry : tied) {
    if (&entry != &chosen) others.push_back(&entry);
  }
  std::ranges::sort(others, {}, [&](const SortedRow* entry) {
    return (options_.duplicates == Duplicates::kFirst ? 1 : -1) * DatumGetInt64(entry->details.values[kPosition]);
  });
  for (const SortedRow* entry : others) {
    inputs.push_back(input_of(*entry));
    inputs.back().is_reserve = true;
  }
}

void PendingRows::reject_tie(std::span<const SortedRow> tied, Time at) {
  const Row key = tied.front().row;
  if (!source_.rejects().are_allowed()) refuse_conflict(key, at);
  const Fault fault = conflict(key);
  Vector<SortedRow> in_order;
  for (const SortedRow& entry : tied) in_order.push_back(entry);
  std::ranges::sort(in_order, {},
                    [](const SortedRow& entry) { return DatumGetInt64(entry.details.values[kPosition]); });
  for (const SortedRow& entry : in_order) {
    source_.rejects().add(fault, entry.details.values[kRaw], key, time_of(entry.row));
    entry.row.set(table_.width() + kKind, not_null(Int16GetDatum(static_cast<int16>(Kind::kSkipped))));
  }
}

// Any change event may turn out to be the last before a change of key, which then asks the journal for its values.
void PendingRows::add_outranked(std::span<const SortedRow> lower, Vector<KeyInput>& inputs) const {
  while (!lower.empty()) {
    if (const SortedRow* chosen = settle_tie(take_rank(lower))) inputs.push_back(input_of(*chosen));
  }
}

// A tie matters in the highest rank, and in those that it takes values from. Below that, it only ends the list of
// rows that could stand in for a rejected one. The rows come highest first. False if a tie has been rejected.
bool PendingRows::choose_ranked(std::span<const SortedRow> entries, Time at, Vector<KeyInput>& inputs) {
  bool is_settled = true;
  const std::size_t first = inputs.size();
  for (bool matters = true; !entries.empty() && (matters || lacks_columns_ || source_.rejects().are_allowed());) {
    const std::span<const SortedRow> tied = take_rank(entries);
    const SortedRow* chosen = settle_tie(tied);
    if (chosen == nullptr) {
      if (matters) reject_tie(tied, at);
      is_settled = !matters;
      break;
    }
    inputs.push_back(input_of(*chosen));
    if (!inputs.back().is_row()) break;
    if (options_.duplicates != Duplicates::kRefuse && source_.rejects().are_allowed())
      add_reserves(tied, *chosen, inputs);
    matters = matters && leaves_values_open(*chosen);
  }
  if (keeps_all_ranks_ && inputs.size() > first) add_outranked(entries, inputs);
  std::reverse(inputs.begin() + first, inputs.end());
  return is_settled;
}

// Takes all rows of the time of `first`, and returns the key's next row.
Row PendingRows::take_time(Row first, Vector<KeyInput>& inputs) {
  const Time at = time_of(first);
  Row next = sorter_.next();
  if (!has_time(next) || time_of(next) != at) {
    inputs.push_back(input_of(unpack(first)));
    return next;
  }
  Vector<SortedRow> entries;
  if (kind_of(first) != Kind::kSkipped) entries.push_back(unpack(first));
  for (; has_time(next) && time_of(next) == at; next = sorter_.next()) {
    if (kind_of(next) == Kind::kSkipped) continue;
    if (!needs_lower_ranks_ && !entries.empty()) {
      const SortedRow entry = unpack(next);
      const int order = compare_rank(entry, entries.front());
      const bool is_repeat =
          order == 0 && options_.duplicates == Duplicates::kRefuse && say_the_same(entry, entries.front());
      if (order < 0 || is_repeat) continue;
      if (order > 0) entries.clear();
    }
    entries.push_back(unpack(sorter_.keep()));
  }
  const std::size_t before = inputs.size();
  std::ranges::sort(entries, [&](const SortedRow& left, const SortedRow& right) {
    CHECK_FOR_INTERRUPTS();
    return compare_rank(left, right) > 0;
  });
  choose_ranked(entries, at, inputs);
  if (inputs.size() == before) inputs.push_back({at, first, Kind::kSkipped});
  return next;
}

// Sweeps through time, with the rows that cover each stretch in the order of their ranks:
//
//   rank 1   |------------ a ------------|
//   rank 2            |--- b ---|
//   inputs   |-- a ---|--- b ---|-- a ---|
//
// False if rows were rejected on the way. What they covered before must then be cut again.
bool PendingRows::cut_periods(std::span<const SortedRow> rows, Vector<KeyInput>& inputs) {
  const auto is_higher = [&](const SortedRow& left, const SortedRow& right) { return compare_rank(left, right) > 0; };
  const auto is_same_row = [](const KeyInput& left, const KeyInput& right) {
    return left.row.values == right.row.values;
  };
  bool is_settled = true;
  Vector<SortedRow> covering;
  std::size_t previous = 0;
  for (Time at = kDawn; !rows.empty() || !covering.empty();) {
    CHECK_FOR_INTERRUPTS();
    if (covering.empty()) at = time_of(rows.front().row);
    for (; !rows.empty() && time_of(rows.front().row) == at; rows = rows.subspan(1)) {
      if (kind_of(rows.front().row) == Kind::kSkipped) continue;
      covering.insert(std::ranges::upper_bound(covering, rows.front(), is_higher) - covering.begin(), rows.front());
    }
    Time end = rows.empty() ? kNever : time_of(rows.front().row);
    for (const SortedRow& entry : covering) end = std::min(end, end_of(entry.row));

    const std::size_t first = inputs.size();
    is_settled = choose_ranked(covering, at, inputs) && is_settled;
    const std::span<KeyInput> before(inputs.begin() + previous, first - previous);
    const std::span<KeyInput> chosen(inputs.begin() + first, inputs.end());
    const bool continues = std::ranges::equal(before, chosen, is_same_row);
    for (KeyInput& input : chosen) input.at = at;
    for (KeyInput& input : continues ? before : chosen) input.until = end;
    if (continues) inputs.truncate(first);
    if (!continues) previous = first;

    covering.erase_if(
        [&](const SortedRow& entry) { return end_of(entry.row) <= end || kind_of(entry.row) == Kind::kSkipped; });
    at = end;
  }
  return is_settled;
}

void PendingRows::take_periods(Row first, Vector<KeyInput>& inputs) {
  Vector<SortedRow> rows;
  for (Row row = first; has_time(row); row = sorter_.next() ? sorter_.keep() : Row{}) rows.push_back(unpack(row));
  while (!cut_periods(rows, inputs)) inputs.clear();
  if (std::ranges::any_of(rows, [&](const SortedRow& entry) { return kind_of(entry.row) == Kind::kSkipped; })) {
    inputs.push_back({kNever, first, Kind::kSkipped, kNever});
  }
}

void PendingRows::for_each_key(Callback<Row, std::span<KeyInput>> visit) {
  sorter_.for_each_key([&](Row key) {
    Vector<KeyInput> inputs;
    if (has_periods_) take_periods(key, inputs);
    for (Row first = key; !has_periods_ && has_time(first); first = has_time(first) ? sorter_.keep() : Row{}) {
      first = take_time(first, inputs);
    }
    visit(key, inputs);
  });
  sorter_.close();
}

Fault PendingRows::conflict(Row key) const {
  const char* described = table_.key.describe(key);
  if (has_periods_) {
    return {ERRCODE_EXCLUSION_VIOLATION,
            psprintf("source \"%s\" has rows that overlap for key %s", source_.name(), described)};
  }
  return {ERRCODE_CARDINALITY_VIOLATION,
          psprintf("source \"%s\" has different rows for key %s", source_.name(), described)};
}

void PendingRows::refuse_conflict(Row key, Time at) const {
  const Fault fault = conflict(key);
  if (has_periods_) {
    ereport(
        ERROR, errcode(fault.sqlstate), errmsg("%s", fault.reason),
        errdetail("Both cover %s.", table_.calendar.text(at)),
        table_.calendar.inclusive() ? errhint("The table's bounds are '[]', so an end is the last day in force.") : 0);
  }
  ereport(ERROR, errcode(fault.sqlstate), errmsg("%s", fault.reason),
          options_.is_dated() ? errdetail("Both are dated %s.", table_.calendar.text(at)) : 0,
          errhint("Remove one, or pass sequence_column to say which wins."));
}

}  // namespace zipper
