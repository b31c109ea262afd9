// Where a table's records are stored. That is zipper_internal.record_store, except for a shard of a distributed table:
// Citus moves only what is colocated with a shard, so its records are in the matching shard of <table>_records.
#pragma once

#include "pg/postgres.h"

namespace zipper {

inline constexpr const char* kStoreName = "record_store";

// The columns of the table and of its two indexes, in either place.
enum StoreColumn : std::uint8_t {
  kOfTable,
  kKeyMask,
  kFirstNumber,
  kLastNumber,
  kHashing,
  kBucket,
  kFirstSlot,
  kLastSlot,
  kOfKind,
  kRecords,
  kStoreColumns
};
inline constexpr std::array kByOrderColumns{kOfTable, kOfKind, kLastNumber, kFirstNumber};
inline constexpr std::array kByKeyColumns{kOfTable,    kOfKind,      kKeyMask,   kHashing, kBucket,
                                          kLastNumber, kFirstNumber, kFirstSlot, kLastSlot};

struct RecordHome {
  Oid heap;
  Oid by_order;
  Oid by_key;
  // What the column "relation" holds: the table's OID, or a shard's id, which stays the same when it moves.
  Oid filed_under;
};

// <table>_records. Where that must be cut, a hash keeps two tables from getting the same name.
const char* records_name(const char* table);
// The <table>_records of a table that is or was distributed, or InvalidOid.
Oid records_table(Oid relation);

// Refuses (0A000) a shard whose <table>_records is gone, changed or no longer colocated.
RecordHome record_home(Oid relation);
[[noreturn]] void refuse_without_records(Oid relation);

}  // namespace zipper
