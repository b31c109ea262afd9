#include "merge/coverage.h"

#include "evidence/batch.h"

namespace zipper {
namespace {

constexpr int64 kManyTimes = 1000;

template <typename T>
void sort_distinct(Vector<T>& items) {
  std::ranges::sort(items);
  items.truncate(std::unique(items.begin(), items.end()) - items.begin());
}

void mark_full_extract(const Table& table, const core::Extract& extract) {
  RecordWriter mark(table, RecordKind::kEvidence, kFullExtractMark);
  mark.add({}, 0);
  mark.set(Field::kAt, extract.at);
  mark.set(Field::kClock, extract.instant);
  mark.flush();
}

// An extract of every key stores nothing of most of them, so the rules could not put one of its day before it.
void refuse_if_overtaken(const Table& table, const core::Extract& extract) {
  for (const Batch& batch : scan_marks(table.oid, kFullExtractMark).list()) {
    if (Time{batch.first} > extract.at || Time{batch.last} < extract.at) continue;
    const RecordReader reader(table, read_batch(batch));
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (reader.time(record) != extract.at || reader.records().number(Field::kClock, record) <= extract.instant)
        continue;
      ereport(
          ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
          errmsg("table \"%s\" has a later extract of every key for %s", table.name, table.calendar.text(extract.at)),
          errhint("Leave this one out. Or force it, and then load the later one again."));
    }
  }
}

}  // namespace

Coverage::Coverage(const Table& table, const MergeOptions& options) : table_(table), options_(options), scopes_(table) {
  if (const std::optional<TimestampTz> read_at = options.missing_at ? options.missing_at : options.extracted_at) {
    if (TIMESTAMP_NOT_FINITE(*read_at)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("%s must be finite", options.missing_at ? "missing_at" : "extracted_at"));
    }
    const Time at = table.calendar.from_argument(*read_at);
    add_time(at);
    if (options.missing_at) missing_at_ = at;
    // The instant is taken from the start of the tick, so that the same day is the same extract in any time zone.
    const int64 instant = *read_at - table.calendar.to_result(at);
    if (options.is_extract()) extract_ = {at, instant, options.missing_at.has_value(), table.has_horizon()};
    if (options.is_extract() && !options.force) refuse_if_overtaken(table, extract_);
  }
  for (const char* name : options.scope) {
    const std::span<const KeyColumn> key = table.key.columns();
    const auto found =
        std::ranges::find_if(key, [&](const KeyColumn& column) { return strcmp(column.name, name) == 0; });
    if (found == key.end()) {
      ereport(ERROR,
              errcode(table.find_column(name) == nullptr ? ERRCODE_UNDEFINED_COLUMN : ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("scope column \"%s\" is not in the key of table \"%s\"", name, table.name));
    }
    scope_ |= KeyMask{1} << (found - key.begin());
  }
  if (scope_ == 0) return;
  seen_scopes_ = make<ScopeCache>(table, scope_);
  scope_rows_ = make<RowSorter>(table, scope_, std::initializer_list<Oid>{INT8OID}, 1);
  memo_context_ = make_context();
}

void Coverage::add_time(Time at) {
  if (options_.is_dated()) table_.calendar.require_writable(at);
  last_added_ = at;
  if (++times_added_ == kManyTimes && !options_.snapshot)
    spans_ = in_context(context_, [&] { return make<TimeSpans>(table_.calendar); });
  if (spans_ == nullptr) return keep_time(at);
  spans_->add(at, [&](Time kept) { keep_time(kept); });
}

void Coverage::keep_time(Time at) {
  times_.push_back(at);
  if (times_.size() > compact_at_) compact();
}

void Coverage::compact() {
  sort_distinct(times_);
  for (const Time time : times_) {
    const DateADT day = table_.calendar.day(time);
    if (days_.empty() || days_.back() != day) days_.push_back(day);
  }
  sort_distinct(days_);
  if (!options_.snapshot && times_.size() > 2) {
    times_[1] = times_.back();
    times_.truncate(2);
  }
  compact_at_ = 2 * std::max(times_.size(), days_.size()) + 1024;
}

void Coverage::add_scope(Row row, Time at) {
  if (!seen_scopes_->add(row, at)) return;
  scope_rows_->start_with_key(row).set(table_.width(), {Int64GetDatum(ticks(at)), false});
  scope_rows_->add();
}

void Coverage::seal() {
  if (spans_ != nullptr) spans_->flush([&](Time kept) { keep_time(kept); });
  compact();
  if (scope_ == 0) return;
  scope_rows_->for_each_key([&](Row scope) {
    std::optional<Datum> previous;
    for (Row row = scope; row; row = scope_rows_->next()) {
      const Datum at = row.values[table_.width()];
      if (std::exchange(previous, at) != at) scopes_.add(scope_, scope, Time{DatumGetInt64(at)});
    }
  });
  scope_rows_->close();
}

std::span<const Time> Coverage::snapshots_of(Row key) {
  if (!options_.snapshot) return {};
  if (scope_ == 0) return times_;
  if (memo_key_ && table_.key.equal(memo_key_, key, scope_)) return memo_times_;
  if (!seen_scopes_->may_hold(key)) return {};
  MemoryContextReset(memo_context_);
  in_context(memo_context_, [&] {
    memo_key_ = table_.clone(key);
    Vector<Time> times;
    scopes_.find(key, kDawn, times);
    std::ranges::sort(times);
    memo_times_ = times;
  });
  return memo_times_;
}

std::span<const Time> Coverage::closing_times() const {
  if (options_.missing_at) return {&missing_at_, 1};
  return options_.snapshot ? times() : std::span<const Time>();
}

void Coverage::for_each_snapshot(Callback<Time, Row> visit) {
  if (scope_ != 0) return scopes_.for_each(visit);
  for (const Time at : times_) visit(at, {});
}

void Coverage::record(Applier& applier) {
  if (options_.missing_at) {
    const KeyMask mark = extract_.exists() ? kFullExtractMark : kKeyListMark;
    applier.note_snapshot(mark, missing_at_, {});
    extract_.exists() ? mark_full_extract(table_, extract_) : record_times(table_, mark, closing_times());
  }
  if (extract_.exists()) mark_listed(table_, extract_.at);
  // A followed table's own writes are stamped by key, and would have to step past a snapshot of their own transaction.
  if (!options_.snapshot || options_.mirror) return;
  if (scope_ == 0) {
    for (const Time at : times_) applier.note_snapshot(0, at, {});
    return record_times(table_, 0, times_);
  }
  BatchWriter writer(table_, scope_);
  scopes_.for_each([&](Time at, Row scope) {
    applier.note_snapshot(scope_, at, scope);
    writer.add(at, scope);
  });
  writer.flush();
}

}  // namespace zipper
