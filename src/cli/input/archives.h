#pragma once

#include <map>
#include <memory>
#include <string>

#include "cli/input/part.h"

namespace zipper::cli {

// By the name's extension, or by the first bytes of standard input.
[[nodiscard]] bool is_archive(const std::string& path);

// By their paths within the archive, which have no ".", ".." or slash at either end. A folder's member is null.
using Members = std::map<std::string, std::shared_ptr<const Member>>;

// The files of a zip or tar archive. A workbook is a zip file too: it is its own only member, whose path is empty.
// So is an archive that cannot be listed. Opening it gives the refusal, in its turn among the other files.
[[nodiscard]] Members list_archive(const std::string& path);

}  // namespace zipper::cli
