#include "support/notation.h"

#include <array>
#include <sstream>

namespace zipper::core::test {
namespace {

std::vector<std::string> words;

std::vector<std::string> items_of(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream >> std::ws, item, ',');) items.push_back(item);
  return items;
}

ValueId value_of(const std::string& item) { return add_value(item.substr(0, item.rfind(' '))); }
std::string days_of(const std::string& item) { return item.substr(item.rfind(' ') + 1); }

}  // namespace

ValueId add_value(const std::string& word) {
  if (word == kGone) return kAbsent;
  words.push_back(word);
  return static_cast<ValueId>(words.size() - 1);
}

std::string word_of(ValueId value) { return value == kAbsent ? kGone : words.at(static_cast<std::size_t>(value)); }

Period parse_period(const std::string& text) {
  const std::string last = text.substr(text.find('-') + 1);
  return {Time{std::stoi(text)}, last.empty() ? kNever : Time{std::stoi(last) + 1}};
}

std::vector<Period> parse_periods(const std::string& text) {
  std::vector<Period> periods;
  for (const std::string& item : items_of(text)) periods.push_back(parse_period(item));
  return periods;
}

std::vector<Version> parse_versions(const std::string& text) {
  std::vector<Version> versions;
  for (const std::string& item : items_of(text)) versions.push_back({parse_period(days_of(item)), value_of(item)});
  return versions;
}

std::vector<Observation> parse_observations(const std::string& text) {
  std::vector<Observation> observations;
  for (const std::string& item : items_of(text)) {
    observations.push_back({Time{std::stoi(days_of(item))}, value_of(item), true});
  }
  return observations;
}

std::string spell(Time time) { return std::to_string(ticks(time)); }

std::string spell(Period period) {
  return spell(period.start) + "-" + (period.is_open() ? "" : spell(period.end + -1));
}

std::string spell(Change change) {
  constexpr std::array kNames{"inserted", "updated", "deleted", "unchanged", "still absent"};
  return kNames.at(static_cast<std::size_t>(change));
}

std::string spell(const Version& version) { return word_of(version.value) + " " + spell(version.period); }

}  // namespace zipper::core::test
