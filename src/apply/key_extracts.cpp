#include "apply/key_extracts.h"

namespace zipper {

std::span<const SerialListings> KeyExtracts::stored_from(Time from) {
  if (from >= read_from_ || !has_extract_from(from)) return stored_;
  read_from_ = from;
  stored_ = read_listings(table_, history_.key(), from, [&](Row row, ValueId& id) { id = history_.add_row(row); });
  return stored_;
}

core::Version KeyExtracts::stretch_at(Time time) {
  CHECK_FOR_INTERRUPTS();
  if (last_stretch_.value == kAbsent || !last_stretch_.period.contains(time))
    last_stretch_ = static_cast<core::KeyState&>(history_).stretch_at(time);
  return last_stretch_;
}

Time KeyExtracts::gap_start(Time time) {
  const std::span<StoredVersion> versions = history_.versions_from(kDawn);
  const auto next = std::ranges::upper_bound(versions, time, {}, [](const StoredVersion& v) { return v.period.end; });
  return next == versions.begin() ? kDawn : (next - 1)->period.end;
}

}  // namespace zipper
