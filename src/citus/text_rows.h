// Values pass between the coordinator and a shard as text, in the form that all sessions read alike.
#pragma once

#include "pg/sql.h"

#include "catalog/row.h"

namespace zipper {

// As a text[].
Datum write_texts(std::span<const Parameter> values);
// Refuses (22023) an array that has another number of values.
Row read_texts(Datum texts, std::span<const Oid> types);
// Each is of type text.
Vector<Parameter> as_parameters(Datum texts);

// Adds a value to a line of COPY's text format, and `ending` after it. nullptr stands for NULL.
void append_copy_value(StringInfo line, const char* value, char ending);
// Runs COPY FROM on such lines, for these columns or for all. The caller has checked the rights.
void copy_lines(Oid relation, const Names& columns, const char* lines);

}  // namespace zipper
