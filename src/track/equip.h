// The triggers and storage settings of a tracked table and its partitions.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Each of these adds only what is missing.
void add_triggers(const Table& table);
void equip_partitions(const Table& table);
// Makes a trigger as the relation's owner, unless one there runs `function`. `definition` follows "ON relation".
void add_trigger(Oid relation, const char* name, const char* events, const char* definition, const char* function);

// Drops the triggers that run any of these functions of zipper's, from the relation and its partitions.
void drop_triggers(Oid relation, std::initializer_list<const char*> functions);

}  // namespace zipper
