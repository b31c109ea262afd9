// What the command "zipper copy" calls.
#include "amend/rejected.h"
#include "catalog/citus.h"
#include "catalog/rights.h"
#include "copy/gather.h"
#include "copy/target.h"
#include "evidence/crash_marker.h"
#include "follow/schema.h"
#include "pg/call.h"

using namespace zipper;

namespace {

Oid own_target(Arguments& arguments) {
  const Oid relation = arguments.oid("relation");
  require_writable_transaction("zipper copy");
  require_owner(relation);
  return relation;
}

Settings parse_settings(Datum list) {
  Names arguments;
  for (const Datum each : elements_of(OidInputFunctionCall(F_ARRAY_IN, TextDatumGetCString(list), TEXTOID, -1)))
    arguments.push_back(TextDatumGetCString(each));
  return settings_from_arguments(arguments, "the source");
}

}  // namespace

ZIPPER_FUNCTION(zipper_describe_source) {
  const ResultRows result(fcinfo);
  const Table& table = require_readable_table(Arguments(fcinfo).oid("relation"), AccessShareLock);
  require_rights(table.oid, ACL_SELECT);
  require_all_rows(table.oid);
  Vector<Datum> settings;
  for (const char* argument : settings_as_arguments(table.settings)) settings.push_back(CStringGetTextDatum(argument));
  const Oid rejected = find_rejected(table.oid);
  result.add({not_null(array_parameter(TEXTOID, settings).value), text_value(join_names(table.settings.key)),
              not_null(BoolGetDatum(table.settings.sharded)), not_null(BoolGetDatum(!are_records_void(table))),
              NullableDatum{ObjectIdGetDatum(rejected), !OidIsValid(rejected)}});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_begin_copy) {
  Arguments arguments(fcinfo);
  const Oid relation = own_target(arguments);
  Vector<Settings> sources;
  for (const Datum each : elements_of(arguments.required("sources"))) sources.push_back(parse_settings(each));
  while_tracking(relation, [&] { begin_copy(relation, sources); });
  const Oid rejected = find_rejected(relation);
  PG_RETURN_TEXT_P(cstring_to_text(OidIsValid(rejected) ? qualified_name(rejected)
                                                        : in_schema_of(relation, name_beside(relation, "rejected"))));
}

ZIPPER_FUNCTION(zipper_gather_records) {
  Arguments arguments(fcinfo);
  const Oid relation = own_target(arguments);
  Vector<Oid> stages;
  for (const Datum each : elements_of(arguments.required("stages"))) stages.push_back(DatumGetObjectId(each));
  const Oid parent = DatumGetObjectId(arguments.optional().value_or(InvalidOid));
  gather_sources(require_table(relation, AccessExclusiveLock), stages, parent);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_end_copy) {
  Arguments arguments(fcinfo);
  end_copy(own_target(arguments));
  PG_RETURN_VOID();
}
