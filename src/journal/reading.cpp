#include "journal/reading.h"

#include "core/undo.h"
#include "journal/first_load.h"
#include "journal/past.h"
#include "journal/pending.h"
#include "pg/attempt.h"
#include "store/reader.h"

namespace zipper {
namespace {

struct Undone {
  int64 load;
  int64 by;
};

// Sorted by load.
Vector<Undone> list_undone(const Table& table, Snapshot snapshot) {
  Vector<Undone> undone;
  core::Undos undos;
  LoadsBackward loads(table, snapshot);
  for (const JournalLoad* load = &loads.next(); !load->is(kStartAction); load = &loads.next()) {
    if (const int64 by = undos.take(load->id, load->undoes)) undone.push_back({load->id, by});
  }
  loads.close();
  std::ranges::sort(undone, {}, &Undone::load);
  return undone;
}

// The loads of this transaction have no seq yet. They come last, by their ids.
bool is_no_later(const JournalLoad& each, int64 load, int64 seq) {
  return each.seq != 0 ? seq == 0 || each.seq <= seq : seq == 0 && each.id <= load;
}

[[noreturn]] void refuse_before_start(const Table& table, const KnownPoint& point, const JournalLoad& start) {
  if (point.load) refuse_missing_load(table, *point.load, start);
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the journal of table \"%s\" does not reach back to that time", table.name),
          errdetail("It starts at %s.", timestamptz_to_str(start.committed_at)));
}

// Orders the loads of one table without reading them all.
class CommitOrder {
 public:
  struct Place {
    int64 order;
    TimestampTz committed_at;
  };

  CommitOrder(const Table& table, Snapshot snapshot)
      : table_(table), snapshot_(snapshot), own_(pending_loads(table.oid)) {}

  // A load's seq is drawn soon after its id. Those of this transaction come last.
  std::optional<Place> find(int64 id) const {
    const JournalLoad* own = std::ranges::find(own_, id, &JournalLoad::id);
    if (own != own_.end()) return Place{PG_INT64_MAX - (own_.end() - own), DT_NOEND};
    if (id <= 0) return std::nullopt;
    LoadScan loads(table_, snapshot_, id - 1);
    const JournalLoad* load = loads.next();
    while (load != nullptr && (load->id != id || load->is(kStartAction))) load = loads.next();
    const std::optional<Place> place =
        load != nullptr ? std::optional(Place{load->seq, load->committed_at}) : std::nullopt;
    loads.close();
    return place;
  }

  // A restore may have left a provisional start before the real one.
  JournalLoad start() const {
    JournalLoad start{.action = kStartAction};
    LoadScan loads(table_, snapshot_);
    for (const JournalLoad* load = loads.next(); load != nullptr && load->is(kStartAction); load = loads.next())
      start = {.id = load->id, .action = kStartAction, .seq = load->seq, .committed_at = load->committed_at};
    loads.close();
    if (start.seq == 0) refuse_lost_journal(table_);
    return start;
  }

 private:
  const Table& table_;
  Snapshot snapshot_;
  Vector<JournalLoad> own_;
};

bool has_partition_for(const Table& table, Row key) {
  const auto route = [&] {
    Store store(table, AccessShareLock);
    store.route_current(key);
    store.close();
  };
  return get_rel_relkind(table.oid) != RELKIND_PARTITIONED_TABLE || refusal_of(route) == nullptr;
}

Entry clone_edit(const Table& table, Entry edit) {
  for (Row* row : {&edit.before, &edit.after}) {
    if (*row) *row = table.clone(*row);
  }
  if (edit.changes != nullptr) edit.changes = make<Correction>(edit.changes->clone(table));
  return edit;
}

}  // namespace

void list_journal(const Table& table, const ResultRows& result) {
  Snapshot snapshot = GetActiveSnapshot();
  const Vector<Undone> undone = list_undone(table, snapshot);
  const int64 unsettled = first_unsettled(table, snapshot, 0);
  MemoryContext scratch = make_context();
  const auto add = [&](const JournalLoad& load) {
    const Undone* found = std::ranges::lower_bound(undone, load.id, {}, &Undone::load);
    in_scratch(scratch, [&] {
      result.add({bigint_value(load.id),
                  {Int64GetDatum(load.seq), load.seq == 0 || load.seq > unsettled},
                  text_value(load.action),
                  {TimestampTzGetDatum(load.committed_at), load.seq == 0},
                  text_value(load.role),
                  text_value(load.actor),
                  text_value(load.note),
                  bigint_value(load.edits.added),
                  bigint_value(load.edits.changed),
                  bigint_value(load.edits.removed),
                  found != undone.end() && found->load == load.id ? bigint_value(found->by) : kNull});
    });
  };
  LoadScan loads(table, snapshot);
  while (const JournalLoad* load = loads.next()) {
    if (!load->is(kStartAction)) add(*load);
  }
  loads.close();
  std::ranges::for_each(pending_loads(table.oid), add);
}

void list_known(const Table& table, const KnownPoint& point, Callback<Row> visit) {
  const auto& [at, load, seq] = point;
  Past past(table, GetActiveSnapshot());
  LoadsBackward loads(table, GetActiveSnapshot());
  for (const JournalLoad* each = &loads.next(); !at || each->committed_at > *at; each = &loads.next()) {
    if (load && seq && is_no_later(*each, *load, *seq)) break;
    if (each->is(kStartAction)) refuse_before_start(table, point, *each);
    if (each->id == load) break;
    // Of a load from before the table was distributed, only one shard has the counts.
    if (each->feeds() || table.shard_id != 0) past.take_back(each->id);
  }
  loads.close();
  const auto give = [&](Row row) {
    if (!past.first_load()) visit(row);
  };
  past.for_each_version(give, [](Past::Position /*position*/, const Entry& /*edit*/) {});
}

void list_known_of_key(const Table& table, const KnownPoint& point, Row key, Callback<Row> visit) {
  Snapshot snapshot = GetActiveSnapshot();
  const CommitOrder commits(table, snapshot);
  const JournalLoad start = commits.start();
  const std::optional<CommitOrder::Place> asked = point.load ? commits.find(*point.load) : std::nullopt;
  if (point.at ? *point.at < start.committed_at : !asked) refuse_before_start(table, point, start);
  const auto is_later = [&](const std::optional<CommitOrder::Place>& place) {
    return place && (asked ? place->order > asked->order : place->committed_at > point.at);
  };
  if (table.key.null_column(key) != nullptr) return;
  if (!has_partition_for(table, key)) return list_known(table, point, visit);

  struct Edit {
    int64 order;
    int64 number;
    Entry entry;
  };
  Vector<Edit> edits;
  MemoryContext context = CurrentMemoryContext;
  StepReader steps(table, snapshot);
  steps.allow_lost_rows();
  steps.skip_implied_steps();
  std::pair<int64, std::optional<CommitOrder::Place>> last;
  steps.read_key(key, PG_INT64_MIN, [&](int64 load, const JournalStep& step) {
    for (const Entry& entry : step.entries) {
      if (!entry.is_edit()) continue;
      if (last.first != load) last = {load, commits.find(load)};
      if (is_later(last.second))
        in_context(context, [&] {
          edits.push_back({last.second->order, std::ssize(edits), clone_edit(table, entry)});
        });
    }
  });
  const bool was_empty = steps.pattern() != nullptr && is_later(commits.find(steps.pattern()->load()));
  steps.close();
  if (was_empty) return;

  KeyPast past(table);
  Store store(table, AccessShareLock);
  for (const StoredVersion& version : read_versions(store, key, kDawn, snapshot)) past.add(version.row);
  store.close();
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair{-edit.order, -edit.number}; });
  for (Edit& edit : edits) {
    if (!past.take_back(edit.entry)) refuse_untraced(table, key);
  }
  for (const KeyPast::Version& version : past.versions()) {
    if (version.is_lost) refuse_lost_value(table);
    visit(version.row);
  }
}

}  // namespace zipper
