#pragma once

#include <cstddef>
#include <string>

#include "cli/errors.h"
#include "cli/server/database.h"

namespace zipper::cli {

// One staging table for many files. To make and drop a table, or even to truncate it, takes about as long as to load a
// small file.
class KeptTable {
 public:
  static constexpr const char* kName = R"(pg_temp."the file")";

  explicit KeptTable(Database& database) : database_(database) {}

  // Makes it an empty table with these column definitions. With `keeps_order`, it will give its rows in the order in
  // which they came.
  void prepare(const std::string& columns, bool keeps_order);
  // prepare() may then roll the next transaction back, so nothing may write in that before it.
  void note_commit() { follows_commit_ = true; }
  // Whether prepare() has begun this transaction, whose settings are thus the usual ones.
  [[nodiscard]] bool began_transaction() const { return began_transaction_; }
  // Returns whether there was one.
  bool drop();

  // With the name that the file's own staging table would have.
  [[nodiscard]] static ServerError renamed(const ServerError& error, const std::string& name);

 private:
  std::string find();
  bool delete_rows();

  Database& database_;
  std::string columns_;
  std::string oid_;
  bool follows_commit_ = false;
  bool began_transaction_ = false;
  std::size_t deletions_ = 0;
};

}  // namespace zipper::cli
