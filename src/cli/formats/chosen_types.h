#pragma once

#include <string>
#include <string_view>

#include "cli/column.h"
#include "cli/errors.h"

namespace zipper::cli {

// init puts this into the comment of each column whose type it took from a file's values. A comment follows its column
// through renames and dumps, and shows in psql.
inline constexpr const char* kChosenTypeComment = "zipper init chose this type.";

// A value that makes only its own row bad, so that --max-rejected can set that aside.
class BadValue : public Refusal {
 public:
  using Refusal::Refusal;
};

// init chose the type as one that loses nothing of the first file. Refuses a later value of which it would.
void require_lossless(std::string_view text, const Column& column, std::size_t line);

}  // namespace zipper::cli
