// What the journal says that a write meant for one key and did to it, and how that is taken back.
//
// The journal seldom holds an input's values. Mostly they are those in force at its time just after its load, and so
// are read off the versions while the key is wound back, from its last write to its first.
#pragma once

#include "core/plan.h"
#include "core/resolve.h"

namespace zipper::core {

// In a replay, a rank is the value whose sequence columns hold it.
constexpr RankId rank_in(ValueId value) { return static_cast<RankId>(value); }
constexpr ValueId value_of(RankId rank) { return static_cast<ValueId>(rank); }
static_assert(rank_in(kAbsent) == kNoRank);

// What is stored of one key. Each list is sorted, and a time is there as often as it was stored.
struct Stored {
  Vector<Version> versions;
  Vector<Time> sightings;
  Vector<Time> snapshots;
  Vector<Time> key_lists;
  Vector<RankStep> ranks;
  Vector<Time> full_extracts{};
  // Those of one time go from the oldest to the one that counts.
  Vector<Listings> listings{};
  Time pruned_before = kDawn;
};

// One thing that a load stored or removed. An update of a version is a removal and an addition.
struct Trace {
  enum class Kind : std::uint8_t { kVersion, kSighting, kSnapshot, kKeyList, kRank, kFullExtract, kListings };

  Kind kind;
  bool added;
  // For evidence, the start is its time. Likewise for a rank step, whose value is the rank that it replaced or kAbsent.
  Version version;
};

// The times of one kind of evidence.
Vector<Time>& evidence_of(Stored& stored, Trace::Kind kind);
void add_time(Vector<Time>& sorted, Time time);
// A step without a rank only removes the one of its time.
void put_rank(Stored& stored, RankStep step);
// False if what the trace added is not there.
bool take_back(Stored& stored, const Trace& trace);

struct JournaledInput {
  Input input;
  // Whether the versions show it. Its value then only tells which columns it left out, or is kAbsent if none, and it
  // is a deletion without a rank if no version is in force.
  bool is_shown = true;
};

// A write's place in the journal: its load's id, and how many of the key's steps that load has before it.
struct JournalPosition {
  std::int64_t load = 0;
  std::int64_t step = 0;
};

// What a load, or one of its statements, meant for the key and did to it.
struct KeyWrite {
  enum class Kind : std::uint8_t { kInputs, kRollBack, kRetract, kAsGiven, kRetractKey, kCorrect, kCompact };

  Kind kind;
  // False for an undo, and for a load that is undone.
  bool counts;
  // The snapshots and key lists among them observed the key too.
  std::span<const Trace> traces;
  std::span<const JournaledInput> inputs{};
  // A snapshot's unchanged rows are not among the inputs. This value tells which columns those left out.
  ValueId unlisted_gaps = kAbsent;
  bool dated_snapshots = true;
  JournalPosition position{};
  Clock clock{};
  // The time of a rollback or retract.
  Time at{};
  // The period of a correction. Its value stands for the changes, or is kAbsent if it deleted.
  Version correction{};

  // Whether it is of every key is told by the traces.
  Extract extract{};
  // The extract lacks the key, whatever the versions show.
  bool is_lacked = false;

  // The journal has only the times at which the load observed the key, as it was written by release 0.2.0.
  bool lacks_inputs = false;
  // For such a load: its rows may have been completed with stored values.
  bool may_have_filled = false;
};

// What the rules need to know of the rows of inputs.
class InputValues {
 public:
  virtual bool has_sequence() const = 0;
  virtual int compare_ranks(ValueId left, ValueId right) = 0;
  // The row of `value`, less the columns that `gaps` leaves out.
  virtual ValueId with_gaps(ValueId value, ValueId gaps) = 0;

 protected:
  ~InputValues() = default;
};

// All that a write of the kind kInputs said about the key, as a KeyLoad has it.
struct WriteInputs {
  Vector<Input> inputs;
  Vector<Time> snapshots;
  Time key_list = kNever;
  Extract extract{};
};

// `versions` are those that the write left.
WriteInputs inputs_of(const KeyWrite& write, std::span<const Version> versions, InputValues& values);

}  // namespace zipper::core
