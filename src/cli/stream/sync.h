// Brings histories in line with their tables where the log cannot: by new columns, or by a copy.
#pragma once

#include "cli/stream/replay.h"

namespace zipper::cli {

// What a copy of one table found.
struct Outcome {
  const StreamedTable* table;
  Differences differences;
};

using Outcomes = std::vector<Outcome>;

// Publishes those of the tables that want a copy and can have one.
void publish_wanted(SourceServer& source, Stream& stream);

// Makes the stream's slot anew, and copies all tables. What happened since the stored place becomes a gap.
Outcomes start_over(SourceServer& source, Histories& histories, const std::string& reason);

// Does what the source's catalog calls for, until it calls for nothing.
Outcomes synchronize(SourceServer& source, Histories& histories, Replay& replay);

// Compares the tables with their histories at one place in the log. `histories` is a trial.
Outcomes verify(SourceServer& source, Histories& histories, const std::vector<StreamedTable*>& tables);

// For a stream that stops reading: each history is unknown from where it has come.
void open_all_gaps(Histories& histories, const std::string& reason);

}  // namespace zipper::cli
