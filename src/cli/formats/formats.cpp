#include "cli/formats/formats.h"

#include <array>

#include "cli/errors.h"
#include "cli/formats/columnar.h"
#include "cli/formats/debezium.h"
#include "cli/formats/delimited.h"
#include "cli/formats/delta_changes.h"
#include "cli/formats/json_lines.h"
#include "cli/formats/mysql_events.h"
#include "cli/formats/sheet.h"
#include "cli/input/codecs.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// Each is also an extension. They are in the order of Format.
constexpr std::array<const char*, 13> kNames = {"csv",           "hive",    "text",     "xlsx",    "ods",
                                                "json",          "jsonl",   "debezium", "maxwell", "canal",
                                                "delta-changes", "parquet", "orc"};

std::string name_by_extension(const std::string& path) {
  std::string extension = inner_extension(path);
  if (extension == "ndjson") return "jsonl";
  if (extension == "xlsm") return "xlsx";
  if (extension == "parq" || extension == "pq") return "parquet";
  // Any kind of text may be in a file of that name.
  return extension == "text" ? "csv" : extension;
}

// A flag that was passed for its effect must not go without one.
void refuse_idle_flags(Format format, const InputOptions& options) {
  const auto refuse_if = [&](bool given, const std::string& flag) {
    if (given) throw UsageError(flag + " does not apply to the format " + kNames.at(static_cast<std::size_t>(format)));
  };
  if (format <= Format::kOds) return;
  refuse_if(options.delimiter != '\0', "--delimiter");
  refuse_if(options.no_header, "--no-header");
  refuse_if(!options.columns.empty(), "--columns");
  refuse_if(options.pad, "--pad");
  refuse_if(format == Format::kJson && options.skip_footer > 0 && !options.records.empty(), "--skip-footer");
  if (format != Format::kParquet && format != Format::kOrc) return;
  refuse_if(options.skip > 0, "--skip");
  refuse_if(options.skip_footer > 0, "--skip-footer");
}

Format format_named(const std::string& name) {
  const auto* const found = std::ranges::find(kNames, name);
  return found == kNames.end() ? Format::kCsv : static_cast<Format>(found - kNames.begin());
}

std::unique_ptr<Reader> open_as(Format format, const Part& part, const Expected& expected) {
  refuse_idle_flags(format, expected.options.input);
  if (format == Format::kXlsx || format == Format::kOds) return open_sheet(part, expected);
  if (format == Format::kJson) return std::make_unique<JsonLines>(part, expected, JsonLines::Framing::kDocuments);
  if (format == Format::kJsonLines) return std::make_unique<JsonLines>(part, expected);
  if (format == Format::kDebezium) return open_debezium(part, expected);
  if (format == Format::kMaxwell) return open_maxwell(part, expected);
  if (format == Format::kCanal) return open_canal(part, expected);
  if (format == Format::kParquet) return open_columnar(part, "parquet", expected);
  if (format == Format::kOrc) return open_columnar(part, "orc", expected);
  if (format == Format::kText) return open_delimited(part, Syntax::kText, expected);
  return open_delimited(part, format == Format::kHive ? Syntax::kHive : Syntax::kCsv, expected);
}

}  // namespace

Names format_names() { return {kNames.begin(), kNames.end()}; }

Names available_formats() {
  return {kNames.begin(), has_arrow() ? kNames.end() : kNames.begin() + static_cast<int>(Format::kParquet)};
}

Format format_of(const std::string& path, const InputOptions& options) {
  if (options.hive) return Format::kHive;
  const std::string name = options.format.empty() ? name_by_extension(path) : options.format;
  // These options show the format of a file whose name does not. With other files they are idle, as one call may mix
  // formats.
  if (!options.records.empty() && (name.empty() || name == "jsonl")) return Format::kJson;
  return !options.sheet.empty() && name.empty() ? Format::kXlsx : format_named(name);
}

bool holds_events(const std::string& path, const InputOptions& options) {
  const Format format = format_of(path, options);
  return format >= Format::kDebezium && format <= Format::kDeltaChanges;
}

std::unique_ptr<Reader> open_reader(const Part& part, const Expected& expected) {
  if (part.open_rows) return part.open_rows(expected);
  const Format format = format_of(part.path, expected.options.input);
  if (format != Format::kDeltaChanges) return open_as(format, part, expected);
  const Format own = format_named(name_by_extension(part.path));
  const bool is_of_events = own >= Format::kDebezium && own <= Format::kDeltaChanges;
  return open_delta_changes(
      expected, [&](const Expected& of_file) { return open_as(is_of_events ? Format::kCsv : own, part, of_file); });
}

}  // namespace zipper::cli
