#include "core/repair.h"

#include <algorithm>

namespace zipper::core {

Vector<Finding> diagnose(std::span<const Period> periods) {
  Vector<Finding> findings;
  std::int32_t next = kNoVersion;  // the following version that is kept
  std::int32_t next_open = kNoVersion;
  for (auto index = static_cast<std::int32_t>(periods.size()) - 1; index >= 0; --index) {
    const Period period = periods[index];
    if (period.is_empty()) {
      findings.push_back({Problem::kInverted, index, kNoVersion, period});
      continue;
    }
    const Period repaired{period.start, next == kNoVersion ? period.end : std::min(period.end, periods[next].start)};
    if (repaired != period) {
      const bool duplicate = period.is_open() && next_open != kNoVersion;
      findings.push_back(duplicate ? Finding{Problem::kDuplicateCurrent, index, next_open, repaired}
                                   : Finding{Problem::kOverlap, index, next, repaired});
    }
    if (!repaired.is_empty()) next = index;
    if (period.is_open()) next_open = index;
  }
  std::reverse(findings.begin(), findings.end());
  return findings;
}

}  // namespace zipper::core
