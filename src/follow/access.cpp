#include "follow/access.h"

#include "catalog/rights.h"
#include "follow/columns.h"
#include "follow/queue.h"
#include "follow/upkeep.h"
#include "read/views.h"
#include "records/store.h"

namespace zipper {
namespace {

// A right, or the option to grant it, on a history or on one of its partitions or columns.
struct Grant {
  const char* revocation;
  Oid grantor;
  // Whether the grantee has the same on the source.
  bool is_backed;
  // It stays the same when the history gets another name or owner.
  const char* identity;
};

struct Noted {
  Link link;
  const Names* backed;
};

// Each REVOKE sets it before it runs, so one that has failed leaves nothing that is read.
const Vector<Noted>* noted = nullptr;

Vector<Grant> grants_on_history(Link link) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT format('REVOKE %s %s %s ON %s FROM %s CASCADE', CASE WHEN of_option THEN 'GRANT OPTION FOR' END,
                    privilege_type, '(' || quote_ident(attname) || ')', c.oid::regclass,
                    coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')),
             grantor,
             CASE WHEN EXISTS (SELECT FROM pg_attribute s WHERE s.attrelid = $1 AND s.attname = lists.attname)
                  THEN has_column_privilege(grantee, $1, attname, wanted) ELSE has_table_privilege(grantee, $1, wanted) END,
             ROW(c.oid, attname, wanted, grantee, nullif(grantor, relowner))::text
      FROM pg_class c,
        LATERAL (SELECT NULL::name, relacl UNION ALL
                 SELECT attname, attacl FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped) lists (attname, acl),
        aclexplode(acl), unnest('{false, true}'::boolean[]) of_option,
        concat(privilege_type, CASE WHEN of_option THEN ' WITH GRANT OPTION' END) wanted
      WHERE c.oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree($2)) || $2) AND grantee <> relowner
        AND (is_grantable OR NOT of_option)
      ORDER BY grantor <> relowner, of_option)",
                               {oid_parameter(link.source), oid_parameter(link.history)});
  Vector<Grant> grants;
  for (uint64 row = 0; row < count; ++row) {
    grants.push_back({sql.text(row, 0), DatumGetObjectId(sql.value(row, 1).value),
                      DatumGetBool(sql.value(row, 2).value), sql.text(row, 3)});
  }
  sql.close();
  return grants;
}

// One at a time, as each may cascade to others.
void revoke_unbacked(Link link, Names backed) {
  while (!backed.empty()) {
    const Vector<Grant> grants = grants_on_history(link);
    const Grant* lost = std::ranges::find_if(
        grants, [&](const Grant& grant) { return !grant.is_backed && has_name(backed, grant.identity); });
    if (lost == grants.end()) return;
    // A superuser revokes in the owner's name, and needs no right on the schema.
    Sql sql = lost->grantor == relation_owner(link.history) ? open_records() : Sql(lost->grantor);
    sql.run(lost->revocation);
    sql.close();
    backed = names_without(backed, lost->identity);
  }
}

}  // namespace

void follow_owner(Link link) {
  const Oid from = relation_owner(link.history);
  const Oid to = relation_owner(link.source);
  if (from == to) return;
  // A history that was given to another role must not come back by a change of the source.
  if (!compat::owns_relation(link.history, GetUserId())) {
    ereport(WARNING,
            errmsg("history \"%s\" stays with role \"%s\"", get_rel_name(link.history), GetUserNameFromId(from, false)),
            errdetail("Only its owner can give it to the owner of \"%s\".", get_rel_name(link.source)));
    return;
  }
  const List* tables = find_all_inheritors(link.history, AccessExclusiveLock, nullptr);
  for (const ListCell& cell : cells(list_concat(find_views(link.history), tables))) {
    if (relation_owner(cell.oid_value) != from) continue;
    run_sql(psprintf("ALTER TABLE %s OWNER TO %s", qualified_name(cell.oid_value),
                     quote_identifier(GetUserNameFromId(to, false))));
  }
}

void follow_security(Link link) {
  const RowSecurity source = row_security_of(link.source);
  const RowSecurity history = row_security_of(link.history);
  if (!source.enabled) return;
  if (!history.enabled) alter_table(link.history, "ENABLE ROW LEVEL SECURITY");
  if (source.forced && !history.forced) alter_table(link.history, "FORCE ROW LEVEL SECURITY");
}

void secure_old_history(Link link) {
  const Table* history = link ? peek_table(link.history) : nullptr;
  if (history != nullptr && !history->settings.follows_security) as_upkeep([&] { follow_security(link); });
}

const Names* backed_grants(Link link) {
  const Vector<Grant> grants = grants_on_history(link);
  return in_context(TopTransactionContext, [&] {
    auto* backed = make<Names>();
    for (const Grant& grant : grants) {
      if (grant.is_backed) backed->push_back(pstrdup(grant.identity));
    }
    return backed;
  });
}

void note_grants_before_revoke(std::span<const Link> links) {
  noted = in_context(TopTransactionContext, [&] {
    auto* all = make<Vector<Noted>>();
    for (const Link link : links) all->push_back({link, backed_grants(link)});
    return all;
  });
}

void revoke_from_histories() {
  const Vector<Noted>* all = std::exchange(noted, nullptr);
  for (const Noted& each : all != nullptr ? *all : Vector<Noted>()) revoke_unbacked(each.link, *each.backed);
}

void revoke_unbacked_at_commit(Oid history, const Names* backed) {
  at_commit(
      history,
      [](Oid relation, TimestampTz /*time*/, Datum names) {
        const Link link = link_of_history(relation);
        if (link) as_upkeep([&] { revoke_unbacked(link, *reinterpret_cast<const Names*>(DatumGetPointer(names))); });
      },
      PointerGetDatum(backed));
}

}  // namespace zipper
