// The commands that change what a table says of the past: rollback, retract, undo, restore, revert and correct,
// and those that remove versions: prune, erase and compact.

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <tuple>

#include "cli/commands/changed_values.h"
#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/server/table.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

struct Amendment {
  std::string function;
  NamedArguments arguments;
  std::string counts;  // SQL that words the function's result.
  std::string verb;
  std::string done;
  std::string subject;
  bool asks;
  // For a function that changes several tables: makes a query of its call. The rows have a relation, its counts of
  // inserted, updated and deleted keys, and examples of those.
  std::string (*by_table)(const std::string& call) = nullptr;
};

constexpr const char* kKeysChanged =
    "format('%s %s changed', keys_changed, CASE keys_changed WHEN 1 THEN 'key' ELSE 'keys' END)";

constexpr const char* kRemoved =
    "format('%s %s removed', removed, CASE removed WHEN 1 THEN 'version' ELSE 'versions' END)";

constexpr const char* kKeyCounts = "format('%s inserted, %s updated, %s deleted', inserted, updated, deleted)";

struct TableOutcome {
  std::string table;
  std::string text;
  std::string json;
  Names examples{};
};

struct Outcome {
  std::string text;
  std::vector<TableOutcome> tables;

  // Examples do not count, as a trigger may write the time or draw an id.
  [[nodiscard]] bool has_counts_of(const Outcome& other) const {
    const auto counts = [](const TableOutcome& each) { return std::tie(each.table, each.text); };
    return std::ranges::equal(tables, other.tables, {}, counts, counts);
  }
};

std::string restored_tables(const std::string& call) {
  return "SELECT *, NULL::text[] AS examples FROM " + call + " WHERE inserted + updated + deleted > 0";
}

std::string reverted_tables(const std::string& call) {
  return R"(
      SELECT relation, count(*) FILTER (WHERE change = 'insert') AS inserted,
             count(*) FILTER (WHERE change = 'update') AS updated, count(*) FILTER (WHERE change = 'delete') AS deleted,
             array_agg(concat_ws(': ', change || ' ' || key, )" +
         std::string(kChangedValues) + R"() ORDER BY place) FILTER (WHERE place <= 10) ||
               CASE WHEN count(*) > 10 THEN ARRAY['and ' || count(*) - 10 || ' more'] END AS examples
      FROM (SELECT *, row_number() OVER (PARTITION BY relation ORDER BY key) AS place FROM )" +
         call + ") changes GROUP BY relation";
}

Outcome call_for_tables(const Session& session, const Amendment& amendment, const NamedArguments& arguments) {
  Names parameters;
  const std::string tables = amendment.by_table(session.extension.call_sql(amendment.function, arguments, parameters));
  Outcome outcome;
  for (const Row& row : session.database.query(
           "SELECT relation::text, " + amendment.counts +
               ", json_build_object('inserted', inserted, 'updated', updated, 'deleted', deleted), example FROM (" +
               tables + ") r LEFT JOIN unnest(examples) WITH ORDINALITY e (example, place) ON true ORDER BY 1, place",
           parameters)) {
    if (outcome.tables.empty() || outcome.tables.back().table != row[0]) {
      outcome.tables.push_back({row[0].value_or(""), row[1].value_or(""), row[2].value_or("")});
    }
    if (const Cell& example = row[3]) outcome.tables.back().examples.push_back(*example);
  }
  outcome.text = counted(outcome.tables.size(), "table") + " changed";
  return outcome;
}

Outcome call(const Session& session, const Amendment& amendment, bool dry_run) {
  NamedArguments arguments = amendment.arguments;
  arguments["dry_run"] = true_if(dry_run);
  if (amendment.by_table != nullptr) return call_for_tables(session, amendment, arguments);
  const Row row = session.extension.call(amendment.function, arguments, amendment.counts + ", to_json(r)").front();
  return {row[0].value_or(""), {{session.options.table, row[0].value_or(""), row[1].value_or("")}}};
}

bool confirmed(std::string verb) {
  verb.front() = static_cast<char>(std::toupper(verb.front()));
  std::cerr << verb << "? [y/N] ";
  std::string answer;
  if (!std::getline(std::cin, answer)) std::cerr << '\n';
  answer = lower_case(std::string(trimmed(answer)));
  return answer == "y" || answer == "yes";
}

void report(const Options& options, const Amendment& amendment, const Outcome& outcome, bool dry_run) {
  if (options.output.json && dry_run == options.dry_run) {
    for (const TableOutcome& each : outcome.tables) {
      JsonLine().text("table", each.table).members(each.json).flag("dry_run", dry_run).print();
    }
    return;
  }
  std::ostream& out = options.output.json ? std::cerr : std::cout;
  // Who has been asked has seen the tables.
  if (amendment.by_table != nullptr && (dry_run || options.yes)) {
    for (const TableOutcome& each : outcome.tables) {
      out << printable(each.table) << ": " << each.text << '\n';
      for (const std::string& example : each.examples) out << "  " << printable(example) << '\n';
    }
  }
  out << (dry_run ? "would " + amendment.verb : amendment.done) << ' ' << printable(amendment.subject) << ": "
      << outcome.text << std::endl;
}

int amend(const Session& session, const Amendment& amendment) {
  const Options& options = session.options;
  const std::string nothing = "nothing was " + std::string(amendment.done == "undid" ? "undone" : amendment.done);
  std::optional<Outcome> agreed;
  if (options.dry_run || (amendment.asks && !options.yes)) {
    agreed = call(session, amendment, true);
    // No lock is held while a person thinks.
    session.database.rollback();
    report(options, amendment, *agreed, true);
    if (options.dry_run) return kExitDone;
    if (!confirmed(amendment.verb)) throw Refusal(nothing + "\nHINT:  Answer y, or pass --yes.", sqlstate::kCancelled);
  }
  const Outcome outcome = call(session, amendment, false);
  if (agreed && !outcome.has_counts_of(*agreed)) {
    throw Refusal("the table changed meanwhile, so " + nothing, sqlstate::kChangedMeanwhile);
  }
  session.database.commit();
  report(options, amendment, outcome, false);
  return kExitDone;
}

bool at_terminal() { return isatty(STDIN_FILENO) != 0; }

std::string key_as_json(const Session& session, const std::string& relation) {
  const Names& values = session.options.key_values;
  if (values.empty()) return session.options.key_json;
  const Table table = open_table(session.database, session.extension, relation);
  table.require_key_values(values);
  JsonLine key;
  for (std::size_t index = 0; index < values.size(); ++index) key.json(table.key[index], json_string(values[index]));
  return key.written();
}

const Column& column_to_set(const Table& table, const std::string& given) {
  Names names;
  for (const Column& column : table.columns) names.push_back(column.name);
  const Column* column = table.find(respelled({given}, names).front());
  if (column != nullptr) return *column;
  throw Refusal("table " + printable(table.label) + " has no column " + shown(given), sqlstate::kNoColumn);
}

std::string value_as_json(const Session& session, const Column& column, const std::string& value) {
  Database& database = session.database;
  if (column.is(ColumnKind::kJson)) return database.value("SELECT $1::text::json", {value});
  if (!column.is(ColumnKind::kTime) || column.type.ends_with("range")) return json_string(value);
  // Refuses a date such as 01/02/03, or sets the order that the cast then reads it in.
  static_cast<void>(read_date(database, value, session.options.date_order));
  return json_string(database.value("SELECT $1::text::" + column.type, {value}));
}

std::string changes_as_json(const Session& session, const Table& table) {
  const CorrectOptions& correct = session.options.correct;
  if (!correct.changes.empty()) return correct.changes;
  JsonLine changes;
  Names given;
  const auto set = [&](const Column& column, const std::string& json) {
    if (contains(given, column.name)) throw UsageError("column " + shown(column.name) + " is set twice");
    given.push_back(column.name);
    changes.json(column.name, json);
  };
  for (const std::string& assignment : correct.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes COLUMN=VALUE, not " + shown(assignment));
    const Column& column = column_to_set(table, assignment.substr(0, equals));
    set(column, value_as_json(session, column, assignment.substr(equals + 1)));
  }
  for (const std::string& name : correct.nulls) set(column_to_set(table, name), "null");
  if (given.empty()) throw UsageError("say what to correct, with --set, --set-null, --changes or --delete");
  return changes.written();
}

// With --all, the words of the command are a date and then any tables.
int restore_all(const Session& session) {
  const Options& options = session.options;
  const std::string date = read_date(session.database, options.table, options.date_order);
  Names tables = options.key_values;
  if (!options.date.empty()) tables.insert(tables.begin(), options.date);
  std::string relations;
  for (const std::string& table : tables) {
    relations = session.database.value("SELECT coalesce(nullif($1, ''), '{}')::regclass[] || $2::regclass",
                                       {relations, find_table(session.database, table).name});
  }
  return amend(session, {"zipper_restore_all",
                         {{"at", date}, {"relations", relations}, {"force", true_if(options.force)}},
                         kKeyCounts,
                         "restore",
                         "restored",
                         (tables.empty() ? "all followed tables" : join(tables)) + " to " + date,
                         true,
                         restored_tables});
}

}  // namespace

int run_rollback(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  const std::string date = read_date(session.database, options.date, options.date_order);
  try {
    return amend(session, {"zipper_rollback",
                           {{"relation", table.name}, {"to_date", date}, {"force", true_if(options.force)}},
                           "format('%s removed, %s reopened', removed, reopened)",
                           "roll back",
                           "rolled back",
                           table.label + " to " + date,
                           true});
  } catch (const ServerError& error) {
    if (error.sqlstate() == "23000") throw error.with_hint("If the table should be emptied, pass --force.");
    throw;
  }
}

int run_retract(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  const std::string date = read_date(session.database, options.date, options.date_order);
  const std::string key = key_as_json(session, table.name);
  return amend(session, {"zipper_retract",
                         {{"relation", table.name}, {"at", date}, {"key", key}},
                         kKeysChanged,
                         "retract",
                         "retracted",
                         date + " from " + (key.empty() ? "" : key + " of ") + table.label,
                         at_terminal()});
}

int run_undo(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  return amend(session, {"zipper_undo",
                         {{"relation", table.name}, {"load_id", options.load_id}},
                         kKeysChanged,
                         "undo",
                         "undid",
                         "load " + options.load_id + " of " + table.label,
                         at_terminal()});
}

int run_restore(const Session& session) {
  const Options& options = session.options;
  if (options.restore.all) return restore_all(session);
  if (options.date.empty()) throw UsageError("DATE is required\nTry: zipper restore --help");
  const std::string relation = find_table(session.database, options.table).name;
  const std::string date = read_date(session.database, options.date, options.date_order);
  const std::string key = key_as_json(session, relation);
  return amend(session, {"zipper_restore",
                         {{"relation", relation},
                          {"at", date},
                          {"key", key},
                          {"columns", options.restore.columns},
                          {"related", true_if(options.restore.related)},
                          {"force", true_if(options.force)}},
                         kKeyCounts,
                         "restore",
                         "restored",
                         (key.empty() ? "" : key + " of ") + options.table + " to " + date,
                         at_terminal()});
}

int run_revert(const Session& session) {
  const Options& options = session.options;
  const std::string at = read_date(session.database, options.transaction, options.date_order);
  return amend(session, {"zipper_revert",
                         {{"at", at}, {"force", true_if(options.force)}},
                         kKeyCounts,
                         "revert",
                         "reverted",
                         "the transaction of " + at,
                         true,
                         reverted_tables});
}

int run_correct(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  if (options.key_json.empty()) table.require_key_values(options.key_values);
  const std::string key = key_as_json(session, table.name);
  const std::string from = read_date(session.database, options.date, options.date_order);
  const std::string to =
      options.to_date.empty() ? "" : read_date(session.database, options.to_date, options.date_order);
  const bool deletes = options.correct.deletes;
  return amend(session, {"zipper_correct",
                         {{"relation", table.name},
                          {"key", key},
                          {"changes", deletes ? std::string(kNullArgument) : changes_as_json(session, table)},
                          {"from_date", from},
                          {"to_date", to}},
                         "format('%s %s changed', versions_changed,"
                         " CASE versions_changed WHEN 1 THEN 'version' ELSE 'versions' END)",
                         deletes ? "delete" : "correct",
                         deletes ? "deleted" : "corrected",
                         key + " of " + table.label + " from " + from + (to.empty() ? " on" : " to " + to),
                         at_terminal()});
}

int run_prune(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  const std::string date = read_date(session.database, options.date, options.date_order);
  return amend(session, {"zipper_prune",
                         {{"relation", table.name}, {"before", date}},
                         kRemoved,
                         "prune",
                         "pruned",
                         table.label + " before " + date,
                         true});
}

int run_erase(const Session& session) {
  const Options& options = session.options;
  if (options.key_values.empty() && options.key_json.empty())
    throw UsageError("KEY is required\nTry: zipper erase --help");
  const std::string relation = find_table(session.database, options.table).name;
  const std::string key = key_as_json(session, relation);
  return amend(session, {"zipper_erase",
                         {{"relation", relation}, {"key", key}, {"tell_feed", true_if(options.tell_feed)}},
                         kRemoved,
                         "erase",
                         "erased",
                         key + " from " + options.table,
                         true});
}

int run_compact(const Session& session) {
  const Table table = open_table(session.database, session.extension, session.options.table);
  return amend(
      session,
      {"zipper_compact", {{"relation", table.name}}, kRemoved, "compact", "compacted", table.label, at_terminal()});
}

}  // namespace zipper::cli
