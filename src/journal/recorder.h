// Writes what one statement or bulk operation does to a table into the table's journal.
#pragma once

#include "records/ledger.h"

namespace zipper {

class Pattern;
struct Entry;
struct PendingLoad;

// Rows last only for the call.
class Recorder {
 public:
  // nullptr if the table has no journal. Without `load`, these are plain writes.
  static Recorder* open(const Table& table, Load* load);
  void close();
  // Stores the steps so far, so that they can be read. It must come between two steps.
  void flush();

  // Begins one step for a key. The row must last until the step's last call.
  void begin_key(Row key);
  // First come the inputs, oldest first, or what an amendment asked for.
  void add(const Entry& entry);
  // Then each sighting that is stored,
  void sighted(Time at);
  // each change to the ranks of a table with a sequence, with the rank that was there or no row,
  void ranked(Time at, Row before);
  // and each edit, in an order in which versions never overlap. An insert has no `before`, and a removal no `after`.
  void edited(Row before, Row after) { edited(before, after, table_.audit); }
  // If the rows differ only in their periods and in the columns `apart`, it stores no more than those.
  void edited(Row before, Row after, std::span<const Column> apart);

  // For a merge that has found the table empty and has it to itself: the steps that begin_plan() and end_plan()
  // enclose may be left to a pattern; see first_load.h.
  void expect_first_load();
  void begin_plan(Row key);
  void end_plan();

  bool is_of_plain_writes() const { return load_ == nullptr; }
  // Whether the load's snapshots stand for its unchanged rows, which then need no entry.
  bool implies_unchanged_rows() const { return load_ != nullptr && load_->snapshot; }
  // Likewise, an extract of every key stands for an unchanged row that is dated by its version's start.
  void expect_full_extract(Time at) { full_extract_ = at; }
  // Its time, or kNever.
  Time full_extract() const { return full_extract_; }
  // What holds for all rows of a merge.
  void source(std::span<const Column> lacking, bool partial);
  // The load observed all keys that agree with `scope` in the columns of `mask`.
  void snapshot(KeyMask mask, Time at, Row scope);
  // A sighting or snapshot that is removed, or put back, without being observed.
  void evidence(KeyMask mask, Time at, Row key, bool added);
  // A key's versions are gone, and no trace of them may be kept. Without a row, the feed cannot say which key.
  void erased(Row key);

  Recorder(const Table& table, Load* load);

 private:
  // Kept out of this header, which every writer includes.
  struct Buffer;

  void begin(KeyMask mask, Row key);
  void open_step();
  void write(const Entry& entry);
  bool follows_pattern(Period period);

  const Table& table_;
  Load* load_;
  MemoryContext context_ = CurrentMemoryContext;
  PendingLoad* pending_ = nullptr;
  Buffer* buffer_ = nullptr;

  // The step that has been begun, and is stored only once it has an entry.
  KeyMask mask_ = 0;
  Row key_;
  bool is_open_ = false;

  Time full_extract_ = kNever;
  bool is_first_load_ = false;
  const Pattern* pattern_ = nullptr;
  // Whether the step may yet turn out to follow the pattern. Its entries are held back until that is known.
  bool is_holding_ = false;
};

}  // namespace zipper
