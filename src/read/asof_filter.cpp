#include "read/asof_filter.h"

#include "pg/attempt.h"
#include "pg/compat_walk.h"
#include "pg/function_scan.h"
#include "pg/types.h"
#include "read/row_expression.h"

namespace zipper {
namespace {

constexpr int kDeclaredArguments = 1;
constexpr AttrNumber kRelationColumn = 1;
constexpr AttrNumber kDataColumn = 2;

bool reads_more_than(Node* node, void* column) {
  if (node == nullptr) return false;
  if (IsA(node, Var)) return reinterpret_cast<Var*>(node)->varattno != *static_cast<AttrNumber*>(column);
  return IsA(node, PlaceHolderVar) || compat::walk_analyzed(node, reads_more_than, column);
}

bool reads_only(Expr* clause, AttrNumber column) {
  return !contain_subplans(as_node(clause)) && !contain_volatile_functions(as_node(clause)) &&
         !reads_more_than(as_node(clause), &column);
}

// What the clause implies for the relation, or nullptr.
Expr* implied_for_relation(Expr* clause) {
  check_stack_depth();
  if (reads_only(clause, kRelationColumn)) return clause;
  if (!is_andclause(clause) && !is_orclause(clause)) return nullptr;
  List* parts = NIL;
  for (const ListCell& cell : cells(reinterpret_cast<BoolExpr*>(clause)->args)) {
    Expr* part = implied_for_relation(static_cast<Expr*>(cell.ptr_value));
    if (part == nullptr && is_orclause(clause)) return nullptr;
    if (part != nullptr) parts = lappend(parts, part);
  }
  if (list_length(parts) < 2) return parts == NIL ? nullptr : static_cast<Expr*>(linitial(parts));
  return is_orclause(clause) ? make_orclause(parts) : make_andclause(parts);
}

// Moves each parameter to the list, and numbers it by its place there. The executor then runs the call again when one
// changes.
bool take_parameters(Node* node, void* taken) {
  if (node == nullptr) return false;
  if (!IsA(node, Param)) return compat::walk_analyzed(node, take_parameters, taken);
  List*& parameters = *static_cast<List**>(taken);
  parameters = lappend(parameters, copy_of(node));
  reinterpret_cast<Param*>(node)->paramkind = PARAM_EXTERN;
  reinterpret_cast<Param*>(node)->paramid = list_length(parameters);
  return false;
}

// Whether a value's JSON is a text that the type reads back as that value.
bool reads_back_json(Oid type) {
  const std::array<Oid, 8> others{TEXTOID, VARCHAROID, BPCHAROID,    UUIDOID,
                                  DATEOID, NUMERICOID, TIMESTAMPOID, TIMESTAMPTZOID};
  return is_integer_type(type) || std::ranges::count(others, type) > 0;
}

// What is cast to an integer, or nullptr.
const Node* cast_to_integer(const Node* node) {
  if (!is_integer_type(exprType(node))) return nullptr;
  if (IsA(node, CoerceViaIO)) return unlabeled(reinterpret_cast<const CoerceViaIO*>(node)->arg);
  const auto* call = reinterpret_cast<const FuncExpr*>(node);
  const std::array<Oid, 3> casts{F_INT2_JSONB, F_INT4_JSONB, F_INT8_JSONB};
  return IsA(node, FuncExpr) && std::ranges::count(casts, call->funcid) > 0 ? unlabeled(linitial(call->args)) : nullptr;
}

std::optional<Datum> parse(Oid type, const char* text) {
  Datum value = 0;
  ErrorData* error = attempt([&] { value = parse_value(type, text); });
  if (error != nullptr && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION) ReThrowError(error);
  return error == nullptr ? std::optional(value) : std::nullopt;
}

}  // namespace

void pass_filter_to_asof(const PlannerInfo& planner, FuncExpr* call) {
  const RelOptInfo* scan = list_length(call->args) == kDeclaredArguments ? scan_of(planner, call) : nullptr;
  List* on_relation = NIL;
  List* on_data = NIL;
  for (const ListCell& cell : cells(scan != nullptr ? scan->baserestrictinfo : NIL)) {
    Expr* clause = static_cast<RestrictInfo*>(cell.ptr_value)->clause;
    if (const Expr* implied = implied_for_relation(clause)) {
      on_relation = lappend(on_relation, copy_of(implied));
    } else if (is_opclause(clause) && reads_only(clause, kDataColumn)) {
      on_data = lappend(on_data, copy_of(clause));
    }
  }
  if (on_relation == NIL && on_data == NIL) return;
  auto* filter = reinterpret_cast<Node*>(lappend(lappend(NIL, on_relation), on_data));
  fix_opfuncids(filter);
  List* parameters = NIL;
  take_parameters(filter, static_cast<void*>(&parameters));
  if (kDeclaredArguments + 1 + list_length(parameters) > FUNC_MAX_ARGS) return;
  Expr* text = text_constant(nodeToString(filter));
  call->args = list_concat(lappend(list_copy(call->args), text), parameters);
}

AsofFilter::AsofFilter(FunctionCallInfo call) {
  if (call->nargs == kDeclaredArguments) return;
  constexpr int kFirst = kDeclaredArguments + 1;
  context_ = CreateStandaloneExprContext();
  context_->ecxt_param_list_info = makeParamList(call->nargs - kFirst);
  for (int place = kFirst; place < call->nargs; ++place) {
    context_->ecxt_param_list_info->params[place - kFirst] = {call->args[place].value, call->args[place].isnull, 0,
                                                              get_fn_expr_argtype(call->flinfo, place)};
  }
  TupleDesc descriptor = CreateTemplateTupleDesc(1);
  TupleDescInitEntry(descriptor, kRelationColumn, "relation", REGCLASSOID, -1, 0);
  context_->ecxt_scantuple = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);

  const auto* filter = static_cast<List*>(stringToNode(TextDatumGetCString(call->args[kDeclaredArguments].value)));
  on_relation_ = ExecInitQual(static_cast<List*>(linitial(filter)), nullptr);
  for (const ListCell& cell : cells(static_cast<List*>(lsecond(filter))))
    add_members(*static_cast<OpExpr*>(cell.ptr_value));
}

void AsofFilter::close() {
  if (context_ != nullptr) FreeExprContext(context_, true);
}

NullableDatum AsofFilter::value_of(const void* expression) const {
  NullableDatum result{0, true};
  if (contain_var_clause(as_node(copy_of(expression)))) return result;
  result.value = ExecEvalExpr(ExecInitExpr(copy_of(expression), nullptr), context_, &result.isnull);
  return result;
}

void AsofFilter::add_members(const OpExpr& clause) {
  if (list_length(clause.args) != 2) return;
  auto* left = static_cast<Expr*>(linitial(clause.args));
  auto* right = static_cast<Expr*>(lsecond(clause.args));
  if (clause.opfuncid == F_JSONB_CONTAINS && IsA(left, Var)) {
    const NullableDatum part = value_of(right);
    Jsonb* object = part.isnull ? nullptr : DatumGetJsonbP(part.value);
    if (object == nullptr || !JB_ROOT_IS_OBJECT(object)) return;
    JsonbIterator* members = JsonbIteratorInit(&object->root);
    JsonbValue value;
    const char* name = nullptr;
    for (JsonbIteratorToken token{}; (token = JsonbIteratorNext(&members, &value, true)) != WJB_DONE;) {
      if (token == WJB_KEY) name = pnstrdup(value.val.string.val, value.val.string.len);
      if (token == WJB_VALUE) add_member(name, value);
    }
  } else if (clause.opno < FirstUnpinnedObjectId && std::string_view(get_opname(clause.opno)) == "=" &&
             (!OidIsValid(clause.inputcollid) || get_collation_isdeterministic(clause.inputcollid))) {
    add_member(unlabeled(left), right);
    add_member(unlabeled(right), left);
  }
}

// `field` may be data ->> 'name' or data -> 'name', and either may be cast to an integer.
void AsofFilter::add_member(const Node* field, Expr* value) {
  const Oid type = exprType(as_node(value));
  const Node* cast = is_integer_type(type) ? cast_to_integer(field) : nullptr;
  const auto* access = reinterpret_cast<const OpExpr*>(cast != nullptr ? cast : field);
  if (!is_opclause(access) ||
      (access->opfuncid != F_JSONB_OBJECT_FIELD_TEXT && access->opfuncid != F_JSONB_OBJECT_FIELD) ||
      !IsA(linitial(access->args), Var) || (cast == nullptr && type != access->opresulttype)) {
    return;
  }
  const NullableDatum name = value_of(lsecond(access->args));
  const NullableDatum wanted = value_of(value);
  if (name.isnull || wanted.isnull) return;
  if (type != JSONBOID)
    return members_.push_back({TextDatumGetCString(name.value), print_value(type, wanted.value), cast != nullptr});
  if (JsonbValue scalar; JsonbExtractScalar(&DatumGetJsonbP(wanted.value)->root, &scalar))
    add_member(TextDatumGetCString(name.value), scalar);
}

void AsofFilter::add_member(const char* name, const JsonbValue& value) {
  if (value.type == jbvString) members_.push_back({name, pnstrdup(value.val.string.val, value.val.string.len), false});
  if (value.type == jbvNumeric) members_.push_back({name, numeric_normalize(value.val.numeric), false});
}

bool AsofFilter::wants(Oid relation) const {
  if (on_relation_ == nullptr) return true;
  Datum value = ObjectIdGetDatum(relation);
  bool is_null = false;
  store_row(context_->ecxt_scantuple, {&value, &is_null});
  return ExecQual(on_relation_, context_);
}

const char* AsofFilter::condition_on(const Table& table, Vector<Parameter>& parameters) const {
  const char* condition = "";
  for (const Member& member : members_) {
    const Column* column = table.find_column(member.name);
    if (column == nullptr) return nullptr;
    const Oid type = getBaseType(table.attribute(column->index).atttypid);
    // A cast makes one integer of the texts 7 and 007.
    if (member.is_cast ? !is_integer_type(type) : !reads_back_json(type)) continue;
    const std::optional<Datum> value = parse(type, member.text);
    if (!value) return nullptr;
    parameters.push_back({type, *value});
    condition = psprintf("%s AND %s = $%zu", condition, column_sql("t", column->name), parameters.size());
  }
  return condition;
}

}  // namespace zipper
