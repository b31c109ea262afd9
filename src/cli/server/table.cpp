#include "cli/server/table.h"

#include <algorithm>

#include "cli/errors.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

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
  if (contains({"numeric", "real", "double precision", "money"}, type)) return ColumnKind::kNumber;
  return type == "date" || type.starts_with("timestamp ") ? ColumnKind::kTime : ColumnKind::kOther;
}

}  // namespace

const Column* Table::find(const std::string& column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

Table open_table(Database& database, const Extension& extension, const std::string& name) {
  Table table;
  table.name = database.value(
      "SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = to_regclass($1)", {name});
  if (table.name.empty()) {
    throw Refusal("table " + shown(name) + " does not exist\nHINT:  Make it with zipper init.");
  }
  const std::vector<Row> tracked = database.query(
      "SELECT relation, key, start_column, end_column, current_column, bounds, open_end, time_zone FROM " +
          extension.qualified("zipper_tables") + " WHERE relation = $1::regclass",
      {table.name});
  if (tracked.empty()) {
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

  for (const Row& row : database.query(kColumnsQuery, {table.name})) {
    const std::string column = row[0].value_or("");
    const std::string type = row[1].value_or("");
    table.columns.push_back({column, type, kind_of(type, row[2].value_or("")), contains(versioning, column),
                             row[3] == "t" && !contains(table.key, column)});
  }
  return table;
}

}  // namespace zipper::cli
