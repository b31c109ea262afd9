#include "write/row_set.h"

namespace zipper {
namespace {

constexpr uint32 kBitsPerWord = 64;

struct Place {
  Oid relation;
  BlockNumber block;
  uint32 word;
};

struct Word {
  Place place;
  uint64 bits;
};

Place place_of(Oid heap, const ItemPointerData& tid) {
  return {heap, ItemPointerGetBlockNumber(&tid), tid.ip_posid / kBitsPerWord};
}

uint64 bit_of(const ItemPointerData& tid) { return uint64{1} << (tid.ip_posid % kBitsPerWord); }

}  // namespace

void RowSet::add(Oid heap, const ItemPointerData& tid) {
  if (words_ == nullptr) {
    HASHCTL settings{};
    settings.keysize = sizeof(Place);
    settings.entrysize = sizeof(Word);
    settings.hcxt = context_;
    words_ = hash_create("zipper row set", 1, &settings, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
  }
  const Place place = place_of(heap, tid);
  bool found = false;
  auto* word = static_cast<Word*>(hash_search(words_, &place, HASH_ENTER, &found));
  word->bits = (found ? word->bits : 0) | bit_of(tid);
}

bool RowSet::contains(Oid heap, const ItemPointerData& tid) const {
  if (words_ == nullptr) return false;
  const Place place = place_of(heap, tid);
  const auto* word = static_cast<const Word*>(hash_search(words_, &place, HASH_FIND, nullptr));
  return word != nullptr && (word->bits & bit_of(tid)) != 0;
}

}  // namespace zipper
