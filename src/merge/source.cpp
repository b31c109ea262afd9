#include "merge/source.h"

#include "merge/rejecting_converter.h"
#include "merge/sent_rows.h"

namespace zipper {
namespace {

void end_query(QueryDesc* query) {
  ExecutorFinish(query);
  ExecutorEnd(query);
  FreeQueryDesc(query);
}

// The place in its heap of a column that a scan gives, or kNoColumn for anything that is computed.
int place_of(const Plan* scan, int position) {
  const Expr* value = list_nth_node(TargetEntry, scan->targetlist, position)->expr;
  return IsA(value, Var) ? std::max(reinterpret_cast<const Var*>(value)->varattno - 1, kNoColumn) : kNoColumn;
}

// Between these, a value that has the bytes of a stored one comes through its cast as it is.
bool are_stored_alike(Oid left, Oid right) {
  const auto is_text = [](Oid type) { return type == TEXTOID || type == VARCHAROID; };
  return left == right || (is_text(left) && is_text(right));
}

}  // namespace

Source::Source(const Table& table, const MergeOptions& options, Time at)
    : table_(table),
      options_(options),
      relation_(open_source(options.source)),
      name_(pstrdup(RelationGetRelationName(relation_))),
      converter_(table, options, relation_, at),
      rejects_(table, options.max_rejected),
      is_sent_(take_sent_rows(table)) {
  relation_close(relation_, NoLock);
  plan_query();
}

// Lets an index or partition pruning find the day. It may let more through: the converter has the last word.
const char* Source::date_filter() {
  if (!options_.at || options_.date_column == nullptr || TIMESTAMP_NOT_FINITE(*options_.at)) return "";
  const Oid type = converter_.date_type();
  if (!is_period_type(type)) return "";
  const DateADT day = DatumGetDateADT(DirectFunctionCall1(timestamptz_date, TimestampTzGetDatum(*options_.at)));
  const bool rounds = table_.calendar.step() > 1;
  parameters_ = makeParamList(2);
  for (const int side : {0, 1}) {
    Datum bound = DateADTGetDatum(side == 0 ? day - (rounds ? 1 : 0) : day + (rounds ? 2 : 1));
    if (type != DATEOID) bound = DirectFunctionCall1(type == TIMESTAMPOID ? date_timestamp : date_timestamptz, bound);
    parameters_->params[side] = {bound, false, PARAM_FLAG_CONST, type};
  }
  return psprintf(" WHERE %1$s OPERATOR(pg_catalog.>=) $1 AND %1$s OPERATOR(pg_catalog.<) $2 OR %1$s IS NULL",
                  quote_identifier(options_.date_column));
}

// Never a parallel plan, as its rows lead to writes.
void Source::plan_query() {
  Names columns;
  TupleDesc descriptor = converter_.descriptor();
  for (int column = 0; column < descriptor->natts; ++column) {
    columns.push_back(NameStr(TupleDescAttr(descriptor, column)->attname));
  }
  query_ = psprintf("SELECT %s FROM %s%s", join_names(columns), qualified_name(options_.source), date_filter());
  const Oid type = parameters_ != nullptr ? parameters_->params[0].ptype : InvalidOid;
  const std::array types{type, type};
  List* queries = pg_analyze_and_rewrite_fixedparams(linitial_node(RawStmt, pg_parse_query(query_)), query_,
                                                     types.data(), parameters_ != nullptr ? 2 : 0, nullptr);
  is_volatile_ = contain_volatile_functions(static_cast<Node*>(linitial(queries)));
  plan_ = pg_plan_query(linitial_node(Query, queries), query_, 0, parameters_);
}

// After the wait for the locks.
void Source::take_snapshot() {
  if (snapshot_ != nullptr) return;
  PushCopiedSnapshot(options_.mirror ? GetLatestSnapshot() : GetTransactionSnapshot());
  UpdateActiveSnapshotCommandId();
  snapshot_ = RegisterSnapshot(GetActiveSnapshot());
  PopActiveSnapshot();
}

QueryDesc* Source::start_query(DestReceiver* receiver) {
  QueryDesc* query = CreateQueryDesc(plan_, query_, snapshot_, InvalidSnapshot, receiver, parameters_, nullptr, 0);
  ExecutorStart(query, 0);
  return query;
}

bool Source::map_plain_columns(std::span<int> columns) const {
  const int width = converter_.descriptor()->natts;
  if (width != list_length(plan_->planTree->targetlist)) return false;
  for (int position = 0; position < width; ++position) {
    if (place_of(plan_->planTree, position) == kNoColumn) return false;
  }
  std::ranges::fill(columns, kNoColumn);
  const auto maps = [&](Mapping::Pair pair) {
    const int position = converter_.position_of(pair.from);
    return std::exchange(columns[place_of(plan_->planTree, position)], pair.to) == kNoColumn &&
           are_stored_alike(TupleDescAttr(converter_.descriptor(), position)->atttypid,
                            table_.attribute(pair.to).atttypid);
  };
  return std::ranges::all_of(mapping().keys, maps) && std::ranges::all_of(mapping().data, maps);
}

// The plan has seen through views, and would show row security as a condition.
const PlainSource* Source::as_plain() {
  const Plan* scan = plan_->planTree;
  if (is_sent_ || !IsA(scan, SeqScan) || scan->qual != NIL || !converter_.has_typed_controls() ||
      (options_.at && options_.date_column != nullptr) || mapping().deleted_column != kNoColumn ||
      options_.unchanged_marker != nullptr || mapping().supplied.size() != mapping().data.size()) {
    return nullptr;
  }
  const RangeTblEntry* entry = rt_fetch(reinterpret_cast<const Scan*>(scan)->scanrelid, plan_->rtable);
  Relation heap = table_open(entry->relid, AccessShareLock);
  const std::span columns(make_array<int>(RelationGetNumberOfAttributes(heap)), RelationGetNumberOfAttributes(heap));
  if (heap->rd_tableam != GetHeapamTableAmRoutine() || RELATION_IS_OTHER_TEMP(heap) || !map_plain_columns(columns)) {
    table_close(heap, NoLock);
    return nullptr;
  }
  take_snapshot();
  PushActiveSnapshot(snapshot_);
  end_query(start_query(None_Receiver));
  PopActiveSnapshot();
  const int date = mapping().date_column;
  const int date_place = date != kNoColumn ? place_of(scan, converter_.position_of(date)) : kNoColumn;
  plain_ = {heap, snapshot_, RelationGetNumberOfBlocks(heap), columns, date_place, &converter_};
  return &plain_;
}

template <typename Receive>
void Source::read_marked(const Receive& receive) {
  const int width = converter_.descriptor()->natts;
  const Row row = make_row(width);
  TupleTableSlot* slot = table_slot_create(plain_.relation, nullptr);
  for (BlockNumber block = 0; block < plain_.blocks; ++block) {
    only_rows_[block].for_each([&](OffsetNumber offset) {
      ItemPointerData tid;
      ItemPointerSet(&tid, block, offset);
      if (!table_tuple_fetch_row_version(plain_.relation, &tid, snapshot_, slot)) {
        elog(ERROR, "a row of source \"%s\" is gone", name_);
      }
      const Row stored = row_of(slot);
      for (int position = 0; position < width; ++position) {
        row.set(position, stored.get(place_of(plan_->planTree, position)));
      }
      in_scratch(scratch_, [&] { receive(row, position_of(tid)); });
    });
  }
  ExecDropSingleTupleTableSlot(slot);
}

template <typename Receive>
void Source::execute(const Receive& receive) {
  if (only_rows_ != nullptr) return read_marked(receive);
  if (is_sent_) {
    int64 rows = 0;
    return receive_rows(options_.source, converter_.descriptor(), [&](Row row) { receive(row, ++rows); });
  }
  struct Receiver {
    DestReceiver base;
    MemoryContext scratch;
    const Receive* receive;
    int64 rows;
  } receiver{*None_Receiver, scratch_, &receive, 0};
  receiver.base.receiveSlot = [](TupleTableSlot* slot, DestReceiver* base) {
    auto& self = *reinterpret_cast<Receiver*>(base);
    in_context(self.scratch, [&] { (*self.receive)(row_of(slot), ++self.rows); });
    if (!self.scratch->isReset) MemoryContextReset(self.scratch);
    return true;
  };
  QueryDesc* query = start_query(&receiver.base);
  compat::run_to_end(query);
  end_query(query);
}

// An error in converting a row is given its column and key.
template <typename Convert>
void Source::scan_strictly(const Convert& convert) {
  const auto receive = [&](Row from, int64 position) {
    raw_ = from;
    convert(from, position);
  };
  MemoryContext context = CurrentMemoryContext;
  PG_TRY();
  { execute(receive); }
  PG_CATCH();
  {
    if (!is_about_bad_data(geterrcode())) PG_RE_THROW();
    MemoryContextSwitchTo(context);
    ErrorData* error = CopyErrorData();
    FlushErrorState();
    converter_.explain(*error, raw_);
    ReThrowError(error);
  }
  PG_END_TRY();
}

void Source::scan_unconverted(Callback<Row> visit) {
  take_snapshot();
  PushActiveSnapshot(snapshot_);
  scan_strictly([&](Row from, int64 /*position*/) { visit(from); });
  PopActiveSnapshot();
  close();
}

int64 Source::scan(Callback<const SourceRow&> visit) {
  take_snapshot();
  PushActiveSnapshot(snapshot_);
  int64 keyless_rows = 0;
  if (rejects_.are_allowed()) {
    RejectingConverter rejecting(table_, converter_, rejects_, visit);
    execute([&](Row from, int64 position) { rejecting.add(from, position); });
    rejecting.flush();
    keyless_rows = rejecting.keyless_rows();
  } else {
    scan_strictly([&](Row from, int64 position) {
      if (converter_.convert(from, position)) visit(converter_.result());
    });
  }
  PopActiveSnapshot();
  return keyless_rows;
}

void Source::close() {
  UnregisterSnapshot(snapshot_);
  if (plain_.relation != nullptr) table_close(plain_.relation, NoLock);
}

}  // namespace zipper
