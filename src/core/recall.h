// A key's earlier inputs that still count, as its journal gives them. They are in the order in which they take effect,
// which is by time, then by rank, and then by arrival:
//
//   load  what it said                              the inputs after it
//   1     Oslo on day 1, rank 5                     1: Oslo/5
//   2     a snapshot of day 3 that lacks the key    1: Oslo/5           3: gone
//   3     Rome on day 1, rank 4                     1: Rome/4, Oslo/5   3: gone
//   4     a rollback to day 2                       1: Rome/4, Oslo/5
//
// A version from before the journal stands for one input at its start. An explicit period replaces the inputs within
// it, and leaves one of the kind kSkipped at each of its ends: there, what is stored must be taken as it is. A
// snapshot that rejected the key's row leaves one of that kind with the value kRetracted, and says nothing of the key.
#pragma once

#include "core/key_write.h"

namespace zipper::core {

class Recall {
 public:
  // `now` are all the key's versions, and `writes` its last writes, oldest first. It takes in none of them yet.
  Recall(std::span<const Version> now, std::span<const KeyWrite> writes, InputValues& values);
  // Takes in the writes up to that many. The count must not fall.
  void advance_to(std::size_t count);

  std::span<const Input> inputs() const { return inputs_; }

  struct Write {
    const KeyWrite* write;
    // Empty unless the write is of the kind kInputs.
    WriteInputs said;
  };
  // Those that it has taken in and that count, oldest first.
  std::span<const Write> writes() const { return {writes_.data(), taken_}; }

 private:
  void take(const Write& write);
  void take_extract(const WriteInputs& said);
  void take_inputs(const WriteInputs& said, bool dated_snapshots);
  void pass_over(Time at);
  void forget(Period times);
  void replace(Period period);

  InputValues& values_;
  const KeyWrite* first_write_;
  Vector<Write> writes_;
  std::size_t taken_ = 0;
  Vector<Input> inputs_;
};

inline bool says_nothing(const Input& input) {
  return input.kind == Input::Kind::kSkipped && input.value == kRetracted;
}

// Adds a later arrival to inputs that are in the order of a Recall. One without a rank always takes effect.
void add_arrival(Vector<Input>& inputs, const Input& input, InputValues& values);
// An extract's row that is dated by the extract's time takes the place of that time's inputs, unless one outranks it.
void replace_by_listed(Vector<Input>& inputs, const Input& row, InputValues& values);

// The host's side of it, for one key of a table with a journal.
class Recaller : public InputValues {
 public:
  virtual bool has_ignored() const = 0;
  // False if no journaled row of any key that is dated `from` or later has left a value out. It is cheap.
  virtual bool may_have_gaps(Time from) = 0;
  // It has all inputs of `from` or later that came before the write at hand, and may have earlier ones. Reading it
  // costs what the key has in the journal.
  virtual const Recall& recall(Time from) = 0;

  virtual bool has_gaps(ValueId value) = 0;
  // Whether two values are equal in all that a source supplies, other than the sequence.
  virtual bool equal(ValueId left, ValueId right) = 0;
  // The row without gaps. `last` is the key's last row, or kAbsent. A default that may give another value each time is
  // not drawn again, but taken from `stored`.
  virtual ValueId refill(ValueId value, ValueId before, ValueId last, ValueId stored) = 0;
  // `filled` as the users' triggers leave it, given the journaled row that it was made of.
  virtual ValueId after_triggers(ValueId journaled, Version filled, ValueId before) = 0;

 protected:
  ~Recaller() = default;
};

// Whether the snapshots of that time have only rejected the key's row, and nothing else has observed it then.
bool has_only_rejects(Time at, Recaller& recaller);

}  // namespace zipper::core
