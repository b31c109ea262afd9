#include "cli/commands/copy_source.h"

#include <algorithm>

#include "cli/errors.h"
#include "cli/server/connect.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// For each partition, its server's address, its table's name there, and its own name.
constexpr const char* kShardsQuery = R"(
    SELECT (SELECT string_agg(format('%s=%s', option_name, CASE WHEN option_value ~ '^[^\s\\'']+$' THEN option_value
                     ELSE '''' || regexp_replace(option_value, '[\\'']', '\\\&', 'g') || '''' END), ' ')
            FROM pg_options_to_table(srvoptions) WHERE option_name IN ('service', 'host', 'hostaddr', 'port', 'dbname')),
           format('%I.%I',
             coalesce((SELECT option_value FROM pg_options_to_table(ftoptions) WHERE option_name = 'schema_name'), nspname),
             coalesce((SELECT option_value FROM pg_options_to_table(ftoptions) WHERE option_name = 'table_name'), relname)),
           c.oid::regclass
    FROM pg_inherits JOIN pg_foreign_table ON ftrelid = inhrelid JOIN pg_foreign_server s ON s.oid = ftserver
      JOIN pg_class c ON c.oid = ftrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE inhparent = $1::regclass ORDER BY relname)";

// Two connections that give the same reach one table.
constexpr const char* kIdentityQuery =
    "SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), to_regclass($1)::oid)";

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return word + "'";
}

// A snapshot of the coordinator does not hold on Citus's workers, so the writers of a distributed table must wait.
bool is_distributed(Database& database, const std::string& table) {
  return database.value("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')") == "t" &&
         database.value("SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = $1::regclass)", {table}) ==
             "t";
}

void require_sound(Database& database, const Extension& extension, const std::string& table) {
  const std::string problems =
      database.value("SELECT count(*) FROM " + extension.qualified("zipper_check") + "($1)", {table});
  if (problems == "0") return;
  throw Refusal("the history in table " + printable(table) + " has " +
                    counted(to_integer(problems).value_or(0), "problem") +
                    "\nHINT:  zipper check lists them, and zipper repair mends them.",
                sqlstate::kOverlap);
}

void open_source(CopySource& source, const ConnectionOptions& connection, const std::string& table) {
  source.database = std::make_unique<Database>(connection);
  Database& database = *source.database;
  source.label += " (" + printable(database.address()) + ")";
  const Extension extension(database);
  try {
    source.name = find_history_or_table(database, table).name;
  } catch (const Refusal& refusal) {
    if (refusal.sqlstate() != sqlstate::kNoTable) throw;
    throw refusal.with_hint("If it has another name there, give that with --from-table.");
  }
  const bool blocks_writers = is_distributed(database, source.name);
  // The lock comes before the snapshot, in which a table that was rewritten meanwhile would seem empty.
  database.rollback();
  database.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  use_portable_text(database);
  database.query("LOCK " + source.name + (blocks_writers ? " IN SHARE MODE" : " IN ACCESS SHARE MODE"));
  // With this, a policy that would hide a row raises an error.
  database.query("SET LOCAL row_security = off");
  database.query("SET LOCAL search_path = pg_catalog, pg_temp");

  const Row row = database
                      .query(
                          "SELECT $1::regclass::oid, settings, key, is_parent, has_records, rejected"
                          " FROM zipper_internal.describe_source($1)",
                          {source.name})
                      .front();
  auto next = [cell = row.begin()]() mutable { return (cell++)->value_or(""); };
  source.oid = next();
  source.settings = next();
  source.key = next();
  source.is_parent = next() == "t";
  source.has_records = next() == "t";
  source.rejected = next();
  if (!source.is_parent) require_sound(database, extension, source.name);
}

void add_source(std::vector<CopySource>& sources, const ConnectionOptions& connection, const std::string& table) {
  CopySource& source = sources.emplace_back();
  source.label = "source " + std::to_string(sources.size());
  if (!is_connection_string(connection.dbname))
    throw UsageError(source.label + " is not a database's name, a connection string or a URI");
  try {
    open_source(source, connection, table);
  } catch (const Refusal& refusal) {
    throw refusal.in(source.label);
  }
}

std::string hint_for_shards(const CopySource& parent, const std::string& table) {
  std::string command = "zipper copy " + shell_word(table) + " --from PARENT --from-table " + shell_word(parent.name);
  for (const Row& shard : parent.query(kShardsQuery, {parent.name}))
    command += " --from " + shell_word(shard[0].value_or("")) + " --from-table " + shell_word(shard[1].value_or(""));
  return "With the parent's connection string for PARENT, and the addresses at which you reach the shards, run: " +
         printable(command);
}

// An address such as localhost may lead elsewhere from here than from the parent's server, so the counts must agree.
void add_shards(std::vector<CopySource>& sources, ConnectionOptions connection, const std::string& table) {
  const std::string hint = hint_for_shards(sources.front(), table);
  connection.user = sources.front().database->value("SELECT session_user");
  for (const Row& shard : sources.front().query(kShardsQuery, {sources.front().name})) {
    connection.dbname = shard[0].value_or("");
    try {
      add_source(sources, connection, shard[1].value_or(""));
      if (sources.front().query("SELECT count(*) FROM " + shard[2].value_or("")) ==
          sources.back().query("SELECT count(*) FROM " + sources.back().name)) {
        continue;
      }
      throw Refusal(sources.back().label + ": it has other rows than the parent shows", sqlstate::kWrongState);
    } catch (const Refusal& refusal) {
      if (std::string_view(refusal.what()).find("\nHINT:") != std::string_view::npos) throw;
      throw refusal.with_hint(hint);
    }
  }
}

// A shard that was forgotten would go unnoticed.
void require_all_shards(const std::vector<CopySource>& sources, const std::string& table) {
  const auto parent = std::ranges::find(sources, true, &CopySource::is_parent);
  if (parent == sources.end()) return;
  const std::size_t shards = parent->query(kShardsQuery, {parent->name}).size();
  if (shards > 0 && shards + 1 == sources.size() && std::ranges::count(sources, true, &CopySource::is_parent) == 1)
    return;
  throw Refusal(parent->label + ": table " + printable(parent->name) + " is the parent of " +
                    counted(shards, "postgres_fdw shard") +
                    ", so name all of them or none\nHINT:  " + hint_for_shards(*parent, table),
                sqlstate::kWrongState);
}

void require_different(const std::vector<CopySource>& sources, Database& target, const std::string& table) {
  Names identities{target.value(kIdentityQuery, {quote_table_name(target, table)})};
  for (const CopySource& source : sources) {
    const std::string identity = source.database->value(kIdentityQuery, {source.name});
    if (std::ranges::count(identities, identity) > 0) {
      throw Refusal(
          source.label + (identity == identities.front() ? ": it is the table to be filled" : ": it is given twice"),
          sqlstate::kBadArgument);
    }
    identities.push_back(identity);
  }
}

}  // namespace

std::vector<Row> CopySource::query(const std::string& sql, const std::vector<std::string>& parameters) const {
  try {
    return database->query(sql, parameters);
  } catch (const Refusal& refusal) {
    throw refusal.in(label);
  }
}

std::size_t CopySource::send(const std::string& select, Database& target, const std::string& into) const {
  try {
    return database->copy_to("COPY (" + select + ") TO STDOUT", target, "COPY " + into + " FROM STDIN");
  } catch (const Refusal& refusal) {
    throw refusal.in("copying from " + label);
  }
}

void use_portable_text(Database& database) {
  // One side waits while the other works.
  for (const char* setting :
       {"lc_monetary = 'C'", "xmloption = content", "array_nulls = on", "standard_conforming_strings = on",
        "quote_all_identifiers = off", "idle_in_transaction_session_timeout = 0"}) {
    database.query(std::string("SET LOCAL ") + setting);
  }
}

std::vector<CopySource> open_sources(const Session& session) {
  const Options& options = session.options;
  const Names& tables = options.copy.tables;
  if (tables.size() > 1 && tables.size() != options.copy.sources.size())
    throw UsageError("give --from-table once, or once for each --from");
  std::vector<CopySource> sources;
  ConnectionOptions connection;
  connection.no_password = options.connection.no_password;
  for (const std::string& conninfo : options.copy.sources) {
    connection.dbname = conninfo;
    add_source(sources, connection, tables.empty() ? options.table : tables[tables.size() > 1 ? sources.size() : 0]);
  }
  if (sources.size() == 1 && sources.front().is_parent) add_shards(sources, connection, options.table);
  require_all_shards(sources, options.table);
  require_different(sources, session.database, options.table);
  return sources;
}

}  // namespace zipper::cli
