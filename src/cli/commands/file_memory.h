// What a table remembers of the files that it has loaded. The server keeps one line of text with each such load, and
// leaves out those whose day was rolled back.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "cli/commands/load_plan.h"

namespace zipper::cli {

// Each member is a hash, or empty.
struct FilePrint {
  std::string settings;  // The date, and the options that bear on what is loaded.
  std::string content;   // Empty for what can be read only once.
  std::string place;     // The path and the date.
  // Size, inode and times. While they stay the same, so does the content, which then need not be read.
  std::string status;
  // Of a header that --skip leaves out: its names in any order, and which column each stands above.
  std::string names;
  std::string mapping;

  [[nodiscard]] std::string written() const;
};

class FileMemory {
 public:
  FileMemory(const Session& session, const Table& table);

  [[nodiscard]] FilePrint print_of(const Load& load) const;

  // The load that has loaded this content with these settings, unless other content has come from its place since.
  [[nodiscard]] Cell loaded_by(const FilePrint& print) const;

  // For a file that is skipped because that load has loaded it.
  [[nodiscard]] Names notes_on_skipping(const std::string& load_id) const;

  // Adds a skipped header to `print`. False if the last one had the same names, above other columns.
  [[nodiscard]] bool take_header(const Names& header, const Names& columns, FilePrint& print) const;

  // For a load of this call. A dry run has no id.
  void add(const FilePrint& print, const Cell& load_id);

 private:
  std::string options_;
  std::map<std::pair<std::string, std::string>, std::string> loads_;  // By settings and content.
  std::map<std::string, FilePrint> last_by_place_;
  FilePrint last_with_header_;
  Names with_rejects_;  // The loads that set rows aside. Only known with --force.
};

// The sizes and times of change of a dataset's files, to tell whether one was written while it was read.
[[nodiscard]] std::string write_times_of(const Dataset& dataset);

}  // namespace zipper::cli
