#include "core/extract_refill.h"

#include <algorithm>

#include "core/sorted.h"

namespace zipper::core {

bool ExtractRefill::begin(Time from, bool moves_versions) {
  const auto has_gaps = [&](const Input& input) { return input.is_row() && recaller_.has_gaps(input.value); };
  if (!(moves_versions && recaller_.has_ignored()) && std::ranges::none_of(load_.inputs, has_gaps) &&
      !(moves_versions && recaller_.may_have_gaps(from))) {
    return false;
  }
  const Recall& recall = recaller_.recall(from);
  recalled_ = recall.inputs();
  extracted_ = ExtractedRows(recall);
  return true;
}

// The value stays as it is stored unless the highest of the rivals has led to it.
ValueId ExtractRefill::complete(std::span<const Input> rivals, ValueId stored, ValueId before) {
  if (stored == kAbsent || rivals.empty() || !rivals.back().is_row() ||
      !facts_.same(recaller_.refill(rivals.back().value, stored, stored, stored), stored)) {
    return stored;
  }
  for (const Input& input : rivals) {
    if (input.kind != Input::Kind::kSkipped)
      before = input.is_row() ? recaller_.refill(input.value, before, stored, stored) : kAbsent;
  }
  return before;
}

ValueId ExtractRefill::dated(Time at, ValueId stored, ValueId before) {
  Vector<Input> rivals;
  // What an extract of that time has done is in `before`.
  for (const Input& input : equal_span(recalled_, at, &Input::at)) {
    if (!input.is_extracted) rivals.push_back(input);
  }
  const auto listed = std::ranges::find(listed_, at, &Input::at);
  if (listed != listed_.end() && at == load_.extract.at) replace_by_listed(rivals, **listed, recaller_);
  for (const Input& input : equal_span(load_.inputs, at, &Input::at)) {
    if (listed == listed_.end() && survives(input, resolution_)) add_arrival(rivals, input, recaller_);
  }
  return complete(rivals, stored, before);
}

ValueId ExtractRefill::listed(const Listing& listing, std::int32_t new_row, ValueId before) {
  if (new_row < 0) return complete(extracted_.behind(listing), listing.value, before);
  Vector<Input> rivals;
  const Input* row = listed_[new_row];
  for (const Input& input : equal_span(load_.inputs, row->at, &Input::at)) {
    if (&input <= row && survives(input, resolution_)) rivals.push_back(input);
  }
  return complete(rivals, listing.value, before);
}

}  // namespace zipper::core
