#include "apply/applier.h"

#include "apply/input_entries.h"
#include "apply/key_extracts.h"
#include "apply/key_recall.h"
#include "apply/replaced.h"
#include "core/key_events.h"
#include "journal/entry.h"
#include "journal/recorder.h"
#include "sequence/ranks.h"
#include "store/references.h"

namespace zipper {

using core::Edit;

void Applier::close() {
  listings_.flush();
  if (last_listed_ != kDawn && !ExtractTimes(table_).has_any_from(last_listed_)) mark_listed(table_, last_listed_);
  if (journal_ != nullptr) journal_->close();
  writer_.finish();
}

JournalLookup* Applier::journal_lookup() {
  if (journal_lookup_ == nullptr && table_.settings.journal && !OidIsValid(table_.follows))
    journal_lookup_ = in_context(context_, [&] { return make<JournalLookup>(table_, writer_, journal_); });
  return journal_lookup_;
}

void Applier::apply(KeyHistory& history, std::span<const Signature> signatures) {
  if (!history.has_plan()) return record({&history});
  if (replaces_values(table_, history)) ++replaced_keys_;
  Prepared prepared = prepare(history, signatures);
  const std::span<StoredVersion> stored = history.stored();
  const std::span<core::Run> runs = history.runs();
  if (!stored.empty() && stored.back().period.is_open() && writer_.may_reuse(stored.back()) && !runs.empty() &&
      runs.back().period.is_open()) {
    history.reuse_row(static_cast<std::int32_t>(stored.size()) - 1, &runs.back());
  }
  for (const Edit& edit : history.edits()) perform(prepared, edit);
  record(prepared);
}

// It draws no ids: a new version has none that a row could refer to.
void Applier::preview(const KeyHistory& history) {
  if (!history.has_plan() || std::ranges::none_of(history.stored(), is_referenced)) return;
  Vector<Row> rows;
  Row* successors = make_array<Row>(history.stored().size());
  for (const core::Run& run : history.runs()) {
    const Row row = history.row_for(run);
    const bool continues = run.version != core::kNoVersion;
    if (!history.is_as_given())
      copy_values(table_.surrogates, continues ? history.stored()[run.version].row : make_row(table_.width()), row);
    rows.push_back(writer_.with_generated(row));
    if (continues) successors[run.version] = rows.back();
  }
  for (const Edit& edit : history.edits()) {
    if (edit.kind != Edit::Kind::kInsert)
      preview_references(table_, history.stored()[edit.run.version], successors[edit.run.version], rows);
  }
}

Applier::Prepared Applier::prepare(KeyHistory& history, std::span<const Signature> signatures) {
  if (!history.is_as_given()) {
    history.give_ids();
    if (KeyRanks* ranks = history.ranks()) {
      ranks->plan(history.stored(), history.runs());
      for (core::Run& run : history.runs()) {
        if (const Row ranked = ranks->values_for(run.period)) history.take_columns(run, table_.sequence, ranked);
      }
    }
    if (!table_.audit.empty()) sign(table_, history, signatures);
  }
  return {&history, journal_ != nullptr ? row_edits_of(history) : Vector<RowEdit>()};
}

Vector<Applier::RowEdit> Applier::row_edits_of(const KeyHistory& history) {
  Vector<Row> rows;
  for (const StoredVersion& version : history.stored()) rows.push_back(version.row);
  Vector<RowEdit> edits;
  for (const Edit& edit : history.edits()) {
    const Row after = edit.kind == Edit::Kind::kRemove ? Row{} : writer_.with_generated(history.row_for(edit.run));
    edits.push_back({edit.kind == Edit::Kind::kInsert ? Row{} : std::exchange(rows[edit.run.version], after), after});
  }
  return edits;
}

void Applier::perform(Prepared& prepared, const Edit& edit) {
  CHECK_FOR_INTERRUPTS();
  const KeyHistory& history = *prepared.history;
  if (edit.kind == Edit::Kind::kInsert) return writer_.insert(history.row_for(edit.run));
  StoredVersion& version = history.stored()[edit.run.version];
  if (edit.kind == Edit::Kind::kRemove) return writer_.remove(version);
  const Row row = history.row_for(edit.run);
  writer_.update(version, row);
  if (journal_ == nullptr || version.row.values == row.values) return;
  // A BEFORE trigger may have changed the row. One that is set twice comes here twice.
  const auto* made = std::ranges::find_if(
      prepared.edits, [&](const RowEdit& each) { return each.after && table_.period(each.after) == version.period; });
  if (made == prepared.edits.end()) return;
  const Row stored = writer_.with_generated(version.row);
  for (const Column& column : table_.columns) made->after.set(column.index, stored.get(column.index));
}

void Applier::sight(Time at, Row key, bool dated) {
  if (dated) return evidence_.add_sighting(at, key);
  evidence_.add_undated_sighting(at, key, has_table_);
}

void Applier::write_listings(Row key, std::span<const core::Listings> changed, std::span<const SerialListings> stored,
                             const KeyValues& values) {
  for (const core::Listings& listings : changed) {
    listings_.add(key, {listings, next_serial(stored, listings.at)},
                  [&](ValueId id, Row& row) { row = values.row(id); });
    if (has_table_) last_listed_ = std::max(last_listed_, listings.at);
  }
  // A statement may come to the same key again.
  if (!has_table_) listings_.flush();
}

void Applier::store_listings(Row key, std::span<const core::Listings> changed, std::span<const SerialListings> stored,
                             const KeyValues& values) {
  write_listings(key, changed, stored, values);
  if (journal_ == nullptr) return;
  journal_->begin_key(key);
  for (const core::Listings& listings : changed) journal_->add({Entry::Kind::kListed, listings.at});
}

void Applier::record(const Prepared& prepared) {
  const KeyHistory& history = *prepared.history;
  for (const Time time : history.plan().sightings) {
    const auto is_undated = [&](const Observation& each) { return each.at == time && !each.dated; };
    sight(time, history.key(),
          history.resolution().observations.empty() || !is_undated(history.resolution().observations.back()));
  }
  KeyRanks* ranks = history.has_plan() ? history.ranks() : nullptr;
  if (ranks != nullptr) ranks->write();
  const std::optional<core::Rewrite>& rewrite = history.resolution().rewrite;
  const std::span<const core::Listings> listed = rewrite ? rewrite->listings : std::span<const core::Listings>();
  if (!listed.empty())
    write_listings(history.key(), listed, prepared.history->listed().stored_from(listed.front().at), history.values());
  if (journal_ == nullptr) return;
  journal_->begin_plan(history.key());
  // A history that follows a table cannot be undone, so it needs nothing of a row that made no edit.
  if (!prepared.edits.empty() || !OidIsValid(table_.follows)) journal_inputs(table_, history, source_gaps_, *journal_);
  if (table_.has_horizon() && !history.corrected().is_empty()) journal_->add({Entry::Kind::kPresent, table_.present()});
  for (const Time time : history.plan().sightings) journal_->sighted(time);
  if (ranks != nullptr) ranks->report(*journal_);
  for (const core::Listings& listings : listed) journal_->add({Entry::Kind::kListed, listings.at});
  for (const RowEdit& made : prepared.edits) journal_->edited(made.before, made.after);
  journal_->end_plan();
}

void Applier::update(StoredVersion& version, Row row) {
  const Row before = version.row;
  if (!table_.audit.empty() && table_.period(row).end != version.period.end) sign_end(table_, row);
  writer_.update(version, row);
  if (journal_ == nullptr) return;
  journal_->begin_key(before);
  journal_->edited(before, writer_.with_generated(version.row));
}

void Applier::remove(const StoredVersion& version) {
  writer_.remove(version);
  if (journal_ == nullptr) return;
  journal_->begin_key(version.row);
  journal_->edited(version.row, {});
}

void Applier::append(Row row) {
  writer_.insert(row);
  record_appended(row, true);
}

void Applier::record_appended(Row row, bool dated) {
  Assert(can_append(table_));
  if (journal_ == nullptr) return;
  journal_->begin_plan(row);
  if (const Period period = table_.period(row); period.is_open())
    journal_->add({dated ? Entry::Kind::kDated : Entry::Kind::kUndated, period.start});
  journal_->edited({}, row);
  journal_->end_plan();
}

void Applier::note_unchanged(const Repeat& row) {
  const bool is_followed = OidIsValid(table_.follows);
  const bool sighted = !row.extract.exists() && (row.dated || !is_followed) &&
                       core::leaves_sighting(row.at <= row.start, row.is_of_snapshot);
  if (sighted) sight(row.at, row.key, row.dated);
  const std::optional<core::Listing> listing = core::listing_of_repeat(row.extract, row.at, row.start);
  if (listing) {
    listings_.add(row.key, {{listing->at, {&*listing, 1}}, 0}, [](ValueId /*none*/, Row& /*row*/) {});
    last_listed_ = std::max(last_listed_, listing->at);
  }
  if (journal_ == nullptr) return;
  journal_->begin_key(row.key);
  if (!is_followed) {
    journal_->add({row.dated ? Entry::Kind::kDated : Entry::Kind::kUndated, row.at});
    if (row.left_out != nullptr) journal_->add({.kind = Entry::Kind::kLeftOut, .changes = row.left_out});
    if (table_.has_horizon() && (!table_.ignored.empty() || !table_.overwritten.empty()))
      journal_->add({Entry::Kind::kPresent, table_.present()});
  }
  if (sighted) journal_->sighted(row.at);
  if (listing) journal_->add({Entry::Kind::kListed, listing->at});
}

void Applier::note_source(std::span<const Column> lacking, bool partial, const Gap* gaps,
                          const core::Extract& extract) {
  source_gaps_ = gaps;
  if (journal_ == nullptr) return;
  journal_->source(lacking, partial);
  if (!extract.exists()) return;
  journal_->add({Entry::Kind::kExtracted, extract.at});
  journal_->add({Entry::Kind::kInstant, Time{extract.instant}});
}

void Applier::note_snapshot(KeyMask mask, Time at, Row scope) {
  if (journal_ != nullptr) journal_->snapshot(mask, at, scope);
}

}  // namespace zipper
