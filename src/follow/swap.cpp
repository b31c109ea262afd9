#include "follow/swap.h"

#include "catalog/rights.h"
#include "follow/access.h"
#include "follow/follow.h"
#include "follow/schema.h"
#include "follow/upkeep.h"
#include "pg/attempt.h"

namespace zipper {
namespace {

struct Name {
  const char* schema;
  const char* table;

  static Name of(Oid relation) { return {get_namespace_name(get_rel_namespace(relation)), get_rel_name(relation)}; }
  Oid holder() const { return get_relname_relid(table, get_namespace_oid(schema, true)); }
};

struct Vacated {
  Name name;
  Oid history;
  Name history_name;
  Oid history_schema;
  const Names* backed_grants;
  // The subtransactions that have vacated the name and settled the matter, either of which may be rolled back.
  TransactionId by;
  TransactionId settled_by = InvalidTransactionId;
  // Why the table that has the name cannot take over.
  const char* refusal = nullptr;
};

// Lives in the transaction's memory.
List* vacated_names = NIL;
bool is_registered = false;

// A history that was renamed or moved too is meant to stay with its old table.
bool is_waiting(const Vacated& vacated) {
  const Oid history = vacated.history;
  const char* name = get_rel_name(history);
  return TransactionIdIsCurrentTransactionId(vacated.by) && !TransactionIdIsCurrentTransactionId(vacated.settled_by) &&
         name != nullptr && strcmp(name, vacated.history_name.table) == 0 &&
         get_rel_namespace(history) == vacated.history_schema;
}

// The table that now has the name, or InvalidOid.
Oid successor(const Vacated& vacated) {
  const Oid holder = is_waiting(vacated) ? vacated.name.holder() : InvalidOid;
  const char kind = get_rel_relkind(holder);
  const bool is_table = kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE;
  return is_table ? holder : InvalidOid;
}

void at_transaction_end(XactEvent event, void* /*unused*/) {
  const List* names = std::exchange(vacated_names, NIL);
  if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE) return;
  for (const ListCell& cell : cells(names)) {
    const auto& vacated = *static_cast<Vacated*>(cell.ptr_value);
    if (vacated.refusal == nullptr || !OidIsValid(successor(vacated))) continue;
    if (link_of_source(successor(vacated)).history == vacated.history) continue;
    ereport(WARNING,
            errmsg("history \"%s\" does not go on with the new table \"%s\"", vacated.history_name.table,
                   vacated.name.table),
            errdetail("The reason is: %s.", vacated.refusal), errhint("Call zipper_follow on the new table."));
  }
}

void take_over(const Vacated& vacated, Oid source) {
  const Oid history = vacated.history;
  if (link_of_source(source).history == history) return;
  require_owner(source);
  require_owner(history);
  if (link_of_source(source) && !drop_unused_history(source)) unfollow(source);
  if (const Link old = link_of_history(history)) {
    unlink(old.source, history);
    note_unfollowed(history);
    leave_unfollowed(old.source);
  }
  // It went along with a renamed schema, which may be dropped next.
  if (vacated.history_name.holder() != history && get_rel_namespace(source) != vacated.history_schema)
    run_sql(psprintf("ALTER TABLE %s SET SCHEMA %s", qualified_name(history),
                     quote_identifier(vacated.history_name.schema)));
  follow_owner({source, history});
  prepare_to_follow(source, {});
  const Names key = require_table(history, ShareRowExclusiveLock).settings.key;
  follow(source, {.history = qualified_name(history), .key = join_names(key)});
  revoke_unbacked_at_commit(history, vacated.backed_grants);
}

}  // namespace

void note_vacated_name(Oid relation) {
  const Link link = link_of_source(relation);
  if (!link || link.source != relation || may_be_restore(relation)) return;
  if (!std::exchange(is_registered, true)) RegisterXactCallback(at_transaction_end, nullptr);
  in_context(TopTransactionContext, [&] {
    // A history answers to the name that it had first, so that a table may go by way of a third name.
    const bool is_noted = std::ranges::any_of(cells(vacated_names), [&](const ListCell& cell) {
      const auto& earlier = *static_cast<Vacated*>(cell.ptr_value);
      return earlier.history == link.history && is_waiting(earlier);
    });
    if (is_noted) return;
    vacated_names = lappend(
        vacated_names,
        make<Vacated>(Vacated{Name::of(relation), link.history, Name::of(link.history), get_rel_namespace(link.history),
                              backed_grants(link), GetCurrentTransactionId()}));
  });
}

void note_vacated_names(Oid schema) {
  for (const Link link : links_in_schema(schema)) note_vacated_name(link.source);
}

void continue_under_vacated_names() {
  for (int place = 0; place < list_length(vacated_names); ++place) {
    auto& vacated = *static_cast<Vacated*>(list_nth(vacated_names, place));
    const Oid source = successor(vacated);
    if (!OidIsValid(source)) continue;
    const char* refusal = refusal_of([&] { as_upkeep([&] { take_over(vacated, source); }); });
    if (refusal == nullptr) {
      vacated.settled_by = GetCurrentTransactionId();
    } else {
      vacated.refusal = MemoryContextStrdup(TopTransactionContext, refusal);
    }
  }
}

void forget_vacated_name(Oid history) {
  for (const ListCell& cell : cells(vacated_names)) {
    auto& vacated = *static_cast<Vacated*>(cell.ptr_value);
    if (vacated.history == history && is_waiting(vacated)) vacated.settled_by = GetCurrentTransactionId();
  }
}

}  // namespace zipper
