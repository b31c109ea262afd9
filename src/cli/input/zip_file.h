#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "cli/input/part.h"

struct zip;

namespace zipper::cli {

// A zip file, through libzip. It must be owned by a shared pointer, as the sources of its entries keep it open.
class ZipFile : public std::enable_shared_from_this<ZipFile> {
 public:
  struct Entry {
    std::string name;
    std::size_t size = 0;
    bool is_link = false;
  };

  // Refuses one whose entries are more than `ratio` times its size.
  ZipFile(const std::string& path, std::size_t ratio);
  ZipFile(const ZipFile&) = delete;
  ZipFile& operator=(const ZipFile&) = delete;
  ~ZipFile();

  [[nodiscard]] std::size_t entries() const;
  [[nodiscard]] Entry entry(std::size_t index) const;

  // Letters match in either case.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;

  // The source verifies the entry's checksum at its end.
  [[nodiscard]] std::unique_ptr<ByteSource> open(std::size_t index);

  [[nodiscard]] std::size_t size() const;

 private:
  struct Input;
  class EntrySource;

  std::unique_ptr<Input> input_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
};

}  // namespace zipper::cli
