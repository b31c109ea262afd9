// The snapshot that an adopted history counts as. It is evidence like any other, under kAdoptionMark.
#pragma once

#include "catalog/table.h"

namespace zipper {

// kDawn if there is none.
Time adoption_time(const Table& table);

// Puts a snapshot at `at` in the place of any earlier one. kDawn makes none.
void record_adoption(const Table& table, Time at);

}  // namespace zipper
