#include "cli/input/file_dates.h"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "cli/errors.h"
#include "cli/input/part.h"
#include "cli/names.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

namespace fs = std::filesystem;

using Dates = std::vector<NamedTime>;

// A partition's name counts with those above it, and a folder may be given as a dot.
std::string own_name(const std::string& path) {
  if (!path.ends_with('.') && !path.ends_with('/') && !is_partition(path)) return path.substr(path.rfind('/') + 1);
  if (!is_folder(path)) return fs::path(path).filename();
  const std::string name = (fs::absolute(path) / "").lexically_normal().parent_path().filename();
  return is_partition(name) ? "" : name;
}

// Those that hold the file or folder, from the top down. A partition is among its own.
Names folders_above(const std::string& path) {
  Names folders;
  for (const fs::path& name : fs::absolute(path).lexically_normal().relative_path()) {
    if (!name.empty()) folders.push_back(name);
  }
  if (!folders.empty() && !own_name(path).empty()) folders.pop_back();
  return folders;
}

// As one name: year=2020/month=6/day=21/region=eu/hr=08 becomes 2020-6-21T08.
Dates dates_in_partitions(const Names& folders) {
  std::string text;
  std::string clock;
  std::string last_name;
  for (const std::string& folder : folders) {
    if (!is_partition(folder)) continue;
    const std::string name = lower_case(folder.substr(0, folder.find('=')));
    std::string value = folder.substr(folder.find('=') + 1);
    for (std::size_t at = 0; (at = value.find("%3A")) != std::string::npos;) value.replace(at, 3, ":");
    if (contains({"h", "hh", "hr", "hour", "min", "minute"}, name) && to_integer(value)) {
      clock += (value.size() == 1 ? "0" : "") + value;
    } else {
      const bool goes_on = (last_name == "year" && name == "month") || (last_name == "month" && name == "day");
      text += (goes_on ? "-" : "=") + value;
    }
    last_name = name;
  }
  Dates dates = find_dates(text);
  if (dates.empty() || dates.front().day.empty() || !dates.front().time.empty() || clock.empty()) return dates;
  const Dates timed = find_dates(dates.front().day + "T" + clock);
  dates.front().time = timed.front().time;
  return dates;
}

// The nearest folder that has any gives them. A date may span three, as in 2020/06/21.
Dates dates_in_folders(const Names& folders) {
  if (Dates dates = dates_in_partitions(folders); !dates.empty()) return dates;
  std::string text;
  for (size_t depth = folders.size(); depth > 0; --depth) {
    const std::string& folder = folders[depth - 1];
    text.insert(0, (is_partition(folder) ? "=" : folder) + "/");
    Dates dates = find_dates(text);
    std::erase_if(dates, [](const NamedTime& date) { return date.day.empty(); });
    if (!dates.empty()) return dates;
  }
  return {};
}

// A random id may have any digits.
std::string without_ids(const std::string& name) {
  if (name.size() < 32) return name;
  static const std::regex id("[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}", std::regex::icase);
  const auto is_hex = [](char byte) {
    return std::string_view("0123456789abcdefABCDEF").find(byte) != std::string::npos;
  };
  return std::ranges::count_if(name, is_hex) < 32 ? name : std::regex_replace(name, id, "-");
}

// The nearest folder that is like a date, if any. A folder far above may be called anything, so only the file's own
// is suspect for a mere number.
std::string folder_like_date(const Names& folders) {
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    const Likeness likeness = likeness_to_date(without_ids(*folder));
    const bool is_number = to_integer(*folder) || lower_case(*folder).starts_with("year=");
    const bool is_near = std::all_of(folders.rbegin(), folder, [](const std::string& below) {
      return to_integer(below) || is_partition(below) || likeness_to_date(below) != Likeness::kNone;
    });
    const bool has_year = std::ranges::count_if(*folder, is_digit) >= 4;
    if (likeness >= Likeness::kPart ? has_year : likeness == Likeness::kMayBe && is_number && is_near) return *folder;
  }
  return "";
}

[[noreturn]] void refuse(const std::string& path, const std::string& problem) {
  throw Refusal(printable(path) + ": " + problem +
                "\nHINT:  Give the file's date with --date, or say how its name spells it with --date-format, as in "
                "--date-format %d-%m-%Y.");
}

NamedTime only_one(const Dates& dates, const std::string& path) {
  for (const NamedTime& date : dates) {
    if (date.day.empty()) refuse(path, "the name holds " + printable(date.spelling) + ", which is no date");
  }
  const NamedTime& latest = *std::ranges::max_element(dates, {}, &NamedTime::time);
  for (const NamedTime& date : dates) {
    if (date.day != latest.day) refuse(path, "the name holds more than one date");
    if (!date.time.empty() && date.time != latest.time) refuse(path, "the name holds more than one time");
  }
  return latest;
}

// As in 2020-06-21_users_0830.csv. A number that starts with 00 is that of a part.
bool has_stray_time(std::string name, const Dates& dates) {
  for (const NamedTime& date : dates) {
    if (const std::size_t at = name.find(date.spelling); at != std::string::npos)
      name.replace(at, date.spelling.size(), "/");
  }
  if (name.find_first_of("0123456789") == std::string::npos) return false;
  static const std::regex clock(
      R"((^|[^0-9a-z])t?((0[1-9]|1\d|2[0-3])([-_.:h]?[0-5]\d){1,2}|\d\d? ?[ap]m)z?($|[^0-9a-z]))", std::regex::icase);
  return std::regex_search(name, clock);
}

// The pattern may take in folders, so it is tried on ever more of the path.
NamedTime time_by_pattern(const std::string& path, const std::string& pattern) {
  std::string text = own_name(path);
  for (Names folders = folders_above(path);; folders.pop_back()) {
    if (const Dates dates = find_dates(text, pattern); !dates.empty()) return only_one(dates, path);
    if (folders.empty()) break;
    text.insert(0, folders.back() + "/");
  }
  throw Refusal(printable(path) + ": the name does not fit --date-format " + printable(pattern) +
                "\nHINT:  The pattern must have the year. Give a single file's date with --date.");
}

}  // namespace

NamedTime time_of_file(const std::string& path, const std::string& pattern, bool needs_hour) {
  if (path == "-") return {};
  if (!pattern.empty()) return time_by_pattern(path, pattern);
  const std::string name = without_ids(own_name(path));
  Dates dates = find_dates(name);
  if (dates.empty()) {
    const Likeness likeness = likeness_to_date(name);
    if (likeness == Likeness::kWholeDay) refuse(path, "the name holds a date that does not start with the year");
    const Names folders = folders_above(path);
    dates = dates_in_folders(folders);
    if (likeness >= (dates.empty() ? Likeness::kMayBe : Likeness::kPart)) {
      refuse(path, "the name holds something like a date, but it does not say which day");
    }
    if (const std::string folder = dates.empty() ? folder_like_date(folders) : ""; !folder.empty()) {
      refuse(path, "the folder " + printable(folder) + " is named like a date, but it does not say which day");
    }
    if (dates.empty()) return {};
  }
  NamedTime time = only_one(dates, path);
  if (needs_hour && time.may_be_numbered && time.time.empty()) {
    refuse(path, "the number after " + printable(time.spelling) + " may be an hour, or not");
  }
  if (!needs_hour || !time.time.empty()) return time;
  // At midnight, the files of one day would replace each other.
  if (has_stray_time(name, dates)) refuse(path, "the name holds something like a time, but not right after a date");
  for (const NamedTime& above : dates_in_folders(folders_above(path))) {
    if (above.day == time.day && !above.time.empty()) return above;
  }
  return time;
}

std::string stamp_in(const std::string& name) {
  const Dates dates = find_dates(name);
  return dates.empty() ? "" : dates.front().stamp();
}

std::string stamp_of_file(const std::string& path) {
  if (path == "-") return "";
  if (std::string stamp = stamp_in(own_name(path)); !stamp.empty()) return stamp;
  const Dates dates = dates_in_folders(folders_above(path));
  return dates.empty() ? "" : dates.front().stamp();
}

std::string stamp_of_partitions(const std::string& folder) {
  const Dates dates = dates_in_partitions(folders_above(folder));
  return dates.empty() ? "" : dates.front().stamp();
}

std::string day_of_stamp(const std::string& stamp) { return stamp.substr(0, std::string_view("YYYY-MM-DD").size()); }

bool looks_dated(const std::string& name, const std::string& pattern) {
  if (!pattern.empty() && !find_dates(name, pattern).empty()) return true;
  return !find_dates(name).empty() || likeness_to_date(name) >= Likeness::kPart;
}

}  // namespace zipper::cli
