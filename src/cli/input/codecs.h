#pragma once

// One interface to zlib, libzstd, libbz2 and liblzma. libarchive has one too, but does not verify gzip's checksum.

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace zipper::cli {

class Unpacker {
 public:
  enum class State { kGoing, kEnded, kDamaged, kTooLarge };
  struct Step {
    std::size_t taken;
    std::size_t given;
    State state;
  };

  Unpacker() = default;
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  virtual ~Unpacker() = default;

  virtual Step unpack(std::string_view in, std::span<char> out) = 0;
};

struct Codec {
  const char* name;
  std::unique_ptr<Unpacker> (*start)();
};

// The codec of a file that starts with `head`, or null.
[[nodiscard]] const Codec* find_codec(std::string_view head, const std::string& name);

// The extension that gives a file's format, in small letters: "csv" for users.CSV.gz.
[[nodiscard]] std::string inner_extension(const std::string& path);

}  // namespace zipper::cli
