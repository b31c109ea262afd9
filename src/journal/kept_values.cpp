#include "journal/kept_values.h"

#include "journal/steps.h"

namespace zipper {
namespace {

// Files the records of note_kept_values() apart from all other steps.
constexpr KeyMask kKeepingGroup = 1;

}  // namespace

void note_kept_values(const Table& table, int64 load, Time last) {
  StepWriter writer(table, kKeepingGroup);
  writer.begin(0, make_row(table.width()));
  writer.add({Entry::Kind::kKeeping, last});
  writer.flush(load, 0);
}

// The latest load mostly has the latest time, and so comes first.
bool KeptTimes::reach(Time time) {
  const auto is_reached = [&] { return last_ && *last_ >= time; };
  if (is_reached() || has_read_all_) return is_reached();
  BatchScan scan = BatchScan::of_group(table_.oid, RecordKind::kStep, {kKeepingGroup, kNoHashing});
  MemoryContext scratch = make_context();
  while (!is_reached() && !has_read_all_) {
    has_read_all_ = scan.next(BackwardScanDirection) == nullptr;
    if (has_read_all_) break;
    in_scratch(scratch, [&] { last_ = std::max(last_.value_or(kDawn), Time{scan.records().number(Field::kAt, 0)}); });
  }
  scan.close();
  MemoryContextDelete(scratch);
  return is_reached();
}

}  // namespace zipper
