#pragma once

#include <cstddef>
#include <string>

namespace zipper::cli {

// Data frames write 12.0 for 12 once a column has a gap.
void drop_zero_fraction(std::string& number);

// Respells a file's numbers, such as 1,234.5 or 1.234,5, for the server, and refuses those that could be either.
class NumberStyle {
 public:
  // `decimal_mark` is ".", "," or empty. Semicolons between fields are a sign of decimal commas.
  NumberStyle(const std::string& decimal_mark, bool has_semicolons)
      : mark_(decimal_mark.empty() ? '\0' : decimal_mark.front()), commas_likely_(has_semicolons) {}

  void respell(std::string& value, bool integer, std::size_t line, const std::string& column);

  // Whether 1.5 would stay as it is, and tell nothing new.
  [[nodiscard]] bool reads_points() const { return mark_ == '.' || !with_point_.empty(); }

  // Refuses if the whole file leaves a number that was taken as it stood in doubt.
  void settle() const;

 private:
  char mark_;
  bool commas_likely_;
  // The first number of each kind, with its place.
  std::string with_point_;
  std::string with_comma_;
  std::string doubtful_;
};

}  // namespace zipper::cli
