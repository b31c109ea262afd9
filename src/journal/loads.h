// The list of a journal's loads, in the order of their commits.
#pragma once

#include "records/ledger.h"

namespace zipper {

inline constexpr const char* kWriteAction = "write";

struct EditCounts {
  int64 added = 0;
  int64 changed = 0;
  int64 removed = 0;

  void operator+=(const EditCounts& more) {
    added += more.added;
    changed += more.changed;
    removed += more.removed;
  }
};

struct JournalLoad {
  int64 id = 0;
  const char* action = nullptr;
  // 0 and DT_NOEND until it commits.
  int64 seq = 0;
  TimestampTz committed_at = DT_NOEND;
  EditCounts edits{};
  int64 undoes = 0;
  // It touched no evidence before this time, and no version that ends before it.
  Time first_at = kNever;
  // The time of its last snapshot, or the one given to a rollback, retract or prune. kDawn for any other.
  Time reach = kDawn;
  bool dated = true;
  bool fills = false;
  // It was journaled by a release that kept only what a load changed, and not the rows that it was given.
  bool lacks_inputs = false;
  const char* role = nullptr;
  const char* actor = nullptr;
  const char* note = nullptr;
  // What ranking_of() and uncompared_of() gave.
  const char* ranked_by = nullptr;
  const char* uncompared = nullptr;

  bool is(const char* name) const { return strcmp(action, name) == 0; }
  // Whether the feed has anything to say of it.
  bool feeds() const { return edits.added + edits.changed + edits.removed > 0 || is("erase"); }
  // Takes in what the same load did on another shard.
  void add_part(const JournalLoad& part) {
    edits += part.edits;
    first_at = std::min(first_at, part.first_at);
    reach = std::max(reach, part.reach);
    fills = fills || part.fills;
    lacks_inputs = lacks_inputs || part.lacks_inputs;
  }
};

// The table's sequence columns with their types, or nullptr if it has none.
const char* ranking_of(const Table& table);
// Its ignore and overwrite columns, or nullptr.
const char* uncompared_of(const Table& table);
// Compares two such texts.
inline bool same_words(const char* left, const char* right) {
  return left == nullptr || right == nullptr ? left == right : strcmp(left, right) == 0;
}

// A load is a batch of one record.
JournalLoad read_load(const Batch& batch, const RecordSet& record);
const RecordSet& record_of(const JournalLoad& load);
// Stores a load that has its seq.
void store_load(Oid relation, const JournalLoad& load);

// Reads the committed loads. Each lasts until the next is read.
class LoadScan {
 public:
  LoadScan(const Table& table, Snapshot snapshot, int64 after = 0);
  void close();

  // nullptr at the end.
  const JournalLoad* next(ScanDirection direction = ForwardScanDirection);
  void remove() const { remove_batch(*batch_); }

 private:
  BatchScan batches_;
  const Batch* batch_ = nullptr;
  MemoryContext scratch_ = make_context();
  JournalLoad load_;
};

// The lowest seq above `after` that has been given to a load which `snapshot` does not see and which may commit, or
// PG_INT64_MAX. A reader must not go past it.
int64 first_unsettled(const Table& table, Snapshot snapshot, int64 after);

// Refuses (55000) a table without a journal.
void require_journal(const Table& table);
// 55000, for a journal whose records were left out of a dump.
[[noreturn]] void refuse_lost_journal(const Table& table);
// XX001.
[[noreturn]] void refuse_damaged_journal(const Table& table);

// For a load that was not found before `start` was reached: 55000 if it may have been trimmed, or else 22023.
[[noreturn]] void refuse_missing_load(const Table& table, int64 id, const JournalLoad& start);

}  // namespace zipper
