#include "catalog/equality.h"

#include "catalog/composite.h"
#include "pg/sql.h"

extern "C" {
#include <utils/multirangetypes.h>
#include <utils/rangetypes.h>
}

namespace zipper {
namespace {

// Any array counts, as one may keep a bitmap of NULLs after it has lost the last of them.
Oid type_compared_by_value(Oid type) {
  type = getBaseType(type);
  const bool has_spellings = type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID || type == JSONBOID;
  if (has_spellings || type_is_array(type) || type_is_rowtype(type)) return type;
  const Oid part = type_is_multirange(type) ? get_multirange_range(type) : get_range_subtype(type);
  return OidIsValid(part) && OidIsValid(type_compared_by_value(part)) ? type : InvalidOid;
}

// How the elements of an array, or the bounds of a range, compare.
Column part_of_type(Oid type) {
  Column part{0, nullptr, ColumnKind::kCompared, 0, false, type_compared_by_value(type)};
  get_typlenbyval(type, &part.length, &part.by_value);
  return part;
}

bool equal_arrays(Datum left_value, Datum right_value) {
  ArrayType* left = DatumGetArrayTypeP(left_value);
  ArrayType* right = DatumGetArrayTypeP(right_value);
  const int dimensions = ARR_NDIM(left);
  if (dimensions != ARR_NDIM(right) || !std::equal(ARR_DIMS(left), ARR_DIMS(left) + dimensions, ARR_DIMS(right)) ||
      !std::equal(ARR_LBOUND(left), ARR_LBOUND(left) + dimensions, ARR_LBOUND(right))) {
    return false;
  }
  const Column element = part_of_type(ARR_ELEMTYPE(left));
  ArrayIterator lefts = array_create_iterator(left, 0, nullptr);
  ArrayIterator rights = array_create_iterator(right, 0, nullptr);
  NullableDatum a{};
  NullableDatum b{};
  while (array_iterate(lefts, &a.value, &a.isnull) && array_iterate(rights, &b.value, &b.isnull)) {
    CHECK_FOR_INTERRUPTS();
    if (!element.same({&a.value, &a.isnull}, {&b.value, &b.isnull})) return false;
  }
  return true;
}

bool equal_ranges(const RangeType* left, const RangeType* right) {
  TypeCacheEntry* type = lookup_type_cache(RangeTypeGetOid(left), TYPECACHE_RANGE_INFO);
  std::array<RangeBound, 2> a{};
  std::array<RangeBound, 2> b{};
  bool is_left_empty = false;
  bool is_right_empty = false;
  range_deserialize(type, left, &a.front(), &a.back(), &is_left_empty);
  range_deserialize(type, right, &b.front(), &b.back(), &is_right_empty);
  if (is_left_empty || is_right_empty) return is_left_empty == is_right_empty;
  const Column bound = part_of_type(type->rngelemtype->type_id);
  return std::ranges::equal(a, b, [&](const RangeBound& one, const RangeBound& other) {
    return one.infinite == other.infinite && one.inclusive == other.inclusive &&
           (one.infinite || bound.same(one.val, other.val));
  });
}

std::span<RangeType*> ranges_of(Datum value) {
  const MultirangeType* multirange = DatumGetMultirangeTypeP(value);
  TypeCacheEntry* type = lookup_type_cache(MultirangeTypeGetOid(multirange), TYPECACHE_MULTIRANGE_INFO);
  int32 count = 0;
  RangeType** ranges = nullptr;
  multirange_deserialize(type->rngtype, multirange, &count, &ranges);
  return {ranges, static_cast<std::size_t>(count)};
}

// Compares the rows of one composite type, or of two anonymous ones.
class RecordComparison {
 public:
  RecordComparison(HeapTupleHeader left, HeapTupleHeader right) : left_(left), right_(right) {
    bool are_alike = left_.descriptor()->natts == right_.descriptor()->natts;
    for (int index = 0; are_alike && index < left_.descriptor()->natts; ++index) {
      const FormData_pg_attribute& one = *TupleDescAttr(left_.descriptor(), index);
      const FormData_pg_attribute& other = *TupleDescAttr(right_.descriptor(), index);
      are_alike = one.atttypid == other.atttypid;
      if (one.attisdropped) continue;
      columns_.push_back(
          {index, nullptr, ColumnKind::kCompared, one.attlen, one.attbyval, type_compared_by_value(one.atttypid)});
    }
    if (are_alike) return;
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("cannot compare rows whose columns have different types"));
  }

  bool is_for(HeapTupleHeader left, HeapTupleHeader right) const { return left_.is_for(left) && right_.is_for(right); }
  bool same(HeapTupleHeader left, HeapTupleHeader right) const {
    return same_values(columns_, left_.read(left), right_.read(right));
  }

 private:
  CompositeReader left_;
  CompositeReader right_;
  Vector<Column> columns_;
};

bool equal_varlenas(Oid type, Datum left, Datum right) {
  if (type == NUMERICOID) return DatumGetBool(DirectFunctionCall2(numeric_eq, left, right));
  // It compares strings under the database's collation, which is always deterministic.
  if (type == JSONBOID) return DatumGetBool(DirectFunctionCall2(jsonb_eq, left, right));
  switch (get_typtype(type)) {
    case TYPTYPE_RANGE:
      return equal_ranges(DatumGetRangeTypeP(left), DatumGetRangeTypeP(right));
    case TYPTYPE_MULTIRANGE:
      return std::ranges::equal(ranges_of(left), ranges_of(right), equal_ranges);
    case TYPTYPE_BASE:
      return equal_arrays(left, right);
    default:
      HeapTupleHeader one = DatumGetHeapTupleHeader(left);
      HeapTupleHeader other = DatumGetHeapTupleHeader(right);
      return RecordComparison(one, other).same(one, other);
  }
}

}  // namespace

Oid type_compared_by_value(const FormData_pg_attribute& column) {
  if (column.attisdropped) return InvalidOid;
  // A declared scale leaves each number one spelling.
  return column.atttypid == NUMERICOID && column.atttypmod >= 0 ? InvalidOid : type_compared_by_value(column.atttypid);
}

bool equal_by_value(Oid type, Datum left, Datum right) {
  if (type == FLOAT4OID) return float4_eq(DatumGetFloat4(left), DatumGetFloat4(right));
  if (type == FLOAT8OID) return float8_eq(DatumGetFloat8(left), DatumGetFloat8(right));
  check_stack_depth();
  MemoryContext scratch = make_context();
  const bool equal = in_context(scratch, [&] { return equal_varlenas(type, left, right); });
  MemoryContextDelete(scratch);
  return equal;
}

bool same_records(FunctionCallInfo call) {
  HeapTupleHeader left = DatumGetHeapTupleHeader(call->args[0].value);
  HeapTupleHeader right = DatumGetHeapTupleHeader(call->args[1].value);
  auto* comparison = static_cast<RecordComparison*>(call->flinfo->fn_extra);
  if (comparison == nullptr || !comparison->is_for(left, right)) {
    comparison = in_context(call->flinfo->fn_mcxt, [&] { return make<RecordComparison>(left, right); });
    call->flinfo->fn_extra = comparison;
  }
  return comparison->same(left, right);
}

const char* differ_sql(const char* left, const char* right) {
  return psprintf("NOT %s.same_values(ROW(%s), ROW(%s))", kInternalSchema, left, right);
}

}  // namespace zipper
