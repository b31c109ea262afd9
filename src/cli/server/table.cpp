#include "cli/server/table.h"

#include <algorithm>
#include <regex>

#include "cli/errors.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr const char* kTableQuery = R"(
    SELECT format('%s.%I', relnamespace::regnamespace, relname), quote_ident(current_user),
           (SELECT string_agg(privilege, ', ') FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege
            WHERE NOT has_table_privilege(oid, privilege))
    FROM pg_class WHERE oid = to_regclass($1))";

constexpr const char* kColumnsQuery = R"(
    WITH RECURSIVE typed AS (
      SELECT attnum, attname, atttypid AS type, attidentity <> '' OR attgenerated <> '' OR EXISTS (
               SELECT FROM pg_attrdef
               WHERE (adrelid, adnum) = (attrelid, attnum) AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%') AS computed
      FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
      UNION ALL
      SELECT attnum, attname, typbasetype, computed FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd')
    SELECT attname, format_type(type, -1), typcategory, computed
    FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd' ORDER BY attnum)";

ColumnKind kind_of(const std::string& type, const std::string& category) {
  if (category == "S") return ColumnKind::kText;
  if (category == "B") return ColumnKind::kBoolean;
  if (contains({"smallint", "integer", "bigint"}, type)) return ColumnKind::kInteger;
  if (contains({"numeric", "real", "double precision"}, type)) return ColumnKind::kNumber;
  if (type == "money") return ColumnKind::kMoney;
  static const std::regex time(R"((date|timestamp with(out)? time zone|(date|ts|tstz)(multi)?range)(\[\])?)");
  return std::regex_match(type, time) ? ColumnKind::kTime : ColumnKind::kOther;
}

[[noreturn]] void refuse_name(const std::string& name) {
  throw UsageError(shown(name) + " is not a table's name in SQL's spelling, such as sales.users or '\"My Users\"'");
}

Table find_table(Database& database, const std::string& name) {
  std::vector<Row> found;
  try {
    found = database.query(kTableQuery, {name});
  } catch (const ServerError& error) {
    if (!contains({"42601", "42602"}, error.sqlstate())) throw;
    refuse_name(name);
  }
  if (found.empty()) throw Refusal("table " + shown(name) + " does not exist\nHINT:  Make it with zipper init.");
  Table table;
  table.name = found.front()[0].value_or("");
  table.role = found.front()[1].value_or("");
  table.lacking_rights = found.front()[2].value_or("");
  return table;
}

}  // namespace

const Column* Table::find(const std::string& column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  return found == columns.end() ? nullptr : &*found;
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
  Table table = find_table(database, name);
  const std::vector<Row> tracked = database.query(
      "SELECT relation, key, start_column, end_column, current_column, bounds, open_end, time_zone,"
      " concat_ws(',', ignore, overwrite) FROM " +
          extension.qualified("zipper_tables") + " WHERE relation = $1::regclass",
      {table.name});
  if (tracked.empty()) {
    // zipper_tables leaves out a table on which the role has no right.
    if (table.lacking_rights.starts_with("SELECT")) {
      throw Refusal("permission denied for table " + printable(name) + "\nHINT:  " + table.rights_hint());
    }
    throw Refusal("table " + shown(name) + " is not tracked\nHINT:  Track it with the SQL function zipper_track.");
  }
  auto next = [cell = tracked.front().begin()]() mutable { return (cell++)->value_or(""); };
  table.label = next();
  table.key = split_names(next());
  table.start_column = next();
  table.end_column = next();
  const Names versioning = {table.start_column, table.end_column, next()};
  table.inclusive_end = next() == "[]";
  table.open_end = next();
  table.time_zone = next();
  const Names uncompared = split_names(next());

  for (const Row& row : database.query(kColumnsQuery, {table.name})) {
    Column& column = table.columns.emplace_back();
    column.name = row[0].value_or("");
    column.kind = kind_of(row[1].value_or(""), row[2].value_or(""));
    if (column.name == table.start_column) table.grain = row[1].value_or("");
    if (contains(table.key, column.name)) continue;
    column.versioning = contains(versioning, column.name);
    column.computed = row[3] == "t";
    column.compared = !column.versioning && !column.computed && !contains(uncompared, column.name);
  }
  return table;
}

}  // namespace zipper::cli
