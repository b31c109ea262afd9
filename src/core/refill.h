// Makes a late write give what it would have given had it come in time. A stored row was completed from what the key
// held when that row arrived, so the key's journaled inputs are completed anew, together with the write's own:
//
//   arrival  input                            the versions after it
//   1        day 5, city kept, plan=paid      NULL/paid 5-
//   2        day 1, Oslo/free                 Oslo/free 1-4, Oslo/paid 5-
//   3        day 3, city=Bern, plan kept      Oslo/free 1-2, Bern/free 3-4, Bern/paid 5-
//
// Among the rows of one time, each keeps its values from those of a lower rank, even if they came later and lost.
//
// The same walk gives each version the ignored values of its own last observation. If Oslo was seen with visits=1 on
// day 1 and visits=3 on day 5, its one version holds 3. Bern for day 3 splits it, and the first part gets its 1 back.
#pragma once

#include "core/recall.h"

namespace zipper::core {

class Refill {
 public:
  // There is none if the stored versions say all that the load needs, as they do for any timely one.
  static std::optional<Refill> for_load(const KeyLoad& load, KeyState& state, Resolution& result);

  // The resolver calls these three in time order, and adds the load's own observations to the result in between.

  // Completes the stored observations before `until` anew, and adds those that change to the result.
  void advance_to(Time until);
  // What a row that counts keeps its values from. `lower` are the load's other inputs of its time.
  ValueId before(const Input& input, std::span<const Input> lower);
  // The input has lost by its rank, but higher ones of its time may keep its values.
  void lend(const Input& input);

 private:
  friend void resolve_retraction(Time at, bool of_all_keys, KeyState& state, Resolution& result);
  friend Vector<Observation> recall_around(std::span<const Period> periods, KeyState& state);

  Refill(KeyState& state, Resolution& result, Time from, Time first, bool passes_on = true);

  void note(Time at, ValueId value);
  void note_unrecalled_before(Time at);
  ValueId held_before(Time at);
  Vector<Input> take_rivals(Time at);
  bool explains(std::span<const Input> rivals, ValueId stored);
  ValueId complete(std::span<const Input> rivals, Time at, ValueId stored);
  void complete_anew(Time at);

  KeyState& state_;
  Recaller& recaller_;
  Resolution& result_;
  // The load's first time. Before it, no compared value changes.
  Time first_;
  bool passes_on_;
  // What is still to come: the journaled inputs, and the load's snapshots that lack the key.
  std::span<const Input> recalled_;
  std::span<const Time> closings_;
  Vector<Input> lent_;
  // How many of the result's observations it has noted.
  std::size_t noted_ = 0;
  ValueId last_row_ = kAbsent;
};

// As resolve(), for the retraction of what was observed at that time.
void resolve_retraction(Time at, bool of_all_keys, KeyState& state, Resolution& result);

// Completes what plan_observations() has made of the resolution.
void finish_refill(Plan& plan, const Resolution& resolution, Clock clock, Values& values);

// As Resolution::recalled, for a write that replaces these periods.
Vector<Observation> recall_around(std::span<const Period> periods, KeyState& state);

}  // namespace zipper::core
