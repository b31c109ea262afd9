// Turns the command line's tables, keys and columns into those of the source.
#pragma once

#include "cli/options.h"
#include "cli/stream/source.h"

namespace zipper::cli {

// The stream's table of that name, or nullptr. The tables have their live definitions.
[[nodiscard]] StreamedTable* find_streamed(SourceServer& source, Stream& stream, const std::string& name);

// Adds the tables that `options` names and the stream lacks, or without names those of its schema. It refuses a named
// one that cannot be streamed, and leaves out such a one of the schema, with a note.
void add_tables(SourceServer& source, Stream& stream, const StreamOptions& options);

// What the source's owner has to run, so that the stream's role may copy and stream the tables that want a copy.
void print_sql(SourceServer& source, const Stream& stream);

}  // namespace zipper::cli
