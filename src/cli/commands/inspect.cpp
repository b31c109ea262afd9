// The commands that show the state of a table: check, status, loads and journal; and transactions, for all tables.
// repair is here too, as it lists what check does.

#include <iostream>
#include <utility>

#include "cli/commands/changed_values.h"
#include "cli/commands/commands.h"
#include "cli/commands/freshness.h"
#include "cli/errors.h"
#include "cli/output/grid.h"
#include "cli/output/json_line.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// Missing days are shown as ranges, and only the latest, or a table that is loaded monthly would fill the screen.
constexpr const char* kStatusColumns = R"(
    versions, current, closed, keys,
    CASE WHEN first_date = first_date::date THEN first_date::date::text ELSE first_date::text END,
    CASE WHEN last_date = last_date::date THEN last_date::date::text ELSE last_date::text END,
    to_char(last_load, 'YYYY-MM-DD HH24:MI'),
    (SELECT string_agg(concat_ws('..', first, nullif(last, first)), ' ' ORDER BY first)
            || coalesce(' and ' || nullif(cardinality(missing_days) - sum(last - first + 1), 0) || ' earlier', '')
     FROM (SELECT min(day) AS first, max(day) AS last
           FROM unnest(missing_days) WITH ORDINALITY AS missing(day, number)
           GROUP BY day - number::integer ORDER BY 1 DESC LIMIT 3) runs))";

Names texts(const Row& row) {
  Names cells;
  for (const Cell& cell : row) cells.push_back(cell.value_or("-"));
  return cells;
}

Names readable_tables(const Session& session) {
  Names tables;
  for (const Row& row :
       session.database.query("SELECT relation::text FROM " + session.extension.qualified("zipper_tables") +
                              " JOIN pg_class ON oid = relation WHERE has_table_privilege(oid, 'SELECT')"
                              " AND has_schema_privilege(relnamespace, 'USAGE') AND NOT "
                              "pg_is_other_temp_schema(relnamespace) ORDER BY 1")) {
    tables.push_back(row.front().value_or(""));
  }
  return tables;
}

// The rows of a function: `columns` of them under `headings`, or all as JSON.
int list(const Session& session, const std::string& function, const NamedArguments& arguments,
         const std::string& columns, const Names& headings) {
  const bool json = session.options.output.json;
  Names parameters;
  const std::string call = session.extension.call_sql(function, arguments, parameters);
  std::vector<Names> lines = {headings};
  session.database.for_each_row("SELECT " + (json ? "to_json(r)" : columns) + " FROM " + call + " r", parameters,
                                [&](const Row& row) {
                                  if (json) JsonLine().members(row.front().value_or("")).print();
                                  if (!json) lines.push_back(texts(row));
                                });
  if (!json) print_grid(std::move(lines));
  return kExitDone;
}

NamedArguments of_table(const Session& session) {
  return {{"relation", open_table(session.database, session.extension, session.options.table).name}};
}

// Prints the problems that `function` lists, and returns their number.
std::size_t print_problems(const Session& session, const std::string& function, const NamedArguments& arguments) {
  const bool json = session.options.output.json;
  Names parameters;
  const std::string call = session.extension.call_sql(function, arguments, parameters);
  std::size_t problems = 0;
  session.database.for_each_row((json ? "SELECT to_json(r) FROM " : "SELECT problem, key, detail FROM ") + call + " r",
                                parameters, [&](const Row& row) {
                                  ++problems;
                                  if (json) JsonLine().members(row.front().value_or("")).print();
                                  if (!json) std::cout << printable(join(texts(row), "  ")) << '\n';
                                });
  return problems;
}

void print_total(const Session& session, const Table& table, std::size_t problems, const std::string& outcome) {
  if (session.options.output.json) return;
  std::cout << printable(table.label) << ": "
            << (problems == 0 ? "no problems" : counted(problems, "problem") + outcome) << '\n';
}

}  // namespace

int run_check(const Session& session) {
  const Table table = open_table(session.database, session.extension, session.options.table);
  const std::size_t problems = print_problems(session, "zipper_check", {{"relation", table.name}});
  print_total(session, table, problems, "");
  return problems == 0 ? kExitDone : kExitRefused;
}

int run_repair(const Session& session) {
  const bool dry_run = session.options.dry_run;
  const Table table = open_table(session.database, session.extension, session.options.table);
  const std::size_t problems =
      print_problems(session, "zipper_repair", {{"relation", table.name}, {"dry_run", true_if(dry_run)}});
  session.database.commit();
  print_total(session, table, problems, dry_run ? " to mend (dry run)" : " mended");
  return kExitDone;
}

int run_status(const Session& session) {
  const std::string& given = session.options.table;
  const Freshness freshness(session);
  const Names tables =
      given.empty() ? readable_tables(session) : Names{open_table(session.database, session.extension, given).label};
  // A monitor that looks into the wrong database must not stay green.
  if (tables.empty() && freshness.is_asked()) {
    throw Refusal("there is no tracked table that you may read", sqlstate::kNoData);
  }
  std::vector<Names> lines = {
      {"table", "versions", "current", "closed", "keys", "first date", "last date", "last load", "missing days"}};
  const bool json = session.options.output.json;
  int status = kExitDone;
  Names complaints;
  for (const std::string& table : tables) {
    try {
      Names line = texts(
          session.extension.call("zipper_status", {{"relation", table}}, std::string("to_json(r), ") + kStatusColumns)
              .front());
      const Names alerts = freshness.alerts(table, line.front());
      for (const std::string& alert : alerts) complaints.push_back(printable(table) + ": " + alert);
      JsonLine members;
      members.text("table", table).members(std::exchange(line.front(), table));
      if (freshness.is_asked()) members.list("alerts", alerts);
      if (json) members.print();
      lines.push_back(std::move(line));
    } catch (const ServerError& error) {
      // One table that is refused must not hide the others.
      print_error(error.in(printable(table)), json);
      session.database.rollback();
      status = kExitRefused;
    }
  }
  if (!json && (status == kExitDone || lines.size() > 1)) print_grid(std::move(lines));
  for (const std::string& complaint : json ? Names() : complaints) std::cerr << "zipper: " << complaint << '\n';
  return complaints.empty() ? status : kExitRefused;
}

int run_loads(const Session& session) {
  return list(
      session, "zipper_loads", of_table(session),
      "load_id, action, CASE WHEN at = at::date THEN at::date::text ELSE at::text END, regexp_replace(source, "
      "'^pg_temp[.]\"(.*)\"$', '\\1'), source_rows, inserted,"
      " updated, deleted, unchanged, role, to_char(started_at, 'YYYY-MM-DD HH24:MI'), CASE WHEN undone THEN 'yes' END",
      {"load", "action", "date", "source", "rows", "inserted", "updated", "deleted", "unchanged", "role", "started",
       "undone"});
}

int run_journal(const Session& session) {
  return list(session, "zipper_journal", of_table(session),
              "load_id, action, versions_added, versions_changed, versions_removed, undone_by, role,"
              " to_char(committed_at, 'YYYY-MM-DD HH24:MI'), actor, note",
              {"load", "action", "added", "changed", "removed", "undone by", "role", "committed", "actor", "note"});
}

int run_transactions(const Session& session) {
  const Options& options = session.options;
  const auto read = [&](const std::string& date) {
    return date.empty() ? "" : read_date(session.database, date, options.date_order);
  };
  if (!options.transaction.empty()) {
    return list(session, "zipper_transaction", {{"at", read(options.transaction)}},
                std::string("relation, change, key, ") + kChangedValues, {"table", "change", "key", "values"});
  }
  const std::string from = read(options.date.empty() ? "yesterday" : options.date);
  return list(session, "zipper_transactions", {{"from_date", from}, {"to_date", read(options.to_date)}},
              "at, actor, note, array_to_string(relations, ' '), inserted, updated, deleted",
              {"at", "actor", "note", "tables", "inserted", "updated", "deleted"});
}

}  // namespace zipper::cli
