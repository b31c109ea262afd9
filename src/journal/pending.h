// This transaction's loads. Each gets its seq, and its place in the journal, when the transaction commits or prepares.
#pragma once

#include "journal/loads.h"

namespace zipper {

// It lasts as long as the subtransaction that began it.
struct PendingLoad {
  Oid relation;
  JournalLoad load;
  SubTransactionId subtransaction;
  // Whether plain writes join it, as long as it is the table's last.
  bool takes_writes = false;
  // How many parts of its steps have been begun.
  int64 parts = 0;
};

// One with kStartAction is not stored: it discards the table's earlier ones.
PendingLoad& begin_pending(const Table& table, const char* action, int64 id);
// Happens by itself as the transaction commits. Whatever begins a load after that must call it.
void store_pending_loads();
// nullptr if there is none.
PendingLoad* last_pending(Oid relation);
// They are taken back if the current subtransaction aborts.
void count_edits(PendingLoad& pending, const EditCounts& edits);

// Reads all of a table's loads, newest first, beginning with this transaction's.
class LoadsBackward {
 public:
  LoadsBackward(const Table& table, Snapshot snapshot);
  void close() { committed_.close(); }

  // Do not read past the one with kStartAction. It lasts until the next call.
  const JournalLoad& next();

 private:
  const Table& table_;
  Vector<JournalLoad> own_;
  LoadScan committed_;
};

// Oldest first.
Vector<JournalLoad> pending_loads(Oid relation);

}  // namespace zipper
