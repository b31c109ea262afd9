#include "undo/scopes.h"

#include "evidence/batch.h"

namespace zipper {
namespace {

template <typename Scoped>
std::pair<KeyMask, uint64> place_of(const Scoped& scoped) {
  return {scoped.mask, scoped.hash};
}

template <typename Scoped, typename Fits>
void add_entries(KeyWrites& writes, std::span<Scoped> all, const Fits& fits) {
  for (const Scoped& scoped : all) {
    if (fits(scoped)) writes.add(scoped.entry);
  }
}

// Marks up to `count` of those that fit, and tells whether there was any.
template <typename Scoped, typename Fits>
bool mark_surplus(std::span<Scoped> all, int64 count, const Fits& fits) {
  int64 marked = 0;
  for (Scoped& scoped : all) {
    if (marked >= count || !fits(scoped)) continue;
    scoped.is_surplus = true;
    ++marked;
  }
  return marked > 0;
}

}  // namespace

void for_each_difference(std::span<const Time> before, std::span<const Time> after,
                         Callback<Time, int64, int64> visit) {
  while (!before.empty() || !after.empty()) {
    const Time time = std::min(before.empty() ? kNever : before.front(), after.empty() ? kNever : after.front());
    const auto take = [&](std::span<const Time>& times) {
      const int64 count = std::ranges::upper_bound(times, time) - times.begin();
      times = times.subspan(count);
      return count;
    };
    const int64 had = take(before);
    const int64 has = take(after);
    if (had != has) visit(time, had, has);
  }
}

void Scopes::add(KeyMask mask, Row scope, const KeyEntry& entry) {
  const Row kept = in_context(context_, [&] {
    const Row row = make_row(table_.width());
    table_.key.for_each(columns_of(mask), [&](const KeyColumn& column) { row.set(column.index, column.clone(scope)); });
    return row;
  });
  all_.push_back({mask, table_.key.hash(kept, columns_of(mask)), kept, entry, false});
  if (std::ranges::find(masks_, mask) == masks_.end()) masks_.push_back(mask);
}

void Scopes::seal() { std::ranges::sort(all_, {}, place_of<Scoped>); }

std::span<Scopes::Scoped> Scopes::candidates(KeyMask mask, Row row) const {
  const std::pair place{mask, table_.key.hash(row, columns_of(mask))};
  return {std::ranges::lower_bound(all_, place, {}, place_of<Scoped>),
          std::ranges::upper_bound(all_, place, {}, place_of<Scoped>)};
}

void Scopes::cover(Row key, KeyWrites& writes) const {
  for (const KeyMask mask : masks_) {
    for (const Scoped& scoped : candidates(mask, key)) {
      if (holds(scoped, key)) writes.add(scoped.entry);
    }
  }
}

void Scopes::replay(Store& store, const UndoPlan& plan, Recorder& journal) {
  MemoryContext scratch = make_context();
  for (const KeyMask mask : masks_) {
    BatchWriter returning(table_, mask);
    for (const Scoped& first : all_) {
      if (first.mask != mask) continue;
      const std::span<Scoped> same_hash = candidates(mask, first.scope);
      const auto is_same = [&](const Scoped& other) { return holds(other, first.scope); };
      if (&*std::ranges::find_if(same_hash, is_same) != &first) continue;
      in_scratch(scratch, [&] {
        // A scope is replayed like a key that never had a version.
        KeyRows rows(store, plan);
        add_entries(rows.writes(), same_hash, is_same);
        core::Stored now;
        core::Replayed replayed = rows.replay(now);
        if (replayed.verdict != core::Replayed::Verdict::kDone) refuse_damaged_journal(table_);
        const core::Trace::Kind about = first.entry.about;
        for_each_difference(
            evidence_of(now, about), evidence_of(replayed.stored, about), [&](Time at, int64 had, int64 has) {
              for (int64 count = std::abs(has - had); count > 0; --count)
                journal.evidence(mask, at, first.scope, has > had);
              for (int64 count = has - had; count > 0; --count) returning.add(at, first.scope);
              const auto is_stored_then = [&](const Scoped& scoped) {
                return scoped.entry.load >= std::ssize(plan.loads) && scoped.entry.at == at && is_same(scoped);
              };
              has_surplus_ |= mark_surplus(same_hash, had - has, is_stored_then);
            });
      });
    }
    returning.flush();
  }
  MemoryContextDelete(scratch);
}

bool Scopes::take_surplus(KeyMask mask, Row scope, Time at) {
  return std::ranges::any_of(candidates(mask, scope), [&](Scoped& scoped) {
    return scoped.entry.at == at && holds(scoped, scope) && std::exchange(scoped.is_surplus, false);
  });
}

}  // namespace zipper
