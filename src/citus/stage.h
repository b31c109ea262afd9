// A source that does not lie beside the shards is copied to them as it is: each shard gets the rows of its keys in a
// table, its *stage*, which has the source's columns and lasts for one merge.
#pragma once

#include "citus/cluster.h"
#include "merge/source.h"

namespace zipper {

struct Stages {
  // The shards that have one, and the names of all, by a shard's index.
  Vector<Shard> shards;
  Names names;
  // False if the source was left early, as it has more bad rows than the merge may set aside.
  bool are_whole = true;
};

// With `on_all`, a shard that gets no row has a stage too.
Stages fill_stages(Cluster& cluster, Source& source, const MergeOptions& options, bool on_all);

// On a shard: appends lines of COPY's text format. The first call makes the stage, from arrays of text and of regtype.
void stage_lines(Oid shard, const char* stage, Datum names, Datum types, const char* lines);
// Does nothing if the source is no stage.
void drop_stage(Oid source);

}  // namespace zipper
