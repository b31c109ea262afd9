// Where a restore runs its SQL, and keeps rows from one statement to the next. A temporary table would need a right
// that the caller may lack, and would forbid PREPARE TRANSACTION.
#pragma once

#include "catalog/query.h"
#include "write/row_set.h"

namespace zipper {

// Rows that SQL reads like a table. They spill to disk past work_mem, and outlast a subtransaction.
class KeptRows {
 public:
  explicit KeptRows(QueryEnvironment* environment, ResourceOwner owner, const char* name);

  void add(TupleDesc descriptor, Row row);
  void add(TupleTableSlot* slot) { add(slot->tts_tupleDescriptor, row_of(slot)); }
  int64 size() const { return static_cast<int64>(relation_.md.enrtuples); }
  bool empty() const { return size() == 0; }
  // Only rows that are not empty have columns, and can be read.
  const char* name() const {
    Assert(!empty());
    return relation_.md.name;
  }
  void clear();

 private:
  QueryEnvironment* environment_;
  ResourceOwner owner_;
  MemoryContext context_ = CurrentMemoryContext;
  EphemeralNamedRelationData relation_{};
};

// Statements see this transaction's writes, and those that others had committed at the last refresh(). They are spelled
// as for read_rows(), and the triggers that they fire get the caller's search_path.
class Workspace {
 public:
  void refresh();
  // Runs `work` as after a refresh(), and then goes back.
  void at_present(Callback<> work);
  // The statements of `work` see just what that snapshot does, without this transaction's later writes.
  void as_of(Snapshot snapshot, Callback<> work);
  void close();

  void run(const char* statement, std::span<const Parameter> parameters, Callback<TupleTableSlot*> each) const;
  // Returns the number of rows.
  int64 run(const char* statement, std::span<const Parameter> parameters = {}) const;
  // The first row with each column as text, or nothing. A NULL is nullptr.
  Names first_row(const char* statement, std::span<const Parameter> parameters = {}) const;

  KeptRows& make_rows();
  KeptRows& keep(const char* statement, std::span<const Parameter> parameters = {});
  // For a statement whose first columns are place_sql(). Keeps the rows that are not yet in `seen`, and adds them.
  KeptRows& keep_unseen(const char* statement, std::span<const Parameter> parameters, RowSet& seen);

  // What a statement would see now. The caller unregisters it.
  Snapshot snapshot() const;

 private:
  MemoryContext context_ = CurrentMemoryContext;
  ResourceOwner owner_ = CurrentResourceOwner;
  QueryEnvironment* environment_ = create_queryEnv();
  Snapshot snapshot_ = RegisterSnapshot(GetLatestSnapshot());
  Snapshot fixed_ = nullptr;
  Vector<KeptRows*> kept_;
};

// Two columns that say where the row with this alias is stored.
const char* place_sql(const char* alias);
// These two are for a row that begins with those columns.
bool has_place(const RowSet& set, Row row);
void add_place(RowSet& set, Row row);

// Runs `work` as the table's owner and past its row security, as PostgreSQL checks a foreign key.
void as_owner_of(Oid relation, Callback<> work);

}  // namespace zipper
