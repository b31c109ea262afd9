// What the journal says of a load: its steps, each about one key or one snapshot's scope.
#pragma once

#include "catalog/correction.h"

namespace zipper {

// Whichever of its parts an entry has are stored, whatever its kind.
struct Entry {
  // The letters are stored.
  enum class Kind : char {
    // With a time:
    kDated = 'o',
    kUndated = 'u',
    kEvidenceAdded = '+',
    kEvidenceRemoved = '-',
    kPortion = 'b',    // the start of a row that has its own end
    kUntil = 'e',      // the end of that, or of a correction
    kPresent = 'w',    // the clock that either went by, with a horizon
    kRetracted = 'n',  // for this key alone
    // With a time and changes:
    kCorrected = 't',  // the start of a correction; without changes, it deletes
    kRank = 'r',       // the rank that was stored for the time before, if there was one
    // With rows:
    kInsert = 'i',
    kUpdate = 'c',
    kResize = 'p',  // an update of nothing but the period, which stores the row only once
    kDelete = 'd',
    // With neither:
    kErase = 'x',
  };

  Kind kind;
  Time at{};
  Row before{};
  Row after{};
  // Values of some columns that are not in the key.
  const Correction* changes = nullptr;

  // As it is read: whether that part holds a value that a change of the table could not convert, and that reads as
  // NULL.
  bool is_before_lost = false;
  bool is_after_lost = false;
  bool are_changes_lost = false;

  bool is_observation() const { return kind == Kind::kDated || kind == Kind::kUndated; }
  bool is_amendment() const {
    return kind == Kind::kPortion || kind == Kind::kCorrected || kind == Kind::kUntil || kind == Kind::kPresent ||
           kind == Kind::kRetracted;
  }
  bool is_evidence() const { return kind == Kind::kEvidenceAdded || kind == Kind::kEvidenceRemoved; }
  bool is_lost() const { return is_before_lost || is_after_lost || are_changes_lost; }
};

struct JournalStep {
  // With all key columns its evidence is sightings, and with fewer it is snapshots.
  KeyMask mask;
  // No row if a change of the table could not convert it. All values of its entries are then lost.
  Row key;
  std::span<const Entry> entries{};
};

// A mark, whose mask has bits beyond those of the key, names no column.
inline KeyMask step_columns(const Table& table, KeyMask mask) { return (mask & ~table.key.all()) != 0 ? 0 : mask; }

}  // namespace zipper
