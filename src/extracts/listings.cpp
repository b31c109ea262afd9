#include "extracts/listings.h"

#include "records/store.h"
#include "records/upkeep.h"

namespace zipper {
namespace {

using core::kAbsent;
using core::Listing;

// The bits of Field::kFlags. The times that a listing has are left out where they equal its own.
constexpr int64 kKindBits = 7;
constexpr int kShownShift = 3;
constexpr int64 kShownBits = 3;
constexpr int64 kStartsAtDate = 1 << 5;
constexpr int64 kIsFollowed = 1 << 6;
constexpr int64 kIsOverruled = 1 << 7;
// The record only says that the key has no listing at its time.
constexpr int64 kIsNone = 1 << 8;

struct Found {
  Listing listing;
  int64 serial;
  bool is_none;

  bool holds_row() const { return !is_none && listing.has_row() && listing.shown == Listing::Shown::kNowhere; }
};

// No row if a change of the table has lost one of its values.
Row read_row(const Table& table, const RecordReader& reader, std::size_t record, Row key) {
  const Row row = make_row(table.width());
  for (const Column& column : table.columns) {
    if (column.kind == ColumnKind::kKey) row.set(column.index, key.get(column.index));
  }
  bool has_lost = false;
  reader.read_values(record, row, [&](const Column& /*column*/, bool is_lost) { has_lost = has_lost || is_lost; });
  return has_lost ? Row{} : row;
}

Found read_record(const RecordSet& records, std::size_t record) {
  const int64 flags = records.number(Field::kFlags, record);
  const int64 at = records.number(Field::kAt, record);
  const auto kind = static_cast<Listing::Kind>(flags & kKindBits);
  const auto shown = static_cast<Listing::Shown>((flags >> kShownShift) & kShownBits);
  Listing listing{.at = Time{at},
                  .kind = kind <= Listing::Kind::kOpening ? kind : Listing::Kind::kSilent,
                  .extracted_at = Time{records.number(Field::kReach, record, at)},
                  .instant = records.number(Field::kClock, record),
                  .date = Time{records.number(Field::kUntil, record, at)},
                  .shown = std::min(shown, Listing::Shown::kAtDate),
                  .start = Time{records.number(Field::kFirstAt, record, ticks(kNever))},
                  .is_last = (flags & kIsFollowed) == 0,
                  .is_overruled = (flags & kIsOverruled) != 0};
  if ((flags & kStartsAtDate) != 0) listing.start = listing.date;
  return {listing, records.number(Field::kPlace, record), (flags & kIsNone) != 0};
}

}  // namespace

Vector<SerialListings> read_listings(const Table& table, Row key, Time from, Callback<Row, core::ValueId&> add_value) {
  MemoryContext context = CurrentMemoryContext;
  Vector<Found> all;
  const auto read = [&](const Batch& /*batch*/, RecordSet& records) {
    const RecordReader reader(table, records);
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (!reader.has_key(record, key) || reader.time(record) < from) continue;
      Found found = read_record(records, record);
      if (found.holds_row()) {
        const Row row = read_row(table, reader, record, key);
        if (row) in_context(context, [&] { add_value(table.clone(row), found.listing.value); });
        if (!row) found.listing.kind = Listing::Kind::kSilent;
      }
      all.push_back(found);
    }
  };
  for_each_batch_of_key(table, RecordKind::kListing, key, SnapshotSelf, ticks(from), read);

  const auto place_of = [](const Found& found) { return std::pair{found.listing.at, found.serial}; };
  std::ranges::sort(all, {}, [&](const Found& found) { return std::pair{place_of(found), found.listing.order()}; });
  Vector<SerialListings> result;
  for (const Found* next = all.begin(); next != all.end();) {
    const Found& first = *next;
    Vector<Listing> listings;
    for (; next != all.end() && place_of(*next) == place_of(first); ++next) {
      if (!next->is_none) listings.push_back(next->listing);
    }
    result.push_back({{first.listing.at, listings}, first.serial});
  }
  return result;
}

int64 next_serial(std::span<const SerialListings> stored, Time at) {
  const auto beyond = std::ranges::upper_bound(stored, at, {}, &SerialListings::at);
  return beyond != stored.begin() && (beyond - 1)->at == at ? (beyond - 1)->serial + 1 : 0;
}

void ListingWriter::begin(Row key, SerialListings listings, int64 flags) {
  records_.add(key, table_.key.all());
  records_.set(Field::kAt, listings.at);
  records_.set(Field::kFlags, flags);
  if (listings.serial != 0) records_.set(Field::kPlace, listings.serial);
}

void ListingWriter::add(Row key, SerialListings listings, Callback<core::ValueId, Row&> find_row) {
  if (listings.all.empty()) begin(key, listings, kIsNone);
  for (const Listing& listing : listings.all) {
    begin(key, listings,
          static_cast<int64>(listing.kind) | static_cast<int64>(listing.shown) << kShownShift |
              (listing.start == listing.date ? kStartsAtDate : 0) | (listing.is_last ? 0 : kIsFollowed) |
              (listing.is_overruled ? kIsOverruled : 0));
    records_.set(Field::kClock, listing.instant);
    if (listing.extracted_at != listing.at) records_.set(Field::kReach, listing.extracted_at);
    if (listing.date != listing.at) records_.set(Field::kUntil, listing.date);
    if (listing.start != listing.date && listing.start != kNever) records_.set(Field::kFirstAt, listing.start);
    if (listing.value == kAbsent) continue;
    Row row;
    find_row(listing.value, row);
    for (const Column& column : table_.columns) {
      if (column.is_data()) records_.set(column, row);
    }
  }
  if (records_.is_full()) flush();
}

void extend_listings(const Table& table, const Column& added, NullableDatum value) {
  const Oid type = stored_type(table.attribute(added.index).atttypid);
  change_batches(table.oid, RecordKind::kListing, [&](Batch& /*batch*/, RecordSet& records, bool& is_changed) {
    Series& series = records.series_for(label_of(table, added), type);
    for (std::size_t record = 0; record < records.size(); ++record) {
      // With IF NOT EXISTS, the column may not be new.
      if (!read_record(records, record).holds_row() || series.cell(record) != Cell::kAbsent) continue;
      series.set(record, value);
      is_changed = true;
    }
  });
}

void for_each_listed_key(const Table& table, Time from, Callback<Row> visit) {
  const auto read = [&](const Batch& /*batch*/, RecordSet& records) {
    const RecordReader reader(table, records);
    const Row key = make_row(table.width());
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (reader.time(record) >= from && reader.read_key(record, key) == table.key.all()) visit(key);
    }
  };
  BatchScan::in_order(table.oid, RecordKind::kListing).last_from(ticks(from)).for_each(read);
}

}  // namespace zipper
