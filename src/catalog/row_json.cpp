#include "catalog/row_json.h"

#include "catalog/citus.h"
#include "catalog/composite.h"
#include "pg/attempt.h"
#include "pg/call.h"
#include "pg/types.h"

namespace zipper {
namespace {

// No value grows 64 times on its way into jsonb, which holds 256 MB.
constexpr std::size_t kSafeBytes = std::size_t{4} << 20;
// However well it is compressed, a value that is too large for jsonb takes this much of a TOAST table.
constexpr BlockNumber kSafeToastBlocks = (16 << 10) / BLCKSZ;

// to_jsonb() parses json anew, by stricter rules, and calls a user's type's cast to json if there is one.
bool may_be_refused(Oid type) {
  check_stack_depth();
  type = getBaseType(type);
  if (type_is_array(type)) return may_be_refused(get_element_type(type));
  if (type == JSONOID || type == RECORDOID) return true;
  if (type_is_rowtype(type)) {
    TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, -1);
    for (int index = 0; index < descriptor->natts; ++index) {
      const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, index);
      if (!attribute.attisdropped && may_be_refused(attribute.atttypid)) return true;
    }
    return false;
  }
  Oid cast = InvalidOid;
  return type >= FirstNormalObjectId &&
         find_coercion_pathway(JSONOID, type, COERCION_EXPLICIT, &cast) == COERCION_PATH_FUNC;
}

Datum value_json(Oid type, Datum value) {
  FmgrInfo function = to_jsonb_for(type);
  return FunctionCall1(&function, value);
}

// False if the work fails on account of a value. A cancel, a deadlock and the like are raised.
bool is_accepted(Callback<> work) {
  bool is_done = false;
  attempt_each(1, [&](std::size_t /*only*/) {
    work();
    is_done = true;
  });
  return is_done;
}

Datum with_member(Datum object, const char* name, Datum value) {
  ArrayType* path = construct_array(make<Datum>(CStringGetTextDatum(name)), 1, TEXTOID, -1, false, TYPALIGN_INT);
  return DirectFunctionCall4(jsonb_set, object, PointerGetDatum(path), value, BoolGetDatum(true));
}

Datum parse_jsonb(const char* text) { return DirectFunctionCall1(jsonb_in, CStringGetDatum(text)); }

bool may_hold_large_values(const Table& table) {
  if (is_citus_table(table.oid)) return true;
  return std::ranges::any_of(cells(find_all_inheritors(table.oid, AccessShareLock, nullptr)), [](const ListCell& cell) {
    Relation heap = table_open(cell.oid_value, NoLock);
    const Oid toast_table = heap->rd_rel->reltoastrelid;
    table_close(heap, NoLock);
    if (!OidIsValid(toast_table)) return false;
    Relation toast = table_open(toast_table, AccessShareLock);
    const bool is_large = RelationGetNumberOfBlocks(toast) > kSafeToastBlocks;
    table_close(toast, AccessShareLock);
    return is_large;
  });
}

}  // namespace

RowJson::RowJson(TupleDesc descriptor) : descriptor_(descriptor), plain_(descriptor) {
  for (int index = 0; index < descriptor->natts; ++index) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, index);
    if (!attribute.attisdropped && may_be_refused(attribute.atttypid)) refusable_.push_back(index);
  }
}

NullableDatum RowJson::of(Row row) {
  if (!row) return kNull;
  if (!may_fail(row)) return not_null(plain_.of(row));
  Datum json = 0;
  return not_null(is_accepted([&] { json = plain_.of(row); }) ? json : convert_by_column(row));
}

// Most rows need no subtransaction.
bool RowJson::may_fail(Row row) const {
  std::size_t bytes = 0;
  for (int index = 0; index < descriptor_->natts; ++index) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor_, index);
    if (!row.nulls[index] && !attribute.attisdropped && attribute.attlen == -1)
      bytes += toast_raw_datum_size(row.values[index]);
  }
  return bytes > kSafeBytes || std::ranges::any_of(refusable_, [&](int index) { return !row.nulls[index]; });
}

Datum RowJson::convert_by_column(Row row) const {
  Datum object = parse_jsonb("{}");
  for (int index = 0; index < descriptor_->natts; ++index) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor_, index);
    if (attribute.attisdropped) continue;
    const auto add = [&](Datum value) { object = with_member(object, NameStr(attribute.attname), value); };
    const auto add_value = [&] {
      add(row.nulls[index] ? parse_jsonb("null") : value_json(attribute.atttypid, row.values[index]));
    };
    const auto add_text = [&] {
      add(value_json(TEXTOID, CStringGetTextDatum(print_value(attribute.atttypid, row.values[index]))));
    };
    if (is_accepted(add_value) || (!row.nulls[index] && is_accepted(add_text))) continue;
    ereport(WARNING, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("a value of column \"%s\" does not fit in jsonb, and is left out", NameStr(attribute.attname)));
  }
  return object;
}

Datum row_json(Datum record, FmgrInfo* call, bool may_fail) {
  struct Converter {
    CompositeReader reader;
    RowJson json{reader.descriptor()};
  };
  HeapTupleHeader header = DatumGetHeapTupleHeader(record);
  auto* converter = static_cast<Converter*>(call != nullptr ? call->fn_extra : nullptr);
  if (converter == nullptr || !converter->reader.is_for(header)) {
    converter = in_context(call != nullptr ? call->fn_mcxt : CurrentMemoryContext,
                           [&] { return make<Converter>(Converter{CompositeReader(header)}); });
    if (call != nullptr) call->fn_extra = converter;
  }
  const Row row = converter->reader.read(header);
  return may_fail ? converter->json.plain().of(row) : converter->json.of(row).value;
}

// The plain function is taken where it cannot fail, as it leaves the query free to be parallel.
const char* row_json_sql(const Table& table, const char* alias) {
  const bool may_fail = std::ranges::any_of(table.columns, [&](const Column& column) {
    return column.kind != ColumnKind::kDropped && may_be_refused(table.attribute(column.index).atttypid);
  });
  return psprintf("%s.%s(%s.*)", kInternalSchema, may_fail || may_hold_large_values(table) ? "row_json" : "plain_json",
                  alias);
}

const char* key_json_sql(const Table& table, std::span<const char* const> values) {
  const std::span<const KeyColumn> key = table.key.columns();
  return psprintf("jsonb_build_object(%s)", join_sql(key, ", ", [&](const KeyColumn& column) {
                    const char* value = values[&column - key.data()];
                    if (may_be_refused(column.base_type))
                      value = psprintf("%s.row_json(ROW(%s)) -> 'f1'", kInternalSchema, value);
                    return psprintf("%s, %s", quote_literal_cstr(column.name), value);
                  }));
}

}  // namespace zipper
