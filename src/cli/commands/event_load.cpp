#include "cli/commands/event_load.h"

#include "cli/errors.h"
#include "cli/formats/events.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

std::string has_kind(const std::string& alias, unsigned kinds) {
  return "(" + alias + "." + quote_name(core::kEventKindColumn) + " & " + std::to_string(kinds) + ") <> 0";
}

template <typename Spell>
std::string each(const Names& columns, const std::string& separator, const Spell& spell) {
  Names parts;
  for (const std::string& column : columns) parts.push_back(spell(column, quote_name(column)));
  return join(parts, separator);
}

// PostgreSQL logs only the replica identity of a deleted row, and Debezium fills its other columns with 0, '' and the
// like. Where the table has another key, the row is found by the columns that the deletion does have.
void resolve_stand_ins(const Session& session, const Table& table, const Staging& staging, const Names& given) {
  const auto type = [&](const std::string& column) { return "::" + table.find(column)->type; };
  const auto text = [&](const std::string& alias) {
    return [&, alias](const std::string& column, const std::string& name) {
      return alias + "." + name + type(column) + "::text";
    };
  };
  Names columns = given;
  std::string absent =
      "ARRAY[" + each(given, ", ", [](const auto& /*column*/, const auto& name) { return "d." + name + " IS NULL"; });
  for (std::size_t place = 0; place < table.key.size(); ++place) {
    columns.push_back(table.key[place]);
    absent += ", NOT " + has_kind("d", real_key_flag(place));
  }
  absent += "]::text";
  const std::string suspect = has_kind("d", kEventMayStandIn);
  Database& database = session.database;
  // Gives their keys to the deletions that have just the `known` columns, and returns one whose key is not found.
  const auto resolve = [&](const std::string& pattern, const Names& known) {
    const auto rows = [&](const std::string& alias) {
      return "SELECT ARRAY[" + each(known, ", ", text(alias)) + "] AS identity, ARRAY[" +
             each(table.key, ", ", text(alias)) + "] AS key";
    };
    std::size_t place = 0;
    const std::string set = each(table.key, ", ", [&](const auto& /*column*/, const auto& name) {
      return name + " = m.key[" + std::to_string(++place) + "]";
    });
    const std::string has_values = each(
        known, " AND ", [](const auto& /*column*/, const auto& name) { return "s." + name + " IS DISTINCT FROM $2"; });
    return database.query(
        "WITH deletions AS (" + rows("d") + ", d.ctid AS line FROM " + staging.name() + " d WHERE " + suspect +
            " AND " + absent +
            " = $1),"
            " rows AS (" +
            rows("s") + " FROM " + staging.name() + " s WHERE NOT " +
            has_kind("s", core::kEventDeletes | core::kEventTruncates) + " AND " + has_values + " UNION " + rows("t") +
            " FROM " + table.name +
            " t),"
            " found AS (SELECT line, identity, count(r.key) AS keys, min(r.key) AS key, bool_or(r.key = d.key) AS "
            "is_own"
            "   FROM deletions d LEFT JOIN rows r USING (identity) GROUP BY line, identity),"
            " moved AS (UPDATE " +
            staging.name() + " d SET " + set +
            " FROM found m WHERE d.ctid = line AND keys = 1)"
            " SELECT array_to_string(identity, ', '), keys FROM found WHERE keys <> 1 AND is_own IS NOT TRUE LIMIT 1",
        {pattern, staging.unchanged_marker()});
  };
  const std::vector<Row> patterns =
      database.query("SELECT DISTINCT " + absent + " FROM " + staging.name() + " d WHERE " + suspect);
  for (const Row& pattern : patterns) {
    Names known;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (pattern[0].value_or("").at(2 * index + 1) == 'f') known.push_back(columns[index]);
    }
    if (known.empty() || contains(table.key, known.front())) continue;
    const std::vector<Row> unknown = resolve(pattern[0].value_or(""), known);
    if (unknown.empty() || session.options.force) continue;
    throw Refusal("the deletion of " + printable("(" + join(known) + ")=(" + unknown[0][0].value_or("") + ")") +
                      " may have only a stand-in for the table's key, and " +
                      (unknown[0][1] == "0" ? "no key has" : "several keys have") +
                      " had those values\nHINT:  Load the earlier events first, or give the source's table REPLICA "
                      "IDENTITY FULL. "
                      "To close the key that the event names, pass --force.",
                  sqlstate::kGuard);
  }
}

}  // namespace

bool order_events(const Session& session, const Table& table, Staging& staging, const std::string& date) {
  Database& database = session.database;
  const std::string& name = staging.name();
  if (!date.empty()) {
    database.query("DELETE FROM " + name + " WHERE " + quote_name(core::kEventTimeColumn) + "::" + table.grain +
                       " <> $1::timestamptz::" + table.grain,
                   {date});
  }
  Names given;
  for (const std::string& column : staging.reader().names()) {
    if (table.find(column) != nullptr && !contains(table.key, column) && !contains(table.sequence, column))
      given.push_back(column);
  }
  if (!given.empty()) resolve_stand_ins(session, table, staging, given);
  // A row without a kind that deletes nothing is a former key's version, which lends its values.
  const std::string lends =
      quote_name(core::kEventKindColumn) + " IS NULL AND NOT " + quote_name(core::kEventDeletesColumn);
  const Row counts =
      database
          .query("WITH staged AS (DELETE FROM " + name + " RETURNING 1), ordered AS (INSERT INTO " + name +
                     " SELECT * FROM zipper_internal.order_events($1, NULL::" + name + ", $2) RETURNING " + lends +
                     " AS lends)"
                     " SELECT (SELECT count(*) FROM staged), count(*), count(*) FILTER (WHERE lends) FROM ordered",
                 {table.name, staging.possible_marker()})
          .front();
  if (counts[2] != "0") staging.use_marker();
  drop_event_kinds(database, staging);
  return counts[0] == "0" || counts[1] != "0";
}

void drop_event_kinds(Database& database, const Staging& staging) {
  database.query("ALTER TABLE " + staging.name() + " DROP " + quote_name(core::kEventKindColumn));
}

}  // namespace zipper::cli
