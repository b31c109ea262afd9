// Stores the listings of core/extracts.h.
//
// They are packed with those of other keys, which a plain write must not touch. So a key's listings of one time are
// never changed: others with a higher serial number take their place. An undo goes back to the earlier ones.
#pragma once

#include "core/extracts.h"
#include "records/writer.h"

namespace zipper {

struct SerialListings : core::Listings {
  int64 serial;
};

// All that are stored for the key at `from` or later, by time and then by serial number. `add_value` gets each row
// that a listing holds, and gives it an id.
Vector<SerialListings> read_listings(const Table& table, Row key, Time from, Callback<Row, core::ValueId&> add_value);

// The serial number for new listings of that time.
int64 next_serial(std::span<const SerialListings> stored, Time at);

class ListingWriter {
 public:
  explicit ListingWriter(const Table& table) : table_(table), records_(table, RecordKind::kListing) {}

  void add(Row key, SerialListings listings, Callback<core::ValueId, Row&> find_row);
  void flush() { records_.flush(); }

 private:
  void begin(Row key, SerialListings listings, int64 flags);

  const Table& table_;
  RecordWriter records_;
};

// Gives the rows that listings hold the value that the table's versions have got in a new column.
void extend_listings(const Table& table, const Column& added, NullableDatum value);

// Visits the key of each listing at `from` or later. A key may come often.
void for_each_listed_key(const Table& table, Time from, Callback<Row> visit);

}  // namespace zipper
