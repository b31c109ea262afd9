#include "cli/commands/copy_definition.h"

#include <algorithm>

#include "cli/commands/init.h"
#include "cli/errors.h"
#include "cli/formats/chosen_types.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr const char* kColumnsQuery = R"(
    SELECT quote_ident(attname), format_type(atttypid, atttypmod),
           CASE WHEN attcollation <> typcollation THEN ' COLLATE ' || attcollation::regcollation END,
           attnotnull, pg_get_expr(adbin, adrelid), attgenerated, attidentity, seqrelid::regclass,
           format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s CYCLE', seqincrement, seqmin, seqmax,
                  seqstart, seqcache, CASE WHEN NOT seqcycle THEN 'NO' END),
           seqtypid::regtype, attname
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
      LEFT JOIN LATERAL (
        SELECT * FROM pg_sequence WHERE seqrelid IN (
          SELECT refobjid FROM pg_depend WHERE (classid, objid, refclassid) = (d.tableoid, d.oid, 'pg_class'::regclass)
          UNION ALL
          SELECT objid FROM pg_depend WHERE (classid, refclassid, refobjid, refobjsubid, deptype) =
            ('pg_class'::regclass, 'pg_class'::regclass, attrelid, attnum, 'i')) LIMIT 1) s ON true
    WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

// The types of the table's columns, and those that they are made of.
constexpr const char* kUsedTypesQuery = R"(
    WITH RECURSIVE used (type) AS (
      SELECT atttypid FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
      UNION
      SELECT part FROM used JOIN pg_type t ON t.oid = type, LATERAL (
        VALUES (typbasetype), (typelem)
        UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) parts (part)
      WHERE part <> 0)
    SELECT format_type(type, NULL), ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = type) FROM used ORDER BY 1)";

// Of an enum's labels, only those in $2 count.
constexpr const char* kTypeQuery = R"(
    SELECT CASE typtype
      WHEN 'e' THEN format('an enum (%s)', (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
                                            FROM pg_enum WHERE enumtypid = t.oid AND enumlabel = ANY ($2::name[])))
      WHEN 'c' THEN format('a composite (%s)', (
        SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped))
      WHEN 'd' THEN 'a domain over ' || format_type(typbasetype, typtypmod)
      WHEN 'b' THEN 'a base type'
      ELSE (SELECT 'a range of ' || rngsubtype::regtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) END
    FROM pg_type t WHERE oid = to_regtype($1))";

// The name of each constraint or index, whether it is a constraint, whether it must precede the rows, and its text.
constexpr const char* kConstraintsQuery = R"(
    SELECT conname, true, contype <> 'c', pg_get_constraintdef(oid) FROM pg_constraint
    WHERE conrelid = $1::regclass AND contype IN ('p', 'u', 'x', 'c')
    UNION ALL
    SELECT relname, false, indisunique, substring(substr(pg_get_indexdef(indexrelid),
             length(format('CREATE INDEX %I ON %s', relname, indrelid::regclass))) FROM ' USING .*')
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE indrelid = $1::regclass AND indisvalid
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE (conrelid, conindid) = (indrelid, indexrelid) AND contype <> 'f')
    ORDER BY 1)";

// An index of the source is named after the new table instead. The result is empty if that name is taken.
constexpr const char* kIndexNameQuery = R"(
    SELECT quote_ident(name) FROM pg_class t, CAST(CASE WHEN starts_with($2::text, $3::text || '_')
      THEN t.relname || substr($2, length($3) + 1) ELSE $2 END AS name) name
    WHERE t.oid = $1::regclass AND NOT EXISTS (SELECT FROM pg_class WHERE (relnamespace, relname) = (t.relnamespace, name)))";

constexpr const char* kLeftBehindQuery = R"(
    SELECT what FROM pg_class c, LATERAL (VALUES
      ('partitions', relkind = 'p'),
      ('foreign keys', EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f')),
      ('triggers', EXISTS (SELECT FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = c.oid
                           AND NOT tgisinternal AND pronamespace <> 'zipper_internal'::regnamespace)),
      ('policies', EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid)),
      ('grants', EXISTS (SELECT FROM aclexplode(relacl) WHERE grantee <> relowner)),
      ('views and rules', EXISTS (SELECT FROM pg_depend WHERE (classid, refclassid, refobjid) =
                                    ('pg_rewrite'::regclass, c.tableoid, c.oid))),
      ('comments', EXISTS (SELECT FROM pg_description WHERE (classoid, objoid) = (c.tableoid, c.oid)
                           AND description <> $2))) parts (what, has)
    WHERE c.oid = $1::regclass AND has)";

constexpr const char* kChosenQuery =
    "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND strpos(col_description(attrelid, attnum), $2) "
    "> 0";

struct ColumnDefinition {
  std::string name;  // quoted
  std::string type;
  std::string collation;  // as a clause
  bool is_required = false;
  std::string expression;
  std::string generated;
  std::string identity;
  std::string sequence;
  std::string sequence_options;
  std::string sequence_type;
  std::string plain_name;

  // All that bears on the history.
  [[nodiscard]] std::string description() const {
    return type + collation + (generated.empty() ? "" : ", generated as " + expression) +
           (sequence.empty() ? "" : ", numbered by a sequence");
  }
};

// As on the sources, so that both sides give every name outside pg_catalog with its schema.
std::vector<Row> query_qualified(Database& database, const std::string& sql, const Names& parameters) {
  const std::string path = database.value("SHOW search_path");
  database.query("SET LOCAL search_path = pg_catalog, pg_temp");
  std::vector<Row> rows = database.query(sql, parameters);
  database.query("SELECT set_config('search_path', $1, true)", {path});
  return rows;
}

std::vector<ColumnDefinition> read_columns(Database& database, const std::string& table) {
  std::vector<ColumnDefinition> columns;
  for (const Row& row : query_qualified(database, kColumnsQuery, {table})) {
    auto next = [cell = row.begin()]() mutable { return (cell++)->value_or(""); };
    columns.push_back({next(), next(), next(), next() == "t", next(), next(), next(), next(), next(), next(), next()});
  }
  return columns;
}

const ColumnDefinition* find(const std::vector<ColumnDefinition>& columns, const std::string& name) {
  const auto found = std::ranges::find(columns, name, &ColumnDefinition::name);
  return found != columns.end() ? &*found : nullptr;
}

// A serial column gets its default with its sequence, and the end column gets zipper's when the table is tracked.
std::string column_sql(const ColumnDefinition& column, bool continues) {
  const std::string sql = column.name + " " + column.type + column.collation + (column.is_required ? " NOT NULL" : "");
  if (!column.identity.empty()) {
    return sql + (column.identity == "a" ? " GENERATED ALWAYS" : " GENERATED BY DEFAULT") + " AS IDENTITY" +
           (continues ? " (" + column.sequence_options + ")" : "");
  }
  if (!column.generated.empty())
    return sql + " GENERATED ALWAYS AS (" + column.expression + (column.generated == "s" ? ") STORED" : ") VIRTUAL");
  const bool has_default =
      !column.expression.empty() && column.sequence.empty() && !column.expression.starts_with("zipper_internal.");
  return has_default ? sql + " DEFAULT " + column.expression : sql;
}

void add_serial(Database& target, const std::string& table, const ColumnDefinition& column, bool continues) {
  const std::string sequence = target.value(R"(
      SELECT name FROM pg_class, generate_series(0, 1000) number, format('%s.%I', relnamespace::regnamespace,
        concat(left(relname || '_' || $2::text, 56 - octet_length(relname || $2) + length(relname || $2)), '_seq',
               nullif(number, 0))) name
      WHERE oid = $1::regclass AND to_regclass(name) IS NULL ORDER BY number LIMIT 1)",
                                            {table, column.plain_name});
  target.query("CREATE SEQUENCE " + sequence + " AS " + column.sequence_type + " " +
               (continues ? column.sequence_options : "") + " OWNED BY " + table + "." + column.name);
  target.query("ALTER TABLE " + table + " ALTER " + column.name + " SET DEFAULT " +
               target.value("SELECT replace($1::text, quote_literal($2::text), quote_literal($3::text))",
                            {column.expression, column.sequence, sequence}));
}

void add_constraints(Database& target, const std::string& table, const CopySource& source, bool before_rows) {
  const std::string source_name = source.database->value("SELECT relname FROM pg_class WHERE oid = $1", {source.oid});
  for (const Row& row : source.query(kConstraintsQuery, {source.name})) {
    if ((row[2] == "t") != before_rows) continue;
    const bool is_constraint = row[1] == "t";
    const std::string name = is_constraint && !before_rows
                                 ? quote_name(row[0].value_or(""))
                                 : target.value(kIndexNameQuery, {table, row[0].value_or(""), source_name});
    const std::string definition = row[3].value_or("");
    target.query(
        is_constraint
            ? join({"ALTER TABLE", table, "ADD", name.empty() ? "" : "CONSTRAINT " + name, definition}, " ")
            : join({before_rows ? "CREATE UNIQUE INDEX" : "CREATE INDEX", name, "ON", table, definition}, " "));
  }
}

// NULL where the role may not look, or nothing was drawn.
constexpr const char* kLastDrawnQuery =
    "SELECT CASE WHEN has_sequence_privilege($1::regclass, 'SELECT, USAGE') THEN pg_sequence_last_value($1) END";

}  // namespace

void require_same_types(Database& target, const CopySource& source) {
  for (const Row& used : source.query(kUsedTypesQuery, {source.name})) {
    const Names type{used[0].value_or(""), used[1].value_or("")};
    const std::vector<Row> found = query_qualified(target, kTypeQuery, type);
    const std::string theirs = source.query(kTypeQuery, type).front()[0].value_or("");
    if (found.empty()) {
      throw Refusal("type " + printable(type[0]) + " of " + source.label +
                        " does not exist in this database\nHINT:  Create it first. It is " + printable(theirs) + ".",
                    sqlstate::kNoType);
    }
    const std::string ours = found.front()[0].value_or("");
    if (ours == theirs) continue;
    throw Refusal("type " + printable(type[0]) + " differs from that of " + source.label + "\nDETAIL:  It is " +
                      printable(ours) + " here, and " + printable(theirs) + " there.",
                  sqlstate::kWrongType);
  }
}

void create_table_like(Database& target, const std::string& table, const CopySource& source, bool continues) {
  const std::vector<ColumnDefinition> columns = read_columns(*source.database, source.name);
  Names definitions;
  for (const ColumnDefinition& column : columns) definitions.push_back(column_sql(column, continues));
  target.query("CREATE TABLE " + table + " (" + join(definitions) + ")");
  const std::string qualified = target.value(
      "SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = $1::regclass", {table});
  for (const ColumnDefinition& column : columns) {
    if (!column.sequence.empty() && column.identity.empty()) add_serial(target, qualified, column, continues);
  }
  add_constraints(target, qualified, source, true);
  Names chosen;
  for (const Row& row : source.query(kChosenQuery, {source.name, kChosenTypeComment}))
    chosen.push_back(row[0].value_or(""));
  mark_chosen_types(target, qualified, chosen);
}

Names complete_table_like(Database& target, const std::string& table, const CopySource& source) {
  add_constraints(target, table, source, false);
  // Default privileges must not open the rows that the source's policies hide.
  if (source.database->value("SELECT relrowsecurity FROM pg_class WHERE oid = $1", {source.oid}) == "t")
    target.query("ALTER TABLE " + table + " ENABLE ROW LEVEL SECURITY");
  Names left;
  for (const Row& row : source.query(kLeftBehindQuery, {source.name, kChosenTypeComment}))
    left.push_back(row[0].value_or(""));
  return left;
}

std::string require_same_columns(Database& target, const std::string& table, const CopySource& source) {
  const std::vector<ColumnDefinition> ours = read_columns(target, table);
  const std::vector<ColumnDefinition> theirs = read_columns(*source.database, source.name);
  const auto describe = [](const ColumnDefinition* column) {
    return column != nullptr ? column->description() : "missing";
  };
  for (const std::vector<ColumnDefinition>* side : {&theirs, &ours}) {
    for (const ColumnDefinition& column : *side) {
      const ColumnDefinition* here = find(ours, column.name);
      const ColumnDefinition* there = find(theirs, column.name);
      if (describe(here) == describe(there)) continue;
      throw Refusal("the columns of table " + printable(table) + " differ from those of " + source.label +
                        "\nDETAIL:  " +
                        printable("Column " + column.name + " is " + describe(here) + " here, and " + describe(there)) +
                        " there.",
                    here != nullptr && there != nullptr ? sqlstate::kWrongType : sqlstate::kNoColumn);
    }
  }
  Names stored;
  for (const ColumnDefinition& column : ours) {
    if (column.generated.empty()) stored.push_back(column.name);
  }
  return join(stored);
}

// A source has also drawn the ids of removed versions, which an undo may bring back.
void advance_serials(Database& target, const std::string& table, const std::vector<CopySource>& sources) {
  for (const ColumnDefinition& column : read_columns(target, table)) {
    if (column.sequence.empty()) continue;
    Names values{target.value(kLastDrawnQuery, {column.sequence})};
    for (const CopySource& source : sources) {
      const std::vector<ColumnDefinition> theirs = read_columns(*source.database, source.name);
      const ColumnDefinition* there = find(theirs, column.name);
      if (there != nullptr && !there->sequence.empty())
        values.push_back(source.database->value(kLastDrawnQuery, {there->sequence}));
    }
    if (contains({"smallint", "integer", "bigint", "numeric"}, column.type.substr(0, column.type.find('(')))) {
      const std::string number = "(" + column.name + ")::bigint";
      const Row ends = target.query(join({"SELECT min", number, ", max", number, " FROM ", table}, "")).front();
      values.insert(values.end(), {ends[0].value_or(""), ends[1].value_or("")});
    }
    std::erase(values, "");
    target.query(R"(
        SELECT setval(seqrelid, last) FROM pg_sequence, LATERAL (
          SELECT CASE WHEN seqincrement > 0 THEN max(value) FILTER (WHERE value >= seqmin)
                      ELSE min(value) FILTER (WHERE value <= seqmax) END
          FROM unnest($2::bigint[]) value) furthest (last)
        WHERE seqrelid = $1::regclass)",
                 {column.sequence, "{" + join(values) + "}"});
  }
}

// Where the sources' types for a column differ, only text holds the values of all.
std::string prepare_rejected(Database& target, const std::string& rejected, const CopySource& source) {
  const std::vector<ColumnDefinition> ours = read_columns(target, rejected);
  Names names;
  for (const ColumnDefinition& column : read_columns(*source.database, source.rejected)) {
    names.push_back(column.name);
    const ColumnDefinition* here = find(ours, column.name);
    if (here == nullptr) {
      const bool is_known = target.value("SELECT to_regtype($1) IS NOT NULL", {column.type}) == "t";
      target.query("ALTER TABLE " + rejected + " ADD " + column.name + " " +
                   (is_known ? column.type + column.collation : "text"));
    } else if (here->type != column.type) {
      target.query("ALTER TABLE " + rejected + " ALTER " + column.name + " TYPE text");
    }
  }
  return join(names);
}

}  // namespace zipper::cli
