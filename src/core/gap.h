// Where the value of a column comes from, if a row leaves it out.
#pragma once

#include <cstdint>

namespace zipper::core {

// Why a row has no value for a column.
enum class Gap : std::uint8_t {
  kNone,
  kKept,                // it holds NULL or a marker that means "as before"
  kLacking,             // its source has no such column
  kLackingRenewed,      // likewise for an ignored column with a default, such as loaded_at, which describes its version
  kLackingOverwritten,  // likewise for a column that even a deletion does not take out of the key's past
};

enum class Origin : std::uint8_t { kNull, kDefault, kBefore, kPast };

// `continues` is whether the key is present just before the row.
constexpr Origin origin_of(Gap gap, bool continues, bool opens_version) {
  if (continues) return gap == Gap::kLackingRenewed && opens_version ? Origin::kDefault : Origin::kBefore;
  if (gap == Gap::kKept) return Origin::kNull;
  return gap == Gap::kLackingOverwritten ? Origin::kPast : Origin::kDefault;
}

}  // namespace zipper::core
