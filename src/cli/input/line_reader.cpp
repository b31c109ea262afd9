#include "cli/input/line_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>

#include "cli/errors.h"
#include "cli/input/byte_search.h"
#include "cli/input_limits.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} * 1024;
constexpr std::size_t kMaxUtf8Bytes = 4;
constexpr std::string_view kByteOrderMark = "\ufeff";

constexpr const char* kNotText = " For a workbook, Parquet or ORC, pass --format. An archive needs its extension.";

// Of UTF-8 that may end inside a character.
std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t tail = 1; tail < kMaxUtf8Bytes && tail <= bytes.size(); ++tail) {
    const std::size_t length = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - tail]));
    if (length != 1) return bytes.size() - (length > tail && length <= kMaxUtf8Bytes ? tail : 0);
  }
  return bytes.size();
}

}  // namespace

LineReader::LineReader(const Part& part, const InputOptions& options, bool cr_ends_lines)
    : encoding_(options.encoding),
      is_utf8_(lower_case(encoding_) == "utf-8" || lower_case(encoding_) == "utf8"),
      other_line_end_(cr_ends_lines ? '\r' : '\n'),
      bytes_(part),
      footer_lines_(options.skip_footer) {
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw UsageError("--encoding: " + shown(encoding_) + " is unknown; `iconv --list` has the names");
  }
  converter_.reset(converter);
}

std::string_view LineReader::next() {
  if (footer_lines_ == 0) return read_line();
  while (held_.size() <= footer_lines_) {
    if (!hold_line()) return {};
  }
  released_ = std::move(held_.front());
  held_.pop_front();
  held_bytes_ -= released_.size();
  return released_;
}

std::string_view LineReader::buffered(std::size_t line) {
  while (position_ == text_.size() && decode_more()) {
  }
  if (position_ == text_.size() && undecodable_) {
    lines_ = line - 1;
    refuse_encoding();
  }
  return std::string_view(text_).substr(position_);
}

// Holds the lines up to the next that has text, and is false if none has.
bool LineReader::hold_line() {
  const std::size_t before = held_.size();
  for (std::string_view line; !(line = read_line()).empty();) {
    held_bytes_ += held_.emplace_back(line).size() + sizeof(std::string);
    if (held_bytes_ > kMaxRowBytes) {
      throw Refusal(
          lines_,
          "the lines that may be the footer are longer than the limit of " + std::to_string(kMaxRowMebibytes) + " MiB",
          sqlstate::kPastLimit);
    }
    if (!trimmed(line).empty()) return true;
  }
  held_.resize(before);
  return false;
}

std::string_view LineReader::read_line() {
  std::size_t length = 0;
  const auto has = [&](std::size_t bytes) {
    while (text_.size() - position_ < bytes) {
      if (!decode_more()) return false;
    }
    return true;
  };
  const auto is_stop = [&](char byte) { return byte == '\n' || byte == other_line_end_ || byte == '\0'; };
  while (has(length + 1)) {
    const std::string_view rest = std::string_view(text_).substr(position_);
    length = find_any(rest.data() + length, rest.data() + rest.size(), '\n', other_line_end_, '\0') - rest.data();
    if (length > kMaxRowBytes) throw Refusal(lines_ + 1, row_too_long(), sqlstate::kPastLimit);
    if (length == rest.size()) continue;
    const char stop = rest[length++];
    if (stop == '\0') {
      throw Refusal(lines_ + 1, std::string("there is a NUL character, which PostgreSQL cannot store\n"
                                            "HINT:  If the file is UTF-16, pass --encoding UTF-16LE.") +
                                    kNotText);
    }
    if (stop == '\r' && has(length + 1) && text_[position_ + length] == '\n') ++length;
    break;
  }
  if (undecodable_ && position_ + length == text_.size() && (length == 0 || !is_stop(text_.back()))) refuse_encoding();

  std::string_view line = std::string_view(text_).substr(position_, length);
  position_ += length;
  if (++lines_ == 1 && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

// Bad bytes only stop the decoding here. read_line() refuses them once it reaches them, and so knows their line.
bool LineReader::decode_more() {
  if (undecodable_) return false;
  const std::size_t kept = undecoded_.size();
  undecoded_.resize(kept + kChunkBytes);
  const std::size_t got = bytes_.read({&undecoded_[kept], kChunkBytes});
  undecoded_.resize(kept + got);
  if (got == 0) {
    at_end_ = true;
    undecodable_ = kept > 0;
    // Some decoders, such as those of Hebrew and Vietnamese, hold a letter back until they see whether a mark follows.
    std::array<char, 4 * kMaxUtf8Bytes> held{};
    char* end = held.data();
    std::size_t room = held.size();
    iconv(converter_.get(), nullptr, nullptr, &end, &room);
    text_.append(held.data(), end);
    return end != held.data();
  }

  text_.erase(0, position_);
  position_ = 0;
  // Valid UTF-8 needs no decoding. Otherwise iconv finds the first bad byte.
  if (const std::size_t whole = whole_characters(undecoded_);
      is_utf8_ && simdjson::validate_utf8(undecoded_.data(), whole)) {
    text_.append(undecoded_, 0, whole);
    undecoded_.erase(0, whole);
    return true;
  }
  char* from = undecoded_.data();
  std::size_t from_left = undecoded_.size();
  std::size_t room = from_left * kMaxUtf8Bytes;
  text_.resize(text_.size() + room);
  char* to = &text_[text_.size() - room];
  const bool stopped = iconv(converter_.get(), &from, &from_left, &to, &room) == static_cast<std::size_t>(-1);
  undecodable_ = stopped && errno == EILSEQ;
  text_.resize(text_.size() - room);
  undecoded_.erase(0, undecoded_.size() - from_left);
  return true;
}

void LineReader::refuse_encoding() const {
  if (at_end_ && undecoded_.size() < kMaxUtf8Bytes && undecoded_.find('\n') == std::string::npos) {
    throw Refusal(lines_ + 1, "the file ends inside a character: it is cut off, or needs another --encoding");
  }
  throw Refusal(lines_ + 1,
                "the text is not in the encoding " + encoding_ +
                    "\nHINT:  Name the file's own with --encoding, such as WINDOWS-1252, GB18030 or UTF-16." +
                    kNotText);
}

}  // namespace zipper::cli
