#include <filesystem>
#include <iostream>

#include "cli/commands/advice.h"
#include "cli/commands/commands.h"
#include "cli/commands/load_plan.h"
#include "cli/commands/staging.h"
#include "cli/errors.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

std::string flag(bool set) { return set ? "true" : ""; }

Row merge(const Session& session, const Table& table, const Staging& staging, NamedArguments arguments) {
  const Options& options = session.options;
  // Those that the caller gave stay.
  arguments.insert({{"target", table.name},
                    {"mode", options.merge.snapshot ? "snapshot" : "changes"},
                    {"partial", flag(options.merge.partial)},
                    {"ignore_nulls", flag(options.merge.ignore_nulls)},
                    {"extra_columns", options.merge.extra_columns},
                    {"dry_run", flag(options.dry_run)},
                    {"force", flag(options.force)}});
  try {
    return session.extension
        .call("zipper_merge", arguments,
              "format('%s %s, %s inserted, %s updated, %s deleted, %s unchanged', source_rows,"
              " CASE source_rows WHEN 1 THEN 'row' ELSE 'rows' END, inserted, updated, deleted, unchanged)")
        .front();
  } catch (const ServerError& error) {
    refuse_merge(error, table, staging.columns(), options.merge);
  }
}

NamedArguments create_source(const Session& session, const Staging& staging, const Load& load) {
  NamedArguments arguments = staging.create(session.database);
  arguments["at"] = load.date;
  return arguments;
}

// A dry run without rows finds a wrong column, date or grant before a long file is sent.
void rehearse(const Session& session, const Table& table, const Staging& staging, const Load& load) {
  NamedArguments arguments = create_source(session, staging, load);
  arguments.erase("scope");
  arguments.insert({{"mode", "changes"}, {"dry_run", "true"}, {"force", "true"}});
  if (session.options.merge.extra_columns == "add") arguments["extra_columns"] = "skip";
  merge(session, table, staging, std::move(arguments));
  session.database.rollback();
}

void load_file(const Session& session, const std::vector<Load>& loads, std::size_t index) {
  const Load& load = loads[index];
  const Options& options = session.options;
  // Opened for each file, since the one before may have added columns.
  const Table table = open_table(session.database, session.extension, options.table);
  Staging staging(load.path, options, table);
  rehearse(session, table, staging, load);
  const std::string label = file_label(load.path);
  Row counts;
  {
    std::error_code not_a_file;
    const std::size_t size = std::filesystem::file_size(load.path, not_a_file);
    Progress progress(std::filesystem::path(label).filename(), not_a_file ? 0 : size);
    const NamedArguments source = create_source(session, staging, load);
    staging.copy(session.database, progress);
    progress.merging(staging.rows());
    counts = merge(session, table, staging, source);
    // After the merge, which names the row of a date that it cannot read.
    claim_snapshots(session, table, loads, index, source);
    session.database.commit();
  }
  for (const std::string& note : staging.notes()) std::cerr << "zipper: " << label << ": note: " << note << '\n';
  std::cout << label << ": " << (load.date.empty() ? "dated by " + options.merge.date_column : load.date) << ": "
            << counts.front().value_or("") << (options.dry_run ? " (dry run)" : "") << std::endl;
}

}  // namespace

int run_load(const Session& session) {
  const std::vector<Load> loads =
      plan_loads(session, open_table(session.database, session.extension, session.options.table));
  for (std::size_t index = 0; index < loads.size(); ++index) {
    try {
      load_file(session, loads, index);
    } catch (const Refusal& refusal) {
      const std::size_t later = loads.size() - index - 1;
      throw Refusal(file_label(loads[index].path) + ": " + refusal.what() +
                    (later == 0 ? "" : "\nStopped here, before " + counted(later, "later file") + "."));
    }
  }
  return kExitDone;
}

}  // namespace zipper::cli
