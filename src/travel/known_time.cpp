#include "travel/known_time.h"

#include "evidence/gaps.h"
#include "pg/compat_travel.h"
#include "read/transactions.h"
#include "records/home.h"
#include "travel/setting.h"

namespace zipper {
namespace {

// Reading a history's records takes longer than looking a row up. They can change only when a transaction that wrote
// something ends, so until then a history that has passed need not be asked again.
struct Pass {
  Oid history;
  TimestampTz at;
  uint64 ended_transactions;

  bool operator==(const Pass&) const = default;
};
std::array<Pass, 61> passes{};

void require_finished_version(const Table& history, Time at) {
  const Calendar& calendar = history.calendar;
  if (keeps_transactions(history) || at < calendar.wall_clock()) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("history \"%s\" has one version for all of %s, which is the present", history.name, calendar.text(at)),
          errhint("Travel to an earlier time."));
}

// The source may well have been quiet since, so this is no error. Tells whether the stream has reached the time.
bool warn_if_behind(const Table& history, TimestampTz at) {
  Sql sql(relation_owner(internal_relation(kStoreName)));
  const bool is_behind =
      sql.run("SELECT complete_until FROM zipper_internal.stream_store WHERE name = $1 AND complete_until < $2",
              {text_parameter(history.settings.stream), time_parameter(at)}) > 0;
  if (is_behind) {
    ereport(WARNING, errmsg("history \"%s\" is complete only until %s", history.name, sql.text(0, 0)),
            errdetail("It lacks what the source has committed since."),
            errhint("Run zipper stream run %s.", history.settings.stream));
  }
  sql.close();
  return !is_behind;
}

}  // namespace

void require_travel_time(Oid history) {
  const Pass pass{history, travel_time(), compat::ended_transactions()};
  Pass& last = passes[history % passes.size()];
  // The transaction's own writes do not show in that count.
  const bool has_written = TransactionIdIsValid(GetTopTransactionIdIfAny());
  if (last == pass && !has_written) return;

  const Table& table = require_table(history, AccessShareLock);
  const Time at = table.calendar.time_of(pass.at);
  require_complete(table, at);
  require_finished_version(table, at);
  const bool is_reached = table.settings.stream == nullptr || IsInParallelMode() || warn_if_behind(table, pass.at);
  if (is_reached && !has_written) last = pass;
}

}  // namespace zipper
