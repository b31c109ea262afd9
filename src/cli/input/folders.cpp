#include "cli/input/folders.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include "cli/errors.h"
#include "cli/input/archives.h"
#include "cli/input/file_dates.h"
#include "cli/input/unfinished.h"

namespace zipper::cli {
namespace {

namespace fs = std::filesystem;

// Hadoop's _SUCCESS and .crc files, editors' locks and backups, and unfinished downloads.
bool is_stray(const std::string& name) {
  static const std::regex stray(R"(^[_.~#]|(~|\$folder\$|\.(bak|old|orig|tmp|filepart|crdownload))$)",
                                std::regex::icase);
  return std::regex_search(name, stray);
}

// The name of a part may hold a random id with digits like a date's. Trino starts it with the time of its query.
bool is_named_by_day(const fs::path& file, const std::string& date_format) {
  static const std::regex by_engine(R"([0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|tid-\d+|^\d{8}_\d{6}_\d{5}_)");
  return looks_dated(std::regex_replace(file.filename().string(), by_engine, "-"), date_format);
}

// Hive writes a character that a path cannot have as %3A.
std::string unescaped(const std::string& name) {
  std::string text;
  for (std::size_t index = 0; index < name.size(); ++index) {
    unsigned char byte = 0;
    const char* digits = &name[index + 1];
    const bool escaped = name[index] == '%' && index + 2 < name.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += escaped ? static_cast<char>(byte) : name[index];
    if (escaped) index += 2;
  }
  return text;
}

Part part_of(const fs::path& file, std::shared_ptr<const Member> member) {
  Part part{file, {}, std::move(member)};
  for (const fs::path& folder : fs::absolute(file).lexically_normal().parent_path()) {
    if (!is_partition(folder.filename().native())) continue;
    const std::string name = folder;
    const std::string value = unescaped(name.substr(name.find('=') + 1));
    part.partitions.emplace_back(unescaped(name.substr(0, name.find('='))),
                                 value == "__HIVE_DEFAULT_PARTITION__" ? Cell() : value);
  }
  return part;
}

struct Listing {
  std::vector<fs::path> files;
  std::vector<fs::path> folders;
};

// The folders on disk, or those within one archive.
class Tree {
 public:
  Tree() = default;
  Tree(const fs::path& root, const Members& members) : is_archive_(true) {
    for (const auto& [name, member] : members) {
      fs::path folder = root;
      const fs::path inner = name;
      for (auto level = inner.begin(); level != inner.end(); folder /= *level++) {
        entries_[folder].emplace(*level, !member || std::next(level) != inner.end());
      }
      if (member) members_[folder] = member;
    }
  }

  [[nodiscard]] bool is_archive() const { return is_archive_; }

  // Each name, and whether it is a folder's.
  using Entries = std::set<std::pair<std::string, bool>>;
  [[nodiscard]] Entries entries(const fs::path& folder) const {
    if (is_archive_) return entries_.contains(folder) ? entries_.at(folder) : Entries();
    Entries entries;
    for (const auto& entry : fs::directory_iterator(folder))
      entries.emplace(entry.path().filename(), entry.is_directory());
    return entries;
  }

  [[nodiscard]] Part part(const fs::path& file) const {
    return part_of(file, is_archive_ ? members_.at(file) : nullptr);
  }

  // As is_folder() knows it. Only a partition is dated in another way than a file of its name.
  [[nodiscard]] fs::path marked(const fs::path& folder) const {
    return is_archive_ && is_partition(folder.filename().native()) && !fs::exists(folder) ? folder / "" : folder;
  }

 private:
  bool is_archive_ = false;
  std::map<std::string, Entries> entries_;
  std::map<std::string, std::shared_ptr<const Member>> members_;
};

Listing list(const Tree& tree, const fs::path& folder) {
  Listing listing;
  for (const auto& [name, is_inner_folder] : tree.entries(folder)) {
    if (name == "_delta_log" || name == ".hoodie") {
      throw Refusal(printable(folder.string()) +
                        ": this is a table of Delta Lake or Hudi, whose files also hold rows " +
                        "that it has replaced\nHINT:  Have its engine write the rows out.",
                    sqlstate::kNotSupported);
    }
    // A link that leads nowhere stays, to be refused when it is read.
    if (!is_stray(name)) (is_inner_folder ? listing.folders : listing.files).push_back(folder / name);
  }
  return listing;
}

class Search {
 public:
  Search(const Tree& tree, const fs::path& root, const Grouping& grouping)
      : tree_(tree), root_(root), grouping_(grouping) {
    visit(root, "");
  }

  std::vector<Dataset> datasets(Names& notes) {
    std::vector<Dataset> found = std::move(dated_files_);
    for (auto& [day, dataset] : days_) {
      if (!dataset.parts.empty()) {
        found.push_back(std::move(dataset));
      } else if (!days_with_files_.contains(day)) {
        notes.push_back(printable(dataset.path) + ": the folder is empty, and was left out");
      }
    }
    if (!found.empty()) {
      const auto stranded = std::ranges::find_if(undated_, [&](const Part& part) { return !is_in_root(part.path); });
      if (stranded != undated_.end()) refuse(printable(stranded->path) + " has no date, unlike the other partitions");
      for (const Part& part : undated_) require_no_day(part.path, found);
      return found;
    }
    // The folders in an archive cannot be named one by one, so they are taken as if they had been.
    if (tree_.is_archive() && undated_.empty() && !other_folders_.empty()) {
      for (const fs::path& inner : other_folders_) {
        std::ranges::move(Search(tree_, inner, grouping_).datasets(notes), std::back_inserter(found));
      }
      return found;
    }
    if (!other_folders_.empty()) {
      refuse("the folder " + printable(other_folders_.back().string()) + " is no partition, such as dt=2020-06-21" +
             "\nHINT:  " + (tree_.is_archive() ? "Unpack the archive. " : "") +
             "Name the folders to load, one for each load.");
    }
    if (undated_.empty()) refuse("the folder has no files to load");
    return {{root_, std::move(undated_)}};
  }

 private:
  // `day_folder` is the first folder on the way down whose partitions have a date.
  void visit(const fs::path& folder, fs::path day_folder) {
    const std::string day = day_of_stamp(stamp_of_partitions(tree_.marked(folder)));
    if (day_folder.empty() && !day.empty()) day_folder = tree_.marked(folder);
    if (!day.empty()) days_.try_emplace(day, Dataset{day_folder, {}});
    const Listing listing = list(tree_, folder);
    if (!listing.files.empty()) days_with_files_.insert(day);
    for (const fs::path& file : listing.files) {
      // Files of changes that have a time of day load one by one, so that the later wins.
      const std::string stamp = stamp_in(file.filename());
      if (is_named_by_day(file, grouping_.date_format) &&
          (day.empty() || (grouping_.snapshots ? day_of_stamp(stamp) : stamp) != day)) {
        dated_files_.push_back({file, {tree_.part(file)}});
      } else {
        (day.empty() ? undated_ : days_[day].parts).push_back(tree_.part(file));
      }
    }
    for (const fs::path& inner : listing.folders) {
      if (is_partition(inner.filename().native()) || !day.empty()) {
        visit(inner, day_folder);
      } else {
        other_folders_.push_back(inner);
      }
    }
  }

  // Beside users_2020-06-21.csv, users_200622.csv is no file to leave out. Nor is more.csv, if their archive has a
  // date.
  void require_no_day(const fs::path& file, const std::vector<Dataset>& dated) const {
    const auto is_of_its_kind = [&](const Dataset& each) {
      return fs::path(each.path).extension() == file.extension();
    };
    if (std::ranges::none_of(dated, is_of_its_kind)) return;
    if (tree_.is_archive() && !stamp_in(root_.filename()).empty()) {
      refuse(printable(file.filename().string()) + " has no date, unlike the other files\nHINT:  Unpack the archive.");
    }
    if (likeness_to_date(file.filename().string()) != Likeness::kNone) static_cast<void>(time_of_file(file, "", false));
  }

  [[nodiscard]] bool is_in_root(const fs::path& file) const { return file == root_ / file.filename(); }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw Refusal(printable(root_.string()) + ": " + problem);
  }

  const Tree& tree_;
  fs::path root_;
  const Grouping& grouping_;
  std::vector<Dataset> dated_files_;
  std::map<std::string, Dataset> days_;
  std::set<std::string> days_with_files_;  // Even if those load one by one.
  std::vector<Part> undated_;
  std::vector<fs::path> other_folders_;
};

std::string root_of(const Part& archive) { return archive.path == "-" ? "/dev/stdin" : archive.path; }

std::string path_within(const std::string& root, const std::string& path) {
  return path.substr(std::min(root.size() + 1, path.size()));
}

// Whether a file or folder in an archive says more of its time than the `stamp` that it has from outside. The archive
// of 17:00 may hold a file that is named for the day alone.
bool has_own_date(const Dataset& found, const Part& archive, const std::string& stamp, const Grouping& grouping) {
  const auto is_known = [&](const std::string& own) { return own == stamp || own == day_of_stamp(stamp); };
  const std::string inner = path_within(root_of(archive), found.path);
  if (!is_known(stamp_of_file(found.path))) return true;
  return looks_dated(inner, grouping.date_format) && (stamp.empty() || !is_known(stamp_in(inner)));
}

std::vector<Dataset> archive_datasets(const Part& archive, const Grouping& grouping, Names& notes) {
  const Members members = list_archive(archive.path);
  if (members.contains("")) return {{archive.path, {{archive.path, archive.partitions, members.at("")}}}};
  const std::string root = root_of(archive);
  const Tree tree(root, members);
  std::vector<Dataset> datasets = Search(tree, root, grouping).datasets(notes);
  for (Dataset& dataset : datasets) {
    const std::string inner = path_within(root, dataset.path);
    dataset.leftover = find_leftover(members, inner.empty() || inner.ends_with('/') ? inner : inner + "/");
    if (inner.empty()) dataset.path = archive.path;
    for (const Part& part : dataset.parts) {
      if (!is_archive(part.path)) continue;
      throw Refusal(printable(part.path) + ": an archive within an archive is not read\nHINT:  Unpack the outer one.",
                    sqlstate::kNotSupported);
    }
  }
  return datasets;
}

// Puts an archive's files in its place. Those that have no other date than the archive's stay together, as its parts.
void add_unpacked(Dataset dataset, const Grouping& grouping, Names& notes, std::vector<Dataset>& datasets) {
  std::vector<Part> parts;
  for (Part& part : dataset.parts) {
    if (!is_archive(part.path)) {
      parts.push_back(std::move(part));
      continue;
    }
    std::vector<Dataset> inner = archive_datasets(part, grouping, notes);
    const std::string stamp = stamp_of_file(dataset.path);
    // Files of changes load one by one, so that the later wins.
    const bool stay_apart = part.path == dataset.path && inner.size() > 1 && (!grouping.snapshots || stamp.empty());
    for (Dataset& found : inner) {
      if (stay_apart || has_own_date(found, part, stamp, grouping)) {
        datasets.push_back(std::move(found));
      } else {
        std::ranges::move(found.parts, std::back_inserter(parts));
        if (dataset.leftover.empty()) dataset.leftover = found.leftover;
      }
    }
  }
  dataset.parts = std::move(parts);
  if (!dataset.parts.empty()) datasets.push_back(std::move(dataset));
}

}  // namespace

std::vector<Dataset> find_datasets(const Names& paths, const Grouping& grouping, Names& notes) {
  if (std::ranges::count(paths, "-") > 1) throw UsageError("standard input can be read only once");
  std::vector<Dataset> datasets;
  for (const std::string& path : paths) {
    if (path != "-" && !fs::exists(path)) throw Refusal(printable(path) + ": there is no such file", sqlstate::kNoFile);
    if (path == "-" || !fs::is_directory(path)) {
      add_unpacked({path, {{path, {}}}}, grouping, notes, datasets);
      continue;
    }
    const fs::path folder = fs::path(path).has_filename() ? fs::path(path) : fs::path(path).parent_path();
    const Tree disk;
    for (Dataset& found : Search(disk, folder, grouping).datasets(notes)) {
      add_unpacked(std::move(found), grouping, notes, datasets);
    }
  }
  return datasets;
}

}  // namespace zipper::cli
