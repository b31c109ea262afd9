#include "undo/undo_plan.h"

#include "core/undo.h"
#include "journal/pending.h"
#include "records/ledger.h"

namespace zipper {
namespace {

// Stands for the new undo.
constexpr int64 kThisUndo = -1;

void require_undoable(const Table& table, const JournalLoad& load, int64 undone_by) {
  if (undone_by != 0) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("load " INT64_FORMAT " of table \"%s\" is already undone", load.id, table.name),
            errhint("To bring it back, undo load " INT64_FORMAT ".", undone_by));
  }
  for (const char* action : {"prune", "erase", "alter", "attach", "detach"}) {
    if (!load.is(action)) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("load " INT64_FORMAT " of table \"%s\" cannot be undone, as its action is %s", load.id, table.name,
                   action));
  }
}

void require_unpruned(const Table& table, int64 target, std::span<const ListedLoad> loads) {
  Time from = kNever;
  for (const ListedLoad& each : loads) {
    const JournalLoad& load = each.load;
    if (load.is("prune") && from <= load.reach)
      refuse_for_later(table, target, load, "It removed versions of that time.");
    from = std::min(from, load.is("prune") ? kNever : load.first_at);
  }
}

// Refuses the loads that would be played again, but would not do what they did.
void require_replayable(const Table& table, int64 target, std::span<const ListedLoad> loads) {
  const char* uncompared = uncompared_of(table);
  const char* ranking = ranking_of(table);
  for (const ListedLoad& each : loads) {
    const JournalLoad& load = each.load;
    if (!each.counts) continue;
    if (!same_words(load.uncompared, uncompared)) {
      refuse_for_later(table, target, load, "It ran with other ignore or overwrite columns than the table has now.");
    }
    if (!same_words(load.ranked_by, ranking)) {
      refuse_for_later(table, target, load, "It ran with another sequence than the table has now.");
    }
    if (load.lacks_inputs && ranking != nullptr) {
      refuse_for_later(table, target, load,
                       "It was journaled by release 0.2.0, which kept no row that lost by its rank.");
    }
  }
}

// The ranks that a load replaced mean nothing under another sequence.
void require_same_ranks(const Table& table, int64 target, std::span<const ListedLoad> loads) {
  const char* ranking = ranking_of(table);
  for (const ListedLoad& each : loads) {
    if (ranking == nullptr || each.load.ranked_by == nullptr || same_words(ranking, each.load.ranked_by)) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot undo load " INT64_FORMAT " of table \"%s\", whose sequence has changed since", target,
                   table.name));
  }
}

}  // namespace

UndoPlan plan_undo(const Table& table, Snapshot snapshot, int64 target, int64 undo) {
  core::Undos before;
  core::Undos after;
  after.take(kThisUndo, target);
  Vector<ListedLoad> loads;
  int64 root = target;
  bool has_target = false;
  LoadsBackward journal(table, snapshot);
  while (after.unmatched() != 0) {
    const JournalLoad& load = journal.next();
    if (load.is(kStartAction) && !has_target) refuse_missing_load(table, target, load);
    if (load.is(kStartAction)) break;
    if (load.id == undo) continue;
    const int64 undone_by = before.take(load.id, load.undoes);
    if (load.id == target) require_undoable(table, load, undone_by);
    has_target = has_target || load.id == target;
    if (load.id == root && load.undoes != 0) root = load.undoes;
    loads.push_back(listed_load(load, after.take(load.id, load.undoes) != 0));
  }
  journal.close();
  std::ranges::reverse(loads);
  const auto find = [&](int64 id) {
    return std::ranges::find(loads, id, [](const ListedLoad& each) { return each.load.id; });
  };

  // The latest load needs only to be wound back.
  if (loads.back().load.id == target) {
    require_same_ranks(table, target, {&loads.back(), 1});
    return {{&loads.back(), 1}, &loads.back(), loads.back().load.first_at};
  }
  if (after.unmatched() != 0) {
    refuse_for_later(table, target, find(after.unmatched())->load,
                     "The load that it undid is no longer in the journal.");
  }
  require_unpruned(table, target, loads);
  require_replayable(table, target, loads);
  require_same_ranks(table, target, loads);
  Time from = kNever;
  for (const ListedLoad& each : loads) from = std::min(from, each.load.first_at);
  return {loads, find(root), from, places_of_forgetting(loads)};
}

void refuse_for_later(const Table& table, int64 target, const JournalLoad& later, const char* detail) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("cannot undo load " INT64_FORMAT " of table \"%s\" because of load " INT64_FORMAT " (%s)", target,
                 table.name, later.id, later.action),
          errdetail("%s", detail), errhint("Undo that load first if it can be undone, or load the right rows again."));
}

}  // namespace zipper
