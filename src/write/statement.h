// What zipper keeps open while a user's statement writes rows one by one through its triggers.
#pragma once

#include "apply/applier.h"
#include "store/key_lock.h"
#include "write/appender.h"
#include "write/caller.h"
#include "write/row_set.h"

namespace zipper {

class Policies;

// What is left to do once the executor has written the row that a BEFORE trigger returned.
struct AfterRowWork {
  KeyLock lock{};
  // Whether versions were changed to make room for that row, so that losing it would damage the history.
  bool depends_on_row = false;
  // The row was left as it came, for ON CONFLICT to find its key taken.
  bool must_conflict = false;
  // The version whose row the executor deletes, or overwrites with `successor`.
  std::optional<StoredVersion> displaced{};
  Row successor{};
  // What is left of that version.
  std::optional<core::Edit> closed_copy{};
  // A second part of it, where a scheduled observation brings its values back.
  std::optional<core::Edit> resumed_copy{};
  // Recorded only once the row is written, as the executor may yet drop it.
  Applier::Prepared plan{};
};

class Statement {
 public:
  // Statement triggers on `relation` call these two.
  static void begin(const Table& table, Oid relation, Writer::Setting setting);
  static void end(Oid relation);

  // For when an executor finishes: ends the statements of single rows that it has dropped.
  static void end_unannounced(const EState* estate);

  // The running statement on the table. A row that no statement trigger announced, such as one written straight to a
  // partition, gets a statement of its own. Finish with end_row() or await_executor().
  static Statement& begin_row(const Table& table, Writer::Setting setting);
  void set_caller(const Caller& caller);
  void end_row();
  // Frees what the row has allocated, but does not end it.
  void clear_row();
  void await_executor(const AfterRowWork& after_row);
  // The executor has written the row that was last left to it.
  static void executor_wrote();

  // Refuses (55006) to run `function` within a statement that writes to the table.
  static void require_none(const Table& table, const char* function);

  // A DELETE passes over the rows that an INSERT of the same query wrote. So it must over those that the INSERT had no
  // need to write, or "WITH gone AS (DELETE ...) INSERT ..." would close just the keys that did not change.
  void note_unchanged(const StoredVersion& version) { unchanged_.add(version); }
  bool query_found_unchanged(const StoredVersion& version) const;

  // For a version that is about to be changed or removed.
  void note_replaced(const StoredVersion& version);

  const Caller& caller() const { return caller_; }
  // nullptr if none apply to the caller.
  const Policies* policies();
  const Table& table() const { return table_; }
  bool is_for_one_row() const { return !OidIsValid(relation_); }
  Store& store() { return *store_; }
  Applier& applier() { return *applier_; }
  Appender& appender() { return appender_; }
  Writer& writer() { return applier_->writer(); }
  Evidence& evidence() { return evidence_; }
  // Lasts until the row has ended.
  MemoryContext row_context() const { return row_context_; }

  Statement(const Table& table, Oid relation, Writer::Setting setting, Evidence* outer_evidence);

 private:
  static Statement& push(const Table& table, Oid relation, Writer::Setting setting);
  static void at_transaction_end(XactEvent event, void* unused);
  static void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId parent, void* unused);
  bool is_reachable() const;
  bool is_of_running_query() const;
  void drop_cancelled_row();
  void close();

  const Table& table_;
  Oid relation_;  // InvalidOid if it is for one row
  Writer::Setting setting_;
  MemoryContext context_ = CurrentMemoryContext;
  SubTransactionId subtransaction_ = GetCurrentSubTransactionId();
  ResourceOwner owner_ = CurrentResourceOwner;
  Snapshot query_snapshot_;  // only to tell queries apart; nullptr if its rows come under another
  Statement* outer_ = nullptr;

  Evidence evidence_;
  Store* store_ = nullptr;
  Applier* applier_ = nullptr;
  Appender appender_{*this};
  MemoryContext row_context_ = nullptr;
  bool in_row_ = false;
  uint64 awaiting_ = 0;  // counts up from row to row; 0 when the executor owes nothing
  AfterRowWork after_row_;
  RowSet unchanged_;
  Vector<StoredVersion> replaced_;
  Caller caller_;
  const Policies* policies_ = nullptr;
};

// The trigger call behind `fcinfo`. Refuses (39P01) any other call, and a trigger that is not of the given kind.
TriggerData& trigger_call(FunctionCallInfo fcinfo, int timing, bool for_each_row);
[[noreturn]] void refuse_trigger_call(FunctionCallInfo fcinfo);

}  // namespace zipper
