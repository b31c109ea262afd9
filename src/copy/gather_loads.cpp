// The sources' load ids may collide, so each position of load_order.h gets a new id, above all of theirs.
//
// An undo plays the later loads again, and applies a snapshot or a rollback to every key. That is right only if all
// sources had it. So the gathered journal starts after the last load that bears on all keys of only some sources, as if
// it had been trimmed there. One pass finds that position, and a second writes the records.
#include "catalog/query.h"
#include "copy/gather.h"
#include "copy/load_order.h"
#include "journal/columns.h"
#include "journal/steps.h"

namespace zipper {
namespace {

using Parts = std::span<SourceLoads* const>;

Parts without_parent(Parts parts) { return parts.subspan(parts.front()->is_parent ? 1 : 0); }

// A source's stage has the key and the start of each of its versions.
void scan_stage(const Table& source, Callback<Row, Time> visit) {
  const Row key = make_row(source.width());
  read_rows(psprintf("SELECT %s, %s FROM %s", join_names(source.settings.key),
                     quote_identifier(source.settings.start_column), qualified_name(source.oid)),
            {}, [&](Row row) {
              int place = 0;
              for (const KeyColumn& column : source.key.columns()) key.set(column.index, row.get(place++));
              if (!row.nulls[place]) visit(key, source.calendar.from_datum(row.values[place]));
            });
}

// Such a step comes before those of the keys, and says what the merge's source lacked.
bool describes_source(const JournalStep& step) {
  return std::ranges::all_of(step.entries, [](const Entry& entry) {
    return entry.is_one_of({Entry::Kind::kLacking, Entry::Kind::kPartial, Entry::Kind::kPresent});
  });
}

// What a load did beyond single keys.
struct WideEffects {
  bool bears_on_all_keys = false;
  // Of the entries that name no whole key, in any order.
  uint64 hash = 0;
  Time reach = kDawn;
  bool has_lost_values = false;

  bool operator==(const WideEffects&) const = default;
};

class LoadGatherer {
 public:
  LoadGatherer(const Table& table, std::span<const Table> sources, const Table* parent)
      : table_(table),
        shards_(sources.size()),
        has_journal_(table.settings.journal &&
                     std::ranges::all_of(sources, [](const Table& each) { return has_journal_records(each.oid); })) {
    if (parent != nullptr) sources_.push_back(make<SourceLoads>(*parent, true));
    for (const Table& source : sources) sources_.push_back(make<SourceLoads>(source, false));
  }

  void run() {
    int64 positions = 0;
    int64 journaled = 0;
    int64 left_out = 0;
    for_each_position(sources_, [&](int64 position, Parts parts) {
      positions = position;
      const bool is_exact = note_taking_back(parts);
      if (std::ranges::none_of(parts, &SourceLoads::journaled)) return;
      ++journaled;
      if (!has_journal_ || !is_exact || !can_replay(parts)) std::tie(start_, left_out) = std::pair{position, journaled};
    });
    base_ = draw_load_ids(positions + 1).first;
    for (const SourceLoads* source : sources_) clock_ = std::max(clock_, source->journal_start);
    TimestampTz started_at = clock_;
    for_each_position(sources_, [&](int64 position, Parts parts) {
      if (parts.front()->listed() != nullptr) list(position, parts);
      for (const SourceLoads* part : parts) {
        if (part->journaled() != nullptr) clock_ = std::max(clock_, part->journaled()->committed_at);
      }
      if (position <= start_) started_at = clock_;
      if (position > start_ && parts.back()->journaled() != nullptr) journal(position, parts);
    });
    for (const SourceLoads* source : sources_) {
      gather_rejects(*source);
      gather_day_times(*source);
    }
    if (has_journal_) {
      list_columns(table_, make_row(table_.width()));
      store_load(table_.oid,
                 {.id = base_ + start_, .action = kStartAction, .seq = base_ + start_, .committed_at = started_at});
    }
    if (left_out == 0) return;
    ereport(NOTICE,
            errmsg_plural("the journal leaves out the oldest " INT64_FORMAT " load, which can no longer be undone",
                          "the journal leaves out the oldest " INT64_FORMAT " loads, which can no longer be undone",
                          left_out, left_out),
            errdetail("It starts after the last snapshot, rollback or the like that the sources' journals do not all "
                      "have."));
  }

 private:
  // An undone load that is in no record any more gets an id from before the journal's start.
  int64 new_id(const SourceLoads& source, int64 id) const {
    const SourceLoads::Place* place = source.place_of(id);
    return id == 0 ? 0 : base_ + (place != nullptr ? place->position : 0);
  }

  bool has_all_shards(Parts parts) const { return without_parent(parts).size() == shards_; }

  // False for a rollback of only some sources, and for an undo of only some parts of a load.
  bool note_taking_back(Parts parts) const {
    const Load* load = parts.front()->listed();
    if (load == nullptr) return true;
    const bool is_exact = (!load->forgets || has_all_shards(parts)) &&
                          (load->undoes == 0 || parts.front()->place_of(load->undoes)->parts <= parts.size());
    for (const SourceLoads* part : parts) part->place_of(part->id())->takes_back_alone = !is_exact;
    return is_exact;
  }

  static void read_steps(const SourceLoads& part, StepReader::Visit visit) {
    StepReader steps(part.table, SnapshotSelf);
    steps.allow_lost_rows();
    const auto scan = [&](Callback<Row, Time> each) { scan_stage(part.table, each); };
    const StepReader::VersionScan scan_versions = scan;
    steps.scan_versions_by(scan_versions);
    steps.read(part.id(), visit);
    steps.close();
  }

  WideEffects wide_effects_of(const SourceLoads& part) const {
    const JournalLoad& load = *part.journaled();
    WideEffects effects{.bears_on_all_keys = load.is("rollback") || load.reach != kDawn, .reach = load.reach};
    read_steps(part, [&](const JournalStep& step) {
      effects.has_lost_values |= !step.key || std::ranges::any_of(step.entries, &Entry::is_lost);
      if (step.mask == table_.key.all() || !step.key) return;
      effects.bears_on_all_keys |= !describes_source(step);
      const char* scope = psprintf("%u", step.mask);
      table_.key.for_each(step_columns(table_, step.mask), [&](const KeyColumn& column) {
        scope = psprintf("%s %s", scope, quote_literal_cstr(column.text(step.key.values[column.index])));
      });
      for (const Entry& entry : step.entries) {
        Names columns;
        for (const Column& column : entry.changes != nullptr ? entry.changes->columns : Vector<Column>())
          columns.push_back(column.name);
        const std::string_view text = psprintf("%c " INT64_FORMAT " %s %s", static_cast<char>(entry.kind),
                                               ticks(entry.at), scope, join_names(columns));
        effects.hash +=
            hash_bytes_extended(reinterpret_cast<const unsigned char*>(text.begin()), static_cast<int>(text.size()), 0);
      }
    });
    return effects;
  }

  bool can_replay(Parts all) const {
    const Parts parts = without_parent(all);
    if (!std::ranges::all_of(parts, &SourceLoads::journaled)) return false;
    const JournalLoad& first = *parts.front()->journaled();
    const WideEffects effects = wide_effects_of(*parts.front());
    if (effects.has_lost_values || (effects.bears_on_all_keys && !has_all_shards(all))) return false;
    return std::ranges::all_of(parts.subspan(1), [&](const SourceLoads* part) {
      const JournalLoad& load = *part->journaled();
      return load.dated == first.dated && same_words(load.ranked_by, first.ranked_by) &&
             same_words(load.uncompared, first.uncompared) && wide_effects_of(*part) == effects;
    });
  }

  // What a load of this source alone took back is written into the loads that it was taken from.
  static Load listed_of(const SourceLoads& part) {
    if (std::ranges::any_of(part.places(), &SourceLoads::Place::takes_back_alone)) return *part.listed();
    return stored_load(part.table, part.id());
  }

  // The parent's own entry has the counts of all shards.
  void list(int64 position, Parts parts) const {
    const SourceLoads& first = *parts.front();
    Load load = listed_of(first);
    Vector<DateADT> days;
    for (const SourceLoads* part : parts) {
      const Load own = listed_of(*part);
      for (const DateADT day : own.days) days.push_back(day);
      load.undone = load.undone && own.undone;
      if (part == &first || first.is_parent) continue;
      for (const auto count :
           {&Counts::source_rows, &Counts::inserted, &Counts::updated, &Counts::deleted, &Counts::unchanged})
        load.counts.*count += own.counts.*count;
    }
    std::ranges::sort(days);
    load.days = std::span(days.begin(), std::unique(days.begin(), days.end()));
    load.undoes = new_id(first, load.undoes);
    if (first.place_of(load.id)->takes_back_alone) std::tie(load.undoes, load.forgets) = std::pair{0, std::nullopt};
    load.id = base_ + position;
    record_load(table_, load);
  }

  void journal(int64 position, Parts all) const {
    const Parts parts = without_parent(all);
    JournalLoad load = *parts.front()->journaled();
    load.id = load.seq = base_ + position;
    load.undoes = new_id(*parts.front(), load.undoes);
    load.committed_at = clock_;
    load.edits = {};
    StepWriter writer(table_);
    int64 flushes = 0;
    for (const SourceLoads* part : parts) {
      load.add_part(*part->journaled());
      read_steps(*part, [&](const JournalStep& step) {
        // All parts have the same steps that name no whole key.
        if (step.mask != table_.key.all() && part != (describes_source(step) ? parts.front() : parts.back())) return;
        writer.begin(step.mask, step.key);
        for (const Entry& entry : step.entries) writer.add(entry);
        if (writer.is_full()) writer.flush(load.id, ++flushes);
      });
    }
    writer.flush(load.id, ++flushes);
    store_load(table_.oid, load);
  }

  void gather_rejects(const SourceLoads& source) const {
    BatchScan::in_order(source.table.oid, RecordKind::kReject).for_each([&](const Batch& batch, RecordSet& records) {
      const RecordReader reader(table_, records);
      Vector<uint32> kept;
      for (uint32 record = 0; record < reader.size(); ++record) {
        const int64 taken_by = source.ledger.taken_back_by(batch.last, reader.time(record));
        if (taken_by == 0 || !source.place_of(taken_by)->takes_back_alone) kept.push_back(record);
      }
      RecordWriter writer(table_, RecordKind::kReject);
      writer.add(reader, kept);
      writer.flush(batch.first, new_id(source, batch.last));
    });
  }

  void gather_day_times(const SourceLoads& source) const {
    BatchScan::in_order(source.table.oid, RecordKind::kDayTime).for_each([&](const Batch& batch, RecordSet& records) {
      for (std::size_t record = 0; record < records.size(); ++record) {
        records.set(Field::kId, record, new_id(source, records.number(Field::kId, record)));
      }
      insert_batch(table_.oid, batch, records);
    });
  }

  const Table& table_;
  std::size_t shards_;
  bool has_journal_;
  // The parent comes first.
  Vector<SourceLoads*> sources_;
  // The position after which the journal starts, and the id of position 0.
  int64 start_ = 0;
  int64 base_ = 0;
  // The latest commit so far. The sources' clocks may differ, and a journal's times never run backwards.
  TimestampTz clock_ = DT_NOBEGIN;
};

}  // namespace

void gather_loads(const Table& table, std::span<const Table> sources, const Table* parent) {
  LoadGatherer(table, sources, parent).run();
}

}  // namespace zipper
