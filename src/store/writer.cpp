#include "store/writer.h"

#include "store/index_tail.h"
#include "store/references.h"

namespace zipper {
namespace {

// As the command that wrote a version: its tuple is deleted, and its new row waits among the blocked ones.
constexpr CommandId kBlocked = InvalidCommandId - 1;

[[noreturn]] void refuse_trigger(const Table& table, const char* deed) {
  ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
          errmsg("a trigger on tracked table \"%s\" %s", table.name, deed),
          errdetail("That would leave a key's history incomplete."));
}

void require_written(TM_Result result, const Table& table) {
  if (result != TM_Ok) refuse_trigger(table, "changed a version that was being written");
}

bool has_generated_columns(const Leaf& leaf) {
  const TupleConstr* constraints = RelationGetDescr(leaf.relation())->constr;
  return constraints != nullptr && constraints->has_generated_stored;
}

// A slot would pin the heap's own descriptor, and each later pin of that, as by the check of a unique index, would
// search through those of the whole batch.
TupleTableSlot* make_batch_slot(const Leaf& leaf, EState* estate) {
  return in_context(estate->es_query_cxt, [&] {
    TupleDesc descriptor = leaf.batch.empty() ? CreateTupleDescCopyConstr(RelationGetDescr(leaf.relation()))
                                              : leaf.batch.front()->tts_tupleDescriptor;
    return ExecAllocTableSlot(&estate->es_tupleTable, descriptor, table_slot_callbacks(leaf.relation()));
  });
}

// Only the stored tuple can tell: the row in memory may be the one that was written.
bool has_toasted_values(StoredVersion version) {
  Relation heap = version.leaf->relation();
  HeapTupleData tuple{};
  tuple.t_self = version.tid;
  Buffer buffer = InvalidBuffer;
  if (!OidIsValid(heap->rd_rel->reltoastrelid) || !heap_fetch(heap, SnapshotAny, &tuple, &buffer, false)) return false;
  const bool is_toasted = HeapTupleHasExternal(&tuple);
  ReleaseBuffer(buffer);
  return is_toasted;
}

}  // namespace

// In a trigger, the statement's own command id makes its scan pass over the rows that are changed here.
Writer::Writer(Store& store, Setting setting)
    : store_(store),
      table_(store.table()),
      estate_(store.estate()),
      setting_(setting),
      command_(GetCurrentCommandId(true)) {
  if (setting == Setting::kTrigger && ActiveSnapshotSet()) command_ = std::min(command_, GetActiveSnapshot()->curcid);
  if (table_.stamp != nullptr) command_ = table_.stamp->command;
  if (setting != Setting::kTrigger) AfterTriggerBeginQuery();
  if (setting == Setting::kBulk) store.expect_no_other_writer();
}

bool Writer::may_reuse(const StoredVersion& current) const {
  const auto is_toasted = [&](const Column& column) {
    return column.length == -1 && column.kind != ColumnKind::kDropped && !current.row.nulls[column.index] &&
           VARATT_IS_EXTERNAL(DatumGetPointer(current.row.values[column.index]));
  };
  return setting_ != Setting::kTrigger && !is_watched(*current.leaf) &&
         std::ranges::none_of(table_.columns, is_toasted);
}

// The executor keeps what it prepares in the context that it is called in.
template <typename Work>
auto Writer::execute(Work&& work) {
  ResetPerTupleExprContext(estate_);
  return in_context(estate_->es_query_cxt, work);
}

void Writer::finish() {
  Assert(setting_ == Setting::kBulk || waiting_rows_ == 0);
  if (setting_ == Setting::kBulk) {
    flush();
    postponed_.run();
  }
  for (const CmdType operation : {CMD_DELETE, CMD_UPDATE, CMD_INSERT}) {
    const Statement& statement = statements_[operation];
    if (statement.begun && !statement.is_callers) execute([&] { queue_statement_triggers(operation); });
  }
  if (setting_ == Setting::kTrigger) return;
  execute([&] { AfterTriggerEndQuery(estate_); });
  CommandCounterIncrement();
}

// Statement triggers fire once for each kind of write that really happens.
TransitionCaptureState* Writer::begin(CmdType operation) {
  Statement& statement = statements_[operation];
  ResultRelInfo* root = store_.root();
  if (statement.begun || root->ri_TrigDesc == nullptr) return statement.transitions;
  statement.begun = true;
  execute([&] {
    if (operation == CMD_INSERT) ExecBSInsertTriggers(estate_, root);
    if (operation == CMD_UPDATE) ExecBSUpdateTriggers(estate_, root);
    if (operation == CMD_DELETE) ExecBSDeleteTriggers(estate_, root);
    statement.transitions = MakeTransitionCaptureState(root->ri_TrigDesc, table_.oid, operation);
  });
  return statement.transitions;
}

void Writer::queue_statement_triggers(CmdType operation) {
  TransitionCaptureState* transitions = statements_[operation].transitions;
  if (operation == CMD_INSERT) ExecASInsertTriggers(estate_, store_.root(), transitions);
  if (operation == CMD_UPDATE) ExecASUpdateTriggers(estate_, store_.root(), transitions);
  if (operation == CMD_DELETE) ExecASDeleteTriggers(estate_, store_.root(), transitions);
}

// A command cannot change a row that it wrote itself. The same holds for the chunks of a row's TOASTed values, and
// those are written and deleted under the transaction's current command, whichever the row's own is.
CommandId Writer::command_for(StoredVersion version) const {
  Assert(ItemPointerIsValid(&version.tid));
  if (version.is_own() && has_toasted_values(version)) CommandCounterIncrement();
  if (!version.is_own() || version.written_by < command_) return command_;
  if (version.written_by >= GetCurrentCommandId(true)) CommandCounterIncrement();
  return GetCurrentCommandId(true);
}

void Writer::check(Leaf& leaf, TupleTableSlot* slot) {
  // A message about a failing row shows updated columns even to those who may not read them.
  store_.set_updated_columns(nullptr);
  if (has_generated_columns(leaf)) ExecComputeStoredGenerated(leaf.result(), estate_, slot, CMD_INSERT);
  if (RelationGetDescr(leaf.relation())->constr != nullptr) ExecConstraints(leaf.result(), slot, estate_);
  if (leaf.result() == store_.root() && leaf.relation()->rd_rel->relispartition) {
    ExecPartitionCheck(leaf.result(), slot, estate_, true);
  }
}

bool Writer::has_before_insert_triggers() {
  return std::ranges::any_of(store_.all_leaves(), [](const Leaf* leaf) {
    return leaf->result()->ri_TrigDesc != nullptr && leaf->result()->ri_TrigDesc->trig_insert_before_row;
  });
}

bool Writer::is_watched() {
  return std::ranges::any_of(store_.all_leaves(), [&](const Leaf* leaf) { return is_watched(*leaf); });
}

Row Writer::run_before_triggers(Row row) {
  Leaf& leaf = store_.route(row);
  if (leaf.result()->ri_TrigDesc == nullptr || !leaf.result()->ri_TrigDesc->trig_insert_before_row) return row;
  begin(CMD_INSERT);
  TupleTableSlot* slot = leaf.write_slot();
  leaf.fill(slot, row);
  if (!execute([&] { return ExecBRInsertTriggers(estate_, leaf.result(), slot); })) {
    refuse_trigger(table_, "cancelled a row");
  }
  return table_.clone(leaf.read(slot));
}

Row Writer::with_generated(Row row) {
  if (table_.descriptor->constr == nullptr || !table_.descriptor->constr->has_generated_stored) return row;
  Leaf& leaf = store_.route(row);
  leaf.fill(leaf.write_slot(), row);
  execute([&] { ExecComputeStoredGenerated(leaf.result(), estate_, leaf.write_slot(), CMD_INSERT); });
  return table_.clone(leaf.read(leaf.write_slot()));
}

List* Writer::place(Leaf& leaf, TupleTableSlot* slot, CommandId command) {
  table_tuple_insert(leaf.relation(), slot, command, 0, nullptr);
  return index(leaf, slot);
}

List* Writer::index(Leaf& leaf, TupleTableSlot* slot) {
  List* recheck = compat::insert_index_entries(leaf.result(), slot, estate_, setting_ == Setting::kBulk);
  postponed_.add(*leaf.result(), slot->tts_tid, recheck);
  return recheck;
}

void Writer::insert(Row row) {
  Assert(table_.key.null_column(row) == nullptr);
  Leaf& leaf = store_.route(row);
  if (setting_ == Setting::kBulk && !is_watched(leaf)) return enqueue(leaf, row);
  TransitionCaptureState* transitions = begin(CMD_INSERT);
  TupleTableSlot* slot = leaf.write_slot();
  leaf.fill(slot, row);
  execute([&] { check(leaf, slot); });
  if (holds_back(leaf, slot, row, nullptr)) return;
  execute([&] {
    List* recheck = place(leaf, slot, command_);
    ExecARInsertTriggers(estate_, leaf.result(), slot, recheck, transitions);
    list_free(recheck);
  });
}

bool Writer::holds_back(Leaf& leaf, TupleTableSlot* slot, Row row, const StoredVersion* old) {
  if (setting_ != Setting::kBulk || !blocked_.is_blocked(leaf, slot, old)) return false;
  blocked_.add(row, old);
  return true;
}

// The users' triggers see the insert or the update that it was.
void Writer::write_blocked(Row row, const StoredVersion* old) {
  Leaf& leaf = store_.route(row);
  TupleTableSlot* slot = leaf.write_slot();
  leaf.fill(slot, row);
  List* recheck = execute([&] {
    check(leaf, slot);
    return place(leaf, slot, command_);
  });
  if (old != nullptr) return after_update(*old, row, leaf, recheck);
  execute([&] { ExecARInsertTriggers(estate_, leaf.result(), slot, recheck, statements_[CMD_INSERT].transitions); });
  list_free(recheck);
}

void Writer::enqueue(Leaf& leaf, Row row) {
  Assert(setting_ == Setting::kBulk && leaf.waiting <= leaf.batch.size());
  if (leaf.waiting == leaf.batch.size()) leaf.batch.push_back(make_batch_slot(leaf, estate_));
  TupleTableSlot* slot = leaf.batch[leaf.waiting];
  leaf.fill(slot, row);
  execute([&] { check(leaf, slot); });
  if (holds_back(leaf, slot, row, nullptr)) return;
  ++leaf.waiting;
  waiting_bytes_ += ExecFetchSlotHeapTuple(slot, true, nullptr)->t_len;
  if (++waiting_rows_ < kBatchRows && waiting_bytes_ < kBatchBytes) return;
  is_large_ = true;
  flush_batches();
}

void Writer::flush() {
  flush_batches();
  blocked_.release([&](Row row, const StoredVersion* old) { write_blocked(row, old); });
}

void Writer::flush_batches() {
  for (Leaf* each : store_.open_leaves()) flush(*each);
  waiting_rows_ = waiting_bytes_ = 0;
}

void Writer::flush(Leaf& leaf) {
  if (leaf.waiting == 0) return;
  const std::span rows(leaf.batch.data(), leaf.waiting);
  insert_checked(leaf, rows, [](TupleTableSlot* /*slot*/) {});
  for (TupleTableSlot* slot : rows) ExecClearTuple(slot);
  leaf.waiting = 0;
}

void Writer::insert_checked(Leaf& leaf, std::span<TupleTableSlot*> rows, Callback<TupleTableSlot*> announce) {
  Assert(!is_watched(leaf));
  is_large_ = is_large_ || rows.size() >= kBatchRows;
  execute([&] {
    in_context(GetPerTupleMemoryContext(estate_), [&] { leaf.insert(rows, command_, is_large_); });
    index_rows(*leaf.result(), rows, [&](TupleTableSlot* slot) {
      announce(slot);
      execute([&] { list_free(index(leaf, slot)); });
    });
  });
}

// For UPDATE OF triggers.
void Writer::note_updated_columns(const StoredVersion& version, Row row) {
  if (!is_watched(*version.leaf)) return;
  Bitmapset* columns = nullptr;
  for (const Column& column : table_.columns) {
    if (column.kind == ColumnKind::kDropped || column.identical(version.row, row)) continue;
    columns = bms_add_member(columns, column.index + 1 - FirstLowInvalidHeapAttributeNumber);
  }
  store_.set_updated_columns(columns);
}

Row Writer::before_update(StoredVersion version, Row row) {
  Leaf& leaf = *version.leaf;
  if (leaf.result()->ri_TrigDesc == nullptr || !leaf.result()->ri_TrigDesc->trig_update_before_row) return row;
  TupleTableSlot* slot = leaf.write_slot();
  leaf.fill(slot, row);
  if (!execute([&] { return compat::before_update_triggers(estate_, leaf.result(), &version.tid, slot); })) {
    refuse_trigger(table_, "cancelled a change to a version");
  }
  const Row result = table_.clone(leaf.read(slot));
  for (const Column& column : table_.columns) {
    if ((column.kind == ColumnKind::kKey || column.kind == ColumnKind::kPeriod) && !column.identical(row, result)) {
      refuse_trigger(table_, "changed a version's key, period or flag");
    }
  }
  return result;
}

void Writer::update(StoredVersion& version, Row row) {
  Assert(table_.key.equal(version.row, row));
  Leaf& from = *version.leaf;
  if (version.written_by == kBlocked) {
    blocked_.withdraw(version);
    blocked_.add(row, &version);
    version = {row, table_.period(row), &from, version.tid, kBlocked};
    return;
  }
  if (has_generated_columns(from) && is_watched(from)) {
    // PostgreSQL 15 would otherwise prepare, for good, only those that depend on this update's columns.
    from.fill(from.write_slot(), row);
    execute([&] { ExecComputeStoredGenerated(from.result(), estate_, from.write_slot(), CMD_INSERT); });
  }
  note_updated_columns(version, row);
  begin(CMD_UPDATE);
  const CommandId command = estate_->es_output_cid = command_for(version);
  row = before_update(version, row);

  const Period period = table_.period(row);
  Leaf& to = store_.is_partitioned_by_end() ? store_.route(row) : from;
  TupleTableSlot* slot = to.write_slot();
  to.fill(slot, row);
  execute([&] { check(to, slot); });
  if (holds_back(to, slot, row, &version)) {
    execute([&] { delete_row(version, command, true); });
    version = {row, period, &from, version.tid, kBlocked};
    return;
  }
  List* recheck = NIL;
  execute([&] {
    if (&to != &from) {
      // A statement that waits for the row fails on the mark of a move. Where there can be one, write/races.h leads it
      // to the key's current version instead.
      delete_row(version, command, setting_ != Setting::kTrigger);
      recheck = place(to, slot, command);
    } else {
      CheckCmdReplicaIdentity(to.relation(), CMD_UPDATE);
      require_written(
          compat::update_row(to.result(), &version.tid, slot, command, estate_, setting_ == Setting::kBulk, &recheck),
          table_);
      postponed_.add(*to.result(), slot->tts_tid, recheck);
    }
  });
  after_update(version, row, to, recheck);
  version = {row, period, &to, slot->tts_tid, command};
}

// The new row is in the write slot of `to`.
void Writer::after_update(StoredVersion version, Row row, Leaf& to, List* recheck) {
  Leaf& from = *version.leaf;
  if (!is_watched(from) && !is_watched(to)) return;
  TupleTableSlot* slot = to.write_slot();
  TransitionCaptureState* transitions = statements_[CMD_UPDATE].transitions;
  note_updated_columns(version, row);
  execute([&] {
    if (&to == &from) {
      ExecARUpdateTriggers(estate_, to.result(), nullptr, nullptr, &version.tid, nullptr, slot, recheck, transitions,
                           false);
      return;
    }
    // As for any row that changes partition: row triggers see a delete and an insert, the statement an update.
    if (transitions != nullptr && transitions->tcs_update_old_table) {
      ExecARUpdateTriggers(estate_, from.result(), nullptr, nullptr, &version.tid, nullptr, nullptr, NIL, transitions,
                           false);
    }
    if (transitions != nullptr && transitions->tcs_update_new_table) {
      ExecARUpdateTriggers(estate_, to.result(), nullptr, nullptr, nullptr, nullptr, slot, NIL, transitions, false);
    }
    ExecARDeleteTriggers(estate_, from.result(), &version.tid, nullptr, nullptr, false);
    ExecARInsertTriggers(estate_, to.result(), slot, recheck, nullptr);
  });
  store_.set_updated_columns(nullptr);
  list_free(recheck);
}

void Writer::delete_row(StoredVersion version, CommandId command, bool moved) {
  Relation relation = version.leaf->relation();
  CheckCmdReplicaIdentity(relation, CMD_DELETE);
  TM_FailureData failure;
  require_written(
      table_tuple_delete(relation, &version.tid, command, estate_->es_snapshot, InvalidSnapshot, true, &failure, moved),
      table_);
}

void Writer::lift(const StoredVersion& version) {
  // NO ACTION is judged when the statement ends, and the row is back by then.
  Vector<Trigger*> actions;
  Vector<char> states;
  for (Trigger& trigger : triggers_of(version.leaf->result()->ri_TrigDesc)) {
    if (RI_FKey_trigger_type(trigger.tgfoid) != RI_TRIGGER_PK || trigger.tgfoid == F_RI_FKEY_NOACTION_DEL) continue;
    actions.push_back(&trigger);
    states.push_back(std::exchange(trigger.tgenabled, TRIGGER_DISABLED));
  }
  fire_and_delete(version);
  for (std::size_t index = 0; index < actions.size(); ++index) actions[index]->tgenabled = states[index];
}

void Writer::remove(const StoredVersion& version) {
  fire_and_delete(version);
  protect_references(table_, version);
}

void Writer::fire_and_delete(const StoredVersion& version) {
  Assert(version.written_by != kBlocked);
  TransitionCaptureState* transitions = begin(CMD_DELETE);
  const CommandId command = estate_->es_output_cid = command_for(version);
  ResultRelInfo* result = version.leaf->result();
  ItemPointerData tid = version.tid;
  execute([&] {
    if (result->ri_TrigDesc != nullptr && result->ri_TrigDesc->trig_delete_before_row &&
        !compat::before_delete_triggers(estate_, result, &tid)) {
      refuse_trigger(table_, "cancelled the removal of a version");
    }
    delete_row(version, command, false);
    ExecARDeleteTriggers(estate_, result, &tid, nullptr, transitions, false);
  });
}

}  // namespace zipper
