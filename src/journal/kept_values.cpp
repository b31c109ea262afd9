#include "journal/kept_values.h"

#include "evidence/batch.h"
#include "journal/pending.h"
#include "journal/steps.h"

namespace zipper {
namespace {

using Kind = Entry::Kind;

// Files the records of note_kept_values() apart from all other steps.
constexpr KeyMask kKeepingGroup = 1;

// Follows one key's steps, and knows what its observation at one time keeps.
class KeptColumns {
 public:
  KeptColumns(const Table& table, Time at) : table_(table), at_(at) {}

  void take(std::span<const Entry> entries, std::span<const Column> lacking) {
    while (!entries.empty()) {
      const Entry& entry = entries.front();
      const auto details = std::ranges::find_if_not(entries.subspan(1), &Entry::is_detail) - entries.begin();
      const std::span<const Entry> own = std::exchange(entries, entries.subspan(details)).first(details);
      const auto find = [&](Kind kind) {
        const auto found = std::ranges::find(own, kind, &Entry::kind);
        return found != own.end() ? &*found : nullptr;
      };
      if (find(Kind::kSkipped) != nullptr) continue;
      if (const Entry* until = find(Kind::kUntil)) {
        if (entry.at <= at_ && at_ < until->at) observe({});
      } else if (entry.kind == Kind::kRetracted && entry.at == at_) {
        is_observed_ = false;
      } else if (entry.is_input() && entry.at == at_) {
        const Entry* left_out = find(Kind::kLeftOut);
        observe(left_out != nullptr && left_out->changes != nullptr ? left_out->changes->columns : lacking);
      }
    }
  }

  Vector<Column> columns() const {
    Vector<Column> kept;
    for (const Column& column : table_.compared) {
      if (is_observed_ && is_kept_[column.index]) kept.push_back(column);
    }
    return kept;
  }

 private:
  // A row keeps values from an earlier one of its own time, so a column stays kept only if all of them left it out.
  void observe(std::span<const Column> left_out) {
    for (const Column& column : table_.compared) {
      const bool is_left_out = std::ranges::find(left_out, column.index, &Column::index) != left_out.end();
      is_kept_[column.index] = is_left_out && (!is_observed_ || is_kept_[column.index]);
    }
    is_observed_ = true;
  }

  const Table& table_;
  Time at_;
  bool is_observed_ = false;
  bool* is_kept_ = make_array<bool>(table_.width());
};

}  // namespace

void note_kept_values(const Table& table, int64 load, Period times, std::span<const Column> lacking) {
  Correction set{{}, make_row(table.width())};
  for (const Column& column : lacking) set.columns.push_back(column);
  StepWriter writer(table, kKeepingGroup);
  writer.begin(0, set.values);
  writer.add({.kind = Kind::kKeeping, .at = times.start, .changes = &set});
  writer.add({Kind::kUntil, times.end});
  writer.flush(load, 0);
}

void KeptValues::list_keepings() {
  BatchScan::of_group(table_.oid, RecordKind::kStep, {kKeepingGroup, kNoHashing})
      .for_each([&](const Batch& batch, RecordSet& records) {
        if (records.size() < 2) return;
        Keeping keeping{batch.last,
                        {Time{records.number(Field::kAt, 0)}, Time{records.number(Field::kAt, 1)}},
                        in_context(context_, [] { return Vector<Column>(); })};
        RecordReader(table_, records)
            .read_values(0, make_row(table_.width()),
                         [&](const Column& column, bool /*is_lost*/) { keeping.lacking.push_back(column); });
        keepings_.push_back(keeping);
      });
  std::ranges::sort(keepings_, {}, [](const Keeping& keeping) { return keeping.times.start; });
  for (const Keeping& keeping : keepings_) {
    if (kept_times_.empty() || kept_times_.back().end < keeping.times.start) kept_times_.push_back(keeping.times);
    kept_times_.back().end = std::max(kept_times_.back().end, keeping.times.end);
  }
  std::ranges::sort(keepings_, {}, &Keeping::load);
}

bool KeptValues::may_be_kept(Time at) {
  if (!std::exchange(has_keepings_, true)) list_keepings();
  const Period* found = std::ranges::upper_bound(kept_times_, at, {}, &Period::end);
  return found != kept_times_.end() && found->contains(at);
}

std::span<const Column> KeptValues::lacking_in(int64 load) const {
  const Keeping* found = std::ranges::lower_bound(keepings_, load, {}, &Keeping::load);
  return found != keepings_.end() && found->load == load ? found->lacking : std::span<const Column>();
}

void KeptValues::list_loads() {
  core::Undos undos;
  if (undoing_ != 0) undos.take(PG_INT64_MAX, undoing_);
  LoadsBackward journal(table_, SnapshotSelf);
  for (JournalLoad load = journal.next(); !load.is(kStartAction); load = journal.next()) {
    const bool counts = undos.take(load.id, load.undoes) == 0;
    if (!counts) undone_.push_back(load.id);
    load.action = MemoryContextStrdup(context_, load.action);
    load.role = load.actor = load.note = load.ranked_by = load.uncompared = nullptr;
    loads_.push_back({load, counts});
  }
  journal.close();
  std::ranges::sort(undone_);
}

bool KeptValues::has_snapshot_at(Listed& listed, Time at) {
  if (!listed.load.is("merge") || at < listed.load.first_at || at > listed.load.reach) return false;
  if (!listed.snapshots) {
    listed.snapshots = in_context(context_, [] { return Vector<Time>(); });
    StepReader steps(table_, SnapshotSelf);
    steps.read(
        listed.load.id,
        [&](KeyMask mask, Row /*key*/, bool& skipped) { skipped = mask == table_.key.all() || mask == kKeyListMark; },
        [&](const JournalStep& step) {
          for (const Entry& entry : step.entries) {
            if (entry.is_evidence()) listed.snapshots->push_back(entry.at);
          }
        });
    steps.close();
    std::ranges::sort(*listed.snapshots);
  }
  return std::ranges::binary_search(*listed.snapshots, at);
}

// The oldest load that may still have a say at that time. There is none if a snapshot has.
std::optional<int64> KeptValues::first_load_to_read(Time at, core::JournalPosition position) {
  if (loads_.empty()) list_loads();
  // Without a horizon, no load writes more than a day ahead. The rest allows for days and time zones.
  const TimestampTz instant = table_.calendar.to_result(at);
  const TimestampTz earliest =
      table_.has_horizon() || TIMESTAMP_NOT_FINITE(instant) ? DT_NOBEGIN : instant - 3 * USECS_PER_DAY;
  int64 first = PG_INT64_MAX;
  for (Listed& listed : loads_) {
    const JournalLoad& load = listed.load;
    if (load.committed_at < earliest) break;
    if (!listed.counts || load.id > position.load) continue;
    if ((load.is("rollback") && at > load.reach) || (load.is("retract") && at == load.reach)) break;
    if (load.id != position.load && has_snapshot_at(listed, at)) return std::nullopt;
    first = std::min(first, load.id);
  }
  return first;
}

Vector<Column> KeptValues::kept_at(Row key, Time at, core::JournalPosition position) {
  const std::optional<int64> first = may_be_kept(at) ? first_load_to_read(at, position) : std::nullopt;
  if (!first) return {};
  // A statement of plain writes may have observed the key at that time itself.
  if (own_ != nullptr && own_->is_of_plain_writes()) own_->flush();
  KeptColumns kept(table_, at);
  int64 own_steps = 0;
  StepReader steps(table_, SnapshotSelf);
  steps.allow_lost_rows();
  steps.read_key(key, *first, [&](int64 load, const JournalStep& step) {
    if (load > position.load || (load == position.load && own_steps++ >= position.step)) return;
    if (!std::ranges::binary_search(undone_, load)) kept.take(step.entries, lacking_in(load));
  });
  steps.close();
  return kept.columns();
}

}  // namespace zipper
