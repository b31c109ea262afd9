#include "cli/formats/columnar.h"

#include <unistd.h>

#include <cstring>
#include <set>
#include <utility>

#include "cli/arrow/protocol.h"
#include "cli/errors.h"
#include "cli/formats/arrow_program.h"
#include "cli/input/temporary_file.h"
#include "cli/input_limits.h"
#include "cli/names.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

using arrow_protocol::Size;
using arrow_protocol::Tag;

constexpr std::size_t kHeadSize = sizeof(Tag) + sizeof(Size);

Size size_of(const char* head) {
  Size size = 0;
  std::memcpy(&size, head + sizeof(Tag), sizeof size);
  return size;
}

// What zipper-arrow writes of a file.
class Child {
 public:
  Child(const std::string& path, const std::string& format)
      : format_(format), program_({format, path}, STDOUT_FILENO) {}

  // The bytes that have arrived and are unread.
  [[nodiscard]] std::string_view at_hand() const { return {&buffer_[position_], end_ - position_}; }
  void pass_to(std::string_view rest) { position_ = end_ - rest.size(); }

  Tag read_cell(std::string& text) {
    const char* head = take(kHeadSize);
    const auto tag = static_cast<Tag>(*head);
    const Size size = size_of(head);
    text.assign(take(size), size);
    if (tag == Tag::kError) refuse(printable(as_utf8(clipped(text, 1000))));
    return tag;
  }

 private:
  const char* take(std::size_t size) {
    if (end_ - position_ < size) {
      std::memmove(buffer_.data(), &buffer_[position_], end_ -= position_);
      position_ = 0;
      buffer_.resize(std::max(size, buffer_.size()));
    }
    while (end_ - position_ < size) {
      const ssize_t got = read(program_.socket(), &buffer_[end_], buffer_.size() - end_);
      if (got <= 0) refuse(std::string(arrow_protocol::kProgram) + " stopped before the end of the file");
      end_ += got;
    }
    return &buffer_[std::exchange(position_, position_ + size)];
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw Refusal("cannot be read as " + format_ + ": " + problem);
  }

  std::string format_;
  ArrowProgram program_;
  std::string buffer_ = std::string(std::size_t{64} << 10U, '\0');
  std::size_t position_ = 0;
  std::size_t end_ = 0;
};

// Each timestamp in JSON's lists of them, with the offset of UTC.
std::string in_utc(const std::string& lists) {
  std::string zoned;
  bool is_in_string = false;
  for (const char byte : lists) {
    if (byte == '"' && is_in_string && !zoned.ends_with("infinity")) zoned += " +00";
    is_in_string = is_in_string != (byte == '"');
    zoned += byte;
  }
  return zoned;
}

class Columnar : public Reader {
 public:
  Columnar(const Part& part, const std::string& format, const Expected& expected)
      : file_(part), child_(file_.path(), format), has_null_words_(!expected.options.input.nulls.empty()) {
    Names names;
    Names types;
    std::vector<bool> declared;
    for (std::string name; child_.read_cell(name) == Tag::kName;) {
      names.push_back(name);
      declared.push_back(child_.read_cell(types.emplace_back()) == Tag::kDeclaredType);
    }
    names = header_names(std::move(names), expected.known, expected.options.input.renames);
    std::set<std::string> seen;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (names[index].empty()) throw Refusal("column " + std::to_string(index + 1) + " has no name");
      if (!seen.insert(names[index]).second) throw Refusal("column " + shown(names[index]) + " is named twice");
      add_column(names[index], types[index]);
      columns_.back().declared = declared[index];
      const Column& target = expected.column(names[index]);
      targets_.push_back(&target);
      // Bytes that are not stored need not be text.
      keeps_bytes_.push_back(target.is(ColumnKind::kBinary) ||
                             (target.name.empty() && expected.options.merge.extra_columns != "add"));
    }
  }

  bool next() override {
    ++line_;
    std::size_t bytes = 0;
    for (std::size_t column = 0; column < row_.size(); ++column) {
      Value& value = row_[column];
      Tag tag = Tag::kProgress;
      while ((tag = child_.read_cell(value.text)) == Tag::kProgress) bytes_read_ = to_integer(value.text).value_or(0);
      if (tag == Tag::kEnd) return false;
      if ((bytes += value.text.size()) > kMaxRowBytes) throw Refusal(line_, row_too_long(), sqlstate::kPastLimit);
      value.form = convert(tag, column, value.text);
    }
    return !row_.empty();
  }

  std::size_t offer_plain_rows(const RowTaker& take) override {
    // Here those words stand for NULL only in strings.
    if (has_null_words_) return 0;
    fields_.resize(row_.size());
    for (std::size_t taken = 0;; ++taken) {
      std::string_view rest = child_.at_hand();
      for (std::size_t column = 0; column < fields_.size(); ++column) {
        if (!take_plain_cell(rest, column)) return taken;
      }
      if (child_.at_hand().size() - rest.size() > kMaxRowBytes || !take(fields_)) return taken;
      child_.pass_to(rest);
      ++line_;
    }
  }

  [[nodiscard]] bool is_typed() const override { return true; }
  [[nodiscard]] std::size_t bytes_read() const override { return bytes_read_; }

 private:
  bool take_plain_cell(std::string_view& rest, std::size_t column) {
    if (rest.size() < kHeadSize || rest.size() - kHeadSize < size_of(rest.data())) return false;
    const auto tag = static_cast<Tag>(rest.front());
    const std::string_view text = rest.substr(kHeadSize, size_of(rest.data()));
    rest.remove_prefix(kHeadSize + text.size());
    fields_[column] = tag == Tag::kNull ? std::string_view() : text;
    const Column& target = *targets_[column];
    // A number in a string may have a decimal comma.
    if (tag == Tag::kString) return target.kind != ColumnKind::kNumber && text.find('\0') == std::string_view::npos;
    if (tag == Tag::kUtcUnsaid) return target.type != "timestamp with time zone";
    return tag == Tag::kNull || tag == Tag::kNumber || tag == Tag::kBoolean || tag == Tag::kExact;
  }

  Value::Form convert(Tag tag, std::size_t column, std::string& text) const {
    using enum Value::Form;
    if (tag == Tag::kNull) return kNull;
    // A value of a type that Parquet lacks is stored in PostgreSQL's spelling.
    if (tag == Tag::kString)
      return columns_[column].declared && !columns_[column].type.starts_with("text") &&
                     !columns_[column].type.starts_with("character")
                 ? kExact
                 : kString;
    if (tag == Tag::kNumber) return kNumber;
    if (tag == Tag::kBoolean) return kBoolean;
    if (tag == Tag::kUtcUnsaidList && targets_[column]->type == "timestamp with time zone[]") text = in_utc(text);
    if (tag == Tag::kNested || tag == Tag::kUtcUnsaidList) return kNested;
    if (tag == Tag::kUtcUnsaid && targets_[column]->type == "timestamp with time zone" && !text.ends_with("infinity"))
      text += " +00";
    if (tag != Tag::kBytes) return kExact;
    if (keeps_bytes_[column]) {
      text = spell_bytes(text);
      return kExact;
    }
    // Impala and early Hive do not mark their strings as such.
    if (is_utf8(text)) return kString;
    throw Refusal(line_, "column " + shown(columns_[column].name) + " holds bytes that are not text" +
                             "\nHINT:  Give the table's column the type bytea.");
  }

  SeekableFile file_;
  Child child_;
  bool has_null_words_;
  std::vector<const Column*> targets_;
  std::vector<std::string_view> fields_;
  std::vector<bool> keeps_bytes_;
  std::size_t bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_columnar(const Part& part, const std::string& format, const Expected& expected) {
  require_arrow("reads " + format);
  return std::make_unique<Columnar>(part, format, expected);
}

}  // namespace zipper::cli
