#include "cli/commands/staging.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/commands/row_sender.h"
#include "cli/errors.h"
#include "cli/formats/chosen_types.h"
#include "cli/hive.h"
#include "cli/input/value_words.h"
#include "cli/names.h"
#include "cli/server/extension.h"
#include "core/staged_columns.h"

namespace zipper::cli {
namespace {

// For when the user names none. No file has it by chance.
constexpr const char* kOwnMarker = "zipper:unchanged:7c1e4b09";

// Rows wait in memory while the server lists its digests.
constexpr std::size_t kMaxWaitingBytes = std::size_t{16} << 20U;
// By then, most files have shown the order of their dates.
constexpr std::size_t kTellingBytes = std::size_t{1} << 20U;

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

void give_up_shortcut() { throw Refusal("the load must start again", core::kSendAllRows); }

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
  if (kept_ != nullptr) return kept_->prepare(definitions(further), !options_.merge.duplicates.empty());
  database.query("CREATE TABLE " + name_ + " (" + definitions(further) + ") ON COMMIT DROP");
}

// Compressing a long value costs more than all else that is done with it.
void Staging::store_uncompressed(Database& database) const {
  Names changes;
  for (const Field& field : fields_) {
    if (field.type == "text") changes.push_back("ALTER " + quote_name(field.column.name) + " SET STORAGE EXTERNAL");
  }
  changes.emplace_back("SET (toast_tuple_target = 8160)");
  database.query("ALTER TABLE " + name_ + " " + join(changes));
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

bool Staging::is_simple() const {
  return std::ranges::all_of(fields_, [&](const Field& field) {
    const Column& column = expected_.column(field.column.name);
    return !column.name.empty() && !column.own && !column.computed && field.type == "text" && !field.observe &&
           !field.convert;
  });
}

void Staging::begin_shortcut() {
  for (const Field& field : fields_) forms_.push_back(word_form_of(field.column.type));
  values_.resize(fields_.size());
}

bool Staging::take_plain_row(std::span<std::string_view> fields, std::string& out) {
  const std::size_t count = values_.size();
  const bool is_typed = reader_.is_typed();
  for (std::size_t index = 0; index < count; ++index) {
    const Field& field = fields_[index];
    std::string_view text = fields[field.index];
    if (text == marker_ || !style_.passes(text, field.column, core::is_word(forms_[index]), is_typed)) return false;
    if (field.required && text.data() == nullptr) return false;
    values_[index] = text;
  }
  if (sends_) return append_sent_row(out, values_, forms_, false);
  if (!skipper_->digests().is_unordered()) return skipper_->skips(values_);
  if (skipper_->is_full()) release_held_rows(out);
  return skipper_->holds(values_);
}

void Staging::release_held_rows(std::string& out) {
  skipper_->release([&](PlainFields values) {
    for (const std::string_view value : values) {
      value.data() == nullptr ? static_cast<void>(out += kHiveNull) : append_escaped(out, value, '\t');
      out += '\t';
    }
    end_row(out, "");
  });
}

// Of a row that has been appended. False if it leaves a value out.
bool Staging::gather_values() {
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const Value& value = reader_.row()[fields_[index].index];
    if (value.form == Value::Form::kUnchanged) return false;
    values_[index] = value.has_text() ? value.text : std::string_view();
  }
  return true;
}

// Returns whether there is another row.
bool Staging::append_and_advance(std::string& out, Progress& progress) {
  const std::size_t start = out.size();
  const bool is_sound = append_row(out);
  if (sends_) {
    if (!gather_values()) give_up_shortcut();
    out.resize(start);
    append_sent_row(out, values_, forms_, true);
  } else if (skipper_ && is_sound) {
    // The last row of a text may yet be found to be a bad one, and is then marked where it is staged.
    const bool must_be_staged = options_.merge.max_rejected > 0 && reader_.columns().front().type.empty();
    if (!must_be_staged && gather_values() && skipper_->skips(values_)) out.resize(start);
  }
  if (sends_ || skipper_) {
    rows_ += reader_.offer_plain_rows([&](std::span<std::string_view> fields) { return take_plain_row(fields, out); });
    if (skipper_) release_held_rows(out);
  }
  progress.reading(reader_.bytes_read(), ++rows_);
  const bool has_row = reader_.next();
  if ((sends_ || skipper_) && reader_.columns().size() != columns_seen_) {
    skipper_.reset();  // It frees the connection.
    give_up_shortcut();
  }
  return has_row;
}

void Staging::send(Database& database, Progress& progress, const std::string& merge, const Names& parameters,
                   const std::function<void()>& at_end) {
  begin_shortcut();
  sends_ = true;
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    if (core::is_word(forms_[index])) fields_[index].type = fields_[index].column.type;
  }
  create(database, {});
  // The merge cannot wait for the order of dates that the whole file shows.
  const std::string order = style_.settle();
  set_date_order(database, order);
  const auto require_order = [&] {
    try {
      if (style_.settle() == order) return;
    } catch (const Refusal&) {
      // Later rows may settle it.
    }
    give_up_shortcut();
  };
  if (!reader_.next()) give_up_shortcut();
  bool has_checked = false;
  const auto produce = [&](std::string& out) {
    const bool has_row = append_and_advance(out, progress);
    if (!has_row || (reader_.bytes_read() > kTellingBytes && !std::exchange(has_checked, true))) require_order();
    if (has_row) return true;
    check_row_count();
    at_end();
    return false;
  };
  database.copy_in(merge, produce, parameters);
}

void Staging::copy(Database& database, Progress& progress, std::optional<RowSkipper::Request> skipping) {
  create(database, {});
  bool has_row = reader_.next();
  if (kept_ == nullptr) store_uncompressed(database);
  if (skipping && has_row && reader_.columns().size() == columns_seen_) {
    skipping->source = name_;
    for (const Field& field : fields_) {
      const bool is_rank = contains(expected_.sequence, field.column.name);
      skipping->needs_value.push_back(field.required || is_rank || options_.merge.ignore_nulls);
    }
    skipper_ = RowSkipper::start(database, *skipping);
    begin_shortcut();
  }
  std::string waiting;
  while (skipper_ && has_row && !skipper_->digests().is_complete() && waiting.size() < kMaxWaitingBytes) {
    has_row = append_and_advance(waiting, progress);
  }
  if (skipper_) skipper_->digests().await_all();
  while (has_row || !waiting.empty()) {
    widen(database);
    database.copy_in(copy_statement(), [&](std::string& out) {
      if (!waiting.empty()) {
        out.swap(waiting);
        return has_row;
      }
      has_row = append_and_advance(out, progress);
      return has_row && reader_.columns().size() == columns_seen_;
    });
  }
  if (skipper_) skipper_->finish();
  // Deletions alone, or no rows at all, do not show that a column is missing.
  if (reader_.rows_name_columns() && !has_values_) reader_.add_absent(respelled(expected_.positional, reader_.names()));
  widen(database);
  check_row_count();
  const std::string order = style_.settle();
  if (order != "mdy" || kept_ == nullptr || !kept_->began_transaction()) set_date_order(database, order);
}

void Staging::check_row_count() const {
  if (const auto expected = options_.input.expect_rows; expected && rows_ != *expected) {
    throw Refusal("it has " + counted(rows_, "row") + ", but --expect-rows says " + std::to_string(*expected) +
                      "\nHINT:  Check that the file is whole.",
                  sqlstate::kGuard);
  }
}

std::string Staging::unchanged_marker() const { return marker_used_ ? marker_ : ""; }

bool Staging::append_row(std::string& out) {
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
  end_row(out, fault);
  return fault.empty();
}

void Staging::end_row(std::string& out, const std::string& fault) const {
  if (options_.merge.max_rejected == 0) {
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
