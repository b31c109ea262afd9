#include "follow/schema_settings.h"

#include "records/store.h"

extern "C" {
#include <utils/catcache.h>
}

namespace zipper {
namespace {

constexpr const char* kFunction = "zipper_followed_schema";
constexpr std::array<Oid, 4> kArguments{TEXTOID, BOOLOID, TEXTARRAYOID, TEXTARRAYOID};

const char* signature(Oid schema) {
  return psprintf("%s(text, boolean, text[], text[])",
                  quote_qualified_identifier(get_namespace_name(schema), kFunction));
}

Names names_in(Datum array) {
  Names names;
  for (const Datum name : elements_of(array)) names.push_back(TextDatumGetCString(name));
  return names;
}

const char* array_literal(const Names& names) {
  Vector<Datum> texts;
  for (const char* name : names) texts.push_back(CStringGetTextDatum(name));
  return quote_literal_cstr(OidOutputFunctionCall(F_ARRAY_OUT, array_parameter(TEXTOID, texts).value));
}

// Anybody who may create in the schema could make such a function, and so get the histories of others' tables.
bool speaks_for(Oid role, Oid schema) {
  const Oid owner = GetSysCacheOid1(NAMESPACEOID, Anum_pg_namespace_nspowner, ObjectIdGetDatum(schema));
  return has_privs_of_role(role, owner);
}

// None of a user's code is run, and the schema's owner may have given up the right to create in it.
void run_as_superuser(const char* command) {
  Sql sql = open_records();
  sql.run(command);
  sql.close();
}

}  // namespace

std::optional<SchemaSettings> read_schema_settings(Oid schema) {
  HeapTuple tuple = SearchSysCacheCopy3(PROCNAMEARGSNSP, CStringGetDatum(kFunction),
                                        PointerGetDatum(buildoidvector(kArguments.data(), kArguments.size())),
                                        ObjectIdGetDatum(schema));
  if (tuple == nullptr) return std::nullopt;
  const Oid owner = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple))->proowner;
  bool is_null = false;
  const Datum defaults = SysCacheGetAttr(PROCNAMEARGSNSP, tuple, Anum_pg_proc_proargdefaults, &is_null);
  Vector<Datum> values;
  for (const ListCell& cell : cells(is_null ? NIL : static_cast<List*>(stringToNode(TextDatumGetCString(defaults))))) {
    const auto* value = static_cast<const Const*>(cell.ptr_value);
    if (IsA(value, Const) && !value->constisnull) values.push_back(value->constvalue);
  }
  if (values.size() != kArguments.size() || !speaks_for(owner, schema)) return std::nullopt;
  return SchemaSettings{owner, TextDatumGetCString(values[0]), DatumGetBool(values[1]), names_in(values[2]),
                        names_in(values[3])};
}

void write_schema_settings(Oid schema, const SchemaSettings& settings) {
  drop_schema_settings(schema);
  run_as_superuser(psprintf(
      "CREATE FUNCTION %s(history_schema text DEFAULT %s, audit boolean DEFAULT %s, skip text[] DEFAULT %s, "
      "unfollowed text[] DEFAULT %s) RETURNS void LANGUAGE sql AS ''",
      quote_qualified_identifier(get_namespace_name(schema), kFunction), quote_literal_cstr(settings.history_schema),
      settings.audit ? "true" : "false", array_literal(settings.skip), array_literal(settings.unfollowed)));
  run_as_superuser(psprintf("ALTER FUNCTION %s DEPENDS ON EXTENSION zipper", signature(schema)));
  run_as_superuser(psprintf("ALTER FUNCTION %s OWNER TO %s", signature(schema),
                            quote_identifier(GetUserNameFromId(settings.owner, false))));
}

void drop_schema_settings(Oid schema) {
  const int level = NewGUCNestLevel();
  set_until_restored("client_min_messages", "warning");
  run_as_superuser(psprintf("DROP FUNCTION IF EXISTS %s", signature(schema)));
  restore_settings(level);
}

Vector<Oid> followed_schemas() {
  Vector<Oid> schemas;
  CatCList* functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(kFunction));
  for (int place = 0; place < functions->n_members; ++place) {
    const Oid schema = reinterpret_cast<Form_pg_proc>(GETSTRUCT(&functions->members[place]->tuple))->pronamespace;
    if (std::ranges::count(schemas, schema) == 0 && read_schema_settings(schema)) schemas.push_back(schema);
  }
  ReleaseSysCacheList(functions);
  return schemas;
}

}  // namespace zipper
