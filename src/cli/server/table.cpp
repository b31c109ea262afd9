#include "cli/server/table.h"

#include <regex>

#include "cli/errors.h"
#include "cli/formats/chosen_types.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr const char* kTableQuery = R"(
    SELECT format('%s.%I', relnamespace::regnamespace, relname), quote_ident(current_user),
           (SELECT string_agg(privilege, ', ') FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege
            WHERE NOT has_table_privilege(oid, privilege))
    FROM pg_class WHERE oid = to_regclass($1))";

// Each column's type under its domains, and for an array that of its elements.
constexpr const char* kColumnsQuery = R"(
    WITH RECURSIVE typed AS (
      SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, false AS in_array, attgenerated <> '' AS generated,
             attidentity <> '' OR EXISTS (
               SELECT FROM pg_attrdef
               WHERE (adrelid, adnum) = (attrelid, attnum) AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%') AS numbered
      FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
      UNION ALL
      SELECT attnum, attname, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
             in_array OR typtype <> 'd', generated, numbered
      FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd' OR typcategory = 'A')
    SELECT attname, format_type(type, -1), typcategory, in_array, generated, numbered,
           substring(format_type(type, modifier) FROM '(-?[0-9]+)[)]'), format_type(type, modifier),
           strpos(col_description($1::regclass, attnum), $2) > 0
    FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd' AND typcategory <> 'A' ORDER BY attnum)";

ColumnKind kind_of(const std::string& type, const std::string& category) {
  if (category == "S") return ColumnKind::kText;
  if (category == "B") return ColumnKind::kBoolean;
  if (contains({"smallint", "integer", "bigint"}, type)) return ColumnKind::kInteger;
  if (contains({"numeric", "real", "double precision"}, type)) return ColumnKind::kNumber;
  if (type == "money") return ColumnKind::kMoney;
  if (type == "bytea") return ColumnKind::kBinary;
  if (type == "json" || type == "jsonb") return ColumnKind::kJson;
  static const std::regex time("date|timestamp with(out)? time zone|(date|ts|tstz)(multi)?range");
  return std::regex_match(type, time) ? ColumnKind::kTime : ColumnKind::kOther;
}

Column read_column(const Row& row) {
  auto next = [cell = row.begin()]() mutable { return (cell++)->value_or(""); };
  Column column;
  column.name = next();
  column.type = next();
  column.kind = kind_of(column.type, next());
  column.array = next() == "t";
  if (column.array) column.type += "[]";
  column.generated = next() == "t";
  column.computed = next() == "t" || column.generated;
  column.digits = to_integer(next());
  column.declared_type = next() + (column.array ? "[]" : "");
  column.chosen = next() == "t";
  return column;
}

[[noreturn]] void refuse_name(const std::string& name) {
  throw UsageError(shown(name) + " is not a table's name in SQL's spelling, such as sales.users or '\"My Users\"'");
}

}  // namespace

Table find_table(Database& database, const std::string& name) {
  std::vector<Row> found;
  try {
    found = database.query(kTableQuery, {name});
  } catch (const ServerError& error) {
    if (!contains({"42601", "42602"}, error.sqlstate())) throw;
    refuse_name(name);
  }
  if (found.empty()) {
    throw Refusal("table " + shown(name) + " does not exist\nHINT:  Make it with zipper init.", sqlstate::kNoTable);
  }
  Table table;
  table.name = found.front()[0].value_or("");
  table.role = found.front()[1].value_or("");
  table.lacking_rights = found.front()[2].value_or("");
  return table;
}

Table find_history_or_table(Database& database, const std::string& name) {
  const Table named = find_table(database, name);
  const std::string history = database.value(
      "SELECT nullif(zipper_internal.history_or_self($1::regclass), $1::regclass)::regclass", {named.name});
  return history.empty() ? named : find_table(database, history);
}

void Table::require_key_values(const Names& values) const {
  if (values.size() == key.size()) return;
  throw UsageError("the key is (" + printable(join(key)) + "), so give " + counted(key.size(), "value"));
}

std::string Table::rights_hint() const {
  return printable("Role " + role + " lacks " + lacking_rights + " on " + name +
                   ". Its owner can GRANT what is needed.");
}

std::string quote_table_name(Database& database, const std::string& name) {
  try {
    return database.value("SELECT string_agg(quote_ident(part), '.') FROM unnest(parse_ident($1)) part", {name});
  } catch (const ServerError& error) {
    if (error.sqlstate() != "22023") throw;
    refuse_name(name);
  }
}

Table open_table(Database& database, const Extension& extension, const std::string& name) {
  Table table = find_history_or_table(database, name);
  const std::vector<Row> tracked = database.query(
      "SELECT relation, key, start_column, end_column, current_column, bounds, open_end, time_zone,"
      " audit::text, sequence, concat_ws(',', ignore, overwrite), horizon FROM " +
          extension.qualified("zipper_tables") + " WHERE relation = $1::regclass",
      {table.name});
  if (tracked.empty()) {
    // zipper_tables leaves out a table on which the role has no right.
    if (table.lacking_rights.starts_with("SELECT")) {
      throw Refusal("permission denied for table " + printable(name) + "\nHINT:  " + table.rights_hint(),
                    sqlstate::kNoRight);
    }
    throw Refusal("table " + shown(name) + " is not tracked\nHINT:  Track it with the SQL function zipper_track.",
                  sqlstate::kWrongState);
  }
  auto next = [cell = tracked.front().begin()]() mutable { return (cell++)->value_or(""); };
  table.label = next();
  table.key = split_names(next());
  table.start_column = next();
  table.end_column = next();
  table.current_column = next();
  Names own = {table.start_column, table.end_column, table.current_column};
  table.inclusive_end = next() == "[]";
  table.open_end = next();
  table.time_zone = next();
  if (next() == "true") own.insert(own.end(), {"opened_by", "opened_note", "closed_by", "closed_note"});
  table.sequence = split_names(next());
  const Names uncompared = split_names(next());
  table.has_horizon = !next().empty();

  for (const Row& row : database.query(kColumnsQuery, {table.name, kChosenTypeComment})) {
    Column& column = table.columns.emplace_back(read_column(row));
    const std::string& its = column.name;
    if (its == table.start_column) table.grain = column.type;
    const bool in_key = contains(table.key, its);
    column.own = contains(own, its);
    column.computed = column.computed && !in_key;
    column.compared =
        !in_key && !column.own && !column.computed && !contains(uncompared, its) && !contains(table.sequence, its);
  }
  return table;
}

}  // namespace zipper::cli
