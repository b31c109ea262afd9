#include "pg/counter.h"

#include "pg/sql.h"

#include <sched.h>

namespace zipper {
namespace {

LOCKTAG lock_of(Oid sequence) {
  LOCKTAG tag{};
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, sequence, 0);
  return tag;
}

int64 last_value(Oid sequence) {
  LOCAL_FCINFO(call, 1);
  InitFunctionCallInfoData(*call, nullptr, 1, InvalidOid, nullptr, nullptr);
  call->args[0] = {ObjectIdGetDatum(sequence), false};
  const Datum last = pg_sequence_last_value(call);
  return call->isnull ? 0 : DatumGetInt64(last);
}

}  // namespace

// One who sleeps on the lock is handed it while still asleep, and all others then queue up behind that one. So it is
// better to try again for a while.
void lock_counter(Oid sequence) {
  constexpr int kTries = 50;
  const LOCKTAG tag = lock_of(sequence);
  for (int tries = 0; tries < kTries; ++tries) {
    if (LockAcquire(&tag, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL) return;
    sched_yield();
  }
  LockAcquire(&tag, ExclusiveLock, false, false);
}

void unlock_counter(Oid sequence) {
  const LOCKTAG tag = lock_of(sequence);
  LockRelease(&tag, ExclusiveLock, false);
}

int64 advance_counter(Oid sequence, int64 least, int64 step) {
  LockRelationOid(sequence, RowExclusiveLock);
  Oid role = InvalidOid;
  int security = 0;
  GetUserIdAndSecContext(&role, &security);
  SetUserIdAndSecContext(relation_owner(sequence), security | SECURITY_LOCAL_USERID_CHANGE);
  lock_counter(sequence);
  const int64 last = last_value(sequence);
  const int64 value = std::max(least, last + step);
  if (value > last) DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(value));
  unlock_counter(sequence);
  SetUserIdAndSecContext(role, security);
  return value;
}

}  // namespace zipper
