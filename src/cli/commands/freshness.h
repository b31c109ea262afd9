#pragma once

#include <string>

#include "cli/commands/commands.h"
#include "cli/text.h"

namespace zipper::cli {

// What --max-age and --every of zipper status ask of a table.
class Freshness {
 public:
  explicit Freshness(const Session& session);

  [[nodiscard]] bool is_asked() const { return !max_age_.empty() || !every_.empty(); }

  // A sentence for each demand that the table fails. `status` is its row of zipper_status, as JSON.
  [[nodiscard]] Names alerts(const std::string& table, const std::string& status) const;

 private:
  [[nodiscard]] std::string too_old(const std::string& table, const std::string& status) const;
  [[nodiscard]] std::string missing(const std::string& status) const;

  const Session& session_;
  std::string max_age_;
  std::string every_;
};

}  // namespace zipper::cli
