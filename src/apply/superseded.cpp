#include "apply/superseded.h"

namespace zipper {

void SupersededSightings::note(KeyHistory& history) {
  if (!table_.has_horizon()) return;
  const core::Clock clock = clock_of(table_);
  for (const Period period : history.corrected().is_empty() ? core::superseded_by(history.resolution().periods, clock)
                                                            : core::superseded_by(history.corrected(), clock)) {
    for (Time at = history.evidence_after(period.start + -1); at < period.end; at = history.evidence_after(at)) {
      CHECK_FOR_INTERRUPTS();
      sightings_.add(table_.key.all(), history.key(), at);
      first_ = std::min(first_, at);
      last_ = std::max(last_, at);
    }
  }
}

void SupersededSightings::close() {
  if (first_ <= last_) {
    sift_evidence(table_, first_, last_, [&](KeyMask mask, Time at, Row key, bool& removed) {
      Vector<Time> times;
      if (mask == table_.key.all()) sightings_.find(key, kDawn, times);
      removed = std::ranges::find(times, at) != times.end();
      if (Recorder* journal = removed ? bulk_.applier.journal() : nullptr) journal->evidence(mask, at, key, false);
    });
  }
  sightings_.close();
}

}  // namespace zipper
