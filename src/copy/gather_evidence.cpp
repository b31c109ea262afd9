// A source's snapshot speaks of that source's keys, so the evidence of several is no plain union. A snapshot stays one
// if every source with a key in its scope has it. Any other becomes a sighting of each key that its source knows:
//
//   source 1, with keys 7 and 8    snapshots on days 1 and 3
//   source 2, with key 9           snapshots on days 1 and 5
//   gathered                       a snapshot on day 1; sightings of 7 and 8 on day 3, and of 9 on day 5
//
// A late row of key 9 for day 2 thus ends on day 5, and not on day 3. The snapshots are sorted by scope first, together
// with the scopes of the keys. Then the keys are sorted, together with their sightings.
#include "catalog/query.h"
#include "copy/gather.h"
#include "evidence/batch.h"
#include "evidence/key_times.h"
#include "pg/call.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

// What follows a key or a scope in the sort. A row that tells only which source holds it has the time kDawn.
enum Extra : std::uint8_t { kAt, kSource, kIsAdoption };

class EvidenceGatherer {
 public:
  EvidenceGatherer(const Table& table, std::span<const Table> sources) : table_(table), sources_(sources) {
    for (std::size_t count = 0; count < sources.size(); ++count) own_snapshots_.push_back(make<KeyTimes>(table));
  }

  void run() {
    for (const KeyMask mask : list_masks()) gather_scopes(mask);
    gather_keys();
    for (KeyTimes* times : own_snapshots_) times->close();
    gather_prune_marks();
    if (converted_ == 0) return;
    ereport(NOTICE,
            errmsg_plural(INT64_FORMAT " snapshot holds only for the keys of the sources that have it",
                          INT64_FORMAT " snapshots hold only for the keys of the sources that have them", converted_,
                          converted_),
            errdetail("A late row of a key that no source has seen does not end there."));
  }

 private:
  struct Item {
    Time at;
    std::size_t source;
    bool is_adoption;
  };

  RowSorter make_sorter(KeyMask columns) const { return {table_, columns, {INT8OID, INT8OID, BOOLOID}, kIsAdoption}; }

  void add(RowSorter& sorter, Row key, KeyMask columns, Item item) const {
    const Row row = sorter.start();
    table_.key.for_each(columns, [&](const KeyColumn& column) { row.set(column.index, key.get(column.index)); });
    row.set(table_.width() + kAt, bigint_value(ticks(item.at)));
    row.set(table_.width() + kSource, bigint_value(static_cast<int64>(item.source)));
    row.set(table_.width() + kIsAdoption, not_null(BoolGetDatum(item.is_adoption)));
    sorter.add();
  }

  Item item_of(Row row) const {
    const Datum* extras = row.values + table_.width();
    return {Time{DatumGetInt64(extras[kAt])}, static_cast<std::size_t>(DatumGetInt64(extras[kSource])),
            DatumGetBool(extras[kIsAdoption])};
  }

  // Those of snapshots, full or scoped, and of key lists.
  Vector<KeyMask> list_masks() const {
    Vector<KeyMask> masks;
    masks.push_back(0);
    masks.push_back(kKeyListMark);
    masks.push_back(kFullExtractMark);
    for (const Table& source : sources_) {
      for (const BatchGroup group : BatchScan::groups(source.oid, RecordKind::kEvidence)) {
        const bool is_scope = (group.mask & ~table_.key.all()) == 0 && group.mask != table_.key.all();
        if (is_scope && std::ranges::count(masks, group.mask) == 0) masks.push_back(group.mask);
      }
    }
    return masks;
  }

  void read(std::size_t source, KeyMask mask, Callback<Time, Row> visit) const {
    const Table& staged = sources_[source];
    for (const BatchGroup group : BatchScan::groups(staged.oid, RecordKind::kEvidence)) {
      if (group.mask != mask) continue;
      BatchScan scan = BatchScan::of_group(staged.oid, RecordKind::kEvidence, group);
      while (const Batch* batch = scan.next()) read_evidence(staged, *batch, visit);
      scan.close();
    }
  }

  // The keys that have versions there, or ranks, or steps that an undo could make versions of. Each may come often.
  void read_held_keys(std::size_t source, Callback<Row> visit) const {
    const Oid stage = sources_[source].oid;
    const Row key = make_row(table_.width());
    read_rows(psprintf("SELECT %s FROM %s", join_names(table_.settings.key), qualified_name(stage)), {}, [&](Row row) {
      int place = 0;
      for (const KeyColumn& column : table_.key.columns()) key.set(column.index, row.get(place++));
      table_.require_key(key);
      visit(key);
    });
    for (const RecordKind kind : {RecordKind::kRank, RecordKind::kEvent, RecordKind::kListing, RecordKind::kStep}) {
      BatchScan::in_order(stage, kind).for_each([&](const Batch& /*batch*/, RecordSet& records) {
        const RecordReader reader(table_, records);
        for (std::size_t record = 0; record < reader.size(); ++record) {
          if (reader.read_key(record, key) == table_.key.all()) visit(key);
        }
      });
    }
  }

  void gather_scopes(KeyMask mask) {
    const KeyMask columns = names_keys(mask) ? mask : 0;
    RowSorter sorter = make_sorter(columns);
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      read(source, mask, [&](Time at, Row scope) { add(sorter, scope, columns, {at, source, false}); });
      if (mask == 0) read(source, kAdoptionMark, [&](Time at, Row none) { add(sorter, none, 0, {at, source, true}); });
    }
    const bool has_any = sorter.size() > 0;
    for (std::size_t source = 0; has_any && source < sources_.size(); ++source) {
      bool is_added = false;
      read_held_keys(source, [&](Row key) {
        if (!std::exchange(is_added, true) || columns != 0) add(sorter, key, columns, {kDawn, source, false});
      });
    }
    BatchWriter writer(table_, mask);
    sorter.for_each_key([&](Row first) { gather_scope(sorter, first, mask, writer); });
    writer.flush();
    sorter.close();
  }

  // A snapshot is stored once for each load of it, as an undo takes one away.
  static int64 count_in_common(std::span<const bool> holds, std::span<const int64> counts) {
    int64 common = std::ranges::max(counts);
    for (std::size_t source = 0; source < counts.size(); ++source) {
      if (holds[source]) common = std::min(common, counts[source]);
    }
    return common;
  }

  void gather_scope(RowSorter& sorter, Row scope, KeyMask mask, BatchWriter& writer) {
    const std::span holds(make_array<bool>(sources_.size()), sources_.size());
    const std::span counts(make_array<int64>(sources_.size()), sources_.size());
    Row row = scope;
    for (; row && item_of(row).at == kDawn; row = sorter.next()) holds[item_of(row).source] = true;
    while (row) {
      const Time at = item_of(row).at;
      std::ranges::fill(counts, 0);
      bool is_adoption = true;
      for (; row && item_of(row).at == at; row = sorter.next()) {
        ++counts[item_of(row).source];
        is_adoption = is_adoption && item_of(row).is_adoption;
      }
      const int64 common = count_in_common(holds, counts);
      if (is_adoption && common > 0) record_times(table_, kAdoptionMark, {&at, 1});
      for (int64 count = is_adoption ? 0 : common; count > 0; --count) writer.add(at, scope);
      const bool lists_keys = mask == kKeyListMark || mask == kFullExtractMark;
      if (common == 0 && lists_keys) refuse_key_list(at);
      if (common == 0) ++converted_;
      if (lists_keys || (common > 0 && !table_.settings.journal)) continue;
      for (std::size_t source = 0; source < counts.size(); ++source) {
        if (counts[source] > common) own_snapshots_[source]->add(mask, scope, at);
      }
    }
  }

  // A sighting would also vouch for the key's values, which a key list does not.
  [[noreturn]] void refuse_key_list(Time at) const {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("only some of the sources were loaded with missing_at %s", table_.calendar.text(at)),
            errdetail("In one table, that list of keys would also end the late rows of the other sources' keys."),
            errhint("Load the other sources with the same missing_at, or copy each into a table of its own."));
  }

  void gather_keys() {
    const KeyMask all = table_.key.all();
    RowSorter sorter = make_sorter(all);
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      read_held_keys(source, [&](Row key) { add(sorter, key, all, {kDawn, source, false}); });
      read(source, all, [&](Time at, Row key) { add(sorter, key, all, {at, source, false}); });
    }
    BatchWriter sightings(table_, all);
    sorter.for_each_key([&](Row key) {
      const Item first = item_of(key);
      for (Row row = key; row; row = sorter.next()) {
        const Item item = item_of(row);
        if (item.at == kDawn && item.source != first.source) refuse_common_key(key);
        // That a source saw a key of another's to be absent says nothing of the key.
        if (item.at != kDawn && (item.source == first.source || first.at != kDawn)) sightings.add(item.at, key);
      }
      Vector<Time> times;
      own_snapshots_[first.source]->find(key, kDawn, times);
      for (const Time at : times) sightings.add(at, key);
    });
    sightings.flush();
    sorter.close();
  }

  [[noreturn]] void refuse_common_key(Row key) const {
    ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION), errmsg("the sources have a key in common"),
            errdetail("Key %s is in two of them, or in their records.", table_.key.describe(key)),
            errhint("Several sources must hold different keys. zipper_erase removes a key from one."));
  }

  void gather_prune_marks() const {
    Time latest = kDawn;
    for (std::size_t source = 0; source < sources_.size(); ++source)
      read(source, kPruneMark, [&](Time at, Row /*none*/) { latest = std::max(latest, at); });
    if (latest != kDawn) record_times(table_, kPruneMark, {&latest, 1});
  }

  const Table& table_;
  std::span<const Table> sources_;
  // For each source, the snapshots that hold for its keys alone.
  Vector<KeyTimes*> own_snapshots_;
  int64 converted_ = 0;
};

}  // namespace

void gather_evidence(const Table& table, std::span<const Table> sources) { EvidenceGatherer(table, sources).run(); }

}  // namespace zipper
