#include "cli/stream/histories.h"

#include <algorithm>
#include <utility>

#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/stream/connections.h"

namespace zipper::cli {

// The source forgets what has been acknowledged, so a commit must have reached the disk by then. Users' triggers on a
// history expect their search path.
void prepare_target(Database& target) {
  target.query(kPinSettings);
  target.query("RESET search_path");
  target.query(
      "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'");
  target.commit();
}

void Histories::commit() {
  save_stream(target_, stream_);
  target_.commit();
}

std::string Histories::make_stand_in(const Shape& shape) {
  Names types;
  Names columns;
  for (const ShapeColumn& column : shape.columns) {
    if (column.is_excluded) continue;
    types.push_back(column.kept_as);
    columns.push_back(quote_name(column.attribute.name) + " " + column.kept_as);
  }
  // The types are spelled by another server, so they must prove to be nothing but types.
  target_.query("SELECT $1::text[]::regtype[]", {array_text(types)});
  std::string name = "pg_temp.zipper_stand_in_" + std::to_string(++stand_ins_);
  target_.query("CREATE TABLE " + name + " (" + join(columns) + ")");
  return name;
}

void Histories::drop_stand_in(const std::string& stand_in) { target_.query("DROP TABLE " + stand_in); }

void Histories::start(StreamedTable& table, const Definition& definition, const std::string& stand_in) {
  const std::string schema = quote_name(stream_.into);
  if (target_.value("SELECT to_regnamespace($1)", {schema}).empty()) target_.query("CREATE SCHEMA " + schema);
  table.shape = reshaped(table.shape, definition.oid, definition.columns);
  table.history = target_.value("SELECT zipper_internal.start_streaming($1, $2, $3, $4, $5, nullif($6, ''), $7)::oid",
                                {stand_in, stream_.name, schema, definition.bare_name, quote_names(table.shape.key()),
                                 quote_names(table.ignored), stream_.audit ? "true" : "false"});
  table.gap_since = table.checked_at;
  stream_.is_edited = true;
}

void Histories::stop(const StreamedTable& table) {
  target_.query("SELECT zipper_internal.stop_streaming($1)", {table.history});
}

void Histories::reshape(StreamedTable& table, const Shape& shape) {
  if (shape == table.shape) return;
  Row origins;
  for (const ShapeColumn& column : shape.columns) {
    const ShapeColumn* origin = table.shape.origin(shape.table, column.number, column.attribute.name);
    if (!column.is_excluded) origins.push_back(origin != nullptr ? Cell(origin->attribute.name) : Cell());
  }
  const std::string stand_in = make_stand_in(shape);
  target_.query("SELECT zipper_internal.stream_columns($1, $2, $3)", {table.history, stand_in, array_text(origins)});
  drop_stand_in(stand_in);
  table.shape = shape;
  stream_.is_edited = true;
}

void Histories::apply(StreamedTable& table, Batch& batch) {
  Names arguments{table.history, quote_names(table.shape.kept())};
  arguments.push_back(batch.take());
  const Row misfits = target_
                          .query("SELECT has_misfits, " + instant_sql("lacks_value_at") +
                                     " FROM zipper_internal.stream_changes($1, $2, $3)",
                                 arguments)
                          .front();
  if (misfits[0] == "t" && !std::exchange(table.has_misfits, true)) stream_.is_edited = true;
  if (misfits[1])
    open_gap(table, "an update left out a value that the history lacks", to_integer(misfits[1].value_or("")));
}

void Histories::truncate(const StreamedTable& table, const Signature& signature) {
  target_.query("SELECT zipper_internal.stream_truncation($1, $2, nullif($3, ''), nullif($4, ''))",
                {table.history, instant_text(signature.at), signature.actor.value_or(""), signature.note.value_or("")});
}

Differences Histories::merge(const StreamedTable& table, const std::string& stand_in, Instant at) {
  const Row row = target_
                      .query("SELECT * FROM zipper_internal.stream_snapshot($1, $2, $3, $4)",
                             {table.history, stand_in, instant_text(at), is_trial_ ? "true" : "false"})
                      .front();
  const auto count = [&](std::size_t place) { return to_integer(row[place].value_or("")).value_or(0); };
  return {count(0), count(1), count(2)};
}

void Histories::record_gap(const StreamedTable& table, std::optional<Instant> since, std::optional<Instant> until,
                           const std::string& reason) {
  target_.query("SELECT zipper_internal.record_gap($1, nullif($2, '')::timestamptz, nullif($3, '')::timestamptz, $4)",
                {table.history, since ? instant_text(*since) : "", until ? instant_text(*until) : "", reason});
  stream_.is_edited = true;
}

void Histories::open_gap(StreamedTable& table, const std::string& reason, std::optional<Instant> since) {
  const Instant start = std::min(table.checked_at + 1, since.value_or(table.checked_at + 1));
  if (table.history.empty() || (table.gap_since && (!since || *table.gap_since <= *since))) return;
  if (table.gap_since) {
    // Gaps that overlap are listed as one.
    record_gap(table, since, *table.gap_since + 1, reason);
    table.gap_since = since;
    return;
  }
  record_gap(table, start, std::nullopt, reason);
  table.gap_since = start;
  if (!is_trial_)
    print_notes(printable(table.name), {"a gap begins at " + instant_text(start) + ", as " + printable(reason)});
}

void Histories::close_gap(StreamedTable& table, Instant until) {
  if (table.gap_since) record_gap(table, std::nullopt, until, "");
  table.gap_since.reset();
}

}  // namespace zipper::cli
