#include "journal/reading.h"

#include "catalog/key_json.h"
#include "catalog/row_json.h"
#include "core/undo.h"
#include "journal/past.h"
#include "journal/pending.h"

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

class Feed {
 public:
  Feed(const Table& table, const ResultRows& result) : table_(table), result_(result), key_(table), row_(table) {}

  // Gives the versions at the journal's start, or after the last erase that the feed cannot tell of. Returns that one's
  // seq.
  int64 add_start() {
    Past past(table_, snapshot_);
    LoadsBackward loads(table_, snapshot_);
    const JournalLoad* load = &loads.next();
    for (; !load->is(kStartAction) && !is_untold_erase(*load); load = &loads.next()) past.take_back(load->id);
    const int64 seq = load->seq;
    loads.close();
    past.for_each_version([&](Row row) { add(seq, kNull, row, {Entry::Kind::kInsert, {}, {}, row}); });
    return seq;
  }

  void add_loads(int64 after) {
    const int64 unsettled = first_unsettled(table_, snapshot_, after);
    StepReader steps(table_, snapshot_);
    LoadScan loads(table_, snapshot_, after);
    for (const JournalLoad* load = loads.next(); load != nullptr && load->seq < unsettled; load = loads.next()) {
      if (load->is(kStartAction) || is_untold_erase(*load)) refuse_gone(after);
      if (!load->feeds()) continue;
      steps.read(load->id, [&](const JournalStep& step) {
        for (const Entry& entry : step.entries) add(load->seq, bigint_value(load->id), step.key, entry);
      });
    }
    loads.close();
    steps.close();
  }

 private:
  bool is_untold_erase(const JournalLoad& load) const {
    if (!load.is("erase") || load.seq == 0) return false;
    bool is_untold = false;
    StepReader steps(table_, snapshot_);
    steps.read(load.id, [&](const JournalStep& step) { is_untold = is_untold || step.mask == 0; });
    steps.close();
    return is_untold;
  }

  [[noreturn]] void refuse_gone(int64 after) const {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the journal of table \"%s\" does not reach back to seq " INT64_FORMAT, table_.name, after),
            errdetail("It was started, trimmed or pruned since, or a key was erased."),
            errhint("Empty the copy, and read the feed from 0."));
  }

  void add(int64 seq, NullableDatum load, Row key, const Entry& entry) {
    if (!entry.is_edit() && entry.kind != Entry::Kind::kErase) return;
    const char* change = entry.after ? "insert" : "erase";
    if (entry.before) change = entry.after ? "update" : "delete";
    // The load may have spelled it in another way than the table does.
    if (entry.before || entry.after) key = entry.after ? entry.after : entry.before;
    in_scratch(scratch_, [&] {
      result_.add({bigint_value(seq), load, text_value(change), not_null(key_.of(key)), row_.of(entry.before),
                   row_.of(entry.after)});
    });
  }

  const Table& table_;
  const ResultRows& result_;
  Snapshot snapshot_ = GetActiveSnapshot();
  KeyJson key_;
  RowJson row_;
  MemoryContext scratch_ = make_context();
};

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
    if (each->is(kStartAction) && load) refuse_missing_load(table, *load, *each);
    if (each->is(kStartAction)) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("the journal of table \"%s\" does not reach back to that time", table.name),
              errdetail("It starts at %s.", timestamptz_to_str(each->committed_at)));
    }
    if (each->id == load) break;
    // Of a load from before the table was distributed, only one shard has the counts.
    if (each->feeds() || table.shard_id != 0) past.take_back(each->id);
  }
  loads.close();
  past.for_each_version(visit);
}

void list_feed(const Table& table, int64 after, const ResultRows& result) {
  Feed feed(table, result);
  feed.add_loads(after == 0 ? feed.add_start() : std::min(after, PG_INT64_MAX - 1));
}

}  // namespace zipper
