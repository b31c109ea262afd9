#include "cli/stream/choice.h"

#include <algorithm>
#include <iostream>
#include <set>

#include "cli/errors.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/stream/watch.h"

namespace zipper::cli {
namespace {

// By the role's search path, and then in the stream's schema.
Oid find_source_table(SourceServer& source, const Stream& stream, const std::string& name) {
  const bool is_bare = source.value("SELECT cardinality(parse_ident($1))", {name}) == "1";
  const Oid in_schema = is_bare && !stream.schema.empty() ? source.find_table(stream.schema + "." + name) : 0;
  return in_schema != 0 ? in_schema : source.find_table(name);
}

// Splits at the first or the last `mark` that stands outside double quotes.
std::pair<std::string, std::string> split_at(const std::string& text, char mark, bool at_last,
                                             const std::string& usage) {
  std::size_t found = 0;
  bool is_quoted = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    is_quoted = is_quoted != (text[place] == '"');
    if (text[place] == mark && !is_quoted && (at_last || found == 0)) found = place;
  }
  if (found == 0 || found + 1 == text.size()) throw UsageError(usage + ", not " + shown(text));
  return {text.substr(0, found), text.substr(found + 1)};
}

// The table is one that is being added.
std::pair<StreamedTable*, Names> columns_named(SourceServer& source, Stream& stream,
                                               const std::pair<std::string, std::string>& given) {
  StreamedTable* table = find_streamed(source, stream, given.first);
  if (table == nullptr || !table->history.empty())
    throw Refusal(shown(given.first) + " is none of the tables that are being added", sqlstate::kNoTable);
  Names known;
  for (const SourceColumn& column : table->live.columns) known.push_back(column.attribute.name);
  const Names columns = respelled(split_names(given.second), known);
  for (const std::string& column : columns) {
    if (!contains(known, column))
      throw Refusal("the log of table " + printable(table->name) + " has no column " + shown(column),
                    sqlstate::kNoColumn);
  }
  return {table, columns};
}

void set_key(StreamedTable& table, const Names& key) {
  table.shape.columns.clear();
  for (const std::string& name : key) table.shape.columns.push_back({0, {name, 0, 0}, "", true, false});
}

void apply_options(SourceServer& source, Stream& stream, const StreamOptions& options) {
  for (const std::string& text : options.keys) {
    const auto [table, key] = columns_named(source, stream, split_at(text, '=', false, "--key takes TABLE=COLUMNS"));
    set_key(*table, key);
  }
  for (const bool excludes : {true, false}) {
    const std::string flag = excludes ? "--exclude" : "--ignore";
    for (const std::string& text : excludes ? options.excluded : options.ignored) {
      const auto [table, columns] =
          columns_named(source, stream, split_at(text, '.', true, flag + " takes TABLE.COLUMN"));
      for (const std::string& column : columns) {
        if (contains(table->shape.key(), column))
          throw Refusal(flag + " cannot take " + shown(column) + ", which is in the key", sqlstate::kBadArgument);
        Names& list = excludes ? table->shape.excluded : table->ignored;
        if (!contains(table->shape.excluded, column) && !contains(list, column)) list.push_back(column);
      }
    }
  }
}

std::vector<Oid> wanted_tables(SourceServer& source, Stream& stream, const Names& names) {
  if (names.empty()) return stream.schema.empty() ? std::vector<Oid>() : source.tables_in(stream.schema);
  std::vector<Oid> oids;
  for (const std::string& name : names) {
    if (find_streamed(source, stream, name) != nullptr) continue;
    oids.push_back(find_source_table(source, stream, name));
    if (oids.back() == 0) throw Refusal("the source has no table " + shown(name), sqlstate::kNoTable);
    if (!source.definitions({oids.back()}).front().exists())
      throw Refusal(shown(name) + " is not a table, and so not in the source's log", sqlstate::kNotTable);
  }
  return oids;
}

// Each table's view has its name, and each history that name with a suffix.
void require_distinct_names(const Stream& stream) {
  std::set<std::string> taken;
  for (const StreamedTable& table : stream.tables) {
    if (!table.history.empty()) continue;
    for (const std::string& name : {table.live.bare_name, table.live.bare_name + "_history"}) {
      if (taken.insert(name).second) continue;
      throw Refusal("two of the tables need the name " + shown(name) + " in schema " + shown(stream.into) +
                        "\nHINT:  Give table " + printable(table.name) + " a stream of its own.",
                    sqlstate::kTableExists);
    }
  }
}

}  // namespace

StreamedTable* find_streamed(SourceServer& source, Stream& stream, const std::string& name) {
  const Oid oid = find_source_table(source, stream, name);
  const std::string bare =
      source.value("SELECT format('%I', (parse_ident($1))[1]) WHERE cardinality(parse_ident($1)) = 1", {name});
  auto found = std::ranges::find_if(stream.tables, [&](const StreamedTable& table) {
    return oid != 0 ? table.live.oid == oid : table.name == name || (!bare.empty() && table.name.ends_with("." + bare));
  });
  return found != stream.tables.end() ? &*found : nullptr;
}

void add_tables(SourceServer& source, Stream& stream, const StreamOptions& options) {
  for (const Definition& definition : source.definitions(wanted_tables(source, stream, options.tables))) {
    const auto is_it = [&](const StreamedTable& table) { return table.live.oid == definition.oid; };
    if (!definition.exists() || std::ranges::any_of(stream.tables, is_it)) continue;
    StreamedTable& table = stream.tables.emplace_back();
    table.name = definition.name;
    table.live = definition;
    table.wants_copy = true;
    set_key(table, natural_key(definition));
  }
  apply_options(source, stream, options);

  Names faults;
  stream.tables.remove_if([&](const StreamedTable& table) {
    if (!table.history.empty()) return false;
    // A table without a key is the application's choice. One that cannot be read is a mistake in the grants.
    const std::optional<Fault> of_key = fault_of(table, false);
    const std::optional<Fault> fault = of_key || options.print_sql ? of_key : fault_of(table);
    if (!fault) return false;
    const std::string text = printable(fault->reason) + "\nHINT:  " + printable(fault->remedy);
    if (of_key && options.tables.empty()) {
      print_notes(printable(table.name), {"it is left out, as " + text});
    } else {
      faults.push_back("table " + printable(table.name) + " cannot be streamed, as " + text);
    }
    return true;
  });
  if (!faults.empty()) throw Refusal(join(faults, "\n"), sqlstate::kWrongState);
  require_distinct_names(stream);
}

void print_sql(SourceServer& source, const Stream& stream) {
  const std::string role = source.value("SELECT quote_ident(current_user)");
  std::vector<const Definition*> unpublished;
  Names statements;
  for (const StreamedTable& table : stream.tables) {
    if (!table.wants_copy || fault_of(table, false)) continue;
    if (!table.live.is_in_publication) unpublished.push_back(&table.live);
    if (std::ranges::all_of(table.live.columns, &SourceColumn::is_readable)) continue;
    const std::string usage = "GRANT USAGE ON SCHEMA " + split_at(table.name, '.', true, "").first + " TO " + role;
    if (!contains(statements, usage)) statements.push_back(usage);
    statements.push_back("GRANT SELECT ON " + table.name + " TO " + role);
  }
  statements.push_back(source.publish_sql(unpublished));
  for (const std::string& statement : statements) {
    if (!statement.empty()) std::cout << statement << ";\n";
  }
}

}  // namespace zipper::cli
