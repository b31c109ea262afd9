#include <iostream>

#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/input/data_file.h"
#include "cli/input/file_dates.h"
#include "cli/names.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

Names read_header(const Options& options, const Names& key) {
  const std::string path = expand_folders(options.files).front();
  try {
    Names columns = DataFile(path, options.input, {key, {}, {}}).layout().columns;
    std::erase(columns, "");
    for (const std::string& name : respelled(options.merge.control_columns(), columns)) {
      if (!name.empty() && std::erase(columns, name) == 0) throw Refusal("the file has no column " + shown(name));
    }
    return columns;
  } catch (const Refusal& refusal) {
    throw Refusal(file_label(path) + ": " + refusal.what());
  }
}

// zipper_track would take a column of such a name for its own.
void refuse_clash(const Names& columns, const NamedArguments& track, const std::string& argument,
                  const std::string& default_name) {
  const std::string& given = track.at(argument + "_column");
  const std::string& name = given.empty() ? default_name : given;
  if (contains(columns, name)) {
    throw Refusal("the file has a column " + shown(name) + ", and zipper needs that name for its own\nHINT:  Choose " +
                  "another with --" + argument + "-column.");
  }
}

}  // namespace

int run_init(const Session& session) {
  const Options& options = session.options;
  const Names given_key = split_names(options.key_columns);
  if (given_key.empty() || contains(given_key, "")) throw UsageError("--key needs the names of columns");
  const Names columns = read_header(options, given_key);
  const Names key = respelled(given_key, columns);

  NamedArguments track = options.track;
  refuse_clash(columns, track, "start", "start_date");
  refuse_clash(columns, track, "end", "end_date");
  refuse_clash(columns, track, "current", "is_current");
  for (const char* list : {"ignore", "overwrite"}) {
    track[list] = quote_names(respelled(split_names(track[list]), columns));
  }
  track["key"] = quote_names(key);
  track["relation"] = quote_table_name(session.database, options.table);

  Names definitions;
  for (const std::string& column : columns) definitions.push_back(quote_name(column) + " text");
  session.database.query("CREATE TABLE " + track["relation"] + " (" + join(definitions) + ")");
  session.extension.call("zipper_track", track, "*");
  session.database.commit();

  std::cout << printable("created " + track["relation"] + " (" + join(columns) + "), tracked by " + join(key)) << '\n';
  return kExitDone;
}

}  // namespace zipper::cli
