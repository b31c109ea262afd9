// The setting zipper.sieve, with which a test takes a merge down either of its two paths. Both give one result.
#pragma once

#include <cstdint>

namespace zipper {

enum class FilterUse : std::uint8_t { kAuto, kOn, kOff };

void define_filter_setting();
FilterUse filter_use();

}  // namespace zipper
