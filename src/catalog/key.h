// A table's key: equality, hashing and order by each column's type and collation.
#pragma once

#include "catalog/row.h"

namespace zipper {

// A set of key columns, one bit each in the key's order.
using KeyMask = std::uint32_t;
// The index needs one more column, for the end.
inline constexpr int kMaxKeyColumns = INDEX_MAX_KEYS - 1;

// How the values of a key column are hashed.
enum class KeyHash : std::uint8_t {
  kByType,   // by the type's own hash function
  kByImage,  // by their bytes, which the type's order says are equal in equal values
  kByText,   // by their text, which is known to be equal in equal values
  kNone,     // all alike, as only the type's order can tell them apart
};

struct KeyColumn : Column {
  Oid base_type;  // under any domain
  Oid collation;
  TypeCacheEntry* operators;
  bool is_integer;
  // Equal values have equal bytes, so no function of the type need be called.
  bool bitwise;
  // For as long as the type has no hash function.
  KeyHash fallback_hash;

  bool is_text() const { return base_type == TEXTOID || base_type == VARCHAROID; }
  // Any order that brings equal keys together will do, and that of bytes is by far the fastest.
  Oid sort_collation() const { return is_text() && bitwise ? C_COLLATION_OID : collation; }
  int64 integer(Datum value) const {
    if (length == sizeof(int64)) return DatumGetInt64(value);
    return length == sizeof(int32) ? DatumGetInt32(value) : DatumGetInt16(value);
  }
  const char* text(Datum value) const;
  Datum parse(const char* text) const;
};

class Key {
 public:
  // Refuses a type that has no order.
  void add(const Column& column, const FormData_pg_attribute& attribute);

  std::span<const KeyColumn> columns() const { return columns_; }
  KeyMask all() const { return (KeyMask{1} << columns_.size()) - 1; }
  // False if hash() tells the values of some column apart by nothing. compare() then has to.
  bool hashes_well() const;

  template <typename Work>
  void for_each(KeyMask mask, Work&& work) const {
    for (; mask != 0; mask &= mask - 1) work(columns_[std::countr_zero(mask)]);
  }

  bool equal(Row left, Row right) const { return equal(left, right, all()); }
  bool equal(Row left, Row right, KeyMask mask) const {
    for (; mask != 0; mask &= mask - 1) {
      const KeyColumn& column = columns_[std::countr_zero(mask)];
      const Datum a = left.values[column.index];
      const Datum b = right.values[column.index];
      if (!column.identical(a, b) && (column.bitwise || !equal_by_type(column, a, b))) return false;
    }
    return true;
  }

  int compare(Row left, Row right, KeyMask mask) const;
  bool less(Row left, Row right) const { return compare(left, right, all()) < 0; }

  uint64 hash(Row row) const { return hash(row, all()); }
  uint64 hash(Row row, KeyMask mask) const {
    uint64 hash = 0;
    for_each(mask, [&](const KeyColumn& column) {
      const Datum value = row.values[column.index];
      hash = mix(hash + (column.is_integer ? static_cast<uint64>(column.integer(value)) : hash_by_type(column, value)));
    });
    return hash;
  }

  // Tells this way of hashing from others. A stored hash is of use only while this is the same: it changes with the
  // key's types and collations and, for all but integers, text and uuid, in a restore. Never 0.
  int32 hashing(Oid relation) const;

  // The first column that is NULL, if any.
  const KeyColumn* null_column(Row row) const;
  // "(a, b)=(1, x)", as PostgreSQL's own messages show a key.
  const char* describe(Row row) const;

 private:
  static uint64 mix(uint64 value) {
    constexpr uint64 kGoldenRatio = 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 32)) * kGoldenRatio;
    value = (value ^ (value >> 29)) * kGoldenRatio;
    return value ^ (value >> 32);
  }
  static bool equal_by_type(const KeyColumn& column, Datum left, Datum right);
  static uint64 hash_by_type(const KeyColumn& column, Datum value);

  Vector<KeyColumn> columns_;
};

}  // namespace zipper
