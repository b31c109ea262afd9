#include "merge/day_times.h"

namespace zipper {
namespace {

// A day may have 25 hours.
constexpr int64 kDayLength = USECS_PER_DAY + USECS_PER_HOUR;
// Further from the year 2000, a code would overflow.
constexpr int64 kMostDays = 10'000'000;

// One number that sorts by day and time. Its last bit tells of a row that left values out.
Time code_of(Time day, int64 microseconds, bool is_partial) {
  return Time{(ticks(day) * kDayLength + microseconds) * 2 + (is_partial ? 1 : 0)};
}

bool is_in_range(Time day, int64 microseconds) {
  return ticks(day) > -kMostDays && ticks(day) < kMostDays && microseconds >= 0 && microseconds < kDayLength;
}

}  // namespace

// A sequence, extracts and rows with ends have their own rules for the order of loads.
DayTimes::DayTimes(const Table& table, const MergeOptions& options, Source& source, Load& load)
    : table_(table),
      options_(options),
      load_(load),
      is_on_(options.ranks_times && table.calendar.is_daily() && table.sequence.empty() && !options.is_extract() &&
             options.end_column == nullptr),
      is_partial_(options.ignore_nulls || (options.partial && !source.mapping().lacking.empty())),
      has_deletion_times_(OidIsValid(source.deleted_at_type())),
      stored_(table),
      writer_(table, RecordKind::kDayTime) {
  if (!is_on_) return;
  if (options.date_column != nullptr) {
    is_on_ = source.has_finer_dates();
    has_local_dates_ = source.converter().date_type() == TIMESTAMPOID;
    return;
  }
  if (options.at) file_moment_ = moment_of(table.calendar.from_argument(*options.at), *options.at, false);
  is_on_ = file_moment_.has_value();
  if (file_moment_) read_stored(file_moment_->day, file_moment_->day);
}

std::optional<DayTimes::Moment> DayTimes::moment_of(Time day, int64 instant, bool is_local) const {
  if (!is_in_range(day, 0)) return std::nullopt;
  const int64 start = is_local ? ticks(day) * USECS_PER_DAY : table_.calendar.to_result(day);
  return Moment{day, std::clamp(instant, start, start + kDayLength - 1) - start};
}

void DayTimes::prepare(const Coverage& coverage) {
  if (!is_on_ || file_moment_ || coverage.times().empty()) return;
  read_stored(coverage.first_time(), has_deletion_times_ ? kNever : coverage.times().back());
}

void DayTimes::read_stored(Time first, Time last) {
  const Ledger* ledger = nullptr;
  MemoryContext context = CurrentMemoryContext;
  const Row key = make_row(table_.width());
  BatchScan scan = BatchScan::in_order(table_.oid, RecordKind::kDayTime).last_from(ticks(first)).first_to(ticks(last));
  scan.for_each([&](const Batch& /*batch*/, RecordSet& records) {
    const RecordReader reader(table_, records);
    for (std::size_t record = 0; record < reader.size(); ++record) {
      const Time day = reader.time(record);
      const int64 microseconds = records.number(Field::kClock, record);
      if (day < first || day > last || !is_in_range(day, microseconds)) continue;
      if (file_moment_ && microseconds < file_moment_->microseconds) continue;
      if (ledger == nullptr) ledger = in_context(context, [&] { return make<Ledger>(table_, SnapshotSelf); });
      const std::optional<KeyMask> columns = reader.read_key(record, key);
      if (!columns || ledger->taken_back_by(records.number(Field::kId, record), day) != 0) continue;
      stored_.add(*columns, key, code_of(day, microseconds, records.number(Field::kFlags, record) != 0));
      has_later_ = has_later_ || (file_moment_ && microseconds > file_moment_->microseconds);
    }
  });
}

std::span<const KeyInput> DayTimes::rank_days(Row key, std::span<const KeyInput> inputs) {
  Vector<Time> stored;
  stored_.find(key, kDawn, stored);
  std::ranges::sort(stored);
  Vector<KeyInput> kept;
  const auto skip = [&](Time day) { kept.push_back({day, key, KeyInput::Kind::kSkipped}); };
  if (inputs.empty() && file_moment_ && loses(key, *file_moment_, stored, nullptr)) skip(file_moment_->day);
  for (std::size_t first = 0, end = 0; first < inputs.size(); first = end) {
    const Time day = inputs[first].at;
    while (end < inputs.size() && inputs[end].at == day) ++end;
    const KeyInput& highest = inputs[end - 1];
    std::optional<Moment> moment = file_moment_ && file_moment_->day == day ? file_moment_ : std::nullopt;
    if (!file_moment_ && !highest.instant.isnull)
      moment = moment_of(day, DatumGetInt64(highest.instant.value), has_local_dates_);
    if (moment && highest.kind != KeyInput::Kind::kSkipped && loses(key, *moment, stored, &highest)) {
      skip(day);
      ++load_.counts.unchanged;
    } else {
      for (const KeyInput& input : inputs.subspan(first, end - first)) kept.push_back(input);
    }
  }
  return kept;
}

// Notes the time of an input that does not lose. There is no input for a key that a snapshot lacks.
bool DayTimes::loses(Row key, Moment moment, std::span<const Time> stored, const KeyInput* input) {
  const auto from = [&](Time day, int64 microseconds) {
    return std::ranges::lower_bound(stored, code_of(day, microseconds, false));
  };
  const std::span later(from(moment.day, moment.microseconds + 1), from(moment.day + 1, 0));
  const bool is_known = from(moment.day, moment.microseconds) != from(moment.day, moment.microseconds + 1);
  if (later.empty()) {
    // Nothing can lose to midnight, which is also the time of a mere date.
    const bool needs_record =
        input != nullptr && !is_known && moment.microseconds > 0 && !(file_moment_ && options_.snapshot);
    if (needs_record) note(key, table_.key.all(), moment, input->is_row() && (is_partial_ || !input->kept.isnull));
    return false;
  }
  if (input != nullptr && !is_known && std::ranges::all_of(later, [](Time code) { return ticks(code) % 2 != 0; })) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a later row of key %s on %s has kept values that this load would change", table_.key.describe(key),
                   table_.calendar.text(moment.day)),
            errhint("Retract that day, and load all its files again with --reload. A table with a sequence takes such "
                    "rows in any order."));
  }
  return true;
}

void DayTimes::note(Row key, KeyMask columns, Moment moment, bool is_partial) {
  if (options_.dry_run) return;
  writer_.add(key, columns);
  writer_.set(Field::kAt, moment.day);
  writer_.set(Field::kClock, moment.microseconds);
  writer_.set(Field::kFlags, is_partial ? 1 : 0);
  writer_.set(Field::kId, id_of(table_, load_));
  if (writer_.is_full()) writer_.flush();
}

void DayTimes::close(Coverage& coverage) {
  if (file_moment_ && options_.snapshot) {
    const bool is_partial = is_partial_ || options_.unchanged_marker != nullptr;
    coverage.for_each_snapshot(
        [&](Time /*at*/, Row scope) { note(scope, coverage.scope(), *file_moment_, is_partial); });
  }
  writer_.flush();
  stored_.close();
}

void forget_day_times(const Table& table, Row key, Time day) {
  BatchRewriter rewriter(table);
  for_each_batch_of_key(
      table, RecordKind::kDayTime, key, SnapshotSelf, ticks(day), [&](const Batch& batch, RecordSet& records) {
        rewriter.filter(batch, records, [&](const RecordReader& reader, std::size_t record, bool& removes) {
          removes = reader.time(record) == day && reader.has_key(record, key);
        });
      });
  rewriter.close();
}

}  // namespace zipper
