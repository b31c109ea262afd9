#include "restore/past_columns.h"

#include "catalog/column_forms.h"
#include "follow/columns.h"
#include "read/key_sql.h"
#include "restore/fit.h"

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

// Older releases kept no column times. They left the values from before a retype with loss in <column>_old, and the
// next in <column>_old_2. Returns a condition that the version's value is in one of those, or nullptr if there are
// none.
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

// Where a retype has moved the past value aside, it must fit the present type. Failing that, a version that was current
// at the retype has the value that its row was given then.
void read_from_form(PastColumn& column, const FormData_pg_attribute& attribute, const ColumnForm& form) {
  const char* aside = column_sql("o", form.column);
  if (form.keeps_meaning) column.value = psprintf("coalesce(%s, %s)", fit_sql(aside, attribute), column.value);
  column.is_known =
      psprintf("(%s OR NOT (%s))", form.keeps_meaning ? is_null_sql(aside) : "false", is_null_sql(column.value));
  column.was_retyped = true;
}

PastColumn describe(Relation source, const FormData_pg_attribute& attribute, const Table& history, const Column& kept,
                    TimestampTz at) {
  const char* type = type_sql(getBaseType(attribute.atttypid));
  const auto typed = [&](const char* value) { return psprintf("(%s)::%s", value, type); };
  const Vector<ColumnForm> forms = column_forms(history, kept.name);
  const ColumnForm* form = std::ranges::find_if(forms, [&](const ColumnForm& each) { return each.since <= at; });
  const bool is_undated = form == forms.begin() && TIMESTAMP_IS_NOBEGIN(form->since);
  const char* is_aside = is_undated ? is_aside_sql(history, kept.name) : nullptr;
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
  if (form == forms.end()) {
    column.is_known = "false";
  } else if (form != forms.begin()) {
    read_from_form(column, attribute, *form);
  }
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

// It compares the form of the column that was in use as the later version began. Adding a column changes no value.
const char* changed_between_sql(const Table& history, const char* column, const char* earlier, const char* later) {
  const Vector<ColumnForm> forms = column_forms(history, column);
  const auto differs = [&](const ColumnForm& form) {
    return differ_sql(column_sql(earlier, form.column), column_sql(later, form.column));
  };
  if (TIMESTAMP_IS_NOBEGIN(forms.front().since)) return differs(forms.front());
  return psprintf("CASE %s ELSE false END", join_sql(forms, " ", [&](const ColumnForm& form) {
                    return psprintf("WHEN %s %s %s THEN %s", column_sql(later, history.settings.start_column),
                                    &form == &forms.back() ? ">" : ">=", since_sql(history, form), differs(form));
                  }));
}

}  // namespace zipper
