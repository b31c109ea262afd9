// PostgreSQL checks a unique index or an exclusion constraint row by row, so one UPDATE cannot pass a value from one
// row to another. There are two ways round that, and each is taken only after a write has failed for want of it:
//
//   a ring, as in   1 → 2, 2 → 1    the rows first step aside, to spare values that no row has or is to get
//   a chain, as in  1 → 2, 2 → 3    the rows are updated in whichever order works, which needs no spare value
#pragma once

#include "restore/pending.h"

namespace zipper {

// The ways round for one table.
class Detours {
 public:
  // Tells whether the error has shown a way that was not yet tried.
  bool learn_from(const ErrorData& error, const Pending& pending);
  // For when step_aside() has failed: the table's own rules do not allow the spare values.
  void give_up_spares();

  void step_aside(const Workspace& workspace, const Pending& pending) const;
  // The columns that step_aside() sets.
  Names columns() const;
  // Passes parts of the updates to `write`, as often as it takes, and leaves out those that fail in any order.
  void update_chains(Workspace& workspace, const Pending& pending, Callback<const KeptRows&> write) const;

 private:
  struct Spare {
    const char* column;
    bool nulls_differ;
    Names indexed;
  };

  static std::optional<Spare> find_spare(const Pending& pending, Oid index);

  Vector<Spare> spares_;
  bool allows_spares_ = true;
  bool has_chains_ = false;
};

}  // namespace zipper
