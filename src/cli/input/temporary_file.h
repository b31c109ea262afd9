#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/input/part.h"

namespace zipper::cli {

// A file in TMPDIR that has no name, so that nothing is left of it however the program ends.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  void append(std::string_view bytes);

  // The file must have these bytes.
  void read_at(std::size_t offset, std::span<char> out) const;

  [[nodiscard]] std::size_t size() const { return size_; }

  // It holds in the programs that this one starts, too.
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
  std::size_t size_ = 0;
};

// A part for the formats that are read from their end. One that is compressed, piped or in an archive is copied.
class SeekableFile {
 public:
  explicit SeekableFile(const Part& part);

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::optional<TemporaryFile> copy_;
  std::string path_;
};

// Refuses `packed` bytes that unpack to more than `ratio` times as many, unless those are few.
void check_unpacked_size(std::size_t unpacked, std::size_t packed, std::size_t ratio);

}  // namespace zipper::cli
