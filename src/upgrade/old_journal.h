// The journal of release 0.2.0.
#pragma once

#include "journal/steps.h"
#include "upgrade/old_record.h"

namespace zipper {

// It kept a row as the values of the columns that the table then had, without their names, and listed the columns that
// came and went. Of a table (k, a, b) that lost a and then gained c DEFAULT 7:
//
//   id  width  dropped  fill     a row that was stored with an id from there on reads as (k, b, c) by
//   10  3                        places 0 and 2, and 7
//   20  2      1                 places 0 and 1, and 7
//   30  3               7        places 0, 1 and 2
class OldLayouts {
 public:
  // Where a column's value is in a stored row, or with kNoColumn, what stands in for it.
  struct Source {
    int64 place;
    const char* fill;
    int column;
  };
  struct Layout {
    std::size_t width;
    Vector<Source> sources;
  };

  explicit OldLayouts(const Table& table);

  // By rising id.
  void add(const OldRecord& change);
  // False for a journal that was damaged, and that 0.2.0 could not read either.
  bool fit_table() const { return !changes_.empty() && changes_.back().width == columns_.size(); }
  // That of the rows which were stored with this id.
  Layout find(int64 id) const;

 private:
  struct Change {
    int64 id;
    std::size_t width;
    std::optional<std::size_t> dropped;
    const char* fill;
  };

  Vector<int> columns_;
  Vector<Change> changes_;
};

// Each stores one record in today's form.
void convert_commit(const Table& table, const OldRecord& commit);
void convert_steps(const Table& table, const OldLayouts& layouts, OldValues& values, const OldRecord& part);

}  // namespace zipper
