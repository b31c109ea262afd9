// What the journal says of a load: its steps, each about one key or one snapshot's scope.
#pragma once

#include "catalog/correction.h"

namespace zipper {

// Whichever of its parts an entry has are stored, whatever its kind.
struct Entry {
  // The letters are stored.
  enum class Kind : char {
    // An input has a time, and is followed by its details. Without any, it is what the versions show at that time just
    // after its load: a row that leaves out what its source lacks, or else a deletion without a rank.
    kDated = 'o',
    kUndated = 'u',
    kPeriod = 'b',  // a row that has its own end
    // The details:
    kUntil = 'e',      // the end of that row, or of a correction
    kRow = 'v',        // with `after`: the values, which the versions do not show
    kDeletion = 'g',   // with its rank as changes, if it has one
    kSkipped = 'j',    // it was rejected
    kUnranked = 'z',   // the row brings no rank
    kLeftOut = 'l',    // the columns of the changes are all that the row left out
    kDefaulted = 'f',  // the columns of the changes took their defaults
    kTriggered = 'h',  // the row left the columns of the changes out, and a trigger set them
    // In place of an input: an extract of every key lacks this one, although a version is in force at its time.
    kLacked = 'm',
    // What holds for a whole merge is in a step that names no key:
    kLacking = 'a',    // the columns of the changes are those that its source lacked
    kPartial = 'q',    // likewise, with the option partial
    kKeeping = 'k',    // with a time: see journal/kept_values.h
    kPresent = 'w',    // the clock that it went by, with a horizon; a key's step may say so too
    kExtracted = 'E',  // the time of an extract,
    kInstant = 'I',    // and its instant
    // What else was asked for, with a time:
    kRetracted = 'n',  // for this key alone
    kCorrected = 't',  // the start of a correction; without changes, it deletes
    // What was stored, with a time:
    kEvidenceAdded = '+',
    kEvidenceRemoved = '-',
    kRank = 'r',    // its changes are the rank that was stored for the time before, if there was one
    kListed = 'L',  // new listings for that time
    // The edits. A row that lies in the table after the edit is stored, and read, only as its *outline*: its key and
    // period. journal/key_past.h finds its values.
    kInsert = 'i',
    kUpdate = 'c',
    kResize = 'p',  // an update of the period, so `before` is an outline too; its changes are a few old values
    kDelete = 'd',
    // No edit, as it is never taken back. `before` is the outline of a version that was pruned.
    kPrune = 'y',
    // It stands for the insert in the pattern of a first load, and its time for the version's start.
    kPattern = '*',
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

  bool is_one_of(std::initializer_list<Kind> kinds) const { return std::ranges::find(kinds, kind) != kinds.end(); }
  bool is_input() const { return is_one_of({Kind::kDated, Kind::kUndated, Kind::kPeriod}); }
  bool is_detail() const {
    return is_one_of({Kind::kUntil, Kind::kRow, Kind::kDeletion, Kind::kSkipped, Kind::kUnranked, Kind::kLeftOut,
                      Kind::kDefaulted, Kind::kTriggered});
  }
  bool is_edit() const { return is_one_of({Kind::kInsert, Kind::kUpdate, Kind::kResize, Kind::kDelete}); }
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

// A row that has only the key and the period.
inline Row outline_of(const Table& table, Row key, Period period) {
  const Row outline = make_row(table.width());
  for (const KeyColumn& column : table.key.columns()) outline.set(column.index, key.get(column.index));
  table.set_period(outline, period);
  return outline;
}

// A mark, whose mask has bits beyond those of the key, names no column.
inline KeyMask step_columns(const Table& table, KeyMask mask) { return (mask & ~table.key.all()) != 0 ? 0 : mask; }

}  // namespace zipper
