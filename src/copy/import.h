// The quick way of "zipper import". It takes only a history that needs no judgement, and leaves any other to the
// command's own statements, which name what is wrong or mend it.
#pragma once

#include "catalog/table.h"

namespace zipper {

struct Imported {
  int64 versions = 0;
  int64 current = 0;
  // The latest start or end.
  Time latest = kDawn;
};

// Stores the rows of `source` in the empty table just as they are, and journals them as plain writes. The source has
// some of the table's columns; its current versions have no end, and its flag is a boolean. Without `keeps_gaps`, ends
// that may fall one tick short of the next start need judgement too. Where the result is empty, nothing has changed.
std::optional<Imported> import_versions(Oid relation, Oid source, bool keeps_gaps);

}  // namespace zipper
