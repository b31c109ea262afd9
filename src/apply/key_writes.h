// Turns what the journal and the evidence hold about one key, or one scope, into the core's terms.
#pragma once

#include "apply/key_values.h"
#include "core/key_write.h"
#include "journal/entry.h"
#include "journal/loads.h"

namespace zipper {

struct ListedLoad {
  // The load lacks its role.
  JournalLoad load;
  core::KeyWrite::Kind kind;
  bool counts;
  // What holds for all rows of a merge, once its steps have been read.
  const Gap* source_gaps = nullptr;
  std::optional<Time> present{};
  core::Extract extract{};

  // Whether it speaks of keys for which it has no step.
  bool is_wide() const { return load.reach != kDawn && !load.is("prune"); }
  // Takes in an entry of a step that names no key.
  void note_source(const Table& table, const Entry& entry);
  // For an entry of a key's step that is neither an edit nor evidence.
  bool needs(const Table& table, const Entry& entry) const;
};

// In the current memory context.
ListedLoad listed_load(JournalLoad load, bool is_undone);
// The places of the rollbacks, retracts and compactions that count, which speak of every key.
Vector<int64> places_of_forgetting(std::span<const ListedLoad> loads);

// What the evidence with this mask is, unless it is a sighting.
core::Trace::Kind trace_kind_of(KeyMask mask);

// An entry of the journal, with an update split into a removal and an insert. A resize is its own removal.
struct KeyEntry {
  // The load's place in the list. What is stored now comes after all loads.
  int64 load;
  // The first rises from step to step, and the second from entry to entry.
  int64 step;
  int64 place;
  Entry::Kind kind;
  Time at{};
  // What an entry of evidence is about.
  core::Trace::Kind about = core::Trace::Kind::kSighting;
  Row row{};
  const Correction* changes = nullptr;
};

class KeyWrites {
 public:
  // The loads come oldest first.
  KeyWrites(const Table& table, std::span<const ListedLoad> loads, std::span<const int64> forgetting,
            KeyValues& values);

  // Its row and changes must last as long as this object.
  void add(const KeyEntry& entry) { entries_.push_back(entry); }
  // The entries of a snapshot with a scope may be missing, if that snapshot has been taken out since.
  void allow_missing_scopes() { may_lack_scopes_ = true; }

  // Call the following after the last add().

  // First, where there are edits: makes their rows whole, from the key's versions as they are now.
  void fill_outlines(std::span<const StoredVersion> stored);
  // Oldest first.
  std::span<const core::KeyWrite> writes();
  // Adds the evidence that is stored now.
  void add_stored_evidence(core::Stored& now) const;
  const JournalLoad& load_of(std::size_t write) const { return loads_[places_[write]].load; }
  // How many of the writes come before that one. Nothing if it is not among them. The positions must not go back.
  std::optional<std::size_t> count_before(core::JournalPosition position);
  // What the value of a correction stands for. It has no columns if those no longer fit the table.
  const Correction& correction(ValueId changes) const { return corrections_[static_cast<std::size_t>(changes)]; }

 private:
  core::KeyWrite write_of(std::span<const KeyEntry> entries);
  core::JournaledInput input_of(std::span<const KeyEntry> entries, const ListedLoad& load);
  core::Trace trace_of(const KeyEntry& entry);
  ValueId add_changes(const Correction& changes);
  void sort_entries();

  const Table& table_;
  std::span<const ListedLoad> loads_;
  KeyValues& values_;
  Vector<KeyEntry> entries_;
  bool has_writes_ = false;
  bool may_lack_scopes_ = false;
  Vector<core::KeyWrite> writes_;
  // For each write, its load's place in the list.
  Vector<int64> places_;
  // Where count_before() last found one.
  std::size_t searched_ = 0;
  Vector<Correction> corrections_;
};

}  // namespace zipper
