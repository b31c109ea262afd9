// How a followed table and its history know each other: each has a constraint trigger FROM the other, which a dump
// keeps and a DROP of either takes along.
#pragma once

#include "catalog/table.h"

namespace zipper {

struct Link {
  Oid source = InvalidOid;
  Oid history = InvalidOid;

  explicit operator bool() const { return OidIsValid(source); }
};

// For a relation that is a followed table, or a history, or a partition of one. Empty unless both triggers agree.
// They take no lock and refuse nothing.
Link link_of_source(Oid relation);
Link link_of_history(Oid relation);
// Of the followed tables in that schema.
Vector<Link> links_in_schema(Oid schema);

// The history of the relation, which may be a partition of the followed table; nullptr if there is none.
const Table* find_history(Relation relation, LOCKMODE lock);
const Table* find_history(Oid relation, LOCKMODE lock);

// Adds the triggers that are missing. Those for TRUNCATE fire on a subscriber if the one for rows does.
void link(Oid source, Oid history);
void unlink(Oid source, Oid history);
bool follows_on_subscriber(Oid source);
// For what was until now a partition of a followed table.
void unlink_detached(Oid partition);

}  // namespace zipper
