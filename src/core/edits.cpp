#include "core/edits.h"

namespace zipper::core {

Vector<Edit> edits_between(std::span<const Version> versions, std::span<const Run> runs) {
  Vector<bool> kept;
  for (std::size_t index = 0; index < versions.size(); ++index) kept.push_back(false);
  for (const Run& run : runs) {
    if (run.version != kNoVersion) kept[run.version] = true;
  }

  Vector<Edit> edits;
  for (std::int32_t index = 0; index < std::ssize(versions); ++index) {
    if (!kept[index]) edits.push_back({Edit::Kind::kRemove, {versions[index].period, versions[index].value, index}});
  }
  for (const Run& run : runs) {
    if (run.version == kNoVersion) continue;
    const Version& stored = versions[run.version];
    const Period shared = run.period.intersection(stored.period);
    if (shared != stored.period || (shared == run.period && run.value != stored.value)) {
      edits.push_back({Edit::Kind::kSet, {shared, run.value, run.version}});
    }
  }
  for (const Run& run : runs) {
    if (run.version != kNoVersion && run.period.intersection(versions[run.version].period) != run.period) {
      edits.push_back({Edit::Kind::kSet, run});
    }
  }
  for (const Run& run : runs) {
    if (run.version == kNoVersion) edits.push_back({Edit::Kind::kInsert, run});
  }
  return edits;
}

}  // namespace zipper::core
