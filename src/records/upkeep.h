// What holds for all kinds of records when their table changes. Each needs the table to itself.
#pragma once

#include "records/store.h"

namespace zipper {

// Removes each record of the key, and tells whether the journal had one.
bool erase_records(const Table& table, Row key);

// Removes the records of that kind whose time is before that one.
void prune_records(const Table& table, RecordKind kind, Time before);

// Files anew the batches that another hashing filed, as after a restore or a change of the key's type.
void refile_records(const Table& table);
// Of one kind. It waits for any other transaction that does the same, and needs no more than a writer's lock.
void refile_records(const Table& table, RecordKind kind);

// These two are for a column that is not in the key, and work while the table's settings do not fit it.
void rename_in_records(Oid relation, const char* from, const char* to);
void drop_from_records(Oid relation, const char* column);

// Whether logical replication writes to the table, or a partition of it, and brings no records along.
bool is_subscribed_without_records(Oid relation);

// Stores anew each batch of the kind for which `change` sets its last argument.
void change_batches(Oid relation, RecordKind kind, Callback<Batch&, RecordSet&, bool&> change);

}  // namespace zipper
