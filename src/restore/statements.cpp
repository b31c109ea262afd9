#include "restore/statements.h"

#include "read/in_force.h"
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
    asides.push_back(column_sql("p", aside));
  }
  if (asides.empty()) return nullptr;
  return psprintf("(%s AND NOT (%s))", is_null_sql(column_sql("p", name)), join_sql(asides, " AND ", is_null_sql));
}

}  // namespace

RestoreStatements::Field RestoreStatements::field_for(Relation source, const FormData_pg_attribute& attribute,
                                                      const Table& history, const Column& kept) {
  const char* type = type_sql(getBaseType(attribute.atttypid));
  const char* past = column_sql("p", kept.name);
  const char* live = psprintf("%s::%s", column_sql("s", kept.name), type);
  Field field{kept.name, live, past, past, kept.kind == ColumnKind::kCompared, is_aside_sql(history, kept.name)};
  // A NULL that the column cannot hold dates from before it was added, or made NOT NULL.
  const char* is_unknown =
      attribute.attnotnull || forbids_null(attribute.atttypid) ? is_null_sql(past) : field.is_aside;
  if (is_unknown != nullptr && kept.kind != ColumnKind::kKey) {
    const auto or_else = [&](const char* other) {
      return psprintf("CASE WHEN %s THEN (%s)::%s ELSE %s END", is_unknown, other, type, past);
    };
    field.is_known = psprintf("NOT (%s)", is_unknown);
    field.updated = or_else(live);
    field.inserted = or_else(default_sql(source, attribute.attnum));
  }
  if (kept.kind == ColumnKind::kKey || kept.kind == ColumnKind::kOverwritten ||
      attribute.attidentity == ATTRIBUTE_IDENTITY_ALWAYS) {
    field.updated = nullptr;
  }
  return field;
}

RestoreStatements::RestoreStatements(const Table& history, Time at, Row key)
    : source_(qualified_name(history.follows)), same_key_(same_key_sql(history, "s", "p")) {
  Relation source = table_open(history.follows, NoLock);
  for (int place = 0; place < RelationGetNumberOfAttributes(source); ++place) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(source), place);
    const Column* kept = attribute.attisdropped ? nullptr : history.find_column(NameStr(attribute.attname));
    // An excluded column may have the name of one of the history's own.
    if (kept == nullptr || (kept->kind != ColumnKind::kKey && !kept->is_data())) continue;
    if (attribute.attgenerated != '\0') continue;
    fields_.push_back(field_for(source, attribute, history, *kept));
  }
  table_close(source, NoLock);

  parameters_.push_back({history.calendar.type(), history.calendar.to_datum(at)});
  const auto is_wanted = [&](const char* alias) {
    return key ? has_key_sql(history, alias, key, parameters_) : "true";
  };
  const char* versions = qualified_name(history.oid);
  past_ = psprintf("(SELECT * FROM %s t WHERE %s AND %s) p", versions, in_force_sql("t", "$1"), is_wanted("t"));
  // A row that the history lacks, as after an erase, could not be brought back.
  is_new_ = psprintf("%1$s AND NOT EXISTS (SELECT FROM %2$s WHERE %3$s) AND EXISTS (SELECT FROM %4$s p WHERE %3$s)",
                     is_wanted("s"), past_, same_key_, versions);
  is_missing_ = psprintf("NOT EXISTS (SELECT FROM %s s WHERE %s)", source_, same_key_);
}

template <typename Predicate>
Vector<RestoreStatements::Field> RestoreStatements::fields_where(const Predicate& wanted) const {
  Vector<Field> fields;
  for (const Field& field : fields_) {
    if (field.updated != nullptr && wanted(field)) fields.push_back(field);
  }
  return fields;
}

const char* RestoreStatements::differs(std::span<const Field> fields) {
  return differ_sql(join_sql(fields, ", ", [](const Field& field) { return field.live; }),
                    join_sql(fields, ", ", [](const Field& field) { return field.updated; }));
}

const char* RestoreStatements::changed() const {
  return psprintf("%s AND %s", same_key_, differs(fields_where([](const Field& field) { return field.is_compared; })));
}

Counts RestoreStatements::run(const char* statement) const {
  Sql sql(InvalidOid, 0, Path::kCallers);
  sql.run(statement, parameters_);
  const auto number = [&](int column) { return DatumGetInt64(sql.value(0, column).value); };
  const Counts counts{.inserted = number(2), .updated = number(1), .deleted = number(0)};
  sql.close();
  return counts;
}

void RestoreStatements::warn_of_aside(const Field& field) const {
  Sql sql;
  if (sql.run(psprintf("SELECT FROM %s WHERE %s LIMIT 1", past_, field.is_aside), parameters_) > 0) {
    ereport(
        WARNING, errcode(ERRCODE_WARNING), errmsg("column \"%s\" is not restored", field.name),
        errdetail("It has been retyped or replaced since. The history has its past values in \"%s\" or a later copy.",
                  makeObjectName(field.name, nullptr, "old")));
  }
  sql.close();
}

Counts RestoreStatements::count() const {
  for (const Field& field : fields_) {
    if (field.is_aside != nullptr) warn_of_aside(field);
  }
  return run(psprintf(R"(SELECT (SELECT pg_catalog.count(*) FROM %1$s s WHERE %3$s),
                                (SELECT pg_catalog.count(*) FROM %1$s s, %2$s WHERE %4$s),
                                (SELECT pg_catalog.count(*) FROM %2$s WHERE %5$s))",
                      source_, past_, is_new_, changed(), is_missing_));
}

// Each part runs when it is counted. Deletes come first and inserts last, so that a unique value is given up before
// it is taken.
Counts RestoreStatements::write(const Counts& expected) const {
  const auto part = [](int64 rows, const char* command) {
    return rows > 0 ? psprintf("%s RETURNING true", command) : "SELECT WHERE false";
  };
  const char* assignments = join_sql(fields_where([](const Field&) { return true; }), ", ", [](const Field& field) {
    return psprintf("%s = %s", quote_identifier(field.name), field.updated);
  });
  const char* names = join_sql(fields_, ", ", [](const Field& field) { return quote_identifier(field.name); });
  const char* values = join_sql(fields_, ", ", [](const Field& field) { return field.inserted; });
  return run(psprintf(
      R"(WITH deleted AS (%s), updated AS (%s), inserted AS (%s)
         SELECT (SELECT pg_catalog.count(*) FROM deleted), (SELECT pg_catalog.count(*) FROM updated),
                (SELECT pg_catalog.count(*) FROM inserted))",
      part(expected.deleted, psprintf("DELETE FROM %s s WHERE %s", source_, is_new_)),
      part(expected.updated, psprintf("UPDATE %s s SET %s FROM %s WHERE %s", source_, assignments, past_, changed())),
      part(expected.inserted, psprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s WHERE %s",
                                       source_, names, values, past_, is_missing_))));
}

bool RestoreStatements::updates(const char* column) const {
  return !fields_where([&](const Field& field) {
            return field.is_compared && strcmp(field.name, column) == 0;
          }).empty();
}

void RestoreStatements::set_where_changing(const char* column, const char* value, const Names& changing) const {
  Sql sql(InvalidOid, 0, Path::kCallers);
  // Where the past value is not known, write() would keep this one.
  sql.run(psprintf("UPDATE %s s SET %s = %s FROM %s WHERE %s AND %s AND %s", source_, quote_identifier(column), value,
                   past_, changed(),
                   differs(fields_where([&](const Field& field) { return has_name(changing, field.name); })),
                   fields_where([&](const Field& field) { return strcmp(field.name, column) == 0; }).front().is_known),
          parameters_);
  sql.close();
}

}  // namespace zipper
