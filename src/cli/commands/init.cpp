#include "cli/commands/init.h"

#include <algorithm>
#include <iostream>
#include <map>

#include "cli/commands/steering.h"
#include "cli/errors.h"
#include "cli/formats/chosen_types.h"
#include "cli/formats/dataset_reader.h"
#include "cli/formats/events.h"
#include "cli/formats/formats.h"
#include "cli/formats/narrowest_type.h"
#include "cli/input_limits.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/server/source_reader.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// The columns of some files, and what their values say of the types.
struct Survey {
  Names columns;
  std::map<std::string, std::string> own_types;
  std::map<std::string, NarrowestType> values;
  Names declared;  // These keep their types without --types.

  [[nodiscard]] std::string type_of(const std::string& column) const {
    return own_types.at(column).empty() ? values.at(column).name() : own_types.at(column);
  }
};

void survey_one(const Dataset& dataset, Expected expected, bool reads_values, Survey& survey) {
  const Options& options = expected.options;
  const bool is_first = survey.columns.empty();
  expected.known = survey.columns;
  DatasetReader reader(dataset, expected);
  const auto is_typed = [](const FileColumn& column) { return !column.type.empty(); };
  const bool reads_rows =
      reader.rows_name_columns() || (reads_values && !std::ranges::all_of(reader.columns(), is_typed));
  std::vector<NarrowestType*> types;
  const auto add_columns = [&] {
    while (types.size() < reader.columns().size()) types.push_back(&survey.values[reader.columns()[types.size()].name]);
  };
  Progress progress = progress_of(dataset, options);
  for (std::size_t rows = 1; reads_rows && reader.next(); progress.reading(reader.bytes_read(), rows++)) {
    add_columns();
    for (std::size_t column = 0; column < types.size(); ++column) {
      const Value& value = reader.row()[column];
      const bool counts = reads_values || value.form == Value::Form::kNested;
      if (counts && !contains(options.input.nulls, value.text)) types[column]->observe(value);
    }
  }
  add_columns();
  for (const FileColumn& column : reader.columns()) {
    if (is_first) survey.columns.push_back(column.name);
    if (is_first && column.declared) survey.declared.push_back(column.name);
    survey.own_types.emplace(column.name, column.type);
  }
}

// The first gives the columns. The types must hold the values of all.
Survey survey_all(const std::vector<Dataset>& datasets, const Options& options, const Names& key, bool reads_values) {
  Expected expected{options, key, key, {}, {}, {}, {}};
  std::ranges::copy(steering_columns(options.merge, {}), std::back_inserter(expected.required));
  Survey survey;
  for (const Dataset& dataset : datasets) {
    try {
      survey_one(dataset, expected, reads_values, survey);
    } catch (const Refusal& refusal) {
      throw refusal.in(file_label(dataset.path));
    }
    if (!reads_values) break;
  }
  return survey;
}

std::string own_name(const NamedArguments& track, const std::string& argument) {
  const std::string& given = track.at(argument + "_column");
  if (!given.empty()) return given;
  return argument == "current" ? "is_current" : argument + "_date";
}

// zipper_track would take a column of such a name for its own.
void refuse_clashes(const Names& columns, const NamedArguments& track) {
  for (const std::string argument : {"start", "end", "current"}) {
    if (!contains(columns, own_name(track, argument))) continue;
    throw Refusal("the file has a column " + shown(own_name(track, argument)) +
                      ", and zipper needs that name for its " + "own\nHINT:  Choose another with --" + argument +
                      "-column. For a file of versions, use zipper import.",
                  sqlstate::kNameTaken);
  }
}

// Takes the period and the flag out of `columns`, for zipper_track to add them under the file's names.
void take_period(const Survey& survey, Names& columns, NamedArguments& track) {
  for (const std::string argument : {"start", "end", "current"}) {
    const std::string name = respelled({own_name(track, argument)}, columns).front();
    if (std::erase(columns, name) > 0) {
      track[argument + "_column"] = name;
    } else if (argument != "current") {
      throw Refusal("the file has no column " + shown(name) + "\nHINT:  Name it with --" + argument + "-column.",
                    sqlstate::kNoColumn);
    }
  }
  const std::string type = survey.type_of(track["start_column"]);
  if (track["grain"].empty() && type.starts_with("timestamp")) track["grain"] = type;
}

void refuse_too_wide(std::size_t columns, const NamedArguments& track) {
  const std::size_t added = 2 + (track.at("current_column").empty() ? 0 : 1) + (track.at("audit").empty() ? 0 : 4);
  if (columns + added <= kMaxTableColumns) return;
  throw Refusal("the file has " + counted(columns, "column") + ", and zipper adds " +
                    (added == 2 ? "two, for the start and the end" : std::to_string(added) + " of its own") +
                    ", but a table can have at most " + std::to_string(kMaxTableColumns),
                sqlstate::kTooManyColumns);
}

// As text, 9 would come after 10.
std::string sequence_type(const Survey& survey, const std::string& column, bool of_events) {
  if (!contains(survey.columns, column)) {
    if (!of_events) throw Refusal("the file has no column " + shown(column) + " for --sequence", sqlstate::kNoColumn);
    return column.ends_with("file") || column.ends_with("_lsn") ? "text" : "numeric";
  }
  const std::string& own = survey.own_types.at(column);
  if (!own.empty()) return own;
  const std::string ordering = survey.values.at(column).ordering_name();
  return ordering.empty() ? "text" : ordering;
}

}  // namespace

std::vector<Dataset> given_datasets(const Options& options) {
  if (!options.source.conninfo.empty()) return {source_dataset(options)};
  Names notes;
  const bool has_all_keys = options.merge.snapshot || !options.merge.missing_at.empty();
  std::vector<Dataset> datasets = find_datasets(options.files, {has_all_keys, options.date_format}, notes);
  print_notes("", notes);
  return datasets;
}

void mark_chosen_types(Database& database, const std::string& table, const Names& columns) {
  for (const std::string& column : columns) {
    database.query("COMMENT ON COLUMN " + table + "." + quote_name(column) + " IS '" + kChosenTypeComment + "'");
  }
}

void track(const Session& session, const std::string& relation, const Names& columns, NamedArguments arguments) {
  arguments["key"] = session.options.key_columns;
  for (const char* list : {"key", "ignore", "overwrite", "sequence"}) {
    arguments[list] = quote_names(respelled(split_names(arguments[list]), columns));
  }
  arguments["relation"] = relation;
  session.extension.call("zipper_track", arguments, "*");
}

NewTable create_table(const Session& session, const std::vector<Dataset>& datasets, bool has_period) {
  const Options& options = session.options;
  NamedArguments arguments = options.track;
  const Names key = split_names(options.key_columns);
  if (key.empty() || contains(key, "")) throw UsageError("--key needs the names of columns");
  const Survey survey =
      survey_all(datasets, options, key, options.types || has_period || !arguments["sequence"].empty());
  const bool of_events = holds_events(datasets.front().parts.front().path, options.input);
  if (of_events && arguments["sequence"].empty()) {
    for (arguments["sequence"] = "log_position"; contains(survey.columns, arguments["sequence"]);)
      arguments["sequence"] += '_';
  }
  const Names sequence = respelled(split_names(arguments["sequence"]), survey.columns);

  NewTable table{quote_table_name(session.database, options.table), survey.columns, {}, respelled(key, survey.columns)};
  Names& columns = table.columns;
  Names needed = steering_columns(options.merge, columns);
  for (const std::string& name : needed) {
    if (!contains(sequence, name)) std::erase(columns, name);
  }
  std::ranges::copy(table.key, std::back_inserter(needed));
  for (const std::string& name : needed) {
    if (contains(survey.columns, name)) continue;
    throw Refusal(file_label(datasets.front().path) + ": the file has no column " + shown(name), sqlstate::kNoColumn);
  }
  for (const char* name :
       {core::kEventTimeColumn, core::kEventDeletesColumn, core::kEventKindColumn, core::kEventPositionColumn})
    std::erase(columns, name);
  std::ranges::copy_if(sequence, std::back_inserter(columns),
                       [&](const auto& name) { return !contains(survey.columns, name); });
  if (has_period) take_period(survey, columns, arguments);
  // Beside --date-column, an --end-column that the file has will steer the loads too.
  if (!options.merge.date_column.empty() && !arguments["end_column"].empty()) {
    std::erase(columns, respelled({arguments["end_column"]}, columns).front());
  }
  refuse_clashes(columns, arguments);
  refuse_too_wide(columns.size(), arguments);

  Names definitions;
  Names chosen;
  for (const std::string& column : columns) {
    std::string type = contains(sequence, column) ? sequence_type(survey, column, of_events) : survey.type_of(column);
    const bool is_typed = options.types || contains(sequence, column) || contains(survey.declared, column);
    // As text, JSON with its members in another order would open a version.
    if (!is_typed && type != "bytea" && type != "jsonb") type = "text";
    if (options.types && !of_events && !contains(sequence, column) && survey.own_types.at(column).empty() &&
        !contains({"text", "jsonb", "boolean", "uuid"}, type)) {
      chosen.push_back(column);
    }
    definitions.push_back(quote_name(column) + " " + table.types.emplace_back(type));
  }
  try {
    session.database.query("CREATE TABLE " + table.name + " (" + join(definitions) + ")");
  } catch (const ServerError& error) {
    if (error.sqlstate() != "42P07") throw;
    throw error.with_hint("zipper load fills a table that exists, once the SQL function zipper_track has tracked it.");
  }
  mark_chosen_types(session.database, table.name, chosen);
  track(session, table.name, columns, arguments);
  return table;
}

int run_init(const Session& session) {
  const NewTable table = create_table(session, given_datasets(session.options), false);
  session.database.commit();
  if (session.options.output.json) {
    JsonLine()
        .text("table", table.name)
        .list("columns", table.columns)
        .list("types", table.types)
        .list("key", table.key)
        .print();
    return kExitDone;
  }
  Names columns = table.columns;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (session.options.types || table.types[index] != "text") columns[index] += " " + table.types[index];
  }
  std::cout << printable("created " + table.name + " (" + join(columns) + "), tracked by " + join(table.key)) << '\n';
  return kExitDone;
}

}  // namespace zipper::cli
