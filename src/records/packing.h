// The type zipper_internal.batch: a set of records as one value.
//
// It holds each value as a table does, so whatever PostgreSQL changes without rewriting a table, such as an enum's
// label or a composite type's attributes, changes here too.
#pragma once

#include "records/record_set.h"

namespace zipper {

// Of the records with these numbers, in this order.
Datum pack(const RecordSet& records, std::span<const uint32> chosen);
Datum pack(const RecordSet& records);

// The values lie in `batch`, which must last as long as they are used.
RecordSet& unpack(Datum batch);

// How many bytes each of the series' values takes, if they are passed by value.
int packed_width(const Series& series, std::span<const uint32> chosen);

// 0 to count - 1.
std::span<uint32> all_of(std::size_t count);

}  // namespace zipper
