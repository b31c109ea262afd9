#include "cli/formats/copy_text.h"

#include <algorithm>
#include <charconv>

#include "cli/errors.h"
#include "cli/hive.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// Takes a byte's digits off the start of `text`, and is false if it has none.
bool take_byte(std::string_view& text, std::size_t most_digits, int base, std::string& out) {
  const std::string_view digits = text.substr(0, most_digits);
  unsigned byte = 0;
  const std::size_t taken = std::from_chars(digits.begin(), digits.end(), byte, base).ptr - digits.begin();
  if (taken > 0) out += static_cast<char>(byte);
  text.remove_prefix(taken);
  return taken > 0;
}

}  // namespace

std::string without_escapes(std::string_view field, std::size_t line) {
  constexpr std::string_view kLetters = "bfnrtv";
  constexpr std::string_view kControls = "\b\f\n\r\t\v";
  std::string value;
  bool has_bytes = false;
  std::string_view rest = field;
  for (std::size_t plain = 0; (plain = rest.find('\\')) != std::string_view::npos;) {
    value += rest.substr(0, plain);
    rest.remove_prefix(plain + 1);
    if (rest.empty()) throw Refusal(line, "the backslash at the end of " + shown(field) + " escapes nothing");
    if (take_byte(rest, 3, 8, value)) {
      has_bytes = true;
      continue;
    }
    const char escaped = rest.front();
    rest.remove_prefix(1);
    if (escaped == 'x' && take_byte(rest, 2, 16, value)) {
      has_bytes = true;
      continue;
    }
    const std::size_t letter = kLetters.find(escaped);
    value += letter == std::string_view::npos ? escaped : kControls[letter];
  }
  value += rest;
  if (has_bytes && (value.find('\0') != std::string::npos || !is_utf8(value))) {
    throw Refusal(line, shown(field) + " spells a NUL character or bytes that are not UTF-8");
  }
  return value;
}

CopyFields::CopyFields(const InputOptions& options, const Layout& layout, std::span<const std::string> head)
    : options_(options),
      is_sheet_(layout.dialect.syntax == Syntax::kSheet),
      has_header_(layout.has_header),
      word_is_text_(is_sheet_ || options.exact || std::ranges::any_of(head, [&](const std::string& line) {
                      return contains(fields_of(line, layout.dialect), std::string(kHiveNull));
                    })) {}

bool CopyFields::take(std::string& field, const Column& target, std::size_t line) {
  if (field == kHiveNull) {
    if (has_header_ && !doubtful_word_.empty()) refuse_word();
    word_is_text_ = true;
    return false;
  }
  if (field == "NULL") return !is_null_word(field, target, line);
  if (field.find('\\') == std::string::npos) return true;
  if (is_sheet_ && field.starts_with(kUncalculatedMark)) {
    throw Refusal(line, "cell " + field.substr(kUncalculatedMark.size()) + " has a formula whose value was not stored" +
                            "\nHINT:  Open the workbook in a spreadsheet program, recalculate it and save it.");
  }
  if (is_sheet_ && field.starts_with(kErrorMark)) {
    field.erase(0, kErrorMark.size());
    if (first_error_.empty() && !contains(options_.nulls, field)) first_error_ = shown_at(field, line, target.name);
  }
  field = without_escapes(field, line);
  return true;
}

bool CopyFields::is_null_word(const std::string& field, const Column& target, std::size_t line) {
  if (contains(options_.nulls, field)) return true;
  if (word_is_text_) return false;
  // Only text, or an enum's label, can be that word.
  if (target.kind != ColumnKind::kOther && !target.is(ColumnKind::kText)) return true;
  if (doubtful_word_.empty()) doubtful_word_ = shown_at(field, line, target.name);
  return has_header_;
}

void CopyFields::finish() const {
  if (!has_header_ && !word_is_text_ && !doubtful_word_.empty()) refuse_word();
}

void CopyFields::refuse_word() const {
  throw Refusal("the word " + doubtful_word_ + " is ambiguous: COPY means text by it, and mysql means NULL" +
                "\nHINT:  Pass --exact for text, or --null NULL.");
}

Names CopyFields::notes() const {
  Names notes;
  if (has_header_ && !doubtful_word_.empty()) {
    notes.push_back("the word " + doubtful_word_ + " was read as NULL, as mysql means it; for text, pass --exact");
  }
  if (!first_error_.empty()) {
    notes.push_back("the error " + first_error_ + " was read as text; for NULL, name it with --null");
  }
  return notes;
}

}  // namespace zipper::cli
