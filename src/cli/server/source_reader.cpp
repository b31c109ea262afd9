#include "cli/server/source_reader.h"

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "cli/errors.h"
#include "cli/formats/copy_text.h"
#include "cli/formats/reader.h"
#include "cli/input_limits.h"
#include "cli/names.h"
#include "cli/server/connect.h"
#include "cli/server/database.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// Only PostgreSQL's own types are sure to be in the other database too.
constexpr const char* kTypeQuery = R"(
    SELECT CASE WHEN typnamespace = 'pg_catalog'::regnamespace AND typtype <> 'p' AND typname !~ '^_?reg'
                THEN format_type(t.oid, modifier) ELSE 'text' END, typcategory
    FROM unnest($1::oid[], $2::integer[]) WITH ORDINALITY c (type, modifier, place) JOIN pg_type t ON t.oid = type
    ORDER BY place)";

// The usual settings for what the query says, and fixed ones for how its values are written.
constexpr std::array kSettings = {"DateStyle TO DEFAULT", "DateStyle = ISO", "bytea_output = hex",
                                  "transaction_read_only = on"};

std::string database_name(const std::string& conninfo) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(conninfo.c_str(), nullptr), PQconninfoFree);
  if (options == nullptr) return conninfo;
  for (const PQconninfoOption* each = options.get(); each->keyword != nullptr; ++each) {
    if (std::string_view(each->keyword) == "dbname" && each->val != nullptr) return each->val;
  }
  return "the source";
}

// It tells the source's errors from the target's, whose hints would mislead.
template <typename Action>
auto on_source(Action action) {
  try {
    return action();
  } catch (const Refusal& refusal) {
    throw refusal.in("reading the source");
  }
}

class SourceReader : public Reader {
 public:
  SourceReader(const ConnectionOptions& connection, const Expected& expected) : database_(connection) {
    const SourceOptions& source = expected.options.source;
    for (const char* setting : kSettings) database_.query(std::string("SET LOCAL ") + setting);
    // A policy that hid a row would close its key. A query gets what the role may see.
    if (!source.table.empty()) database_.query("SET LOCAL row_security = off");
    query_ = source.table.empty() ? source.query.substr(0, source.query.find_last_not_of("; \t\r\n") + 1)
                                  : "TABLE " + quote_table_name(database_, source.table);
    add_columns(database_.describe(query_), expected);
  }

  // The query starts with the first row, so it does not run for a load that its rehearsal refuses.
  bool next() override {
    if (is_done_) return false;
    std::string_view row = on_source([&] {
      if (line_++ == 0) database_.copy_out("COPY (" + query_ + "\n) TO STDOUT");
      return database_.next_copied();
    });
    if (row.empty()) {
      // The source keeps no lock and no snapshot during the merge.
      database_.rollback();
      is_done_ = true;
      return false;
    }
    if (row.size() > kMaxRowBytes) throw Refusal(line_, row_too_long(), sqlstate::kPastLimit);
    bytes_read_ += row.size();
    for (std::size_t column = 0; column < row_.size(); ++column) {
      const std::string_view field = row.substr(0, column + 1 < row_.size() ? row.find('\t') : row.size() - 1);
      row.remove_prefix(field.size() + 1);
      Value& value = row_[column];
      value.form = field == "\\N" ? Value::Form::kNull : forms_[column];
      if (value.form == Value::Form::kBoolean) {
        value.text = field == "t" ? "true" : "false";
      } else if (value.has_text()) {
        value.text = without_escapes(field, line_);
      }
    }
    return true;
  }

  [[nodiscard]] std::size_t bytes_read() const override { return bytes_read_; }

 private:
  void add_columns(const std::vector<ResultColumn>& described, const Expected& expected) {
    if (described.empty()) throw Refusal("the query gives no columns", sqlstate::kNoColumn);
    Names names;
    Names types;
    Names modifiers;
    for (const ResultColumn& column : described) {
      names.push_back(column.name);
      types.push_back(std::to_string(column.type));
      modifiers.push_back(std::to_string(column.modifier));
    }
    names = header_names(std::move(names), expected.known, expected.options.input.renames);
    std::set<std::string> seen;
    for (const Row& type : database_.query(kTypeQuery, {'{' + join(types) + '}', '{' + join(modifiers) + '}'})) {
      const std::string& name = names[columns_.size()];
      if (!seen.insert(name).second) throw Refusal("column " + shown(name) + " is named twice", sqlstate::kNameTaken);
      add_column(name, type[0].value_or(""));
      using enum Value::Form;
      forms_.push_back(type[1] == "S"                         ? kString
                       : type[1] == "B"                       ? kBoolean
                       : type[1] == "N" && type[0] != "money" ? kNumber
                                                              : kExact);
    }
  }

  Database database_;
  std::string query_;
  std::vector<Value::Form> forms_;
  std::size_t bytes_read_ = 0;
  bool is_done_ = false;
};

}  // namespace

Dataset source_dataset(const Options& options) {
  const SourceOptions& source = options.source;
  if (!is_connection_string(source.conninfo))
    throw UsageError("--from is not a database's name, a connection string or a URI");
  ConnectionOptions connection;
  connection.dbname = source.conninfo;
  connection.no_password = options.connection.no_password;
  Part part;
  part.path = (source.table.empty() ? "query" : source.table) + " from " + database_name(source.conninfo);
  std::ranges::replace(part.path, '/', '_');
  part.open_rows = [connection](const Expected& expected) -> std::unique_ptr<Reader> {
    return on_source([&] { return std::make_unique<SourceReader>(connection, expected); });
  };
  Dataset dataset;
  dataset.path = part.path;
  dataset.parts.push_back(std::move(part));
  return dataset;
}

}  // namespace zipper::cli
