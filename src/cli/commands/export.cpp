#include <utility>

#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/names.h"
#include "cli/output/row_writer.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// `rest` follows FROM.
void write_rows(const Session& session, const std::vector<Column>& columns, const std::string& rest,
                const std::vector<std::string>& parameters) {
  const OutputOptions& output = session.options.output;
  Row header;
  Names selected;
  for (const Column& column : columns) {
    header.emplace_back(column.name);
    // Hive and spreadsheets read true and false, but not t and f.
    selected.push_back("v." + quote_name(column.name) + (column.kind == ColumnKind::kBoolean ? "::text" : ""));
  }
  // The header waits for the query, so that a refusal leaves the output empty.
  bool header_due = !output.hive;
  const auto write_header = [&] {
    if (std::exchange(header_due, false)) write_row(header, output);
  };
  session.database.for_each_row("SELECT " + join(selected) + " FROM " + rest, parameters, [&](const Row& row) {
    write_header();
    write_row(row, output);
  });
  write_header();
}

std::string order_by(Names columns) {
  for (std::string& column : columns) column = "v." + quote_name(column);
  return " ORDER BY " + join(columns);
}

}  // namespace

int run_asof(const Session& session) {
  const Options& options = session.options;
  Table table = open_table(session.database, session.extension, options.table);
  const std::string date = read_date(session.database, options.date, options.date_order);
  // What is left are the columns of a file that was loaded.
  std::erase_if(table.columns, [](const Column& column) { return column.versioning || column.computed; });
  write_rows(session, table.columns,
             table.name + " v WHERE " + session.extension.qualified("zipper_asof") + "(v.*, $1::timestamptz)" +
                 order_by(table.key),
             {date});
  return kExitDone;
}

int run_export(const Session& session) {
  const Table table = open_table(session.database, session.extension, session.options.table);
  Names order = table.key;
  order.push_back(table.start_column);
  write_rows(session, table.columns, table.name + " v" + order_by(order), {});
  return kExitDone;
}

}  // namespace zipper::cli
