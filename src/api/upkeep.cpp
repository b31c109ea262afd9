// zipper_follow_schema, zipper_unfollow_schema and zipper_health.
#include "catalog/rights.h"
#include "follow/health.h"
#include "follow/schema.h"

using namespace zipper;

namespace {

const char* history_schema_named(const char* given) {
  List* parts = NIL;
  if (!SplitIdentifierString(pstrdup(given), '.', &parts) || list_length(parts) != 1 ||
      std::string_view(static_cast<const char*>(linitial(parts))).starts_with("pg_")) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("history_schema is not the name of a schema for tables: %s", given));
  }
  return static_cast<const char*>(linitial(parts));
}

Names names_to_skip(Datum given, Oid schema) {
  if (array_contains_nulls(DatumGetArrayTypeP(given)))
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("skip must not contain NULL"));
  Names names;
  for (const Datum each : elements_of(given)) {
    const Oid relation = DatumGetObjectId(each);
    relation_owner(relation);  // reports a missing relation
    if (get_rel_namespace(relation) != schema || get_rel_relispartition(relation)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("cannot skip \"%s\", which is a partition or in another schema", get_rel_name(relation)));
    }
    names.push_back(get_rel_name(relation));
  }
  return names;
}

}  // namespace

ZIPPER_FUNCTION(zipper_follow_schema) {
  Arguments arguments(fcinfo);
  const Oid schema = arguments.oid("schema");
  // What is left out stays as an earlier call has set it.
  SchemaSettings settings = read_schema_settings(schema).value_or(SchemaSettings{InvalidOid, "", false, {}, {}});
  settings.owner = GetUserId();
  settings.unfollowed = {};
  if (const char* name = arguments.optional_string()) settings.history_schema = history_schema_named(name);
  settings.audit = arguments.boolean("audit") || settings.audit;
  if (const std::optional<Datum> skip = arguments.optional()) settings.skip = names_to_skip(*skip, schema);
  require_writable_transaction("zipper_follow_schema");
  follow_schema(schema, settings, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_unfollow_schema) {
  const Oid schema = Arguments(fcinfo).oid("schema");
  require_writable_transaction("zipper_unfollow_schema");
  unfollow_schema(schema);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_health) {
  report_health(ResultRows(fcinfo));
  PG_RETURN_VOID();
}
