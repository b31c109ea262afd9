// Writes rows below SQL, keeping the table's own rules: constraints, indexes, generated columns, partitions and the
// users' triggers. Rights are the caller's to check.
#pragma once

#include "store/blocked_rows.h"
#include "store/postponed_checks.h"
#include "store/store.h"

namespace zipper {

// How much waits to be inserted together, over all partitions.
inline constexpr std::size_t kBatchRows = 1000;
inline constexpr std::size_t kBatchBytes = std::size_t{256} * 1024;

class Writer {
 public:
  enum class Setting : std::uint8_t {
    // The table is locked against other writers, each key comes once, and the writer is a statement of its own.
    kBulk,
    // Within a user's statement on the table, beside other writers.
    kTrigger,
    // A statement of its own on a followed history, beside other writers.
    kFollow,
  };

  Writer(Store& store, Setting setting);
  // Queues the statement triggers behind those of the rows. Outside a user's statement, it also fires them all.
  void finish();
  // For a kind of write whose AFTER STATEMENT triggers the user's own statement fires.
  void omit_statement_triggers(CmdType operation) { statements_[operation].is_callers = true; }
  CommandId command() const { return command_; }

  // Passes a new row through the users' BEFORE INSERT triggers, which insert() does not fire: a row is compared as
  // they leave it, and a copy of a stored version must stay as it is.
  Row run_before_triggers(Row row);
  bool has_before_insert_triggers();
  // Whether any trigger but zipper's own would fire.
  bool is_watched();

  // The row as it would be stored: with its generated columns.
  Row with_generated(Row row);

  // A bulk writer may keep a row back until flush() or finish(), and that of an update too.
  void insert(Row row);
  void flush();
  // Inserts rows that have met the constraints, and that no trigger watches. `announce` is called before each row that
  // an index could refuse.
  void insert_checked(Leaf& leaf, std::span<TupleTableSlot*> rows, Callback<TupleTableSlot*> announce);
  void update(StoredVersion& version, Row row);
  void remove(const StoredVersion& version);
  // Removes a version that the user's statement is about to insert again with its id, so no foreign key acts on it.
  void lift(const StoredVersion& version);

  // Whether the key's current version may be rewritten to be its next one. That keeps current versions together and
  // spares the index, but would show a trigger something other than "close, then insert". And it would
  // store the version's TOASTed values once more, for the closed copy.
  bool may_reuse(const StoredVersion& current) const;

 private:
  struct Statement {
    bool begun = false;
    bool is_callers = false;
    TransitionCaptureState* transitions = nullptr;
  };

  bool is_watched(const Leaf& leaf) const {
    return leaf.result()->ri_TrigDesc != nullptr || store_.root()->ri_TrigDesc != nullptr;
  }
  TransitionCaptureState* begin(CmdType operation);
  void queue_statement_triggers(CmdType operation);
  CommandId command_for(StoredVersion version) const;
  void check(Leaf& leaf, TupleTableSlot* slot);
  List* place(Leaf& leaf, TupleTableSlot* slot, CommandId command);
  List* index(Leaf& leaf, TupleTableSlot* slot);
  void fire_and_delete(const StoredVersion& version);
  void delete_row(StoredVersion version, CommandId command, bool moved);
  Row before_update(StoredVersion version, Row row);
  void note_updated_columns(const StoredVersion& version, Row row);
  void enqueue(Leaf& leaf, Row row);
  void flush_batches();
  void flush(Leaf& leaf);
  bool holds_back(Leaf& leaf, TupleTableSlot* slot, Row row, const StoredVersion* old);
  void write_blocked(Row row, const StoredVersion* old);
  void after_update(StoredVersion version, Row row, Leaf& to, List* recheck);
  template <typename Work>
  auto execute(Work&& work);

  Store& store_;
  const Table& table_;
  EState* estate_;
  Setting setting_;
  CommandId command_;
  PostponedChecks postponed_;
  BlockedRows blocked_{store_};
  std::array<Statement, CMD_DELETE + 1> statements_{};
  std::size_t waiting_rows_ = 0;
  std::size_t waiting_bytes_ = 0;
  // Whether a batch has been full. Until then, rows are stored in the order in which they come.
  bool is_large_ = false;
};

}  // namespace zipper
