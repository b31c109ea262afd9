#include "cli/stream/source.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/stream/connections.h"
#include "cli/stream/stopping.h"

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kOldestVersion = 14;
constexpr int kFirstWithGeneratedColumns = 18;

Oid read_oid(const Cell& cell) { return to_integer(cell.value_or("")).value_or(0); }

}  // namespace

SourceServer::SourceServer(std::string conninfo, std::string name)
    : conninfo_(std::move(conninfo)), name_(std::move(name)), database_(source_options(conninfo_)) {
  ask(kPinSettings);
  const Row row = ask(R"(
      SELECT current_setting('server_version_num')::int / 10000, system_identifier || '/' || oid
      FROM pg_control_system(), pg_database WHERE datname = current_database())")
                      .front();
  version_ = to_integer(row[0].value_or("")).value_or(0);
  database_id_ = row[1].value_or("");
}

std::vector<Row> SourceServer::ask(const std::string& sql, const Names& parameters) {
  try {
    std::vector<Row> rows = database_.query(sql, parameters);
    database_.commit();
    return rows;
  } catch (const Refusal& error) {
    database_.rollback();
    throw error.in("the source");
  }
}

std::string SourceServer::value(const std::string& sql, const Names& parameters) {
  const std::vector<Row> rows = ask(sql, parameters);
  return rows.empty() ? "" : rows.front().front().value_or("");
}

Instant SourceServer::now() { return read_instant(value("SELECT " + instant_sql("clock_timestamp()"))); }

Lsn SourceServer::position() { return read_lsn(value("SELECT pg_current_wal_flush_lsn()")); }

void SourceServer::require_streamable() {
  const auto refuse = [](const std::string& fault, const std::string& hint) {
    throw Refusal("the source " + fault + "\nHINT:  " + hint, sqlstate::kWrongState);
  };
  if (version_ < kOldestVersion) refuse("is PostgreSQL " + std::to_string(version_), "A stream needs 14 or later.");
  const Row row = ask(R"(
      SELECT pg_is_in_recovery(), current_setting('wal_level') <> 'logical',
        current_setting('synchronous_standby_names') ~* ('[*]|\m' || regexp_replace(current_setting('application_name'), '\W', '.', 'g') || '\M'))")
                      .front();
  if (row[0] == "t") refuse("is a standby", "Stream from its primary.");
  if (row[1] == "t") refuse("does not log for logical replication", "Set wal_level = logical there, and restart it.");
  if (row[2] == "t") {
    refuse("could take the stream for a synchronous standby, and make its commits wait for it",
           "Name the real standbys in synchronous_standby_names.");
  }
}

Oid SourceServer::find_table(const std::string& name) {
  database_.query("SET LOCAL search_path TO DEFAULT");
  return read_oid(value("SELECT pg_catalog.to_regclass($1)::pg_catalog.oid", {name}));
}

std::vector<Oid> SourceServer::tables_in(const std::string& schema) {
  std::vector<Oid> tables;
  for (const Row& row : ask(R"(
           SELECT c.oid FROM pg_class c
           WHERE relnamespace = to_regnamespace($1) AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY relname)",
                            {schema})) {
    tables.push_back(read_oid(row.front()));
  }
  return tables;
}

std::vector<Definition> SourceServer::definitions(const std::vector<Oid>& tables) {
  Names oids;
  for (const Oid table : tables) oids.push_back(std::to_string(table));
  std::map<Oid, Definition> found;
  for (const Row& row : ask(kDefinitionsSql, {array_text(oids), name_})) {
    Definition definition = parse_definition(row.front().value_or(""));
    found[definition.oid] = std::move(definition);
  }
  std::vector<Definition> definitions;
  definitions.reserve(tables.size());
  for (const Oid table : tables) definitions.push_back(found[table]);
  return definitions;
}

// A history goes on with the table that has its source's name, as after a swap. Failing that, it follows a rename.
Instant SourceServer::refresh(Stream& stream) {
  Names names;
  std::set<Oid> taken;
  for (const StreamedTable& table : stream.tables) {
    names.push_back(table.name);
    taken.insert(table.shape.table);
  }
  const Instant time = now();
  const std::vector<Row> namesakes = ask(R"(
      SELECT (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
              WHERE (nspname, relname) = (parts[1]::name, parts[2]::name) AND relkind IN ('r', 'p'))
      FROM unnest($1::text[]) WITH ORDINALITY names(name, place), parse_ident(name) parts ORDER BY place)",
                                         {array_text(names)});
  std::vector<Oid> oids;
  for (const StreamedTable& table : stream.tables) {
    const Oid namesake = read_oid(namesakes.at(oids.size()).front());
    oids.push_back(namesake != 0 && !taken.contains(namesake) ? namesake : table.shape.table);
  }
  std::vector<Definition> found = definitions(oids);
  for (auto definition = found.begin(); StreamedTable & table : stream.tables) table.live = std::move(*definition++);
  return time;
}

// The stream receives only what is on disk, but need not wait for a standby.
std::uint32_t SourceServer::mark() {
  return read_oid(value(R"(
      SELECT pg_current_xact_id()::xid, set_config('synchronous_commit', 'local', true),
        pg_logical_emit_message(true, 'zipper.mark', ''))"));
}

void SourceServer::await_commit(std::uint32_t xid) {
  while (!ask("SELECT FROM pg_locks WHERE transactionid = $1::xid", {std::to_string(xid)}).empty()) pause_for(10ms);
}

std::string SourceServer::publication_id() {
  return value("SELECT oid FROM pg_publication WHERE pubname = $1", {name_});
}

// Neither a column list nor a row filter: each can make the application's updates fail.
std::string SourceServer::publish_sql(const std::vector<const Definition*>& tables) {
  Names names;
  for (const Definition* table : tables) names.push_back((table->is_partitioned ? "" : "ONLY ") + table->name);
  if (!publication_id().empty()) return names.empty() ? "" : "ALTER PUBLICATION " + name_ + " ADD TABLE " + join(names);
  return "CREATE PUBLICATION " + name_ + (names.empty() ? "" : " FOR TABLE " + join(names)) +
         " WITH (publish_via_partition_root = true" +
         (version_ >= kFirstWithGeneratedColumns ? ", publish_generated_columns = stored)" : ")");
}

void SourceServer::withdraw(const Definition& table) {
  ask("ALTER PUBLICATION " + name_ + " DROP TABLE ONLY " + table.name);
}

bool SourceServer::drop_publication() {
  if (value("SELECT pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = $1", {name_}) == "f")
    return false;
  if (!publication_id().empty()) ask("DROP PUBLICATION " + name_);
  return true;
}

Slot SourceServer::slot() {
  const std::vector<Row> rows = ask(R"(
      SELECT (database, plugin) = (current_database(), 'pgoutput'),
        wal_status <> 'lost' AND to_jsonb(s) ->> 'invalidation_reason' IS NULL, confirmed_flush_lsn,
        pg_current_wal_flush_lsn() - restart_lsn
      FROM pg_replication_slots s WHERE slot_name = $1)",
                                    {name_});
  if (rows.empty()) return {};
  const Row& row = rows.front();
  return {true, row[0] == "t", row[1] == "t", read_lsn(row[2].value_or("0/0")),
          std::max<std::int64_t>(to_integer(row[3].value_or("")).value_or(0), 0)};
}

// Asked for a place that the slot has passed, the source would skip ahead without a word.
std::string SourceServer::loss(const Stream& stream) {
  if (stream.database_id != database_id_) return "the source is another database than it was";
  const Slot found = slot();
  if (!stream.lsn) return "its last copy of all tables was cut short";
  if (!found.is_ours) return "its replication slot is missing";
  if (!found.is_valid) return "its replication slot is lost, as the source has removed the log that it kept";
  if (found.confirmed > *stream.lsn) return "its replication slot has moved beyond what the histories have";
  if (position() < *stream.lsn) return "the source has gone back to an earlier state";
  if (publication_id() != stream.publication_id) return "its publication was dropped";
  return "";
}

// A reader that was killed still holds it for a moment.
void SourceServer::drop_slot() {
  constexpr int kTries = 100;
  for (int tries = 1; slot().is_ours; ++tries) {
    try {
      ask("SELECT pg_drop_replication_slot($1)", {name_});
    } catch (const Refusal& error) {
      if (error.sqlstate() != sqlstate::kInUse || tries == kTries) throw;
      pause_for(100ms);
    }
  }
}

}  // namespace zipper::cli
