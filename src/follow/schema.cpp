#include "follow/schema.h"

#include "catalog/rights.h"
#include "follow/follow.h"
#include "follow/indexes.h"
#include "follow/upkeep.h"
#include "pg/attempt.h"
#include "pg/select_oids.h"

namespace zipper {
namespace {

constexpr const char* kIsSkipped = "it is in skip";

void require_schema_owner(Oid schema) {
  if (get_namespace_name(schema) == nullptr)
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA), errmsg("schema with OID %u does not exist", schema));
  const Oid owner = GetSysCacheOid1(NAMESPACEOID, Anum_pg_namespace_nspowner, ObjectIdGetDatum(schema));
  if (!has_privs_of_role(GetUserId(), owner))
    aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_SCHEMA, get_namespace_name(schema));
}

// Not a partition, a history, or another table that zipper keeps.
bool is_application_table(Oid relation) {
  const char kind = get_rel_relkind(relation);
  if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) || get_rel_relispartition(relation)) return false;
  Relation opened = table_open(relation, AccessShareLock);
  const bool is_zippers = find_trigger(opened, "follows") != nullptr ||
                          find_trigger(opened, "rejected_from") != nullptr ||
                          (find_table(opened) != nullptr && find_table(opened)->settings.unfollowed);
  table_close(opened, AccessShareLock);
  return !is_zippers;
}

Vector<Oid> tables_of(Oid schema) {
  Vector<Oid> tables = select_oids(
      "SELECT oid FROM pg_class WHERE relnamespace = $1 AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY "
      "relname",
      {oid_parameter(schema)});
  tables.erase_if([](Oid relation) { return !is_application_table(relation); });
  return tables;
}

Names key_of(Oid relation) {
  Relation opened = table_open(relation, AccessShareLock);
  const Names key = choose_followed_key(opened);
  table_close(opened, AccessShareLock);
  return key;
}

// Why a table without a history is to stay so, or nullptr.
const char* reason_to_skip(Oid relation, const SchemaSettings& settings) {
  if (has_name(settings.skip, get_rel_name(relation))) return kIsSkipped;
  if (has_name(settings.unfollowed, get_rel_name(relation))) return "it was unfollowed";
  if (peek_table(relation) != nullptr) return "it is tracked, and so keeps its own history";
  if (key_of(relation).empty()) return "it has no primary key, and no unique index on columns that are NOT NULL";
  const bool has_children =
      get_rel_relkind(relation) == RELKIND_RELATION && find_inheritance_children(relation, NoLock) != NIL;
  if (has_children || has_superclass(relation)) return "it is a parent or a child by inheritance";
  if (OidIsValid(getExtensionOfObject(RelationRelationId, relation))) return "it belongs to an extension";
  return nullptr;
}

// One that a table of this name left behind when it was dropped or unfollowed.
bool may_continue(Oid history, Oid source, const Names& key) {
  const Table* table = relation_owner(history) == relation_owner(source) ? peek_table(history) : nullptr;
  return table != nullptr && table->settings.unfollowed && !OidIsValid(table->follows) &&
         same_names(table->settings.key, key);
}

// The owner of a history needs USAGE on its schema from then on, but CREATE only while the history is made.
void with_rights_in(Oid schema, Oid role, Oid grantor, Callback<> work) {
  const auto lacks = [&](const char* right) {
    return !DatumGetBool(DirectFunctionCall3(has_schema_privilege_id_id, ObjectIdGetDatum(role),
                                             ObjectIdGetDatum(schema), CStringGetTextDatum(right)));
  };
  const char* name = quote_identifier(get_namespace_name(schema));
  const char* grantee = quote_identifier(GetUserNameFromId(role, false));
  // Of two transactions that grant on one schema at once, the second would fail.
  if (lacks("USAGE") || lacks("CREATE")) LockDatabaseObject(NamespaceRelationId, schema, 0, ShareUpdateExclusiveLock);
  if (lacks("USAGE")) run_sql(psprintf("GRANT USAGE ON SCHEMA %s TO %s", name, grantee), grantor);
  const bool borrows = lacks("CREATE");
  if (borrows) run_sql(psprintf("GRANT CREATE ON SCHEMA %s TO %s", name, grantee), grantor);
  work();
  if (borrows) run_sql(psprintf("REVOKE CREATE ON SCHEMA %s FROM %s", name, grantee), grantor);
}

// Returns why that is refused, or nullptr. The history is <table>_history, with a number if that name is taken.
const char* try_to_follow(Oid source, const SchemaSettings& settings) {
  if (!compat::owns_relation(source, GetUserId())) return "you do not own it";
  const Oid schema =
      *settings.history_schema == '\0' ? get_rel_namespace(source) : get_namespace_oid(settings.history_schema, true);
  if (!OidIsValid(schema)) return psprintf("schema \"%s\" does not exist", settings.history_schema);
  const Names key = key_of(source);
  for (int number = 1;; ++number) {
    const char* name = name_beside(source, number == 1 ? "history" : psprintf("history%d", number));
    const Oid taken = get_relname_relid(name, schema);
    if (OidIsValid(taken) && !may_continue(taken, source, key)) continue;
    const FollowOptions options{.history = quote_qualified_identifier(get_namespace_name(schema), name),
                                .key = join_names(key),
                                .audit = settings.audit ? std::optional(true) : std::nullopt};
    const char* refusal = refusal_of([&] {
      as_upkeep(
          [&] { with_rights_in(schema, relation_owner(source), settings.owner, [&] { follow(source, options); }); });
    });
    if (refusal == nullptr || !OidIsValid(taken)) return refusal;
  }
}

bool is_unused(Oid history) {
  Relation opened = table_open(history, AccessExclusiveLock);
  const bool is_new = opened->rd_createSubid != InvalidSubTransactionId;
  table_close(opened, NoLock);
  Sql sql(relation_owner(history), SECURITY_NOFORCE_RLS);
  const bool unused = is_new || sql.run(psprintf("SELECT FROM %s LIMIT 1", qualified_name(history))) == 0;
  sql.close();
  return unused;
}

// `edit` adds names or removes some.
void edit_lists(Oid schema, Callback<SchemaSettings&> edit) {
  const auto edited = [&]() -> std::optional<SchemaSettings> {
    std::optional<SchemaSettings> settings = read_schema_settings(schema);
    if (!settings) return std::nullopt;
    const std::size_t before = settings->skip.size() + settings->unfollowed.size();
    edit(*settings);
    return settings->skip.size() + settings->unfollowed.size() != before ? settings : std::nullopt;
  };
  if (!edited()) return;
  // Two transactions would each write the lists without the other's name.
  LockDatabaseObject(NamespaceRelationId, schema, 0, ShareUpdateExclusiveLock);
  if (const std::optional<SchemaSettings> settings = edited()) write_schema_settings(schema, *settings);
}

Link link_in_followed_schema(Oid source) {
  const Link link = read_schema_settings(get_rel_namespace(source)) ? link_of_source(source) : Link{};
  return link.source == source ? link : Link{};
}

}  // namespace

void follow_schema(Oid schema, const SchemaSettings& settings, const ResultRows& result) {
  require_schema_owner(schema);
  const char* name = get_namespace_name(schema);
  if (std::string_view(name).starts_with("pg_") || has_name(std::array{"information_schema", kInternalSchema}, name)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("cannot follow system schema \"%s\"", name));
  }
  if (*settings.history_schema != '\0' && !OidIsValid(get_namespace_oid(settings.history_schema, true)))
    run_sql(psprintf("CREATE SCHEMA %s", quote_identifier(settings.history_schema)));
  // Every command that makes a table holds a lock on its schema, so none is missed between this and the list below.
  LockDatabaseObject(NamespaceRelationId, schema, 0, AccessExclusiveLock);
  write_schema_settings(schema, settings);
  MemoryContext scratch = make_context();
  for (const Oid relation : tables_of(schema)) {
    in_scratch(scratch, [&] {
      const char* skipped = nullptr;
      if (const Link present = link_of_source(relation); !present) {
        skipped = reason_to_skip(relation, settings);
        if (skipped == nullptr) skipped = try_to_follow(relation, settings);
      } else if (has_name(settings.skip, get_rel_name(relation))) {
        require_owner(relation);
        unfollow(relation);
        skipped = kIsSkipped;
      } else if (settings.audit && !require_table(present.history, AccessShareLock).settings.audit) {
        require_owner(relation);
        follow(relation, {.audit = true});
      }
      const Link link = link_of_source(relation);
      result.add({not_null(ObjectIdGetDatum(relation)), {ObjectIdGetDatum(link.history), !link}, text_value(skipped)});
    });
  }
}

void unfollow_schema(Oid schema) {
  require_schema_owner(schema);
  if (!read_schema_settings(schema)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("\"%s\" is not a followed schema", get_namespace_name(schema)));
  }
  drop_schema_settings(schema);
  for (const Oid relation : tables_of(schema)) {
    if (!link_of_source(relation)) continue;
    require_owner(relation);
    unfollow(relation);
  }
}

void follow_if_due(Oid relation) {
  const std::optional<SchemaSettings> settings = read_schema_settings(get_rel_namespace(relation));
  // A restore brings each table's history along.
  if (!settings || may_be_restore(relation) || creating_extension || IsBinaryUpgrade) return;
  if (!is_application_table(relation) || link_of_source(relation) || reason_to_skip(relation, *settings) != nullptr)
    return;
  if (const char* refusal = try_to_follow(relation, *settings)) {
    ereport(WARNING, errmsg("table \"%s\" gets no history: %s", get_rel_name(relation), refusal),
            errhint("zipper_health lists the table until it is followed or skipped."));
  }
}

Vector<Oid> overdue_tables() {
  Vector<Oid> overdue;
  for (const Oid schema : followed_schemas()) {
    const std::optional<SchemaSettings> settings = read_schema_settings(schema);
    for (const Oid relation : settings ? tables_of(schema) : Vector<Oid>()) {
      if (!link_of_source(relation) && reason_to_skip(relation, *settings) == nullptr) overdue.push_back(relation);
    }
  }
  return overdue;
}

void leave_unfollowed(Oid relation) {
  edit_lists(get_rel_namespace(relation), [&](SchemaSettings& settings) {
    settings.unfollowed = names_with(settings.unfollowed, get_rel_name(relation));
  });
}

void keep_skipping(Oid relation, const char* new_name) {
  edit_lists(get_rel_namespace(relation), [&](SchemaSettings& settings) {
    for (Names* names : {&settings.skip, &settings.unfollowed}) {
      if (has_name(*names, get_rel_name(relation))) *names = names_with(*names, new_name);
    }
  });
}

bool drop_unused_history(Oid source) {
  const Link link = link_in_followed_schema(source);
  if (!link || !compat::owns_relation(link.history, GetUserId())) return false;
  LockRelationOid(source, AccessExclusiveLock);
  if (!is_unused(link.history)) return false;
  unfollow(source);
  as_upkeep([&] { run_sql(psprintf("DROP TABLE %s", qualified_name(link.history))); });
  return true;
}

void prepare_to_follow(Oid source, const FollowOptions& options) {
  edit_lists(get_rel_namespace(source), [&](SchemaSettings& settings) {
    for (Names* names : {&settings.skip, &settings.unfollowed}) *names = names_without(*names, get_rel_name(source));
  });
  const Link link = link_in_followed_schema(source);
  if (link && needs_another_history(require_table(link.history, AccessShareLock), options)) drop_unused_history(source);
}

void while_tracking(Oid relation, Callback<> work) {
  drop_unused_history(relation);
  if (read_schema_settings(get_rel_namespace(relation)) && !link_of_history(relation)) return as_upkeep(work);
  work();
}

void release_for_attaching(Oid relation) {
  if (link_in_followed_schema(relation) && !drop_unused_history(relation)) unfollow(relation);
}

void rename_history_schema(const char* from, const char* to) {
  for (const Oid schema : followed_schemas()) {
    std::optional<SchemaSettings> settings = read_schema_settings(schema);
    if (!settings || strcmp(settings->history_schema, from) != 0) continue;
    settings->history_schema = to;
    write_schema_settings(schema, *settings);
  }
}

}  // namespace zipper
