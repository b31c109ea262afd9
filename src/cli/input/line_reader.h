#pragma once

#include <iconv.h>

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "cli/input/byte_reader.h"
#include "cli/options.h"

namespace zipper::cli {

// Reads a file as lines of UTF-8. A line ends in LF, CRLF or CR, and keeps its end.
class LineReader {
 public:
  // With `cr_ends_lines` off, a CR that no LF follows is text.
  LineReader(const Part& part, const InputOptions& options, bool cr_ends_lines = true);

  // Empty at the end of the file, or at its footer. Valid until the next call.
  std::string_view next();

  // For a text that need not have lines: some of what is unread, which is empty only at the end. Valid until the next
  // call. `line` is where the caller has got to, for messages.
  std::string_view buffered(std::size_t line);
  void consume(std::size_t bytes) { position_ += bytes; }

  // What next() would give as far as it has been decoded, which is nothing if a footer is held back. A caller that
  // splits a line off it passes that.
  [[nodiscard]] std::string_view at_hand() const {
    return footer_lines_ > 0 ? std::string_view() : std::string_view(text_).substr(position_);
  }
  void pass_line(std::size_t bytes) {
    position_ += bytes;
    ++lines_;
  }

  // At the end, the lines that --skip-footer has left out. Empty lines below them do not count.
  [[nodiscard]] const std::deque<std::string>& footer() const { return held_; }

  [[nodiscard]] std::size_t bytes_read() const { return bytes_.bytes_read(); }

 private:
  std::string_view read_line();
  bool hold_line();
  bool decode_more();
  [[noreturn]] void refuse_encoding() const;

  std::string encoding_;
  bool is_utf8_;
  char other_line_end_;
  ByteReader bytes_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string undecoded_;
  bool undecodable_ = false;
  bool at_end_ = false;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t lines_ = 0;

  std::size_t footer_lines_;
  std::deque<std::string> held_;  // Lines that may yet prove to be the footer.
  std::size_t held_bytes_ = 0;
  std::string released_;
};

}  // namespace zipper::cli
