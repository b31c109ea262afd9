#pragma once

#include <string>
#include <vector>

namespace zipper::cli {

// The date in a file's name, or else in a Hive partition's folder (dt=2020-06-21), as YYYY-MM-DD. Empty if there is
// none. Refuses a name whose date is in doubt, since falling back on yesterday would misdate the file.
[[nodiscard]] std::string date_in_name(const std::string& path);

// `paths`, with each folder replaced by the files in it that have a date.
[[nodiscard]] std::vector<std::string> expand_folders(const std::vector<std::string>& paths);

}  // namespace zipper::cli
