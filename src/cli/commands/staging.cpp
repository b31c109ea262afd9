#include "cli/commands/staging.h"

#include <algorithm>
#include <filesystem>

#include "cli/errors.h"
#include "cli/hive.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// Named after the file, because the server's messages and zipper_loads show the source's name. The name is ASCII,
// which every database encoding holds, and has a dot or a space, so that it hides no type or table of the user's.
std::string staging_name(const std::string& path) {
  std::string name = std::filesystem::path(file_label(path)).filename();
  std::ranges::replace_if(
      name, [](unsigned char byte) { return byte > '~'; }, '_');
  if (name.find_first_of(". ") == std::string::npos) name.insert(0, "file ");
  return "pg_temp." + quote_name(column_name(name));
}

Expected expected_columns(const Table& table, const MergeOptions& merge) {
  Expected expected{table.key, {}, {}};
  for (const Column& column : table.columns) {
    // A file's "Start Date" is not zipper's start_date.
    if (column.versioning) continue;
    expected.known.push_back(column.name);
    if (!column.computed) expected.positional.push_back(column.name);
  }
  for (const std::string& name : respelled(merge.control_columns(), expected.known)) {
    if (!name.empty() && !contains(expected.positional, name)) expected.positional.push_back(name);
  }
  return expected;
}

}  // namespace

Staging::Staging(const std::string& path, const Options& options, const Table& table)
    : options_(options),
      table_(table),
      name_(staging_name(path)),
      file_(path, options.input, expected_columns(table, options.merge)),
      sequence_column_(named_column(options.merge.sequence_column, "--sequence-column")),
      dates_(options.date_order),
      numbers_(options.input.decimal_mark, file_.layout().dialect.delimiter) {
  const Names& names = file_.layout().columns;
  const std::string date_column = named_column(options.merge.date_column, "--date-column");
  const Names control = respelled(options.merge.control_columns(), names);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    if (name.empty()) continue;
    const Column* column = table.find(name);
    if (column == nullptr && options.merge.extra_columns == "skip" && !contains(control, name)) continue;
    const ColumnKind kind = column != nullptr ? column->kind : ColumnKind::kOther;
    fields_.push_back({index, name, name == date_column ? ColumnKind::kTime : kind,
                       name == date_column || contains(table.key, name)});
  }
  const Column* stored = table.find(sequence_column_);
  if (!sequence_column_.empty() && (stored == nullptr || stored->kind == ColumnKind::kText)) add_sequence_field();
}

// As text, 9 would come after 10. So the order gets a typed column, and the table still gets the file's text.
void Staging::add_sequence_field() {
  const auto field = std::ranges::find(fields_, sequence_column_, &Field::name);
  const std::size_t index = field->index;
  if (table_.find(sequence_column_) == nullptr && !field->required) {
    fields_.erase(field);
  } else {
    // No header has this name, since names are trimmed.
    sequence_column_ = " sequence";
  }
  fields_.insert(fields_.begin(), {index, sequence_column_, ColumnKind::kOther, false, true});
}

NamedArguments Staging::create(Database& database) const {
  const MergeOptions& merge = options_.merge;
  NamedArguments arguments = {{"source", name_},
                              {"date_column", named_column(merge.date_column, "--date-column")},
                              {"deleted_column", named_column(merge.deleted_column, "--deleted-column")},
                              {"sequence_column", sequence_column_},
                              {"scope", quote_names(respelled(split_names(merge.scope), table_.key))}};
  Names definitions;
  for (const Field& field : fields_) definitions.push_back(quote_name(field.name) + " text");
  database.query("CREATE TABLE " + name_ + " (" + join(definitions) + ") ON COMMIT DROP");
  return arguments;
}

void Staging::copy(Database& database, Progress& progress) {
  database.copy_in("COPY " + name_ + " FROM STDIN", [&](std::string& out) {
    Record* record = file_.next();
    if (record == nullptr) return false;
    append_row(*record, out);
    progress.reading(file_.bytes_read(), ++rows_);
    return true;
  });
  numbers_.settle();
  set_date_order(database, dates_.settle());
  if (fields_.front().orders) type_sequence(database);
}

void Staging::type_sequence(Database& database) const {
  const std::string column = quote_name(sequence_column_);
  const std::string type = sequence_has_times_ ? "timestamptz" : "numeric";
  try {
    database.query("ALTER TABLE " + name_ + " ALTER " + column + " TYPE " + type + " USING " + column + "::" + type);
  } catch (const ServerError& error) {
    if (!error.sqlstate().starts_with("22")) throw;
    throw Refusal("column " + shown(columns()[fields_.front().index]) +
                  " must hold only numbers or only times for --sequence-column\nDETAIL:  " + error.what());
  }
}

Names Staging::notes() const {
  Names notes = file_.notes();
  const Column* dated_by = table_.find(named_column(options_.merge.date_column, "--date-column"));
  if (dated_by != nullptr && dated_by->compared && options_.merge.snapshot) {
    notes.push_back("the table compares column " + shown(dated_by->name) +
                    " too, so each date opens a version of every key; init --date-column leaves it out");
  }
  return notes;
}

std::string Staging::named_column(const std::string& name, const std::string& flag) const {
  if (name.empty()) return name;
  const Names& columns = file_.layout().columns;
  std::string column = respelled({name}, columns).front();
  if (!contains(columns, column)) throw Refusal("the file has no column " + shown(name) + " for " + flag);
  return column;
}

void Staging::append_row(Record& record, std::string& out) {
  const Names& columns = file_.layout().columns;
  for (std::size_t index = 0; index < std::min(columns.size(), record.fields.size()); ++index) {
    if (columns[index].empty() && !record.fields[index].empty() && options_.merge.extra_columns != "skip") {
      throw Refusal(record.line,
                    "field " + std::to_string(index + 1) + " holds " + shown(record.fields[index]) +
                        ", but the header gives it no name\nHINT:  Name it, or pass --extra-columns skip.");
    }
  }
  for (const Field& field : fields_) {
    append_value(field, record.fields[field.index], record.line, out);
    out += &field == &fields_.back() ? '\n' : '\t';
  }
}

// COPY's text format has the escapes and the NULL of Hive's.
void Staging::append_value(const Field& field, std::string& value, std::size_t line, std::string& out) {
  if (is_null(field, value)) {
    if (field.required) throw Refusal(line, "column " + shown(field.name) + " is empty, but every row needs it");
    out += kHiveNull;
    return;
  }
  if (field.orders) {
    if (!is_plain_number(value)) {
      sequence_has_times_ = true;
      dates_.observe(value, line, columns()[field.index]);
    }
  } else if (const Dialect& dialect = file_.layout().dialect; dialect.escapes) {
    unescape(value, dialect.delimiter, line);
  }
  if (field.kind == ColumnKind::kTime) dates_.observe(value, line, field.name);
  // The type itself drops every comma, and would read $12,50 as 1250.
  if (field.kind == ColumnKind::kMoney) std::erase(value, '$');
  if (field.kind == ColumnKind::kInteger || field.kind == ColumnKind::kNumber || field.kind == ColumnKind::kMoney) {
    numbers_.respell(value, field.kind == ColumnKind::kInteger, line, field.name);
  }
  append_escaped(out, value, '\t');
}

bool Staging::is_null(const Field& field, const std::string& value) const {
  const Layout& layout = file_.layout();
  // Hive spells NULL out, so its empty text is text.
  if (value.empty()) return !layout.dialect.hive || field.kind != ColumnKind::kText;
  if (field.kind != ColumnKind::kText && field.kind != ColumnKind::kOther && trimmed(value).empty()) return true;
  return (value == kHiveNull && (layout.dialect.hive || !layout.has_header)) || contains(options_.input.nulls, value);
}

}  // namespace zipper::cli
