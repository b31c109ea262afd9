#include "citus/outbox.h"

#include "catalog/citus.h"
#include "citus/inbox.h"

namespace zipper {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{4} << 20;

bool prints_portably(Oid type) {
  if (is_period_type(type)) return DateStyle == USE_ISO_DATES;
  if (type == FLOAT4OID || type == FLOAT8OID) return extra_float_digits > 0;
  constexpr std::array<Oid, 12> kPlain{BOOLOID,    INT2OID,   INT4OID, INT8OID, NUMERICOID, TEXTOID,
                                       VARCHAROID, BPCHAROID, UUIDOID, JSONOID, JSONBOID,   TEXTARRAYOID};
  return std::ranges::find(kPlain, type) != kPlain.end();
}

void append_escaped(StringInfo line, const char* text) {
  for (;; ++text) {
    const std::size_t plain = strcspn(text, "\\\t\n\r");
    appendBinaryStringInfo(line, text, static_cast<int>(plain));
    text += plain;
    if (*text == '\0') return;
    appendStringInfo(line, "\\%03o", *text);
  }
}

// The time that a shard, whose connection is in UTC, takes an instant for.
Time time_in_utc(const Calendar& calendar, Datum instant) {
  return calendar.from_datum(calendar.is_daily()
                                 ? DirectFunctionCall1(timestamp_date, instant)
                                 : DirectFunctionCall2(timestamp_scale, instant, Int32GetDatum(calendar.modifier())));
}

// Where the date column is finer than the grain, its instant ranks the rows of one time. This spells the instant with
// the offset that makes it read as the row's time too, whatever the caller's time zone was.
const char* spell_instant(const Calendar& calendar, const SourceRow& row) {
  constexpr int64 kWidestOffset = TZDISP_LIMIT - 1;
  const Timestamp instant = DatumGetTimestamp(row.instant.value);
  if (row.instant.isnull || TIMESTAMP_NOT_FINITE(instant)) return calendar.text(row.at);
  const int64 difference = ticks(row.at) - ticks(time_in_utc(calendar, row.instant.value));
  const int64 offset = calendar.is_daily() ? difference * kWidestOffset : difference / USECS_PER_SEC;
  const auto seconds = static_cast<int>(std::abs(offset));
  return psprintf(
      "%s %c%02d:%02d:%02d",
      DatumGetCString(DirectFunctionCall1(timestamp_out, TimestampGetDatum(instant + offset * USECS_PER_SEC))),
      offset < 0 ? '-' : '+', seconds / SECS_PER_HOUR, seconds % SECS_PER_HOUR / SECS_PER_MINUTE,
      seconds % SECS_PER_MINUTE);
}

}  // namespace

Outbox::Outbox(const Table& table, const MergeOptions& options, const Source& source, std::span<const Shard> shards)
    : table_(table), source_name_(source.name()), shards_(shards) {
  // A deletion's NULLs might not suit a column's domain, so the shard's merge casts to that.
  const auto add_column = [&](int column) {
    const Oid type = getBaseType(table.attribute(column).atttypid);
    add_field(table.columns[column].name, Part::kColumn, type, type, column);
  };
  for (const auto& pairs : {source.mapping().keys, source.mapping().data}) {
    for (const Mapping::Pair pair : pairs) add_column(pair.to);
  }
  for (const Column& column : source.mapping().nulled) add_column(column.index);
  const Oid grain = table.calendar.type();
  if (source.has_finer_dates()) {
    add_field(kStagedDate, Part::kInstant, grain, TEXTOID);
  } else if (options.date_column != nullptr && !options.at) {
    add_field(kStagedDate, Part::kDate, grain, grain);
  }
  add_deletion_field(options, source);
  if (options.unchanged_marker != nullptr) add_field(kStagedKept, Part::kKept, TEXTARRAYOID, TEXTARRAYOID);
  int position = 0;
  for (const Oid type : source.sequence_types()) {
    add_field(staged_sequence(position), Part::kSequence, type, type, position);
    ++position;
  }
  while (lines_.size() < shards.size()) lines_.push_back(makeStringInfo());
}

void Outbox::add_deletion_field(const MergeOptions& options, const Source& source) {
  if (!OidIsValid(source.deleted_at_type())) {
    if (options.deleted_column != nullptr || has_several_snapshots(options)) {
      add_field(kStagedDeleted, Part::kDeleted, BOOLOID, BOOLOID);
    }
  } else if (has_several_snapshots(options)) {
    refuse_on_distributed(table_.oid, "a deleted_column of times, in snapshots by scope or date_column,",
                          "Load one snapshot at a time, or pass missing_at.");
  } else if (source.has_finer_dates()) {
    const Oid type = source.deleted_at_type() == DATEOID ? DATEOID : TIMESTAMPTZOID;
    add_field(kStagedDeleted, Part::kEndInstant, type, type);
  } else {
    add_field(kStagedDeleted, Part::kEnd, table_.calendar.type(), table_.calendar.type());
  }
}

void Outbox::add_field(const char* name, Part part, Oid type, Oid staged_as, int column) {
  Oid output = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type, &output, &is_varlena);
  fields_.push_back({part, type, column, {}});
  fmgr_info(output, &fields_.back().output);
  names_.push_back(CStringGetTextDatum(name));
  types_.push_back(ObjectIdGetDatum(staged_as));
  needs_portable_output_ = needs_portable_output_ || !prints_portably(type);
}

// The shard needs the instant to rank the deletion among the rows of its time, and must find that time from it too.
NullableDatum Outbox::end_instant(const Field& field, const SourceRow& row) const {
  const NullableDatum end = row.deleted_at;
  if (end.isnull) return end;
  const Datum instant = field.type == DATEOID ? DirectFunctionCall1(date_timestamp, end.value) : end.value;
  if (time_in_utc(table_.calendar, instant) == row.ends_at) return end;
  refuse_on_distributed(table_.oid, "a deleted_column whose times depend on the time zone",
                        "Load with TimeZone set to UTC, or give date_column the type of the period columns.");
}

// nullptr for NULL.
const char* Outbox::text_of(Field& field, const SourceRow& row) const {
  NullableDatum value = kNull;
  if (field.part == Part::kInstant) return spell_instant(table_.calendar, row);
  if (field.part == Part::kColumn) value = row.row.get(field.column);
  if (field.part == Part::kDate) value = {table_.calendar.to_datum(row.at), false};
  if (field.part == Part::kDeleted) value = {BoolGetDatum(row.deleted), false};
  if (field.part == Part::kEnd) value = {table_.calendar.to_datum(row.ends_at), row.ends_at == kNever};
  if (field.part == Part::kEndInstant) value = end_instant(field, row);
  if (field.part == Part::kKept) value = row.kept;
  if (field.part == Part::kSequence && !row.sequences.empty()) value = row.sequences[field.column];
  return value.isnull ? nullptr : OutputFunctionCall(&field.output, value.value);
}

void Outbox::add(int shard, const SourceRow& row) {
  StringInfo lines = lines_[shard];
  const int before = lines->len;
  // For this row only: the source's next row is read under the caller's settings again.
  const int level = needs_portable_output_ ? use_portable_output() : 0;
  for (Field& field : fields_) {
    if (const char* text = text_of(field, row)) {
      append_escaped(lines, text);
    } else {
      appendStringInfoString(lines, "\\N");
    }
    appendStringInfoCharMacro(lines, &field == &fields_.back() ? '\n' : '\t');
  }
  if (needs_portable_output_) restore_settings(level);
  bytes_ += lines->len - before;
  if (bytes_ >= kBatchBytes) flush();
}

void Outbox::flush() {
  const auto send = [&](const Shard& shard) {
    return shard.call("", "zipper_internal.shard_stage",
                      {text_parameter(stage_name(shard)), array_parameter(TEXTOID, names_),
                       array_parameter(REGTYPEOID, types_), text_parameter(lines_[&shard - shards_.data()]->data)});
  };
  ask(shards_, send, {}, [](int /*shard*/, Row /*row*/) {});
  std::ranges::for_each(lines_, resetStringInfo);
  bytes_ = 0;
}

// Two shards may share a connection.
const char* Outbox::stage_name(const Shard& shard) const {
  return makeObjectName(source_name_, nullptr, psprintf("part%d", static_cast<int>(&shard - shards_.data())));
}

}  // namespace zipper
