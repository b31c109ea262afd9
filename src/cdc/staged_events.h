// A staging table of change events, as the command fills it: the rows' columns as text, and those of core/event_kind.h.
#pragma once

#include "cdc/event_log.h"
#include "merge/cast.h"
#include "pg/call.h"

namespace zipper {

struct StagedEvent : LoggedEvent {
  // The staged row, as a value of its table's type.
  Datum staged = 0;
  // Some of its values are the marker for an unavailable one.
  bool lacks_values = false;
};

// An event's row has one more value after the table's own: its position, if the table has no sequence.
class StagedEvents {
 public:
  // `result` has the staging table's row type. Refuses (22023) a table that is not of that form.
  StagedEvents(const Table& table, Oid relation, const char* marker, FunctionCallInfo result);

  Oid row_type() const { return descriptor_->tdtypeid; }
  bool has_marker() const { return marker_ != 0; }
  // A copy with its key and position, in that context.
  LoggedEvent keep(const LoggedEvent& event, MemoryContext context) const;
  int compare_positions(Row left, Row right) const;

  // Visits those of the kinds, or with 0 all, in the order of their lines. If one cannot be read, the merge is to name
  // or reject it. So a scan of all gives it back as it is.
  void scan(uint16 kinds, Callback<const StagedEvent&> visit);

  // These give a row back. Without `key` or `rank`, the staged text of those stays.
  void give(Datum staged, Row key, Row rank, Time at) const;
  void give_deletion(Row key, Row rank, Time at) const;
  // `staged`, with the values that it lacks taken from `lender`.
  Datum fill(Datum staged, Datum lender) const;
  Datum as_staged(Row version) const;

 private:
  struct Bound {
    int from;
    int to;
    Cast cast;
    Oid output;
  };

  Row make_event_row() const { return make_row(table_.width() + 1); }
  int require(const char* name, Oid type) const;
  Bound bind(const char* name, Oid type, int32 modifier, int to);
  std::optional<StagedEvent> read(Datum staged) const;
  Row unpack(Datum staged) const;
  NullableDatum spell(const Bound& bound, Row row) const;
  void give(Row staged, Row key, Row rank, Time at) const;

  const Table& table_;
  Oid relation_;
  TupleDesc descriptor_;
  Datum marker_;
  ReturnSetInfo* result_;
  // The calling statement's, which may be deleting the staged rows.
  Snapshot snapshot_ = GetActiveSnapshot();
  ExprContext* casts_ = CreateStandaloneExprContext();
  int time_;
  int deletes_;
  int kind_;
  Vector<Bound> keys_;
  Vector<Bound> positions_;
  Vector<int> values_;
};

}  // namespace zipper
