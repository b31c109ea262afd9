// A staging table of change events, as the command fills it: the rows' columns as text, and those of core/event_kind.h.
#pragma once

#include "cdc/event_log.h"
#include "merge/cast.h"
#include "pg/call.h"

namespace zipper {

struct StagedPlace {
  int64 line;
  ItemPointerData tid;
};

struct StagedEvent : LoggedEvent {
  // The staged row, as a value of its table's type.
  Datum staged = 0;
  // Some of its values are the marker for an unavailable one.
  bool lacks_values = false;
  StagedPlace place{};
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
  // Likewise for a row of the table. Without a sequence, it comes before each event.
  Row stored_position(Row row) const;
  int compare_positions(Row left, Row right) const;

  // Visits those of the kinds, or with 0 all, in the order of their lines. If one cannot be read, the merge is to name
  // or reject it. So a scan of all gives it back as it is.
  void scan(uint16 kinds, Callback<const StagedEvent&> visit);

  Datum fetch(StagedPlace place) const;

  // These give a row back. Without `rank`, the staged position stays.
  void give(Datum staged, Row rank, Time at) const;
  void give_deletion(Row key, Row rank, Time at) const;

  bool lacks_values(Datum staged) const;
  // The table's columns whose values it lacks.
  std::span<const int> lacking_columns(Datum staged) const;
  // `staged`, as if it lacked those.
  Datum without(Datum staged, std::span<const int> columns) const;
  // `staged`, with the values that it lacks taken from `lender`.
  Datum fill(Datum staged, Datum lender) const;
  // `ask` sets its last argument for a column whose value is unavailable.
  Datum as_staged(Row row, Callback<const Column&, bool&> ask) const;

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
  const Column* column_of(int from) const;
  bool is_marker(Row staged, int from) const;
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
