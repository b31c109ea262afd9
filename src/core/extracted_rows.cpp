#include "core/extracted_rows.h"

#include <algorithm>
#include <utility>

#include "core/key_events.h"
#include "core/sorted.h"

namespace zipper::core {

ExtractedRows::ExtractedRows(const Recall& recall) {
  for (const Recall::Write& write : recall.writes()) {
    const Extract& extract = write.said.extract;
    for (const Input& input : extract.exists() ? write.said.inputs : std::span<const Input>())
      all_.push_back({extract.at, extract.instant, write.write, all_.size(), input});
  }
  std::ranges::sort(all_, {}, [](const Extracted& each) { return std::pair{each.at, each.arrival}; });
}

Vector<Input> ExtractedRows::behind(const Listing& listing) const {
  Vector<Input> rivals;
  const KeyWrite* last = nullptr;
  for (const Extracted& each : equal_span(all_, listing.extracted_at, &Extracted::at)) {
    if (each.input.at != listing.date || (each.instant != listing.instant && listing.instant != kUnknownInstant))
      continue;
    // A reload has replaced its extract.
    if (std::exchange(last, each.write) != each.write) rivals.clear();
    rivals.push_back(each.input);
  }
  return rivals;
}

Vector<Input> listed_rivals(std::span<const Input> inputs, KeyState& state) {
  if (inputs.empty() || !meets_extract(inputs.front().at, state)) return {};
  Vector<Listing> listings = state.extracts()->listings_from(inputs.front().at);
  listings.erase_if([&](const Listing& each) {
    return (each.kind != Listing::Kind::kRow && each.kind != Listing::Kind::kDeletion) ||
           !std::ranges::binary_search(inputs, each.date, {}, &Input::at);
  });
  Recaller* recaller = listings.empty() ? nullptr : state.recaller();
  if (recaller == nullptr) return {};
  const ExtractedRows extracted(recaller->recall(inputs.front().at));
  Vector<Input> rivals;
  for (const Listing& listing : listings) {
    const Vector<Input> rows = extracted.behind(listing);
    if (!rows.empty() && rows.back().ranked && rows.back().kind != Input::Kind::kSkipped) rivals.push_back(rows.back());
  }
  std::ranges::sort(rivals, {}, &Input::at);
  return rivals;
}

}  // namespace zipper::core
