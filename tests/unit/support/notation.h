// How the tests write timelines. Times are numbered days, and values are words.
//
//   versions       "a 1-2, b 4-"   a is in force on days 1 and 2, and b is current from day 4 on
//   observations   "a 1, gone 3"   the key had the value a on day 1, and was absent on day 3
#pragma once

#include <string>
#include <vector>

#include "core/timeline.h"

namespace zipper::core::test {

inline constexpr const char* kGone = "gone";

// Each word gets an id of its own, as each row does in the server, so equal values have different ids.
ValueId add_value(const std::string& word);
std::string word_of(ValueId value);

Period parse_period(const std::string& text);
std::vector<Period> parse_periods(const std::string& text);
std::vector<Version> parse_versions(const std::string& text);
std::vector<Observation> parse_observations(const std::string& text);

std::string spell(Time time);
std::string spell(Period period);
std::string spell(Change change);
std::string spell(const Version& version);

// What `spell_item` makes of each item, with commas in between.
template <typename Items, typename Spell>
std::string list(const Items& items, Spell spell_item) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell_item(item);
  return text;
}

template <typename Items>
std::string list(const Items& items) {
  return list(items, [](const auto& item) { return spell(item); });
}

}  // namespace zipper::core::test
