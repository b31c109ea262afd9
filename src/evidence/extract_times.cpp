#include "evidence/extract_times.h"

#include "evidence/batch.h"
#include "evidence/gaps.h"

namespace zipper {

ExtractTimes& ExtractTimes::read() {
  if (std::exchange(is_read_, true)) return *this;
  const auto read_marks = [&](KeyMask mark, int64 step, Vector<Time>& times) {
    times.clear();
    for (const Batch& batch : scan_marks(table_.oid, mark).list())
      read_evidence(table_, batch, [&](Time at, Row /*none*/) { times.push_back(at + step); });
    std::ranges::sort(times);
  };
  read_marks(kListedMark, -1, all_);
  read_marks(kFullExtractMark, 0, full_);
  pruned_before_ = zipper::pruned_before(table_);
  return *this;
}

Time ExtractTimes::before(Time time) {
  const Time* next = std::ranges::lower_bound(read().all_, time);
  return next == all_.begin() ? kDawn : *(next - 1);
}

void mark_listed(const Table& table, Time at) {
  const Time after = at + 1;
  record_times(table, kListedMark, {&after, 1});
}

}  // namespace zipper
