// The rules that turn one key's versions and new observations into its new versions.
#pragma once

#include <cstdint>
#include <span>

#include "core/time.h"
#include "core/vector.h"

namespace zipper::core {

// Names a row of values that only the host can look into.
enum class ValueId : std::int32_t {};
inline constexpr ValueId kAbsent{-1};
// As an observation's value: whatever was observed at that time never was.
inline constexpr ValueId kRetracted{-2};

struct Version {
  Period period;
  ValueId value;
};

struct Observation {
  Time at;
  ValueId value;
  // False if the clock gave its time.
  bool dated;
};

// What the rules ask about a key. They ask only when the answer matters, as it may be costly.
class KeyFacts {
 public:
  virtual bool same(ValueId left, ValueId right) = 0;
  // The key's first sighting or covering snapshot later than `time`, or kNever.
  virtual Time evidence_after(Time time) = 0;
  // The first key list (missing_at) later than `time`, or kNever. It saw which keys were present, but not their values.
  virtual Time key_list_after(Time /*time*/) { return kNever; }
  // Whether an undated observation that changes nothing needs a sighting. It does not where a snapshot stands for it,
  // or where no row can come late.
  virtual bool sights_undated() { return true; }
  // Whether evidence of that time is there. A wrong "no" only stores it twice.
  virtual bool is_sighted_at(Time time) { return evidence_after(time + -1) == time; }

 protected:
  ~KeyFacts() = default;
};

inline constexpr std::int32_t kNoVersion = -1;

// A version of the new timeline. It continues the stored version with the index `version`, if any, and so inherits
// that one's identity.
struct Run {
  Period period;
  ValueId value;
  std::int32_t version;
};

enum class Change : std::uint8_t { kInserted, kUpdated, kDeleted, kUnchanged, kStillAbsent };

constexpr bool is_change(Change change) { return change != Change::kUnchanged && change != Change::kStillAbsent; }

constexpr Change classify(ValueId before, ValueId after, bool changed) {
  if (!changed) return after == kAbsent ? Change::kStillAbsent : Change::kUnchanged;
  if (before == kAbsent) return Change::kInserted;
  return after == kAbsent ? Change::kDeleted : Change::kUpdated;
}

// What one observation did, had the observations been loaded one by one in time order.
struct Outcome {
  Time at;
  Change change;
};

struct Plan {
  Vector<Run> runs;
  // Times at which the key was observed that neither a boundary nor one of the new snapshots shows.
  Vector<Time> sightings;
  Vector<Outcome> outcomes;
};

// `versions` must hold every version that ends at or after the first new time. `snapshots` are the times of new
// snapshots that cover the key: it is absent at those where it has no observation. All three are sorted, without
// repeated times. The cost follows the versions and observations, not the number of snapshots.
Plan observe(std::span<const Version> versions, std::span<const Observation> observations,
             std::span<const Time> snapshots, KeyFacts& facts);

// Whether an observation that changed nothing must be remembered: it must unless a boundary of the key's
// versions or a snapshot shows its time.
constexpr bool leaves_sighting(bool at_boundary, bool at_snapshot) { return !at_boundary && !at_snapshot; }

enum class Fate : std::uint8_t { kKept, kReopened, kRemoved };

// What a rollback to `time` does to a version.
constexpr Fate fate_in_rollback(Period period, Time time) {
  if (period.last_boundary() <= time) return Fate::kKept;
  return period.start > time ? Fate::kRemoved : Fate::kReopened;
}

// The timeline without the observations later than `time`.
Vector<Run> roll_back(std::span<const Version> versions, Time time);

// The timeline with one more version, just as it is given, in place of those that it overlaps.
Vector<Run> with_version(std::span<const Version> versions, Version added);

// The last new observation within `period`, or nullptr if there is none or an earlier load saw the key later in it.
const Observation* newest_within(Period period, std::span<const Version> versions,
                                 std::span<const Observation> observations, KeyFacts& facts);

}  // namespace zipper::core
