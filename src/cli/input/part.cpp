#include "cli/input/part.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "cli/errors.h"

namespace zipper::cli {
namespace {

std::string& peeked() {
  static std::string bytes;
  return bytes;
}

std::size_t read_file(std::FILE* file, std::span<char> out) {
  const std::size_t size = std::fread(out.data(), 1, out.size(), file);
  if (std::ferror(file) != 0) refuse_unreadable();
  return size;
}

class File final : public ByteSource {
 public:
  explicit File(const std::string& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
    if (!file_) refuse_unreadable();
  }

  std::size_t read(std::span<char> out) override { return read_file(file_.get(), out); }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

class StandardInput final : public ByteSource {
 public:
  std::size_t read(std::span<char> out) override {
    const std::size_t size = peeked().copy(out.data(), out.size());
    peeked().erase(0, size);
    return size > 0 ? size : read_file(stdin, out);
  }
};

}  // namespace

std::unique_ptr<ByteSource> open_source(const Part& part) {
  if (part.member) return part.member->open();
  if (part.path == "-") return std::make_unique<StandardInput>();
  return std::make_unique<File>(part.path);
}

std::size_t stored_size(const Part& part) {
  if (part.member) return part.member->size;
  std::error_code not_a_file;
  const std::size_t size = std::filesystem::file_size(part.path == "-" ? "/dev/stdin" : part.path, not_a_file);
  return not_a_file ? 0 : size;
}

std::string_view peek_standard_input() {
  if (peeked().empty()) {
    std::string bytes(std::size_t{64} << 10U, '\0');
    bytes.resize(read_file(stdin, bytes));
    peeked() = std::move(bytes);
  }
  return peeked();
}

bool is_folder(const std::string& path) {
  std::error_code no_such_file;
  return path != "-" && (path.ends_with('/') || std::filesystem::is_directory(path, no_such_file));
}

std::size_t read_fully(ByteSource& source, std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size()) {
    const std::size_t size = source.read(out.subspan(filled));
    if (size == 0) break;
    filled += size;
  }
  return filled;
}

void refuse_unreadable() {
  throw Refusal("cannot be read: " + std::generic_category().message(errno), sqlstate::kInputOutput);
}

}  // namespace zipper::cli
