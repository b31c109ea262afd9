#include "cli/names.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/errors.h"
#include "cli/input/record_parser.h"

namespace zipper::cli {

std::string column_name(std::string_view cell) {
  constexpr std::size_t kMaxNameBytes = 63;
  return std::string(clipped(trimmed(cell), kMaxNameBytes));
}

std::string folded_name(std::string_view cell) {
  std::string name = lower_case(column_name(cell));
  std::ranges::replace_if(
      name, [](char character) { return character == ' ' || character == '-' || character == '\n'; }, '_');
  return name;
}

Names split_names(const std::string& list) {
  try {
    RecordParser parser(Dialect{});
    if (!parser.feed(list + "\n", 1)) parser.finish();
    return parser.record().fields;
  } catch (const Refusal&) {
    throw UsageError(shown(list) + " is not a list of columns");
  }
}

Names respelled(Names names, const Names& known) {
  const std::set<std::string> given(names.begin(), names.end());
  std::multimap<std::string, std::string> unclaimed;
  for (const std::string& name : known) {
    if (!given.contains(name)) unclaimed.emplace(folded_name(name), name);
  }
  for (std::string& name : names) {
    const std::string folded = folded_name(name);
    if (unclaimed.count(folded) == 1 && !contains(known, name)) name = unclaimed.find(folded)->second;
  }
  return names;
}

// A file's name for a column is likelier to have an equals sign than the table's.
std::pair<std::string, std::string> split_rename(const std::string& rename) {
  const std::size_t sign = rename.rfind('=');
  return {column_name(rename.substr(0, sign)), sign == std::string::npos ? "" : column_name(rename.substr(sign + 1))};
}

Names header_names(Names cells, const Names& known, const Names& renames) {
  std::ranges::transform(cells, cells.begin(), column_name);
  if (!renames.empty()) {
    Names old_names;
    std::map<std::string, std::string> new_names;
    for (const std::string& rename : renames) {
      const auto [old_name, new_name] = split_rename(rename);
      const auto [entry, is_new] = new_names.emplace(old_name, new_name);
      if (entry->second != new_name) throw UsageError("--rename gives " + shown(old_name) + " two names");
      if (is_new) old_names.push_back(old_name);
    }
    cells = respelled(std::move(cells), old_names);
    for (std::string& cell : cells) {
      if (const auto rename = new_names.find(cell); rename != new_names.end()) cell = rename->second;
    }
  }
  return respelled(std::move(cells), known);
}

bool contains(const Names& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

std::string quote_name(const std::string& name) {
  std::string quoted = "\"";
  for (const char character : name) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::string quote_names(Names names) {
  std::ranges::transform(names, names.begin(), quote_name);
  return join(names);
}

}  // namespace zipper::cli
