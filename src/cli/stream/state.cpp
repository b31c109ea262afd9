#include "cli/stream/state.h"

#include <algorithm>
#include <utility>

#include "cli/output/json_line.h"
#include "cli/stream/connections.h"
#include "cli/stream/json_fields.h"
#include "cli/stream/stopping.h"

namespace zipper::cli {
namespace {

constexpr const char* kTurn = "hashtext('zipper stream turn'), hashtext($1)";
constexpr const char* kRunner = "hashtext('zipper stream run'), hashtext($1)";

std::string written(const StreamedTable& table) {
  Names columns;
  for (const ShapeColumn& column : table.shape.columns) {
    columns.push_back(JsonLine()
                          .json("number", std::to_string(column.number))
                          .text("name", column.attribute.name)
                          .json("type", std::to_string(column.attribute.type))
                          .json("modifier", std::to_string(column.attribute.modifier))
                          .text("kept_as", column.kept_as)
                          .flag("is_key", column.is_key)
                          .flag("is_excluded", column.is_excluded)
                          .written());
  }
  Names partitions;
  for (const Oid partition : table.new_partitions) partitions.push_back(std::to_string(partition));
  return JsonLine()
      .text("name", table.name)
      .json("oid", std::to_string(table.shape.table))
      .json("columns", "[" + join(columns) + "]")
      .list("excluded", table.shape.excluded)
      .text("settled", table.settled.json)
      .text("gap_since", table.gap_since ? std::to_string(*table.gap_since) : "")
      .text("problem", table.problem)
      .flag("has_misfits", table.has_misfits)
      .list("new_partitions", partitions)
      .flag("is_withdrawn", table.is_withdrawn)
      .written();
}

StreamedTable parse_table(const std::string& text) {
  JsonParser parser;
  const Json& json = parser.parse(text);
  StreamedTable table;
  table.name = json["name"].text;
  table.shape = {static_cast<Oid>(number_of(json["oid"])), {}, names_of(json["excluded"])};
  for (const Json& column : json["columns"].items) {
    table.shape.columns.push_back({static_cast<int>(number_of(column["number"])), attribute_of(column),
                                   std::string(column["kept_as"].text), is_true(column["is_key"]),
                                   is_true(column["is_excluded"])});
  }
  table.live = table.settled = parse_definition(std::string(json["settled"].text));
  table.gap_since = to_integer(json["gap_since"].text);
  table.problem = json["problem"].text;
  table.has_misfits = is_true(json["has_misfits"]);
  for (const Json& partition : json["new_partitions"].items) table.new_partitions.push_back(number_of(partition));
  table.is_withdrawn = is_true(json["is_withdrawn"]);
  return table;
}

void load_tables(Database& target, Stream& stream, Instant checked_at) {
  for (const Row& row : target.query(R"(
           SELECT entry, c.oid
           FROM zipper_internal.own_streams, ROWS FROM (jsonb_array_elements(state -> 'tables'), unnest(histories))
             WITH ORDINALITY tables(entry, history, place) LEFT JOIN pg_class c ON c.oid = history
           WHERE name = $1 ORDER BY place)",
                                     {stream.name})) {
    StreamedTable table = parse_table(row[0].value_or(""));
    table.history = row[1].value_or("");
    table.checked_at = checked_at;
    if (table.history.empty()) {
      stream.forgotten.push_back(table.shape.table);
      stream.is_edited = true;
    } else {
      stream.tables.push_back(std::move(table));
    }
  }
}

bool is_locked(Database& target, const std::string& name, const std::string& key, bool granted) {
  return target.value("SELECT EXISTS (SELECT FROM pg_locks, (VALUES (" + key + R"()) lock(kind, stream)
                         WHERE (locktype, classid, objid, objsubid, granted) = ('advisory', kind::oid, stream::oid, 2, $2)
                           AND database = (SELECT oid FROM pg_database WHERE datname = current_database())))",
                      {name, granted ? "true" : "false"}) == "t";
}

}  // namespace

std::optional<Stream> find_stream(Database& target, const std::string& name) {
  const std::vector<Row> rows =
      target.query("SELECT source, slot, lsn, " + instant_sql("complete_until") + ", " + instant_sql("checked_at") +
                       ", state ->> 'database', state ->> 'publication', state ->> 'into', state ->> 'schema',"
                       " state ->> 'audit' FROM zipper_internal.own_streams WHERE name = $1",
                   {name});
  if (rows.empty()) return std::nullopt;
  auto next = [cell = rows.front().begin()]() mutable { return (cell++)->value_or(""); };
  Stream stream;
  stream.name = name;
  stream.source = next();
  stream.slot = next();
  if (const std::string lsn = next(); !lsn.empty()) stream.lsn = read_lsn(lsn);
  stream.complete_until = to_integer(next());
  const Instant checked_at = to_integer(next()).value_or(0);
  stream.database_id = next();
  stream.publication_id = next();
  stream.into = next();
  stream.schema = next();
  stream.audit = next() == "true";
  load_tables(target, stream, checked_at);
  return stream;
}

Stream load_stream(Database& target, const std::string& name) {
  if (std::optional<Stream> stream = find_stream(target, name)) return std::move(*stream);
  throw Refusal(
      "you own no stream " + shown(name) + "\nHINT:  The view zipper_streams lists the streams of this database.",
      sqlstate::kNoType);
}

void add_stream(Database& target, Stream& stream) {
  if (target
          .query("INSERT INTO zipper_internal.own_streams (name, owner, source, slot, state, histories)"
                 " VALUES ($1, quote_ident(current_user)::regrole, $2, $3, '{}', '{}') ON CONFLICT DO NOTHING "
                 "RETURNING name",
                 {stream.name, stream.source, stream.slot})
          .empty()) {
    throw Refusal("stream " + shown(stream.name) + " already exists, and is another role's", sqlstate::kExists);
  }
  stream.is_edited = true;
  save_stream(target, stream);
}

void save_stream(Database& target, Stream& stream) {
  std::optional<Instant> checked_at;
  Names tables;
  Names histories;
  for (const StreamedTable& table : stream.tables) {
    if (table.history.empty()) continue;
    if (!table.gap_since) checked_at = std::min(checked_at.value_or(table.checked_at), table.checked_at);
    if (!stream.is_edited) continue;
    tables.push_back(written(table));
    histories.push_back(table.history);
  }
  std::string assignments =
      "lsn = nullif($2, '')::pg_lsn, complete_until = nullif($3, '')::timestamptz, "
      "checked_at = coalesce(nullif($4, '')::timestamptz, checked_at)";
  Names values{stream.name, stream.lsn ? lsn_text(*stream.lsn) : "",
               stream.complete_until ? instant_text(*stream.complete_until) : "",
               checked_at ? instant_text(*checked_at) : ""};
  if (std::exchange(stream.is_edited, false)) {
    assignments += ", state = $5, histories = $6";
    values.push_back(JsonLine()
                         .text("database", stream.database_id)
                         .text("publication", stream.publication_id)
                         .text("into", stream.into)
                         .text("schema", stream.schema)
                         .flag("audit", stream.audit)
                         .json("tables", "[" + join(tables) + "]")
                         .written());
    values.push_back(array_text(histories));
  }
  if (target.query("UPDATE zipper_internal.own_streams SET " + assignments + " WHERE name = $1 RETURNING name", values)
          .empty())
    throw Refusal("stream " + shown(stream.name) + " is gone", sqlstate::kNoType);
}

void forget_stream(Database& target, const Stream& stream) {
  target.query("DELETE FROM zipper_internal.own_streams WHERE name = $1", {stream.name});
}

void forget_oids(Stream& stream) {
  stream.forgotten.clear();
  for (StreamedTable& table : stream.tables) {
    table.shape.table = 0;
    table.settled = {};
  }
}

void take_turn(Database& target, const std::string& name) {
  target.query("SELECT pg_advisory_lock(" + std::string(kTurn) + ")", {name});
  target.commit();
}

void yield_turn(Database& target, const std::string& name) {
  target.query("SELECT pg_advisory_unlock(" + std::string(kTurn) + ")", {name});
  take_turn(target, name);
}

bool is_turn_wanted(Database& target, const std::string& name) { return is_locked(target, name, kTurn, false); }

// The server takes a moment to notice that a command was killed.
void become_runner(Database& target, const std::string& name) {
  constexpr int kTries = 30;
  for (int tries = 0; tries < kTries; ++tries) {
    if (target.value("SELECT pg_try_advisory_lock(" + std::string(kRunner) + ")", {name}) == "t") return;
    pause_for(std::chrono::milliseconds(100));
  }
  throw Refusal("stream " + shown(name) + " is already running", sqlstate::kWrongState);
}

bool has_runner(Database& target, const std::string& name) { return is_locked(target, name, kRunner, true); }

}  // namespace zipper::cli
