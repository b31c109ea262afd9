#include "cli/commands/advice.h"

#include <map>
#include <regex>

#include "cli/commands/steering.h"
#include "cli/names.h"
#include "core/event_kind.h"

namespace zipper::cli {
namespace {

// The server names the first column that differs. Seeing both sides shows that one was only renamed.
void refuse_differing(const Table& table, const Names& columns, const MergeOptions& merge) {
  const Names control = steering_columns(merge, columns);
  Names extra;
  for (const std::string& name : columns) {
    if (contains(control, name) || name == core::kEventKindColumn) continue;
    const Column* column = table.find(name);
    if (column == nullptr ? merge.extra_columns == "refuse" : column->own && merge.extra_columns != "skip") {
      extra.push_back(shown(name) + (column == nullptr ? "" : " (zipper's own in the table)"));
    }
  }
  Names lacking;
  for (const Column& column : table.columns) {
    const bool needed = (column.compared && !merge.may_lack_columns()) || contains(table.sequence, column.name);
    if (needed && !contains(columns, column.name)) lacking.push_back(shown(column.name));
  }
  if (extra.empty() && lacking.empty()) return;

  Names details;
  Names hints;
  if (!extra.empty() && !lacking.empty()) hints.emplace_back("If a column was renamed, pass --rename OLD=NEW.");
  if (!extra.empty()) {
    details.push_back("Extra in the file: " + join(extra) + ".");
    hints.emplace_back("For extra ones, pass --extra-columns skip or add, or --date-column if one dates the rows.");
  }
  if (!lacking.empty()) {
    details.push_back("Missing from the file: " + join(lacking) + ".");
    hints.emplace_back(
        "To keep the stored values of missing ones, pass --partial, or to empty them, --missing-columns null.");
  }
  throw Refusal("the columns are not those of table " + printable(table.label) + "\nDETAIL:  " + join(details, " ") +
                    "\nHINT:  " + join(hints, " "),
                sqlstate::kNoColumn);
}

// The server ends its message with the value that did not fit.
std::string refused_value(const std::string& message) {
  const std::string line = message.substr(0, message.find('\n'));
  const std::size_t start = line.rfind(": \"");
  return start == std::string::npos || !line.ends_with('"') ? "" : line.substr(start + 3, line.size() - start - 4);
}

std::string value_hint(const ServerError& error, const MergeOptions& merge) {
  const std::string message = error.what();
  const std::string value = refused_value(message);
  const auto icase = std::regex::icase;
  static const std::regex totals(R"re((=\(|, |")((grand |sub)?totals?|sum|合计|总计)[:,)"])re", icase);
  static const std::regex serial(R"([1-6]\d{4}([.,]\d+)?)");
  static const std::regex no_value(
      R"(#?n[./]?[ad]\.?|null|nil|none|nan|nat|missing|unknown|\(?blank\)?|\\N|[-?.]+|–|—)", icase);
  const bool of_time = error.sqlstate() == "22007" || error.sqlstate() == "22008";
  if (std::regex_search(message, totals)) return "If the file ends in a row of totals, pass --skip-footer 1.";
  if (of_time && std::regex_match(value, serial)) {
    return "That looks like a spreadsheet's serial number of a day. Format the column as a date, and save it again.";
  }
  if (of_time && message.find("cannot write at ") != std::string::npos) {
    return "Check the date. To schedule changes that far ahead, give zipper_track a horizon that reaches it.";
  }
  if (std::regex_match(value, no_value)) return "If that text stands for no value, name it with --null.";
  if (lower_case(message).find("datestyle") != std::string::npos) return "Check the date, and --date-order.";
  if (message.find("type boolean") != std::string::npos && !merge.deleted_column.empty() &&
      folded_name(message).starts_with(folded_name("column \"" + merge.deleted_column + "\""))) {
    return "Say which values mark a deletion with --deleted-values.";
  }
  return "Mend the value or the column's type, or pass --max-rejected to set such rows aside.";
}

}  // namespace

void refuse_merge(const ServerError& error, const Table& table, const Names& columns, const MergeOptions& merge) {
  const std::string& state = error.sqlstate();
  const std::string message = error.what();
  if (state == "23000" && message.find("missing_at") != std::string::npos) {
    throw error.with_hint(
        "If the file has each key once, dated by its last change, pass --missing-at DATE for --snapshot.");
  }
  if (merge.max_rejected > 0 && message.find("max_rejected") != std::string::npos) {
    throw error.with_hint("Check the file. If so many rows are really bad, raise --max-rejected.");
  }
  // No choice among its duplicates is right, as the two rows of an update come in no order.
  if (state == "21000" && contains(columns, "_change_type"))
    throw error.with_hint("For a Delta change feed, pass --format delta-changes in place of the columns' names.");
  static const std::map<std::string, std::string> hints = {
      {"P0002", "Check that the file is whole. If it is meant to have no rows, pass --force."},
      {"23000", "Check that the file is whole. If those keys are really gone, pass --force."},
      {"21000", "Remove one, or say which wins with --sequence-column or --duplicates."}};
  if (hints.contains(state)) throw error.with_hint(hints.at(state));
  if (state == "22P02" || state == "22007" || state == "22008") throw error.with_hint(value_hint(error, merge));
  if (state == "42703") refuse_differing(table, columns, merge);
  if (state == "42501" && !table.lacking_rights.empty()) throw error.with_hint(table.rights_hint());
  throw ServerError(error);
}

}  // namespace zipper::cli
