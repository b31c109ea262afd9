// The time at which a transaction writes followed histories, and in whose name.
//
// A transaction's time is drawn as it commits. If it needs its versions earlier, they get a provisional time, and move
// at the commit. Drawn times are even microseconds and provisional ones odd, so a version that lies at a provisional
// time cannot be mistaken for that of another transaction.
#pragma once

#include "pg/postgres.h"

namespace zipper {

struct Stamp {
  TimestampTz time = 0;
  // A time that the transaction drew before, and had to give up.
  TimestampTz abandoned = DT_NOBEGIN;
  // Set to the latest time of a key that already has a later one than `time`.
  TimestampTz overtaken = DT_NOBEGIN;
  // The versions are written as by this command, so each snapshot that shows a change also shows its version.
  CommandId command = InvalidCommandId;
  const char* actor = nullptr;
  const char* note = nullptr;
};

// Not after now(), so that a read as of now() shows the transaction's own changes.
inline TimestampTz provisional_time() { return (GetCurrentTransactionStartTimestamp() - 1) | 1; }

// Called for each table that is about to be read or written below SQL, which may be a history with queued changes.
inline void (*before_opening_store)(Oid table) = nullptr;

}  // namespace zipper
