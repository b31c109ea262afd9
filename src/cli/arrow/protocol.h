#pragma once

// What zipper-arrow writes to its standard output. It is a program of its own so that the `zipper` command neither
// loads Arrow's many libraries nor shares theirs with libpq, and so that a damaged file cannot crash it.
//
// The stream is a series of cells: a Tag, the size of the text, and the text. First come a kName and a kType for each
// column, and kEnd. Then come the rows' values, a cell for each column, and kEnd. A kError can stand anywhere.
//
// To write Parquet to its standard output, it is called with kWrite and three arguments for each column: the name, the
// stored type and the declared one. Its standard input is a socket. That brings the rows in COPY's binary format, and
// takes the answer: the number of rows, or a message.

#include <cstdint>

namespace zipper::cli::arrow_protocol {

inline constexpr const char* kProgram = "zipper-arrow";
inline constexpr const char* kWrite = "write";

enum class Tag : char {
  kName,
  kType,          // In SQL's spelling.
  kDeclaredType,  // In place of kType: that of the table's column which zipper wrote to the file.
  kEnd,
  kError,
  kProgress,  // Before a row: about how many of the file's bytes have been read.
  kNull,
  kString,
  kNumber,
  kBoolean,
  kNested,         // As JSON.
  kBytes,          // As they are.
  kExact,          // In PostgreSQL's spelling.
  kUtcUnsaid,      // A timestamp that has no zone, but by convention is UTC.
  kUtcUnsaidList,  // Lists of such timestamps, as JSON.
};

using Size = std::uint32_t;

}  // namespace zipper::cli::arrow_protocol
