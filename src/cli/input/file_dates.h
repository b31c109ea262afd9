#pragma once

#include <string>

#include "cli/input/dates_in_text.h"

namespace zipper::cli {

// The time in the name of a file or folder, or else in the folders above it. Its day is empty only if none of those has
// anything like a date. Refuses a time that is in doubt, as a wrong one would overwrite another day's rows.
// `pattern` is that of --date-format. With `needs_hour`, it must be clear whether a number after the date is an hour.
[[nodiscard]] NamedTime time_of_file(const std::string& path, const std::string& pattern, bool needs_hour);

// The first date in `name` and the time after it, as text that sorts. Empty if there is none. Never refuses.
[[nodiscard]] std::string stamp_in(const std::string& name);

// That of the file's name, or else of the folders above it.
[[nodiscard]] std::string stamp_of_file(const std::string& path);

[[nodiscard]] std::string stamp_of_partitions(const std::string& folder);

[[nodiscard]] std::string day_of_stamp(const std::string& stamp);

// Whether `name` has a date or a part of one, even if that would be refused.
[[nodiscard]] bool looks_dated(const std::string& name, const std::string& pattern = "");

}  // namespace zipper::cli
