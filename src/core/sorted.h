// Searches in sorted arrays.
#pragma once

#include <algorithm>
#include <span>

namespace zipper::core {

// The items whose `field` is `value`. It stands in for std::ranges::equal_range, which clang 14 cannot compile.
template <typename Items, typename Value, typename Field>
auto equal_span(const Items& sorted, const Value& value, Field field) {
  const auto first = std::ranges::lower_bound(sorted, value, {}, field);
  return std::span(first, std::ranges::upper_bound(first, sorted.end(), value, {}, field));
}

}  // namespace zipper::core
