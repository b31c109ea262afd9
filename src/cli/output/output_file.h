#pragma once

#include <filesystem>
#include <string>

#include "cli/options.h"

namespace zipper::cli {

// Chooses the format by the file's name if none was given, and refuses options that contradict it.
void settle_output(OutputOptions& output);

// While it lives, standard output goes to a file that has no name. `finish` gives it the name `path`, so that whatever
// ends the command before that leaves the old file, or none. A pipe or a device is written as it is.
class OutputFile {
 public:
  // With an empty `path`, or "-", standard output stays what it is.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { release(); }

  void finish();

  [[nodiscard]] bool redirects() const { return standard_output_ >= 0; }

 private:
  int open_unnamed();
  void release();
  [[noreturn]] void refuse();

  std::string label_;
  std::filesystem::path target_;
  std::filesystem::path draft_;  // The name from which the file is renamed. Empty if it is written in place.
  bool has_name_ = false;
  int standard_output_ = -1;
};

}  // namespace zipper::cli
