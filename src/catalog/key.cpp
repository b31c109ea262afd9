#include "catalog/key.h"

#include "pg/types.h"

namespace zipper {
namespace {

KeyHash fallback_hash(const TypeCacheEntry& type, Oid collation) {
  const auto support = [&](int16 number) {
    return get_opfamily_proc(type.btree_opf, type.btree_opintype, type.btree_opintype, number);
  };
  if (const Oid has_equal_images = support(BTEQUALIMAGE_PROC)) {
    if (DatumGetBool(OidFunctionCall1Coll(has_equal_images, collation, ObjectIdGetDatum(type.btree_opintype))))
      return KeyHash::kByImage;
  }
  // An ltree has padding between its labels, so its bytes will not do. It has a hash function from PostgreSQL 17 on.
  const Oid order = support(BTORDER_PROC);
  const Oid extension = getExtensionOfObject(ProcedureRelationId, order);
  const bool is_ltree = OidIsValid(extension) && extension == get_extension_oid("ltree", true);
  return is_ltree ? KeyHash::kByText : KeyHash::kNone;
}

// The type cache forgets a composite or range type's functions when the type changes, so they are asked for anew.
KeyHash hash_method(const KeyColumn& column) {
  const bool has_function = OidIsValid(lookup_type_cache(column.base_type, TYPECACHE_HASH_PROC)->hash_proc);
  return has_function ? KeyHash::kByType : column.fallback_hash;
}

// A composite's hash takes in all its attributes, so it changes when one is added or dropped. 0 for a type without any.
uint64 hash_of_attributes(Oid type) {
  check_stack_depth();
  type = getBaseType(type);
  if (type_is_multirange(type)) return hash_of_attributes(get_multirange_range(type));
  if (type_is_range(type)) return hash_of_attributes(get_range_subtype(type));
  if (type_is_array(type)) return hash_of_attributes(get_element_type(type));
  if (!type_is_rowtype(type)) return 0;
  TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, -1);
  uint64 hash = 0;
  for (int index = 0; index < descriptor->natts; ++index) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, index);
    hash =
        hash_combine64(hash, attribute.attisdropped ? 0 : attribute.atttypid + hash_of_attributes(attribute.atttypid));
  }
  return hash;
}

}  // namespace

const char* KeyColumn::text(Datum value) const { return print_value(base_type, value); }

Datum KeyColumn::parse(const char* text) const { return parse_value(base_type, text); }

void Key::add(const Column& column, const FormData_pg_attribute& attribute) {
  const Oid type = getBaseType(attribute.atttypid);
  TypeCacheEntry* operators = lookup_type_cache(
      type, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_LT_OPR | TYPECACHE_HASH_PROC_FINFO | TYPECACHE_BTREE_OPFAMILY);
  if (!OidIsValid(operators->lt_opr) || !OidIsValid(operators->eq_opr)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("column \"%s\" cannot be in a key, as type %s has no order", column.name, format_type_be(type)));
  }
  if (columns_.size() == kMaxKeyColumns) {
    ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS), errmsg("a key can have at most %d columns", kMaxKeyColumns));
  }
  const bool is_integer = is_integer_type(type);
  const bool is_plain_text =
      (type == TEXTOID || type == VARCHAROID) && get_collation_isdeterministic(attribute.attcollation);
  const KeyHash fallback =
      OidIsValid(operators->hash_proc) ? KeyHash::kNone : fallback_hash(*operators, attribute.attcollation);
  columns_.push_back({column, type, attribute.attcollation, operators, is_integer,
                      is_integer || is_plain_text || type == UUIDOID, fallback});
}

bool Key::hashes_well() const {
  return std::ranges::all_of(columns_, [](const KeyColumn& column) { return hash_method(column) != KeyHash::kNone; });
}

bool Key::equal_by_type(const KeyColumn& column, Datum left, Datum right) {
  FmgrInfo* equal = &lookup_type_cache(column.base_type, TYPECACHE_EQ_OPR_FINFO)->eq_opr_finfo;
  return DatumGetBool(FunctionCall2Coll(equal, column.collation, left, right));
}

int Key::compare(Row left, Row right, KeyMask mask) const {
  for (; mask != 0; mask &= mask - 1) {
    const KeyColumn& column = columns_[std::countr_zero(mask)];
    if (column.is_integer) {
      const int64 first = column.integer(left.values[column.index]);
      const int64 second = column.integer(right.values[column.index]);
      if (first != second) return first < second ? -1 : 1;
      continue;
    }
    FmgrInfo* function = &lookup_type_cache(column.base_type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
    const int32 order = DatumGetInt32(
        FunctionCall2Coll(function, column.sort_collation(), left.values[column.index], right.values[column.index]));
    if (order != 0) return order;
  }
  return 0;
}

uint64 Key::hash_by_type(const KeyColumn& column, Datum value) {
  if (column.bitwise && column.length == -1) {
    const varlena* text = PG_DETOAST_DATUM_PACKED(value);
    return hash_bytes_extended(reinterpret_cast<const unsigned char*>(VARDATA_ANY(text)),
                               static_cast<int>(VARSIZE_ANY_EXHDR(text)), 0);
  }
  TypeCacheEntry* type = lookup_type_cache(column.base_type, TYPECACHE_HASH_PROC_FINFO);
  if (OidIsValid(type->hash_proc))
    return DatumGetUInt32(FunctionCall1Coll(&type->hash_proc_finfo, column.collation, value));
  if (column.fallback_hash == KeyHash::kByText) {
    const char* text = column.text(value);
    return hash_bytes_extended(reinterpret_cast<const unsigned char*>(text), static_cast<int>(strlen(text)), 0);
  }
  if (column.fallback_hash == KeyHash::kNone) return 0;
  // The bits of a Datum beyond the type's length are not defined.
  if (column.by_value) return value & (PG_UINT64_MAX >> (BITS_PER_BYTE * (sizeof(Datum) - column.length)));
  return datum_image_hash(value, false, column.length);
}

int32 Key::hashing(Oid relation) const {
  uint64 hash = mix(2 * GetDatabaseEncoding() + (std::endian::native == std::endian::big ? 1 : 0));
  for (const KeyColumn& column : columns_) {
    hash = mix(hash + (column.is_integer ? INT8OID : column.base_type));
    if (column.bitwise) continue;
    // An enum is hashed by the OIDs of its labels, in an array or a composite type too.
    hash = mix(mix(hash + GetSystemIdentifier() + relation) + column.collation);
    hash += static_cast<uint64>(hash_method(column)) * 2 + hash_of_attributes(column.base_type);
    if (!OidIsValid(column.collation) || get_collation_isdeterministic(column.collation)) continue;
    // Such a collation's hashes are made of ICU's sort keys, which differ between its versions.
    const Datum version = DirectFunctionCall1(pg_collation_actual_version, ObjectIdGetDatum(column.collation));
    hash = mix(hash + DatumGetUInt32(DirectFunctionCall1(hashvarlena, version)));
  }
  return static_cast<int32>(hash | 1);
}

const KeyColumn* Key::null_column(Row row) const {
  for (const KeyColumn& column : columns_) {
    if (row.nulls[column.index]) return &column;
  }
  return nullptr;
}

const char* Key::describe(Row row) const {
  StringInfoData names;
  StringInfoData values;
  initStringInfo(&names);
  initStringInfo(&values);
  for (const KeyColumn& column : columns_) {
    const char* separator = &column == columns_.begin() ? "" : ", ";
    appendStringInfo(&names, "%s%s", separator, quote_identifier(column.name));
    appendStringInfo(&values, "%s%s", separator,
                     row.nulls[column.index] ? "null" : column.text(row.values[column.index]));
  }
  return psprintf("(%s)=(%s)", names.data, values.data);
}

}  // namespace zipper
