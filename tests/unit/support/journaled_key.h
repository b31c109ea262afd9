// One key with its journal, kept as the server keeps it.
#pragma once

#include <deque>
#include <vector>

#include "core/undo.h"

namespace zipper::core::test {

// A row, packed into its id. `second` may be kept, and `seen` is an ignored column.
struct Packed {
  static constexpr int kKept = 3;

  int first = 0;
  int second = 0;
  int seen = 0;
  int rank = 0;

  static Packed of(ValueId id) {
    const auto bits = static_cast<int>(id);
    return {bits & 255, bits >> 8 & 3, bits >> 10 & 3, bits >> 12};
  }
  [[nodiscard]] ValueId id() const { return ValueId{first | second << 8 | seen << 10 | rank << 12}; }
};

struct TestLoad {
  KeyWrite::Kind kind = KeyWrite::Kind::kInputs;
  // A snapshot that lacks the key has a deletion without a rank.
  std::vector<Input> inputs{};
  std::vector<Time> snapshots{};
  Time key_list = kNever;
  bool dated = true;
  // The time of a rollback or retract.
  Time at{};
};

class JournaledKey final : UndoValues {
 public:
  struct Columns {
    bool has_ignored = false;
    bool has_sequence = false;
  };

  explicit JournaledKey(Columns columns) : columns_(columns) {}

  void take(const TestLoad& load);
  // Loads are numbered from 0. False if it is refused.
  bool undo(std::size_t load);
  // From now on the journal keeps of each load only the times of its inputs.
  void keep_no_inputs() { lacks_inputs_ = true; }

  [[nodiscard]] std::span<const Version> versions() const { return stored_.versions; }

 private:
  struct Logged {
    KeyWrite write{KeyWrite::Kind::kInputs, true, {}};
    std::vector<Trace> traces;
    std::vector<JournaledInput> inputs;
    std::int64_t undoes = 0;
  };

  [[nodiscard]] bool has_uncompared() const override { return columns_.has_ignored; }
  ValueId take(ValueId value, Uncompared columns, ValueId from) override;
  bool same(ValueId left, ValueId right) override;
  [[nodiscard]] bool has_sequence() const override { return columns_.has_sequence; }
  int compare_ranks(ValueId left, ValueId right) override { return Packed::of(left).rank - Packed::of(right).rank; }
  ValueId lowest_rank() override { return Packed{}.id(); }
  ValueId with_gaps(ValueId value, ValueId gaps) override;
  ValueId fold(ValueId later, ValueId earlier) override;
  ValueId complete(Version open, ValueId before, ValueId last) override;
  Recaller* recaller(JournalPosition /*position*/) override { return nullptr; }
  ValueId corrected(ValueId /*value*/, ValueId /*changes*/, bool /*only_ignored*/) override { return kAbsent; }

  void journal_inputs(const TestLoad& load, const Stored& next, Logged& logged);
  void store(Stored next, Logged& logged);

  Columns columns_;
  bool lacks_inputs_ = false;
  Stored stored_;
  std::deque<Logged> journal_;
};

}  // namespace zipper::core::test
