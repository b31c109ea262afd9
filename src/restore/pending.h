// The writes that a table still needs to meet its goals, and the statements that make them.
#pragma once

#include "restore/target.h"

namespace zipper {

// Each of its rows is a goal g. An update's goal sets only the columns that differ, and has the live values of the
// others.
struct Pending {
  const Target* target;
  KeptRows* inserts;
  KeptRows* updates;
  KeptRows* deletes;
  // The columns that any update sets.
  Names updated;

  int64 size() const { return inserts->size() + updates->size() + deletes->size(); }
  void clear() const;

  // Each statement passes over the rows that have met their goal meanwhile. It returns the place_sql() of each row to
  // which a trigger gave other values than the update's, and two NULLs for each other row that it writes.
  const char* insert_sql() const;
  // Of `rows`, which are some of the updates. The columns in `detoured` are set even where they did not differ.
  const char* update_sql(const KeptRows& rows, const Names& detoured) const;
  // Of the rows s for which the condition holds.
  const char* delete_sql(const char* condition) const;
};

// It passes over the live rows in `overruled`.
Pending find_pending(Workspace& workspace, const Target& target, const RowSet& overruled);

}  // namespace zipper
