// The one planner of the writes that zipper_restore, zipper_restore_all and zipper_revert make to followed tables.
#pragma once

#include "records/ledger.h"
#include "restore/target.h"

namespace zipper {

struct WriteOptions {
  // The caller rolls the writes back; see run_dry_if().
  bool dry_run = false;
  bool force = false;
  bool is_revert = false;
};

// Locks the live rows that have a goal, and refreshes the workspace.
void lock_goals(Workspace& workspace, std::span<const Target> targets);

// Makes the tables meet their goals, which lock_goals() has locked, and lists that as a load of each history. Returns
// how many rows of each differed from their goals.
Vector<Counts> meet_goals(Workspace& workspace, std::span<const Target> targets, const WriteOptions& options);

// Runs `work`. For a dry run, it then checks the deferred constraints as a commit would, and takes all back.
void run_dry_if(bool dry_run, Callback<> work);

}  // namespace zipper
