#include "cli/commands/job_file.h"

// Debian's library would be one more that the command needs when it starts.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <sstream>
#include <system_error>

#include "cli/arguments/parse.h"
#include "cli/errors.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kMaxJobBytes = std::size_t{1} << 20U;

std::string content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string content(kMaxJobBytes + 1, '\0');
  content.resize(file.read(content.data(), std::ssize(content)).gcount());
  if (content.size() > kMaxJobBytes) throw UsageError("a job file may have 1 MiB");
  if (file.eof()) return content;
  throw Refusal(file_label(path) + ": " + std::generic_category().message(errno),
                errno == ENOENT ? sqlstate::kNoFile : sqlstate::kInputOutput);
}

std::string line_of(const toml::source_region& place) { return "line " + std::to_string(place.begin.line) + ": "; }

// As it would stand on a command line.
std::string text_of(const toml::node& node, const std::string& name) {
  std::ostringstream text;
  if (const auto* string = node.as_string()) {
    text << string->get();
  } else if (const auto* integer = node.as_integer()) {
    text << integer->get();
  } else if (const auto* number = node.as_floating_point()) {
    std::array<char, 32> digits{};
    text << std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number->get()).ptr);
  } else if (const auto* date = node.as_date()) {
    text << date->get();
  } else if (const auto* time = node.as_date_time()) {
    text << time->get();
  } else {
    throw UsageError(shown(name) + " takes a text, a number or a date there");
  }
  if (text.str().find('\0') != std::string::npos) throw UsageError(shown(name) + " has a NUL character");
  return text.str();
}

Setting setting_of(const std::string& name, const toml::node& node) {
  Setting setting{name, node.value_exact<bool>(), {}, node.is_array()};
  if (const toml::array* items = node.as_array()) {
    for (const toml::node& item : *items) setting.values.push_back(text_of(item, name));
  } else if (const toml::table* pairs = node.as_table()) {
    for (const auto& [key, value] : *pairs)
      setting.values.push_back(std::string(key.str()) + "=" + text_of(value, name));
  } else if (!setting.flag) {
    setting.values.push_back(text_of(node, name));
  }
  return setting;
}

JobTable read_table(const toml::table& entries, const Options& given) {
  Options common;
  common.connection = given.connection;
  common.output = given.output;
  common.default_date = given.default_date;
  std::vector<Setting> settings;
  for (const auto& [key, node] : entries) {
    Setting setting = setting_of(std::string(key.str()), node);
    if (setting.name == "name") {
      common.table = node.value_exact<std::string>().value_or("");
    } else if (setting.name == "files") {
      if (node.is_table() || setting.flag) throw UsageError("files takes a list of patterns");
      common.files = setting.values;
    } else {
      settings.push_back(std::move(setting));
    }
  }
  JobTable table{common, common};
  // First, so that a misspelt "name" or "files" is what the message names.
  parse_settings(settings, table.init, table.load);
  table.load.force = table.load.force || given.force;
  table.load.reload = table.load.reload || given.reload;
  if (common.table.empty()) throw UsageError("the table needs a name");
  if (common.files.empty() && table.load.source.conninfo.empty()) throw UsageError("the table needs files, or from");
  return table;
}

std::vector<JobTable> read_tables(const toml::table& document, const Options& given) {
  for (const auto& [key, node] : document) {
    if (key == "table" && node.is_array_of_tables()) continue;
    if (key == "table") throw UsageError(line_of(key.source()) + "write [[table]], with two pairs of brackets");
    throw UsageError(line_of(key.source()) + shown(key.str()) + " stands outside a [[table]]");
  }
  if (document.empty()) throw UsageError("it has no [[table]]");
  std::vector<JobTable> tables;
  for (const toml::node& node : *document["table"].as_array()) {
    try {
      tables.push_back(read_table(*node.as_table(), given));
    } catch (const UsageError& error) {
      throw UsageError("[[table]] of " + line_of(node.source()) + error.what());
    }
  }
  return tables;
}

}  // namespace

std::vector<JobTable> read_job_file(const Options& given) {
  const std::string label = file_label(given.job_file) + ": ";
  try {
    return read_tables(toml::parse(content_of(given.job_file)), given);
  } catch (const toml::parse_error& error) {
    throw UsageError(label + line_of(error.source()) + printable(as_utf8(error.description())));
  } catch (const UsageError& error) {
    throw UsageError(label + error.what());
  }
}

}  // namespace zipper::cli
