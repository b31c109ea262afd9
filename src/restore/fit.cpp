#include "restore/fit.h"

#include "catalog/row.h"
#include "pg/attempt.h"
#include "pg/sql.h"

namespace zipper {
namespace {

// A cast, or else the way through text. It reads its input as the value of a CASE.
ExprState* make_cast(Oid from, Oid to, int32 modifier) {
  CaseTestExpr* input = makeNode(CaseTestExpr);
  input->typeId = from;
  input->typeMod = -1;
  input->collation = get_typcollation(from);
  const auto cast = [](Node* value, Oid type, int32 with) {
    return coerce_to_target_type(nullptr, value, exprType(value), type, with, COERCION_EXPLICIT, COERCE_EXPLICIT_CAST,
                                 -1);
  };
  Node* result = cast(reinterpret_cast<Node*>(input), to, modifier);
  if (result == nullptr) result = cast(cast(reinterpret_cast<Node*>(input), TEXTOID, -1), to, modifier);
  if (result == nullptr) {
    ereport(ERROR, errcode(ERRCODE_CANNOT_COERCE),
            errmsg("cannot cast type %s to %s", format_type_be(from), format_type_be(to)));
  }
  assign_expr_collations(nullptr, result);
  return ExecInitExpr(expression_planner(reinterpret_cast<Expr*>(result)), nullptr);
}

class Fitter {
 public:
  Fitter(Oid from, Oid to, int32 modifier) : there_(make_cast(from, to, modifier)), back_(make_cast(to, from, -1)) {
    FormData_pg_attribute attribute{};
    attribute.atttypid = from;
    attribute.atttypmod = -1;
    get_typlenbyval(from, &old_.length, &old_.by_value);
    old_.value_type = type_compared_by_value(attribute);
  }

  NullableDatum convert(Datum value) const {
    NullableDatum result{0, true};
    attempt_each(1, [&](std::size_t /*only*/) {
      const NullableDatum converted = evaluate(there_, {value, false});
      const NullableDatum again = evaluate(back_, converted);
      if (!again.isnull && old_.same(value, again.value)) result = converted;
    });
    return result;
  }

 private:
  NullableDatum evaluate(ExprState* cast, NullableDatum value) const {
    context_->caseValue_datum = value.value;
    context_->caseValue_isNull = value.isnull;
    NullableDatum result{};
    result.value = ExecEvalExpr(cast, context_, &result.isnull);
    return result;
  }

  ExprState* there_;
  ExprState* back_;
  Column old_{};
  ExprContext* context_ = CreateStandaloneExprContext();
};

}  // namespace

const char* fit_sql(const char* value, const FormData_pg_attribute& column) {
  int32 modifier = column.atttypmod;
  const Oid type = getBaseTypeAndTypmod(column.atttypid, &modifier);
  return psprintf("%s.fit(%s, NULL::%s)", kInternalSchema, value,
                  format_type_extended(type, modifier, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
}

NullableDatum fit(FunctionCallInfo call) {
  if (call->args[0].isnull) return {0, true};
  if (call->flinfo->fn_extra == nullptr) {
    const Oid from = get_fn_expr_argtype(call->flinfo, 0);
    const Oid to = get_fn_expr_argtype(call->flinfo, 1);
    const auto is_storable = [](Oid type) { return OidIsValid(type) && get_typtype(type) != TYPTYPE_PSEUDO; };
    if (!is_storable(from) || !is_storable(to) || !IsA(call->flinfo->fn_expr, FuncExpr)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("both arguments must have the types of columns"));
    }
    const int32 modifier = exprTypmod(static_cast<Node*>(lsecond(castNode(FuncExpr, call->flinfo->fn_expr)->args)));
    call->flinfo->fn_extra = in_context(call->flinfo->fn_mcxt, [&] { return make<Fitter>(from, to, modifier); });
  }
  return static_cast<const Fitter*>(call->flinfo->fn_extra)->convert(call->args[0].value);
}

}  // namespace zipper
