// The source rows that need their key's history, sorted by key and time, and the choice among those of one time.
#pragma once

#include "merge/source.h"
#include "store/row_sorter.h"

namespace zipper {

// What the source says about one key at one time.
struct Report {
  Time at;
  // No row: the key was deleted.
  Row row;
  // The key was deleted earlier within the same time, so the row continues no other.
  bool afresh = false;
};

class PendingRows {
 public:
  PendingRows(const Table& table, const Source& source, const MergeOptions& options);

  void add(const SourceRow& row);
  // A key that a snapshot may close, and that need have no row.
  void add_key(Row key);
  // Visits each key once, and frees the rows.
  void for_each_key(Callback<Row, std::span<Report>> visit);

  // Refuses (21000) the load because of two rows that differ.
  [[noreturn]] void refuse_conflict(Row key, Time at) const;

 private:
  enum Extra : std::uint8_t { kAt, kInstant, kDeleted, kSequence };

  NullableDatum extra(Row row, Extra which) const { return row.get(table_.width() + which); }
  int compare_rank(Row left, Row right) const;
  bool same_report(Row left, Row right) const;
  // Both take all rows of the time of `first`, and leave in it the key's next row.
  Report choose(Row& first);
  Report fold(Row& first);
  bool has_time(Row row) const { return row && !extra(row, kAt).isnull; }
  Time time_of(Row row) const { return Time{DatumGetInt64(extra(row, kAt).value)}; }

  const Table& table_;
  const Source& source_;
  const MergeOptions& options_;
  RowSorter sorter_;
  TypeCacheEntry* sequence_order_ = nullptr;
};

}  // namespace zipper
