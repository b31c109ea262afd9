// A column is stored in the Parquet type that holds all its values, and as text if there is none. For most columns the
// SQL type decides that. For the others one query looks at the values first: a numeric without a declared scale that
// holds 9.5 and 120.25 becomes a decimal with two places, and one that holds NaN becomes text.

#include "cli/output/parquet.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "cli/arrow/protocol.h"
#include "cli/errors.h"
#include "cli/formats/arrow_program.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// Parquet has longer decimals, but DuckDB reads those as floats.
constexpr int kMaxDigits = 38;

struct StoredColumn {
  std::string name;
  std::string value;     // As SQL.
  std::string declared;  // The SQL type with its modifier, and without domains.
  std::string element;   // The SQL type in which the value, or each element, is sent and stored.
  bool is_list = false;
  int precision = 0;  // Of a decimal. 0 until the values have given it.
  int scale = 0;

  void store_as_text() {
    element = "text";
    is_list = false;
  }
};

StoredColumn stored_by_type(const Column& column) {
  StoredColumn stored{column.name, "v." + quote_name(column.name), column.declared_type,
                      column.type.substr(0, column.type.find('[')), column.array};
  if (column.kind == ColumnKind::kText) {
    stored.element = "text";
  } else if (stored.element == "numeric") {
    const std::size_t open = stored.declared.find('(');
    const int precision = open == std::string::npos ? 0 : std::stoi(stored.declared.substr(open + 1));
    stored.scale = column.digits.value_or(0);
    if (precision <= kMaxDigits && stored.scale >= 0 && stored.scale <= precision) stored.precision = precision;
  } else if (column.kind == ColumnKind::kJson && !column.array) {
    stored.element = "json";
  } else if (!contains({"boolean", "smallint", "integer", "bigint", "real", "double precision", "bytea", "uuid", "date",
                        "time without time zone", "timestamp without time zone", "timestamp with time zone"},
                       stored.element)) {
    stored.store_as_text();
  }
  return stored;
}

// The largest that `function` gives for the column's values, or for their elements.
std::string largest(const StoredColumn& column, const std::string& function) {
  if (!column.is_list) return "max(" + function + "(" + column.value + "))";
  return "max((SELECT max(" + function + "(x)) FROM unnest(" + column.value + ") x))";
}

// An aggregate that gives the scale that the values need, or -1 if one does not fit. Empty if the type says enough.
std::string survey_sql(const StoredColumn& column) {
  Names misfits;
  std::string scale = std::to_string(column.scale);
  if (column.is_list) {
    misfits.push_back("bool_or(array_ndims(" + column.value + ") > 1 OR array_lower(" + column.value + ", 1) <> 1)");
  }
  if (column.element == "time without time zone") misfits.push_back(largest(column, "") + " = '24:00'");
  if (column.element == "numeric") {
    if (column.precision == 0) scale = "coalesce(" + largest(column, "scale") + ", 0)";
    const std::string digits = std::to_string(kMaxDigits);
    // NaN is larger than every number.
    misfits.push_back(scale + " > " + digits + " OR " + largest(column, "abs") + " >= 10::numeric ^ (" + digits +
                      " - least(" + scale + ", " + digits + "))");
  }
  return misfits.empty() ? "" : "CASE WHEN " + join(misfits, " OR ") + " THEN -1 ELSE " + scale + " END";
}

void survey(Database& database, std::vector<StoredColumn>& columns, const std::string& rows) {
  std::vector<StoredColumn*> open;
  Names aggregates;
  for (StoredColumn& column : columns) {
    std::string sql = survey_sql(column);
    if (sql.empty()) continue;
    open.push_back(&column);
    aggregates.push_back(std::move(sql));
  }
  if (open.empty()) return;
  const Row scales = database.query("SELECT " + join(aggregates) + " FROM " + rows).front();
  for (std::size_t index = 0; index < open.size(); ++index) {
    StoredColumn& column = *open[index];
    column.scale = std::stoi(scales[index].value_or(""));
    if (column.precision == 0) column.precision = kMaxDigits;
    if (column.scale < 0) column.store_as_text();
  }
}

// False if the program has ended, as it does when it fails.
bool send_all(const ArrowProgram& program, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(program.socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

// The number of rows that it wrote.
std::size_t await_answer(const ArrowProgram& program) {
  shutdown(program.socket(), SHUT_WR);
  std::string answer;
  std::array<char, 1024> buffer{};
  for (ssize_t got = 0; (got = read(program.socket(), buffer.data(), buffer.size())) > 0;)
    answer.append(buffer.data(), got);
  if (const auto rows = to_integer(answer)) return *rows;
  throw Refusal(
      "cannot write Parquet: " + (answer.empty() ? std::string(arrow_protocol::kProgram) + " stopped before the end"
                                                 : printable(as_utf8(answer))),
      sqlstate::kInputOutput);
}

}  // namespace

std::size_t write_parquet(Database& database, const std::vector<Column>& columns, const std::string& rows,
                          const std::string& order) {
  require_arrow("writes Parquet");
  std::vector<StoredColumn> stored;
  std::ranges::transform(columns, std::back_inserter(stored), stored_by_type);
  // The survey must see the rows that are written.
  database.rollback();
  database.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  survey(database, stored, rows);

  Names arguments = {arrow_protocol::kWrite};
  Names selected;
  for (const StoredColumn& column : stored) {
    const std::string brackets = column.is_list ? "[]" : "";
    const bool is_decimal = column.element == "numeric";
    const std::string digits = " " + std::to_string(column.precision) + " " + std::to_string(column.scale);
    arguments.insert(arguments.end(),
                     {column.name, column.element + (is_decimal ? digits : "") + brackets, column.declared});
    selected.push_back(column.value + "::" + (is_decimal ? "text" : column.element) + brackets);
  }
  database.copy_out("COPY (SELECT " + join(selected) + " FROM " + rows + order + ") TO STDOUT (FORMAT binary)");
  const ArrowProgram program(arguments, STDIN_FILENO);
  constexpr std::size_t kBatchBytes = std::size_t{64} << 10U;
  std::string batch;
  for (bool more = true; more; batch.clear()) {
    while (more && batch.size() < kBatchBytes) {
      const std::string_view row = database.next_copied();
      batch += row;
      more = !row.empty();
    }
    more = send_all(program, batch) && more;
  }
  return await_answer(program);
}

}  // namespace zipper::cli
