// How keys changed. Each function gives rows with the columns of its SQL namesake.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

// The net change from one time to another, which may be the earlier one.
void list_diff(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result);
// Each change after `from`, up to and including `to`.
void list_changes(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result);

// Hands over the rows of list_changes(): at, change, key, columns, old and new.
void read_changes(const Table& table, Time from, Time to, Callback<Row> each);

// The FROM and WHERE of a query of the changes after $1, up to and including $2. Both are of the period columns' type.
// Each row has the version that went, as o, and the one that came, as n. A missing one is all NULL.
const char* changes_between_sql(const Table& table);
// The time of such a row, in the period columns' type.
const char* change_time_sql(const Table& table);

// A query with the columns of read_changes(), but no time. It compares two queries, which each give whole versions of
// different keys.
const char* differences_sql(const Table& table, const char* old_rows, const char* new_rows);

}  // namespace zipper
