#include "undo/repeats.h"

namespace zipper {
namespace {

using Echo = core::Echoes::Echo;
using Kind = core::Echoes::Kind;

constexpr std::size_t kMostNamed = 50;

std::pair<int64, Kind> order_of(Echo echo) { return {echo.load, echo.kind}; }

}  // namespace

void Repeats::add(Echo echo) {
  const Echo* place = std::ranges::lower_bound(echoes_, order_of(echo), {}, order_of);
  if (place == echoes_.end() || order_of(*place) != order_of(echo)) echoes_.insert(place - echoes_.begin(), echo);
}

// A load that repeats one change is enough to keep that in force. Where the undone load changed nothing, a later one
// has repeated it only if it differs nowhere.
void Repeats::tell(int64 undone) const {
  const bool has_change = std::ranges::count(echoes_, Kind::kRepeatsChange, &Echo::kind) > 0;
  Vector<int64> loads;
  for (const auto [load, kind] : echoes_) {
    const bool differs = std::ranges::binary_search(echoes_, order_of({load, Kind::kDisagrees}), {}, order_of);
    if (has_change ? kind == Kind::kRepeatsChange : kind == Kind::kAgrees && !differs) loads.push_back(load);
  }
  if (loads.empty()) return;
  StringInfoData list;
  initStringInfo(&list);
  for (std::size_t index = 0; index < std::min(loads.size(), kMostNamed); ++index)
    appendStringInfo(&list, "%s" INT64_FORMAT, index > 0 ? ", " : "", loads[index]);
  if (loads.size() > kMostNamed) appendStringInfo(&list, " and %zu more", loads.size() - kMostNamed);
  ereport(NOTICE,
          errmsg_plural("undoing load " INT64_FORMAT " changes nothing, as later load %s said the same",
                        "undoing load " INT64_FORMAT " changes nothing, as later loads %s said the same", loads.size(),
                        undone, list.data),
          errhint_plural("To take that out of the history, undo that load too.",
                         "To take that out of the history, undo those loads too.", loads.size()));
}

}  // namespace zipper
