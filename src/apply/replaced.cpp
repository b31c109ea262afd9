#include "apply/replaced.h"

namespace zipper {
namespace {

// A late event can make the row of an extract start later.
bool has_only_moved(const Table& table, const KeyHistory& history, const StoredVersion& version) {
  return history.resolution().rewrite && std::ranges::any_of(history.runs(), [&](const core::Run& run) {
           return run.period.overlaps(version.period) &&
                  same_values(table.compared, history.row(run.value), version.row) &&
                  same_values(table.overwritten, history.row(run.value), version.row);
         });
}

}  // namespace

bool replaces_values(const Table& table, const KeyHistory& history) {
  std::span<const core::Run> runs = history.runs();
  return std::ranges::any_of(history.stored(), [&](const StoredVersion& version) {
    if (has_only_moved(table, history, version)) return false;
    const Time start = version.period.start;
    while (!runs.empty() && runs.front().period.end <= start) runs = runs.subspan(1);
    if (runs.empty() || runs.front().period.start > start) return true;
    const Row row = history.row(runs.front().value);
    if (row.values == version.row.values) return false;
    // A value that a late row passes on takes the place of one that was only kept from an earlier version.
    return !same_values(table.overwritten, row, version.row) ||
           (!same_values(table.compared, row, version.row) &&
            !std::ranges::binary_search(history.resolution().passed_on, start));
  });
}

void report_replaced(const Table& table, int64 load_id, int64 keys) {
  if (keys == 0) return;
  ereport(NOTICE,
          errmsg_plural("load " INT64_FORMAT " replaced stored values of " INT64_FORMAT " key",
                        "load " INT64_FORMAT " replaced stored values of " INT64_FORMAT " keys", keys, load_id, keys),
          table.settings.journal ? errhint("zipper_undo with that load_id brings them back.")
                                 : errdetail("Table \"%s\" has no journal that would keep them.", table.name));
}

}  // namespace zipper
