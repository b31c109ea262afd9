#include "merge/cast.h"

namespace zipper {
namespace {

bool is_integer(Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID; }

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
    : name_(NameStr(from.attname)), context_(context) {
  CaseTestExpr* input = makeNode(CaseTestExpr);
  input->typeId = from.atttypid;
  input->typeMod = from.atttypmod;
  input->collation = from.attcollation;
  const Oid from_base = getBaseType(from.atttypid);
  const Oid to_base = getBaseType(type);
  // PL/pgSQL's kind of assignment falls back on the type's input function.
  const bool through_text = TypeCategory(from.atttypid) == TYPCATEGORY_STRING ||
                            (is_integer(from_base) && to_base == BOOLOID) ||
                            (is_integer(from_base) && TypeCategory(type) == TYPCATEGORY_DATETIME);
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
  if (is_integer(scalar_type(type)) && has_fractions(scalar_type(from_base))) fraction_type_ = from_base;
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
  return result;
}

}  // namespace zipper
