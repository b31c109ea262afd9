#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands/listed_digests.h"
#include "cli/input/plain_line.h"
#include "core/value_forms.h"

namespace zipper::cli {

// Finds the rows of a file that the table holds, so that they need not be staged; see src/merge/skipped_rows.h.
class RowSkipper {
 public:
  struct Request {
    std::string table;
    std::string date;
    bool is_snapshot = false;
    std::size_t file_bytes = 0;
    // The staging table, which is still empty.
    std::string source{};
    // For each of its columns, whether a NULL means more than the stored NULL.
    std::vector<bool> needs_value{};
  };

  // Locks the table. Null if the server has no digests to offer.
  static std::unique_ptr<RowSkipper> start(Database& database, const Request& request);
  RowSkipper(Database& database, std::vector<bool> needs_value);

  // `values` are those that would be staged, one for each column.
  bool skips(PlainFields values);

  // In place of skips(), for a file in no order. It is false if the row has no digest. Rows are held until release(),
  // which looks them up together, and gives `stage` those that the table lacks.
  bool holds(PlainFields values);
  [[nodiscard]] bool is_full() const { return held_.size() >= kHeldRows; }
  void release(const std::function<void(PlainFields)>& stage);

  ListedDigests& digests() { return digests_; }

  // After the last row: tells the merge.
  void finish();

 private:
  static constexpr std::size_t kHeldRows = 64;

  std::optional<core::Digest> digest_of(PlainFields values) const;
  bool mark(const core::Digest& digest);
  bool add_value(core::RowHasher& hasher, core::ValueForm form, std::string_view text) const;

  Database& database_;
  std::vector<bool> needs_value_;
  ListedDigests digests_;
  std::vector<core::ValueForm> forms_;
  std::vector<core::Digest> key_;
  std::vector<core::ZoneSpan> zone_;
  std::vector<core::Digest> held_;
  std::string held_text_;
  std::vector<std::size_t> held_sizes_;  // Of each value; npos for a NULL.
  std::size_t offered_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace zipper::cli
