#include "cdc/barriers.h"

#include "catalog/rights.h"

namespace zipper {
namespace {

// The mark of the first row of the snapshot that `last` ends, if it has come.
const LoggedEvent* first_of_snapshot(const LoggedEvent& last, std::span<const LoggedEvent> marks,
                                     StagedEvents& events) {
  const LoggedEvent* first = nullptr;
  for (const LoggedEvent& mark : marks) {
    const bool is_own = !last.is(core::kEventLacksPosition) || mark.instant <= last.instant;
    if (mark.is(core::kEventIsFirst) && is_own && events.compare_positions(mark.row, last.row) == 0) first = &mark;
  }
  return first;
}

}  // namespace

Barriers::Barriers(const Table& table, StagedEvents& events, EventLog& log, std::span<const LoggedEvent> stored)
    : table_(table) {
  Vector<LoggedEvent> marks;
  for (const LoggedEvent& mark : stored) {
    if (mark.is(core::kEventIsRead)) latest_read_ = std::max(latest_read_, mark.instant);
    if (!mark.has_key()) marks.push_back(mark);
    oldest_ = std::min(oldest_, mark.load_after);
  }
  const auto mark = [&](const LoggedEvent& event, uint16 kind) {
    if (own_ == 0) own_ = draw_load_id();
    LoggedEvent kept = events.keep(event, context_);
    kept.kind = kind;
    kept.load_after = own_;
    log.add_mark(kept);
    return kept;
  };
  constexpr uint16 kOfBarriers = core::kEventIsFirst | core::kEventIsLast | core::kEventTruncates;
  std::optional<LoggedEvent> latest;
  events.scan(core::kEventIsRead | core::kEventTruncates, [&](const StagedEvent& event) {
    // Even if it closes no key now, it closes those of later loads.
    if (event.is(core::kEventTruncates)) require_rights(table.oid, ACL_DELETE);
    if ((event.kind & kOfBarriers) != 0) marks.push_back(mark(event, event.kind));
    if (!event.is(core::kEventIsRead)) return;
    if (!latest) latest = events.keep(event, context_);
    if (event.instant > latest->instant) std::tie(latest->instant, latest->at) = std::pair{event.instant, event.at};
  });
  if (latest && latest->instant > latest_read_) mark(*latest, core::kEventIsRead);

  // Snapshots without a position differ by their clocks. Of repeated marks, the newest stands for all.
  std::ranges::sort(marks, [&](const LoggedEvent& left, const LoggedEvent& right) {
    const int order = events.compare_positions(left.row, right.row);
    const auto rest = [](const LoggedEvent& each) {
      return std::tuple{each.instant, !each.is(core::kEventIsFirst), each.load_after};
    };
    return order != 0 ? order < 0 : rest(left) < rest(right);
  });
  for (const LoggedEvent& each : marks) {
    if (each.is(core::kEventTruncates)) add(each, nullptr);
    if (!each.is(core::kEventIsLast)) continue;
    if (const LoggedEvent* first = first_of_snapshot(each, marks, events)) add(*first, &each);
  }
}

void Barriers::add(LoggedEvent mark, const LoggedEvent* last) {
  const int64 last_after = last != nullptr ? last->load_after : mark.load_after;
  const bool is_new = own_ != 0 && (mark.load_after == own_ || last_after == own_);
  mark.kind =
      core::kEventDeletes | (mark.kind & (core::kEventIsRead | core::kEventLacksPosition | core::kEventTruncates));
  mark.hash = core::kEventDeletes;
  barriers_.push_back({mark, is_new, last_after});
  if (is_new) first_new_ = std::min(first_new_, mark.at);
}

bool Barriers::counts(int64 load_after, Time at) {
  if (load_after == own_) return true;
  if (ledger_ == nullptr) ledger_ = in_context(context_, [&] { return make<Ledger>(table_, SnapshotSelf, oldest_); });
  const std::span<const Load* const> loads = ledger_->loads();
  const auto load = std::ranges::upper_bound(loads, load_after, {}, &Load::id);
  return load != loads.end() && ledger_->taken_back_by((*load)->id, at) == 0;
}

bool Barriers::holds(std::size_t index) {
  Barrier& barrier = barriers_[index];
  if (!barrier.holds)
    barrier.holds = counts(barrier.event.load_after, barrier.event.at) && counts(barrier.last_after, barrier.event.at);
  return *barrier.holds;
}

}  // namespace zipper
