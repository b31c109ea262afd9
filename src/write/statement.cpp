#include "write/statement.h"

#include "evidence/crash_marker.h"
#include "journal/recorder.h"
#include "pg/savepoints.h"
#include "store/references.h"
#include "store/sweep.h"
#include "write/policies.h"

namespace zipper {
namespace {

Statement* innermost = nullptr;
uint64 rows_left_to_executor = 0;
bool callbacks_registered = false;
// The last in this transaction that has had a statement.
SubTransactionId last_subtransaction = InvalidSubTransactionId;

}  // namespace

void refuse_trigger_call(FunctionCallInfo fcinfo) {
  ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
          errmsg("function %s is only for the triggers that zipper makes", get_func_name(fcinfo->flinfo->fn_oid)));
}

TriggerData& trigger_call(FunctionCallInfo fcinfo, int timing, bool for_each_row) {
  auto* call = reinterpret_cast<TriggerData*>(fcinfo->context);
  if (!CALLED_AS_TRIGGER(fcinfo) || static_cast<int>(call->tg_event & TRIGGER_EVENT_TIMINGMASK) != timing ||
      (TRIGGER_FIRED_FOR_ROW(call->tg_event) != 0) != for_each_row) {
    refuse_trigger_call(fcinfo);
  }
  return *call;
}

Statement::Statement(const Table& table, Oid relation, Writer::Setting setting, Evidence* outer_evidence)
    : table_(table),
      relation_(relation),
      setting_(setting),
      // The AFTER triggers of a foreign key's action fire with those of the outer query.
      query_snapshot_(ActiveSnapshotSet() && !InNoForceRLSOperation() ? GetActiveSnapshot() : nullptr),
      evidence_(table, outer_evidence) {}

Statement& Statement::push(const Table& table, Oid relation, Writer::Setting setting) {
  if (!callbacks_registered) {
    RegisterXactCallback(at_transaction_end, nullptr);
    RegisterSubXactCallback(at_subtransaction_end, nullptr);
    callbacks_registered = true;
  }
  Statement* same_table = innermost;
  while (same_table != nullptr && same_table->table_.oid != table.oid) same_table = same_table->outer_;
  Statement* statement = in_context(in_context(CurTransactionContext, make_context), [&] {
    return make<Statement>(table, relation, setting, same_table != nullptr ? &same_table->evidence_ : nullptr);
  });
  statement->outer_ = std::exchange(innermost, statement);
  last_subtransaction = std::max(last_subtransaction, statement->subtransaction_);
  return *statement;
}

void Statement::begin(const Table& table, Oid relation, Writer::Setting setting) { push(table, relation, setting); }

// What it opens must be closed under the resource owner that it was opened under.
bool Statement::is_reachable() const {
  return subtransaction_ == GetCurrentSubTransactionId() && owner_ == CurrentResourceOwner && !in_row_;
}

// A nested query that writes straight to a partition has transition tables of its own, which end with it.
bool Statement::is_of_running_query() const {
  return query_snapshot_ == nullptr || (ActiveSnapshotSet() && query_snapshot_ == GetActiveSnapshot());
}

void Statement::end(Oid relation) {
  for (Statement* statement = innermost; statement != nullptr && statement->is_reachable();
       statement = statement->outer_) {
    if (statement->relation_ != relation) continue;
    statement->drop_cancelled_row();
    statement->in_row_ = true;
    statement->appender_.flush();
    statement->in_row_ = false;
    return statement->close();
  }
}

void Statement::end_unannounced(const EState* estate) {
  while (innermost != nullptr && innermost->is_for_one_row() && innermost->caller_.estate == estate &&
         innermost->is_reachable()) {
    innermost->drop_cancelled_row();
    innermost->close();
  }
}

Statement& Statement::begin_row(const Table& table, Writer::Setting setting) {
  Statement* statement = innermost;
  while (statement != nullptr && statement->table_.oid != table.oid) statement = statement->outer_;
  if (statement == nullptr || !statement->is_reachable() || !statement->is_of_running_query() ||
      statement->setting_ != setting) {
    statement = &push(table, InvalidOid, setting);
  }
  statement->drop_cancelled_row();
  if (statement->store_ == nullptr) {
    in_context(statement->context_, [&] {
      drop_void_records(statement->table_);
      statement->store_ = make<Store>(statement->table_, RowExclusiveLock);
      statement->applier_ =
          make<Applier>(*statement->store_, statement->evidence_, setting, Recorder::open(statement->table_, nullptr));
      statement->row_context_ = make_context();
    });
  }
  Assert(!statement->in_row_ && statement->awaiting_ == 0);
  statement->in_row_ = true;
  return *statement;
}

void Statement::set_caller(const Caller& caller) {
  Assert(in_row_);
  caller_ = caller;
  for (const CmdType operation : {CMD_INSERT, CMD_UPDATE, CMD_DELETE}) {
    if (caller.announces.at(operation)) writer().omit_statement_triggers(operation);
  }
}

const Policies* Statement::policies() {
  if (!Policies::apply_to(caller_)) return nullptr;
  if (policies_ == nullptr || !policies_->are_for(caller_))
    policies_ = in_context(context_, [&] { return make<Policies>(table_, caller_); });
  return policies_;
}

void Statement::note_replaced(const StoredVersion& version) {
  if (version.is_own() && version.written_by >= writer().command()) replaced_.push_back(version);
}

void Statement::clear_row() {
  Assert(in_row_ && awaiting_ == 0);
  for (const StoredVersion& version : replaced_)
    in_context(row_context_, [&] { sweep_entries(version, writer().command()); });
  replaced_.clear();
  MemoryContextReset(row_context_);
}

void Statement::end_row() {
  clear_row();
  in_row_ = false;
  if (is_for_one_row()) close();
}

void Statement::await_executor(const AfterRowWork& after_row) {
  Assert(in_row_ && awaiting_ == 0 && setting_ == Writer::Setting::kTrigger);
  in_row_ = false;
  awaiting_ = ++rows_left_to_executor;
  after_row_ = after_row;
}

void Statement::executor_wrote() {
  Statement* last = nullptr;
  for (Statement* statement = innermost; statement != nullptr; statement = statement->outer_) {
    if (statement->awaiting_ > (last != nullptr ? last->awaiting_ : 0)) last = statement;
  }
  if (last == nullptr || !last->is_reachable()) return;
  last->awaiting_ = 0;
  last->in_row_ = true;
  AfterRowWork& after_row = last->after_row_;
  if (after_row.must_conflict) fail_to_serialize();
  after_row.lock.release();
  in_context(last->row_context_, [&] {
    if (after_row.displaced) protect_references(last->table_, *after_row.displaced, after_row.successor);
    if (after_row.closed_copy) last->applier_->perform(after_row.plan, *after_row.closed_copy);
    if (after_row.resumed_copy) last->applier_->perform(after_row.plan, *after_row.resumed_copy);
    if (after_row.plan.history != nullptr) last->applier_->record(after_row.plan);
  });
  last->end_row();
}

void Statement::drop_cancelled_row() {
  if (awaiting_ == 0) return;
  if (after_row_.depends_on_row) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a new version for tracked table \"%s\" was skipped after other versions had made room for it",
                   table_.name),
            errhint("It conflicts in another index than the key's. Leave ON CONFLICT out to see which."));
  }
  after_row_.lock.release();
  awaiting_ = 0;
  replaced_.clear();
  MemoryContextReset(row_context_);
}

void Statement::close() {
  Assert(is_reachable() && awaiting_ == 0);
  evidence_.close();
  if (applier_ != nullptr) applier_->close();
  if (store_ != nullptr) store_->close();
  Statement** link = &innermost;
  for (; *link != this; link = &(*link)->outer_) (*link)->evidence_.forget_outer(evidence_);
  *link = outer_;
  MemoryContextDelete(context_);
}

bool Statement::query_found_unchanged(const StoredVersion& version) const {
  for (const Statement* part = innermost; part != nullptr; part = part->outer_) {
    if (part->unchanged_.contains(version) && part->applier_->writer().command() == applier_->writer().command())
      return true;
  }
  return false;
}

void Statement::require_none(const Table& table, const char* function) {
  for (const Statement* statement = innermost; statement != nullptr; statement = statement->outer_) {
    if (statement->table_.oid != table.oid) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
            errmsg("cannot run %s on table \"%s\" within a statement that writes to it", function, table.name));
  }
}

// A statement is still here only if someone disabled the trigger that ends it. What it held open is already released.
void Statement::at_transaction_end(XactEvent event, void* /*unused*/) {
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) {
    if (innermost == nullptr) return;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("a write to tracked table \"%s\" was left unfinished", innermost->table_.name),
            errhint("Enable or disable zipper's triggers all together."));
  }
  innermost = nullptr;
  last_subtransaction = InvalidSubTransactionId;
}

void Statement::at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId /*parent*/,
                                      void* /*unused*/) {
  if (event == SUBXACT_EVENT_COMMIT_SUB && last_subtransaction >= ended) reset_idle_transaction_memory();
  while (event == SUBXACT_EVENT_ABORT_SUB && innermost != nullptr && innermost->subtransaction_ >= ended) {
    innermost = innermost->outer_;
  }
}

}  // namespace zipper
