#include "write/row_write.h"

#include "catalog/rights.h"
#include "write/executor_row.h"

namespace zipper {
namespace {

// A later trigger could change or cancel the row after it has been compared.
void require_last(const TriggerData& call) {
  int16 event = TRIGGER_TYPE_DELETE;
  if (TRIGGER_FIRED_BY_INSERT(call.tg_event)) event = TRIGGER_TYPE_INSERT;
  if (TRIGGER_FIRED_BY_UPDATE(call.tg_event)) event = TRIGGER_TYPE_UPDATE;
  for (const Trigger& other : triggers_of(call.tg_relation->trigdesc)) {
    if (!TRIGGER_TYPE_MATCHES(other.tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE, event) || !is_enabled(other) ||
        strcmp(other.tgname, call.tg_trigger->tgname) <= 0) {
      continue;
    }
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("trigger \"%s\" on tracked table \"%s\" would fire after zipper's", other.tgname,
                   RelationGetRelationName(call.tg_relation)),
            errhint("Triggers fire in the order of their names. Give it one that starts with an ASCII letter."));
  }
}

// Closed versions would keep the reference that the action is meant to remove.
void require_no_cascade(const TriggerData& call, const Caller& caller, const Table& table) {
  if (!is_foreign_key_action(*caller.estate) || RelationGetFKeyList(call.tg_relation) == NIL) return;
  ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
          errmsg("a foreign key action cannot change the versions in tracked table \"%s\"", table.name),
          errhint("Keep the referenced row for as long as the history refers to it."));
}

}  // namespace

void refuse_truncate(const Table& table) {
  require_not_following(table);
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cannot truncate tracked table \"%s\"", table.name),
          errhint("DELETE closes all current versions. To discard the history, call zipper_untrack first."));
}

void check_statement(const TriggerData& call, const Table& table) {
  if (TRIGGER_FIRED_BY_TRUNCATE(call.tg_event)) refuse_truncate(table);
  // Each row of a restore is looked at.
  if (!TRIGGER_FIRED_BY_INSERT(call.tg_event) || !may_be_restore(table.oid)) require_not_following(table);
}

HeapTuple write_row(TriggerData& call) {
  const Table* table = find_table_above(call.tg_relation);
  if (table == nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" has lost its zipper settings", RelationGetRelationName(call.tg_relation)),
            errhint("Call zipper_track again, or zipper_untrack."));
  }
  require_last(call);
  MemoryContext context = CurrentMemoryContext;
  Statement& statement = Statement::begin_row(*table, Writer::Setting::kTrigger);
  if (statement.is_for_one_row()) check_statement(call, *table);
  statement.set_caller(find_caller(call, context, statement.store()));
  Leaf& leaf = statement.store().leaf(RelationGetRelid(call.tg_relation));
  if (HeapTuple taken =
          TRIGGER_FIRED_BY_INSERT(call.tg_event) ? statement.appender().take(leaf, call.tg_trigtuple) : nullptr) {
    statement.await_executor({});
    return taken;
  }
  // From a copy, as the row is needed after the executor has freed the tuple.
  const auto row_from = [&](HeapTuple tuple) {
    const Row row = make_row(table->width());
    leaf.deform(heap_copytuple(tuple)->t_data, row);
    return row;
  };
  const bool deletes = TRIGGER_FIRED_BY_DELETE(call.tg_event);
  const ExecutorRow result = in_context(statement.row_context(), [&] {
    if (TRIGGER_FIRED_BY_INSERT(call.tg_event)) return insert_row(statement, leaf, row_from(call.tg_trigtuple));
    require_no_cascade(call, statement.caller(), *table);
    return change_row(statement, leaf, row_from(call.tg_trigtuple), deletes ? Row{} : row_from(call.tg_newtuple));
  });
  if (!result.row) {
    statement.end_row();
    return nullptr;
  }
  statement.await_executor(result.after_row);
  return deletes ? call.tg_trigtuple : leaf.form(result.row);
}

}  // namespace zipper
