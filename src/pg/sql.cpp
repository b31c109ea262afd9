#include "pg/sql.h"

#include "pg/internal_names.h"

namespace zipper {
namespace {

constexpr const char* kPinnedPath = "pg_catalog, pg_temp";

}  // namespace

Path path_for_owner_of(Oid relation) {
  return compat::owns_relation(relation, GetUserId()) ? Path::kCallers : Path::kPinned;
}

bool is_path_pinned() { return strcmp(namespace_search_path, kPinnedPath) == 0; }

Sql::Sql(Oid role, int security, Path path) : settings_level_(NewGUCNestLevel()) {
  GetUserIdAndSecContext(&outer_role_, &outer_security_);
  if (OidIsValid(role)) SetUserIdAndSecContext(role, outer_security_ | security | SECURITY_LOCAL_USERID_CHANGE);
  if (path == Path::kPinned) set_until_restored("search_path", kPinnedPath);
  in_context(CurrentMemoryContext, [] { SPI_connect(); });
}

void Sql::close() {
  in_context(CurrentMemoryContext, [] { SPI_finish(); });
  result_ = nullptr;
  restore_settings(settings_level_);
  SetUserIdAndSecContext(outer_role_, outer_security_);
}

uint64 Sql::run(const char* statement, std::span<const Parameter> parameters) {
  Vector<Oid> types;
  Vector<Datum> values;
  Vector<char> nulls;
  for (const Parameter& parameter : parameters) {
    types.push_back(parameter.type);
    values.push_back(parameter.value);
    nulls.push_back(parameter.is_null ? 'n' : ' ');
  }
  const int status = in_context(CurrentMemoryContext, [&] {
    SPIPlanPtr plan = SPI_prepare(statement, static_cast<int>(types.size()), types.data());
    return SPI_execute_snapshot(plan, values.data(), nulls.data(), GetLatestSnapshot(), InvalidSnapshot, false, true,
                                0);
  });
  if (status < 0) elog(ERROR, "%s in \"%s\"", SPI_result_code_string(status), statement);
  result_ = SPI_tuptable;
  return SPI_processed;
}

NullableDatum Sql::value(uint64 row, int column) const {
  NullableDatum result{};
  result.value = SPI_getbinval(result_->vals[row], result_->tupdesc, column + 1, &result.isnull);
  return result;
}

char* Sql::text(uint64 row, int column) const { return SPI_getvalue(result_->vals[row], result_->tupdesc, column + 1); }

void run_sql(const char* statement, Oid role, Path path) {
  Sql sql(role, 0, path);
  sql.run(statement);
  sql.close();
}

void set_until_restored(const char* setting, const char* value) {
  set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

void set_for_transaction(const char* setting, const char* value) {
  set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

int use_portable_output() {
  const int level = NewGUCNestLevel();
  set_until_restored("datestyle", "ISO");
  set_until_restored("intervalstyle", "postgres");
  set_until_restored("extra_float_digits", "3");
  set_until_restored("search_path", kPinnedPath);
  return level;
}

void restore_settings(int level) { AtEOXact_GUC(true, level); }

const char* qualified_name(Oid relation) { return in_schema_of(relation, get_rel_name(relation)); }

const char* name_beside(Oid relation, const char* suffix) {
  return makeObjectName(get_rel_name(relation), nullptr, suffix);
}

const char* in_schema_of(Oid relation, const char* name) {
  return quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(relation)), name);
}

void alter_table(Oid relation, const char* action) {
  run_sql(psprintf("ALTER TABLE %s %s", qualified_name(relation), action), relation_owner(relation));
}

Oid relation_owner(Oid relation) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (tuple == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("relation with OID %u does not exist", relation));
  }
  const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relowner;
  ReleaseSysCache(tuple);
  return owner;
}

Oid internal_relation(const char* name) {
  const Oid relation = find_internal_relation(name);
  if (!OidIsValid(relation)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation \"%s.%s\" does not exist", kInternalSchema, name));
  }
  return relation;
}

const char* column_type(const FormData_pg_attribute& column) {
  const char* type =
      format_type_extended(column.atttypid, column.atttypmod, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
  if (column.attcollation == get_typcollation(column.atttypid)) return type;
  const int level = use_portable_output();
  const char* collation = generate_collation_name(column.attcollation);
  restore_settings(level);
  return psprintf("%s COLLATE %s", type, collation);
}

FormData_pg_attribute attribute_of(Oid relation, const char* name) {
  HeapTuple tuple = SearchSysCacheCopyAttName(relation, name);
  if (tuple == nullptr) ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("column \"%s\" does not exist", name));
  FormData_pg_attribute attribute{};
  memcpy(&attribute, GETSTRUCT(tuple), ATTRIBUTE_FIXED_PART_SIZE);
  return attribute;
}

Parameter array_parameter(Oid element_type, std::span<Datum> values) {
  const TypeCacheEntry* type = lookup_type_cache(element_type, 0);
  return {get_array_type(element_type),
          PointerGetDatum(construct_array(values.data(), static_cast<int>(values.size()), element_type, type->typlen,
                                          type->typbyval, type->typalign))};
}

std::span<Datum> elements_of(Datum array) {
  ArrayType* whole = DatumGetArrayTypeP(array);
  const TypeCacheEntry* type = lookup_type_cache(ARR_ELEMTYPE(whole), 0);
  Datum* values = nullptr;
  int count = 0;
  deconstruct_array(whole, type->type_id, type->typlen, type->typbyval, type->typalign, &values, nullptr, &count);
  return {values, static_cast<std::size_t>(count)};
}

}  // namespace zipper
