// Protects the rows of other tables that reference a version.
#pragma once

#include "store/store.h"

namespace zipper {

// Call it once the version's row is deleted, or with `successor` overwritten by another version. Refuses (23503)
// where a foreign key would then delete or repoint a row that references the version.
void protect_references(const Table& table, const StoredVersion& version, Row successor = {});

// Whether a foreign key refers to the version's table or partition.
bool is_referenced(const StoredVersion& version);
// For a dry run: refuses (23503) what a foreign key would, if the version gave way to `successor` or went, and its key
// then had these rows.
void preview_references(const Table& table, const StoredVersion& version, Row successor, std::span<const Row> rows);
// Runs `work`, which fires the checks of foreign keys. If one to the table fails, its error gets the way out as a hint.
void explain_references(Store& store, Callback<> work);

}  // namespace zipper
