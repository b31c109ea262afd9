// Rows of a tracked table in memory, and how their values compare.
#pragma once

#include "catalog/equality.h"
#include "pg/memory.h"

namespace zipper {

// Always in the tracked table's own column order, whichever partition or source it comes from. It does not own the
// values that it points to.
struct Row {
  Datum* values = nullptr;
  bool* nulls = nullptr;

  explicit operator bool() const { return values != nullptr; }
  NullableDatum get(int column) const { return {values[column], nulls[column]}; }
  void set(int column, NullableDatum value) const {
    values[column] = value.value;
    nulls[column] = value.isnull;
  }
};

// All NULL.
inline Row make_row(int columns) {
  auto* values = static_cast<Datum*>(palloc(columns * (sizeof(Datum) + sizeof(bool))));
  const Row row{values, reinterpret_cast<bool*>(values + columns)};
  std::fill_n(row.values, columns, 0);
  std::fill_n(row.nulls, columns, true);
  return row;
}

inline Row row_of(TupleTableSlot* slot) {
  slot_getallattrs(slot);
  return {slot->tts_values, slot->tts_isnull};
}

// `into` points into the composite value.
inline void deform_record(HeapTupleHeader record, TupleDesc descriptor, Row into) {
  HeapTupleData tuple{};
  tuple.t_len = HeapTupleHeaderGetDatumLength(record);
  tuple.t_data = record;
  heap_deform_tuple(&tuple, descriptor, into.values, into.nulls);
}

inline void store_row(TupleTableSlot* slot, Row row) {
  ExecClearTuple(slot);
  std::copy_n(row.values, slot->tts_tupleDescriptor->natts, slot->tts_values);
  std::copy_n(row.nulls, slot->tts_tupleDescriptor->natts, slot->tts_isnull);
  ExecStoreVirtualTuple(slot);
}

enum class ColumnKind : std::uint8_t {
  kDropped,
  kKey,
  kCompared,
  kIgnored,
  kOverwritten,
  kSurrogate,
  kGenerated,
  kPeriod,  // start, end and flag
  kSequence,
  kAudit,
  kRetired,  // keeps its past, is never compared, and is NULL in new versions
};

struct Column {
  int index;
  const char* name;
  ColumnKind kind;
  int16 length;
  bool by_value;
  Oid value_type = InvalidOid;  // from type_compared_by_value()

  // Whether a source supplies it.
  bool is_data() const {
    return kind == ColumnKind::kCompared || kind == ColumnKind::kIgnored || kind == ColumnKind::kOverwritten ||
           kind == ColumnKind::kSequence;
  }

  // By the rule of catalog/equality.h. NULL equals NULL, and the type needs no equality operator.
  bool same(Row left, Row right) const {
    if (left.nulls[index] || right.nulls[index]) return left.nulls[index] == right.nulls[index];
    return same(left.values[index], right.values[index]);
  }

  bool same(Datum left, Datum right) const {
    return identical(left, right) || (OidIsValid(value_type) && equal_by_value(value_type, left, right));
  }

  // By their bytes, so 1.0 differs from 1.00. This is for code that must store or restore a value exactly.
  bool identical(Row left, Row right) const {
    if (left.nulls[index] || right.nulls[index]) return left.nulls[index] == right.nulls[index];
    return identical(left.values[index], right.values[index]);
  }

  bool identical(Datum left, Datum right) const {
    // The bits of a Datum beyond the type's length are not defined.
    if (by_value) return (left ^ right) << (BITS_PER_BYTE * (sizeof(Datum) - length)) == 0;
    const char* a = DatumGetPointer(left);
    const char* b = DatumGetPointer(right);
    if (length == -1 && VARATT_IS_1B(a) && VARATT_IS_1B(b) && !VARATT_IS_1B_E(a) && !VARATT_IS_1B_E(b)) {
      return *a == *b && memcmp(a, b, VARSIZE_1B(a)) == 0;
    }
    return datum_image_eq(left, right, false, length);
  }

  NullableDatum clone(Row row) const {
    return row.nulls[index] ? row.get(index) : NullableDatum{datumCopy(row.values[index], by_value, length), false};
  }
};

inline bool same_values(std::span<const Column> columns, Row left, Row right) {
  for (const Column& column : columns) {  // NOLINT(readability-use-anyofallof)
    if (!column.same(left, right)) return false;
  }
  return true;
}

inline bool identical_values(std::span<const Column> columns, Row left, Row right) {
  return std::ranges::all_of(columns, [&](const Column& column) { return column.identical(left, right); });
}

inline void copy_values(std::span<const Column> columns, Row from, Row to) {
  for (const Column& column : columns) to.set(column.index, from.get(column.index));
}

}  // namespace zipper
