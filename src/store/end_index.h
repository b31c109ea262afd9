// The index on the end column alone, with which a job on the recent past need not read all of a deep history.
//
// It costs each closed version one more entry, which neither a shallow history nor small increments would repay. So a
// leaf gets it from a merge of the whole table, which blocks writers anyway, once most of its versions are closed.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The setting zipper.end_index.
void define_end_index_setting();

// For the end of a merge that has written, with its Store closed. It leaves for a later one what it cannot do now.
// A merge that has not scanned the table gives the number of its rows, and counts if that is one for each key.
void add_end_indexes(const Table& table, std::optional<int64> rows);
// Gives a followed table's history an index on the end and the start, unless it has one. What changed after a time is
// then two ranges of it: the versions that ended later, and the current ones that started later.
void add_time_index(const Table& history);
// Only those on the end alone that zipper made. The caller owns the table.
void drop_end_indexes(const Table& table);

}  // namespace zipper
