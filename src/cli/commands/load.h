#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/commands/commands.h"
#include "cli/text.h"

namespace zipper::cli {

// What became of one file or folder.
struct LoadResult {
  std::string path;
  std::string date;      // Empty where each row has its own.
  std::string dated_by;  // What gives the rows theirs.
  bool dry_run = false;
  bool skipped = false;  // The table remembers the file. Of the numbers, only the id of the earlier load is set.
  Cell load_id;
  std::int64_t source_rows = 0;
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t unchanged = 0;
  Cell rejected;  // Set if rows could be rejected.
  Names notes;
};

enum class Commit : std::uint8_t {
  kEachFile,
  kByCaller,  // The transaction stays open, with whatever the caller did before. After a refusal it must be rolled
              // back.
};

// Loads the files of the session's options into their table, and reports each when it is done. Throws the first
// refusal. With --keep-going and kEachFile it prints each instead, and returns whether there was none.
bool load_files(const Session& session, Commit commit, const std::function<void(const LoadResult&)>& report);

// With `table`, the line names that too.
void print_result(const LoadResult& result, const OutputOptions& output, const std::string& table = "");

}  // namespace zipper::cli
