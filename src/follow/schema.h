// Following every table of a schema, and those that come later.
#pragma once

#include "follow/options.h"
#include "follow/schema_settings.h"
#include "pg/call.h"

namespace zipper {

// Both refuse (42501) a caller who does not own the schema. The first adds the rows of zipper_follow_schema.
void follow_schema(Oid schema, const SchemaSettings& settings, const ResultRows& result);
void unfollow_schema(Oid schema);

// For a table that was just made or changed: follows it if its schema is followed and it now has a key.
void follow_if_due(Oid relation);
// The tables of followed schemas that have a key and are not skipped, and yet have no history.
Vector<Oid> overdue_tables();

// Runs `work`, which tracks the table. That gives it a key, and must not get it followed.
void while_tracking(Oid relation, Callback<> work);

// The following do nothing outside a followed schema.

// Before a table is followed by a call of its own, which may ask for another history than the schema's.
void prepare_to_follow(Oid source, const FollowOptions& options);
// Keeps a table from being followed again by itself.
void leave_unfollowed(Oid relation);
// Before a table is renamed. One that is left alone stays so under both names.
void keep_skipping(Oid relation, const char* new_name);
// For a table that turns out to be meant for something else. Unfollows it and drops its history, unless that holds a
// committed past. Tells whether it did.
bool drop_unused_history(Oid source);
// For a table that is about to become a partition.
void release_for_attaching(Oid relation);

// After a schema is renamed.
void rename_history_schema(const char* from, const char* to);

}  // namespace zipper
