#include "restore/past_columns.h"

#include "follow/columns.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

const char* default_sql(Relation source, AttrNumber column) {
  Node* expression = build_column_default(source, column);
  return expression == nullptr ? "NULL" : deparse_expression(expression, NIL, false, false);
}

bool forbids_null(Oid type) {
  HeapTuple tuple = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));
  const FormData_pg_type& form = *reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple));
  return form.typnotnull || (form.typtype == TYPTYPE_DOMAIN && forbids_null(form.typbasetype));
}

// IS NULL would look into a composite value.
const char* is_null_sql(const char* value) { return psprintf("%s IS NOT DISTINCT FROM NULL", value); }

// A change of type that would have lost past values leaves them in <column>_old, and the next in <column>_old_2.
const char* is_aside_sql(const Table& history, const char* name) {
  const char* first = makeObjectName(name, nullptr, "old");
  Names asides;
  for (int number = 1;; ++number) {
    const char* aside = number == 1 ? first : makeObjectName(first, nullptr, psprintf("%d", number));
    if (get_attnum(history.follows, aside) != InvalidAttrNumber) continue;
    if (history.find_column(aside) == nullptr) break;
    asides.push_back(column_sql("o", aside));
  }
  if (asides.empty()) return nullptr;
  return psprintf("(%s AND NOT (%s))", is_null_sql(column_sql("o", name)), join_sql(asides, " AND ", is_null_sql));
}

PastColumn describe(Relation source, const FormData_pg_attribute& attribute, const Table& history, const Column& kept,
                    TimestampTz /*at*/) {
  const char* type = type_sql(getBaseType(attribute.atttypid));
  const auto typed = [&](const char* value) { return psprintf("(%s)::%s", value, type); };
  const char* is_aside = is_aside_sql(history, kept.name);
  PastColumn column{
      .name = kept.name,
      .type = type,
      .live = typed(column_sql("s", kept.name)),
      .value = typed(column_sql("o", kept.name)),
      .is_known = is_aside != nullptr ? psprintf("NOT %s", is_aside) : "true",
      .default_value = typed(default_sql(source, attribute.attnum)),
      .is_compared = kept.kind == ColumnKind::kCompared,
      .can_be_updated = kept.kind != ColumnKind::kOverwritten && attribute.attidentity != ATTRIBUTE_IDENTITY_ALWAYS,
      .was_retyped = is_aside != nullptr};
  // A NULL that the column cannot hold dates from before it was made NOT NULL.
  if (column.is_ever_known() && (attribute.attnotnull || forbids_null(attribute.atttypid))) {
    column.is_known = psprintf("NOT (%s)", is_null_sql(column.value));
  }
  return column;
}

}  // namespace

Vector<PastColumn> past_columns(const Table& history, TimestampTz at) {
  Vector<PastColumn> columns;
  Relation source = table_open(history.follows, AccessShareLock);
  const int level = use_portable_output();
  for (int place = 0; place < RelationGetNumberOfAttributes(source); ++place) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(source), place);
    if (attribute.attisdropped || attribute.attgenerated != '\0') continue;
    const Column* kept = history.find_column(NameStr(attribute.attname));
    if (kept == nullptr || !kept->is_data() || !is_followed_column(history, kept->name)) continue;
    columns.push_back(describe(source, attribute, history, *kept, at));
  }
  restore_settings(level);
  table_close(source, NoLock);
  return columns;
}

const PastColumn* find_past_column(std::span<const PastColumn> columns, const char* name) {
  const auto found =
      std::ranges::find_if(columns, [&](const PastColumn& column) { return strcmp(column.name, name) == 0; });
  return found != columns.end() ? &*found : nullptr;
}

const char* changed_between_sql(const Table& /*history*/, const char* column, const char* earlier, const char* later) {
  return differ_sql(column_sql(earlier, column), column_sql(later, column));
}

}  // namespace zipper
