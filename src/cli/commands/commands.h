#pragma once

#include "cli/options.h"
#include "cli/server/database.h"
#include "cli/server/extension.h"

namespace zipper::cli {

struct Session {
  const Options& options;
  Database& database;
  Extension& extension;
};

// Each returns the exit status.
using Command = int (*)(const Session&);

int run_init(const Session& session);
int run_load(const Session& session);
int run_import(const Session& session);
int run_copy(const Session& session);
int run_job(const Session& session);

int run_rollback(const Session& session);
int run_retract(const Session& session);
int run_undo(const Session& session);
int run_restore(const Session& session);
int run_revert(const Session& session);
int run_correct(const Session& session);
int run_prune(const Session& session);
int run_erase(const Session& session);
int run_compact(const Session& session);
int run_repair(const Session& session);

int run_asof(const Session& session);
int run_export(const Session& session);
int run_diff(const Session& session);
int run_changes(const Session& session);
int run_feed(const Session& session);
int run_rejects(const Session& session);
int run_history(const Session& session);
int run_counts(const Session& session);

int run_check(const Session& session);
int run_status(const Session& session);
int run_loads(const Session& session);
int run_journal(const Session& session);
int run_transactions(const Session& session);

}  // namespace zipper::cli
