#include "follow/follower.h"

#include "follow/indexes.h"
#include "store/leaf.h"

namespace zipper {
namespace {

// Making a Follower takes a third as long as a row does. So each connection keeps them, until one of their tables
// changes.
struct Entry {
  Oid relation;
  const Follower* follower;
};

bool is_stale = true;
MemoryContext cache_context = nullptr;
HTAB* entries = nullptr;

const Follower*& watch(Oid relation) {
  bool found = false;
  auto* entry = static_cast<Entry*>(hash_search(entries, &relation, HASH_ENTER, &found));
  if (!found) entry->follower = nullptr;
  return entry->follower;
}

void notice(Datum /*unused*/, Oid relation) {
  is_stale = is_stale || !OidIsValid(relation) || hash_search(entries, &relation, HASH_FIND, nullptr) != nullptr;
}

void renew() {
  static bool is_registered = false;
  if (!std::exchange(is_registered, true)) CacheRegisterRelcacheCallback(notice, 0);
  // Running statements may still use the old ones.
  if (cache_context != nullptr) MemoryContextSetParent(std::exchange(cache_context, nullptr), TopTransactionContext);
  cache_context = AllocSetContextCreate(CacheMemoryContext, "zipper followers", ALLOCSET_SMALL_SIZES);
  HASHCTL control{};
  control.keysize = sizeof(Oid);
  control.entrysize = sizeof(Entry);
  control.hcxt = cache_context;
  entries = hash_create("zipper followers", 2, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
  is_stale = false;
}

}  // namespace

const Follower* Follower::find(Relation heap, const Table& history, MemoryContext context) {
  if (is_stale) renew();
  watch(history.oid);
  const Follower*& kept = watch(RelationGetRelid(heap));
  if (kept != nullptr && &kept->history_ == &history) return kept;
  if (link_of_source(RelationGetRelid(heap)).history != history.oid) return nullptr;

  MemoryContext own = AllocSetContextCreate(context, "zipper follower", ALLOCSET_SMALL_SIZES);
  const Follower* follower = in_context(own, [&] { return make<Follower>(heap, history); });
  if (kept != nullptr) {
    is_stale = true;
  } else if (!follower->heap_.computes_values()) {
    MemoryContextSetParent(own, cache_context);
    kept = follower;
  }
  return follower;
}

Follower::Follower(Relation heap, const Table& history)
    : history_(history), heap_(heap, history), index_(require_key_index(heap, history.settings.key)) {
  Relation index = index_open(index_, AccessShareLock);
  is_deferrable_ = !index->rd_index->indimmediate;
  for (int position = 0; position < IndexRelationGetNumberOfKeyAttributes(index); ++position) {
    key_.push_back(index->rd_index->indkey.values[position]);
  }
  index_close(index, NoLock);
}

Row Follower::find_live(Relation heap, Row key, Snapshot snapshot) const {
  Relation index = index_open(index_, AccessShareLock);
  const int count = static_cast<int>(key_.size());
  ScanKey keys = equality_keys(index);
  for (int position = 0; position < count; ++position) {
    keys[position].sk_argument = key.values[heap_.history_column(key_[position])];
  }
  TupleTableSlot* slot = table_slot_create(heap, nullptr);
  IndexScanDesc scan = compat::begin_index_scan(heap, index, snapshot, count);
  index_rescan(scan, keys, count, nullptr, 0);
  const Row live = index_getnext_slot(scan, ForwardScanDirection, slot) ? history_.clone(heap_.read(slot)) : Row{};
  index_endscan(scan);
  ExecDropSingleTupleTableSlot(slot);
  index_close(index, NoLock);
  return live;
}

bool Follower::have_identical_keys(TupleTableSlot* left, TupleTableSlot* right) const {
  return std::ranges::all_of(key_, [&](AttrNumber attribute) {
    NullableDatum one{};
    NullableDatum other{};
    one.value = slot_getattr(left, attribute, &one.isnull);
    other.value = slot_getattr(right, attribute, &other.isnull);
    return !one.isnull && !other.isnull &&
           history_.columns[heap_.history_column(attribute)].identical(one.value, other.value);
  });
}

}  // namespace zipper
