#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "cli/server/database.h"
#include "core/row_digest.h"

namespace zipper::cli {

// The digests of a table's versions, and which of them a file has. They arrive while the file is read.
//
// A file mostly has the table's order, so a digest is first looked for near the last that was found. Only when that
// fails too often are all digests awaited and put into a hash table. A digest that is missed merely has its row sent.
class ListedDigests {
 public:
  // The server is about to send them.
  explicit ListedDigests(Database& database) : database_(database) {}
  ListedDigests(const ListedDigests&) = delete;
  ListedDigests& operator=(const ListedDigests&) = delete;
  ~ListedDigests();

  // Until then, the connection takes no statement.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  void await_all();
  // The server would stop if nobody took its messages.
  void take_arrived();

  // Whether the file has turned out to be in another order. Each search then waits for memory, unless prefetch() has
  // been given its digest among several.
  [[nodiscard]] bool is_unordered() const { return !slots_.empty(); }
  void prefetch(std::span<const core::Digest> digests) const;

  // Whether it was found.
  bool mark(const core::Digest& digest);

  // A bit for each digest.
  [[nodiscard]] const std::string& marks() const { return marks_; }

 private:
  void add(std::string_view message);
  [[nodiscard]] std::size_t find_nearby(const core::Digest& digest) const;
  [[nodiscard]] std::size_t find_by_hash(const core::Digest& digest) const;
  bool needs_hash_table();
  void build_hash_table();

  Database& database_;
  bool is_complete_ = false;
  std::deque<core::Digest> digests_;
  std::size_t count_ = 0;
  std::string marks_;
  std::size_t expected_ = 0;
  std::size_t found_ = 0;
  std::size_t misses_ = 0;
  std::size_t misses_in_a_row_ = 0;
  std::vector<std::uint32_t> slots_;  // Each holds an index plus one.
};

}  // namespace zipper::cli
