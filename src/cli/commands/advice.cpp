#include "cli/commands/advice.h"

#include <map>

#include "cli/names.h"

namespace zipper::cli {
namespace {

// The server names the first column that differs. Seeing both sides shows that one was only renamed.
void refuse_differing(const Table& table, const Names& columns, const MergeOptions& merge) {
  const Names control = respelled(merge.control_columns(), columns);
  Names extra;
  for (const std::string& name : columns) {
    if (name.empty() || contains(control, name)) continue;
    const Column* column = table.find(name);
    if (column == nullptr ? merge.extra_columns == "refuse" : column->versioning && merge.extra_columns != "skip") {
      extra.push_back(shown(name) + (column == nullptr ? "" : " (zipper's own in the table)"));
    }
  }
  Names lacking;
  for (const Column& column : table.columns) {
    if (column.compared && !merge.partial && !contains(columns, column.name)) lacking.push_back(shown(column.name));
  }
  if (extra.empty() && lacking.empty()) return;

  Names details;
  Names hints;
  if (!extra.empty() && !lacking.empty()) hints.emplace_back("If a column was renamed, mend the header.");
  if (!extra.empty()) {
    details.push_back("Extra in the file: " + join(extra) + ".");
    hints.emplace_back("For extra ones, pass --extra-columns skip or add, or --date-column if one dates the rows.");
  }
  if (!lacking.empty()) {
    details.push_back("Missing from the file: " + join(lacking) + ".");
    hints.emplace_back("To keep the stored values of missing ones, pass --partial.");
  }
  throw Refusal("the columns are not those of table " + printable(table.label) + "\nDETAIL:  " + join(details, " ") +
                "\nHINT:  " + join(hints, " "));
}

}  // namespace

void refuse_merge(const ServerError& error, const Table& table, const Names& columns, const MergeOptions& merge) {
  constexpr const char* kNullHint = "If that text stands for no value, name it with --null.";
  static const std::map<std::string, std::string> hints = {
      {"P0002", "Check that the file is whole. If it is meant to have no rows, pass --force."},
      {"23000", "Check that the file is whole. If those keys are really gone, pass --force."},
      {"21000", "Remove one, or pass --sequence-column to say which wins."},
      {"22P02", kNullHint},
      {"22007", kNullHint}};
  const std::string& state = error.sqlstate();
  if (hints.contains(state)) throw error.with_hint(hints.at(state));
  if (state == "22008" && lower_case(error.what()).find("datestyle") != std::string::npos) {
    throw error.with_hint("Check the date, and --date-order.");
  }
  if (state == "42703") refuse_differing(table, columns, merge);
  if (state == "42501" && !table.lacking_rights.empty()) throw error.with_hint(table.rights_hint());
  throw ServerError(error);
}

}  // namespace zipper::cli
