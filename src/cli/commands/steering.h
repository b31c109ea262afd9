#pragma once

#include <deque>
#include <string>

#include "cli/commands/staging.h"
#include "cli/server/table.h"

namespace zipper::cli {

// The date, end, deleted and sequence columns that the options name, in that order and as `columns` spell them.
[[nodiscard]] Names steering_columns(const MergeOptions& merge, const Names& columns);

// The columns of a staged file that steer its merge. The table need not have them, so their values give their types.
class Steering {
 public:
  Steering(Staging& staging, const Table& table, const MergeOptions& merge);
  Steering(const Steering&) = delete;
  Steering& operator=(const Steering&) = delete;

  // Types the columns, once the rows are staged.
  void finish(Database& database);

  // Those of zipper_merge that name the source and its columns.
  [[nodiscard]] NamedArguments arguments() const;

  // Whether any row that has been staged has a time of day in its date column.
  [[nodiscard]] bool has_times() const { return has_times_; }

  [[nodiscard]] Names notes() const;

 private:
  struct Typed {
    std::string name;
    std::string type;  // Empty to leave it as it is.
  };

  Staging::Field& field(const std::string& name, const std::string& flag);
  Staging::Field& time_field(const std::string& name, const std::string& flag);
  void watch_deletions(Staging::Field& field);
  void watch_sequence(Staging::Field& field, Typed& typed);
  void retype(Database& database, Typed& column, const std::string& problem) const;

  Staging& staging_;
  const Table& table_;
  const MergeOptions& merge_;
  std::string date_;
  std::string end_;
  bool has_times_ = false;
  Typed deleted_;
  std::deque<Typed> sequence_;
};

}  // namespace zipper::cli
