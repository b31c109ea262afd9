#pragma once

#include <sys/types.h>

#include <string>

#include "cli/text.h"

namespace zipper::cli {

// Whether the program that reads Parquet and ORC, and writes Parquet, was built and installed.
[[nodiscard]] bool has_arrow();

// `task` completes "Apache Arrow, which".
void require_arrow(const std::string& task);

// A running zipper-arrow, with a socket in place of one of its standard streams. It ends with this object.
class ArrowProgram {
 public:
  ArrowProgram(const Names& arguments, int stream);
  ArrowProgram(const ArrowProgram&) = delete;
  ArrowProgram& operator=(const ArrowProgram&) = delete;
  ~ArrowProgram();

  [[nodiscard]] int socket() const { return socket_; }

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace zipper::cli
