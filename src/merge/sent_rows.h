// The rows of a source that the client sends while the merge runs, as core/value_forms.h describes. The source's table
// stays empty, and only gives the columns. This spares a first load from writing all its rows twice, and lets the
// command read its file meanwhile.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Has the transaction's next merge into the table take its rows that way. False if the table has pages, or cannot.
bool expect_sent_rows(const Table& table);
// Whether this is that merge. It is true only once.
bool take_sent_rows(const Table& table);

// `wanted` has some of the source's columns, which make the rows that are visited. A row lasts for its visit.
void receive_rows(Oid source, TupleDesc wanted, Callback<Row> visit);

}  // namespace zipper
