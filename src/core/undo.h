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
// For load 3 the journal says only: a row on day 3, which left the city out. core/key_write.h tells how that is enough.
#pragma once

#include "core/key_write.h"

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

class UndoValues : public Values, public InputValues {
 public:
  virtual bool same(ValueId left, ValueId right) = 0;
  virtual ValueId lowest_rank() = 0;

  // Both as in Filler. `last` is the key's last version, or kAbsent.
  virtual ValueId fold(ValueId later, ValueId earlier) = 0;
  virtual ValueId complete(Version open, ValueId before, ValueId last) = 0;
  // As in KeyState, for the write at that position.
  virtual Recaller* recaller(JournalPosition position) = 0;

  // The value with a correction's changes, or only those to ignored columns. kAbsent if they can no longer be read.
  virtual ValueId corrected(ValueId value, ValueId changes, bool only_ignored) = 0;
  // The corrected value as the users' BEFORE INSERT triggers leave it, or kAbsent if the table has none.
  virtual ValueId after_triggers(Version /*corrected*/) { return kAbsent; }

  virtual bool is_audited() const { return false; }
  // A value that has the actor and note of that write in all audit columns. They are those of a start or an end that it
  // made, if either value is not kAbsent.
  virtual ValueId signature(std::size_t /*write*/, ValueId /*opened*/, ValueId /*closed*/) { return kAbsent; }
  // `value` with the signature of the start of one value and that of the end of another, which is kAbsent if open.
  virtual ValueId sign(ValueId value, ValueId /*opener*/, ValueId /*closer*/) { return value; }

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
  // Those that differ from the ones that count now.
  Vector<Listings> listings{};
};

// The later writes that speak of the times of one load.
struct Echoes {
  enum class Kind : std::uint8_t {
    // It says what that load said, which had changed the key.
    kRepeatsChange,
    // Likewise where that load had changed nothing.
    kAgrees,
    kDisagrees,
  };
  struct Echo {
    std::int64_t load;
    Kind kind;
  };

  std::int64_t of_load;
  Vector<Echo> found{};
};

// What would be stored had only the writes that count been made. They come oldest first. `now` must hold all that
// ends at or after the earliest time in them, and all versions if the table has a sequence or overwritten columns.
Replayed replay(const Stored& now, std::span<const KeyWrite> writes, UndoValues& values, Echoes* echoes = nullptr);

}  // namespace zipper::core
