#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace zipper::test {

using Lines = std::vector<std::string>;

template <typename... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

inline std::string join(const Lines& parts, const std::string& separator = ", ") {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

}  // namespace zipper::test
