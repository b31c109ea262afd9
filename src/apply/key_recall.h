// Reads a key's earlier inputs from the journal, for the rules that need more than the versions show: core/refill.h.
#pragma once

#include "apply/key_writes.h"
#include "core/recall.h"
#include "journal/kept_values.h"

namespace zipper {

class KeyHistory;
class Recorder;

// What all keys of one statement share: the list of loads, and their steps that name no key.
class JournalLookup {
 public:
  // `own` is the statement's recorder, if it has one. An undo names the load that it is about to take back.
  JournalLookup(const Table& table, Writer& writer, Recorder* own, int64 undoing = 0)
      : table_(table), writer_(writer), own_(own), undoing_(undoing), kept_(table) {}

  Writer& writer() const { return writer_; }
  bool may_have_gaps(Time from) { return kept_.reach(from); }
  // The stored snapshots tell which scopes there are, but an undo may bring back those of other masks.
  void expect_scopes(std::span<const KeyMask> masks) { expected_scopes_ = masks; }
  // The key's writes, at least from the first one that has an input at `from` or later.
  KeyWrites& read(Row key, Time from, KeyValues& values);

 private:
  struct Place {
    int64 id;
    int64 place;
  };

  void list_loads();
  void read_snapshots();
  std::optional<int64> place_of(int64 id) const;
  void add_step(int64 place, const JournalStep& step, Vector<KeyEntry>& entries);
  bool read_key(Row key, Vector<KeyEntry>& entries, int64& unreadable);

  const Table& table_;
  Writer& writer_;
  Recorder* own_;
  int64 undoing_;
  KeptTimes kept_;
  std::span<const KeyMask> expected_scopes_;
  MemoryContext parent_ = CurrentMemoryContext;

  // All that follows is in this context, and is read anew when the list falls short.
  MemoryContext context_ = nullptr;
  // The list has the loads that were committed from this instant on, oldest first.
  TimestampTz listed_since_ = DT_NOEND;
  std::span<ListedLoad> loads_;
  std::span<Place> by_id_;
  std::span<const int64> forgetting_;
  // The entries of the full snapshots and key lists, and the masks of the scoped snapshots.
  std::span<const KeyEntry> snapshots_;
  std::span<const KeyMask> scopes_;
  int64 steps_ = 0;
  int64 places_ = 0;
};

// It lives in a context that is reset after the key.
class KeyRecall final : public core::Recaller {
 public:
  // `values` need not be those of `history`, which gives the versions as they are stored.
  KeyRecall(JournalLookup& journal, KeyHistory& history, KeyValues& values)
      : journal_(journal), history_(history), values_(values), table_(values.table()) {}

  // For an undo: recalls only what came before that write. The positions must not go back.
  void stop_at(core::JournalPosition position) { position_ = position; }

  bool has_sequence() const override { return !table_.sequence.empty(); }
  int compare_ranks(ValueId left, ValueId right) override;
  ValueId with_gaps(ValueId value, ValueId gaps) override { return values_.with_gaps(value, gaps); }

 private:
  bool has_ignored() const override { return !table_.ignored.empty(); }
  bool may_have_gaps(Time from) override { return journal_.may_have_gaps(from); }
  const core::Recall& recall(Time from) override;
  bool has_gaps(ValueId value) override;
  bool equal(ValueId left, ValueId right) override;
  ValueId refill(ValueId value, ValueId before, ValueId last, ValueId stored) override;
  ValueId after_triggers(ValueId journaled, core::Version filled, ValueId before) override {
    return values_.after_triggers(journaled, filled, before, journal_.writer());
  }

  JournalLookup& journal_;
  KeyHistory& history_;
  KeyValues& values_;
  const Table& table_;
  std::optional<core::JournalPosition> position_;

  KeyWrites* writes_ = nullptr;
  core::Recall* recall_ = nullptr;
  Time recalled_from_ = kNever;
};

}  // namespace zipper
