// Making keys what they were at a time, by new writes. Without `key`, all of them.
#pragma once

#include "pg/call.h"
#include "records/ledger.h"

namespace zipper {

struct RestoreOptions {
  // The list of the only columns to restore, or nullptr.
  const char* columns = nullptr;
  bool related = false;
  bool dry_run = false;
  bool force = false;
};

// Refuses (22023) a list with anything but columns whose past values a restore can give back.
Names restorable_columns(const Table& table, const char* list);

// The caller holds the lock of lock_for_bulk(). A dry run only counts.
Counts restore(const Table& table, Time at, Row key, const char* columns, bool dry_run);

// These three write to followed tables, which they lock. The rows are those of their SQL namesakes.
Counts restore_followed(Oid table, TimestampTz at, std::optional<Datum> key, const RestoreOptions& options);
void restore_all(std::span<const Oid> tables, TimestampTz at, const RestoreOptions& options, const ResultRows& result);
void revert(TimestampTz at, const RestoreOptions& options, const ResultRows& result);

}  // namespace zipper
