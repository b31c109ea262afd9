// Lists the source rows that were found unchanged, by where their versions lie. It spills to a temporary file.
//
// Each number is stored as its distance from that of the row before, in 7 bits to a byte. So a source in the table's
// order takes 4 bytes for each row.
#pragma once

#include "merge/version_hash_table.h"

namespace zipper {

struct SetAsideRow {
  VersionPlace version;
  Time at;
  // As in SourceRow.
  int64 position;
  // An earlier row of the key has been set aside too.
  bool is_echo;
  // The details begin with a bit for each column, which is set if the row leaves it out.
  bool leaves_values_out;
  // They go on with the version's start and the key, as the load keeps a record of the row.
  bool is_recorded;
  std::string_view details;
};

class SetAsideLog {
 public:
  SetAsideLog() { initStringInfo(&chunk_); }

  void add(const SetAsideRow& row);
  // After the last row. What `visit` allocates is gone when it returns.
  void for_each(Callback<const SetAsideRow&> visit);
  void close();

 private:
  void spill();

  MemoryContext context_ = CurrentMemoryContext;
  StringInfoData chunk_{};
  BufFile* file_ = nullptr;
  int64 spilled_chunks_ = 0;
  SetAsideRow last_{};
};

}  // namespace zipper
