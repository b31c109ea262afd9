// The first merge into an empty table does the same to nearly every key, so the journal has that step only once, as a
// *pattern*. The keys that it stands for are those whose versions the journal's edits do not account for:
//
//   key  its versions now   its edits                          so the first load inserted
//   7    1-                                                    1-
//   8    1-2, 3-            resize 1- to 1-2, insert 3-        1-
//   9    3-                 insert 3-                          nothing
//
// That is a sum, in which the order of the edits does not matter.
#pragma once

#include "journal/entry.h"

namespace zipper {

// Files the pattern apart from all other steps.
inline constexpr KeyMask kPatternGroup = 2;

// What comes before the insert of a key's only version, which is current. Where an entry's time is that version's
// start, it stands for the start of each key.
class Pattern {
 public:
  // Whether the entry holds no value, and so may be part of a pattern.
  static bool takes(const Entry& entry);

  // It copies the entries.
  Pattern(const Table& table, int64 load, std::span<const Entry> entries, Time start);
  void store() const;

  int64 load() const { return load_; }
  bool matches(std::span<const Entry> entries, Time start) const;
  JournalStep step_of(Row key, Time start) const;

 private:
  Time time_of(const Entry& entry, Time start) const { return entry.at == start_ ? start : entry.at; }

  const Table& table_;
  int64 load_;
  Vector<Entry> entries_;
  Time start_;
};

// The sum for one key.
class Unaccounted {
 public:
  void add(Time start, int sign) {
    versions_ += sign;
    starts_ += static_cast<uint64>(ticks(start)) * static_cast<uint64>(sign);
  }
  // The start of the version that the first load inserted, if it did.
  std::optional<Time> start() const {
    return versions_ == 1 ? std::optional(Time{static_cast<int64>(starts_)}) : std::nullopt;
  }

 private:
  int64 versions_ = 0;
  uint64 starts_ = 0;
};

// Visits the start and the sign of each term that the step adds to its key's sum.
void for_each_term(const Table& table, const JournalStep& step, Callback<Time, int> visit);

}  // namespace zipper
