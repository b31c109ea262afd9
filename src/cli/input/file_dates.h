#pragma once

#include <string>
#include <vector>

namespace zipper::cli {

// The date in a file's name, or else in the Hive partitions above it (dt=2020-06-21), as YYYY-MM-DD. Empty if there is
// none. Refuses a name whose date is in doubt, since falling back on yesterday would misdate the file.
[[nodiscard]] std::string date_in_name(const std::string& path);

// The first date in `name` and the time after it, as text that sorts. Empty if there is none. Never refuses.
[[nodiscard]] std::string stamp_in(const std::string& name);

// That of the file's name, or else of its Hive partitions.
[[nodiscard]] std::string stamp_of_file(const std::string& path);

// `paths`, with each folder replaced by the files in it that have a date.
[[nodiscard]] std::vector<std::string> expand_folders(const std::vector<std::string>& paths);

}  // namespace zipper::cli
