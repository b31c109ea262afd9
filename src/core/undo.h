// The rule of undo. A key is wound back, by what the loads did to it, to before the first load in question. Then the
// loads that still count are played again, by their inputs, through the same resolve() as when they ran.
//
//   load  its input                 the versions after it
//   1     Oslo/free on day 1        Oslo/free 1-
//   2     Bern/free on day 2        Oslo/free 1-1, Bern/free 2-
//   3     city kept/paid on day 3   Oslo/free 1-1, Bern/free 2-2, Bern/paid 3-
//
// To undo load 2, the traces of loads 3 and 2 are taken back, which leaves Oslo/free from day 1. Load 3 then keeps its
// city from that, and the result is Oslo/free 1-2, Oslo/paid 3-.
//
// The journal seldom holds an input's values. Mostly they are those in force at its time just after its load, and so
// are read off the versions on the way back. For load 3 it says only: a row on day 3, which left the city out.
#pragma once

#include "core/plan.h"
#include "core/resolve.h"

namespace zipper::core {

// Says which loads are undone. An undo counts unless it is undone itself.
class Undos {
 public:
  // Takes the loads newest first, and returns the undo that takes this one back, or 0. `undoes` is 0 for any load
  // but an undo.
  std::int64_t take(std::int64_t load, std::int64_t undoes);
  // An undo whose load is yet to come, or 0. Winding back must go on until there is none.
  std::int64_t unmatched() const { return awaited_.empty() ? 0 : awaited_.front().undo; }

 private:
  struct Awaited {
    std::int64_t load;
    std::int64_t undo;
    bool counts;
  };

  Vector<Awaited> awaited_;
};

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
};

// One thing that a load stored or removed. An update of a version is a removal and an addition.
struct Trace {
  enum class Kind : std::uint8_t { kVersion, kSighting, kSnapshot, kKeyList, kRank };

  Kind kind;
  bool added;
  // For evidence, the start is its time. Likewise for a rank step, whose value is the rank that it replaced or kAbsent.
  Version version;
};

// The times of one kind of evidence.
Vector<Time>& evidence_of(Stored& stored, Trace::Kind kind);
// False if what the trace added is not there.
bool take_back(Stored& stored, const Trace& trace);

struct JournaledInput {
  Input input;
  // Whether the versions show it. Its value then only tells which columns it left out, or is kAbsent if none, and it
  // is a deletion without a rank if no version is in force.
  bool is_shown = true;
};

// A write's place in the journal: its load's id, and how many of the key's steps that load has before it. By default it
// is after all.
struct JournalPosition {
  std::int64_t load = std::numeric_limits<std::int64_t>::max();
  std::int64_t step = 0;
};

// What a load, or one of its statements, meant for the key and did to it.
struct KeyWrite {
  enum class Kind : std::uint8_t { kInputs, kRollBack, kRetract, kAsGiven, kRetractKey, kCorrect };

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

  // The journal has only the times at which the load observed the key, as it was written by release 0.2.0.
  bool lacks_inputs = false;
  // For such a load: its rows may have been completed with stored values.
  bool may_have_filled = false;
};

class UndoValues : public Values {
 public:
  virtual bool same(ValueId left, ValueId right) = 0;
  virtual bool has_sequence() const = 0;
  virtual int compare_ranks(ValueId left, ValueId right) = 0;
  virtual ValueId lowest_rank() = 0;

  // The row of `value`, less the columns that `gaps` leaves out.
  virtual ValueId with_gaps(ValueId value, ValueId gaps) = 0;
  // Both as in Filler. `last` is the key's last version, or kAbsent.
  virtual ValueId fold(ValueId later, ValueId earlier) = 0;
  virtual ValueId complete(ValueId value, ValueId before, ValueId last) = 0;
  // As in KeyState, for a write at that position, and given what is stored at that time.
  virtual ValueId keep_anew(JournalPosition position, Time at, ValueId stored, ValueId old_before, ValueId before) = 0;

  // The value with a correction's changes, or only those to ignored columns. kAbsent if they can no longer be read.
  virtual ValueId corrected(ValueId value, ValueId changes, bool only_ignored) = 0;

 protected:
  ~UndoValues() = default;
};

struct Replayed {
  enum class Verdict : std::uint8_t {
    kDone,
    // What `write` would have done cannot be told from the journal.
    kDepends,
    // What `write` stored was changed by something that left no trace.
    kUntraced,
  };

  Verdict verdict;
  std::size_t write;
  Stored stored;
};

// What would be stored had only the writes that count been made. They come oldest first. `now` must hold all that
// ends at or after the earliest time in them, and all versions if the table has a sequence or overwritten columns.
Replayed replay(const Stored& now, std::span<const KeyWrite> writes, UndoValues& values);

}  // namespace zipper::core
