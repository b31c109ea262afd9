#include "merge/cast.h"

#include "pg/types.h"

namespace zipper {
namespace {

bool has_fractions(Oid type) { return type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID; }

// What is left of a type without its domains and arrays.
Oid scalar_type(Oid type) {
  const Oid element = get_base_element_type(type);
  return OidIsValid(element) ? scalar_type(element) : getBaseType(type);
}

bool is_whole(Datum value, Oid type) {
  if (type == NUMERICOID) {
    Numeric number = DatumGetNumeric(value);
    return !numeric_is_nan(number) && !numeric_is_inf(number) &&
           DatumGetBool(DirectFunctionCall2(numeric_eq, value, DirectFunctionCall1(numeric_floor, value)));
  }
  if (type == FLOAT4OID || type == FLOAT8OID) {
    const double number = type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
    return std::isfinite(number) && number == std::floor(number);
  }
  const Oid element_type = getBaseType(get_element_type(type));
  ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(value), 0, nullptr);
  for (NullableDatum element{}; array_iterate(elements, &element.value, &element.isnull);) {
    if (!element.isnull && !is_whole(element.value, element_type)) return false;
  }
  return true;
}

}  // namespace

Cast::Cast(const FormData_pg_attribute& from, Oid type, int32 modifier, ExprContext* context)
    : name_(NameStr(from.attname)),
      context_(context),
      type_(type),
      modifier_(modifier),
      is_from_text_(TypeCategory(from.atttypid) == TYPCATEGORY_STRING && from.attlen == -1) {
  CaseTestExpr* input = makeNode(CaseTestExpr);
  input->typeId = from.atttypid;
  input->typeMod = from.atttypmod;
  input->collation = from.attcollation;
  const Oid from_base = getBaseType(from.atttypid);
  const Oid to_base = getBaseType(type);
  // PL/pgSQL's kind of assignment falls back on the type's input function.
  const bool through_text = TypeCategory(from.atttypid) == TYPCATEGORY_STRING ||
                            (is_integer_type(from_base) && to_base == BOOLOID) ||
                            (is_integer_type(from_base) && TypeCategory(type) == TYPCATEGORY_DATETIME);
  Node* expression =
      coerce_to_target_type(nullptr, reinterpret_cast<Node*>(input), from.atttypid, type, modifier,
                            through_text ? COERCION_PLPGSQL : COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
  if (expression == nullptr) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("source column \"%s\" is of type %s, which cannot be assigned to %s", name_,
                   format_type_be(from.atttypid), format_type_be(type)),
            errhint("Cast it in a view, and merge that."));
  }
  assign_expr_collations(nullptr, expression);
  const Node* bare = expression;
  while (IsA(bare, RelabelType)) bare = reinterpret_cast<const Node*>(reinterpret_cast<const RelabelType*>(bare)->arg);
  if (IsA(bare, CaseTestExpr)) return;
  expression_ = ExecInitExpr(expression_planner(reinterpret_cast<Expr*>(expression)), nullptr);
  if (is_integer_type(scalar_type(type)) && has_fractions(scalar_type(from_base))) fraction_type_ = from_base;
}

Cast& Cast::heed_offsets() {
  heeds_offsets_ = is_from_text_ && (type_ == DATEOID || type_ == TIMESTAMPOID);
  return *this;
}

// `value` is the text as it reads without its offset.
Datum Cast::in_own_zone(Datum given, Datum value) const {
  const char* spelled = TextDatumGetCString(given);
  if (strlen(spelled) <= std::string_view("2020-06-21").size()) return value;
  const Datum instant = DirectFunctionCall3(timestamptz_in, CStringGetDatum(spelled), 0, Int32GetDatum(modifier_));
  if (type_ == DATEOID) return DirectFunctionCall1(timestamptz_date, instant);
  // A time that the clocks skip would not come back as it was given.
  const bool is_local = DirectFunctionCall1(timestamp_timestamptz, value) == instant;
  return is_local ? value : DirectFunctionCall1(timestamptz_timestamp, instant);
}

NullableDatum Cast::apply(NullableDatum value) const {
  if (expression_ == nullptr) return value;
  if (OidIsValid(fraction_type_) && !value.isnull && !is_whole(value.value, fraction_type_)) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE), errmsg("only a whole number fits an integer column"),
            errhint("Round it in a view, or change the column's type."));
  }
  context_->caseValue_datum = value.value;
  context_->caseValue_isNull = value.isnull;
  NullableDatum result{};
  result.value = ExecEvalExpr(expression_, context_, &result.isnull);
  if (heeds_offsets_ && !result.isnull) result.value = in_own_zone(value.value, result.value);
  return result;
}

}  // namespace zipper
