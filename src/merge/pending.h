// The source rows that need their key's history, sorted by key and time, and their order within one time.
#pragma once

#include "evidence/key_times.h"
#include "merge/key_input.h"
#include "merge/source.h"
#include "merge/version_hash_table.h"
#include "store/row_sorter.h"

namespace zipper {

class PendingRows {
 public:
  PendingRows(const Table& table, Source& source, const MergeOptions& options);

  // `version` is that of the key in force, if a scan has come across it.
  void add(const SourceRow& row, VersionPlace version = kNoPlace);
  // A key that the load may close, and that need have no row.
  void add_key(Row key, VersionPlace version = kNoPlace);
  const KeyFilter& keys() const { return keys_; }
  // Whether a row may matter although another of its time outranks or repeats it.
  bool needs_lower_ranks() const { return needs_lower_ranks_; }
  // Visits each key once, and frees the rows. A time has only its highest input, unless that may be rejected or
  // leave values open: lower ones then come before it. Rows whose periods overlap are cut, so that the same holds for
  // each stretch of time.
  void for_each_key(Callback<Row, std::span<KeyInput>> visit);
  // For the key that is being visited.
  VersionPlace version_of(Row key) const {
    return extra(key, kVersion).isnull ? kNoPlace : VersionPlace{DatumGetUInt64(extra(key, kVersion).value)};
  }

  // Refuses the load because of two rows that differ (21000), or whose periods overlap (23P01).
  [[noreturn]] void refuse_conflict(Row key, Time at) const;

 private:
  // A row with an end has no use for an instant, and keeps the end in its place.
  enum Extra : std::uint8_t { kAt, kInstant, kUntil = kInstant, kKind, kSequence, kDetails, kVersion };
  // What few loads need is packed into one record, which ends with the sequence_column values but the first.
  enum Detail : std::uint8_t { kPosition, kKept, kRaw, kSequences };

  struct SortedRow {
    Row row;
    Row details;
  };

  void add(const SourceRow& row, KeyInput::Kind kind, Time at, NullableDatum instant);
  void finish_entry(Row entry);
  void add_ending(const SourceRow& row);
  void add_period(const SourceRow& row);
  NullableDatum pack_details(const SourceRow& row) const;

  NullableDatum extra(Row row, Extra which) const { return row.get(table_.width() + which); }
  bool has_time(Row row) const { return row && !extra(row, kAt).isnull; }
  Time time_of(Row row) const { return Time{DatumGetInt64(extra(row, kAt).value)}; }
  Time end_of(Row row) const { return has_periods_ ? Time{DatumGetInt64(extra(row, kUntil).value)} : kDawn; }
  KeyInput::Kind kind_of(Row row) const;
  SortedRow unpack(Row row) const;
  KeyInput input_of(const SortedRow& entry) const;

  int compare_rank(const SortedRow& left, const SortedRow& right) const;
  bool say_the_same(const SortedRow& left, const SortedRow& right) const;
  bool leaves_values_open(const SortedRow& entry) const;
  const SortedRow* settle_tie(std::span<const SortedRow> tied) const;
  void add_reserves(std::span<const SortedRow> tied, const SortedRow& chosen, Vector<KeyInput>& inputs) const;
  Fault conflict(Row key) const;
  void reject_tie(std::span<const SortedRow> tied, Time at);
  Row take_time(Row first, Vector<KeyInput>& inputs);
  std::span<const SortedRow> take_rank(std::span<const SortedRow>& entries) const;
  void add_outranked(std::span<const SortedRow> lower, Vector<KeyInput>& inputs) const;
  bool choose_ranked(std::span<const SortedRow> entries, Time at, Vector<KeyInput>& inputs);
  void take_periods(Row first, Vector<KeyInput>& inputs);
  bool cut_periods(std::span<const SortedRow> rows, Vector<KeyInput>& inputs);

  const Table& table_;
  Source& source_;
  const MergeOptions& options_;
  RowSorter sorter_;
  KeyFilter keys_;
  VersionPlace version_ = kNoPlace;  // of the row that is being added
  TupleDesc details_ = nullptr;
  // Whether a lower row may decide what a lacking column holds: as a deletion, or by its place among other loads' rows.
  bool lacks_columns_;
  bool keeps_all_ranks_;
  bool needs_lower_ranks_;
  bool has_periods_;
};

}  // namespace zipper
