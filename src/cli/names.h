#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "cli/text.h"

namespace zipper::cli {

// A header cell as a column's name: trimmed, and no longer than PostgreSQL keeps a name.
[[nodiscard]] std::string column_name(std::string_view cell);

// The names of a comma-separated list, in which a name may stand in double quotes.
[[nodiscard]] Names split_names(const std::string& list);

// What the spellings of one name share: "Date added", "DATE-ADDED" and "date_added".
[[nodiscard]] std::string folded_name(std::string_view cell);

// `names`, each in the spelling that `known` has for it. An exact match goes before a folded one, and a name with no
// single match stays as it is.
[[nodiscard]] Names respelled(Names names, const Names& known);

// The two names of OLD=NEW. One that is missing is empty.
[[nodiscard]] std::pair<std::string, std::string> split_rename(const std::string& rename);

// A file's names of its columns, as a table would have them. `renames` are those of --rename.
[[nodiscard]] Names header_names(Names cells, const Names& known, const Names& renames = {});

[[nodiscard]] bool contains(const Names& names, const std::string& name);

[[nodiscard]] std::string quote_name(const std::string& name);

// A column list in SQL's spelling.
[[nodiscard]] std::string quote_names(Names names);

}  // namespace zipper::cli
