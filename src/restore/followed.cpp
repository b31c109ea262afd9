#include "catalog/rights.h"
#include "evidence/evidence.h"
#include "journal/named_writes.h"
#include "restore/restore.h"
#include "restore/swaps.h"

namespace zipper {
namespace {

// The table may well have had rows before its history began, and the restore would delete them.
void require_followed_at(const Table& history, const Ledger& ledger, Time at) {
  bool was_followed =
      std::ranges::any_of(ledger.loads(), [&](const Load* load) { return load->times && load->times->first <= at; });
  if (!was_followed) {
    Sql sql;
    was_followed = sql.run(psprintf("SELECT FROM %s WHERE %s <= $1 LIMIT 1", qualified_name(history.oid),
                                    quote_identifier(history.settings.start_column)),
                           {{history.calendar.type(), history.calendar.to_datum(at)}}) > 0;
    sql.close();
  }
  if (was_followed) return;
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("table \"%s\" was not yet followed at %s", get_rel_name(history.follows), history.calendar.text(at)),
      errhint("The first_date of zipper_status on \"%s\" is the earliest time that it can go back to.", history.name));
}

// A key that was erased and written again looks as if it had been inserted then.
void warn_of_erased_keys(const Table& history, const Ledger& ledger, Time at) {
  const TimestampTz since = history.calendar.to_result(at);
  const bool was_erased = std::ranges::any_of(
      ledger.loads(), [&](const Load* load) { return load->is("erase") && load->started_at >= since; });
  if (!was_erased) return;
  ereport(WARNING, errmsg("the restore may delete rows of \"%s\" whose past was erased", get_rel_name(history.follows)),
          errdetail("A row that was written after its erase counts as inserted then."),
          errhint("zipper_changes lists what was deleted, and zipper_restore with a key brings it back."));
}

}  // namespace

Counts restore_followed(const Table& history, Time at, Row key, bool dry_run) {
  Load load{.action = "restore", .times = std::pair{at, at}};
  Evidence evidence(history);
  evidence.require_unpruned(at);
  evidence.close();
  const Ledger ledger(history, SnapshotSelf);
  require_followed_at(history, ledger, at);

  const RestoreStatements statements(history, at, key);
  const Counts expected = statements.count();
  if (expected.deleted > 0) {
    require_rights(history.follows, ACL_DELETE);
    warn_of_erased_keys(history, ledger, at);
  }
  if (dry_run) return expected;
  begin_named_writes(history, load);
  const auto write = [&] { load.counts = statements.write(expected); };
  if (expected.updated > 1) {
    write_with_swaps(history, statements, write);
  } else {
    write();
  }
  end_named_writes(history);
  record_load(history, load);
  return load.counts;
}

}  // namespace zipper
