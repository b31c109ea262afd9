#pragma once

// The unit in which a column counts its times, where no schema gives it.

#include <optional>
#include <string>

#include "cli/column.h"
#include "cli/formats/debezium_source.h"
#include "cli/spelling.h"

namespace zipper::cli {

// What a flag such as --time-unit, whose values are CHOICE or COLUMN=CHOICE, says of the column. Empty if nothing.
[[nodiscard]] std::string choice_for(const Names& given, const std::string& column, bool by_name_only = false);

[[nodiscard]] std::optional<TimeUnit> unit_named(const std::string& name);

// Of one column. Each function refuses a number that two units would both make sense of.
class TimeUnits {
 public:
  TimeUnits(std::string name, const Column& column, const Options& options);

  TimeUnit of_timestamp(std::int64_t count, Connector connector);
  TimeUnit of_time(std::int64_t count, Connector connector);

 private:
  [[nodiscard]] bool is_coarse() const { return column_->digits.value_or(6) <= 3; }
  TimeUnit settle(std::int64_t count, TimeUnit unit);
  TimeUnit choose(std::int64_t count, TimeUnit coarser, TimeUnit finer, std::optional<TimeUnit> known);
  [[noreturn]] void refuse(const std::string& problem) const;

  std::string name_;
  const Column* column_;
  std::optional<TimeUnit> given_;
  bool is_named_;
  std::optional<TimeUnit> seen_;
};

}  // namespace zipper::cli
