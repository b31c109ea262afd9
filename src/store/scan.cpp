#include "store/scan.h"

#include "store/pages.h"
#include "store/partitions.h"
#include "store/reader.h"

namespace zipper {
namespace {

constexpr BlockNumber kSampledPages = 64;

uint64 place_of(const ItemPointerData& tid) {
  return uint64{ItemPointerGetBlockNumberNoCheck(&tid)} << 16 | tid.ip_posid;
}

ScanKeyData ends_from(const Calendar& calendar, Relation index, Time from) {
  const Oid at_least =
      get_opfamily_member(index->rd_opfamily[0], calendar.type(), calendar.type(), BTGreaterEqualStrategyNumber);
  ScanKeyData key;
  ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, get_opcode(at_least),
              calendar.to_datum(least_stored_end(calendar, from)));
  return key;
}

// Such an index may lack the entries of rows that were updated before it was built.
bool is_newer_than(Relation index, Snapshot snapshot) {
  HeapTupleHeader entry = index->rd_indextuple->t_data;
  const TransactionId builder = HeapTupleHeaderGetXmin(entry);
  return index->rd_index->indcheckxmin && !TransactionIdIsCurrentTransactionId(builder) &&
         XidInMVCCSnapshot(builder, snapshot);
}

}  // namespace

// One page from each of some equal stretches, as current versions tend to lie together.
PageSample sample_pages(const Table& table, const Leaf& leaf, Snapshot snapshot, Time from) {
  const uint64 blocks = RelationGetNumberOfBlocks(leaf.relation());
  const uint64 samples = std::min<uint64>(blocks, kSampledPages);
  const Row row = make_row(table.width());
  PageReader pages(leaf.relation(), snapshot);
  PageSample sample;
  for (uint32 index = 0; index < samples; ++index) {
    const uint64 first = index * blocks / samples;
    const uint64 stretch = (index + 1) * blocks / samples - first;
    for (const OffsetNumber offset : pages.read(static_cast<BlockNumber>(first + murmurhash32(index) % stretch))) {
      leaf.deform_period(pages.tuple(offset), row);
      sample.versions += static_cast<double>(stretch);
      if (table.period(row).end >= from) sample.lasting += static_cast<double>(stretch);
    }
  }
  pages.close();
  return sample;
}

Relation find_end_index(const Table& table, const Leaf& leaf) {
  const AttrNumber end = get_attnum(RelationGetRelid(leaf.relation()), table.settings.end_column);
  const Oid family = lookup_type_cache(table.calendar.type(), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  for (Relation index : std::span(leaf.result()->ri_IndexRelationDescs, leaf.result()->ri_NumIndices)) {
    const FormData_pg_index& form = *index->rd_index;
    if (index->rd_rel->relam == BTREE_AM_OID && form.indisvalid && form.indkey.values[0] == end &&
        index->rd_opfamily[0] == family && heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, nullptr)) {
      return index;
    }
  }
  return nullptr;
}

namespace {

// The end index, but only if it would spare a scan from that time enough of the leaf.
Relation useful_end_index(const Table& table, const Leaf& leaf, Snapshot snapshot, Time from) {
  if (from == kDawn || (table.calendar.is_daily() && ticks(from) <= DATEVAL_NOBEGIN)) return nullptr;
  Relation index = find_end_index(table, leaf);
  if (index == nullptr || is_newer_than(index, snapshot)) return nullptr;
  if (RelationGetNumberOfBlocks(leaf.relation()) <= kSampledPages) return index;
  const PageSample sample = sample_pages(table, leaf, snapshot, from);
  return sample.cost_with_index() < sample.versions ? index : nullptr;
}

class LeafScan {
 public:
  LeafScan(const Table& table, Leaf& leaf, Snapshot snapshot, Time from);
  void close();

  void read_all(Callback<const StoredVersion&> visit);
  void read(Relation end_index, Callback<const StoredVersion&> visit);

 private:
  void read_entries(std::span<ItemPointerData> entries, Callback<const StoredVersion&> visit);
  void visit_rows(std::span<const OffsetNumber> rows, Callback<const StoredVersion&> visit);

  const Table& table_;
  Leaf& leaf_;
  Snapshot snapshot_;
  Time from_;
  PageReader pages_;
  Row row_;
  MemoryContext scratch_ = make_context();
};

LeafScan::LeafScan(const Table& table, Leaf& leaf, Snapshot snapshot, Time from)
    : table_(table),
      leaf_(leaf),
      snapshot_(snapshot),
      from_(from),
      pages_(leaf.relation(), snapshot),
      row_(make_row(table.width())) {}

void LeafScan::close() {
  pages_.close();
  MemoryContextDelete(scratch_);
}

void LeafScan::visit_rows(std::span<const OffsetNumber> rows, Callback<const StoredVersion&> visit) {
  const bool strict = races_are_refused(table_);
  MemoryContext outer = MemoryContextSwitchTo(scratch_);
  for (const OffsetNumber offset : rows) {
    const HeapTupleData tuple = pages_.tuple(offset);
    if (strict) require_no_race(tuple.t_data);
    const bool has_key = leaf_.deform_period(tuple, row_);
    const Period period = table_.period(row_);
    if (std::max(period.start, period.end) < from_) continue;
    if (!has_key) leaf_.deform_key(tuple.t_data, row_);
    visit({row_, period, &leaf_, tuple.t_self, own_command(tuple.t_data)});
    if (!scratch_->isReset) MemoryContextReset(scratch_);
  }
  MemoryContextSwitchTo(outer);
}

void LeafScan::read_all(Callback<const StoredVersion&> visit) {
  note_full_scan(leaf_.relation(), snapshot_);
  const BlockNumber blocks = RelationGetNumberOfBlocks(leaf_.relation());
  for (BlockNumber block = 0; block < blocks; ++block) {
    const std::span<const OffsetNumber> rows = pages_.read(block);
    note_rows_scanned(leaf_.relation(), rows.size());
    visit_rows(rows, visit);
  }
}

// The entries of one end come in the table's order, so those of the current versions mostly need no sorting.
void LeafScan::read_entries(std::span<ItemPointerData> entries, Callback<const StoredVersion&> visit) {
  if (!std::ranges::is_sorted(entries, {}, place_of)) std::ranges::sort(entries, {}, place_of);
  while (!entries.empty()) {
    const BlockNumber block = ItemPointerGetBlockNumberNoCheck(&entries.front());
    std::size_t count = 1;
    while (count < entries.size() && ItemPointerGetBlockNumberNoCheck(&entries[count]) == block) ++count;
    visit_rows(pages_.read(entries.first(count)), visit);
    entries = entries.subspan(count);
  }
}

void LeafScan::read(Relation end_index, Callback<const StoredVersion&> visit) {
  constexpr std::size_t kEntriesAtOnce = 8192;
  std::array<ScanKeyData, 2> keys{ends_from(table_.calendar, end_index, from_)};
  ScanKeyEntryInitialize(&keys[1], SK_ISNULL | SK_SEARCHNULL, 1, InvalidStrategy, InvalidOid, InvalidOid, InvalidOid,
                         0);
  auto* entries = make_array<ItemPointerData>(kEntriesAtOnce);
  IndexScanDesc scan = compat::begin_index_scan(leaf_.relation(), end_index, snapshot_, 1);
  for (ScanKeyData& key : keys) {
    index_rescan(scan, &key, 1, nullptr, 0);
    std::size_t count = 0;
    while (const ItemPointerData* tid = index_getnext_tid(scan, ForwardScanDirection)) {
      entries[count++] = *tid;
      if (count == kEntriesAtOnce) read_entries({entries, std::exchange(count, 0)}, visit);
    }
    read_entries({entries, count}, visit);
  }
  index_endscan(scan);
  pfree(entries);
}

}  // namespace

void scan_versions_from(Store& store, Snapshot snapshot, Time from, Callback<const StoredVersion&> visit) {
  for (Leaf* leaf : store.leaves_from(from)) {
    LeafScan scan(store.table(), *leaf, snapshot, from);
    if (Relation index = useful_end_index(store.table(), *leaf, snapshot, from)) {
      scan.read(index, visit);
    } else {
      scan.read_all(visit);
    }
    scan.close();
  }
}

void scan_versions(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit) {
  scan_versions_from(store, snapshot, kDawn, visit);
}

}  // namespace zipper
