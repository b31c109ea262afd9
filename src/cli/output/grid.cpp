#include "cli/output/grid.h"

#include <algorithm>
#include <iostream>

namespace zipper::cli {

void print_grid(std::vector<Names> lines) {
  // One long value pushes only its own line out of line.
  constexpr std::size_t kWidestColumn = 60;
  std::vector<std::size_t> widths;
  for (Names& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t column = 0; column < cells.size(); ++column) {
      cells[column] = printable(cells[column]);
      widths[column] = std::max(widths[column], std::min(display_width(cells[column]), kWidestColumn));
    }
  }
  for (Names& cells : lines) {
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    for (std::size_t column = 0; column + 1 < cells.size(); ++column) {
      cells[column].append(widths[column] - std::min(widths[column], display_width(cells[column])), ' ');
    }
    std::cout << join(cells, "  ") << '\n';
  }
}

}  // namespace zipper::cli
