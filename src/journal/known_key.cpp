#include "journal/known_key.h"

#include "pg/call.h"
#include "pg/function_scan.h"
#include "pg/types.h"

namespace zipper {
namespace {

constexpr int kDeclaredArguments = 3;

bool fits(const KeyColumn& column, Oid type) {
  return column.is_integer ? is_integer_type(type) : IsBinaryCoercible(type, column.base_type);
}

// The value that a condition has the column equal, as the key's own equality does, or nullptr.
Node* value_of(const RelOptInfo& scan, const KeyColumn& column) {
  for (const ListCell& cell : cells(scan.baserestrictinfo)) {
    const auto* comparison = reinterpret_cast<OpExpr*>(static_cast<RestrictInfo*>(cell.ptr_value)->clause);
    if (!is_opclause(comparison) || list_length(comparison->args) != 2 ||
        get_op_opfamily_strategy(comparison->opno, column.operators->btree_opf) != BTEqualStrategyNumber ||
        (OidIsValid(column.collation) && column.collation != comparison->inputcollid)) {
      continue;
    }
    for (const auto& [own, other] : {std::pair{get_leftop(comparison), get_rightop(comparison)},
                                     {get_rightop(comparison), get_leftop(comparison)}}) {
      if (is_column(own, scan.relid, column.index + 1) && fits(column, getBaseType(exprType(other))) &&
          is_fixed_for_scan(other)) {
        return other;
      }
    }
  }
  return nullptr;
}

NullableDatum as_integer(const KeyColumn& column, Datum value, Oid type) {
  int64 number = type == INT8OID ? DatumGetInt64(value) : DatumGetInt32(value);
  if (type == INT2OID) number = DatumGetInt16(value);
  return column.integer(Int64GetDatum(number)) == number ? bigint_value(number) : kNull;
}

}  // namespace

bool pass_key_to_known(PlannerInfo* planner, FuncExpr* call) {
  if (list_length(call->args) != kDeclaredArguments) return true;
  const RelOptInfo* scan = planner != nullptr ? scan_of(*planner, call) : nullptr;
  const Oid relation =
      scan != nullptr && scan->baserestrictinfo != NIL ? typeidTypeRelid(call->funcresulttype) : InvalidOid;
  const Table* table = OidIsValid(relation) ? peek_table(relation) : nullptr;
  if (table == nullptr) return false;
  List* arguments = list_copy(call->args);
  for (const KeyColumn& column : table->key.columns()) {
    Node* value = value_of(*scan, column);
    if (value == nullptr) return false;
    arguments =
        lappend(arguments, makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(column.index), false, true));
    arguments = lappend(arguments, copyObjectImpl(value));
  }
  call->args = arguments;
  return true;
}

// A cached plan may be older than the table's key.
Row key_passed_to_known(const Table& table, FunctionCallInfo call) {
  if (call->nargs != kDeclaredArguments + 2 * std::ssize(table.key.columns())) return {};
  const Row key = make_row(table.width());
  int next = kDeclaredArguments;
  for (const KeyColumn& column : table.key.columns()) {
    const int index = DatumGetInt32(call->args[next++].value);
    const Oid type = getBaseType(get_fn_expr_argtype(call->flinfo, next));
    const NullableDatum value = call->args[next++];
    if (index != column.index || !fits(column, type)) return {};
    if (value.isnull) continue;
    if (column.is_integer) {
      key.set(index, as_integer(column, value.value, type));
    } else {
      key.set(index, not_null(column.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM(value.value)) : value.value));
    }
  }
  return key;
}

}  // namespace zipper
