#include <iostream>

#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

std::string roll_back(const Session& session, const Table& table, const std::string& date, bool dry_run) {
  const NamedArguments arguments = {{"relation", table.name},
                                    {"to_date", date},
                                    {"dry_run", dry_run ? "true" : ""},
                                    {"force", session.options.force ? "true" : ""}};
  try {
    const Row counts = session.extension.call("zipper_rollback", arguments, "removed, reopened").front();
    return counts[0].value_or("") + " removed, " + counts[1].value_or("") + " reopened";
  } catch (const ServerError& error) {
    if (error.sqlstate() == "23000") throw error.with_hint("If the table should be emptied, pass --force.");
    throw;
  }
}

bool confirmed() {
  std::cerr << "Roll back? [y/N] ";
  std::string answer;
  if (!std::getline(std::cin, answer)) std::cerr << '\n';
  answer = lower_case(std::string(trimmed(answer)));
  return answer == "y" || answer == "yes";
}

}  // namespace

int run_rollback(const Session& session) {
  const Options& options = session.options;
  const Table table = open_table(session.database, session.extension, options.table);
  const std::string date = read_date(session.database, options.date, options.date_order);
  const std::string subject = printable(table.label) + " to " + date + ": ";

  std::string agreed;
  if (options.dry_run || !options.yes) {
    agreed = roll_back(session, table, date, true);
    // No lock is held while a person thinks.
    session.database.rollback();
    std::cout << "would roll back " << subject << agreed << std::endl;
    if (options.dry_run) return kExitDone;
    if (!confirmed()) throw Refusal("nothing was rolled back\nHINT:  Answer y, or pass --yes.");
  }
  const std::string counts = roll_back(session, table, date, false);
  if (!agreed.empty() && counts != agreed) throw Refusal("the table changed meanwhile, so nothing was rolled back");
  session.database.commit();
  std::cout << "rolled back " << subject << counts << '\n';
  return kExitDone;
}

}  // namespace zipper::cli
