#include "merge/source.h"

namespace zipper {

Source::Source(const Table& table, const MergeOptions& options, Time at)
    : table_(table),
      options_(options),
      at_(at),
      relation_(open_source(options.source)),
      name_(pstrdup(RelationGetRelationName(relation_))),
      descriptor_(CreateTupleDescCopy(RelationGetDescr(relation_))),
      mapping_(table, relation_, options) {
  relation_close(relation_, NoLock);
  // In the source's own order, so that the executor need not rebuild each row.
  for (int column = 0; column < descriptor_->natts; ++column) {
    const auto is_read = [&](Mapping::Pair pair) { return pair.from == column; };
    if (std::ranges::any_of(mapping_.keys, is_read) || std::ranges::any_of(mapping_.data, is_read) ||
        column == mapping_.date_column || column == mapping_.deleted_column || column == mapping_.sequence_column) {
      selected_.push_back(column);
    }
  }
  for (auto [pairs, inputs] : {std::pair{&mapping_.keys, &keys_}, std::pair{&mapping_.data, &data_}}) {
    for (const auto [from, to] : *pairs) {
      inputs->push_back(input(from, table.attribute(to).atttypid, table.attribute(to).atttypmod, to));
    }
  }
  if (mapping_.date_column != kNoColumn) {
    date_ = input(mapping_.date_column, table.calendar.type(), table.calendar.modifier());
    const Oid type = getBaseType(TupleDescAttr(descriptor_, mapping_.date_column)->atttypid);
    const bool is_coarse = table.calendar.step() != 1;
    if (type != DATEOID && is_coarse)
      instant_ = input(mapping_.date_column, type == TIMESTAMPOID ? type : TIMESTAMPTZOID, -1);
    initStringInfo(&last_date_);
  }
  if (mapping_.deleted_column != kNoColumn) deleted_ = input(mapping_.deleted_column, BOOLOID, -1);
  if (mapping_.sequence_column != kNoColumn) {
    // A staging table's text orders as the type that the table gives it.
    const Column* stored = table.find_column(options.sequence_column);
    sequence_type_ = getBaseType(stored != nullptr ? table.attribute(stored->index).atttypid
                                                   : TupleDescAttr(descriptor_, mapping_.sequence_column)->atttypid);
    sequence_ = input(mapping_.sequence_column, sequence_type_, -1);
  }
  current_ = {make_row(table.width()), at, {0, true}, false, {0, true}};
  plan_query();
}

Source::Input Source::input(int column, Oid type, int32 modifier, int to) {
  return {static_cast<int>(std::ranges::find(selected_, column) - selected_.begin()), to,
          Cast(*TupleDescAttr(descriptor_, column), type, modifier, cast_context_)};
}

// Lets an index or partition pruning find the day. It may let more through: read_date() has the last word.
const char* Source::date_filter() {
  if (!options_.at || mapping_.date_column == kNoColumn || TIMESTAMP_NOT_FINITE(*options_.at)) return "";
  const Oid type = getBaseType(TupleDescAttr(descriptor_, mapping_.date_column)->atttypid);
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
  for (const int column : selected_) columns.push_back(NameStr(TupleDescAttr(descriptor_, column)->attname));
  query_ = psprintf("SELECT %s FROM %s%s", join_names(columns), qualified_name(options_.source), date_filter());
  const Oid type = parameters_ != nullptr ? parameters_->params[0].ptype : InvalidOid;
  const std::array types{type, type};
  List* queries = pg_analyze_and_rewrite_fixedparams(linitial_node(RawStmt, pg_parse_query(query_)), query_,
                                                     types.data(), parameters_ != nullptr ? 2 : 0, nullptr);
  plan_ = pg_plan_query(linitial_node(Query, queries), query_, 0, parameters_);
}

void Source::execute(const Callback<const SourceRow&>& visit) {
  Receiver receiver{*None_Receiver, this, &visit};
  receiver.base.receiveSlot = [](TupleTableSlot* slot, DestReceiver* base) {
    const auto& self = *reinterpret_cast<Receiver*>(base);
    Source& source = *self.source;
    MemoryContext outer = MemoryContextSwitchTo(source.scratch_);
    source.raw_ = row_of(slot);
    if (source.convert(source.raw_)) (*self.visit)(source.current_);
    MemoryContextSwitchTo(outer);
    if (!source.scratch_->isReset) MemoryContextReset(source.scratch_);
    return true;
  };
  // Taken now, after the wait for the locks.
  PushCopiedSnapshot(options_.mirror ? GetLatestSnapshot() : GetTransactionSnapshot());
  UpdateActiveSnapshotCommandId();
  QueryDesc* query =
      CreateQueryDesc(plan_, query_, GetActiveSnapshot(), InvalidSnapshot, &receiver.base, parameters_, nullptr, 0);
  ExecutorStart(query, 0);
  compat::run_to_end(query);
  ExecutorFinish(query);
  ExecutorEnd(query);
  FreeQueryDesc(query);
  PopActiveSnapshot();
}

void Source::scan(Callback<const SourceRow&> visit) {
  MemoryContext context = CurrentMemoryContext;
  PG_TRY();
  { execute(visit); }
  PG_CATCH();
  {
    const int category = ERRCODE_TO_CATEGORY(geterrcode());
    if (casting_ == nullptr ||
        (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)) {
      PG_RE_THROW();
    }
    MemoryContextSwitchTo(context);
    ErrorData* error = CopyErrorData();
    FlushErrorState();
    error->column_name = pstrdup(casting_->cast.column_name());
    error->message = psprintf("column \"%s\" of key %s: %s", error->column_name, describe_key(raw_), error->message);
    ReThrowError(error);
  }
  PG_END_TRY();
}

// From the source's own values, which the caller may read and which may not fit the table.
const char* Source::describe_key(Row from) const {
  Names names;
  StringInfoData values;
  initStringInfo(&values);
  for (const Input& key : keys_) {
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(TupleDescAttr(descriptor_, selected_[key.position])->atttypid, &output, &is_varlena);
    appendStringInfo(&values, "%s%s", names.empty() ? "" : ", ",
                     from.nulls[key.position] ? "null" : OidOutputFunctionCall(output, from.values[key.position]));
    names.push_back(key.cast.column_name());
  }
  return psprintf("(%s)=(%s)", join_names(names), values.data);
}

void Source::refuse_null(const char* role, const Input& input, Row from) const {
  ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
          errmsg("null value in %s column \"%s\" of source \"%s\"", role, input.cast.column_name(), name_),
          errdetail("The row's key is %s.", describe_key(from)));
}

// Tells whether the row is one of those that load.
bool Source::read_date(Row from) {
  if (from.nulls[date_.position]) refuse_null("date", date_, from);
  // Parsing a date costs more than all else for a row, and rows of one date come together.
  std::string_view spelling;
  if (TupleDescAttr(descriptor_, selected_[date_.position])->attlen == -1) {
    const varlena* value = PG_DETOAST_DATUM_PACKED(from.values[date_.position]);
    spelling = {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
  }
  if (spelling.empty() || spelling != std::string_view(last_date_.data, last_date_.len)) {
    current_.at = table_.calendar.from_datum(read(date_, from).value);
    if (instant_.position != kNoColumn) current_.instant = read(instant_, from);
    resetStringInfo(&last_date_);
    if (!spelling.empty()) appendBinaryStringInfo(&last_date_, spelling.data(), static_cast<int>(spelling.size()));
  }
  return !options_.at || current_.at == at_;
}

bool Source::convert(Row from) {
  if (date_.position != kNoColumn && !read_date(from)) return false;
  const Row row = current_.row;
  for (const Input& key : keys_) {
    if (from.nulls[key.position]) refuse_null("key", key, from);
    row.set(key.to, read(key, from));
  }
  if (deleted_.position != kNoColumn) {
    const NullableDatum flag = read(deleted_, from);
    current_.deleted = !flag.isnull && DatumGetBool(flag.value);
  }
  if (sequence_.position != kNoColumn) current_.sequence = read(sequence_, from);
  for (const Input& column : data_) {
    // A NULL that stands for "keep" must not meet a domain that forbids NULL.
    const bool says_nothing = current_.deleted || (options_.ignore_nulls && from.nulls[column.position]);
    row.set(column.to, says_nothing ? NullableDatum{0, true} : read(column, from));
  }
  return true;
}

}  // namespace zipper
