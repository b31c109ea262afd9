#include "cdc/inheritance.h"

#include <memory>

#include "cdc/versions.h"
#include "core/recall.h"
#include "read/key_sql.h"

namespace zipper {

Inheritance::Inheritance(const Table& table, const StagedEvents& events, const EventLog& log, const KeyChanges& changes)
    : table_(table), events_(events), log_(log), changes_(changes), heirs_(make_array<Heir>(changes.all().size())) {
  std::uninitialized_value_construct_n(heirs_, changes.all().size());
}

bool Inheritance::take(const StagedEvent& event) {
  if (changes_.all().empty() || event.is(core::kEventDeletes)) return false;
  const Change* own = event.is(core::kEventCreates) && event.lacks_values ? changes_.of_creation(event.row) : nullptr;
  if (own != nullptr) {
    std::optional<StagedEvent>& creation = heir_of(*own).creation;
    if (!creation) creation = {events_.keep(event, context_), 0, true, event.place};
    return true;
  }
  const Change* next = changes_.next_after(event.row);
  if (next == nullptr) return false;
  Vector<Found>& lenders = heir_of(*next).lenders;
  if (!event.lacks_values)
    lenders.erase_if([&](const Found& other) { return events_.compare_positions(other.position, event.row) <= 0; });
  lenders.push_back({events_.keep(event, context_).row, 0, event.place});
  return false;
}

Vector<Inheritance::Found> Inheritance::journaled_rows(Row key) {
  Vector<Found> rows;
  if (!table_.settings.journal || table_.settings.distributed) return rows;
  if (bulk_ == nullptr) bulk_ = in_context(context_, [&] { return make<Bulk>(table_, load_, true); });
  KeyHistory history = bulk_->history(key);
  core::Recaller* recaller = static_cast<core::KeyState&>(history).recaller();
  for (const core::Input& input : recaller != nullptr ? recaller->recall(kDawn).inputs() : std::span<core::Input>()) {
    CHECK_FOR_INTERRUPTS();
    // What a correction has left is known from the versions alone.
    if (input.kind == core::Input::Kind::kSkipped) return {};
    if (!input.is_row()) continue;
    const KeyValues::Value value = history.values().value(input.value);
    const auto ask = [&](const Column& column, bool& is_lacking) { is_lacking = value.gap(column) == Gap::kKept; };
    rows.push_back({events_.stored_position(value.row), events_.as_staged(value.row, ask), {}, input.at});
  }
  return rows;
}

// Oldest first. Where the journal is silent, the versions stand for the events.
Vector<Inheritance::Found> Inheritance::stored_rows(Row key) {
  Vector<Found> rows = journaled_rows(key);
  if (!rows.empty()) return rows;
  Vector<Parameter> parameters;
  const char* is_key = has_key_sql(table_, "t", key, parameters);
  MemoryContext context = CurrentMemoryContext;
  const auto add = [&](Row version) {
    // The version may itself still wait for a value.
    const auto ask = [&](const Column& column, bool& is_lacking) { is_lacking = version.nulls[column.index]; };
    in_context(context, [&] { rows.push_back({events_.stored_position(version), events_.as_staged(version, ask)}); });
  };
  read_versions_where(table_, psprintf("%s ORDER BY %s", is_key, column_sql("t", table_.settings.start_column)),
                      parameters, add);
  return rows;
}

// A creation that beat a snapshot's row of a higher position has taken that position, and is the last to have it.
const Inheritance::Found* Inheritance::find_outranking(const Change& change, std::span<const Found> rows) const {
  const Found* found = nullptr;
  for (const LoggedEvent& logged : log_.events_between(change.creation.row, kDawn, kNever)) {
    if (events_.compare_positions(logged.row, change.creation.row) != 0 || !logged.is(core::kEventCreates)) continue;
    for (std::size_t index = 1; index < rows.size(); ++index) {
      const Found& row = rows[index];
      if (row.at == logged.at && events_.compare_positions(row.position, logged.row) > 0 &&
          events_.compare_positions(row.position, rows[index - 1].position) == 0)
        found = &row;
    }
  }
  return found;
}

// There is none if its load has been taken back.
std::optional<StagedEvent> Inheritance::stored_creation(const Change& change) {
  if (!table_.settings.journal && change.is_new) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("key %s has been loaded without the values of its former key", table_.key.describe(change.creation.row)),
        errhint("Load the event that created it again, together with this one."));
  }
  const Vector<Found> rows = journaled_rows(change.creation.row);
  const Found* found = std::ranges::find_if(
      rows, [&](const Found& row) { return events_.compare_positions(row.position, change.creation.row) == 0; });
  if (found == rows.end()) found = find_outranking(change, rows);
  if (found == nullptr) return std::nullopt;
  return StagedEvent{change.creation, events_.without(found->staged, change.creation.lacking), true};
}

// Of two events with one position, the one that arrived later lends first.
Datum Inheritance::complete(const Change& change, Datum creation) {
  if (!change.old_key) return creation;
  Vector<Found> lenders = stored_rows(change.old_key);
  lenders.erase_if([&](const Found& row) { return events_.compare_positions(row.position, change.creation.row) >= 0; });
  for (const Found& lender : heir_of(change).lenders) lenders.push_back(lender);
  Vector<const Found*> latest_first;
  for (const Found& lender : lenders) latest_first.push_back(&lender);
  std::ranges::sort(latest_first, [&](const Found* left, const Found* right) {
    const int order = events_.compare_positions(left->position, right->position);
    return order != 0 ? order > 0 : left > right;
  });
  for (const Found* lender : latest_first) {
    CHECK_FOR_INTERRUPTS();
    if (!events_.lacks_values(creation)) break;
    creation = events_.fill(creation, lender->staged != 0 ? lender->staged : events_.fetch(lender->place));
  }
  return creation;
}

// The changes are in the order of the log, so each has been completed before it lends to the next.
void Inheritance::for_each_creation(Callback<const StagedEvent&> visit) {
  MemoryContext scratch = make_context();
  for (const Change& change : changes_.all()) {
    CHECK_FOR_INTERRUPTS();
    const Heir& heir = heir_of(change);
    if (!heir.creation && !change.is_new && heir.lenders.empty()) continue;
    in_scratch(scratch, [&] {
      std::optional<StagedEvent> creation = heir.creation ? heir.creation : stored_creation(change);
      if (!creation) return;
      creation->staged = complete(change, heir.creation ? events_.fetch(creation->place) : creation->staged);
      visit(*creation);
      if (const Change* next = changes_.next_after(change.creation.row)) {
        const Datum kept = in_context(context_, [&] { return datumCopy(creation->staged, false, -1); });
        heir_of(*next).lenders.push_back({change.creation.row, kept});
      }
    });
  }
  MemoryContextDelete(scratch);
  if (bulk_ != nullptr) bulk_->close();
}

}  // namespace zipper
