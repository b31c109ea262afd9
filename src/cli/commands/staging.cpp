#include "cli/commands/staging.h"

#include <algorithm>
#include <filesystem>

#include "cli/errors.h"
#include "cli/formats/chosen_types.h"
#include "cli/hive.h"
#include "cli/names.h"
#include "cli/server/extension.h"
#include "core/staged_columns.h"

namespace zipper::cli {
namespace {

// For when the user names none. No file has it by chance.
constexpr const char* kOwnMarker = "zipper:unchanged:7c1e4b09";

// Named after the file, because the server's messages and zipper_loads show the source's name. The name is ASCII,
// which every database encoding holds, and has a dot or a space, so that it hides no type or table of the user's.
std::string staging_name(const Dataset& dataset) {
  const std::filesystem::path path = file_label(dataset.path);
  std::string name = (path.has_filename() ? path : path.parent_path()).filename();
  std::ranges::replace_if(
      name, [](unsigned char byte) { return byte > '~'; }, '_');
  if (name.find_first_of(". ") == std::string::npos) {
    name.insert(0, dataset.parts.front().path == dataset.path ? "file " : "folder ");
  }
  return column_name(name);
}

}  // namespace

Progress progress_of(const Dataset& dataset, const Options& options) {
  std::size_t bytes = 0;
  for (const Part& part : dataset.parts) bytes += stored_size(part);
  return {file_label(dataset.path), bytes, options.output.no_progress};
}

Staging::Staging(const Dataset& dataset, const Expected& expected)
    : expected_(expected),
      options_(expected.options),
      label_(staging_name(dataset)),
      name_("pg_temp." + quote_name(label_)),
      reader_(dataset, expected),
      style_(options_, reader_.has_semicolons()),
      marker_(options_.merge.unchanged_marker.empty() ? kOwnMarker : options_.merge.unchanged_marker) {
  if (reader_.rows_name_columns()) reader_.add_absent(respelled(expected.required, reader_.names()));
  add_fields();
}

// For the columns that the reader has found since the last call. Returns the index of the first.
std::size_t Staging::add_fields() {
  const std::size_t first = fields_.size();
  const Names required = respelled(expected_.required, reader_.names());
  for (; columns_seen_ < reader_.columns().size(); ++columns_seen_) {
    const std::string& name = reader_.columns()[columns_seen_].name;
    Column column = expected_.column(name);
    if (column.name.empty() && options_.merge.extra_columns == "skip" && !contains(required, name)) continue;
    column.name = name;
    fields_.push_back({std::move(column), columns_seen_, "text", contains(expected_.key, name)});
  }
  return first;
}

Staging::Field& Staging::repeat(const Field& field, const std::string& name) {
  Field copy{{}, field.index};
  copy.column.name = name;
  return fields_.emplace_back(std::move(copy));
}

Staging::Field* Staging::find(const std::string& column) {
  const auto found = std::ranges::find(fields_, column, [](const Field& field) { return field.column.name; });
  return found == fields_.end() ? nullptr : &*found;
}

void Staging::use(KeptTable& kept) {
  kept_ = &kept;
  name_ = KeptTable::kName;
}

std::string Staging::definitions(const Names& further) const {
  Names definitions;
  for (const Field& field : fields_) definitions.push_back(quote_name(field.column.name) + " " + field.type);
  for (const std::string& name : further) definitions.push_back(quote_name(name) + " text");
  if (options_.merge.max_rejected > 0) definitions.push_back(quote_name(core::kFaultColumn) + " text");
  return join(definitions);
}

void Staging::create(Database& database, const Names& further) const {
  if (kept_ != nullptr) return kept_->prepare(definitions(further));
  database.query("CREATE TABLE " + name_ + " (" + definitions(further) + ") ON COMMIT DROP");
}

// A row's fault comes last, as any of its values may give it one. In the table, columns may have been added after it.
std::string Staging::copy_statement() const {
  if (options_.merge.max_rejected == 0) return "COPY " + name_ + " FROM STDIN";
  Names columns;
  for (const Field& field : fields_) columns.push_back(field.column.name);
  columns.emplace_back(core::kFaultColumn);
  return "COPY " + name_ + " (" + quote_names(columns) + ") FROM STDIN";
}

void Staging::create_for_rehearsal(Database& database) {
  Names further = reader_.rows_name_columns() ? expected_.positional : Names();
  further = respelled(further, reader_.names());
  std::erase_if(further, [&](const std::string& name) { return find(name) != nullptr; });
  create(database, further);
}

void Staging::widen(Database& database) {
  const bool kept = options_.merge.partial && has_values_;
  for (std::size_t index = add_fields(); index < fields_.size(); ++index) {
    // The default is for the rows so far, which lack the column.
    database.query("ALTER TABLE " + name_ + " ADD " + quote_name(fields_[index].column.name) + " text" +
                   (kept ? " DEFAULT " + database.value("SELECT quote_literal($1::text)", {marker_}) : ""));
    marker_used_ = marker_used_ || kept;
  }
}

void Staging::copy(Database& database, Progress& progress) {
  create(database, {});
  for (bool has_row = reader_.next(); has_row;) {
    widen(database);
    database.copy_in(copy_statement(), [&](std::string& out) {
      append_row(out);
      progress.reading(reader_.bytes_read(), ++rows_);
      has_row = reader_.next();
      return has_row && reader_.columns().size() == columns_seen_;
    });
  }
  // Deletions alone, or no rows at all, do not show that a column is missing.
  if (reader_.rows_name_columns() && !has_values_) reader_.add_absent(respelled(expected_.positional, reader_.names()));
  widen(database);
  if (const auto expected = options_.input.expect_rows; expected && rows_ != *expected) {
    throw Refusal("it has " + counted(rows_, "row") + ", but --expect-rows says " + std::to_string(*expected) +
                      "\nHINT:  Check that the file is whole.",
                  sqlstate::kGuard);
  }
  set_date_order(database, style_.settle());
}

std::string Staging::unchanged_marker() const { return marker_used_ ? marker_ : ""; }

void Staging::append_row(std::string& out) {
  has_values_ = has_values_ || !reader_.is_bare_deletion();
  const bool may_reject = options_.merge.max_rejected > 0;
  std::string fault = reader_.fault();
  for (const Field& field : fields_) {
    Value& value = reader_.row()[field.index];
    try {
      reader_.fault().empty() ? append_value(field, value, out) : append_bad_value(field, value, out);
    } catch (const BadValue& bad) {
      const std::string message = reader_.located(bad).what();
      if (!may_reject) throw reader_.located(bad);
      if (fault.empty()) fault = message.substr(0, message.find('\n'));
      append_bad_value(field, value, out);
    } catch (const Refusal& refusal) {
      throw reader_.located(refusal);
    }
    out += '\t';
  }
  if (!may_reject) {
    out.pop_back();
  } else if (fault.empty()) {
    out += kHiveNull;
  } else {
    append_escaped(out, fault, '\t');
  }
  out += '\n';
}

// As the file has it, and without a say in how the file writes dates and numbers. A column that gets its type from its
// values must not see it.
void Staging::append_bad_value(const Field& field, const Value& value, std::string& out) {
  if (value.has_text() && !field.observe) return append_escaped(out, value.text, '\t');
  out += kHiveNull;
}

// COPY's text format has the escapes and the NULL of Hive's.
void Staging::append_value(const Field& field, Value& value, std::string& out) {
  using enum Value::Form;
  const std::size_t line = reader_.line();
  const std::string& name = field.column.name;
  if (value.form == kAbsent && options_.merge.partial && !reader_.is_bare_deletion() && !field.observe &&
      field.type == "text") {
    value.form = kUnchanged;
  }
  if ((value.form == kUntyped || value.form == kString) && value.text == marker_) value.form = kUnchanged;
  if (value.has_text() && field.convert) field.convert(value, line);
  if (value.has_text()) style_.respell(value, field.column, line);

  if (value.has_text()) {
    if (value.form != kUntyped && value.text.find('\0') != std::string::npos) {
      throw Refusal(line, "column " + shown(name) + " has a NUL character, which PostgreSQL cannot store");
    }
    if (field.observe) field.observe(value, line);
    append_escaped(out, value.text, '\t');
  } else if (value.form == kUnchanged && !field.required) {
    marker_used_ = true;
    append_escaped(out, marker_, '\t');
  } else if (field.required && options_.merge.max_rejected == 0 && !reader_.may_lack_key()) {
    throw Refusal(line,
                  "column " + shown(name) + " is empty, but every row needs it\nHINT:  To set such rows aside, " +
                      "pass --max-rejected. For a last line of totals, pass --skip-footer.",
                  sqlstate::kNullValue);
  } else {
    out += kHiveNull;
  }
}

}  // namespace zipper::cli
