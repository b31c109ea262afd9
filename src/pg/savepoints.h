// Keeps a transaction with many savepoints from holding 8 kB for each until it ends.
//
// For any statement-level trigger, such as zipper's, PostgreSQL allocates in the subtransaction's memory context, and
// frees that when the statement ends. But it drops a released subtransaction's context only if that was never used.
#pragma once

namespace zipper {

// For when a subtransaction commits. If all that was allocated in its context has been freed, marks it as unused.
void reset_idle_transaction_memory();

}  // namespace zipper
