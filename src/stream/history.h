// The definition of a streamed history, and of its view. The source is in another database, so a *stand-in* takes its
// place: a temporary table with its columns, for which the rules of a followed table are applied.
#pragma once

#include "catalog/table.h"

namespace zipper {

struct StreamOptions {
  const char* stream;
  Oid schema;
  // The source's, which the view gets.
  const char* name;
  const char* key;
  const char* ignore;
  bool audit;
};

// Makes the history and its view, or goes on with those that an earlier stream left.
Oid start_streaming(Oid stand_in, const StreamOptions& options);
// `origins` has an item for each column of the stand-in: its name in the history so far, or nullptr if it is new.
void follow_stand_in(Oid history, Oid stand_in, const Names& origins);
// Leaves an ordinary tracked table.
void stop_streaming(Oid history);

}  // namespace zipper
