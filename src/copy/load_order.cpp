#include "copy/load_order.h"

namespace zipper {
namespace {

// Whether the next listed loads of the two did the same.
bool are_alike(const SourceLoads& one, const SourceLoads& other) {
  const Load* left = one.next_listed();
  const Load* right = other.next_listed();
  if (left == nullptr || right == nullptr || !left->is(right->action)) return false;
  // The times of an erase tell only when it was converted from an older release.
  if ((left->times != right->times && !left->is("erase")) || left->forgets != right->forgets) return false;
  if (left->undoes == 0 || right->undoes == 0) return left->undoes == right->undoes;
  const int64 undone = one.place_of(left->undoes)->position;
  return undone != 0 && undone == other.place_of(right->undoes)->position;
}

void choose_parts(std::span<SourceLoads* const> sources, Vector<SourceLoads*>& parts) {
  parts.clear();
  SourceLoads* earliest = nullptr;
  for (SourceLoads* source : sources) {
    if (!source->is_done() && (earliest == nullptr || source->time() < earliest->time())) earliest = source;
  }
  if (earliest == nullptr) return;
  if (earliest->listed() == nullptr) return parts.push_back(earliest);
  for (SourceLoads* source : sources) {
    if (source != earliest && !are_alike(*earliest, *source)) continue;
    if (source->listed() == nullptr) {
      // Its plain writes come first, and the joined load after them.
      parts.clear();
      return parts.push_back(source);
    }
    parts.push_back(source);
  }
}

}  // namespace

SourceLoads::SourceLoads(const Table& source, bool is_parent)
    : table(source), is_parent(is_parent), ledger(source, SnapshotSelf) {
  for (const Load* load : ledger.loads()) {
    places_.push_back({load->id});
    if (load->undoes != 0) places_.push_back({load->undoes});
  }
  std::ranges::sort(places_, {}, &Place::id);
  const auto is_same = [](const Place& left, const Place& right) { return left.id == right.id; };
  places_.truncate(std::unique(places_.begin(), places_.end(), is_same) - places_.begin());
}

void SourceLoads::open() {
  left_ = ledger.loads();
  commits_ = make<LoadScan>(table, SnapshotSelf);
  read_commit();
}

void SourceLoads::read_commit() {
  while ((commit_ = commits_->next()) != nullptr && commit_->is(kStartAction)) journal_start = commit_->committed_at;
}

const Load* SourceLoads::listed() const {
  return !left_.empty() && (commit_ == nullptr || left_.front()->id <= commit_->id) ? left_.front() : nullptr;
}

const JournalLoad* SourceLoads::journaled() const {
  return commit_ != nullptr && (left_.empty() || commit_->id <= left_.front()->id) ? commit_ : nullptr;
}

void SourceLoads::advance() {
  const bool was_journaled = journaled() != nullptr;
  if (listed() != nullptr) left_ = left_.subspan(1);
  if (was_journaled) read_commit();
}

SourceLoads::Place* SourceLoads::place_of(int64 id) const {
  Place* found = std::ranges::lower_bound(places_, id, {}, &Place::id);
  return found != places_.end() && found->id == id ? found : nullptr;
}

void for_each_position(std::span<SourceLoads* const> sources, Callback<int64, std::span<SourceLoads* const>> visit) {
  for (SourceLoads* source : sources) source->open();
  MemoryContext scratch = make_context();
  Vector<SourceLoads*> parts;
  for (int64 position = 1; choose_parts(sources, parts), !parts.empty(); ++position) {
    for (const SourceLoads* part : parts) {
      SourceLoads::Place* place = part->place_of(part->id());
      if (place != nullptr) std::tie(place->position, place->parts) = std::pair{position, parts.size()};
    }
    in_scratch(scratch, [&] { visit(position, parts); });
    for (SourceLoads* part : parts) part->advance();
  }
  MemoryContextDelete(scratch);
  for (SourceLoads* source : sources) source->close();
}

}  // namespace zipper
