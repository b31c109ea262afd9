// Rollback and retract: forgetting the observations after a time, or at it.
#include "amend/amend.h"
#include "amend/ranks_and_rejects.h"
#include "apply/bulk.h"
#include "apply/key_extracts.h"
#include "records/ledger.h"
#include "store/references.h"
#include "store/scan.h"
#include "store/version_sorter.h"

namespace zipper {
namespace {

// Forgets the evidence from `first` to `last`, both included. A journal keeps it for an undo.
void forget(const Table& table, Bulk& bulk, Load& load, Time first, Time last) {
  forget_ranks_and_rejects(bulk, first, last);
  if (Recorder* journal = bulk.applier.journal()) {
    sift_evidence(table, first, last, [&](KeyMask mask, Time at, Row key, bool& removed) {
      journal->evidence(mask, at, key, false);
      removed = true;
    });
  } else {
    forget_evidence(table, first, last);
  }
  load.forgets = {first, last};
}

// Call it once the versions are rolled back.
void roll_back_listings(const Table& table, Bulk& bulk, Time to) {
  if (!bulk.evidence.has_extract_from(to + 1)) return;
  bulk.applier.writer().flush();
  RowSorter keys(table, table.key.all(), {}, 0);
  for_each_listed_key(table, to + 1, [&](Row key) {
    keys.start_with_key(key);
    keys.add();
  });
  keys.for_each_key([&](Row key) {
    KeyHistory history = bulk.history(key);
    const Vector<core::Listings> changed = core::roll_back_listings(to, history.listed());
    bulk.applier.store_listings(key, changed, history.listed().stored_from(to), history.values());
  });
  keys.close();
}

int64 count_versions(Bulk& bulk) {
  int64 count = 0;
  scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& /*version*/) { ++count; });
  return count;
}

// The times of observations that lie closest to one time.
struct Nearest {
  Time at;
  Time earlier = kDawn;
  Time later = kNever;
  bool is_observed = false;

  void add(Time time) {
    is_observed = is_observed || time == at;
    if (time < at) earlier = std::max(earlier, time);
    if (time > at) later = std::min(later, time);
  }
};

// For a time at which no version starts or ends.
void notice_if_unobserved(const Table& table, Bulk& bulk, Time at) {
  Nearest nearest{at};
  const auto add = [&](KeyMask /*mask*/, Time time, Row /*key*/, bool& /*removed*/) { nearest.add(time); };
  sift_evidence(table, at, at, add);
  if (nearest.is_observed) return;
  scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) {
    nearest.add(version.period.start);
    nearest.add(version.period.end);
  });
  sift_evidence(table, nearest.earlier, nearest.later, add);
  const Calendar& calendar = table.calendar;
  const bool has_earlier = nearest.earlier != kDawn;
  const bool has_later = nearest.later != kNever;
  const char* one = has_earlier || has_later ? calendar.text(has_earlier ? nearest.earlier : nearest.later) : nullptr;
  ereport(NOTICE, errmsg("table \"%s\" has no observation at %s", table.name, calendar.text(nearest.at)),
          has_earlier && has_later ? errdetail("The nearest are at %s and %s.", one, calendar.text(nearest.later)) : 0,
          has_earlier != has_later ? errdetail("The nearest is at %s.", one) : 0);
}

}  // namespace

void guard_against_emptying(const Table& table, Time to, int64 removed, int64 kept) {
  if (kept > 0 || removed == 0) return;
  ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
          errmsg("a rollback to %s would remove all " INT64_FORMAT " versions of table \"%s\"", table.calendar.text(to),
                 removed, table.name),
          errhint("Check the date. Pass force => true to empty the table."));
}

RollbackCounts roll_back(const Table& table, Time to, bool dry_run, bool force) {
  Load load{.action = "rollback", .times = std::pair{to, to}};
  Bulk bulk(table, load, dry_run);
  bulk.evidence.require_unpruned(to);

  RollbackCounts counts;
  int64 versions = 0;
  VersionSorter touched(bulk.store);
  scan_versions_from(bulk.store, bulk.snapshot, to, [&](const StoredVersion& version) {
    ++versions;
    const core::Fate fate = core::fate_in_rollback(version.period, to);
    if (fate == core::Fate::kKept) return;
    ++(fate == core::Fate::kRemoved ? counts.removed : counts.reopened);
    if (!dry_run || is_referenced(version)) touched.add(fetch_version(table, version));
  });
  if (!force && counts.removed > 0 && versions == counts.removed) {
    guard_against_emptying(table, to, counts.removed, count_versions(bulk) - counts.removed);
  }
  touched.for_each_key([&](std::span<StoredVersion> later) {
    KeyHistory history = bulk.history(later.front().row);
    history.know_versions(later, to);
    history.roll_back(to);
    dry_run ? bulk.applier.preview(history) : bulk.applier.apply(history);
  });
  if (!dry_run) {
    if (to != kNever) roll_back_listings(table, bulk, to);
    if (to != kNever) forget(table, bulk, load, to + 1, kNever);
    load.counts = {.updated = counts.reopened, .deleted = counts.removed};
    record_load(table, load);
  }
  bulk.close();
  return counts;
}

int64 retract(const Table& table, Time at, bool dry_run) {
  Load load{.action = "retract", .times = std::pair{at, at}};
  Bulk bulk(table, load, dry_run);
  // The versions that ended at the time of a prune are gone too, and a retract would need them.
  bulk.evidence.require_unpruned(at + -1);

  // An observation that left no boundary changed nothing, unless the rules of extracts went by it.
  const bool meets_extract = bulk.evidence.has_extract_from(at);
  RowSorter keys(table, table.key.all(), {}, 0);
  KeyFilter wanted;
  const auto add_key = [&](Row key) {
    keys.start_with_key(key);
    keys.add();
    wanted.add(table.key.hash(key));
  };
  bool is_bounded = false;
  scan_versions_from(bulk.store, bulk.snapshot, meets_extract ? kDawn : at, [&](const StoredVersion& version) {
    const bool has_boundary = version.period.start == at || version.period.end == at;
    is_bounded = is_bounded || has_boundary;
    if (has_boundary || meets_extract) add_key(version.row);
  });
  // An extract may have listed the deletion of a key that has no version.
  if (meets_extract) for_each_listed_key(table, at, add_key);
  if (!is_bounded && bulk.evidence.extracts().before(at + 1) != at) notice_if_unobserved(table, bulk, at);
  bulk.evidence.settle(at, &wanted);
  keys.for_each_key([&](Row key) {
    KeyHistory history = bulk.history(key);
    history.consult(bulk.applier.journal_lookup());
    history.retract(at, true);
    if (!history.edits().empty()) ++load.counts.updated;
    dry_run ? bulk.applier.preview(history) : bulk.applier.apply(history);
  });
  keys.close();
  if (!dry_run) {
    forget(table, bulk, load, at, at);
    record_load(table, load);
  }
  bulk.close();
  return load.counts.updated;
}

}  // namespace zipper
