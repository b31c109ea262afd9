// A tracked table: its settings, resolved against its columns.
#pragma once

#include "catalog/calendar.h"
#include "catalog/key.h"
#include "catalog/settings.h"
#include "catalog/stamp.h"

namespace zipper {

inline constexpr int kNoColumn = -1;

struct Table {
  // Refuses settings that do not fit the relation.
  Table(Relation relation, const Settings& settings);

  Oid oid;
  const char* name;
  Settings settings;
  TupleDesc descriptor;  // in which only a validated NOT NULL counts
  Calendar calendar;
  Key key;

  Vector<Column> columns;  // all, dropped ones too, so that an index into it is the attribute number less one
  Vector<Column> compared;
  Vector<Column> ignored;
  Vector<Column> overwritten;
  Vector<Column> surrogates;
  Vector<Column> sequence;  // in order of weight
  Vector<Column> audit;     // none, or in the order of kAuditColumns
  int start_column = kNoColumn;
  int end_column = kNoColumn;
  int current_column = kNoColumn;
  // The table whose history this is, if zipper_follow made it so.
  Oid follows = InvalidOid;
  // Set only in the copy through which the source's changes are written. Such writes neither keep nor heed evidence.
  Stamp* stamp = nullptr;
  // Citus's id, if this is a shard of a distributed table.
  int64 shard_id = 0;

  int width() const { return descriptor->natts; }
  const FormData_pg_attribute& attribute(int column) const { return *TupleDescAttr(descriptor, column); }
  const Column* find_column(const char* column_name) const;

  // A row of its own that shares the values, and one that owns them too.
  Row copy(Row row) const;
  Row clone(Row row) const;

  // A version without a start is in force at no time.
  Period period(Row row) const {
    const Time end = calendar.read_end(row.values[end_column], row.nulls[end_column]);
    return {row.nulls[start_column] ? end : calendar.from_datum(row.values[start_column]), end};
  }
  // What starts or ends after this time is scheduled, and no undated write touches it.
  Time present() const {
    if (has_horizon()) return calendar.clock();
    return settings.scheduled ? calendar.tomorrow() : kNever + -1;
  }
  bool has_horizon() const { return settings.horizon != nullptr; }
  // Whether it is the version that an undated write replaces.
  bool is_current(Period period) const { return period.contains(present()); }
  // False for a current version that is marked with another open end than the table's.
  bool has_own_end(Row row) const {
    const NullableDatum end = calendar.write_end(period(row).end);
    return end.isnull == row.nulls[end_column] &&
           (end.isnull || columns[end_column].same(end.value, row.values[end_column]));
  }
  // Sets the flag too.
  void set_period(Row row, Period period) const;
  // Refuses (23502) a NULL in the key.
  void require_key(Row row) const;
};

// The index of a column by name, or kNoColumn.
int find_column(TupleDesc descriptor, const char* name);
// Refuses (42703) a name that the relation lacks.
int require_column(Relation relation, const char* name);
// Identity and serial columns.
bool is_surrogate(Relation relation, int column);

// The table, or nullptr if the relation itself is not tracked. Valid until the transaction ends.
const Table* find_table(Relation relation);
// Likewise by its OID, and nullptr if it is gone. The lock is kept until the transaction ends.
const Table* find_table(Oid relation, LOCKMODE lock);
// The same, but it keeps no lock.
const Table* peek_table(Oid relation);
// Like find_table(), for a relation that may be a partition of a tracked table.
const Table* find_table_above(Relation relation);
// Locks the relation until the transaction ends, and refuses (55000) one that is not tracked.
const Table& require_table(Oid relation, LOCKMODE lock);
// For what a plain SELECT or a view calls. Unlike require_table(), it also takes the parent of postgres_fdw shards.
const Table& require_readable_table(Oid relation, LOCKMODE lock);

}  // namespace zipper
