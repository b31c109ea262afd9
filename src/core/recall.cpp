#include "core/recall.h"

#include <algorithm>

#include "core/sorted.h"

namespace zipper::core {
namespace {

using Kind = Input::Kind;

bool is_below(const Input& left, const Input& right, InputValues& values) {
  return values.has_sequence() && left.ranked && right.ranked && values.compare_ranks(left.value, right.value) < 0;
}

Input unranked(Time at, Kind kind) { return {at, kAbsent, kind, true, false}; }

// Evidence and ranks are left as they are, as the inputs are read off the versions alone.
bool take_back_versions(Stored& stored, std::span<const Trace> traces) {
  for (std::size_t index = traces.size(); index-- > 0;) {
    if (traces[index].kind == Trace::Kind::kVersion && !take_back(stored, traces[index])) return false;
  }
  return true;
}

}  // namespace

void add_arrival(Vector<Input>& inputs, const Input& input, InputValues& values) {
  // The ranked inputs of a time are in order, and most arrive so.
  const Input* place = std::ranges::upper_bound(inputs, input.at, {}, &Input::at);
  for (const Input* other = place; values.has_sequence() && input.ranked && other != inputs.begin();) {
    if ((--other)->at != input.at || (other->ranked && !is_below(input, *other, values))) break;
    if (other->ranked) place = other;
  }
  inputs.insert(place - inputs.begin(), input);
}

void replace_by_listed(Vector<Input>& inputs, const Input& row, InputValues& values) {
  const auto is_rival = [&](const Input& other) {
    return other.at == row.at && !other.is_extracted && other.kind != Kind::kSkipped;
  };
  const auto outranks = [&](const Input& other) { return is_rival(other) && is_below(row, other, values); };
  const std::span<const Input> own_time = equal_span(inputs, row.at, &Input::at);
  if (std::ranges::any_of(own_time, is_rival) && std::ranges::none_of(own_time, outranks)) inputs.erase_if(is_rival);
}

bool has_only_rejects(Time at, Recaller& recaller) {
  if (!recaller.may_have_gaps(at)) return false;
  const std::span<const Input> rivals = equal_span(recaller.recall(at).inputs(), at, &Input::at);
  return std::ranges::any_of(rivals, says_nothing) &&
         std::ranges::all_of(rivals, [](const Input& input) { return input.is_extracted || says_nothing(input); });
}

Recall::Recall(std::span<const Version> now, std::span<const KeyWrite> writes, InputValues& values)
    : values_(values), first_write_(writes.data()) {
  Stored stored;
  for (const Version& version : now) stored.versions.push_back(version);
  for (std::size_t place = writes.size(); place-- > 0;) {
    const KeyWrite& write = writes[place];
    const bool has_inputs = write.counts && write.kind == KeyWrite::Kind::kInputs;
    const Write said{&write, has_inputs ? inputs_of(write, stored.versions, values) : WriteInputs{}};
    // Something has changed the versions without a trace, so nothing is known from here back.
    if (!take_back_versions(stored, write.traces)) {
      stored.versions.clear();
      break;
    }
    if (write.counts) writes_.push_back(said);
  }
  std::ranges::reverse(writes_);
  for (const auto [period, value] : stored.versions) inputs_.push_back({period.start, value});
}

void Recall::advance_to(std::size_t count) {
  for (; taken_ < writes_.size() && writes_[taken_].write < first_write_ + count; ++taken_) take(writes_[taken_]);
}

void Recall::take(const Write& write) {
  const KeyWrite& journaled = *write.write;
  switch (journaled.kind) {
    case KeyWrite::Kind::kInputs:
      return take_inputs(write.said, journaled.dated_snapshots);
    case KeyWrite::Kind::kRollBack:
      if (journaled.at != kNever) forget({journaled.at + 1, kNever});
      return;
    case KeyWrite::Kind::kRetract:
    case KeyWrite::Kind::kRetractKey:
      return forget({journaled.at, journaled.at + 1});
    case KeyWrite::Kind::kCorrect:
      return replace(journaled.correction.period);
    case KeyWrite::Kind::kAsGiven:
      for (const Trace& trace : journaled.traces) {
        if (trace.kind == Trace::Kind::kVersion) replace(trace.version.period);
      }
      return;
    case KeyWrite::Kind::kCompact:
      return;
  }
}

// An extract's row may start at another time than its own, but has been seen at the extract's.
void Recall::take_extract(const WriteInputs& said) {
  const Time at = said.extract.at;
  const bool has_row = !said.inputs.empty() && said.inputs.back().is_row() && said.inputs.back().at <= at;
  Input seen = has_row ? said.inputs.back() : unranked(at, Kind::kSkipped);
  if (has_row && seen.at == at) replace_by_listed(inputs_, seen, values_);
  seen.at = at;
  seen.is_extracted = true;
  inputs_.insert(std::ranges::lower_bound(inputs_, at, {}, &Input::at) - inputs_.begin(), seen);
}

void Recall::take_inputs(const WriteInputs& said, bool dated_snapshots) {
  if (said.extract.exists()) return take_extract(said);
  const std::span<const Input> inputs = said.inputs;
  for (const Input& input : inputs) {
    if (input.kind == Kind::kSkipped) {
      if (input.at != kNever && !said.snapshots.empty()) pass_over(input.at);
      continue;
    }
    if (input.has_period()) {
      replace({input.at, input.until});
      continue;
    }
    // An undated row is of no time at all if it loses.
    const auto outranks = [&](const Input& other) { return is_below(input, other, values_); };
    if (input.dated || !values_.has_sequence() || std::ranges::none_of(inputs_, outranks))
      add_arrival(inputs_, input, values_);
  }
  if (inputs.empty() && said.key_list != kNever)
    add_arrival(inputs_, unranked(said.key_list, Kind::kDeletion), values_);
  if (!dated_snapshots) return;
  const bool is_skipped_throughout = !inputs.empty() && inputs.back().at == kNever;
  for (const Time at : said.snapshots) {
    const auto next = std::ranges::upper_bound(inputs, at, {}, &Input::at);
    const bool is_listed = next != inputs.begin() && ((next - 1)->at == at || (next - 1)->until > at);
    if (is_listed) continue;
    if (is_skipped_throughout) {
      pass_over(at);
    } else {
      add_arrival(inputs_, unranked(at, Kind::kDeletion), values_);
    }
  }
}

void Recall::pass_over(Time at) {
  const std::span<const Input> rivals = equal_span(inputs(), at, &Input::at);
  if (std::ranges::all_of(rivals, &Input::is_extracted))
    inputs_.insert(rivals.data() + rivals.size() - inputs_.begin(), {at, kRetracted, Kind::kSkipped, true, false});
}

void Recall::forget(Period times) {
  Input* first = std::ranges::lower_bound(inputs_, times.start, {}, &Input::at);
  Input* beyond = std::ranges::lower_bound(inputs_, times.end, {}, &Input::at);
  inputs_.truncate(std::copy(beyond, inputs_.end(), first) - inputs_.begin());
}

void Recall::replace(Period period) {
  forget(period);
  for (const Time at : {period.start, period.end}) {
    const std::size_t place = std::ranges::lower_bound(inputs_, at, {}, &Input::at) - inputs_.begin();
    if (at != kNever) inputs_.insert(place, unranked(at, Kind::kSkipped));
  }
}

}  // namespace zipper::core
