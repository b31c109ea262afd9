#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/text.h"

namespace zipper::cli {

class Reader;
struct Expected;

// A stream of bytes.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Says how much of `out` it has filled: nothing only at the end.
  virtual std::size_t read(std::span<char> out) = 0;

  // How far into the stored file it is, when it has given so many bytes.
  [[nodiscard]] virtual std::size_t stored_bytes(std::size_t given) const { return given; }
};

// The bytes of a part that is no file of its own, such as one in an archive.
struct Member {
  std::string file;  // The one that holds it.
  std::size_t size = 0;
  std::function<std::unique_ptr<ByteSource>()> open;
};

// A file, and the columns that the names of its folders give, as in region=eu.
struct Part {
  // It is "-" for standard input. A member's is that of its archive and then its own, and is never opened.
  std::string path;
  std::vector<std::pair<std::string, Cell>> partitions;
  std::shared_ptr<const Member> member{};
  // Set for rows that come from no file, and so have no bytes. The path is then only their name.
  std::function<std::unique_ptr<Reader>(const Expected&)> open_rows{};

  [[nodiscard]] const std::string& file() const { return member ? member->file : path; }
};

// The part's bytes as they are stored, which may be compressed.
[[nodiscard]] std::unique_ptr<ByteSource> open_source(const Part& part);

// It is 0 for a pipe.
[[nodiscard]] std::size_t stored_size(const Part& part);

// The first bytes of standard input, which its source will give again.
[[nodiscard]] std::string_view peek_standard_input();

// Whether a folder of this name is a partition, as region=eu is.
[[nodiscard]] inline bool is_partition(std::string_view name) { return name.find('=') != std::string_view::npos; }

// The path of a folder in an archive ends in a slash.
[[nodiscard]] bool is_folder(const std::string& path);

// Reads until `out` is full or the source is at its end.
std::size_t read_fully(ByteSource& source, std::span<char> out);

[[noreturn]] void refuse_unreadable();

}  // namespace zipper::cli
