#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace zipper::cli {

enum class ColumnKind { kText, kInteger, kNumber, kMoney, kTime, kBoolean, kBinary, kJson, kOther };

// A table's column.
struct Column {
  std::string name;
  std::string type;                      // In SQL's spelling, without domains and modifiers.
  std::string declared_type;             // With its modifier.
  ColumnKind kind = ColumnKind::kOther;  // An array's is that of its elements.
  bool array = false;
  std::optional<int> digits;  // Declared after the point, of a number or of the seconds.
  bool own = false;           // zipper's: the period, the flag or an audit column.
  bool computed = false;      // Identity, serial or generated, and outside the key.
  bool generated = false;
  bool chosen = false;    // init took its type from the values of a file.
  bool compared = false;  // A change in it opens a version.

  [[nodiscard]] bool is(ColumnKind scalar) const { return kind == scalar && !array; }
};

[[nodiscard]] inline const Column* find_column(const std::vector<Column>& columns, const std::string& name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

}  // namespace zipper::cli
