// Work in a subtransaction, whose failure need not end the transaction.
#pragma once

#include "pg/memory.h"

namespace zipper {

// Undoes the work if it fails, and returns the error.
ErrorData* attempt(Callback<> work);

// The same for work that can be done without: only a lack of memory or disk is returned, and other errors are raised.
ErrorData* attempt_if_there_is_room(Callback<> work);

// The same for work that its tables, their data or the caller's rights may not allow. Returns the message of such an
// error, and raises any other, such as a cancel or a deadlock.
const char* refusal_of(Callback<> work);

// Runs `work` on 0 to count - 1, and passes over each number on which it fails. It must write nothing. A cancel, a lack
// of resources and the like are raised.
void attempt_each(std::size_t count, Callback<std::size_t> work);

// Runs `work` in a subtransaction that is then rolled back. What it allocates stays.
void run_and_undo(Callback<> work);

// Whether `work` runs without an error about data, names, types or the state of an object. What it does is undone.
bool succeeds(Callback<> work);

}  // namespace zipper
