// The source's rows at an exact place in its log. Only a new replication slot gives that.
#pragma once

#include "cli/stream/histories.h"
#include "cli/stream/replication.h"
#include "cli/stream/source.h"

namespace zipper::cli {

// A table's rows, in a stand-in on the target.
struct Copy {
  StreamedTable* table;
  Definition definition;
  std::string stand_in;
};

struct Snapshot {
  // It has the transactions that commit before that place.
  Lsn lsn;
  // The source's clock, just after that.
  Instant taken_at;
  std::vector<Copy> copies;
};

enum class SlotUse : std::uint8_t { kTemporary, kStreams };

// It waits for the transactions that are writing, so the target must have none open: the two may be one server. It
// refuses (40001) a table that has left its live definition, and gives way to a command that waits for one.
[[nodiscard]] Snapshot take_snapshot(SourceServer& source, Histories& histories,
                                     const std::vector<StreamedTable*>& tables, SlotUse use);

}  // namespace zipper::cli
