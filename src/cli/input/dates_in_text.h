#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zipper::cli {

// A date as a name gives it, with the time of day that follows it.
struct NamedTime {
  std::string day;     // YYYY-MM-DD. Empty if there is no such day, or no such time.
  std::string time;    // HH:MM:SS, with any fraction. Empty if it gives none.
  std::string offset;  // From UTC, as in +02:00.
  std::string spelling;
  // As in 2020-06-21_08 and 2020-06-21_0002, which may as well number the parts of one day. The first has no `time`.
  bool may_be_numbered = false;

  [[nodiscard]] std::string stamp() const { return time.empty() ? day : day + " " + time; }
};

// Those that can be read in only one way: year first, or with a month's name and a year of four digits.
[[nodiscard]] std::vector<NamedTime> find_dates(std::string_view text);

// Each place at which `text` fits strptime's `pattern`. Without a day, it gives the first of the month or year.
[[nodiscard]] std::vector<NamedTime> find_dates(const std::string& text, const std::string& pattern);

// How much a text is like a date, whether or not it can be read as one. In rising order.
enum class Likeness {
  kNone,
  kMayBe,     // It could be an id or a word, too: 2020, 200621, 1592697600, june.
  kPart,      // 2020-06, Jun2020, 21Jun, 2020Q2
  kWholeDay,  // 21-06-2020, 21.6.20, 21062020
};
[[nodiscard]] Likeness likeness_to_date(std::string_view text);

// Whether a date's year has two digits, as in 31/01/65 and 31-Jan-65.
[[nodiscard]] bool has_short_year(std::string_view date);

}  // namespace zipper::cli
