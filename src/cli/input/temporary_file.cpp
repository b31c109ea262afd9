#include "cli/input/temporary_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "cli/errors.h"
#include "cli/input/byte_reader.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

std::string temporary_folder() {
  const char* given = std::getenv("TMPDIR");
  return given != nullptr && *given != '\0' ? given : "/tmp";
}

[[noreturn]] void refuse_unwritable() {
  const std::string reason = std::generic_category().message(errno);
  throw Refusal("cannot write a temporary file in " + printable(temporary_folder()) + ": " + reason +
                    "\nHINT:  Set TMPDIR to a folder with room.",
                sqlstate::kInputOutput);
}

}  // namespace

TemporaryFile::TemporaryFile() {
  std::string name = temporary_folder() + "/zipper.XXXXXX";
  descriptor_ = mkstemp(name.data());
  if (descriptor_ < 0) refuse_unwritable();
  unlink(name.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (written < 0) refuse_unwritable();
    bytes.remove_prefix(written);
    size_ += written;
  }
}

void TemporaryFile::read_at(std::size_t offset, std::span<char> out) const {
  if (pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)) != std::ssize(out)) refuse_unreadable();
}

SeekableFile::SeekableFile(const Part& part) : path_(part.path) {
  ByteReader bytes(part);
  if (!part.member && part.path != "-" && !bytes.is_compressed() && std::filesystem::is_regular_file(path_)) return;
  TemporaryFile& copy = copy_.emplace();
  path_ = copy.path();
  std::string chunk(std::size_t{256} << 10U, '\0');
  while (const std::size_t size = bytes.read(chunk)) {
    check_unpacked_size(copy.size() + size, bytes.bytes_read(), kMaxArchiveRatio);
    copy.append({chunk.data(), size});
  }
}

void check_unpacked_size(std::size_t unpacked, std::size_t packed, std::size_t ratio) {
  if (unpacked <= kFreelyUnpackedMebibytes << 20U || unpacked / ratio <= packed) return;
  throw Refusal("it unpacks to more than the limit of " + std::to_string(ratio) + " times its size, or " +
                    std::to_string(kFreelyUnpackedMebibytes) + " MiB",
                sqlstate::kPastLimit);
}

}  // namespace zipper::cli
