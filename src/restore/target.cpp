#include "restore/target.h"

#include "catalog/followed.h"
#include "catalog/rights.h"
#include "catalog/row_json.h"
#include "evidence/gaps.h"
#include "follow/link.h"
#include "read/key_sql.h"
#include "write/statement.h"

namespace zipper {
namespace {

// The values that it would overwrite are in no history, so nothing could bring them back.
void require_recording(const Table& history) {
  if (!find_open_gap(history.oid)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the writes to table \"%s\" are not being recorded", get_rel_name(history.follows)),
          errhint("The view zipper_health shows why."));
}

}  // namespace

Target::Target(const Table& history, TimestampTz at)
    : history(&history),
      oid(history.follows),
      table(qualified_name(oid)),
      versions(qualified_name(history.oid)),
      at(at),
      columns(past_columns(history, at)) {
  require_rights(history.oid, ACL_SELECT);
  require_all_rows(oid);
  require_all_rows(history.oid);
  Statement::require_none(history, "a restore or a revert");
  require_complete(history, history.calendar.from_argument(at));
  require_recording(history);
}

const Table& lock_followed(Oid table, LOCKMODE lock) {
  require_rights(table, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
  LockRelationOid(table, lock);
  const Table* history = find_history(table, AccessShareLock);
  if (history == nullptr || history->follows != table) {
    relation_owner(table);  // reports a table that was dropped meanwhile
    const Table* tracked = peek_table(history_or_self(table));
    if (tracked != nullptr && tracked->settings.stream != nullptr) require_not_following(*tracked);
    const char* hint = nullptr;
    if (history != nullptr) {
      hint = psprintf("Name \"%s\", of which it is a partition.", get_rel_name(history->follows));
    } else if (tracked != nullptr) {
      hint = OidIsValid(tracked->follows)
                 ? psprintf("Name \"%s\", of which it is the history.", get_rel_name(tracked->follows))
                 : "A tracked table keeps no commit times. Restore it by itself, with zipper_restore.";
    }
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is not followed", get_rel_name(table)), hint != nullptr ? errhint("%s", hint) : 0);
  }
  find_all_inheritors(table, lock, nullptr);
  return *history;
}

bool may_restore(const Table& history) {
  return may_read(history.oid) && may_read(history.follows) && has_right(history.follows, ACL_INSERT) &&
         has_right(history.follows, ACL_UPDATE);
}

const char* Target::same_key() const { return same_key_sql(*history, "s", "g"); }

const char* Target::sets(const PastColumn& column) const {
  return psprintf(R"(g."zipper sets"[%d])", static_cast<int>(&column - columns.data()) + 1);
}

const char* Target::wanted(const PastColumn& column) const {
  return psprintf("CASE WHEN %s THEN %s ELSE %s END", sets(column), column_sql("g", column.name), column.live);
}

const char* Target::key_json(const char* alias) const {
  Names values;
  for (const char* name : history->settings.key) values.push_back(column_sql(alias, name));
  return key_json_sql(*history, values);
}

}  // namespace zipper
