// Scanned by hand, as a nightly job looks at hundreds of names, and std::regex would cost more than the load.
#include "cli/input/dates_in_text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <initializer_list>
#include <optional>

#include "cli/text.h"

namespace zipper::cli {
namespace {

using std::string_view;

constexpr std::array<string_view, 12> kMonths = {"january", "february", "march",     "april",   "may",      "june",
                                                 "july",    "august",   "september", "october", "november", "december"};

bool is_letter(char byte) { return byte >= 'a' && byte <= 'z'; }

bool is_one_of(string_view text, std::initializer_list<string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::string in_small_letters(string_view text) {
  std::string small(text);
  for (char& byte : small) byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  return small;
}

int value_of(string_view digits) { return static_cast<int>(to_integer(digits).value_or(0)); }

bool is_short(string_view digits) { return !digits.empty() && digits.size() <= 2; }
bool is_year(string_view digits) { return digits.size() == 4 && is_one_of(digits.substr(0, 2), {"19", "20"}); }
bool is_within(string_view digits, int most) {
  return is_short(digits) && value_of(digits) >= 1 && value_of(digits) <= most;
}

bool is_day_and_month(string_view one, string_view other) {
  return (is_within(one, 31) && is_within(other, 12)) || (is_within(one, 12) && is_within(other, 31));
}

// 0 if the word names none.
int month_named(string_view word) {
  const auto* const found = std::ranges::find_if(kMonths, [&](string_view month) {
    return word == month || ((word.size() == 3 || word == "sept") && month.starts_with(word));
  });
  return found == kMonths.end() ? 0 : static_cast<int>(found - kMonths.begin()) + 1;
}

// Takes things off the start of a text in small letters. A copy can try ahead.
struct Cursor {
  string_view rest;

  string_view take_while(bool (*fits)(char)) {
    const string_view taken = rest.substr(0, std::ranges::find_if_not(rest, fits) - rest.begin());
    rest.remove_prefix(taken.size());
    return taken;
  }
  string_view digits() { return take_while(is_digit); }
  string_view word() { return take_while(is_letter); }

  string_view take(std::initializer_list<string_view> choices) {
    for (const string_view choice : choices) {
      if (!rest.starts_with(choice)) continue;
      rest.remove_prefix(choice.size());
      return choice;
    }
    return {};
  }
  string_view take_word(std::initializer_list<string_view> choices) {
    Cursor ahead = *this;
    const string_view found = ahead.word();
    if (!is_one_of(found, choices)) return {};
    *this = ahead;
    return found;
  }
  bool separator() { return !take({"-", "_", ".", ", ", ",", " ", "/", "年", "月"}).empty(); }

  // To the start of the next number or word.
  void advance() {
    if (digits().empty() && word().empty()) rest.remove_prefix(1);
  }
};

std::string spelled_day(int year, int month, int day) {
  if (!(std::chrono::year(year) / month / day).ok()) return "";
  std::array<char, 40> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "%04d-%02d-%02d", year, month, day));
  return text.data();
}

std::string spelled_time(int hour, int minute, int second, string_view fraction = {}) {
  if (hour > 23 || minute > 59 || second > 59) return "";
  std::array<char, 40> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "%02d:%02d:%02d", hour, minute, second));
  return text.data() + (fraction.empty() ? "" : "." + std::string(fraction));
}

struct Clock {
  string_view hour{};
  string_view minute{};
  string_view second{};
  string_view fraction{};
};

// HH, HHMM, HHMMSS, or that with milliseconds or microseconds.
std::optional<Clock> split_clock(string_view digits) {
  if (!std::ranges::binary_search(std::array<std::size_t, 5>{2, 4, 6, 9, 12}, digits.size())) return std::nullopt;
  const auto from = [&](std::size_t start, std::size_t count) {
    return digits.substr(std::min(start, digits.size()), count);
  };
  return Clock{from(0, 2), from(2, 2), from(4, 2), from(6, 6)};
}

// The next part of a time of day, if a separator and so many digits follow.
string_view take_part(Cursor& cursor, std::initializer_list<string_view> separators, std::size_t least,
                      std::size_t most) {
  Cursor ahead = cursor;
  const string_view part = ahead.take(separators).empty() ? "" : ahead.digits();
  if (part.size() < least || part.size() > most) return {};
  cursor = ahead;
  return part;
}

// A minus may be only a dash, so it counts after a time in ISO's form alone.
std::string take_offset(Cursor& cursor, bool is_iso) {
  Cursor ahead = cursor;
  ahead.take({"_", " ", "-"});
  const bool is_utc = !ahead.take_word({"z", "utc", "gmt"}).empty();
  if (is_utc) cursor = ahead;
  ahead = cursor;
  const string_view sign = is_iso || is_utc ? ahead.take({"+", "-"}) : ahead.take({"+"});
  const string_view digits = ahead.digits();
  if (sign.empty() || (digits.size() != 2 && digits.size() != 4) || value_of(digits.substr(0, 2)) > 14) {
    return is_utc ? "+00:00" : "";
  }
  const string_view minutes = digits.size() == 4 ? digits.substr(2) : take_part(ahead, {":", "_", "-"}, 2, 2);
  if (value_of(minutes) % 15 != 0 || value_of(minutes) > 45) return is_utc ? "+00:00" : "";
  cursor = ahead;
  return std::string(sign).append(digits.substr(0, 2)).append(":").append(minutes.empty() ? "00" : minutes);
}

// `joined` are the digits that follow the date's own without a separator.
void take_time(Cursor& cursor, string_view joined, NamedTime& found) {
  Cursor ahead = cursor;
  const string_view lead = joined.empty() ? ahead.take({"日", " at ", "_t", "-t", "t", "-", "_", ".", " ", "/"}) : "";
  if (lead == "日") ahead.take({"-", "_", " "});
  const string_view digits = joined.empty() ? ahead.digits() : joined;
  std::optional<Clock> clock = digits.size() == 1 ? Clock{digits} : split_clock(digits);
  if (!clock) return;
  if (clock->minute.empty()) clock->minute = take_part(ahead, {"-", "_", ".", ":", "h", "时"}, 2, 2);
  if (digits.size() <= 2 && !clock->minute.empty())
    clock->second = take_part(ahead, {"-", "_", ".", ":", "m", "分"}, 2, 2);
  if (!clock->second.empty() && clock->fraction.empty()) clock->fraction = take_part(ahead, {".", ","}, 3, 6);

  Cursor after = ahead;
  after.take({" ", "_", "-"});
  const string_view half = after.take_word({"am", "pm"});
  const bool says_hour = !ahead.take_word({"h"}).empty() || !half.empty() || lead.ends_with('t') || !joined.empty();
  const bool has_colon = cursor.rest.substr(0, cursor.rest.size() - ahead.rest.size()).find(':') != string_view::npos;
  if (!half.empty()) ahead = after;
  int hour = value_of(clock->hour);
  if (!half.empty() && hour <= 12) hour = hour % 12 + (half == "pm" ? 12 : 0);
  const std::string time = spelled_time(hour, value_of(clock->minute), value_of(clock->second), clock->fraction);
  if (time.empty() && (says_hour || has_colon)) found.day.clear();
  if (time.empty() || (digits.size() == 1 && !says_hour && !has_colon)) return;
  found.may_be_numbered = !says_hour && (clock->minute.empty() || (digits.size() > 2 && digits.starts_with("00")));
  if (clock->minute.empty() && !says_hour) return;
  found.time = time;
  found.offset = take_offset(ahead, lead.ends_with('t'));
  cursor = ahead;
}

struct Day {
  string_view year;
  int month = 0;
  string_view day{};
  string_view joined_time{};
};

std::optional<Day> take_year_first(Cursor& cursor) {
  const string_view first = cursor.digits();
  if (!is_year(first.substr(0, 4))) return std::nullopt;
  if (first.size() > 4) {
    if (first.size() < 8 || (first.size() > 8 && !split_clock(first.substr(8)))) return std::nullopt;
    return Day{first.substr(0, 4), value_of(first.substr(4, 2)), first.substr(6, 2), first.substr(8)};
  }
  cursor.separator();
  const string_view number = cursor.digits();
  const int month = number.empty() ? month_named(cursor.word()) : value_of(number.substr(0, 2));
  if (number.empty() ? month == 0 : !is_short(number)) return std::nullopt;
  cursor.separator();
  const string_view day = cursor.digits();
  return is_short(day) ? std::optional(Day{first, month, day}) : std::nullopt;
}

// 21Jun2020, 21st June 2020 and Jun 21, 2020.
std::optional<Day> take_year_last(Cursor& cursor) {
  const auto take_day = [&] {
    const string_view day = cursor.digits();
    if (!day.empty()) cursor.take_word({"st", "nd", "rd", "th"});
    if (!day.empty()) cursor.separator();
    return day;
  };
  string_view day = take_day();
  const int month = month_named(cursor.word());
  const bool has_dash = cursor.rest.starts_with('-') || !cursor.separator();
  cursor.take({"-"});
  if (day.empty()) day = take_day();
  // In "list 2 Jun 2020-06-21", the year is that of the date which it starts. In 21-Jun-2020-08-30-00 it is not.
  if (Cursor iso = cursor; !has_dash && take_year_first(iso) && cursor.rest.substr(4).starts_with('-'))
    return std::nullopt;
  const string_view year = cursor.digits();
  return month != 0 && is_short(day) && is_year(year) ? std::optional(Day{year, month, day}) : std::nullopt;
}

Likeness likeness_of_digits(string_view digits) {
  const auto pair = [&](std::size_t at) { return digits.substr(at, 2); };
  bool may_be = false;
  switch (digits.size()) {
    case 4:
      may_be = is_year(digits) || is_day_and_month(pair(0), pair(2));
      break;
    case 6:
      may_be = is_day_and_month(pair(0), pair(2)) || is_day_and_month(pair(2), pair(4)) ||
               (is_year(digits.substr(2)) && is_within(pair(0), 12)) ||
               (is_year(digits.substr(0, 4)) && is_within(pair(4), 53));
      break;
    case 7:  // The day of the year, or a day or month of one digit.
      may_be = is_year(digits.substr(0, 4)) || is_year(digits.substr(3));
      break;
    default:
      if (digits.size() < 8) return Likeness::kNone;
      if (is_year(digits.substr(4, 4)) && is_day_and_month(pair(0), pair(2)) && digits.size() % 2 == 0) {
        return digits.size() == 8 ? Likeness::kWholeDay : Likeness::kMayBe;
      }
      // A count since 1970, of seconds down to nanoseconds, or YYMMDD and a time.
      may_be = (digits.size() >= 10 && digits.size() % 3 == 1 && digits.front() == '1') ||
               is_year(digits.substr(0, 4)) ||
               (digits.size() % 2 == 0 && digits.size() <= 12 && is_within(pair(2), 12) && is_within(pair(4), 31));
  }
  return may_be ? Likeness::kMayBe : Likeness::kNone;
}

Likeness likeness_of_number(Cursor cursor) {
  const string_view first = cursor.digits();
  cursor.take_word({"st", "nd", "rd", "th"});
  cursor.separator();
  const string_view word = cursor.word();
  const string_view second = cursor.digits();
  if (!word.empty()) {
    const bool is_part = (month_named(word) != 0 && (is_short(first) || is_year(first))) ||
                         (is_year(first) && is_one_of(word, {"q", "w", "h", "m", "kw", "cw"}) && is_short(second));
    return is_part ? Likeness::kPart : likeness_of_digits(first);
  }
  cursor.separator();
  const string_view third = cursor.digits();
  if (is_short(first) && is_short(second) && is_year(third)) return Likeness::kWholeDay;
  if ((is_year(first) && is_within(second, 12)) || (is_within(first, 12) && is_year(second))) return Likeness::kPart;
  if (third.size() == 2 &&
      (is_day_and_month(first, second) || (first.size() == 2 && is_day_and_month(second, third)))) {
    return Likeness::kPart;
  }
  if (first.size() == 2 && second.size() == 2 && is_day_and_month(first, second)) return Likeness::kMayBe;
  return likeness_of_digits(first);
}

Likeness likeness_of_word(Cursor cursor) {
  const string_view word = cursor.word();
  if (month_named(word) == 0) {
    const bool is_day = is_one_of(word, {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
    return is_day ? Likeness::kMayBe : Likeness::kNone;
  }
  cursor.separator();
  const string_view number = cursor.digits();
  if (is_short(number) || is_year(number)) return Likeness::kPart;
  // These stand for other words as often.
  return is_one_of(word, {"sep", "oct", "dec"}) ? Likeness::kNone : Likeness::kMayBe;
}

bool has_conversion(string_view pattern, string_view letters) {
  for (std::size_t at = pattern.find('%'); at != string_view::npos; at = pattern.find('%', at + 1)) {
    at = pattern.find_first_not_of("_-0^#EO", at + 1);
    if (at == string_view::npos) break;
    if (letters.find(pattern[at]) != string_view::npos) return true;
  }
  return false;
}

std::string spelled_offset(long seconds) {
  const int minutes = static_cast<int>(std::labs(seconds) / 60);
  return (seconds < 0 ? "-" : "+") + spelled_time(minutes / 60, minutes % 60, 0).substr(0, 5);
}

}  // namespace

std::vector<NamedTime> find_dates(string_view text) {
  const std::string small = in_small_letters(text);
  std::vector<NamedTime> dates;
  for (Cursor cursor{small}; !cursor.rest.empty();) {
    Cursor ahead = cursor;
    std::optional<Day> day = take_year_first(ahead);
    if (!day) day = take_year_last(ahead = cursor);
    if (!day) {
      cursor.advance();
      continue;
    }
    NamedTime& found = dates.emplace_back();
    found.day = spelled_day(value_of(day->year), day->month, value_of(day->day));
    take_time(ahead, day->joined_time, found);
    found.spelling = text.substr(text.size() - cursor.rest.size(), cursor.rest.size() - ahead.rest.size());
    cursor = ahead;
  }
  return dates;
}

std::vector<NamedTime> find_dates(const std::string& text, const std::string& pattern) {
  const bool counts_seconds = has_conversion(pattern, "s");
  std::vector<NamedTime> dates;
  for (std::size_t start = 0; start < text.size(); ++start) {
    if (start > 0 && is_digit(text[start - 1]) && is_digit(text[start])) continue;
    std::tm parts{};
    parts.tm_year = -1;
    const char* end = strptime(&text[start], pattern.c_str(), &parts);
    // strptime takes 24 for a year of four digits, and 7 for a second in 1970.
    if (end == nullptr || parts.tm_year < (counts_seconds ? 71 : 0) || parts.tm_year > 8000) continue;
    if (is_digit(*end) && is_digit(*(end - 1))) continue;
    if (parts.tm_mday == 0 && has_conversion(pattern, "UWV")) continue;
    NamedTime& found = dates.emplace_back();
    found.spelling.assign(&text[start], end);
    if (counts_seconds) {
      const std::time_t instant = std::mktime(&parts);
      gmtime_r(&instant, &parts);
    }
    const bool has_day = has_conversion(pattern, "deDFjcxs");
    found.day =
        spelled_day(parts.tm_year + 1900, parts.tm_mon + 1, has_day ? parts.tm_mday : std::max(parts.tm_mday, 1));
    if (has_conversion(pattern, "HIklRTrcXs"))
      found.time = spelled_time(parts.tm_hour, parts.tm_min, std::min(parts.tm_sec, 59));
    if (!found.time.empty() && has_conversion(pattern, "sz")) found.offset = spelled_offset(parts.tm_gmtoff);
    start = end - text.data() - 1;
  }
  return dates;
}

Likeness likeness_to_date(string_view text) {
  const std::string small = in_small_letters(text);
  Likeness most = Likeness::kNone;
  for (Cursor cursor{small}; !cursor.rest.empty(); cursor.advance()) {
    if (is_digit(cursor.rest.front())) most = std::max(most, likeness_of_number(cursor));
    if (is_letter(cursor.rest.front())) most = std::max(most, likeness_of_word(cursor));
  }
  return most;
}

bool has_short_year(string_view date) {
  bool has_number = false;
  for (Cursor cursor{date}; !cursor.rest.empty();) {
    const string_view number = cursor.digits();
    if (number.empty()) {
      cursor.rest.remove_prefix(1);
    } else if (cursor.rest.starts_with(':')) {
      // The year may follow the time, as in Sun Jan 31 08:00:00 1965.
      cursor.rest.remove_prefix(std::min(cursor.rest.find(' '), cursor.rest.size()));
    } else if (number.size() == 4 || number.size() > 6) {
      return false;
    } else {
      has_number = true;
    }
  }
  return has_number;
}

}  // namespace zipper::cli
