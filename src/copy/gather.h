// Joins the records of several tables that hold different keys, so that each key goes on as it would have at its
// source.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Each stage is a temporary table with one source's keys, under which that source's records are stored. So is `parent`,
// for the parent of postgres_fdw shards, unless it is InvalidOid. The stages lose their records.
void gather_sources(const Table& table, std::span<const Oid> stages, Oid parent);

// The two halves of that. A source is the target's Table with the OID of a stage, so the usual readers serve it.
// Refuses (23505) a key that two sources hold, and (0A000) a key list that only some have.
void gather_evidence(const Table& table, std::span<const Table> sources);
// The list of loads, their rejected rows and the journal. `parent` may be nullptr.
void gather_loads(const Table& table, std::span<const Table> sources, const Table* parent);

}  // namespace zipper
