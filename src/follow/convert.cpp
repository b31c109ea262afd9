#include "follow/convert.h"

#include "pg/attempt.h"
#include "read/remake_views.h"

namespace zipper {
namespace {

constexpr const char* kKeyHint = "Call zipper_unfollow, change the type in both tables, and call zipper_follow again.";

const char* cast_sql(const char* value, const FormData_pg_attribute& to, Recast recast) {
  return psprintf(
      "%s%s::%s", value, recast == Recast::kThroughText ? "::text" : "",
      format_type_extended(to.atttypid, to.atttypmod, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
}

// Whether the condition can be worked out for every version, and holds for none.
bool holds_for_none(Oid history, const char* condition) {
  bool has_none = false;
  const bool runs = succeeds([&] {
    Sql sql(relation_owner(history), SECURITY_NOFORCE_RLS);
    has_none = sql.run(psprintf("SELECT FROM %s WHERE %s LIMIT 1", qualified_name(history), condition)) == 0;
    sql.close();
  });
  return runs && has_none;
}

void require_keys_convert(const Table& history, const FormData_pg_attribute& column, const char* cast, Recast recast) {
  if (!holds_for_none(history.oid, psprintf("num_nulls(%s) > 0", cast))) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the past values of key column \"%s\" in history \"%s\" cannot be cast to %s",
                   NameStr(column.attname), history.name, format_type_be(column.atttypid)),
            errhint(kKeyHint));
  }
  if (recast != Recast::kExpression) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("USING can only cast column \"%s\", the key of history \"%s\"", NameStr(column.attname), history.name),
          errdetail("Under new keys, the rows would lose their past or get that of other rows."), errhint(kKeyHint));
}

bool is_text(const TypeName& type) {
  const Oid oid = LookupTypeNameOid(nullptr, &type, true);
  const Oid element = OidIsValid(get_element_type(oid)) ? get_element_type(oid) : oid;
  return type.typmods == NIL && (element == TEXTOID || element == VARCHAROID);
}

}  // namespace

Recast recast_by(const Node* clause, const char* column) {
  Recast recast = Recast::kCast;
  for (bool is_outermost = true; clause != nullptr && IsA(clause, TypeCast); is_outermost = false) {
    const auto& cast = *reinterpret_cast<const TypeCast*>(clause);
    if (!is_outermost && !is_text(*cast.typeName)) return Recast::kExpression;
    if (!is_outermost) recast = Recast::kThroughText;
    clause = cast.arg;
  }
  if (clause == nullptr) return recast;
  const void* name = IsA(clause, ColumnRef) ? llast(reinterpret_cast<const ColumnRef*>(clause)->fields) : nullptr;
  const bool is_column =
      name != nullptr && IsA(name, String) && strcmp(static_cast<const String*>(name)->sval, column) == 0;
  return is_column ? recast : Recast::kExpression;
}

bool keeps_meaning(const Node* clause, const char* column) {
  constexpr std::array kShortening{"round", "trunc",  "floor",     "ceil",      "ceiling",
                                   "left",  "substr", "substring", "date_trunc"};
  check_stack_depth();
  if (clause != nullptr && IsA(clause, TypeCast))
    return keeps_meaning(reinterpret_cast<const TypeCast*>(clause)->arg, column);
  if (clause == nullptr || !IsA(clause, FuncCall)) return recast_by(clause, column) != Recast::kExpression;
  const auto& call = *reinterpret_cast<const FuncCall*>(clause);
  const std::span<const ListCell> arguments = cells(call.args);
  const auto is_constant = [](const ListCell& cell) { return IsA(cell.ptr_value, A_Const); };
  return has_name(kShortening, static_cast<const String*>(llast(call.funcname))->sval) &&
         std::ranges::count_if(arguments, is_constant) == std::ssize(arguments) - 1 &&
         keeps_meaning(static_cast<const Node*>(std::ranges::find_if_not(arguments, is_constant)->ptr_value), column);
}

bool convert_past(const Table& history, const FormData_pg_attribute& to, Recast recast) {
  const Column& column = *history.find_column(NameStr(to.attname));
  const char* name = quote_identifier(column.name);
  // Without its length, a past key that is too long is refused and not cut into another.
  FormData_pg_attribute unlimited = to;
  unlimited.atttypmod = -1;
  const char* cast = cast_sql(name, unlimited, recast);
  if (column.kind == ColumnKind::kKey) {
    require_keys_convert(history, to, cast, recast);
  } else {
    const char* there_and_back = cast_sql(cast_sql(name, to, recast), history.attribute(column.index), recast);
    if (recast == Recast::kExpression ||
        !holds_for_none(history.oid,
                        psprintf("%s::text IS DISTINCT FROM %s::text COLLATE \"C\"", there_and_back, name))) {
      return false;
    }
  }
  alter_table(history.oid, psprintf("ALTER %s TYPE %s USING %s", name, column_type(to), cast));
  return true;
}

// By the output function: a cast could be code of the type's owner, and this runs as the history's.
void keep_as_text(Oid history, const char* column) {
  const int level = use_portable_output();
  without_views(history, [&] {
    alter_table(history, psprintf("ALTER %1$s TYPE text USING CASE num_nulls(%1$s) WHEN 0 THEN format('%%s', %1$s) END",
                                  quote_identifier(column)));
  });
  restore_settings(level);
  ereport(NOTICE,
          errmsg("column \"%s\" of history \"%s\" now keeps its values as text", column, get_rel_name(history)));
}

}  // namespace zipper
