#include "store/store.h"

#include "catalog/citus.h"
#include "pg/types.h"
#include "records/origin.h"
#include "store/partitions.h"

namespace zipper {
namespace {

uint64 opened_to_write = 0;

Oid oid_of(const Leaf* leaf) { return RelationGetRelid(leaf->relation()); }

bool partitions_by(Relation relation, const char* column, LOCKMODE lock) {
  if (relation->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return false;
  PartitionKey key = RelationGetPartitionKey(relation);
  const int attribute = get_attnum(RelationGetRelid(relation), column);
  if (std::count(key->partattrs, key->partattrs + key->partnatts, attribute) > 0) return true;

  Vector<Oid> below;
  PartitionDesc partitions = RelationGetPartitionDesc(relation, true);
  for (int index = 0; index < partitions->nparts; ++index) {
    if (!partitions->is_leaf[index]) below.push_back(partitions->oids[index]);
  }
  return std::ranges::any_of(below, [&](Oid oid) {
    Relation partition = table_open(oid, lock);
    const bool found = partitions_by(partition, column, lock);
    table_close(partition, NoLock);
    return found;
  });
}

bool has_other_triggers(Relation relation) {
  // By place, as in find_trigger.
  for (std::size_t place = 0; place < triggers_of(relation->trigdesc).size(); ++place) {
    const Trigger& trigger = triggers_of(relation->trigdesc)[place];
    if (is_enabled(trigger) && !is_zipper_trigger(trigger)) return true;
  }
  return false;
}

// Works on the result relation's own copy of the triggers.
void hide_zipper_triggers(ResultRelInfo* result) {
  TriggerDesc* triggers = result->ri_TrigDesc;
  if (triggers == nullptr) return;
  triggers->trig_insert_before_row = triggers->trig_update_before_row = triggers->trig_delete_before_row = false;
  triggers->trig_insert_after_statement = triggers->trig_update_after_statement = false;
  triggers->trig_delete_after_statement = false;
  for (Trigger& trigger : triggers_of(triggers)) {
    if (is_zipper_trigger(trigger)) trigger.tgenabled = TRIGGER_DISABLED;
    if (!is_enabled(trigger)) continue;
    const int16 type = trigger.tgtype;
    const bool before_row = TRIGGER_FOR_ROW(type) && TRIGGER_FOR_BEFORE(type);
    const bool after_statement = !TRIGGER_FOR_ROW(type) && TRIGGER_FOR_AFTER(type);
    triggers->trig_insert_before_row |= before_row && TRIGGER_FOR_INSERT(type);
    triggers->trig_update_before_row |= before_row && TRIGGER_FOR_UPDATE(type);
    triggers->trig_delete_before_row |= before_row && TRIGGER_FOR_DELETE(type);
    triggers->trig_insert_after_statement |= after_statement && TRIGGER_FOR_INSERT(type);
    triggers->trig_update_after_statement |= after_statement && TRIGGER_FOR_UPDATE(type);
    triggers->trig_delete_after_statement |= after_statement && TRIGGER_FOR_DELETE(type);
  }
}

// Draws a serial column's ids on its table owner's right, as an identity column does on nobody's.
Node* as_identity(Node* expression, const Table& table, int column) {
  const Node* call = strip_implicit_coercions(expression);
  if (!IsA(call, FuncExpr)) return expression;
  const auto* sequence = static_cast<const Const*>(linitial(reinterpret_cast<const FuncExpr*>(call)->args));
  const Oid type = table.attribute(column).atttypid;
  if (!IsA(sequence, Const) || sequence->constisnull || !is_integer_type(type) ||
      pg_class_aclcheck(DatumGetObjectId(sequence->constvalue), relation_owner(table.oid), ACL_USAGE) != ACLCHECK_OK) {
    return expression;
  }
  NextValueExpr* next = makeNode(NextValueExpr);
  next->seqid = DatumGetObjectId(sequence->constvalue);
  next->typeId = type;
  return reinterpret_cast<Node*>(next);
}

}  // namespace

uint64 stores_opened_to_write() { return opened_to_write; }

Store::Store(const Table& table, LOCKMODE lock) : table_(table), lock_(lock), estate_(CreateExecutorState()) {
  require_rows_here(table.oid);
  before_opening_store(table.oid);
  if (lock != AccessShareLock) ++opened_to_write;
  for (const KeyColumn& column : table.key.columns()) {
    if (table.attribute(column.index).attnotnull) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("key column \"%s\" of table \"%s\" is no longer NOT NULL", column.name, table.name),
            errhint("Call zipper_track again."));
  }
  in_context(estate_->es_query_cxt, [&] {
    Relation relation = table_open(table.oid, lock);
    RangeTblEntry* entry = makeNode(RangeTblEntry);
    entry->rtekind = RTE_RELATION;
    entry->relid = table.oid;
    entry->relkind = relation->rd_rel->relkind;
    entry->rellockmode = lock;
    updated_columns_ = compat::set_range_table(estate_, entry);
    estate_->es_snapshot = SnapshotSelf;
    root_ = open_result(relation);
    all_open_ = entry->relkind != RELKIND_PARTITIONED_TABLE;
    if (all_open_) leaves_.push_back(make<Leaf>(table, root_, estate_));
    by_end_ = partitions_by(relation, table.settings.end_column, lock);
  });
}

ResultRelInfo* Store::open_result(Relation relation) const {
  ResultRelInfo* result = makeNode(ResultRelInfo);
  const bool is_heap = relation->rd_rel->relkind == RELKIND_RELATION;
  const bool is_watched = has_other_triggers(relation);
  // InitResultRelInfo copies the triggers, and with them all of the table's settings.
  RelationData without_triggers = *relation;
  without_triggers.trigdesc = nullptr;
  InitResultRelInfo(result, is_heap && !is_watched ? &without_triggers : relation, root_ == nullptr ? 1 : 0, root_, 0);
  result->ri_RelationDesc = relation;
  if (!is_watched) result->ri_TrigDesc = nullptr;
  hide_zipper_triggers(result);
  if (is_heap) ExecOpenIndices(result, false);
  return result;
}

void Store::close() {
  for (Leaf* leaf : leaves_) leaf->close();
  ExecResetTupleTable(estate_->es_tupleTable, false);
  if (routing_ != nullptr) ExecCleanupTupleRouting(routing_statement_, routing_);
  for (const Leaf* leaf : leaves_) {
    ExecCloseIndices(leaf->result());
    if (leaf->result() != root_) table_close(leaf->relation(), NoLock);
  }
  ExecCloseResultRelations(estate_);
  table_close(root_->ri_RelationDesc, NoLock);
  FreeExecutorState(estate_);
}

std::size_t Store::place_of(Oid relation) const {
  return std::ranges::lower_bound(by_oid_, relation, {}, oid_of) - by_oid_.begin();
}

Leaf& Store::leaf(Oid relation) {
  if (!leaves_.empty() && oid_of(leaves_.front()) == relation) return *leaves_.front();
  const std::size_t place = place_of(relation);
  if (place < by_oid_.size() && oid_of(by_oid_[place]) == relation) return *by_oid_[place];
  in_context(estate_->es_query_cxt, [&] {
    ResultRelInfo* result = open_result(table_open(relation, lock_));
    compat::set_root_to_partition_map(result, convert_tuples_by_name(RelationGetDescr(root_->ri_RelationDesc),
                                                                     RelationGetDescr(result->ri_RelationDesc)));
    leaves_.push_back(make<Leaf>(table_, result, estate_));
  });
  by_oid_.insert(place, leaves_.back());
  return *leaves_.back();
}

std::span<Leaf* const> Store::all_leaves() {
  if (!all_open_) {
    for (const ListCell& cell : cells(find_all_inheritors(table_.oid, lock_, nullptr))) {
      if (get_rel_relkind(cell.oid_value) != RELKIND_PARTITIONED_TABLE) leaf(cell.oid_value);
    }
    all_open_ = true;
  }
  return leaves_;
}

void Store::expect_no_other_writer() { alone_at_ = opened_to_write; }

std::span<Leaf* const> Store::leaves_from(Time from) {
  if (!by_end_ || from == kDawn) return all_leaves();
  const bool is_alone = alone_at_ == opened_to_write;
  if (!is_alone || from != listed_from_) {
    listed_.clear();
    for (const Oid heap : partitions_from(table_, root_->ri_RelationDesc, from, lock_)) {
      // Once all are open, one that has been attached since is left out, as all_leaves() leaves it out.
      if (all_open_ && !std::ranges::binary_search(by_oid_, heap, {}, oid_of)) continue;
      Leaf& found = leaf(heap);
      if (is_alone && !found.is_empty) found.is_empty = RelationGetNumberOfBlocks(found.relation()) == 0;
      if (!is_alone || !found.is_empty.value_or(false)) listed_.push_back(&found);
    }
    listed_from_ = from;
  }
  // The caller may ask again while it goes through them.
  const std::span leaves(make_array<Leaf*>(listed_.size()), listed_.size());
  std::ranges::copy(listed_, leaves.begin());
  return leaves;
}

Leaf& Store::route(Row row) {
  if (root_->ri_RelationDesc->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return *leaves_.front();
  Leaf& found = leaf(in_context(estate_->es_query_cxt, [&] {
    // The executor's routing would check a row for the default partition against the bounds of all others.
    const bool is_current = by_end_ && table_.period(row).is_open() && table_.has_own_end(row);
    if (const Oid heap = is_current ? partition_of_current(table_, root_->ri_RelationDesc) : InvalidOid) {
      // Once it is locked, no partition can be attached in its place.
      leaf(heap);
      if (heap == partition_of_current(table_, root_->ri_RelationDesc)) return heap;
    }
    if (routing_ == nullptr) {
      routing_statement_ = makeNode(ModifyTableState);
      routing_statement_->ps.state = estate_;
      routing_statement_->operation = CMD_INSERT;
      routing_statement_->mt_nrels = 1;
      routing_statement_->resultRelInfo = routing_statement_->rootResultRelInfo = root_;
      routing_ = ExecSetupPartitionTupleRouting(estate_, root_->ri_RelationDesc);
      routing_slot_ = ExecInitExtraTupleSlot(estate_, RelationGetDescr(root_->ri_RelationDesc), &TTSOpsVirtual);
    }
    ResetPerTupleExprContext(estate_);
    store_row(routing_slot_, row);
    return RelationGetRelid(
        ExecFindPartition(routing_statement_, root_, routing_, routing_slot_, estate_)->ri_RelationDesc);
  }));
  if (std::exchange(found.is_empty, false) == true) listed_from_ = kDawn;
  return found;
}

Leaf& Store::route_current(Row key) {
  if (!by_end_) return route(key);
  const Row current = table_.copy(key);
  current.set(table_.end_column, table_.calendar.open_end());
  return route(current);
}

NullableDatum Store::default_value(int column) {
  if (table_.shard_id != 0 && table_.columns[column].kind == ColumnKind::kSurrogate)
    return {draw_serial(table_, column), false};
  in_context(estate_->es_query_cxt, [&] {
    if (defaults_ == nullptr) defaults_ = make_array<ExprState*>(table_.width());
    if (defaults_[column] != nullptr) return;
    const FormData_pg_attribute& attribute = table_.attribute(column);
    Node* expression = build_column_default(root_->ri_RelationDesc, column + 1);
    if (expression == nullptr) {
      // Through the cast, so that a domain can refuse the NULL.
      expression =
          coerce_to_target_type(nullptr, reinterpret_cast<Node*>(makeNullConst(UNKNOWNOID, -1, InvalidOid)), UNKNOWNOID,
                                attribute.atttypid, attribute.atttypmod, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
    } else if (table_.columns[column].kind == ColumnKind::kSurrogate) {
      expression = as_identity(expression, table_, column);
    }
    defaults_[column] = ExecPrepareExpr(reinterpret_cast<Expr*>(expression), estate_);
  });
  NullableDatum value{};
  value.value = ExecEvalExpr(defaults_[column], GetPerTupleExprContext(estate_), &value.isnull);
  return value;
}

}  // namespace zipper
