#pragma once

// The text format of PostgreSQL's COPY and of mysql --batch. A sheet's rows travel in it too, a line each.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "cli/formats/layout.h"

namespace zipper::cli {

// In a sheet's text, these start a cell that holds a formula without its value, or an error such as #N/A.
inline constexpr std::string_view kUncalculatedMark = "\\=";
inline constexpr std::string_view kErrorMark = "\\!";
inline constexpr std::string_view kEndOfCopy = "\\.";

[[nodiscard]] std::string without_escapes(std::string_view field, std::size_t line);

// Reads the fields of one file.
//
// COPY writes NULL as \N, and the word NULL is text. mysql writes the word, under a header. So a \N anywhere in the
// file shows that the word is text, and a header without any \N that it is NULL. A file that has neither is refused.
class CopyFields {
 public:
  CopyFields(const InputOptions& options, const Layout& layout, std::span<const std::string> head);

  // Leaves the value in `field`, and is false for NULL.
  bool take(std::string& field, const Column& target, std::size_t line);

  // For the end of the file.
  void finish() const;

  [[nodiscard]] Names notes() const;

 private:
  bool is_null_word(const std::string& field, const Column& target, std::size_t line);
  [[noreturn]] void refuse_word() const;

  const InputOptions& options_;
  bool is_sheet_;
  bool has_header_;
  bool word_is_text_;
  std::string doubtful_word_;
  std::string first_error_;
};

}  // namespace zipper::cli
