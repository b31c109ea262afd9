#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/mix.h"

namespace zipper::test {

struct Version {
  int key = 0;
  int value = 0;
  int start = 0;
  std::optional<int> until;  // the first time at which it is no longer in force

  bool operator==(const Version&) const = default;
  [[nodiscard]] bool in_force(int time) const { return start <= time && (!until || time < *until); }
};

// The naive model: it keeps every observation of every key, absences too, and derives the versions anew each time.
class Replay {
 public:
  // Runs of keys_per_scope consecutive keys share their value of the scope columns.
  Replay(int keys, int keys_per_scope);

  // Returns the counts that the server must report for the step, with "|" between them.
  std::string apply(const Step& step);

  [[nodiscard]] std::vector<Version> versions() const;

 private:
  enum Change : unsigned char { Inserted, Updated, Deleted, Unchanged };
  using Timeline = std::map<int, int>;

  std::string merge(const Step& step);
  void load(const Step& step, int time, const std::map<int, Row>& rows, std::map<Change, int>& counts);
  std::string insert(const std::vector<Row>& rows);
  std::string roll_back(int time);
  std::string retract(int time);
  Change observe(int key, int time, int value);
  [[nodiscard]] std::vector<Version> versions_of(int key) const;

  std::map<int, Timeline> timelines_;
  int keys_per_scope_;
};

}  // namespace zipper::test
