#include "pg/procedure.h"

#include "pg/attempt.h"
#include "pg/sql.h"

namespace zipper {

void begin_procedure(FunctionCallInfo call, const char* name) {
  const Node* context = call->context;
  if (context == nullptr || !IsA(context, CallContext) || reinterpret_cast<const CallContext*>(context)->atomic) {
    ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION), errmsg("%s cannot run inside a transaction block", name),
            errhint("It commits as it goes. Send the CALL by itself, with autocommit on."));
  }
  SPI_connect_ext(SPI_OPT_NONATOMIC);
  // The caller's transaction has a snapshot already, and so its isolation level is fixed.
  SPI_commit();
}

void end_procedure() { SPI_finish(); }

void in_own_transaction(Callback<> work) {
  CHECK_FOR_INTERRUPTS();
  XactIsoLevel = XACT_READ_COMMITTED;
  PushActiveSnapshot(GetTransactionSnapshot());
  in_context(TopTransactionContext, work);
  PopActiveSnapshot();
  SPI_commit();
}

void without_queueing_writers(Callback<> work) {
  constexpr long kPauseInMicroseconds = 200'000;
  const int level = NewGUCNestLevel();
  set_until_restored("lock_timeout", "50ms");
  while (ErrorData* error = attempt(work)) {
    if (error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE && error->sqlerrcode != ERRCODE_T_R_DEADLOCK_DETECTED)
      ReThrowError(error);
    FreeErrorData(error);
    pg_usleep(kPauseInMicroseconds);
    CHECK_FOR_INTERRUPTS();
  }
  restore_settings(level);
}

}  // namespace zipper
