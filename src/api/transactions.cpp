// zipper_transactions and zipper_transaction.
#include "read/transactions.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_transactions) {
  Arguments arguments(fcinfo);
  const TimestampTz from = arguments.time("from_date");
  const TimestampTz to = arguments.optional_time().value_or(DT_NOEND);
  if (from > to) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("from_date must not be later than to_date"));
  }
  list_transactions(from, to, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_transaction) {
  const TimestampTz at = Arguments(fcinfo).time("at");
  if (TIMESTAMP_NOT_FINITE(at) || at == MIN_TIMESTAMP) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("at must be the time of a transaction"));
  }
  list_transaction(at, ResultRows(fcinfo));
  PG_RETURN_VOID();
}
