#include "write/appender.h"

#include "catalog/rights.h"
#include "store/index_tail.h"
#include "write/executor_row.h"

extern "C" {
#include <commands/copyfrom_internal.h>
#include <foreign/fdwapi.h>
}

namespace zipper {
namespace {

constexpr int64 kRowsBetweenAttempts = 1000;
// A batch ends only with a key, unless that key makes it this many times too large.
constexpr std::size_t kOverflow = 4;
constexpr std::size_t kBuckets = 4096;

// A plan knows the users' functions that it calls only by the hashes of their OIDs.
bool calls_volatile_function(const PlannedStmt& plan) {
  Vector<uint32> called;
  for (const ListCell& cell : cells(plan.invalItems)) {
    const auto& item = *static_cast<const PlanInvalItem*>(cell.ptr_value);
    if (item.cacheId == PROCOID) called.push_back(item.hashValue);
  }
  if (called.empty()) return false;
  Relation functions = table_open(ProcedureRelationId, AccessShareLock);
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE, ObjectIdGetDatum(FirstUnpinnedObjectId));
  SysScanDesc scan = systable_beginscan(functions, ProcedureOidIndexId, true, nullptr, 1, &key);
  bool calls = false;
  for (HeapTuple tuple = nullptr; !calls && (tuple = systable_getnext(scan)) != nullptr;) {
    const FormData_pg_proc& function = *reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
    calls = function.provolatile == PROVOLATILE_VOLATILE &&
            std::ranges::count(called, GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function.oid))) > 0;
  }
  systable_endscan(scan);
  table_close(functions, AccessShareLock);
  return calls;
}

bool has_volatile_check(Relation heap) {
  const TupleConstr* constraints = RelationGetDescr(heap)->constr;
  return constraints != nullptr &&
         std::ranges::any_of(std::span(constraints->check, constraints->num_check), [](const ConstrCheck& check) {
           return contain_volatile_functions(static_cast<Node*>(stringToNode(check.ccbin)));
         });
}

// nullptr unless a COPY into the heap is reading a row.
CopyFromState running_copy(Relation heap) {
  const ErrorContextCallback* context = error_context_stack;
  if (context == nullptr || context->callback != CopyFromErrorCallback) return nullptr;
  auto* copy = static_cast<CopyFromState>(context->arg);
  return copy->rel == heap ? copy : nullptr;
}

// Whether nothing in the statement could tell that its rows are written late.
bool is_plain_statement(const Caller& caller, const CopyFromStateData* copy) {
  if (caller.result == nullptr || caller.result->ri_WithCheckOptions != NIL || InNoForceRLSOperation()) return false;
  const PlannedStmt* plan = caller.estate->es_plannedstmt;
  if (plan == nullptr) {
    return copy != nullptr && !copy->opts.freeze && !copy->volatile_defexprs &&
           !contain_volatile_functions(copy->whereClause);
  }
  return caller.operation == CMD_INSERT && caller.on_conflict == ONCONFLICT_NONE && !plan->hasReturning &&
         !plan->hasModifyingCTE && !calls_volatile_function(*plan);
}

bool is_plain_table(const Table& table, Relation heap) {
  return RelationGetRelid(heap) == table.oid && !heap->rd_rel->relispartition && Applier::can_append(table) &&
         !table.has_horizon() && !has_volatile_check(heap);
}

// Whether set_period() would leave the row as it is.
bool says_period(const Table& table, Row row, Period period) {
  const int flag = table.current_column;
  return !row.nulls[table.start_column] && table.has_own_end(row) &&
         (flag == kNoColumn ||
          (!row.nulls[flag] && table.columns[flag].identical(row.values[flag], BoolGetDatum(period.is_open()))));
}

// Whether a row is stored as it is given, and leaves this other version of its key alone. A current one is an
// observation, which would end at a later version, join an equal neighbour, and overwrite the past.
bool keeps_apart(const Table& table, Row row, Period period, bool dated, Row other) {
  const Period taken = table.period(other);
  if (!dated || period.overlaps(taken)) return false;
  return !period.is_open() ||
         (table.overwritten.empty() && (period.start > taken.end || !same_values(table.compared, other, row)));
}

// It grows when another transaction ends, and when a function that this statement calls begins to write.
uint64 count_other_writers() { return GetLatestSnapshot()->snapXactCompletionCount + stores_opened_to_write(); }

}  // namespace

bool Appender::prepare(Leaf& leaf) {
  const Table& table = statement_.table();
  const Caller& caller = statement_.caller();
  copy_ = caller.estate->es_plannedstmt == nullptr ? running_copy(leaf.relation()) : nullptr;
  // SERIALIZABLE needs the predicate locks of the look-ups.
  if (!is_plain_table(table, leaf.relation()) || !is_plain_statement(caller, copy_) ||
      statement_.writer().is_watched() || statement_.policies() != nullptr || IsolationIsSerializable() ||
      may_be_restore(table.oid)) {
    return false;
  }
  leaf_ = &leaf;
  may_close_ = may_rewrite_past(table, leaf);
  row_ = make_row(table.width());
  last_ = make_row(table.width());
  buckets_ = {make_array<uint16>(kBuckets), kBuckets};
  return true;
}

bool Appender::may_begin() {
  const Table& table = statement_.table();
  const int order = compare_with_last_key(leaf_->version_index(), table.key, row_);
  // The next row may be the first of another key.
  if (order == 0) return false;
  ascends_ = order > 0;
  // A look-up does not see the versions that ended before the row, which matter to these.
  const bool needs_past = IsolationUsesXactSnapshot() || !table.overwritten.empty();
  if ((!ascends_ && needs_past) || !ConditionalLockRelation(leaf_->relation(), ShareRowExclusiveLock)) {
    pause_ = kRowsBetweenAttempts;
    return false;
  }
  UnlockRelation(leaf_->relation(), ShareRowExclusiveLock);
  other_writers_ = count_other_writers();
  statement_.evidence().refresh();
  if (!ascends_) std::ranges::fill(buckets_, 0);
  return true;
}

uint16& Appender::bucket_of(Row key) const { return buckets_[statement_.table().key.hash(key) % kBuckets]; }

bool Appender::fits_waiting(Period period, bool dated, bool is_same_key) {
  const Table& table = statement_.table();
  if (ascends_)
    return !is_same_key || (period.start >= table.period(last_).end && keeps_apart(table, row_, period, dated, last_));
  // Going through a long history would take longer than the usual way.
  int64 left = kFirstRows;
  for (uint16 place = bucket_of(row_); place != 0; place = waiting_[place - 1].before) {
    const Row other = row_of(place - 1, last_);
    if (--left == 0 || (table.key.equal(row_, other) && !keeps_apart(table, row_, period, dated, other))) return false;
  }
  return true;
}

// Other writers wait for a key's newest version. So the row must become that, or this transaction hold the key already.
bool Appender::fits_stored(Row row, Period period, bool dated) {
  const Table& table = statement_.table();
  const auto next = [&] {
    if (!leaf_->next(ForwardScanDirection)) return std::optional<StoredVersion>();
    const StoredVersion version = take_version(table, *leaf_, leaf_->read_slot());
    ExecClearTuple(leaf_->read_slot());
    return std::optional(version);
  };
  leaf_->seek_ends(row, period.start + (dated ? 0 : -table.calendar.step()), kNever, SnapshotSelf);
  std::optional<StoredVersion> version = next();
  if (version && version->period.end <= period.start) {
    if (!keeps_apart(table, row, period, dated, version->row)) return false;
    version = next();
  }
  if (!version && table.calendar.open_end().isnull) {
    leaf_->seek(row, true, SnapshotSelf);
    version = next();
  }
  return !version || (version->is_own() && version->period.start >= period.end && table.has_own_end(version->row));
}

bool Appender::fits_records(Row row, Period period, bool dated) {
  const Calendar& calendar = statement_.table().calendar;
  Evidence& evidence = statement_.evidence();
  if (!dated) return evidence.has_nothing_after(row, period.start + -calendar.step());
  evidence.require_unpruned(period.start);
  return !period.is_open() || evidence.has_nothing_after(row, period.start);
}

// The table has no other writer now, but one may have come and gone.
bool Appender::still_fit() {
  const Table& table = statement_.table();
  if (ascends_) return compare_with_last_key(leaf_->version_index(), table.key, row_of(0, last_)) > 0;
  if (other_writers_ == count_other_writers()) return true;
  statement_.evidence().refresh();
  for (std::size_t place = 0; place < waiting_.size(); ++place) {
    const Row row = row_of(place, last_);
    const bool dated = waiting_[place].dated;
    if (!fits_stored(row, table.period(row), dated) || !fits_records(row, table.period(row), dated)) return false;
  }
  return true;
}

HeapTuple Appender::take(Leaf& leaf, HeapTuple tuple) {
  if (pause_ > 0) {
    --pause_;
    return nullptr;
  }
  if (leaf_ == nullptr && !in_context(context_, [&] { return prepare(leaf); })) {
    pause_ = PG_INT64_MAX;
    return nullptr;
  }
  const Table& table = statement_.table();
  leaf.deform(tuple->t_data, row_);
  Period period = table.period(row_);
  const bool dated = !row_.nulls[table.start_column] || !period.is_open();
  if (!dated) period.start = table.calendar.clock();

  const bool is_valid = table.key.null_column(row_) == nullptr && !period.is_empty() &&
                        (period.is_open() || may_close_) &&
                        (period.is_open() ? period.start : period.end) <= table.calendar.latest_writable();
  const int order =
      is_valid && ascends_ && !waiting_.empty() ? compare_keys(leaf.version_index(), table.key, row_, last_) : 1;
  const std::size_t parts = order > 0 ? 1 : kOverflow;
  if (order < 0 || waiting_.size() >= parts * kBatchRows || bytes_ >= parts * kBatchBytes) flush();
  // No row may wait during the pause that follows a batch which went row by row: later rows would overtake it.
  if (pause_ > 0 || (is_valid && waiting_.empty() && !may_begin())) return nullptr;
  if (!is_valid || !fits_waiting(period, dated, order == 0 && !waiting_.empty()) ||
      (!ascends_ && !fits_stored(row_, period, dated)) || !fits_records(row_, period, dated)) {
    if (std::ssize(waiting_) < kFirstRows) pause_ = kFirstRows;
    flush();
    return nullptr;
  }

  const uint16 before = ascends_ ? 0 : std::exchange(bucket_of(row_), waiting_.size() + 1);
  waiting_.push_back({dated, copy_ != nullptr ? copy_->cur_lineno : 0, before});
  static FdwRoutine hand_over{};
  hand_over.ExecForeignInsert = receive;
  statement_.caller().result->ri_FdwRoutine = &hand_over;
  statement_.caller().result->ri_FdwState = this;
  if (says_period(table, row_, period)) return tuple;
  table.set_period(row_, period);
  return leaf.form(row_);
}

// The executor has computed the generated columns, and leaves the constraints to a foreign table.
TupleTableSlot* Appender::receive(EState* estate, ResultRelInfo* result, TupleTableSlot* slot,
                                  TupleTableSlot* /*planned*/) {
  result->ri_FdwRoutine = nullptr;
  Appender& self = *static_cast<Appender*>(std::exchange(result->ri_FdwState, nullptr));
  if (RelationGetDescr(result->ri_RelationDesc)->constr != nullptr) ExecConstraints(result, slot, estate);
  const std::size_t row = self.waiting_.size() - 1;
  if (row == self.slots_.size()) self.slots_.push_back(self.leaf_->make_slot());
  ExecCopySlot(self.slots_[row], slot);
  self.slots_[row]->tts_tableOid = RelationGetRelid(result->ri_RelationDesc);
  HeapTuple tuple = ExecFetchSlotHeapTuple(self.slots_[row], false, nullptr);
  self.bytes_ += tuple->t_len;
  self.leaf_->deform(tuple->t_data, self.last_);
  return slot;
}

Row Appender::row_of(std::size_t row, Row into) const {
  leaf_->deform(ExecFetchSlotHeapTuple(slots_[row], false, nullptr)->t_data, into);
  return into;
}

// An error then names the row's own line.
void Appender::point_at(std::size_t row) const {
  if (copy_ != nullptr) copy_->cur_lineno = waiting_[row].line;
}

bool Appender::write_together() {
  Relation heap = leaf_->relation();
  if (!ConditionalLockRelation(heap, ShareRowExclusiveLock)) return false;
  const bool fit = still_fit();
  if (fit) {
    std::size_t next = 0;
    statement_.writer().insert_checked(*leaf_, {slots_.data(), waiting_.size()}, [&](TupleTableSlot* slot) {
      while (slots_[next] != slot) ++next;
      point_at(next);
    });
  }
  UnlockRelation(heap, ShareRowExclusiveLock);
  for (std::size_t row = 0; fit && row < waiting_.size(); ++row)
    statement_.applier().record_appended(row_of(row, last_), waiting_[row].dated);
  return fit;
}

void Appender::write_singly() {
  const Table& table = statement_.table();
  const Caller caller = statement_.caller();
  Caller absent = caller;
  absent.writes_row = false;
  statement_.set_caller(absent);
  for (std::size_t place = 0; place < waiting_.size(); ++place) {
    point_at(place);
    const Row row = row_of(place, make_row(table.width()));
    if (!waiting_[place].dated) row.set(table.start_column, {0, true});
    insert_row(statement_, *leaf_, row);
    statement_.clear_row();
  }
  statement_.set_caller(caller);
}

void Appender::flush() {
  if (waiting_.empty()) return;
  const uint64 line = copy_ != nullptr ? copy_->cur_lineno : 0;
  const bool shows_line = copy_ != nullptr && std::exchange(copy_->line_buf_valid, false);
  // At its end, a COPY no longer adds its line to errors.
  ErrorContextCallback context{error_context_stack, CopyFromErrorCallback, copy_};
  if (copy_ != nullptr && running_copy(leaf_->relation()) == nullptr) error_context_stack = &context;
  in_context(statement_.row_context(), [&] {
    if (write_together()) return;
    write_singly();
    pause_ = kRowsBetweenAttempts;
  });
  error_context_stack = context.previous;
  if (copy_ != nullptr) std::tie(copy_->cur_lineno, copy_->line_buf_valid) = std::pair{line, shows_line};
  for (std::size_t row = 0; row < waiting_.size(); ++row) ExecClearTuple(slots_[row]);
  waiting_.clear();
  bytes_ = 0;
}

}  // namespace zipper
