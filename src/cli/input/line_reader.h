#pragma once

#include <iconv.h>

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace zipper::cli {

inline constexpr std::size_t kMaxRowMebibytes = 64;
inline constexpr std::size_t kMaxRowBytes = kMaxRowMebibytes << 20U;

// Reads a file, or standard input for "-", as lines of UTF-8. A line ends in LF, CRLF or CR, and keeps its end.
class LineReader {
 public:
  LineReader(const std::string& path, const std::string& encoding);

  // Empty at the end of the file. Valid until the next call.
  std::string_view next();

  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

 private:
  bool decode_more();
  [[noreturn]] void refuse_encoding() const;

  std::string encoding_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string undecoded_;
  bool undecodable_ = false;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t lines_ = 0;
  std::size_t bytes_read_ = 0;
};

}  // namespace zipper::cli
