#include "support/journaled_key.h"

#include <gtest/gtest.h>

#include "core/periods.h"

namespace zipper::core::test {
namespace {

bool keeps(ValueId value) { return value != kAbsent && Packed::of(value).second == Packed::kKept; }

ValueId with_second(ValueId value, int second) {
  Packed row = Packed::of(value);
  row.second = second;
  return row.id();
}

void trace_versions(const Stored& before, const Stored& after, std::vector<Trace>& traces) {
  for (const bool added : {false, true}) {
    for (const Version& version : added ? after.versions : before.versions) {
      const auto is_same = [&](Version other) {
        return other.period == version.period && other.value == version.value;
      };
      if (std::ranges::none_of(added ? before.versions : after.versions, is_same)) {
        traces.push_back({Trace::Kind::kVersion, added, version});
      }
    }
  }
}

void trace_times(Trace::Kind kind, Stored& before, Stored& after, std::vector<Trace>& traces) {
  for (const bool added : {false, true}) {
    std::vector<Time> times;
    std::ranges::set_difference(evidence_of(added ? after : before, kind), evidence_of(added ? before : after, kind),
                                std::back_inserter(times));
    for (const Time time : times) traces.push_back({kind, added, {{time, kNever}, kAbsent}});
  }
}

void trace_ranks(const Stored& before, const Stored& after, std::vector<Trace>& traces) {
  const auto rank_at = [](const Stored& stored, Time at) {
    const RankStep* found = std::ranges::find(stored.ranks, at, &RankStep::at);
    return found != stored.ranks.end() ? value_of(found->rank) : kAbsent;
  };
  for (const Stored* stored : {&before, &after}) {
    for (const auto [at, rank] : stored->ranks) {
      if (rank_at(before, at) != rank_at(after, at))
        traces.push_back({Trace::Kind::kRank, true, {{at, kNever}, rank_at(before, at)}});
    }
  }
}

}  // namespace

ValueId JournaledKey::take(ValueId value, Uncompared columns, ValueId from) {
  Packed row = Packed::of(value);
  if (columns == Uncompared::kIgnored) row.seen = Packed::of(from).seen;
  if (columns == Uncompared::kSequence) row.rank = Packed::of(from).rank;
  return row.id();
}

bool JournaledKey::same(ValueId left, ValueId right) {
  return Packed::of(left).first == Packed::of(right).first && Packed::of(left).second == Packed::of(right).second;
}

ValueId JournaledKey::with_gaps(ValueId value, ValueId gaps) {
  return keeps(gaps) ? with_second(value, Packed::kKept) : value;
}

ValueId JournaledKey::fold(ValueId later, ValueId earlier) {
  return keeps(later) ? with_second(later, Packed::of(earlier).second) : later;
}

ValueId JournaledKey::complete(Version open, ValueId before, ValueId /*last*/) {
  return fold(open.value, before == kAbsent ? Packed{}.id() : before);
}

// A load is made by a replay of nothing but itself, which begins by taking its evidence back.
void JournaledKey::take(const TestLoad& load) {
  Logged& logged = journal_.emplace_back();
  logged.write = {.kind = load.kind, .counts = true, .traces = {}, .dated_snapshots = load.dated, .at = load.at};
  std::vector<Trace> evidence;
  for (const Time at : load.snapshots) evidence.push_back({Trace::Kind::kSnapshot, true, {{at, kNever}, kAbsent}});
  if (load.key_list != kNever) evidence.push_back({Trace::Kind::kKeyList, true, {{load.key_list, kNever}, kAbsent}});
  Stored with_evidence = replay(stored_, {}, *this).stored;
  for (const Trace& trace : evidence) take_back(with_evidence, {trace.kind, false, trace.version});
  std::vector<JournaledInput> given;
  for (const Input& input : load.inputs) given.push_back({input, false});

  KeyWrite write = logged.write;
  write.traces = evidence;
  write.inputs = given;
  const Replayed made = replay(with_evidence, {&write, 1}, *this);
  ASSERT_EQ(made.verdict, Replayed::Verdict::kDone);
  journal_inputs(load, made.stored, logged);
  store(made.stored, logged);
}

// The journal has no value that the versions show, and nothing of a snapshot's unchanged rows.
void JournaledKey::journal_inputs(const TestLoad& load, const Stored& next, Logged& logged) {
  logged.write.lacks_inputs = lacks_inputs_;
  for (Input input : load.inputs) {
    const ValueId in_force = stretch_at(next.versions, input.at).value;
    const ValueId gaps = keeps(input.value) && !lacks_inputs_ ? Packed{.second = Packed::kKept}.id() : kAbsent;
    logged.write.may_have_filled |= keeps(input.value) || input.kind == Input::Kind::kSkipped;
    bool is_shown = input.kind == Input::Kind::kDeletion && !input.ranked && in_force == kAbsent;
    if (input.is_row()) is_shown = in_force != kAbsent && with_gaps(in_force, gaps) == input.value;
    const bool is_alone = std::ranges::count(load.inputs, input.at, &Input::at) == 1;
    if (is_shown && is_alone && gaps == kAbsent && !load.snapshots.empty() && !input.has_period() &&
        in_force == stretch_at(stored_.versions, input.at).value) {
      continue;
    }
    if (lacks_inputs_ &&
        (input.kind == Input::Kind::kSkipped || (!logged.inputs.empty() && logged.inputs.back().input.at == input.at)))
      continue;
    if (is_shown || lacks_inputs_) input = {.at = input.at, .value = gaps, .dated = input.dated, .until = input.until};
    logged.inputs.push_back({input, is_shown || lacks_inputs_});
  }
}

bool JournaledKey::undo(std::size_t load) {
  Logged& own = journal_.emplace_back();
  own.undoes = static_cast<std::int64_t>(load) + 1;
  Undos undos;
  std::vector<KeyWrite> writes;
  auto id = std::ssize(journal_);
  const bool is_of_latest = own.undoes == id - 1;
  do {
    const Logged& logged = journal_[static_cast<std::size_t>(id - 1)];
    KeyWrite& write = writes.emplace_back(logged.write);
    write.counts = undos.take(id--, logged.undoes) == 0 && logged.undoes == 0;
    write.traces = logged.traces;
    write.inputs = logged.inputs;
  } while (undos.unmatched() != 0 && !(is_of_latest && writes.size() == 2));
  std::ranges::reverse(writes);
  const Replayed replayed = replay(stored_, writes, *this);
  EXPECT_NE(replayed.verdict, Replayed::Verdict::kUntraced);
  if (replayed.verdict == Replayed::Verdict::kDone) store(replayed.stored, own);
  return replayed.verdict == Replayed::Verdict::kDone;
}

void JournaledKey::store(Stored next, Logged& logged) {
  trace_versions(stored_, next, logged.traces);
  trace_ranks(stored_, next, logged.traces);
  for (const Trace::Kind kind : {Trace::Kind::kSighting, Trace::Kind::kSnapshot, Trace::Kind::kKeyList}) {
    trace_times(kind, stored_, next, logged.traces);
  }
  stored_ = next;
}

}  // namespace zipper::core::test
