// The arguments of zipper_merge.
#pragma once

#include "pg/sql.h"

namespace zipper {

enum class ExtraColumns : std::uint8_t { kRefuse, kSkip, kAdd };

struct MergeOptions {
  Oid source = InvalidOid;
  std::optional<TimestampTz> at{};
  bool snapshot = false;
  const char* date_column = nullptr;
  const char* deleted_column = nullptr;
  const char* sequence_column = nullptr;
  Names scope{};
  bool partial = false;
  bool ignore_nulls = false;
  ExtraColumns extra_columns = ExtraColumns::kRefuse;
  bool dry_run = false;
  bool force = false;
  // For a followed table: the source is read as it is now, and the columns that it no longer has become NULL.
  bool mirror = false;

  bool is_dated() const { return at || date_column != nullptr; }
  bool is_control_column(const char* name) const {
    return std::ranges::any_of(std::array{date_column, deleted_column, sequence_column},
                               [&](const char* control) { return control != nullptr && strcmp(control, name) == 0; });
  }
};

}  // namespace zipper
