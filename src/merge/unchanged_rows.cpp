#include "merge/unchanged_rows.h"

#include "merge/raw_tuple_matcher.h"

namespace zipper {
namespace {

constexpr int kWordBits = 64;
constexpr std::size_t kContestedBitsPerKey = 4;

std::size_t column_set_bytes(const Table& table) { return BITMAPLEN(table.width()); }

// For a value that is passed by value and is not NULL, these are several times as fast as append_value() and its match.
void append_word(StringInfoData& into, Datum word) {
  if (into.len + static_cast<int>(sizeof(word)) >= into.maxlen) enlargeStringInfo(&into, sizeof(word));
  memcpy(into.data + std::exchange(into.len, into.len + static_cast<int>(sizeof(word))), &word, sizeof(word));
}

Datum take_word(const char*& from) {
  Datum word = 0;
  memcpy(&word, std::exchange(from, from + sizeof(word)), sizeof(word));
  return word;
}

}  // namespace

UnchangedRows::UnchangedRows(Bulk& bulk, Source& source, Coverage& coverage, PendingRows& pending, KeyMerge& keys,
                             const MergeOptions& options, Time at, const SkippedRows* skipped)
    : bulk_(bulk),
      table_(bulk.store.table()),
      source_(source),
      coverage_(coverage),
      pending_(pending),
      keys_(keys),
      options_(options),
      skipped_(skipped),
      plain_source_(source.as_plain()),
      details_(source, options) {
  initStringInfo(&bytes_);
  if (options.at || options.date_column == nullptr) {
    start(at);
  } else if (!options.snapshot) {
    start(kNever);
  } else if (plain_source_ == nullptr) {
    awaits_time_ = true;
  } else if (const Time sampled = sample_time(*plain_source_); sampled <= table_.calendar.latest_writable()) {
    start(sampled);
  }
  SkippedRows::require(skipped == nullptr || filter_ != nullptr);
}

void UnchangedRows::start(Time at) {
  if (keys_.day_times().needs_each_row()) return;
  const std::optional<RepeatRule> rule =
      RepeatRule::of_load(bulk_, source_, options_, coverage_, keys_.completer(), at);
  if (!rule) return;
  at_ = at;
  const bool takes_echoes = at != kNever && !pending_.needs_lower_ranks();
  const bool needs_log = leaves_records() || details_.exist() || options_.duplicates != Duplicates::kRefuse ||
                         options_.date_column != nullptr || !options_.other_snapshots.empty();
  if (skipped_ != nullptr) take_skipped_rows(*rule, takes_echoes);
  if (needs_log) log_ = make<SetAsideLog>();
  const FilterTask task{.rule = *rule,
                        .results = this,
                        .plain_source = plain_source_,
                        .reports_set_aside = needs_log || coverage_.is_scoped(),
                        .reports_outlines = !options_.snapshot || coverage_.is_scoped(),
                        .takes_echoes = takes_echoes,
                        .misses_just_ended = options_.missing_at.has_value(),
                        .skipped = skipped_};
  is_matching_ = true;
  filter_ = make<UnchangedFilter>(bulk_.store, bulk_.snapshot, task, details_);
  is_matching_ = false;
  // Only rows that are read from the heap have their places for positions.
  if (filter_->other_rows() == nullptr) plain_source_ = nullptr;
  source_.narrow_to(filter_->other_rows());
}

// Such a row has the values of its version and nothing else, and no NULL that the rule would heed.
void UnchangedRows::take_skipped_rows(const RepeatRule& rule, bool takes_echoes) {
  skipped_->require_listed_for(bulk_.store, source_.mapping(), rule);
  SkippedRows::require(options_.date_column == nullptr && options_.deleted_column == nullptr &&
                       options_.sequence_columns.empty() && rule.admits(at_) &&
                       (takes_echoes || skipped_->rows() == skipped_->keys()));
  unchanged_keys_ = skipped_->keys();
  if (!coverage_.is_scoped()) return;
  skipped_->for_each_skipped(bulk_.store, bulk_.snapshot,
                             [&](const StoredVersion& version) { coverage_.add_row(version.row, at_); });
}

void UnchangedRows::add(const SourceRow& row) {
  if (std::exchange(awaits_time_, false) && row.at != kNever) in_context(context_, [&] { start(row.at); });
  has_given_up_ = has_given_up_ || (options_.snapshot && row.at != at_ && !row.rejected);
  if (filter_ == nullptr || has_given_up_) return pending_.add(row);
  if (filter_->rule().admits(row)) return filter_->offer(row);
  pending_.add(row);
  filter_->note_key(row.row);
}

bool UnchangedRows::is_recorded(const SourceRow& row, Match match) const {
  const bool is_implied = options_.snapshot || (options_.missing_at && row.at == match.start);
  return !options_.dry_run && !match.is_echo && (!is_implied || match.leaves_values_out);
}

void UnchangedRows::set_aside(const SourceRow& row, Match match) {
  if (is_matching_) coverage_.add_row(row.row, row.at);
  if (log_ == nullptr) return;
  bytes_.len = 0;
  if (match.leaves_values_out) {
    bytes_.len = static_cast<int>(column_set_bytes(table_));
    std::fill_n(bytes_.data, bytes_.len, 0);
    for (const Column& column : source_.mapping().supplied) {
      if (row.row.nulls[column.index]) bytes_.data[column.index / BITS_PER_BYTE] |= 1 << column.index % BITS_PER_BYTE;
    }
  }
  const bool recorded = is_recorded(row, match);
  if (recorded) {
    has_recorded_rows_ = true;
    append_word(bytes_, Int64GetDatum(ticks(match.start)));
    for (const KeyColumn& column : table_.key.columns()) {
      column.by_value ? append_word(bytes_, row.row.values[column.index])
                      : append_value(&bytes_, row.row.get(column.index), column.length, false);
    }
  }
  if (plain_source_ == nullptr && details_.exist()) details_.write(row, &bytes_);
  log_->add({match.version,
             row.at,
             row.position,
             match.is_echo,
             match.leaves_values_out,
             recorded,
             {bytes_.data, static_cast<std::size_t>(bytes_.len)}});
}

bool UnchangedRows::is_left_out(const SetAsideRow& row, const Column& column) const {
  return row.leaves_values_out && (row.details[column.index / BITS_PER_BYTE] >> column.index % BITS_PER_BYTE & 1) != 0;
}

// Sets `key` and `start` if the row is recorded. Returns what RowDetails has written.
const char* UnchangedRows::read_key(const SetAsideRow& row, Row key, Time& start) const {
  const char* next = row.details.data() + (row.leaves_values_out ? column_set_bytes(table_) : 0);
  if (!row.is_recorded) return next;
  start = Time{DatumGetInt64(take_word(next))};
  for (const KeyColumn& column : table_.key.columns())
    key.set(column.index, column.by_value ? not_null(take_word(next)) : take_value(next));
  return next;
}

SourceRow UnchangedRows::row_like(Row version, Time at) const {
  const Row row = make_row(table_.width());
  for (const KeyColumn& column : table_.key.columns()) row.set(column.index, version.get(column.index));
  copy_values(source_.mapping().supplied, version, row);
  return {.row = row, .at = at};
}

std::size_t UnchangedRows::bit_of(VersionPlace place) const {
  constexpr uint64 kGoldenRatio = 0x9e3779b97f4a7c15;
  return (static_cast<uint64>(place) * kGoldenRatio >> 32) * (contested_.size() * kWordBits) >> 32;
}

bool UnchangedRows::is_contested(VersionPlace place) const {
  if (has_given_up_ || contested_.empty()) return has_given_up_;
  const std::size_t bit = bit_of(place);
  return (contested_[bit / kWordBits] >> bit % kWordBits & 1) != 0;
}

void UnchangedRows::contested(Row version, VersionPlace place) {
  if (log_ == nullptr) {
    --unchanged_keys_;
    return pending_.add(row_like(version, at_), place);
  }
  if (contested_.empty()) {
    const std::size_t bits = static_cast<std::size_t>(filter_->keys_in_force()) * kContestedBitsPerKey;
    const std::size_t words = std::min<std::size_t>(bits / kWordBits, bulk_memory() / 8 / sizeof(uint64)) + 1;
    contested_ = {in_context(context_, [&] { return make_array<uint64>(words); }), words};
  }
  const std::size_t bit = bit_of(place);
  contested_[bit / kWordBits] |= uint64{1} << bit % kWordBits;
}

void UnchangedRows::missing(Row version, VersionPlace place) {
  if (coverage_.is_scoped() && coverage_.snapshots_of(version).empty()) {
    --covered_->in_force;
    return;
  }
  if (covered_) ++covered_->closed;
  pending_.add_key(version, place);
}

void UnchangedRows::recall_from_versions() {
  const std::span<Leaf* const> leaves = bulk_.store.all_leaves();
  VersionReader reader(leaves);
  const Row version = make_row(table_.width());
  log_->for_each([&](const SetAsideRow& noted) {
    if (!is_contested(noted.version)) return;
    if (!noted.is_echo) --unchanged_keys_;
    const VersionHashTable::VersionRef entry = VersionHashTable::entry_at(noted.version);
    if (!reader.is_on_page_of(entry)) reader.turn_to(entry);
    leaves[entry.leaf]->deform(reader.tuple(entry), version);
    SourceRow row = row_like(version, noted.at);
    row.position = noted.position;
    for (const Column& column : source_.mapping().supplied) {
      if (is_left_out(noted, column)) row.row.set(column.index, kNull);
    }
    Time start{};
    details_.read(read_key(noted, row.row, start), row);
    pending_.add(row, noted.version);
  });
  reader.close();
}

void UnchangedRows::recall_from_source() {
  auto* marks = make_array<RowMarks>(plain_source_->blocks);
  log_->for_each([&](const SetAsideRow& noted) {
    if (!is_contested(noted.version)) return;
    if (!noted.is_echo) --unchanged_keys_;
    const ItemPointerData tid = row_at(noted.position);
    marks[ItemPointerGetBlockNumberNoCheck(&tid)].add(tid.ip_posid);
  });
  source_.narrow_to(marks);
  source_.scan([&](const SourceRow& row) { pending_.add(row); });
  pfree(marks);
}

void UnchangedRows::finish() {
  if (filter_ == nullptr) return;
  // Other shards may have snapshots of other times.
  const std::span<const Time> closing = coverage_.closing_times();
  has_given_up_ = has_given_up_ || (options_.snapshot && (closing.size() != 1 || closing.front() != at_));
  Assert(log_ != nullptr || !has_given_up_);
  if (!closing.empty() && !has_given_up_)
    covered_ = {closing.front(), filter_->keys_in_force() + (skipped_ != nullptr ? skipped_->keys() : 0)};
  SkippedRows::require(skipped_ == nullptr || !has_given_up_);
  filter_->finish(covered_.has_value());
  unchanged_keys_ += filter_->keys_set_aside();
  if (!has_given_up_ && contested_.empty()) return;
  plain_source_ != nullptr ? recall_from_source() : recall_from_versions();
}

// nullptr if those are only the columns that the source lacks. The result lasts until the next call.
const Correction* UnchangedRows::left_out_of(const SetAsideRow& row) {
  if (!row.leaves_values_out || bulk_.applier.journal() == nullptr) return nullptr;
  left_out_.columns.clear();
  const Column* lacking = source_.mapping().lacking.begin();
  for (const Column& column : table_.columns) {
    const bool is_lacking = lacking != source_.mapping().lacking.end() && lacking->index == column.index;
    if (is_lacking) ++lacking;
    if (is_lacking || is_left_out(row, column)) left_out_.columns.push_back(column);
  }
  return &left_out_;
}

void UnchangedRows::record(Row key, Time at, Time start, const Correction* left_out) {
  if (left_out != nullptr) keys_.note_kept(at);
  keys_.day_times().note_unchanged(key);
  bulk_.applier.note_unchanged({key, at, start, options_.is_dated(), options_.snapshot, coverage_.extract(), left_out});
}

void UnchangedRows::record() {
  if (skipped_ != nullptr && !options_.snapshot && !options_.dry_run) {
    skipped_->for_each_skipped(bulk_.store, bulk_.snapshot,
                               [&](const StoredVersion& version) { record(version.row, at_, version.period.start); });
  }
  if (log_ == nullptr) return;
  if (has_recorded_rows_) {
    left_out_.values = make_row(table_.width());
    const Row key = make_row(table_.width());
    log_->for_each([&](const SetAsideRow& row) {
      if (!row.is_recorded || is_contested(row.version)) return;
      Time start{};
      read_key(row, key, start);
      record(key, row.at, start, left_out_of(row));
    });
  }
  log_->close();
}

}  // namespace zipper
