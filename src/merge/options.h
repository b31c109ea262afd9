// The arguments of zipper_merge.
#pragma once

#include "pg/sql.h"

#include "catalog/calendar.h"
#include "catalog/row.h"
#include "core/staged_columns.h"

namespace zipper {

enum class ExtraColumns : std::uint8_t { kRefuse, kSkip, kAdd };
enum class MissingColumns : std::uint8_t { kRefuse, kNull };
enum class Duplicates : std::uint8_t { kRefuse, kFirst, kLast };

struct SnapshotScope {
  Time at;
  // It has the columns of the scope.
  Row key;
};

struct MergeOptions {
  Oid source = InvalidOid;
  std::optional<TimestampTz> at{};
  // Never together with missing_at.
  bool snapshot = false;
  const char* date_column = nullptr;
  const char* deleted_column = nullptr;
  // In order of weight.
  Names sequence_columns{};
  Names scope{};
  bool partial = false;
  bool ignore_nulls = false;
  ExtraColumns extra_columns = ExtraColumns::kRefuse;
  bool dry_run = false;
  bool force = false;
  std::optional<TimestampTz> missing_at{};
  // Empty if not given.
  Names deleted_values{};
  const char* unchanged_marker = nullptr;
  MissingColumns missing_columns = MissingColumns::kRefuse;
  Duplicates duplicates = Duplicates::kRefuse;
  int64 max_rejected = 0;
  const char* end_column = nullptr;
  std::optional<TimestampTz> extracted_at{};

  // For the command's files. In a table of dates, the time of day in `at` or the date_column also ranks the rows
  // against those of other loads: see day_times.h.
  bool ranks_times = false;
  // Both for the list of loads.
  const char* source_name = nullptr;
  const char* file = nullptr;

  // For a followed table: the source is read as it is now, and the columns that it no longer has become NULL.
  bool mirror = false;
  // For a shard: the snapshots that the source has on all shards. They close keys here too.
  Vector<SnapshotScope> other_snapshots{};

  // Rows that have their own ends start at their own dates, whenever they were read.
  bool is_extract() const { return extracted_at || (missing_at && end_column == nullptr); }
  bool is_dated() const { return at || date_column != nullptr; }
  // Whether a row may say of a column that it has: keep what is stored.
  bool keeps_values() const { return ignore_nulls || unchanged_marker != nullptr; }
  const char* fault_column() const { return max_rejected > 0 ? core::kFaultColumn : nullptr; }
  bool is_control_column(const char* name) const {
    return has_name(sequence_columns, name) ||
           std::ranges::any_of(std::array{date_column, end_column, deleted_column, fault_column()},
                               [&](const char* control) { return control != nullptr && strcmp(control, name) == 0; });
  }
};

}  // namespace zipper
