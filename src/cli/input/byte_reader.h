#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cli/input/codecs.h"
#include "cli/input/part.h"

namespace zipper::cli {

// Reads a file, and unpacks it if it is compressed.
class ByteReader final : public ByteSource {
 public:
  explicit ByteReader(const Part& part) : ByteReader(open_source(part), part.path) {}
  ByteReader(std::unique_ptr<ByteSource> source, const std::string& name);

  // Refuses an archive that is damaged or cut off.
  std::size_t read(std::span<char> out) override;

  [[nodiscard]] bool is_compressed() const { return codec_ != nullptr; }

  // Of the file as it is stored.
  [[nodiscard]] std::size_t bytes_read() const { return source_->stored_bytes(bytes_read_); }

 private:
  void refill();

  std::unique_ptr<ByteSource> source_;
  std::string chunk_;
  std::string_view unread_;
  std::size_t bytes_read_ = 0;
  const Codec* codec_;
  std::unique_ptr<Unpacker> member_;  // An archive may be several, end to end. Null between two.
  bool is_padded_ = false;            // Data after zeros may be the rest of a file with a hole, and is refused.
};

}  // namespace zipper::cli
