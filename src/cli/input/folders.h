#pragma once

#include <string>
#include <vector>

#include "cli/input/part.h"
#include "cli/text.h"

namespace zipper::cli {

// What loads in one transaction: a file, or the parts in a folder.
struct Dataset {
  std::string path;  // It has the date, if any, in its name or its partitions.
  std::vector<Part> parts;
  std::string leftover{};  // Of a folder in an archive: a file that shows that its writer had not finished.
};

// What decides whether the files of a folder load together or one by one.
struct Grouping {
  bool snapshots = false;
  std::string date_format;
};

// What `paths` stand for. Adds to `notes` what it leaves out that the user may have meant.
[[nodiscard]] std::vector<Dataset> find_datasets(const Names& paths, const Grouping& grouping, Names& notes);

}  // namespace zipper::cli
