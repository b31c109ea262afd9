// What the journal keeps of a write's inputs for one key, so that an undo of another load can play them again.
//
// Most inputs are shown by the versions: just after the write, their values are in force at their time. Such an input
// is journaled as its time alone, and an unchanged row of a snapshot not at all. journal/entry.h lists what is added
// for the others.
#pragma once

#include "apply/key_history.h"

namespace zipper {

class Recorder;

// Call it once the history's plan is complete. `source_gaps` are the columns that all rows of the load leave out.
void journal_inputs(const Table& table, const KeyHistory& history, const Gap* source_gaps, Recorder& journal);

}  // namespace zipper
