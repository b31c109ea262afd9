// Writes a source's changes to its streamed history. The stream is the history's only writer, and brings its changes in
// the order of their times. So nothing comes late: no evidence is kept, and no load is listed.
#pragma once

#include "stream/batch.h"

namespace zipper {

// What the changes show of others that the log never told.
struct Misfits {
  // A key that exists was inserted, or one that does not was updated or deleted.
  bool has_keys = false;
  // The first time at which an update left out a value that the history lacks.
  std::optional<Time> lacks_value_at{};
};

Misfits apply_changes(const Table& history, std::span<const StreamedChange> changes);
// Closes all current versions.
void apply_truncation(const Table& history, const Signature& signature);

}  // namespace zipper
