// The statement that fired a row trigger, of which PostgreSQL tells a trigger nothing.
#pragma once

#include "store/store.h"

namespace zipper {

struct Caller {
  EState* estate = nullptr;
  ResultRelInfo* result = nullptr;
  // The table or partition that the statement names, and the role whose policies count: InvalidOid for the caller.
  Relation target = nullptr;
  Oid role = InvalidOid;
  // CMD_UNKNOWN for COPY and logical replication.
  CmdType operation = CMD_UNKNOWN;
  OnConflictAction on_conflict = ONCONFLICT_NONE;
  // Whether ON CONFLICT names an index on the start column, as the primary key is where open ends are NULL.
  bool conflicts_on_start = false;
  // False for a row that the executor has already counted, and that zipper must write itself.
  bool writes_row = true;
  // The kinds of write for which the query, in any of its parts, fires the tracked table's statement triggers.
  std::array<bool, CMD_DELETE + 1> announces{};
};

// Whether the executor runs the query of a foreign key's action. One that a trigger runs within that is none.
bool is_foreign_key_action(const EState& estate);
// Likewise for a query that is yet to be planned.
bool is_foreign_key_action(const char* query_text);

// For these two, `context` is the memory context in which the trigger or its condition was called. nullptr if no
// executor did that.
EState* executor_above(MemoryContext context);
Caller find_caller(const TriggerData& call, MemoryContext context, const Store& store);

}  // namespace zipper
