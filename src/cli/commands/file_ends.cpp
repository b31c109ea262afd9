#include "cli/commands/file_ends.h"

#include "cli/errors.h"
#include "cli/names.h"
#include "core/staged_columns.h"

namespace zipper::cli {
namespace {

// A condition for the rows that have the last row's key. Empty if that has none.
std::string has_key(const Table& table, const DatasetReader::PartEnd& end, Names& parameters) {
  Names conditions;
  for (const std::string& column : table.key) {
    const auto value = end.row.find(column);
    if (value == end.row.end()) return "";
    parameters.push_back(value->second);
    conditions.push_back(quote_name(column) + " = $" + std::to_string(parameters.size()));
  }
  return join(conditions, " AND ");
}

// The stored value of which the last one is the start, if it is. 9.5 is all of 9.50.
Cell stored_longer_value(Database& database, const Table& table, const DatasetReader::PartEnd& end,
                         const std::string& at) {
  const Column* column = table.find(end.ends.open_column);
  if (column == nullptr || column->own || contains(table.key, column->name)) return std::nullopt;
  const auto given = end.row.find(column->name);
  Names parameters = {given == end.row.end() ? "" : given->second, at.empty() ? "infinity" : at};
  const std::string key = has_key(table, end, parameters);
  if (key.empty()) return std::nullopt;
  const std::string start = quote_name(table.start_column);
  const std::string same =
      "CASE WHEN $1 = '' THEN false ELSE " +
      (column->is(ColumnKind::kNumber) ? "value = nullif($1, '')::" + column->type
                                       : "value::text = nullif($1, '')::" + column->type + "::text") +
      " END";
  database.query("SAVEPOINT last_row");
  std::vector<Row> longer;
  try {
    longer =
        database.query("SELECT value::text FROM (SELECT " + quote_name(column->name) + " AS value FROM " + table.name +
                           " WHERE " + key + " AND " + start + " <= $2::timestamptz ORDER BY " + start +
                           " DESC LIMIT 1) stored WHERE starts_with(value::text COLLATE \"C\", $1::text)"
                           " AND value::text <> '' AND NOT " +
                           same,
                       parameters);
  } catch (const ServerError& error) {
    // The merge will say that a value does not fit its type, and which.
    if (!error.sqlstate().starts_with("22") && !error.sqlstate().starts_with("23")) throw;
    database.query("ROLLBACK TO last_row");
  }
  database.query("RELEASE last_row");
  return longer.empty() ? Cell() : longer.front().front();
}

}  // namespace

void check_last_rows(Database& database, const Table& table, const Staging& staging, const std::string& at) {
  const Options& options = staging.options();
  if (options.force) return;
  for (const DatasetReader::PartEnd& end : staging.reader().part_ends()) {
    std::string problem = end.ends.footer;
    std::string hint = "To leave it out, pass --skip-footer " + std::to_string(options.input.skip_footer + 1) +
                       ". If it is a row, pass --force.";
    if (const Cell stored = problem.empty() ? stored_longer_value(database, table, end, at) : Cell()) {
      problem = "the file seems cut off: it has no line end, and column " + shown(end.ends.open_column) +
                " holds only the start of the stored " + shown(*stored);
      hint = "Check that the file is whole. If it is, pass --force.";
    }
    if (problem.empty()) continue;
    std::string message =
        (end.label.empty() ? "" : end.label + ": ") + "line " + std::to_string(end.line) + ": " + problem;
    if (options.merge.max_rejected == 0) throw Refusal(message.append("\nHINT:  ").append(hint));
    Names parameters = {message};
    // The merge rejects a row without a key by itself.
    const std::string key = has_key(table, end, parameters);
    if (key.empty()) continue;
    database.query("UPDATE " + staging.name() + " SET " + quote_name(core::kFaultColumn) +
                       " = $1 WHERE ctid = (SELECT max(ctid) FROM " + staging.name() + " WHERE " + key + ")",
                   parameters);
  }
}

}  // namespace zipper::cli
