// The rule of a table with a sequence: among a key's observations of one time, the highest rank wins.
//
// A key's ranks are kept as steps, each of which also stands for the later observations of its version up to the
// next step. A feed that repeats a row therefore adds nothing. A version without a step ranks by its own values.
//
//   day         1    2    3    4    5
//   observed    a/5  a/5  a/7       gone/9      (value/rank)
//   versions    |-------- a --------|
//   steps       5         7         9
//
// Now b/4 for day 2 loses: the key has a sighting on that day, which the step of day 1 stands for. But b/4 for day 4
// counts, as nothing was observed then. A row with an explicit period speaks of every time within it, and so meets the
// rank of each step that it covers: b/6 for days 2 to 4 replaces only day 2.
#pragma once

#include "core/timeline.h"

namespace zipper::core {

// Names values of the sequence columns, which only the host can compare.
enum class RankId : std::int32_t {};
inline constexpr RankId kNoRank{-1};

// The step at kNever is the peak: the key's highest rank, kept only where that is not its latest.
struct RankStep {
  Time at = kDawn;
  RankId rank = kNoRank;

  constexpr bool lies_in(Period period) const { return rank != kNoRank && period.contains(at); }
};

struct RankedVersion {
  Period period;
  RankId own;
};

class RankFacts {
 public:
  // Negative if `left` is the lower.
  virtual int compare(RankId left, RankId right) = 0;
  // The last stored step that is not later than `time`. Its rank is kNoRank if there is none.
  virtual RankStep step_until(Time time) = 0;
  // All the key's versions.
  virtual std::span<const RankedVersion> versions() = 0;
  virtual Time evidence_after(Time time) = 0;
  // A rank that no observation loses to.
  virtual RankId lowest() = 0;

 protected:
  ~RankFacts() = default;
};

// One key's ranks during one write. Each `in_force` is the stored version at that time, or nullptr.
class Ranking {
 public:
  explicit Ranking(RankFacts& facts);

  // A tie does not lose. An undated observation must reach the key's highest rank.
  bool loses(RankStep observed, bool dated, const RankedVersion* in_force);
  // Takes in the observations that do not lose, in time order.
  void observe(RankStep observed, bool dated, const RankedVersion* in_force);

  // A version with this rank has moved over a time at which the key was not observed.
  void move_over(RankStep moved);

  // kNoRank is below all others.
  bool is_below(RankId left, RankId right);
  // The period in parts, each with the one rank that is stored for it, or kNoRank.
  Vector<RankedVersion> stored_within(Period period);
  // Takes in an explicit period that lies within one of those parts, and does not lose to it. Call it in time order.
  void observe_period(Period period, RankId rank, bool is_gap);

  // Call it once the new timeline is known.
  void plan(std::span<const RankedVersion> versions, std::span<const Run> runs);

  // What the sequence columns of a planned version hold: the rank of its last observation, or kNoRank for their own.
  RankId rank_of(Period period);
  // The steps to store, each in place of any that has its time. One without a rank only removes that.
  Vector<RankStep> new_steps() const;
  // Times of undated observations that only a new step shows.
  std::span<const Time> sightings() const { return sightings_; }

 private:
  struct NewStep : RankStep {
    // Needed only if it falls on a boundary or in a gap.
    bool repeats = false;
    bool undated = false;
    // It only holds what the values of its version say.
    bool is_own = false;
    // No observation has made it. If it only repeats the step before, it just takes the stored one away.
    bool is_moved = false;
    bool removes = false;
  };

  RankStep stored_until(Time time);
  RankStep until(Time time);
  void put(NewStep step);
  void take_own_rank(const RankedVersion& version);
  void rank_new_starts(std::span<const RankedVersion> versions, std::span<const Run> runs);
  void rank_new_gaps(std::span<const RankedVersion> versions, std::span<const Run> runs);
  void remove_moved_repeats(std::span<const Run> runs);
  void drop_repeats(std::span<const Run> runs);
  bool only_repeats_versions(std::span<const RankedVersion> versions, std::span<const Run> runs) const;

  RankFacts& facts_;
  RankStep latest_;
  RankId peak_ = kNoRank;
  RankId highest_ = kNoRank;
  bool has_observed_ = false;
  Vector<NewStep> new_steps_;
  Vector<Time> sightings_;
};

// The last of the sorted steps within the period, or kNoRank.
RankId rank_within(std::span<const RankStep> steps, Period period);
// All a key's steps, its peak included, once its versions have lost the observations from `first` to `last`.
Vector<RankStep> steps_after_forgetting(std::span<const RankStep> steps, Time first, Time last, RankFacts& facts);
// Likewise once the versions that ended by `before` are removed.
Vector<RankStep> steps_after_pruning(std::span<const RankStep> steps, Time before, RankFacts& facts);

}  // namespace zipper::core
