#include "core/key_write.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "core/periods.h"

namespace zipper::core {
namespace {

std::pair<Time, Time> place_of(const Version& version) { return {version.period.start, version.period.end}; }
Time place_of(Time time) { return time; }
Time place_of(RankStep step) { return step.at; }

// Adds the item to the sorted ones, or removes one that has its place. False if that is not there.
template <typename T>
bool change(Vector<T>& items, const T& item, bool add) {
  const std::size_t index =
      std::ranges::lower_bound(items, place_of(item), {}, [](const T& each) { return place_of(each); }) - items.begin();
  if (add) {
    items.insert(index, item);
    return true;
  }
  if (index == items.size() || place_of(items[index]) != place_of(item)) return false;
  std::copy(items.begin() + index + 1, items.end(), items.begin() + index);
  items.truncate(items.size() - 1);
  return true;
}

bool remove_newest(Vector<Listings>& all, Time at) {
  Listings* beyond = std::ranges::upper_bound(all, at, {}, &Listings::at);
  if (beyond == all.begin() || (beyond - 1)->at != at) return false;
  all.truncate(std::copy(beyond, all.end(), beyond - 1) - all.begin());
  return true;
}

Vector<Time> times_of(std::span<const Trace> traces, Trace::Kind kind) {
  Vector<Time> times;
  for (const Trace& trace : traces) {
    if (trace.kind == kind) times.push_back(trace.version.period.start);
  }
  std::ranges::sort(times);
  return times;
}

Input read_off(std::span<const Version> versions, Input input, InputValues& values) {
  const ValueId in_force = stretch_at(versions, input.at).value;
  if (in_force == kAbsent) return {input.at, kAbsent, Input::Kind::kDeletion, input.dated, false, input.until};
  input.value = values.with_gaps(in_force, input.value);
  return input;
}

}  // namespace

Vector<Time>& evidence_of(Stored& stored, Trace::Kind kind) {
  assert(kind != Trace::Kind::kVersion && kind != Trace::Kind::kRank && kind != Trace::Kind::kListings);
  if (kind == Trace::Kind::kFullExtract) return stored.full_extracts;
  if (kind == Trace::Kind::kKeyList) return stored.key_lists;
  return kind == Trace::Kind::kSighting ? stored.sightings : stored.snapshots;
}

void add_time(Vector<Time>& sorted, Time time) { change(sorted, time, true); }

void put_rank(Stored& stored, RankStep step) {
  change(stored.ranks, step, false);
  if (step.rank != kNoRank) change(stored.ranks, step, true);
}

bool take_back(Stored& stored, const Trace& trace) {
  const Time at = trace.version.period.start;
  if (trace.kind == Trace::Kind::kVersion) return change(stored.versions, trace.version, !trace.added);
  if (trace.kind == Trace::Kind::kListings) return remove_newest(stored.listings, at);
  if (trace.kind != Trace::Kind::kRank) return change(evidence_of(stored, trace.kind), at, !trace.added);
  put_rank(stored, {at, rank_in(trace.version.value)});
  return true;
}

// A snapshot at whose time the journal has no input had the row that it left in force, or lacked the key. So did an
// extract of every key, and its row was dated by that version's start.
WriteInputs inputs_of(const KeyWrite& write, std::span<const Version> versions, InputValues& values) {
  const Vector<Time> key_lists = times_of(write.traces, Trace::Kind::kKeyList);
  assert(key_lists.size() <= 1);
  WriteInputs result{{}, times_of(write.traces, Trace::Kind::kSnapshot), key_lists.empty() ? kNever : key_lists[0]};
  result.extract = write.extract;
  result.extract.is_full = !times_of(write.traces, Trace::Kind::kFullExtract).empty();
  Vector<Input>& inputs = result.inputs;
  for (const auto& [input, is_shown] : write.inputs)
    inputs.push_back(is_shown ? read_off(versions, input, values) : input);
  if (result.extract.exists() && result.extract.is_full && inputs.empty() && !write.is_lacked) {
    const Version in_force = stretch_at(versions, result.extract.at);
    if (in_force.value != kAbsent)
      inputs.push_back(read_off(versions, {in_force.period.start, write.unlisted_gaps}, values));
  }
  if (!write.dated_snapshots) {
    if (!inputs.empty() || result.snapshots.empty()) return result;
    // An undated snapshot gives each key its own time.
    const bool is_stamped = !write.clock.has_horizon && !versions.empty();
    const Time at = std::max(result.snapshots.front(), is_stamped ? versions.back().period.last_boundary() : kDawn);
    inputs.push_back(read_off(versions, {.at = at, .value = write.unlisted_gaps, .dated = false}, values));
    return result;
  }
  if (!inputs.empty() && (inputs.back().has_period() || inputs.back().at == kNever)) return result;
  const Vector<Input> listed = std::exchange(inputs, {});
  const Input* next = listed.begin();
  for (const Time at : result.snapshots) {
    while (next != listed.end() && next->at <= at) inputs.push_back(*next++);
    if (!inputs.empty() && inputs.back().at == at) continue;
    if (const Input implied = read_off(versions, {at, write.unlisted_gaps}, values); implied.is_row())
      inputs.push_back(implied);
  }
  while (next != listed.end()) inputs.push_back(*next++);
  return result;
}

}  // namespace zipper::core
