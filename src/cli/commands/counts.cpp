#include <unistd.h>

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/output/grid.h"
#include "cli/output/json_line.h"
#include "cli/output/row_writer.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// Days alone, unless some step falls within one.
constexpr const char* kColumns =
    "CASE WHEN bool_and(at = at::date) OVER () THEN at::date::text ELSE at::text END,"
    " in_force, inserted, updated, deleted";

std::int64_t in_force(const Row& row) { return to_integer(row[1].value_or("")).value_or(0); }

// The bars start at zero, so that a small change looks small. Only no keys at all give no bar.
void draw_chart(const std::vector<Row>& rows) {
  constexpr std::int64_t kLongestBar = 30;
  std::int64_t most = 1;
  for (const Row& row : rows) most = std::max(most, in_force(row));
  std::vector<Names> lines = {{"at", "inserted", "updated", "deleted", "in force"}};
  for (const Row& row : rows) {
    const auto cell = [&](std::size_t index) { return row[index].value_or(""); };
    const std::string bar((in_force(row) * kLongestBar + most - 1) / most, '#');
    lines.push_back({cell(0), cell(2), cell(3), cell(4), cell(1), bar});
  }
  print_grid(std::move(lines));
}

}  // namespace

int run_counts(const Session& session) {
  const Options& options = session.options;
  const NamedArguments arguments = {{"relation", open_table(session.database, session.extension, options.table).name},
                                    {"from_date", read_date(session.database, options.date, options.date_order)},
                                    {"to_date", read_date(session.database, options.to_date, options.date_order)},
                                    {"step", read_interval(session.database, options.step)}};
  const bool json = options.output.json;
  const std::vector<Row> rows = session.extension.call("zipper_counts", arguments, json ? "to_json(r)" : kColumns);
  if (json) {
    for (const Row& row : rows) JsonLine().members(row.front().value_or("")).print();
  } else if (isatty(STDOUT_FILENO) != 0) {
    draw_chart(rows);
  } else {
    write_row({"at", "in_force", "inserted", "updated", "deleted"}, options.output);
    for (const Row& row : rows) write_row(row, options.output);
  }
  return kExitDone;
}

}  // namespace zipper::cli
