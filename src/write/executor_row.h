// What INSERT, UPDATE and DELETE mean for one row of a tracked table.
//
// The executor itself writes one row, so that counts, RETURNING and the users' triggers are as on any table. All
// other edits that the core asks for are made around that write.
#pragma once

#include "write/policies.h"
#include "write/statement.h"

namespace zipper {

// What a BEFORE ROW trigger leaves to the executor. Without a row, the statement skips this one.
struct ExecutorRow {
  Row row{};
  AfterRowWork after_row{};
};

// Whether the caller may insert closed versions and late rows.
bool may_rewrite_past(const Table& table, const Leaf& leaf);

ExecutorRow insert_row(Statement& statement, Leaf& leaf, Row row);
// Without `new_row`, a DELETE.
ExecutorRow change_row(Statement& statement, Leaf& leaf, Row old_row, Row new_row);

// It lasts until the row has ended.
inline KeyHistory& history_of(Statement& statement, Row key, Snapshot snapshot) {
  statement.evidence().refresh();
  return *make<KeyHistory>(statement.store(), statement.evidence(), key, snapshot);
}

inline const StoredVersion* find_overlap(KeyHistory& history, Period period) {
  for (const StoredVersion& version : history.versions_from(period.start, period.end)) {
    if (version.period.overlaps(period)) return &version;
  }
  return nullptr;
}

// A row that has lost by its rank changes nothing. But the journal keeps it, and an undo may yet make it a version.
inline ExecutorRow pass_over_outranked(Statement& statement, KeyHistory& history, Row row) {
  if (statement.applier().journal() == nullptr) return {};
  if (const Policies* policies = statement.policies())
    policies->require_allowed(statement.writer().with_generated(row), true);
  statement.applier().apply(history);
  return {};
}

// nullptr if the plan leaves no version in force then.
inline core::Run* run_at(const KeyHistory& history, Time at) {
  const auto found =
      std::ranges::find_if(history.runs(), [&](const core::Run& run) { return run.period.contains(at); });
  return found == history.runs().end() ? nullptr : &*found;
}

// Before any of the edits is made. The executor has judged the version `own`, if there is one.
inline void check_edits(Statement& statement, const KeyHistory& history, std::span<const core::Edit> edits,
                        std::int32_t own = core::kNoVersion) {
  for (const core::Edit& edit : edits) {
    if (edit.kind == core::Edit::Kind::kInsert) continue;
    const StoredVersion& version = history.stored()[edit.run.version];
    if (const Policies* policies = edit.run.version != own ? statement.policies() : nullptr)
      policies->require_access(version.row);
    statement.note_replaced(version);
  }
}

}  // namespace zipper
