#include "cli/stream/report.h"

#include <iostream>

#include "cli/output/json_line.h"

namespace zipper::cli {

void print_outcomes(const Outcomes& outcomes, bool is_trial, bool json) {
  for (const auto& [table, differences] : outcomes) {
    const std::string inserted = std::to_string(differences.inserted);
    const std::string updated = std::to_string(differences.updated);
    const std::string deleted = std::to_string(differences.deleted);
    if (json) {
      JsonLine()
          .text("table", table->name)
          .json(is_trial ? "missing" : "inserted", inserted)
          .json(is_trial ? "different" : "updated", updated)
          .json(is_trial ? "extra" : "deleted", deleted)
          .print();
    } else if (!is_trial) {
      std::cout << printable(table->name) << ": " << inserted << " inserted, " << updated << " updated, " << deleted
                << " deleted\n";
    } else if (differences.total() == 0) {
      std::cout << printable(table->name) << ": no differences\n";
    } else {
      std::cout << printable(table->name) << ": " << counted(differences.total(), "difference") << " (" << inserted
                << " missing, " << updated << " different, " << deleted << " extra)\n";
    }
  }
  std::cout.flush();
}

bool print_problem(const StreamedTable& table) {
  if (!table.problem.empty())
    std::cerr << "zipper: table " << printable(table.name) << " is not streamed, as " << printable(table.problem)
              << '\n';
  return !table.problem.empty();
}

void require_begun(const Stream& stream) {
  if (stream.complete_until) return;
  throw Refusal("the first copy of stream " + shown(stream.name) +
                    " is unfinished\nHINT:  Run \"zipper stream init\" again, or \"zipper stream drop\".",
                sqlstate::kWrongState);
}

void refuse_loss(const Stream& stream, const std::string& loss) {
  throw Refusal("stream " + shown(stream.name) + " cannot go on, as " + loss + "\nHINT:  \"zipper stream resync " +
                    stream.name + "\" copies the tables again, and lists the time between as a gap.",
                sqlstate::kWrongState);
}

}  // namespace zipper::cli
