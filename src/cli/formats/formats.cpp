#include "cli/formats/formats.h"

#include <array>
#include <filesystem>

#include "cli/errors.h"
#include "cli/formats/columnar.h"
#include "cli/formats/debezium.h"
#include "cli/formats/delimited.h"
#include "cli/formats/delta_changes.h"
#include "cli/formats/json_lines.h"
#include "cli/formats/mysql_events.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// Each is also an extension. They are in the order of Format.
constexpr std::array<const char*, 9> kNames = {"csv",   "hive",          "jsonl",   "debezium", "maxwell",
                                               "canal", "delta-changes", "parquet", "orc"};

std::string name_by_extension(const std::string& path) {
  std::filesystem::path name = lower_case(std::filesystem::path(path).filename());
  if (contains({".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"}, name.extension())) name = name.stem();
  const std::string extension = name.extension();
  if (extension == ".json" || extension == ".ndjson") return "jsonl";
  if (extension == ".parq" || extension == ".pq") return "parquet";
  return extension.empty() ? "" : extension.substr(1);
}

// A flag that was passed for its effect must not go without one.
void refuse_idle_flags(Format format, const InputOptions& options) {
  const auto refuse_if = [&](bool given, const std::string& flag) {
    if (given) throw UsageError(flag + " does not apply to the format " + kNames.at(static_cast<std::size_t>(format)));
  };
  if (format == Format::kCsv || format == Format::kHive) return;
  refuse_if(options.delimiter != '\0', "--delimiter");
  refuse_if(options.no_header, "--no-header");
  refuse_if(!options.columns.empty(), "--columns");
  refuse_if(options.pad, "--pad");
  if (format != Format::kParquet && format != Format::kOrc) return;
  refuse_if(options.skip > 0, "--skip");
  refuse_if(options.skip_footer > 0, "--skip-footer");
}

Format format_named(const std::string& name) {
  const auto* const found = std::ranges::find(kNames, name);
  return found == kNames.end() ? Format::kCsv : static_cast<Format>(found - kNames.begin());
}

std::unique_ptr<Reader> open_as(Format format, const std::string& path, const Expected& expected) {
  refuse_idle_flags(format, expected.options.input);
  if (format == Format::kJsonLines) return std::make_unique<JsonLines>(path, expected);
  if (format == Format::kDebezium) return open_debezium(path, expected);
  if (format == Format::kMaxwell) return open_maxwell(path, expected);
  if (format == Format::kCanal) return open_canal(path, expected);
  if (format == Format::kParquet) return open_columnar(path, "parquet", expected);
  if (format == Format::kOrc) return open_columnar(path, "orc", expected);
  return open_delimited(path, format == Format::kHive, expected);
}

}  // namespace

Names format_names() { return {kNames.begin(), kNames.end()}; }

Names available_formats() {
  return {kNames.begin(), has_arrow() ? kNames.end() : kNames.begin() + static_cast<int>(Format::kParquet)};
}

Format format_of(const std::string& path, const InputOptions& options) {
  if (options.hive) return Format::kHive;
  return format_named(options.format.empty() ? name_by_extension(path) : options.format);
}

bool holds_events(const std::string& path, const InputOptions& options) {
  const Format format = format_of(path, options);
  return format >= Format::kDebezium && format <= Format::kDeltaChanges;
}

std::unique_ptr<Reader> open_reader(const std::string& path, const Expected& expected) {
  const Format format = format_of(path, expected.options.input);
  if (format != Format::kDeltaChanges) return open_as(format, path, expected);
  const Format own = format_named(name_by_extension(path));
  const bool is_of_events = own >= Format::kDebezium && own <= Format::kDeltaChanges;
  return open_delta_changes(
      expected, [&](const Expected& of_file) { return open_as(is_of_events ? Format::kCsv : own, path, of_file); });
}

}  // namespace zipper::cli
