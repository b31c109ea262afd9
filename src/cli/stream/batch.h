// Gathers the changes of one table for the server. src/stream/batch.h gives their form.
#pragma once

#include <span>

#include "cli/stream/pgoutput.h"
#include "cli/text.h"

namespace zipper::cli {

struct Signature {
  Instant at = 0;
  Cell actor;
  Cell note;

  bool operator==(const Signature&) const = default;
};

inline constexpr int kNotSent = -1;

// Where a table's messages have the values of the history's columns.
struct RowLayout {
  // The number of values in a message.
  std::size_t width = 0;
  // For each of the history's columns, its place among those, or kNotSent.
  std::vector<int> places;
  // The places of the key.
  std::vector<int> key;
};

class Batch {
 public:
  // False if the change lacks its key, and so was left out.
  [[nodiscard]] bool add(const pgoutput::Change& change, const RowLayout& layout, const Signature& signature);

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  // Empties it, and returns the text of a bytea.
  [[nodiscard]] std::string take();

 private:
  void add_number(std::uint64_t number, std::size_t bytes);
  void add_value(const pgoutput::Value& value);
  void sign(const Signature& signature);

  std::string bytes_;
  Signature signature_;
};

}  // namespace zipper::cli
