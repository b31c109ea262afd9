#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace zipper::cli {

// Throughout, an empty string stands for an option that was not given.

struct ConnectionOptions {
  std::string dbname;
  std::string host;
  std::string port;
  std::string user;
  bool password = false;
  bool no_password = false;
};

struct InputOptions {
  std::string format;
  std::string encoding = "UTF-8";
  char delimiter = '\0';
  int skip = 0;
  int skip_footer = 0;
  bool pad = false;
  std::optional<std::size_t> expect_rows;
  bool no_header = false;
  std::string columns;
  bool hive = false;
  bool no_escapes = false;
  bool keep_spaces = false;
  bool exact = false;
  std::string sheet;
  std::string records;
  std::vector<std::string> renames;  // Each is OLD=NEW.
  std::vector<std::string> nulls;
  std::string decimal_mark;
  // Each is CHOICE or COLUMN=CHOICE.
  std::vector<std::string> time_units;
  std::vector<std::string> bytes;
};

struct MergeOptions {
  bool snapshot = false;
  std::string date_column;
  std::string end_column;
  std::string deleted_column;
  std::vector<std::string> deleted_values;
  std::string sequence_column;
  std::string scope;
  std::string missing_at;
  std::string extracted_at;
  bool partial = false;
  bool ignore_nulls = false;
  std::string unchanged_marker;
  std::string extra_columns = "refuse";
  std::string missing_columns;
  std::string duplicates;
  std::size_t max_rejected = 0;

  [[nodiscard]] bool may_lack_columns() const { return partial || missing_columns == "null"; }
};

struct CorrectOptions {
  std::vector<std::string> assignments;
  std::vector<std::string> nulls;
  std::string changes;
  bool deletes = false;
};

struct RestoreOptions {
  bool all = false;
  std::string columns;
  bool related = false;
};

struct CopyOptions {
  std::vector<std::string> sources;
  std::vector<std::string> tables;
};

struct StreamOptions {
  std::string name;
  std::string source;
  std::vector<std::string> tables;
  std::string schema;
  std::string into;
  std::vector<std::string> keys;
  std::vector<std::string> excluded;
  std::vector<std::string> ignored;
  bool audit = false;
  bool print_sql = false;
  bool once = false;
  std::string on_gap = "stop";
  std::string max_lag;
};

// What --from reads.
struct SourceOptions {
  std::string conninfo;
  std::string query;
  std::string table;
};

struct StatusOptions {
  std::string max_age;
  std::string every;
};

struct OutputOptions {
  std::string format;
  std::string file;
  std::string columns;
  bool json = false;
  bool hive = false;
  bool spreadsheet = false;
  bool no_progress = false;
};

// Arguments of an SQL function by name. Those that are left out keep the function's default.
using NamedArguments = std::map<std::string, std::string>;

struct Options {
  ConnectionOptions connection;
  std::string table;
  std::vector<std::string> files;
  std::string date;
  std::string default_date;  // Of zipper run, for the files whose names have none.
  std::string to_date;
  std::string step = "1 day";
  std::string date_format;
  std::string date_order;
  std::string job_file;
  std::string after;
  std::string load_id;
  std::string transaction;
  std::string key_columns;
  std::vector<std::string> key_values;
  std::string key_json;
  std::string complete_until;
  bool types = false;
  bool dry_run = false;
  bool force = false;
  bool reload = false;
  bool keep_going = false;
  bool tell_feed = false;
  bool yes = false;
  NamedArguments track;
  InputOptions input;
  MergeOptions merge;
  CorrectOptions correct;
  RestoreOptions restore;
  CopyOptions copy;
  StreamOptions stream;
  SourceOptions source;
  StatusOptions status;
  OutputOptions output;
};

}  // namespace zipper::cli
