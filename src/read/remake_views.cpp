#include "read/remake_views.h"

#include "read/views.h"

namespace zipper {
namespace {

// Each of these queries gives statements for the view $1.
constexpr const char* kDefinition = R"(
    SELECT format('CREATE VIEW %s %s AS %s', oid::regclass, 'WITH (' || array_to_string(reloptions, ', ') || ')',
                  pg_get_viewdef(oid))
    FROM pg_class WHERE oid = $1)";

constexpr const char* kRevocations = R"(
    SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', oid::regclass, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = $1)";

constexpr const char* kGrantsAndComments = R"(
    SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, columns, $1::regclass,
                  coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
    FROM (SELECT NULL, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = $1
          UNION ALL SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = $1) lists(columns, list),
      aclexplode(list)
    UNION ALL
    SELECT format('COMMENT ON %s %s IS %L', CASE objsubid WHEN 0 THEN 'VIEW' ELSE 'COLUMN' END,
                  (pg_identify_object(classoid, objoid, objsubid)).identity, description)
    FROM pg_description WHERE (classoid, objoid) = ('pg_class'::regclass, $1))";

using Statements = Vector<const char*>;

Statements statements_for(Oid view, const char* query) {
  const int level = use_portable_output();
  Sql sql;
  const uint64 count = sql.run(query, {{OIDOID, ObjectIdGetDatum(view)}});
  Statements statements;
  for (uint64 row = 0; row < count; ++row) statements.push_back(sql.text(row, 0));
  sql.close();
  restore_settings(level);
  return statements;
}

struct SavedView {
  Oid schema;
  const char* name;
  Oid owner;
  Statements definition;
  Statements grants_and_comments;
};

SavedView save_and_drop(Oid view) {
  LockRelationOid(view, AccessExclusiveLock);
  const Oid owner = relation_owner(view);
  const SavedView saved{get_rel_namespace(view), get_rel_name(view), owner, statements_for(view, kDefinition),
                        statements_for(view, kGrantsAndComments)};
  run_sql(psprintf("DROP VIEW %s", qualified_name(view)), owner);
  return saved;
}

void remake(const SavedView& view) {
  const auto run = [&](const Statements& statements) {
    // The owner may not be someone whom the caller trusts.
    Sql sql(view.owner, isTempNamespace(view.schema) ? 0 : SECURITY_RESTRICTED_OPERATION);
    for (const char* statement : statements) sql.run(statement);
    sql.close();
    CommandCounterIncrement();
  };
  run(view.definition);
  // Default privileges may have given what the old view did not.
  run(statements_for(get_relname_relid(view.name, view.schema), kRevocations));
  run(view.grants_and_comments);
}

}  // namespace

void without_views(Oid relation, Callback<> work) {
  Vector<SavedView> saved;
  for (const ListCell& view : cells(find_views(relation))) saved.push_back(save_and_drop(view.oid_value));
  work();
  for (const SavedView& view : saved) remake(view);
}

}  // namespace zipper
