#include "cli/input/record_parser.h"

#include <new>

#include "cli/errors.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL;
constexpr std::size_t kBufferStep = std::size_t{256} * 1024;

bool ends_in_escape(std::string_view field) { return (field.size() - field.find_last_not_of('\\') - 1) % 2 == 1; }

}  // namespace

RecordParser::RecordParser(const Dialect& dialect) : dialect_(dialect), plain_(dialect.delimiter, dialect.keep_spaces) {
  csv_init(&parser_, kStrict);
  csv_set_blk_size(&parser_, kBufferStep);
  csv_set_delim(&parser_, dialect.delimiter);
  // No line holds a NUL, so this turns quoting off.
  if (dialect.syntax != Syntax::kCsv) csv_set_quote(&parser_, '\0');
  if (dialect.syntax != Syntax::kCsv || dialect.keep_spaces)
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  // mysql does not escape a CR.
  if (dialect.syntax == Syntax::kText)
    csv_set_term_func(&parser_, [](unsigned char byte) { return byte == '\n' ? 1 : 0; });
}

bool RecordParser::feed(std::string_view line, std::size_t number) {
  if (complete_ && dialect_.syntax == Syntax::kCsv && line.size() <= kMaxRowBytes && plain_.split(line) > 0) {
    record_.line = number;
    take_plain_fields();
    return true;
  }
  if (complete_ || (record_.fields.empty() && parser_.quoted == 0)) start_record(number);
  bytes_ += line.size();
  if (bytes_ > kMaxRowBytes) {
    throw Refusal(record_.line, row_too_long() + "; is a quote not closed?", sqlstate::kPastLimit);
  }
  if (dialect_.syntax == Syntax::kText && line.ends_with("\r\n")) {
    parse(line.substr(0, line.size() - 2), number);
    line = "\n";
  }
  parse(line, number);
  if (record_.fields.size() > kMaxFields) {
    throw Refusal(record_.line, "the row has more than the limit of " + std::to_string(kMaxFields) + " fields",
                  sqlstate::kPastLimit);
  }
  return complete_;
}

// The strings of the record before keep their memory.
void RecordParser::take_plain_fields() {
  const PlainFields fields = plain_.fields();
  record_.fields.resize(fields.size());
  record_.empty_texts.clear();
  for (std::size_t index = 0; index < fields.size(); ++index) {
    record_.fields[index].assign(fields[index]);
    if (fields[index].empty() && fields[index].data() != nullptr) record_.empty_texts.push_back(index);
  }
}

bool RecordParser::finish() {
  if (complete_) return false;
  if (csv_fini(&parser_, add_field, end_record, this) != 0) {
    throw Refusal(record_.line, "a quote is not closed by the end of the file");
  }
  return complete_;
}

void RecordParser::start_record(std::size_t line) {
  record_.line = line;
  record_.fields.clear();
  record_.empty_texts.clear();
  bytes_ = 0;
  complete_ = false;
  field_continues_ = false;
}

void RecordParser::parse(std::string_view text, std::size_t number) {
  while (true) {
    text.remove_prefix(csv_parse(&parser_, text.data(), text.size(), add_field, end_record, this));
    if (text.empty()) return;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) {
      throw Refusal(record_.line, number == record_.line
                                      ? "text follows a closing quote; write a quote inside quotes twice"
                                      : "a quote is not closed before the next one, on line " + std::to_string(number));
    }
    // A quote in a field that does not start with one, as in 12" disk, can only be text.
    csv_set_opts(&parser_, 0);
    csv_parse(&parser_, text.data(), 1, add_field, end_record, this);
    csv_set_opts(&parser_, kStrict);
    text.remove_prefix(1);
  }
}

void RecordParser::add_field(void* text, std::size_t size, void* self) {
  auto& parser = *static_cast<RecordParser*>(self);
  std::vector<std::string>& fields = parser.record_.fields;
  const std::string_view field(static_cast<const char*>(text), size);
  if (parser.field_continues_) {
    fields.back().append(1, parser.dialect_.delimiter).append(field);
  } else if (fields.size() <= kMaxFields) {
    if (size == 0 && text != nullptr) parser.record_.empty_texts.push_back(fields.size());
    fields.emplace_back(field);
  }
  parser.field_continues_ = parser.dialect_.escapes && ends_in_escape(field);
}

void RecordParser::end_record(int /*terminator*/, void* self) { static_cast<RecordParser*>(self)->complete_ = true; }

}  // namespace zipper::cli
