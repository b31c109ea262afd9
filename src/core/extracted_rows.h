// The rows of a key's journaled extracts as they were given. A listing keeps only their compared values.
#pragma once

#include "core/recall.h"

namespace zipper::core {

class ExtractedRows {
 public:
  ExtractedRows() = default;
  explicit ExtractedRows(const Recall& recall);

  // The rivals that led to the listing, the highest last. There are none if the journal lacks its extract.
  Vector<Input> behind(const Listing& listing) const;

 private:
  struct Extracted {
    Time at;
    std::int64_t instant;
    const KeyWrite* write;
    std::size_t arrival;
    Input input;
  };

  // By time and then by arrival.
  Vector<Extracted> all_;
};

// The ranked rows that the key's extracts list under the date of one of the sorted inputs, by date. The stored ranks
// cannot tell them, as a version that moves over a date takes its own rank along.
Vector<Input> listed_rivals(std::span<const Input> inputs, KeyState& state);

}  // namespace zipper::core
