// Prune and erase: removing versions for good.
#include "amend/amend.h"
#include "amend/ranks_and_rejects.h"
#include "amend/rejected.h"
#include "apply/bulk.h"
#include "apply/stamping.h"
#include "catalog/key_json.h"
#include "evidence/gaps.h"
#include "journal/forgetting.h"
#include "records/ledger.h"
#include "records/upkeep.h"
#include "rejects/upkeep.h"
#include "store/references.h"

namespace zipper {
namespace {

// This is no error, as a row that others refer to can only be blanked, and its past must still go.
void warn_of_living_row(const Table& table, std::span<const StoredVersion> versions) {
  const bool is_streamed = table.settings.stream != nullptr;
  if ((!is_streamed && !OidIsValid(table.follows)) || versions.empty() || !versions.back().period.is_open()) return;
  ereport(
      WARNING,
      errmsg("the row of that key is still in %s",
             is_streamed ? "the stream's source" : psprintf("table \"%s\"", get_rel_name(table.follows))),
      errdetail("History \"%s\" lacks it after an erase, and gets it back when the row is next written.", table.name),
      errhint("To be rid of its values, delete the row, and then erase the key."));
}

}  // namespace

void begin_prune(const Table& table, Time before) {
  mark_pruned(table, {before, before});
  prune_journal(table, before);
}

void end_prune(Bulk& bulk, Time before) {
  prune_ranks_and_rejects(bulk, before);
  prune_rejected(bulk.store.table(), before);
  prune_records(bulk.store.table(), RecordKind::kListing, before);
  if (before != kDawn) forget_evidence(bulk.store.table(), kDawn, before + -1);
}

int64 prune(const Table& table, Time before, bool dry_run) {
  table.calendar.require_writable(before);
  if (table.has_horizon() && before > table.calendar.clock()) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("cannot prune until %s, which is after the clock", table.calendar.text(before)),
            errdetail("That would remove versions that are in force."));
  }
  Load load{.action = "prune", .times = std::pair{before, before}};
  // It may start the journal anew, and so comes before this load begins.
  if (!dry_run) prune_journal(table, before);
  Bulk bulk(table, load, dry_run);
  if (!dry_run) mark_pruned(table, {before, before});
  scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) {
    // A version that this transaction has closed lasts until its commit.
    if (version.period.end > before || ends_provisionally(table, version)) return;
    ++load.counts.deleted;
    if (!dry_run) bulk.applier.remove(fetch_version(table, version));
    if (dry_run && is_referenced(version)) preview_references(table, fetch_version(table, version), {}, {});
  });
  if (!dry_run) {
    end_prune(bulk, before);
    record_load(table, load);
  }
  bulk.close();
  return load.counts.deleted;
}

int64 erase(const Table& table, Datum key_as_jsonb, bool dry_run, bool tell_feed) {
  const Row key = parse_key(table, key_as_jsonb);
  Load load{.action = "erase"};
  Bulk bulk(table, load, dry_run);
  const Vector<StoredVersion> versions = read_versions(bulk.store, key, kDawn, bulk.snapshot);
  load.counts.deleted = std::ssize(versions);
  warn_of_living_row(table, versions);
  if (dry_run) {
    for (const StoredVersion& version : versions) preview_references(table, version, {}, {});
  } else {
    for (const StoredVersion& version : versions) {
      CHECK_FOR_INTERRUPTS();
      bulk.applier.remove(version);
    }

    erase_rejected(table, key);
    erase_keyless_rejects(table, key);
    const bool was_journaled = erase_records(table, key);
    if (table.settings.journal && (was_journaled || !versions.empty())) {
      // A reader of the feed knows the key as the table spelled it.
      const Row spelled = versions.empty() ? key : versions.back().row;
      bulk.applier.journal()->erased(tell_feed ? spelled : Row{});
    }
    record_load(table, load);
  }
  bulk.close();
  return load.counts.deleted;
}

}  // namespace zipper
