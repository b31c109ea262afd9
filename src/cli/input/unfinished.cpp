#include "cli/input/unfinished.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "cli/errors.h"
#include "cli/input/file_dates.h"

namespace zipper::cli {
namespace {

namespace fs = std::filesystem;

// Hadoop and Spark write it last.
constexpr const char* kMarker = "_SUCCESS";
// A folder may lack the marker if this many before it do: its writer has then been replaced.
constexpr std::size_t kEarlierFolders = 7;

bool is_being_copied(const std::string& name) {
  constexpr std::array kEndings = {".filepart", ".crdownload", ".part",      ".partial",
                                   ".download", "._copying_",  ".inprogress"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

// A job that has failed leaves these too, so they tell nothing beside the marker.
bool is_being_written(const std::string& name) {
  constexpr std::array kStarts = {"_temporary", "_tmp.", "_task_tmp.", ".spark-staging", ".hive-staging"};
  return name.ends_with(".tmp") ||
         std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

// A job that writes many partitions puts one marker above them all.
bool has_marker_above(fs::path folder) {
  while (is_partition(folder.filename().native())) {
    folder = folder.parent_path();
    if (fs::exists(folder / kMarker)) return true;
  }
  return false;
}

// One of the days just before that has the marker, if any.
fs::path marked_earlier_day(const fs::path& folder) {
  const std::string own = stamp_of_file(folder);
  if (own.empty()) return {};
  std::set<std::pair<std::string, fs::path>> earlier;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.parent_path(), unreadable)) {
    if (!entry.is_directory(unreadable)) continue;
    if (std::string stamp = stamp_of_file(entry.path()); !stamp.empty() && stamp < own) earlier.emplace(stamp, entry);
    if (earlier.size() > kEarlierFolders) earlier.erase(earlier.begin());
  }
  const auto marked =
      std::ranges::find_if(earlier, [&](const auto& day) { return fs::exists(day.second / kMarker, unreadable); });
  return marked == earlier.end() ? fs::path() : marked->second.filename();
}

[[noreturn]] void refuse(const std::string& sign) {
  throw Refusal("the folder seems unfinished, as " + printable(sign) +
                    "\nHINT:  Load it once its writer is done. If it is whole, pass --force.",
                sqlstate::kGuard);
}

void require_no_leftovers(const fs::path& folder, const fs::path& top, bool is_marked) {
  is_marked = is_marked || fs::exists(folder / kMarker);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = lower_case(entry.path().filename());
    if (is_being_copied(name) || (!is_marked && is_being_written(name))) {
      refuse("it holds " + entry.path().lexically_proximate(top).string());
    }
    const bool is_hidden = name.starts_with('_') || name.starts_with('.');
    if (entry.is_directory() && !entry.is_symlink() && !is_hidden) require_no_leftovers(entry, top, is_marked);
  }
}

}  // namespace

std::string find_leftover(const Members& members, const std::string& folder) {
  const bool is_marked = members.contains(kMarker) || members.contains(folder + kMarker);
  for (auto entry = members.lower_bound(folder); entry != members.end() && entry->first.starts_with(folder); ++entry) {
    for (const fs::path& level : fs::path(entry->first.substr(folder.size()))) {
      const std::string name = lower_case(level);
      if (is_being_copied(name) || (!is_marked && is_being_written(name))) return entry->first;
    }
  }
  return "";
}

void require_finished(const Dataset& dataset) {
  if (!dataset.leftover.empty()) refuse("it holds " + dataset.leftover);
  if (!fs::is_directory(dataset.path)) {
    // A pattern such as users_* matches it.
    if (!is_being_copied(lower_case(dataset.path))) return;
    throw Refusal(
        "by its name, the file is still being copied\nHINT:  Load it once its writer is done. If it is whole, pass "
        "--force.",
        sqlstate::kGuard);
  }
  const auto whole = [](const fs::path& folder) {
    return (fs::absolute(folder) / "").lexically_normal().parent_path();
  };
  const fs::path top = whole(dataset.path);
  const bool is_marked = fs::exists(top / kMarker);
  // The parts of one day lie in several folders if another partition is above the date's.
  std::set<fs::path> folders = {top};
  for (const Part& part : dataset.parts) {
    const fs::path file = fs::absolute(part.file()).lexically_normal();
    if (file.lexically_relative(top).string().starts_with("../")) folders.insert(file.parent_path());
    // Hive, which writes no marker and no extension, leaves an empty part for a task without rows.
    if (stored_size(part) == 0 && file.has_extension() && !is_marked && !fs::exists(file.parent_path() / kMarker) &&
        !has_marker_above(file.parent_path())) {
      refuse(file.lexically_proximate(top).string() + " is empty, and there is no " + kMarker);
    }
  }
  for (const fs::path& folder : folders) require_no_leftovers(folder, top, false);
  if (is_marked || has_marker_above(top)) return;
  if (const fs::path day = marked_earlier_day(top); !day.empty()) {
    refuse(std::string("it has no ") + kMarker + ", unlike " + day.string());
  }
}

}  // namespace zipper::cli
