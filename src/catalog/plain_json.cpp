#include "catalog/plain_json.h"

extern "C" {
#include <utils/json.h>
}

namespace zipper {
namespace {

JsonbValue json_string(std::string_view text) {
  JsonbValue value{};
  value.type = jbvString;
  value.val.string.val = const_cast<char*>(text.data());
  value.val.string.len = static_cast<int>(text.size());
  return value;
}

JsonbValue json_number(Numeric number) {
  JsonbValue value{};
  value.type = jbvNumeric;
  value.val.numeric = number;
  return value;
}

// Only a parse state takes a container apart.
JsonbValue unpacked(Jsonb* json) {
  JsonbValue value{};
  if (JsonbExtractScalar(&json->root, &value)) return value;
  JsonbToJsonbValue(json, &value);
  JsonbParseState* state = nullptr;
  pushJsonbValue(&state, WJB_BEGIN_ARRAY, nullptr);
  pushJsonbValue(&state, WJB_ELEM, &value);
  return pushJsonbValue(&state, WJB_END_ARRAY, nullptr)->val.array.elems[0];
}

std::string_view text_in(const JsonbValue& value) {
  return {value.val.string.val, static_cast<std::size_t>(value.val.string.len)};
}

}  // namespace

FmgrInfo to_jsonb_for(Oid type) {
  FmgrInfo function{};
  fmgr_info(F_TO_JSONB, &function);
  List* arguments = lappend(NIL, makeNullConst(type, -1, InvalidOid));
  function.fn_expr = reinterpret_cast<Node*>(
      makeFuncExpr(F_TO_JSONB, JSONBOID, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
  return function;
}

PlainJson::PlainJson(TupleDesc descriptor) {
  // Of two columns with one name, the later counts.
  for (int column = descriptor->natts - 1; column >= 0; --column) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, column);
    const std::string_view name = pstrdup(NameStr(attribute.attname));
    const auto order = [](std::string_view text) { return std::pair{text.size(), text}; };
    const Member* next = std::ranges::lower_bound(members_, order(name), {},
                                                  [&](const Member& member) { return order(text_in(member.name)); });
    if (attribute.attisdropped || (next != members_.end() && text_in(next->name) == name)) continue;
    members_.insert(next - members_.begin(), {column, json_string(name), getBaseType(attribute.atttypid),
                                              make<FmgrInfo>(to_jsonb_for(attribute.atttypid))});
  }
}

JsonbValue PlainJson::value_of(const Member& member, Datum value) {
  switch (member.type) {
    case BOOLOID: {
      JsonbValue truth{};
      truth.type = jbvBool;
      truth.val.boolean = DatumGetBool(value);
      return truth;
    }
    case INT2OID:
      return json_number(int64_to_numeric(DatumGetInt16(value)));
    case INT4OID:
      return json_number(int64_to_numeric(DatumGetInt32(value)));
    case INT8OID:
      return json_number(int64_to_numeric(DatumGetInt64(value)));
    case NUMERICOID: {
      Numeric number = DatumGetNumeric(value);
      if (numeric_is_nan(number) || numeric_is_inf(number)) break;
      return json_number(number);
    }
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID: {
      const text* string = DatumGetTextPP(value);
      if (VARSIZE_ANY_EXHDR(string) > JENTRY_OFFLENMASK) break;
      return json_string({VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)});
    }
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return json_string(JsonEncodeDateTime(nullptr, value, member.type, nullptr));
    case UUIDOID:
      return json_string(DatumGetCString(DirectFunctionCall1(uuid_out, value)));
    case JSONBOID:
      return unpacked(DatumGetJsonbP(value));
    default:
      break;
  }
  return unpacked(DatumGetJsonbP(FunctionCall1(member.to_jsonb, value)));
}

Datum PlainJson::of(Row row) const {
  JsonbValue object{};
  object.type = jbvObject;
  object.val.object.nPairs = static_cast<int>(members_.size());
  JsonbPair* pair = object.val.object.pairs = make_array<JsonbPair>(members_.size());
  for (const Member& member : members_) {
    pair->key = member.name;
    pair->value.type = jbvNull;
    if (!row.nulls[member.column]) pair->value = value_of(member, row.values[member.column]);
    ++pair;
  }
  return JsonbPGetDatum(JsonbValueToJsonb(&object));
}

}  // namespace zipper
