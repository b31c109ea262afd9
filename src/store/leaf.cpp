#include "store/leaf.h"

extern "C" {
#include <storage/smgr.h>
}

namespace zipper {

Leaf::Leaf(const Table& table, ResultRelInfo* result, EState* estate)
    : table_(table), result_(result), estate_(estate) {
  if (relation()->rd_tableam != GetHeapamTableAmRoutine()) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("\"%s\" cannot hold versions, as it is not a heap table", RelationGetRelationName(relation())));
  }
  TupleDesc descriptor = RelationGetDescr(relation());
  const bool is_root = RelationGetRelid(relation()) == table.oid;
  fields_ = {make_array<Field>(descriptor->natts), static_cast<std::size_t>(descriptor->natts)};
  for (int place = 0; place < descriptor->natts; ++place) {
    const FormData_pg_attribute* attribute = TupleDescAttr(descriptor, place);
    int column = kNoColumn;
    if (!attribute->attisdropped) column = is_root ? place : find_column(table.descriptor, NameStr(attribute->attname));
    fields_[place] = Field::of(*attribute, column);
  }
  plan_outline();
}

// The period columns mostly come last. Reading them from the tuple's end spares walking over all others.
void Leaf::plan_outline() {
  tail_place_ = fields_.size();
  for (Field field : fields_) {
    const ColumnKind kind = field.column == kNoColumn ? ColumnKind::kDropped : table_.columns[field.column].kind;
    if (kind == ColumnKind::kKey) key_places_ = outline_.size() + 1;
    if (kind == ColumnKind::kPeriod) tail_place_ = std::min(tail_place_, outline_.size());
    if (kind != ColumnKind::kKey && kind != ColumnKind::kPeriod) field.column = kNoColumn;
    outline_.push_back(field);
  }
  int length = 0;
  for (const Field field : std::span<const Field>(outline_).subspan(tail_place_)) {
    if (field.length < 0 || field.alignment > outline_[tail_place_].alignment) return tail_.clear();
    length = static_cast<int>(TYPEALIGN(field.alignment, length));
    if (field.column != kNoColumn) tail_.push_back({field, -length});
    length += field.length;
  }
  for (TailField& each : tail_) each.distance += length;
}

bool Leaf::has_null_in_tail(HeapTupleHeader tuple) const {
  for (std::size_t place = tail_place_; place < fields_.size(); ++place) {
    if (att_isnull(place, tuple->t_bits)) return true;
  }
  return false;
}

void Leaf::close() {
  if (scan_ != nullptr) index_endscan(scan_);
}

Row Leaf::read(TupleTableSlot* slot) const {
  const Row stored = row_of(slot);
  const Row row = make_row(table_.width());
  for (int place = 0; place < std::ssize(fields_); ++place) {
    if (fields_[place].column != kNoColumn) row.set(fields_[place].column, stored.get(place));
  }
  return row;
}

void Leaf::fill(TupleTableSlot* slot, Row row) const {
  ExecClearTuple(slot);
  const Row stored{slot->tts_values, slot->tts_isnull};
  for (int place = 0; place < std::ssize(fields_); ++place) {
    const int column = fields_[place].column;
    stored.set(place, column == kNoColumn ? NullableDatum{0, true} : row.get(column));
  }
  ExecStoreVirtualTuple(slot);
  slot->tts_tableOid = RelationGetRelid(relation());
}

HeapTuple Leaf::form(Row row) {
  TupleTableSlot* slot = write_slot();
  fill(slot, row);
  return heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
}

TupleTableSlot* Leaf::make_slot() const {
  return in_context(estate_->es_query_cxt, [&] { return table_slot_create(relation(), &estate_->es_tupleTable); });
}

TupleTableSlot* Leaf::read_slot() { return read_slot_ != nullptr ? read_slot_ : read_slot_ = make_slot(); }

TupleTableSlot* Leaf::write_slot() { return write_slot_ != nullptr ? write_slot_ : write_slot_ = make_slot(); }

// A load that brings whole histories would otherwise leave a current version on every page, and a job on the present
// would have to read them all, even through the end index.
void Leaf::insert(std::span<TupleTableSlot*> rows, CommandId command, bool apart) {
  const auto add = [&](std::span<TupleTableSlot*> some) {
    if (!some.empty()) table_multi_insert(relation(), some.data(), static_cast<int>(some.size()), command, 0, nullptr);
  };
  if (!apart) return add(rows);
  Vector<TupleTableSlot*> closed;
  Vector<TupleTableSlot*> current;
  const Row row = make_row(table_.width());
  for (TupleTableSlot* slot : rows) {
    deform_period(*ExecFetchSlotHeapTuple(slot, false, nullptr), row);
    (table_.period(row).is_open() ? current : closed).push_back(slot);
  }
  add(closed);
  const BlockNumber page_of_closed = RelationGetTargetBlock(relation());
  if (BlockNumberIsValid(page_of_current_)) RelationSetTargetBlock(relation(), page_of_current_);
  add(current);
  page_of_current_ = RelationGetTargetBlock(relation());
  RelationSetTargetBlock(relation(), page_of_closed);
}

Relation Leaf::version_index() {
  if (index_ != nullptr) return index_;
  const std::span indexes(result_->ri_IndexRelationDescs, result_->ri_NumIndices);
  const auto found =
      std::ranges::find_if(indexes, [&](Relation index) { return is_version_index(table_, relation(), index); });
  if (found == indexes.end()) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" has lost the unique index that zipper needs", RelationGetRelationName(relation())),
            errhint("Call zipper_track again to make it."));
  }
  return index_ = *found;
}

void Leaf::begin_seeking(Snapshot snapshot) {
  Relation index = version_index();
  const int columns = IndexRelationGetNumberOfKeyAttributes(index);
  // With room for a second condition on the end.
  scan_keys_ = static_cast<ScanKey>(repalloc(equality_keys(index), (columns + 1) * sizeof(ScanKeyData)));
  const NullableDatum open_end = table_.calendar.open_end();
  is_open_ = scan_keys_[columns - 1];
  is_open_.sk_argument = open_end.value;
  if (open_end.isnull) is_open_.sk_flags = SK_ISNULL | SK_SEARCHNULL;
  scan_ = compat::begin_index_scan(relation(), index, snapshot, columns + 1);
}

void Leaf::rescan(Row key, std::initializer_list<ScanKeyData> on_end, Snapshot snapshot) {
  int count = 0;
  for (const KeyColumn& column : table_.key.columns()) scan_keys_[count++].sk_argument = key.values[column.index];
  for (const ScanKeyData& condition : on_end) scan_keys_[count++] = condition;
  // The scan has room for all keys, and may be restarted with fewer.
  scan_->numberOfKeys = count;
  scan_->xs_snapshot = snapshot;
  in_context(estate_->es_query_cxt, [&] { index_rescan(scan_, scan_keys_, count, nullptr, 0); });
}

void Leaf::seek(Row key, bool only_current, Snapshot snapshot) {
  if (scan_ == nullptr) in_context(estate_->es_query_cxt, [&] { begin_seeking(snapshot); });
  if (only_current) return rescan(key, {is_open_}, snapshot);
  rescan(key, {}, snapshot);
}

bool Leaf::has_entry_of(Row key) {
  seek(key, false, SnapshotSelf);
  return in_context(estate_->es_query_cxt, [&] { return index_getnext_tid(scan_, ForwardScanDirection) != nullptr; });
}

ScanKeyData Leaf::compare_end(StrategyNumber strategy, Time end) {
  const Calendar& calendar = table_.calendar;
  ScanKeyData& condition = strategy == BTGreaterEqualStrategyNumber ? ends_from_ : ends_by_;
  if (condition.sk_attno == InvalidAttrNumber) {
    const Oid family = scan_->indexRelation->rd_opfamily[is_open_.sk_attno - 1];
    const Oid function =
        get_opcode(get_opfamily_member(family, calendar.type(), calendar.type(), static_cast<int16>(strategy)));
    in_context(estate_->es_query_cxt, [&] { ScanKeyInit(&condition, is_open_.sk_attno, strategy, function, 0); });
  }
  condition.sk_argument = calendar.write_end(end).value;
  return condition;
}

void Leaf::seek_ends(Row key, Time from, Time to, Snapshot snapshot) {
  if (from == kDawn || (table_.calendar.is_daily() && ticks(from) <= DATEVAL_NOBEGIN))
    return seek(key, false, snapshot);
  if (scan_ == nullptr) in_context(estate_->es_query_cxt, [&] { begin_seeking(snapshot); });
  const ScanKeyData late_enough = compare_end(BTGreaterEqualStrategyNumber, from);
  if (to == kNever) return rescan(key, {late_enough}, snapshot);
  rescan(key, {late_enough, compare_end(BTLessEqualStrategyNumber, to)}, snapshot);
}

bool Leaf::find_last(Row key, Snapshot snapshot) {
  if (guesses.last_end != kNever && table_.attribute(table_.end_column).attnotnull) {
    seek_ends(key, guesses.last_end, kNever, snapshot);
    if (next(BackwardScanDirection)) return true;
    guesses.last_end = kNever;
  }
  seek(key, false, snapshot);
  return next(BackwardScanDirection);
}

// The scan allocates as it goes, and keeps that until it ends.
bool Leaf::next(ScanDirection direction) {
  return in_context(estate_->es_query_cxt, [&] { return index_getnext_slot(scan_, direction, read_slot()); });
}

ScanKey equality_keys(Relation index) {
  const int columns = IndexRelationGetNumberOfKeyAttributes(index);
  auto* keys = make_array<ScanKeyData>(columns);
  for (int column = 0; column < columns; ++column) {
    const Oid type = index->rd_opcintype[column];
    const Oid equal = get_opfamily_member(index->rd_opfamily[column], type, type, BTEqualStrategyNumber);
    ScanKeyEntryInitialize(&keys[column], 0, static_cast<AttrNumber>(column + 1), BTEqualStrategyNumber, InvalidOid,
                           index->rd_indcollation[column], get_opcode(equal), 0);
  }
  return keys;
}

bool is_version_index(const Table& table, Relation heap, Relation index) {
  const FormData_pg_index& form = *index->rd_index;
  const std::span<const KeyColumn> key = table.key.columns();
  if (index->rd_rel->relam != BTREE_AM_OID || !form.indisunique || !form.indimmediate || !form.indisvalid ||
      form.indnkeyatts != std::ssize(key) + 1 || (table.calendar.open_end().isnull && !form.indnullsnotdistinct) ||
      !heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, nullptr)) {
    return false;
  }
  for (int position = 0; position < form.indnkeyatts; ++position) {
    const bool is_end = position == std::ssize(key);
    const int attribute = form.indkey.values[position];
    if (attribute <= 0 || index->rd_indoption[position] != 0 ||
        strcmp(NameStr(TupleDescAttr(RelationGetDescr(heap), attribute - 1)->attname),
               is_end ? table.settings.end_column : key[position].name) != 0) {
      return false;
    }
    if (!is_end && (index->rd_opfamily[position] != key[position].operators->btree_opf ||
                    index->rd_indcollation[position] != key[position].collation)) {
      return false;
    }
  }
  return true;
}

}  // namespace zipper
