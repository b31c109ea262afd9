#include "cli/server/extension.h"

#include "cli/errors.h"
#include "cli/input/date_order.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

std::string order_of(const std::string& date, const std::string& chosen) {
  try {
    DateOrder order(chosen);
    order.observe(date, 0, "");
    return order.settle();
  } catch (const Refusal& ambiguous) {
    throw UsageError(ambiguous.what());
  }
}

}  // namespace

Extension::Extension(Database& database)
    : database_(database),
      schema_(database.value("SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'zipper'")) {
  if (schema_.empty()) {
    throw Refusal("database " + shown(database.value("SELECT current_database()")) +
                      " does not have the zipper extension\nHINT:  Run CREATE EXTENSION zipper there as a superuser, or"
                      " choose another database with -d.",
                  sqlstate::kWrongState);
  }
  const std::string older = database.value(
      "SELECT extversion FROM pg_extension WHERE extname = 'zipper'"
      " AND string_to_array(extversion, '.')::int[] < string_to_array($1, '.')::int[]",
      {ZIPPER_VERSION});
  if (!older.empty()) {
    throw Refusal("this database has release " + older +
                      " of the zipper extension\nHINT:  Install release " ZIPPER_VERSION
                      " on the server, and run ALTER EXTENSION zipper UPDATE.",
                  sqlstate::kWrongState);
  }
}

std::vector<Row> Extension::call(const std::string& function, const NamedArguments& arguments,
                                 const std::string& columns) {
  Names parameters;
  const std::string called = call_sql(function, arguments, parameters);
  return database_.query("SELECT " + columns + " FROM (SELECT * FROM " + called + ") r", parameters);
}

std::string Extension::call_sql(const std::string& function, const NamedArguments& arguments, Names& parameters) const {
  Names named;
  for (const auto& [name, value] : arguments) {
    if (value.empty()) continue;
    const bool is_null = value == kNullArgument;
    if (!is_null) parameters.push_back(value);
    named.push_back(quote_name(name) + " => " + (is_null ? "NULL" : "$" + std::to_string(parameters.size())));
  }
  return (function.starts_with("zipper_internal.") ? function : qualified(function)) + "(" + join(named) + ")";
}

std::string read_date(Database& database, const std::string& date, const std::string& order) {
  set_date_order(database, order_of(date, order));
  try {
    return database.value(
        "SELECT CASE WHEN at = at::date THEN at::date::text ELSE at::text END FROM CAST($1::text AS timestamptz) at",
        {date});
  } catch (const ServerError& error) {
    if (error.sqlstate().starts_with("22")) throw UsageError(shown(date) + " is not a date, such as 2020-06-21");
    throw;
  }
}

std::string read_interval(Database& database, const std::string& interval) {
  try {
    return database.value("SELECT $1::text::interval", {interval});
  } catch (const ServerError& error) {
    if (error.sqlstate().starts_with("22"))
      throw UsageError(shown(interval) + " is not an interval, such as '1 month'");
    throw;
  }
}

void set_date_order(Database& database, const std::string& order) {
  database.query("SELECT set_config('DateStyle', $1, true)", {"ISO, " + order});
}

}  // namespace zipper::cli
