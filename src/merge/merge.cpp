// A merge reads its whole source first: unchanged rows are filtered out where that pays, and the rest is sorted by key.
// Then each key's rows go through the core together, and its edits are written. Only a first load writes as it reads.
#include "merge/merge.h"
#include "extracts/listings.h"

#include "apply/bulk.h"
#include "catalog/rights.h"
#include "evidence/batch.h"
#include "merge/coverage.h"
#include "merge/filter_setting.h"
#include "merge/key_merge.h"
#include "merge/pending.h"
#include "merge/sorted_insert.h"
#include "merge/unchanged_rows.h"
#include "store/end_index.h"
#include "store/scan.h"

namespace zipper {
namespace {

// Finding a key through the index costs about as much as scanning this many versions, and scanning is all loss for
// a row that has changed.
constexpr double kVersionsPerProbe = 16;
constexpr double kRowsWorthSampling = 5000;
// The current versions of a deep history lie far apart.
constexpr double kIndexMargin = 2;

class Merge {
 public:
  Merge(const Table& table, const MergeOptions& options)
      : table_(table),
        options_(options),
        bulk_(table, load_, options.dry_run),
        at_(load_time()),
        source_(table, options, at_),
        coverage_(table, options),
        pending_(table, source_, options),
        keys_(bulk_, source_, coverage_, options, load_.counts),
        fires_triggers_(bulk_.applier.writer().has_before_insert_triggers()) {
    // A snapshot whose scope is the whole key is stored as sightings, and so speaks of no key without a row.
    load_.snapshot = options.snapshot && !coverage_.is_scoped_by_whole_key();
    for (const Leaf* leaf : bulk_.store.all_leaves()) {
      BlockNumber pages = 0;
      double versions = 0;
      double all_visible = 0;
      estimate_rel_size(leaf->relation(), nullptr, &pages, &versions, &all_visible);
      estimated_versions_ += versions;
    }
    was_empty_ = stays_empty();
  }

  MergeResult run() {
    if (has_one_time()) coverage_.add_time(at_);
    if (filter_pays() || skipped_ != nullptr) {
      read_through_filter();
    } else if (was_empty_ && rows_stand_alone() && !options_.dry_run && !source_.is_volatile()) {
      read_ascending();
    } else {
      read([&](const SourceRow& row) { pending_.add(row); });
      // A function that the source calls may have written to the table.
      was_empty_ = was_empty_ && stays_empty();
    }
    source_.close();
    const bool has_covered_keys = unchanged_ != nullptr && unchanged_->covered_keys();
    if (!coverage_.closing_times().empty() && !has_covered_keys && !was_empty_) add_covered_keys();
    if (coverage_.extract().is_full && !has_covered_keys) add_replaced_keys();
    apply();
    note_skipped_values();
    keys_.finish();
    if (is_cut_short_) elog(ERROR, "a snapshot that lacks too many keys was not refused");
    if (load_.counts.deleted > 0 && !options_.mirror) require_rights(table_.oid, ACL_DELETE);

    MergeResult result{{}, load_.counts, keys_.snapshot_counts(), keys_.extract()};
    if (!options_.dry_run) {
      coverage_.record(bulk_.applier);
      result.load_id = record();
    }
    source_.rejects().close(result.load_id, coverage_.times().empty() ? at_ : coverage_.times().back());
    result.times = load_.times;
    result.blanks = keys_.blanks().counts();
    result.days = load_.days;
    result.rejects = source_.rejects().tally();
    result.replaced_keys = bulk_.applier.replaced_keys();
    const Time last = coverage_.times().empty() || !options_.is_dated() ? table_.present() : coverage_.times().back();
    coverage_.close();
    bulk_.close();
    guard_against_blanking(table_, options_, result.blanks, load_.counts, result.snapshot_counts, last);
    if (options_.dry_run || options_.mirror) return result;
    const bool has_scanned = (unchanged_ != nullptr && unchanged_->has_scanned()) || !coverage_.closing_times().empty();
    add_end_indexes(table_, has_scanned ? std::nullopt : std::optional(load_.counts.source_rows));
    return result;
  }

 private:
  // Whether no key has versions but those that this merge gives it. A trigger may write any key at any time.
  bool stays_empty() {
    return !bulk_.applier.writer().is_watched() && std::ranges::all_of(bulk_.store.all_leaves(), [](const Leaf* leaf) {
      return RelationGetNumberOfBlocks(leaf->relation()) == 0;
    });
  }

  bool has_one_time() const { return options_.at || options_.date_column == nullptr; }

  // An undated snapshot stands after all earlier ones, as each of its keys does.
  Time load_time() {
    const Calendar& calendar = table_.calendar;
    if (options_.at) return calendar.from_argument(*options_.at);
    if (table_.has_horizon()) return calendar.clock();
    const std::span<const Time> later = bulk_.evidence.snapshots_after(calendar.clock() + -1);
    return stamp_after(calendar, later.empty() ? kDawn : later.back(), false);
  }

  // False where a row's meaning depends on other rows or on the key's later observations.
  bool rows_stand_alone() const {
    const bool ranks_rows = !source_.sequence_types().empty() || !table_.sequence.empty() ||
                            source_.has_finer_dates() || options_.duplicates != Duplicates::kRefuse;
    const bool fills_rows = options_.partial || options_.keeps_values() || fires_triggers_;
    return has_one_time() && !ranks_rows && !fills_rows && !coverage_.is_scoped() && options_.max_rejected == 0 &&
           !OidIsValid(source_.deleted_at_type()) && options_.end_column == nullptr;
  }

  bool filter_pays() {
    if (was_empty_ || !table_.key.hashes_well() || bulk_.store.all_leaves().size() > PG_UINT16_MAX) return false;
    if (filter_use() != FilterUse::kAuto) return filter_use() == FilterUse::kOn;
    const double worth = source_.estimated_rows() * kVersionsPerProbe;
    return options_.snapshot || options_.missing_at || worth >= estimated_versions_ ||
           (source_.estimated_rows() >= kRowsWorthSampling && worth >= kIndexMargin * scan_cost());
  }

  // In versions of a plain scan.
  double scan_cost() {
    double cost = 0;
    for (const Leaf* leaf : bulk_.store.all_leaves()) {
      const PageSample sample = sample_pages(table_, *leaf, bulk_.snapshot, at_ + 1);
      cost += find_end_index(table_, *leaf) != nullptr ? sample.cost_with_index() : sample.versions;
    }
    return cost;
  }

  template <typename Visit>
  void read(const Visit& visit) {
    const int64 keyless_rows = source_.scan([&](const SourceRow& row) {
      ++load_.counts.source_rows;
      if (row.rejected) return visit(row);
      const SourceRow& offered =
          fires_triggers_ && !keys_.completer().defers_triggers(row.kept) && !row.deleted ? after_triggers(row) : row;
      coverage_.add_row(offered.row, offered.at);
      if (!offered.deleted) keys_.blanks().note_row(offered.row);
      if (options_.end_column == nullptr) coverage_.add_deletion(row.ends_at);
      visit(offered);
    });
    load_.counts.source_rows += keyless_rows;
    guard_against_no_rows(table_, options_, load_.counts.source_rows);
    for (const auto& [at, key] : options_.other_snapshots) coverage_.add_row(key, at);
    coverage_.seal();
    keys_.begin_counts();
  }

  const SourceRow& after_triggers(const SourceRow& row) {
    SourceRow* result = make<SourceRow>(row);
    result->row = run_before_triggers(bulk_, row.row, {row.at, row.until});
    return *result;
  }

  void read_through_filter() {
    unchanged_ = make<UnchangedRows>(bulk_, source_, coverage_, pending_, keys_, options_, at_, skipped_);
    load_.counts.source_rows += unchanged_->matched_rows();
    read([&](const SourceRow& row) { unchanged_->add(row); });
    unchanged_->finish();
    load_.counts.unchanged += unchanged_->unchanged_keys();
    keeps_places_ = !bulk_.applier.writer().is_watched() && !source_.is_volatile();
    const std::optional<SnapshotCounts> covered = unchanged_->covered_keys();
    if (!covered) return;
    keys_.snapshot_counts().front().in_force = options_.snapshot ? load_.counts.unchanged : covered->in_force;
    is_cut_short_ = options_.snapshot && is_mass_deletion(table_, options_, *covered);
  }

  // For a first load: whether each key's row is, as it stands, the key's version from the load's time on.
  bool needs_no_plans() {
    const bool has_day_times = options_.ranks_times && table_.calendar.is_daily();
    return options_.at && !OidIsValid(table_.follows) && Applier::can_append(table_) && table_.surrogates.empty() &&
           !table_.has_horizon() && !has_day_times && source_.mapping().lacking.empty() &&
           last_evidence(table_) == kDawn && bulk_.evidence.extracts().before(kNever) == kDawn;
  }

  void read_ascending() {
    sorted_insert_ = make<SortedInsert>(table_);
    expect_first_load();
    settle_evidence(nullptr);
    const bool appends = needs_no_plans();
    read([&](const SourceRow& row) {
      if (row.deleted || !sorted_insert_->is_ascending(row.row)) return pending_.add(row);
      KeyInput input{at_, table_.copy(row.row)};
      if (appends) {
        table_.set_period(input.row, {at_, kNever});
        ++load_.counts.inserted;
        return bulk_.applier.append(input.row);
      }
      apply_key(input.row, {&input, 1});
    });
    bulk_.applier.writer().flush();
  }

  // A key that was written while the keys ascended, and has further rows.
  bool repeats_first_row(Row key, const KeyInput& input) {
    if (sorted_insert_ == nullptr || !sorted_insert_->may_have_passed(key)) return false;
    const Vector<StoredVersion> written = read_versions(bulk_.store, key, kDawn, bulk_.snapshot);
    if (written.empty()) return false;
    if (!input.is_row() || !same_values(source_.mapping().supplied, input.row, written.front().row)) {
      pending_.refuse_conflict(key, input.at);
    }
    return true;
  }

  void add_covered_keys() {
    const Time from = options_.is_dated() ? coverage_.closing_times().front() : table_.present();
    // A later extract may have dated any key's start or end back over these times.
    const bool covers_all = options_.is_dated() && bulk_.evidence.extracts().has_any_from(from);
    scan_versions_from(bulk_.store, bulk_.snapshot, covers_all ? kDawn : from, [&](const StoredVersion& version) {
      if (!options_.is_dated() && !table_.is_current(version.period)) return;
      const std::span<const Time> times =
          options_.missing_at ? coverage_.closing_times() : coverage_.snapshots_of(version.row);
      keys_.count_stored(version.period, times);
      const auto first = options_.is_dated() ? std::ranges::lower_bound(times, version.period.start) : times.begin();
      // An extract comes before the other events of its time.
      const bool ends_later = first != times.end() && *first + (options_.is_extract() ? -1 : 0) < version.period.end;
      if (ends_later || (covers_all && !times.empty())) pending_.add_key(version.row);
    });
  }

  // The extract that this one replaces may have listed the deletion of a key that has no version.
  void add_replaced_keys() {
    const Time at = coverage_.extract().at;
    if (bulk_.evidence.extracts().before(at + 1) == at)
      for_each_listed_key(table_, at, [&](Row key) { pending_.add_key(key); });
  }

  void settle_evidence(const KeyFilter* keys) {
    const Time dated_from = options_.is_dated() ? coverage_.first_time() : coverage_.first_deletion();
    const Time first =
        std::min(dated_from, options_.is_dated() ? kNever : table_.calendar.clock() + -table_.calendar.step());
    // Ranks, and the ignored values of a version that is split, also ask whether a key was observed at a row's own
    // time.
    const bool asks_at_first =
        options_.is_extract() || !table_.sequence.empty() || (table_.settings.journal && !table_.ignored.empty());
    bulk_.evidence.settle(first + (asks_at_first && first != kDawn ? -1 : 0), keys);
    if (options_.is_dated() && !coverage_.closing_times().empty())
      bulk_.evidence.expect_snapshots(coverage_.closing_times().back());
    if (options_.is_extract()) bulk_.evidence.expect_snapshots(coverage_.extract().at + 1);
    if (dated_from == kNever) return;
    bulk_.evidence.require_unpruned(dated_from);
    keys_.watch_later_snapshots(dated_from);
  }

  void expect_first_load() {
    if (Recorder* journal = bulk_.applier.journal()) journal->expect_first_load();
  }

  void apply() {
    if (was_empty_) expect_first_load();
    if (sorted_insert_ == nullptr) settle_evidence(&pending_.keys());
    if (unchanged_ != nullptr) unchanged_->record();
    pending_.for_each_key([&](Row key, std::span<KeyInput> inputs) {
      if (inputs.empty() && is_cut_short_) return count_as_closed();
      if (inputs.empty() || !repeats_first_row(key, inputs.front()))
        apply_key(key, inputs, keeps_places_ ? pending_.version_of(key) : kNoPlace);
    });
  }

  // The guard has the last word after the writes, but a file that was cut short need not close its keys first.
  void count_as_closed() {
    SnapshotCounts& counted = keys_.snapshot_counts().front();
    ++counted.in_force;
    ++counted.closed;
  }

  void apply_key(Row key, std::span<KeyInput> inputs, VersionPlace place = kNoPlace) {
    KeyHistory history(bulk_.store, bulk_.evidence, key, was_empty_ ? nullptr : bulk_.snapshot);
    if (place != kNoPlace) {
      const VersionHashTable::VersionRef entry = VersionHashTable::entry_at(place);
      StoredVersion outline{.row = {}, .period = {}, .leaf = bulk_.store.all_leaves()[entry.leaf], .tid = {}};
      ItemPointerSet(&outline.tid, entry.block, entry.offset);
      const StoredVersion version = fetch_version(table_, outline);
      if (version.period.is_open()) history.know_current(version);
    }
    if (skipped_ != nullptr && place == kNoPlace && !inputs.empty() && repeats_skipped_row(history, inputs)) return;
    keys_.apply(history, inputs);
  }

  // A key whose row was left out of the source, and that has further rows. Unless those say the same, all are needed.
  bool repeats_skipped_row(KeyHistory& history, std::span<const KeyInput> inputs) {
    const StoredVersion* version = options_.at ? history.version_at(at_) : history.current();
    if (version == nullptr || !skipped_->has(*version)) return false;
    SkippedRows::require(!pending_.needs_lower_ranks() && options_.duplicates == Duplicates::kRefuse &&
                         table_.sequence.empty() && inputs.size() == 1 && inputs.front().is_row() &&
                         same_values(source_.mapping().supplied, inputs.front().row, version->row));
    return true;
  }

  // A column has not lost its values if a row that was left out has one.
  void note_skipped_values() {
    if (skipped_ == nullptr || std::ranges::none_of(keys_.blanks().counts(), &BlankCount::keys)) return;
    skipped_->for_each_skipped(bulk_.store, bulk_.snapshot,
                               [&](const StoredVersion& version) { keys_.blanks().note_row(version.row); });
  }

  int64 record() {
    load_.source = options_.source_name != nullptr ? options_.source_name : qualified_name(options_.source);
    load_.file = options_.file;
    load_.dated = options_.is_dated();
    load_.days = coverage_.days();
    if (!coverage_.times().empty()) load_.times = {coverage_.times().front(), coverage_.times().back()};
    return record_load(table_, load_);
  }

  const Table& table_;
  const MergeOptions& options_;
  Load load_{"merge"};
  Bulk bulk_;
  Time at_;
  Source source_;
  Coverage coverage_;
  PendingRows pending_;
  KeyMerge keys_;
  const SkippedRows* skipped_ = SkippedRows::take(options_.source);
  UnchangedRows* unchanged_ = nullptr;
  // The snapshot lacks so many keys that it is sure to be refused.
  bool is_cut_short_ = false;
  // Whether the versions that the filter has seen stay where they are until their keys are written.
  bool keeps_places_ = false;
  SortedInsert* sorted_insert_ = nullptr;
  bool fires_triggers_;
  bool was_empty_ = true;
  double estimated_versions_ = 0;
};

}  // namespace

MergeResult merge(const Table& table, const MergeOptions& options) { return Merge(table, options).run(); }

}  // namespace zipper
