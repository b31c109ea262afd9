#include "evidence/adoption.h"

#include "evidence/batch.h"

namespace zipper {

Time adoption_time(const Table& table) {
  const std::optional<Batch> mark = scan_marks(table.oid, kAdoptionMark).first();
  return mark ? Time{mark->last} : kDawn;
}

void record_adoption(const Table& table, Time at) {
  remove_marks(table.oid, kAdoptionMark);
  if (at != kDawn) record_times(table, kAdoptionMark, {&at, 1});
}

}  // namespace zipper
