// What UnchangedFilter and RawTupleMatcher are to do, and whom they tell.
#pragma once

#include "merge/repeat_rule.h"
#include "merge/version_hash_table.h"

namespace zipper {

class FilterResults {
 public:
  struct Match {
    VersionPlace version;
    Time start;
    // Both as in SetAsideRow.
    bool is_echo;
    bool leaves_values_out;
  };

  // A row that repeats its version. One of a plain source may have only its time and its position.
  virtual void set_aside(const SourceRow& row, Match match) = 0;
  // Any other row that was offered, with the version in force if its key has one.
  virtual void changed(const SourceRow& row, VersionPlace version) = 0;
  // Once for each key that has a row which was set aside, and another row.
  virtual void contested(Row version, VersionPlace place) = 0;
  // A version whose key the source lacks. It has at least the key.
  virtual void missing(Row version, VersionPlace place) = 0;

 protected:
  ~FilterResults() = default;
};

class SkippedRows;

struct FilterTask {
  RepeatRule rule;
  FilterResults* results;
  // nullptr unless the source is simply a heap.
  const PlainSource* plain_source;
  // Whether set_aside() is to be called.
  bool reports_set_aside;
  // Whether it needs the key and the version's start.
  bool reports_outlines;
  // Whether further rows that repeat a version can be set aside too, as it is all the same which of them counts.
  bool takes_echoes;
  // Whether the versions that end at the rule's time count as missing too.
  bool misses_just_ended;
  // If set, the filter holds only the versions for which no row was left out of the source.
  const SkippedRows* skipped;

  bool may_set_aside(const VersionHashTable::VersionRef& entry) const {
    return !entry.is_barred && !entry.is_passed && (takes_echoes || !entry.is_set_aside);
  }
};

}  // namespace zipper
