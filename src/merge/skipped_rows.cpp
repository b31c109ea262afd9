#include "merge/skipped_rows.h"

#include "merge/filter_setting.h"
#include "merge/value_forms.h"
#include "pg/copy_messages.h"
#include "pg/handover.h"
#include "store/pages.h"
#include "store/reader.h"
#include "store/scan.h"

extern "C" {
#include <port/pg_bitutils.h>
}

namespace zipper {
namespace {

constexpr std::size_t kDigestsInMessage = 2048;
constexpr int kBlockShift = 16;
constexpr int kLeafShift = 48;
// A file of changes pays for the scan only if it is likely to repeat much of the table.
constexpr double kVersionsPerRow = 4;

Handover<SkippedRows> listed;

uint64 place_of(uint64 leaf, const ItemPointerData& tid) {
  return leaf << kLeafShift | uint64{ItemPointerGetBlockNumberNoCheck(&tid)} << kBlockShift | tid.ip_posid;
}

std::size_t most_versions() { return static_cast<std::size_t>(maintenance_work_mem) * 1024 / sizeof(uint64); }

bool listing_pays(Store& store, Snapshot snapshot, Time at, bool is_snapshot, double rows) {
  double versions = 0;
  for (const Leaf* leaf : store.all_leaves()) versions += sample_pages(store.table(), *leaf, snapshot, at + 1).lasting;
  return versions > 0 && versions <= static_cast<double>(most_versions()) &&
         (is_snapshot || rows * kVersionsPerRow >= versions || filter_use() == FilterUse::kOn);
}

// Reads the rows at places that mostly come page by page.
class PlaceReader {
 public:
  PlaceReader(Store& store, Snapshot snapshot)
      : table_(store.table()), leaves_(store.all_leaves()), snapshot_(snapshot), row_(make_row(table_.width())) {}

  void visit(uint64 place, Callback<const StoredVersion&> visit) {
    Leaf* leaf = leaves_[place >> kLeafShift];
    if (!pages_ || place >> kLeafShift != page_ >> kLeafShift) {
      if (pages_) pages_->close();
      pages_.emplace(leaf->relation(), snapshot_);
      visible_ = {};
    }
    if (visible_.empty() || place >> kBlockShift != page_ >> kBlockShift) {
      visible_ = pages_->read(static_cast<BlockNumber>(place >> kBlockShift));
    }
    page_ = place;
    // Only the caller itself can have written since the listing.
    SkippedRows::require(std::ranges::binary_search(visible_, static_cast<OffsetNumber>(place)));
    const HeapTupleData tuple = pages_->tuple(static_cast<OffsetNumber>(place));
    leaf->deform(tuple.t_data, row_);
    in_scratch(scratch_, [&] { visit({row_, table_.period(row_), leaf, tuple.t_self, own_command(tuple.t_data)}); });
  }

  void close() {
    if (pages_) pages_->close();
    MemoryContextDelete(scratch_);
  }

 private:
  const Table& table_;
  std::span<Leaf* const> leaves_;
  Snapshot snapshot_;
  Row row_;
  std::optional<PageReader> pages_;
  uint64 page_ = 0;
  std::span<const OffsetNumber> visible_;
  MemoryContext scratch_ = make_context();
};

}  // namespace

void SkippedRows::list(const Table& table, const MergeOptions& options, double rows) {
  Relation source = open_source(options.source);
  const Mapping mapping(table, source, options);
  const Time at = options.at ? table.calendar.from_argument(*options.at) : table.present();
  Store store(table, AccessShareLock);
  Snapshot snapshot = snapshot_with_own_writes(GetLatestSnapshot());

  RowDigester digester(table);
  const TriggerDesc* triggers = store.root()->ri_TrigDesc;
  // The client's text is UTF-8, whose bytes are other characters in another encoding.
  bool works = core::kHasValueForms && GetDatabaseEncoding() == PG_UTF8 && filter_use() != FilterUse::kOff &&
               store.all_leaves().size() <= PG_UINT16_MAX && table.key.hashes_well() &&
               (triggers == nullptr || !triggers->trig_insert_before_row);
  for (int from = 0; works && from < RelationGetNumberOfAttributes(source); ++from) {
    int column = kNoColumn;
    for (const Mapping::Pair pair : mapping.keys) column = pair.from == from ? pair.to : column;
    for (const Mapping::Pair pair : mapping.data) column = pair.from == from ? pair.to : column;
    works = digester.add_column(column);
  }
  relation_close(source, NoLock);

  if (works && listing_pays(store, snapshot, at, options.snapshot, rows)) {
    SkippedRows& skipped = listed.leave([&] { return make<SkippedRows>(options.source, at); });
    skipped.listed_by_ = GetCurrentCommandId(false);
    skipped.columns_ = mapping.keys.size() + mapping.data.size();
    skipped.send_digests(store, snapshot, digester);
  }
  UnregisterSnapshot(snapshot);
  store.close();
}

void SkippedRows::send_digests(Store& store, Snapshot snapshot, const RowDigester& digester) {
  const std::span<Leaf* const> leaves = store.all_leaves();
  for (const Leaf* leaf : leaves) leaves_.push_back(RelationGetRelid(leaf->relation()));
  const Vector<core::ZoneSpan> zone = zone_spans();
  begin_copy_out();
  send_copy_data(digester.forms().data(), digester.forms().size_bytes());
  send_copy_data(digester.key(), core::RowHasher::kKeyBytes);
  send_copy_data(zone.data(), zone.size() * sizeof(core::ZoneSpan));

  auto* digests = make_array<core::Digest>(kDigestsInMessage);
  std::size_t count = 0;
  const Row row = make_row(store.table().width());
  std::size_t leaf = 0;
  Buffer buffer = InvalidBuffer;
  Place page = 0;
  scan_versions_from(store, snapshot, at_ + 1, [&](const StoredVersion& version) {
    if (!version.period.contains(at_)) return;
    while (leaves[leaf] != version.leaf) leaf = (leaf + 1) % leaves.size();
    const Place place = place_of(leaf, version.tid);
    // The scan gives only the key and the period. A pin keeps a row that it has seen in its place.
    if (!BufferIsValid(buffer) || place >> kBlockShift != page) {
      if (BufferIsValid(buffer)) ReleaseBuffer(std::exchange(buffer, InvalidBuffer));
      buffer = ReadBuffer(version.leaf->relation(), ItemPointerGetBlockNumberNoCheck(&version.tid));
      page = place >> kBlockShift;
    }
    Page bytes = BufferGetPage(buffer);
    version.leaf->deform(
        reinterpret_cast<HeapTupleHeader>(PageGetItem(bytes, PageGetItemId(bytes, version.tid.ip_posid))), row);
    places_.push_back(place);
    narrowest_ = {std::max(narrowest_.start, version.period.start), std::min(narrowest_.end, version.period.end)};
    digests[count++] = digester.digest_of(row);
    if (count == kDigestsInMessage) send_copy_data(digests, std::exchange(count, 0) * sizeof(core::Digest));
  });
  if (BufferIsValid(buffer)) ReleaseBuffer(buffer);
  send_copy_data(digests, count * sizeof(core::Digest));
  end_copy_out();
}

void SkippedRows::mark(std::string_view marks, int64 rows) {
  SkippedRows* skipped = listed.peek();
  if (skipped == nullptr || skipped->marks_ != nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("no digests await their marks"));
  }
  const std::size_t count = skipped->places_.size();
  if (marks.size() != (count + BITS_PER_BYTE - 1) / BITS_PER_BYTE ||
      rows < static_cast<int64>(pg_popcount(marks.data(), static_cast<int>(marks.size()))) || rows > PG_INT64_MAX / 2) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the marks do not fit the digests"));
  }
  char* copy = static_cast<char*>(MemoryContextAllocHuge(GetMemoryChunkContext(skipped), marks.size()));
  marks.copy(copy, marks.size());
  skipped->marks_ = copy;
  skipped->rows_ = rows;
  for (std::size_t index = 0; index < count; ++index) {
    if (!skipped->is_marked(index)) skipped->others_.push_back(skipped->places_[index]);
  }
  if (!std::ranges::is_sorted(skipped->others_)) std::ranges::sort(skipped->others_);
}

SkippedRows* SkippedRows::take(Oid source) {
  const SkippedRows* skipped = listed.peek();
  return skipped != nullptr && skipped->source_ == source && skipped->marks_ != nullptr ? listed.take() : nullptr;
}

void SkippedRows::require(bool condition) {
  if (condition) return;
  const char* state = core::kSendAllRows;
  ereport(ERROR, errcode(MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4])),
          errmsg("this load needs the rows that were left out of its source"));
}

void SkippedRows::require_listed_for(Store& store, const Mapping& mapping, const RepeatRule& rule) const {
  const auto oid_of = [](const Leaf* leaf) { return RelationGetRelid(leaf->relation()); };
  require(rule.at() == at_ && rule.admits(narrowest_) && std::ranges::equal(store.all_leaves(), leaves_, {}, oid_of) &&
          mapping.nulled.empty() && mapping.keys.size() + mapping.data.size() == columns_);
}

bool SkippedRows::has(const StoredVersion& version) const {
  const std::size_t leaf = std::ranges::find(leaves_, RelationGetRelid(version.leaf->relation())) - leaves_.begin();
  if (std::ranges::binary_search(others_, place_of(leaf, version.tid))) return false;
  // A trigger may have written it since the listing.
  require(!version.is_own() || version.written_by < listed_by_);
  return true;
}

void SkippedRows::for_each_other(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit) const {
  PlaceReader reader(store, snapshot);
  for (const Place place : others_) reader.visit(place, visit);
  reader.close();
}

void SkippedRows::for_each_skipped(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit) const {
  PlaceReader reader(store, snapshot);
  for (std::size_t index = 0; index < places_.size(); ++index) {
    if (is_marked(index)) reader.visit(places_[index], visit);
  }
  reader.close();
}

}  // namespace zipper
