// The commands that write any number of rows: asof, export, diff, changes, feed and rejects.

#include <iostream>
#include <utility>

#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/output/output_file.h"
#include "cli/output/parquet.h"
#include "cli/output/row_writer.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

bool is_instant(const Column& column) { return column.type == "timestamp with time zone"; }

// Hive reads no offset, no infinity and only years of four digits. An instant keeps its offset only if the clock shows
// its time twice.
std::string for_hive(const Column& column, const std::string& value) {
  if (column.is(ColumnKind::kBinary)) return "translate(encode(" + value + ", 'base64'), chr(10), '')";
  // Without quotes, {x} would be read back as Hive's array of that one text.
  if (column.array && column.kind == ColumnKind::kText) {
    return "regexp_replace(" + value + R"(::text, '^[{](?!NULL[}])([^",{}]+)[}]$', '{"\1"}'))";
  }
  const bool is_date = column.type == "date";
  if (!is_date && !is_instant(column) && column.type != "timestamp without time zone") return value;
  const std::string local = value + (is_date ? "::date" : "::timestamp");
  return "CASE WHEN " + local + " >= '10000-01-01' THEN '9999-12-31" + (is_date ? "" : " 23:59:59.999999") + "'" +
         " WHEN " + local + " < '0001-01-01' THEN '0001-01-01" + (is_date ? "" : " 00:00:00") + "'" +
         (is_instant(column) ? " WHEN " + local + "::timestamptz <> " + value + " THEN " + value + "::text" : "") +
         " ELSE " + local + "::text END";
}

void refuse_repeated_hour(const std::vector<Column>& columns, const Row& row) {
  constexpr std::size_t kAfterDay = std::string_view("YYYY-MM-DD").size();
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (!row[index] || !is_instant(columns[index]) || row[index]->find_first_of("+-", kAfterDay) == std::string::npos)
      continue;
    throw Refusal("column " + shown(columns[index].name) + " holds " + *row[index] + ", in an hour that the clock " +
                      "repeats, and Hive's text has no offsets\nHINT:  Set PGTZ=UTC.",
                  sqlstate::kBadDate);
  }
}

// `rest` follows FROM, and calls its rows v.
void write_rows(const Session& session, const std::vector<Column>& columns, const std::string& rest,
                const std::vector<std::string>& parameters) {
  const OutputOptions& output = session.options.output;
  Row header;
  Names selected;
  for (const Column& column : columns) {
    header.emplace_back(column.name);
    std::string value = "v." + quote_name(column.name);
    // Hive and spreadsheets read true and false, but not t and f.
    if (column.is(ColumnKind::kBoolean) && !output.json) value += "::text";
    selected.push_back(output.hive ? for_hive(column, value) : value);
  }
  if (output.json) {
    session.database.for_each_row("SELECT (SELECT to_json(r.*) FROM (SELECT " + join(selected) + ") r) FROM " + rest,
                                  parameters, [](const Row& row) {
                                    JsonLine().members(row.front().value_or("")).print();
                                    check_output();
                                  });
    return;
  }
  // The header waits for the query, so that a refusal leaves the output empty.
  bool header_due = !output.hive;
  const auto write_header = [&] {
    if (std::exchange(header_due, false)) write_row(header, output);
  };
  session.database.for_each_row("SELECT " + join(selected) + " FROM " + rest, parameters, [&](const Row& row) {
    if (output.hive) refuse_repeated_hour(columns, row);
    write_header();
    write_row(row, output);
  });
  write_header();
}

std::string order_by(Names columns) {
  for (std::string& column : columns) column = "v." + quote_name(column);
  return " ORDER BY " + join(columns);
}

// Those that --columns names, of all the table's, or else `usual`.
std::vector<Column> chosen_columns(const Table& table, std::vector<Column> usual, const std::string& list) {
  if (list.empty()) return usual;
  Names all;
  for (const Column& column : table.columns) all.push_back(column.name);
  std::vector<Column> chosen;
  for (const std::string& given : split_names(list)) {
    const Column* column = table.find(respelled({given}, all).front());
    if (column == nullptr) {
      throw Refusal("table " + printable(table.label) + " has no column " + shown(given), sqlstate::kNoColumn);
    }
    if (find_column(chosen, column->name) != nullptr) throw UsageError("--columns names " + shown(given) + " twice");
    chosen.push_back(*column);
  }
  if (chosen.empty()) throw UsageError("--columns needs the names of columns");
  return chosen;
}

// The rows of `table` that meet `condition`, which calls them v.
int write_table(const Session& session, const Table& table, std::vector<Column> usual, const std::string& condition,
                const Names& order) {
  const OutputOptions& output = session.options.output;
  const std::vector<Column> columns = chosen_columns(table, std::move(usual), output.columns);
  const std::string rows = table.name + " v WHERE " + condition;
  OutputFile file(output.file);
  if (output.format != "parquet") {
    try {
      write_rows(session, columns, rows + order_by(order), {});
    } catch (const Refusal&) {
      // Where a write has failed, finishing refuses too, and names the file and the cause.
      if (std::cout || !file.redirects()) throw;
    }
    file.finish();
    return kExitDone;
  }
  const std::size_t count = write_parquet(session.database, columns, rows, order_by(order));
  const bool reports = output.json && file.redirects();
  file.finish();
  if (reports) JsonLine().text("file", output.file).json("rows", std::to_string(count)).print();
  return kExitDone;
}

// `arguments` are those besides the table.
int write_result(const Session& session, const std::string& function, NamedArguments arguments, const Names& names) {
  arguments["relation"] = open_table(session.database, session.extension, session.options.table).name;
  Names parameters;
  const std::string call = session.extension.call_sql(function, arguments, parameters);
  std::vector<Column> columns(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) columns[index].name = names[index];
  write_rows(session, columns, call + " v", parameters);
  return kExitDone;
}

NamedArguments given_span(const Session& session) {
  const Options& options = session.options;
  return {{"from_date", read_date(session.database, options.date, options.date_order)},
          {"to_date", read_date(session.database, options.to_date, options.date_order)}};
}

}  // namespace

int run_asof(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  // COPY takes no parameters.
  const std::string date = session.database.value("SELECT quote_literal($1::text)",
                                                  {read_date(session.database, options.date, options.date_order)});
  // What is left are the columns of a file that was loaded.
  std::vector<Column> columns = table.columns;
  std::erase_if(columns, [](const Column& column) { return column.own || column.computed; });
  return write_table(session, table, columns,
                     session.extension.qualified("zipper_asof") + "(v.*, " + date + "::timestamptz)", table.key);
}

int run_export(const Session& session) {
  const Table table = open_table(session.database, session.extension, session.options.table);
  Names order = table.key;
  order.push_back(table.start_column);
  return write_table(session, table, table.columns, "true", order);
}

int run_diff(const Session& session) {
  return write_result(session, "zipper_diff", given_span(session), {"change", "key", "columns", "old", "new"});
}

int run_changes(const Session& session) {
  return write_result(session, "zipper_changes", given_span(session), {"at", "change", "key", "columns", "old", "new"});
}

int run_feed(const Session& session) {
  return write_result(session, "zipper_feed", {{"after", session.options.after}},
                      {"seq", "load_id", "change", "key", "old", "new"});
}

int run_rejects(const Session& session) {
  return write_result(session, "zipper_rejects", {}, {"load_id", "reason", "data"});
}

}  // namespace zipper::cli
