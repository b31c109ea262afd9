#pragma once

#include <map>
#include <string>
#include <vector>

namespace zipper::cli {

// Throughout, an empty string stands for an option that was not given.

struct ConnectionOptions {
  std::string dbname;
  std::string host;
  std::string port;
  std::string user;
  bool no_password = false;
};

struct InputOptions {
  std::string encoding = "UTF-8";
  char delimiter = '\0';
  int skip = 0;
  bool no_header = false;
  std::string columns;
  bool hive = false;
  bool no_escapes = false;
  bool keep_spaces = false;
  std::vector<std::string> nulls;
  std::string decimal_mark;
};

struct MergeOptions {
  bool snapshot = false;
  std::string date_column;
  std::string deleted_column;
  std::string sequence_column;
  std::string scope;
  bool partial = false;
  bool ignore_nulls = false;
  std::string extra_columns = "refuse";

  // They steer the merge, and the table need not have them.
  [[nodiscard]] std::vector<std::string> control_columns() const {
    return {date_column, deleted_column, sequence_column};
  }
};

struct OutputOptions {
  bool hive = false;
  bool spreadsheet = false;
};

// Arguments of an SQL function by name. Those that are left out keep the function's default.
using NamedArguments = std::map<std::string, std::string>;

struct Options {
  ConnectionOptions connection;
  std::string table;
  std::vector<std::string> files;
  std::string date;
  std::string date_order;
  std::string key_columns;
  std::vector<std::string> key_values;
  bool dry_run = false;
  bool force = false;
  bool yes = false;
  NamedArguments track;
  InputOptions input;
  MergeOptions merge;
  OutputOptions output;
};

}  // namespace zipper::cli
