#pragma once

#include <string>

#include "cli/errors.h"
#include "cli/server/database.h"

namespace zipper::cli {

// One staging table for many files. To make and drop a table takes longer than to load a small file.
class KeptTable {
 public:
  static constexpr const char* kName = R"(pg_temp."the file")";

  explicit KeptTable(Database& database) : database_(database) {}

  // Makes it an empty table with these column definitions. A commit empties it.
  void prepare(const std::string& columns);
  void note_commit() { has_rows_ = false; }
  void drop();

  // With the name that the file's own staging table would have.
  [[nodiscard]] static ServerError renamed(const ServerError& error, const std::string& name);

 private:
  std::string find();

  Database& database_;
  std::string columns_;
  std::string oid_;
  bool has_rows_ = false;
};

}  // namespace zipper::cli
