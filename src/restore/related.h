// Finds the rows that referred to one row at a past time, through all levels of foreign keys.
#pragma once

#include "restore/target.h"

namespace zipper {

// Starts from the keys of the first target, and adds a target for each other followed table that it has to search.
// Returns the keys that it found for each target.
Vector<KeptRows*> find_related(Workspace& workspace, Vector<Target>& targets, const KeptRows& keys);

}  // namespace zipper
