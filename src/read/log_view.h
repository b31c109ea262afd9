// A view that derives versions from an append-only log when it is read.
#pragma once

#include "pg/sql.h"

namespace zipper {

struct LogView {
  const char* name;  // in SQL's spelling, with or without a schema
  Oid log;
  Names key;
  const char* date_column;
  const char* deleted_column;  // nullptr: the log has no deletes
  const char* bounds;
  const char* open_end;
};

// Returns the view.
Oid create_log_view(const LogView& view);

}  // namespace zipper
