#include "cli/commands/steering.h"

#include <algorithm>

#include "cli/errors.h"
#include "cli/formats/narrowest_type.h"
#include "cli/formats/time_units.h"
#include "cli/names.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

// One column's name needs no quotes, whatever it holds.
Names sequence_columns(const MergeOptions& merge, const Names& columns) {
  if (merge.sequence_column.empty()) return {};
  const Names single = respelled({merge.sequence_column}, columns);
  return contains(columns, single.front()) ? single : respelled(split_names(merge.sequence_column), columns);
}

bool has_time_of_day(const std::string& date) {
  return date.find(':') != std::string::npos ||
         std::ranges::count_if(date, is_digit) > std::ssize(std::string_view("YYYYMMDD"));
}

}  // namespace

Names steering_columns(const MergeOptions& merge, const Names& columns) {
  Names names;
  for (const std::string& name : {merge.date_column, merge.end_column, merge.deleted_column}) {
    if (!name.empty()) names.push_back(respelled({name}, columns).front());
  }
  std::ranges::copy(sequence_columns(merge, columns), std::back_inserter(names));
  return names;
}

Steering::Steering(Staging& staging, const Table& table, const MergeOptions& merge)
    : staging_(staging), table_(table), merge_(merge) {
  if (!merge.date_column.empty()) {
    Staging::Field& date = time_field(merge.date_column, "--date-column");
    date.required = true;
    date.convert = [this, convert = std::move(date.convert)](Value& value, std::size_t line) {
      convert(value, line);
      has_times_ = has_times_ || has_time_of_day(value.text);
    };
    date_ = date.column.name;
  }
  if (!merge.end_column.empty()) end_ = time_field(merge.end_column, "--end-column").column.name;
  if (!merge.deleted_column.empty()) watch_deletions(field(merge.deleted_column, "--deleted-column"));
  for (const std::string& name : sequence_columns(merge, staging.reader().names())) {
    watch_sequence(field(name, "--sequence-column"), sequence_.emplace_back());
  }
}

// Where the file has a type for it, the column gets that. An instant then has the day that SQL would give it.
Staging::Field& Steering::field(const std::string& name, const std::string& flag) {
  Staging::Field* field = staging_.find(respelled({name}, staging_.reader().names()).front());
  if (field == nullptr) throw Refusal("the file has no column " + shown(name) + " for " + flag, sqlstate::kNoColumn);
  const std::string& type = staging_.reader().columns()[field->index].type;
  const Column* stored = table_.find(field->column.name);
  if (stored == nullptr ? !type.empty() && type != "bytea" && !type.ends_with("[]")
                        : type == "timestamptz" && stored->type == "timestamp with time zone") {
    field->type = type;
  }
  return *field;
}

// With a unit, its numbers count from 1970. The table may keep them as they are.
Staging::Field& Steering::time_field(const std::string& name, const std::string& flag) {
  Staging::Field* time = &field(name, flag);
  const std::string column = time->column.name;
  const std::optional<TimeUnit> unit = unit_named(choice_for(staging_.options().input.time_units, column));
  if (unit && !time->type.starts_with("timestamp") && time->type != "date") {
    if (table_.find(column) != nullptr && !time->column.is(ColumnKind::kTime))
      time = &staging_.repeat(*time, column_name("zipper:time:" + column));
    time->type = "text";
  }
  time->column.kind = ColumnKind::kTime;
  time->convert = [unit, column](Value& value, std::size_t line) {
    const std::string_view whole = std::string_view(value.text).substr(0, value.text.find('.'));
    const std::optional<std::int64_t> count = is_plain_number(value.text) ? to_integer(whole) : std::nullopt;
    if (count && unit) {
      // A fraction of a second is kept.
      const bool has_fraction = unit == TimeUnit::kSecond && whole.size() < value.text.size() && *count >= 0;
      value = {Value::Form::kExact, has_fraction
                                        ? spell_timestamp(*count, *unit) + value.text.substr(whole.size()) + "+00"
                                        : spell_timestamp(*count, *unit, true)};
    } else if (count && whole.size() > std::string_view("20200621").size() &&
               whole.size() != std::string_view("20200621120000").size()) {
      throw Refusal(line,
                    "column " + shown(column) + " holds " + shown(value.text) +
                        ", which is no date\nHINT:  If it counts from 1970, pass --time-unit s, ms, us or ns.",
                    sqlstate::kBadDate);
    }
  };
  return *time;
}

void Steering::watch_deletions(Staging::Field& field) {
  deleted_.name = field.column.name;
  const bool typed = field.type != "text" || field.column.is(ColumnKind::kTime) || !merge_.deleted_values.empty();
  field.observe = [this, typed](const Value& value, std::size_t line) {
    // No spelling of true or false is this long, or has a digit beside other characters.
    if (typed || value.text.size() < std::string_view("YYMMDD").size()) return;
    if (value.text.find_first_of("0123456789") == std::string::npos) return;
    deleted_.type = "timestamptz";
    staging_.style().observe_time(value.text, line, deleted_.name);
  };
}

// As text, 9 would come after 10.
void Steering::watch_sequence(Staging::Field& field, Typed& typed) {
  typed.name = field.column.name;
  const Column* stored = table_.find(typed.name);
  const bool untyped = field.type == "text" && (stored == nullptr || stored->is(ColumnKind::kText));
  if (untyped) typed.type = "numeric";
  field.observe = [this, &typed, untyped](const Value& value, std::size_t line) {
    if (!untyped || is_plain_number(value.text)) return;
    typed.type = is_lsn(value.text) ? "pg_lsn" : "timestamptz";
    if (typed.type != "pg_lsn") staging_.style().observe_time(value.text, line, typed.name);
  };
}

void Steering::finish(Database& database) {
  retype(database, deleted_, "only true and false or only times for --deleted-column");
  for (Typed& column : sequence_) {
    retype(database, column, "only numbers or only times for --sequence-column, or only positions such as 0/1A");
  }
}

void Steering::retype(Database& database, Typed& column, const std::string& problem) const {
  if (column.type.empty()) return;
  const std::string given = column.name;
  // The table and the date still get the file's text.
  if (given == date_ || given == end_ || table_.find(given) != nullptr) {
    column.name = column_name("zipper:" + column.type.substr(0, 4) + ":" + given);
    database.query("ALTER TABLE " + staging_.name() + " ADD " + quote_name(column.name) + " text");
  }
  try {
    database.query("ALTER TABLE " + staging_.name() + " ALTER " + quote_name(column.name) + " TYPE " + column.type +
                   " USING " + quote_name(given) + "::" + column.type);
  } catch (const ServerError& error) {
    if (!error.sqlstate().starts_with("22")) throw;
    throw Refusal("column " + shown(given) + " must hold " + problem + "\nDETAIL:  " + error.what(), error.sqlstate());
  }
}

NamedArguments Steering::arguments() const {
  Names sequence;
  for (const Typed& column : sequence_) sequence.push_back(column.name);
  return {{"source", staging_.name()},
          {"date_column", date_},
          {"end_column", end_},
          {"deleted_column", deleted_.name},
          {"sequence_column", sequence.size() == 1 ? sequence.front() : quote_names(sequence)},
          {"scope", quote_names(respelled(split_names(merge_.scope), table_.key))}};
}

Names Steering::notes() const {
  const Column* dated_by = table_.find(date_);
  if (dated_by == nullptr || !dated_by->compared || !merge_.snapshot) return {};
  return {"the table compares column " + shown(date_) +
          " too, so each date opens a version of every key; init --date-column leaves it out"};
}

}  // namespace zipper::cli
