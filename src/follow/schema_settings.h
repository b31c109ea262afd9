// How a schema is followed. The settings are the default arguments of an empty function in the schema itself, so they
// are dumped, restored, upgraded, renamed and dropped with it.
#pragma once

#include "pg/sql.h"

namespace zipper {

struct SchemaSettings {
  // The role that asked for it.
  Oid owner;
  // Empty for the followed schema itself.
  const char* history_schema;
  bool audit;
  // By name, as a tool may drop such a table and make it again.
  Names skip;
  // These are left alone too, but only until zipper_follow_schema is called again.
  Names unfollowed;
};

// Empty for a schema that is not followed. It costs one look into a cache.
std::optional<SchemaSettings> read_schema_settings(Oid schema);
// Both check no right.
void write_schema_settings(Oid schema, const SchemaSettings& settings);
void drop_schema_settings(Oid schema);

Vector<Oid> followed_schemas();

}  // namespace zipper
