// Whether a table can be streamed, and what a change of its definition means for its history.
#pragma once

#include "cli/stream/shape.h"

namespace zipper::cli {

struct Fault {
  std::string reason;
  // SQL for the source that mends it, or a sentence.
  std::string remedy;
};

// Why the source would refuse updates and deletions while the table is published.
[[nodiscard]] std::optional<Fault> fault_for_writers(const Definition& table);
// Also why its log would not tell the changes of each key.
[[nodiscard]] std::optional<Fault> fault_for_key(const Definition& table, const Names& key);
// Why the stream's role cannot read all that the history keeps.
[[nodiscard]] std::optional<Fault> fault_for_copy(const Definition& table, const Shape& shape);

// The primary key, or the index that is the replica identity. It is empty if there is neither.
[[nodiscard]] Names natural_key(const Definition& table);

struct Verdict {
  // In rising order of weight.
  enum class Kind : std::uint8_t {
    // The log tells all that happened to the rows.
    kLogged,
    // It may not. A copy will show, and there was a gap if that differs or the log did not fit the history.
    kDoubt,
    kGap,
  };

  Kind kind = Kind::kLogged;
  std::string reason;
};

// For a table that exists `now`. Only the columns that `shape` does not exclude count.
[[nodiscard]] Verdict compare(const Definition& before, const Definition& now, const Shape& shape);

}  // namespace zipper::cli
