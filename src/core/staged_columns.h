// What the command and the server agree on about a staged file.
#pragma once

namespace zipper::core {

// Where this column of a merge's source is not NULL, the row is a bad one, for the reason that it holds.
inline constexpr const char* kFaultColumn = "zipper:fault";

}  // namespace zipper::core
