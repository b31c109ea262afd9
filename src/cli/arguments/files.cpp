// The options that say how a file is read.

#include "cli/arguments/files.h"

#include "cli/errors.h"
#include "cli/formats/formats.h"
#include "cli/hive.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

char read_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "\\001") return kHiveDelimiter;
  if (text.size() != 1 || text.find_first_of("\"\\\r\n") == 0 || static_cast<unsigned char>(text[0]) > '~') {
    throw UsageError("--delimiter takes one ASCII character other than a quote or a backslash, tab or \\001");
  }
  return text[0];
}

constexpr std::int64_t kMaxSkip = 10000;

}  // namespace

void add_file_layout(CLI::App& app, Options& options) {
  InputOptions& input = options.input;
  add_flag(app, "--no-progress", options.output.no_progress, "Print no progress bar or lines");
  begin_group(app, "Reading the file");
  add_choice(app, "--format", input.format, format_names(), "Default: by the extension, else csv");
  add_flag(app, "--hive", input.hive, "The same as --format hive").excludes("--format");
  add_text(app, "--encoding", input.encoding, "NAME", "Such as WINDOWS-1252, GB18030 or UTF-16 (default: UTF-8)");
  add_parsed(
      app, "--delimiter", "CHAR", [&input](const std::string& text) { input.delimiter = read_delimiter(text); },
      "One character, tab or \\001 (default: found in the file)");
  add_count(
      app, "--skip", kMaxSkip, [&input](std::int64_t count) { input.skip = count; }, "Leave out the first lines");
  add_count(
      app, "--skip-footer", kMaxSkip, [&input](std::int64_t count) { input.skip_footer = count; },
      "Leave out the last lines");
  add_flag(app, "--pad", input.pad, "Fill short rows up with NULL");
  add_text(app, "--columns", input.columns, "COLUMNS", "The file has only rows, with these columns");
  add_flag(app, "--no-escapes", input.no_escapes, "Backslashes in Hive's text are plain text");
  add_flag(app, "--keep-spaces", input.keep_spaces, "Keep the spaces around fields without quotes");
  add_flag(app, "--exact", input.exact, R"(PostgreSQL's rules for CSV: "" is empty text, and spaces stay)");
  add_text(app, "--sheet", input.sheet, "NAME",
           "A workbook's sheet, by name or number (default: the one with the key)");
  add_text(app, "--records", input.records, "POINTER", "Where a JSON document has its array, such as /data/items");
  add_list(app, "--rename", input.renames, "OLD=NEW", "Read the file's column OLD as NEW")
      .check([](const std::string& text) {
        const auto [old_name, new_name] = split_rename(text);
        return old_name.empty() || new_name.empty() ? "it takes OLD=NEW" : "";
      });
  add_values(app, "--null", input.nulls, "TEXT", "Read this text as NULL too; may be repeated");
}

void add_file_values(CLI::App& app, Options& options) {
  InputOptions& input = options.input;
  add_file_layout(app, options);
  add_flag(app, "--no-header", input.no_header, "The file has only rows, with the columns in the table's order");
  add_count(
      app, "--expect-rows", kMaxCount, [&input](std::int64_t count) { input.expect_rows = count; },
      "Refuse a file with another number of rows");
  add_date_order(app, options);
  add_choice(app, "--decimal-mark", input.decimal_mark, {".", ","}, "A point or a comma, for numbers such as 1,234")
      .type_name("MARK");
}

}  // namespace zipper::cli
