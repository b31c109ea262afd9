// Turns what a write says about a key, its inputs, into what it observed. A merge, a plain write and the replay of an
// undo all go through here, so the three cannot disagree.
//
// Say the key holds city=Oslo plan=free from day 1, where its rank is 5. One load of snapshots brings:
//
//   day  input                  rank  what becomes of it
//   1    city=Rome plan=free    4     It loses to the stored rank. The snapshot of day 1 then says nothing of the key.
//   2    city=Bern, plan kept   6     It lends its city to the higher row of its day,
//   2    city kept, plan=paid   7     which is observed as Bern/paid.
//   3    a rejected row               The snapshot of day 3 says nothing either,
//   4    city=Lima, plan kept   8     so this continues day 2, and is observed as Lima/paid.
//   5    none                         The snapshot of day 5 closes the key.
//
// An input with a period of its own is cut wherever the stored version or rank changes, and each part is resolved in
// the same way:
//
//   stored    |-- Oslo/free, rank 5 --|-- Oslo/paid, rank 9 --|
//   input            |-------- city=Bern, plan kept, rank 7 ---------|
//   periods          |-- Bern/free ---|       (it loses)      |-Bern-|
#pragma once

#include <optional>

#include "core/extracts.h"
#include "core/ranking.h"

namespace zipper::core {

struct Input {
  enum class Kind : std::uint8_t {
    kRow,
    kDeletion,
    // A deletion at its row's date, which only repeats an earlier one that the row names.
    kRepeatedDeletion,
    // A rejected row, which leaves its key as it is. At kNever, it may have been of any time.
    kSkipped,
  };

  Time at;
  // A deletion's value holds only its rank.
  ValueId value = kAbsent;
  Kind kind = Kind::kRow;
  bool dated = true;
  // False for an input that brings no rank, such as a plain DELETE. It cannot lose.
  bool ranked = true;
  // The end of its own period, if it has one.
  Time until = kDawn;
  // A duplicate that gave way to the next input. It counts only if that one is rejected, and lends it no value.
  bool is_reserve = false;
  // Only in a Recall: it stands for what an extract of that time listed.
  bool is_extracted = false;

  bool is_row() const { return kind == Kind::kRow; }
  bool has_period() const { return until != kDawn; }
};

// What one load says about one key.
struct KeyLoad {
  // Sorted by time, then by rank. Either all have periods or none has, and two periods are equal or disjoint.
  std::span<const Input> inputs{};
  // The sorted times of its snapshots that cover the key.
  std::span<const Time> snapshots{};
  // For rows with their own ends: the time at which it lists every key that is present (missing_at), or kNever.
  Time key_list = kNever;
  // The key's last row is what an extract lists, and any earlier ones are dated changes.
  Extract extract{};
};

class Recaller;

// What earlier loads have left of the key.
class KeyState : public KeyFacts {
 public:
  // The version in force at `time`. In a gap its value is kAbsent, and its period runs from `time` to the gap's end.
  virtual Version stretch_at(Time time) = 0;
  // nullptr if the table has no sequence.
  virtual Ranking* ranking() = 0;
  virtual RankId rank_of(ValueId value) = 0;

  // nullptr if the table has no journal.
  virtual Recaller* recaller() { return nullptr; }
  // Whether a write of that time falls under the rules of extracts, as one was taken then or later.
  virtual bool has_extract_from(Time /*time*/) { return false; }
  virtual ExtractFacts* extracts() { return nullptr; }

 protected:
  ~KeyState() = default;
};

// Completes the rows that leave values out. core/gap.h says where each value comes from.
class Filler {
 public:
  // `later` with what it keeps and `earlier` has. It is `later` itself if that keeps nothing.
  virtual ValueId fold(ValueId later, ValueId earlier) = 0;
  // The input's `value` without gaps, given what the key holds just before `period`. kAbsent rejects the row.
  virtual ValueId complete(const Input& input, ValueId value, ValueId before, Period period) = 0;
  // Whether a row that has lost by its rank is rejected too. It could otherwise lend its values, or an undo could make
  // a version of it.
  virtual bool rejects_outranked(const Input& /*input*/, Version /*stored*/) { return false; }

 protected:
  ~Filler() = default;
};

struct Resolution {
  // The arguments for plan_observations(),
  Vector<Observation> observations;
  std::span<const Time> snapshots{};
  // or for plan_periods(), if the inputs have periods.
  Vector<Version> periods;
  // Under the rules of extracts, this is for plan_rewrite(), and has taken in the observations.
  std::optional<Rewrite> rewrite;

  struct Completed {
    const Input* input;
    // kAbsent if the row was rejected.
    ValueId value;
  };
  // The inputs that the Filler changed or rejected.
  Vector<Completed> completed;
  // The times at which the highest input lost to a stored rank.
  Vector<Time> outranked;
  // The snapshots that say nothing of a stored version, as the key's row did not count.
  Vector<Time> spared;
  // The times of the observations that no input brought: stored ones that keep a late row's values now.
  Vector<Time> passed_on;
  // For a late load: the key's observations around its own, each with the values that it has now.
  Vector<Observation> recalled;
  // What each input with a period does, and the snapshots that close the key between those periods.
  Vector<Outcome> period_outcomes;
  Vector<Time> closings;

  bool is_empty() const { return observations.empty() && snapshots.empty() && periods.empty() && !rewrite; }
};

// Whether a stored rank outranks the input.
bool loses(const Input& input, KeyState& state);

// Whether an extract of that time or later says anything of the key.
bool meets_extract(Time from, KeyState& state);
// Whether the input is neither rejected nor a reserve that gave way. It is one of a load that has been resolved.
bool survives(const Input& input, const Resolution& resolution);

// It stores nothing, but hands the ranks of the inputs that count to the state's Ranking. Without a `filler`, all rows
// are whole. `result` must be empty; it is not returned, as copying it for each key would slow a first load.
void resolve(const KeyLoad& load, KeyState& state, Filler* filler, Resolution& result);

}  // namespace zipper::core
