#include "cli/input/line_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "cli/errors.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} * 1024;
constexpr std::size_t kMaxUtf8Bytes = 4;
constexpr std::string_view kByteOrderMark = "\ufeff";

[[noreturn]] void refuse_unreadable() { throw Refusal("cannot be read: " + std::generic_category().message(errno)); }

}  // namespace

LineReader::LineReader(const std::string& path, const std::string& encoding)
    : encoding_(encoding), file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) refuse_unreadable();
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw UsageError("--encoding: " + shown(encoding) + " is unknown; `iconv --list` has the names");
  }
  converter_.reset(converter);
}

std::string_view LineReader::next() {
  std::size_t length = 0;
  const auto has = [&](std::size_t bytes) {
    while (text_.size() - position_ < bytes) {
      if (!decode_more()) return false;
    }
    return true;
  };
  const auto is_stop = [](char byte) { return byte == '\n' || byte == '\r' || byte == '\0'; };
  while (has(length + 1)) {
    const std::string_view rest = std::string_view(text_).substr(position_);
    length = std::find_if(rest.begin() + length, rest.end(), is_stop) - rest.begin();
    if (length > kMaxRowBytes) {
      throw Refusal(lines_ + 1, "the row is longer than the limit of " + std::to_string(kMaxRowMebibytes) + " MiB");
    }
    if (length == rest.size()) continue;
    const char stop = rest[length++];
    if (stop == '\0') {
      throw Refusal(lines_ + 1,
                    "there is a NUL character, which PostgreSQL cannot store\n"
                    "HINT:  If the file is UTF-16, pass --encoding UTF-16LE. Unpack a workbook or an archive first.");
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

// Bad bytes only stop the decoding here. next() refuses them once it reaches them, and so knows their line.
bool LineReader::decode_more() {
  if (undecodable_) return false;
  const std::size_t kept = undecoded_.size();
  undecoded_.resize(kept + kChunkBytes);
  const std::size_t got = std::fread(&undecoded_[kept], 1, kChunkBytes, file_.get());
  if (std::ferror(file_.get()) != 0) refuse_unreadable();
  undecoded_.resize(kept + got);
  bytes_read_ += got;
  if (got == 0) {
    undecodable_ = kept > 0;
    return false;
  }

  text_.erase(0, position_);
  position_ = 0;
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
  if (std::feof(file_.get()) != 0 && undecoded_.size() < kMaxUtf8Bytes && undecoded_.find('\n') == std::string::npos) {
    throw Refusal(lines_ + 1, "the file ends inside a character: it is cut off, or needs another --encoding");
  }
  throw Refusal(lines_ + 1, "the text is not in the encoding " + encoding_ +
                                "\nHINT:  Name the file's own with --encoding, such as WINDOWS-1252, GB18030 or UTF-16."
                                " Unpack a workbook or an archive first.");
}

}  // namespace zipper::cli
