// What Citus has made of a table. Its rows are then in shards, which are ordinary tables with a copy of its triggers,
// and the table itself is an empty shell. Only Citus's catalog is read, so nothing here needs its headers.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Whether the server has its library, and whether this database has the extension too.
bool is_citus_loaded();
bool has_citus();
bool is_coordinator();
// Whether the relation is a shell: a distributed, reference or Citus local table.
bool is_citus_table(Oid relation);
// The id that Citus has appended to the names of a shard and of its triggers; 0 for any other relation.
int64 citus_shard_id(const char* relation_name, const char* trigger_name);
// Likewise for a relation with one of zipper's triggers.
int64 citus_shard_id(Relation relation);
inline bool is_under_citus(Relation relation) {
  return has_citus() && (is_citus_table(RelationGetRelid(relation)) || citus_shard_id(relation) != 0);
}

// Refuses (0A000) a shell or a shard, unless zipper_distribute made it one.
void require_own_distribution(Relation relation, const Settings* settings);
// Refuses (0A000) a shell, before anything reads or writes it below SQL.
void require_rows_here(Oid relation);
// Refuses (22023) any other table.
const Table& require_shard(const Table& table);
// Refuses (55000) a server that loads zipper only on demand, which is too late for a query that Citus plans.
void require_preloading();
// Refuses (0A000) a distributed table on a worker, which lacks its list of loads.
void require_coordinator(Oid relation);
// Whether this connection runs a part of a query for another node, whose settings it lacks.
bool serves_another_node();
// 0A000.
[[noreturn]] void refuse_on_distributed(Oid relation, const char* what, const char* hint);

}  // namespace zipper
