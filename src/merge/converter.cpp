#include "merge/converter.h"

#include "pg/attempt.h"
#include "pg/call.h"
#include "pg/types.h"
#include "sequence/order.h"

namespace zipper {
namespace {

bool is_string(Oid type) { return TypeCategory(type) == TYPCATEGORY_STRING; }

}  // namespace

Converter::Converter(const Table& table, const MergeOptions& options, Relation source, Time at)
    : table_(table),
      options_(options),
      at_(at),
      source_name_(pstrdup(RelationGetRelationName(source))),
      mapping_(table, source, options) {
  select_columns(RelationGetDescr(source));
  const auto into_table = [&](Mapping::Pair pair) {
    return input(pair.from, table.attribute(pair.to).atttypid, table.attribute(pair.to).atttypmod, pair.to);
  };
  for (const Mapping::Pair pair : mapping_.keys) keys_.push_back(into_table(pair));
  for (const Mapping::Pair pair : mapping_.data) {
    (table.columns[pair.to].kind == ColumnKind::kSequence ? ranks_ : data_).push_back(into_table(pair));
  }
  for (const Column& column : mapping_.nulled) {
    const Oid type = table.attribute(column.index).atttypid;
    if (get_typtype(type) == TYPTYPE_DOMAIN && !options.ignore_nulls) null_domains_.push_back(type);
  }
  for (const int column : mapping_.sequence_columns) {
    sequence_types_.push_back(type_in_table(column));
    sequences_.push_back(input(column, sequence_types_.back(), -1));
    require_order(sequence_types_.back(), "sequence_column", sequences_.back().cast.column_name());
    sequence_values_.push_back(kNull);
  }
  if (mapping_.date_column != kNoColumn) plan_date();
  if (mapping_.end_column != kNoColumn) {
    end_ = time_input(mapping_.end_column);
  }
  if (mapping_.deleted_column != kNoColumn) plan_deletion();
  if (mapping_.fault_column != kNoColumn) fault_ = input(mapping_.fault_column, TEXTOID, -1);
  if (options.unchanged_marker != nullptr) plan_markers();
  current_ = {.row = make_row(table.width()), .at = at, .sequences = sequence_values_};
}

// In the source's own order, so that the executor need not rebuild each row.
void Converter::select_columns(TupleDesc source) {
  for (int column = 0; column < source->natts; ++column) {
    if (mapping_.reads(column)) selected_.push_back(column);
  }
  descriptor_ = CreateTemplateTupleDesc(static_cast<int>(selected_.size()));
  AttrNumber position = 0;
  for (const int column : selected_) {
    TupleDescCopyEntry(descriptor_, ++position, source, static_cast<AttrNumber>(column + 1));
  }
  BlessTupleDesc(descriptor_);
}

Converter::Input Converter::input(int column, Oid type, int32 modifier, int to) {
  const int position = position_of(column);
  return {position, to, Cast(*TupleDescAttr(descriptor_, position), type, modifier, cast_context_)};
}

Converter::Input Converter::time_input(int column) {
  Input time = input(column, table_.calendar.type(), table_.calendar.modifier());
  time.cast.heed_offsets();
  return time;
}

// A staging table's text means what the table's column of that name holds.
Oid Converter::type_in_table(int column) const {
  const FormData_pg_attribute* own = TupleDescAttr(descriptor_, position_of(column));
  const Column* stored = table_.find_column(NameStr(own->attname));
  return getBaseType(stored != nullptr ? table_.attribute(stored->index).atttypid : own->atttypid);
}

// The values are read as the column's type first, so that '{t}' and '{true}' name the same.
Converter::Sign Converter::sign(int column, std::span<const char* const> values) {
  Sign sign{input(column, TEXTOID, -1)};
  const Oid type = type_of(sign.as_text);
  if (type == BYTEAOID) sign.as_text = input(column, type, -1);
  for (const char* value : values) {
    sign.texts.push_back(is_string(type) ? CStringGetTextDatum(value)
                                         : sign.as_text.cast.apply(not_null(parse_value(type, value))).value);
  }
  return sign;
}

void Converter::plan_date() {
  date_ = time_input(mapping_.date_column);
  const Oid type = type_of(date_);
  has_dates_by_day_ = type == DATEOID;
  const bool is_coarse = table_.calendar.step() != 1;
  if (type != DATEOID && is_coarse) {
    instant_ = input(mapping_.date_column, type == TIMESTAMPOID ? type : TIMESTAMPTZOID, -1);
  }
  initStringInfo(&last_date_);
}

void Converter::plan_deletion() {
  const int column = mapping_.deleted_column;
  if (!options_.deleted_values.empty()) {
    deleted_values_ = sign(column, options_.deleted_values);
    return;
  }
  const Oid own_type = type_of(input(column, TEXTOID, -1));
  const Oid type = is_string(own_type) ? type_in_table(column) : own_type;
  if (!is_period_type(type)) {
    deleted_ = input(column, BOOLOID, -1);
    return;
  }
  // In the type of the rows' instants, where it can be ranked among those.
  deleted_at_type_ = type;
  if (has_finer_dates() && type != DATEOID) {
    deleted_at_type_ = date_type() == TIMESTAMPOID ? TIMESTAMPOID : TIMESTAMPTZOID;
  }
  deleted_ = input(column, deleted_at_type_, -1);
  deleted_time_ = time_input(column);
}

// A column that is no text can hold the marker only if its type spells some value so: '0' is not false.
void Converter::plan_markers() {
  const char* marker = options_.unchanged_marker;
  for (const Input& column : data_) {
    const Oid type = type_of(column);
    Sign found;
    const bool fits = is_string(type) || succeeds([&] { parse_value(type, marker); });
    if (fits) found = sign(selected_[column.position], {&marker, 1});
    if (fits && type != BYTEAOID && strcmp(TextDatumGetCString(found.texts.front()), marker) != 0) found = {};
    markers_.push_back(found);
  }
}

bool Converter::shows(const Sign& sign, Row from) {
  if (sign.texts.empty() || from.nulls[sign.as_text.position]) return false;
  const Datum value = read(sign.as_text, from).value;
  return std::ranges::any_of(sign.texts, [&](Datum text) { return datum_image_eq(value, text, false, -1); });
}

bool Converter::has_typed_controls() const {
  return fault_.position == kNoColumn && (date_.position == kNoColumn || is_period_type(date_type())) &&
         std::ranges::none_of(sequences_, [](const Input& input) { return input.cast.is_needed(); });
}

Time Converter::time_in(Datum date) const {
  if (!date_.cast.is_needed()) return table_.calendar.from_datum(date);
  // A thousand years to either side of 2000 fit each of the types.
  constexpr int64 kSafeDays = 365000;
  const int64 day = has_dates_by_day_ ? DatumGetDateADT(date) : DatumGetTimestamp(date) / USECS_PER_DAY;
  return std::abs(day) < kSafeDays ? table_.calendar.from_datum(date_.cast.apply(not_null(date)).value) : kNever;
}

// Tells whether the row is one of those that load.
bool Converter::read_date(Row from) {
  if (date_.position == kNoColumn) return true;
  if (from.nulls[date_.position]) refuse_null("date", date_, from);
  // Parsing a date costs more than all else for a row, and rows of one date come together.
  std::string_view spelling;
  if (TupleDescAttr(descriptor_, date_.position)->attlen == -1) {
    const varlena* value = PG_DETOAST_DATUM_PACKED(from.values[date_.position]);
    spelling = {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
  }
  if (spelling.empty() || spelling != std::string_view(last_date_.data, last_date_.len)) {
    resetStringInfo(&last_date_);
    current_.at = table_.calendar.from_datum(read(date_, from).value);
    if (instant_.position != kNoColumn) current_.instant = read(instant_, from);
    if (!options_.at) table_.calendar.require_writable(current_.at);
    if (!spelling.empty()) appendBinaryStringInfo(&last_date_, spelling.data(), static_cast<int>(spelling.size()));
  }
  return !options_.at || current_.at == at_;
}

Row Converter::key_of(Row from) {
  for (const Input& key : keys_) {
    if (from.nulls[key.position]) refuse_null("key", key, from);
    current_.row.set(key.to, read(key, from));
  }
  return current_.row;
}

void Converter::read_end(Row from) {
  const Calendar& calendar = table_.calendar;
  const NullableDatum end = read(end_, from);
  current_.until = calendar.read_given_end(end.value, end.isnull);
  if (current_.until == kNever) return;
  if (current_.until <= current_.at) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("source \"%s\" has a row for key %s that is in force at no time", source_name_, describe_key(from)),
            errdetail("It starts at %s and ends at %s.", calendar.text(current_.at),
                      calendar.text(calendar.from_datum(end.value))));
  }
  // Without a horizon, undated writes would be stamped with the time after the end.
  calendar.require_writable(table_.has_horizon() ? calendar.from_datum(end.value) : current_.until);
}

void Converter::read_deletion(Row from) {
  if (deleted_.position == kNoColumn) {
    current_.deleted = shows(deleted_values_, from);
    return;
  }
  const NullableDatum value = read(deleted_, from);
  if (!OidIsValid(deleted_at_type_)) {
    current_.deleted = !value.isnull && DatumGetBool(value.value);
    return;
  }
  const Time never = table_.calendar.is_daily() ? Time{DATEVAL_NOEND} : kNever;
  const Time time = value.isnull ? never : table_.calendar.from_datum(read(deleted_time_, from).value);
  if (time != never) table_.calendar.require_writable(time);
  current_.deleted_at = time == never ? kNull : value;
  current_.ends_at = time == never ? kNever : time;
  current_.deleted = current_.ends_at <= current_.at;
}

// A NULL that stands for "keep" must not meet a domain that forbids NULL.
void Converter::read_open_values(Row from) {
  Vector<Datum> kept;
  for (std::size_t index = 0; index < data_.size(); ++index) {
    const Input& column = data_[index];
    const char* name = column.cast.column_name();
    const bool is_marked = !markers_.empty() && shows(markers_[index], from);
    if (is_marked) kept.push_back(CStringGetTextDatum(name));
    const bool is_open = is_marked || (options_.ignore_nulls && from.nulls[column.position]);
    current_.row.set(column.to, is_open ? kNull : read(column, from));
  }
  if (!kept.empty()) current_.kept = not_null(array_parameter(TEXTOID, kept).value);
}

bool Converter::convert(Row from, int64 position) {
  current_.position = position;
  if (date_.position != kNoColumn && !read_date(from)) return false;
  if (fault_.position != kNoColumn && !from.nulls[fault_.position]) {
    ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT), errmsg("%s", TextDatumGetCString(read(fault_, from).value)));
  }
  const Row row = key_of(from);
  if (end_.position != kNoColumn) read_end(from);
  if (mapping_.deleted_column != kNoColumn) read_deletion(from);
  for (std::size_t index = 0; index < sequences_.size(); ++index) {
    sequence_values_[index] = read(sequences_[index], from);
  }
  for (const Input& column : ranks_) {
    if (from.nulls[column.position]) refuse_null("sequence", column, from);
    row.set(column.to, read(column, from));
  }
  current_.kept = kNull;
  if (current_.deleted) {
    for (const Input& column : data_) row.set(column.to, kNull);
    return true;
  }
  if (options_.keeps_values()) {
    read_open_values(from);
  } else {
    for (const Input& column : data_) row.set(column.to, read(column, from));
  }
  for (const Oid type : null_domains_) domain_check(0, true, type, nullptr, nullptr);
  return true;
}

void Converter::explain(ErrorData& error, Row from) {
  const Input* column = std::exchange(casting_, nullptr);
  if (column == nullptr) return;
  error.column_name = pstrdup(column->cast.column_name());
  error.message = psprintf("column \"%s\" of key %s: %s", error.column_name, describe_key(from), error.message);
}

// From the source's own values, which the caller may read and which may not fit the table.
const char* Converter::describe_key(Row from) const {
  Names names;
  StringInfoData values;
  initStringInfo(&values);
  for (const Input& key : keys_) {
    appendStringInfo(&values, "%s%s", names.empty() ? "" : ", ",
                     from.nulls[key.position] ? "null" : print_value(type_of(key), from.values[key.position]));
    names.push_back(key.cast.column_name());
  }
  return psprintf("(%s)=(%s)", join_names(names), values.data);
}

void Converter::refuse_null(const char* role, const Input& input, Row from) const {
  ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
          errmsg("null value in %s column \"%s\" of source \"%s\"", role, input.cast.column_name(), source_name_),
          errdetail("The row's key is %s.", describe_key(from)));
}

}  // namespace zipper
