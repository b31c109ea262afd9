#include "store/version_sorter.h"

namespace zipper {
namespace {

// A place is the leaf's index above the bits of the row's address in it.
constexpr int kAddressBits = 48;

}  // namespace

VersionSorter::VersionSorter(Store& store)
    : table_(store.table()),
      leaves_(store.all_leaves()),
      sorter_(table_, table_.key.all(), {INT8OID, INT8OID, INT8OID, OIDOID}, kWrittenBy) {
  if (leaves_.size() > PG_UINT16_MAX) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("table \"%s\" has more than %d partitions", table_.name, PG_UINT16_MAX));
  }
}

void VersionSorter::add(const StoredVersion& version) {
  const Row entry = sorter_.start(version.row);
  while (leaves_[leaf_] != version.leaf) leaf_ = (leaf_ + 1) % leaves_.size();
  ItemPointerData tid = version.tid;
  const int extras = table_.width();
  entry.set(extras + kStart, {Int64GetDatum(ticks(version.period.start)), false});
  entry.set(extras + kEnd, {Int64GetDatum(ticks(version.period.end)), false});
  entry.set(extras + kPlace, {UInt64GetDatum(leaf_ << kAddressBits | itemptr_encode(&tid)), false});
  entry.set(extras + kWrittenBy, {CommandIdGetDatum(version.written_by), false});
  sorter_.add();
}

void VersionSorter::for_each_key(Callback<std::span<StoredVersion>> visit) {
  sorter_.for_each_key([&](Row first) {
    Vector<StoredVersion> versions;
    for (Row row = first; row; row = sorter_.next() ? sorter_.keep() : Row{}) {
      const Datum* extras = row.values + table_.width();
      const uint64 place = DatumGetUInt64(extras[kPlace]);
      ItemPointerData tid;
      itemptr_decode(&tid, static_cast<int64>(place & ((uint64{1} << kAddressBits) - 1)));
      versions.push_back(
          {row, table_.period(row), leaves_[place >> kAddressBits], tid, DatumGetCommandId(extras[kWrittenBy])});
    }
    visit(versions);
  });
  sorter_.close();
}

}  // namespace zipper
