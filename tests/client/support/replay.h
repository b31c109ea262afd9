#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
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
  Replay(int keys, int keys_per_scope, Tag tag = Tag::None);

  // The SQLSTATE with which the server must refuse the step, or "".
  [[nodiscard]] std::string refusal(const Step& step) const;

  // Whether the step is an undated write that sees a key unchanged once more. Without a journal the server may then
  // forget the earlier time, so the two no longer know the same.
  [[nodiscard]] bool repeats_sighting(const Step& step) const;

  // Returns the counts that the server must report for the step, with "|" between them. An undated step happens `now`.
  std::string apply(const Step& step, int now = kLastTime + 1);

  // Only the snapshots that do not name the key are left of it.
  void erase(int key);

  [[nodiscard]] std::vector<Version> versions() const;

  // Nothing where the manual leaves it to the order of arrival.
  [[nodiscard]] std::optional<int> tag_of(const Version& version) const;
  // No earlier time can be read.
  [[nodiscard]] int pruned_before() const { return pruned_before_; }

 private:
  enum Change : unsigned char { Inserted, Updated, Deleted, Unchanged };
  struct Observation {
    int value = kAbsent;
    int tag = 0;
    bool tag_is_stored = false;  // in the version that holds it, unless that has a later observation
    int write = 0;               // which write made it
    bool is_covered = false;     // by a snapshot of its time whose scope is not just the key
  };
  using Timeline = std::map<int, Observation>;

  std::string merge(const Step& step);
  void load(const Step& step, int time, const std::map<int, Row>& rows, std::map<Change, int>& counts);
  std::string write_rows(const Step& step, int now);
  std::string roll_back(int time);
  std::string retract(int time);
  std::string prune(int before);
  Change observe(int key, int time, int value, int tag);
  void disturb(int key, int time);
  void end_write();
  [[nodiscard]] int held(int key, int time) const;
  [[nodiscard]] std::vector<Version> versions_of(int key) const;

  std::map<int, Timeline> timelines_;
  std::map<int, int> overwritten_tags_;
  std::set<int> disturbed_keys_;  // by this write
  int keys_per_scope_;
  Tag tag_;
  int pruned_before_ = 0;
  int write_ = 0;
};

}  // namespace zipper::test
