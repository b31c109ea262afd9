#include "cli/input/archives.h"

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <new>

#include "cli/errors.h"
#include "cli/input/byte_reader.h"
#include "cli/input/temporary_file.h"
#include "cli/input/zip_file.h"
#include "cli/input_limits.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{128} << 10U;
constexpr std::size_t kTarBlockBytes = 512;
constexpr std::size_t kMaxNamesMebibytes = 8;
constexpr std::size_t kMaxPathBytes = 1024;
constexpr std::size_t kMaxLevels = 16;

bool is_zip(const std::string& path) {
  return path == "-" ? peek_standard_input().starts_with("PK\3\4") : inner_extension(path) == "zip";
}

class TextSource final : public ByteSource {
 public:
  explicit TextSource(std::string_view text) : text_(text) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t size = text_.copy(out.data(), out.size());
    text_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view text_;
};

bool standard_input_is_tar() {
  constexpr std::size_t kMarkOffset = 257;
  std::string block(kTarBlockBytes, '\0');
  try {
    ByteReader bytes(std::make_unique<TextSource>(peek_standard_input()), "");
    // No text has the NUL that ends the first name.
    return read_fully(bytes, block) == block.size() && block.compare(kMarkOffset, 5, "ustar") == 0 &&
           block.find('\0') != std::string::npos;
  } catch (const Refusal&) {
    return false;
  }
}

class MemberList {
 public:
  void add(std::string name, std::shared_ptr<const Member> member) {
    if (++count_ > kMaxArchiveFiles) throw Refusal(too_many_files(), sqlstate::kPastLimit);
    if (name.size() > kMaxPathBytes || (name_bytes_ += name.size()) > kMaxNamesMebibytes << 20U) {
      throw Refusal("its files' names are longer than the limit of " + std::to_string(kMaxPathBytes) +
                        " bytes each, or " + std::to_string(kMaxNamesMebibytes) + " MiB together",
                    sqlstate::kPastLimit);
    }
    // Some programs on Windows write backslashes.
    std::ranges::replace(name, '\\', '/');
    if (name.ends_with('/')) member = nullptr;
    Names levels;
    for (const std::filesystem::path& level : std::filesystem::path(name).relative_path()) {
      if (!contains({"", ".", ".."}, level)) levels.push_back(level);
    }
    if (levels.empty()) return;
    if (levels.size() > kMaxLevels) {
      throw Refusal("its folders are nested deeper than the limit of " + std::to_string(kMaxLevels) + " levels",
                    sqlstate::kPastLimit);
    }
    const auto [entry, is_new] = members_.emplace(join(levels, "/"), member);
    if (!is_new && (member || entry->second)) throw Refusal("it has two files named " + shown(entry->first));
  }

  Members take() { return std::move(members_); }

 private:
  Members members_;
  std::size_t count_ = 0;
  std::size_t name_bytes_ = 0;
};

// It is refused only when it is read.
std::shared_ptr<const Member> refused(const std::string& archive, const Refusal& refusal) {
  const auto open = [refusal]() -> std::unique_ptr<ByteSource> { throw Refusal(refusal); };
  return std::make_shared<Member>(Member{archive, 0, open});
}

std::shared_ptr<const Member> link_in(const std::string& archive, const std::string& name) {
  return refused(archive, Refusal(shown(name) + " is a link or a device, and none in an archive is followed",
                                  sqlstate::kNotSupported));
}

// A call may name more archives than a process can have open, so only the one that was used last stays open.
std::shared_ptr<ZipFile> opened(const std::shared_ptr<const SeekableFile>& file) {
  thread_local std::shared_ptr<const SeekableFile> last_file;
  thread_local std::shared_ptr<ZipFile> last;
  if (file != last_file) {
    last = std::make_shared<ZipFile>(file->path(), kMaxArchiveRatio);
    last_file = file;
  }
  return last;
}

Members list_zip(const std::string& path) {
  const auto file = std::make_shared<const SeekableFile>(Part{path, {}});
  const std::shared_ptr<ZipFile> zip = opened(file);
  if (zip->find("[Content_Types].xml") || (zip->find("mimetype") && zip->find("content.xml"))) {
    const auto open = [file] { return open_source({file->path(), {}}); };
    return {{"", std::make_shared<Member>(Member{path, zip->size(), open})}};
  }
  MemberList list;
  for (std::size_t index = 0; index < zip->entries(); ++index) {
    const ZipFile::Entry entry = zip->entry(index);
    const auto open = [file, index, entry] {
      const std::shared_ptr<ZipFile> again = opened(file);
      if (index >= again->entries() || again->entry(index).name != entry.name) {
        throw Refusal("the archive has changed since it was listed", sqlstate::kChangedMeanwhile);
      }
      return again->open(index);
    };
    list.add(entry.name,
             entry.is_link ? link_in(path, entry.name) : std::make_shared<Member>(Member{path, entry.size, open}));
  }
  return list.take();
}

// A tar archive can only be read from its start, but its files load in the order of their dates. So it is read once,
// and each file is kept here, packed by itself. That also finds any damage before the first load.
TemporaryFile& spool() {
  static TemporaryFile file;
  return file;
}

class SpooledSource final : public ByteSource {
 public:
  SpooledSource(std::size_t start, std::size_t end) : offset_(start), end_(end) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t size = std::min(out.size(), end_ - offset_);
    spool().read_at(offset_, out.first(size));
    offset_ += size;
    return size;
  }

 private:
  std::size_t offset_;
  std::size_t end_;
};

// libarchive gets the bytes unpacked, as it would not verify gzip's checksum.
class TarReader {
 public:
  explicit TarReader(const std::string& path) : path_(path), bytes_(Part{path, {}}) {
    if (!tar_ || !packer_) throw std::bad_alloc();
    archive_read_support_format_tar(tar_.get());
    archive_read_set_options(tar_.get(), "tar:read_concatenated_archives");
    check(archive_read_open(tar_.get(), this, nullptr, supply, nullptr));
  }

  Members list() {
    MemberList list;
    for (archive_entry* entry = nullptr; check(archive_read_next_header(tar_.get(), &entry)) != ARCHIVE_EOF;) {
      const char* name = archive_entry_pathname(entry);
      if (name == nullptr) throw Refusal("the tar archive is damaged: a file has no name");
      const bool is_file = archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
      list.add(name, is_file                                     ? keep_file(archive_entry_size(entry))
                     : archive_entry_filetype(entry) == AE_IFDIR ? nullptr
                                                                 : link_in(path_, name));
    }
    // Only the block of zeros after the last file shows that no other was lost.
    if (supplied_ < archive_read_header_position(tar_.get()) + kTarBlockBytes) {
      throw Refusal("the tar archive is cut off");
    }
    return list.take();
  }

 private:
  static la_ssize_t supply(archive* /*tar*/, void* self, const void** bytes) {
    auto& reader = *static_cast<TarReader*>(self);
    try {
      const std::size_t size = reader.bytes_.read(reader.input_);
      check_unpacked_size(reader.supplied_ += size, reader.bytes_.bytes_read(), kMaxArchiveRatio);
      *bytes = reader.input_.data();
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      reader.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  la_ssize_t check(la_ssize_t status) {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0 || status == ARCHIVE_WARN) return status;
    const char* problem = archive_error_string(tar_.get());
    throw Refusal("the tar archive is damaged or cut off" + (problem != nullptr ? ": " + printable(problem) : ""));
  }

  std::shared_ptr<const Member> keep_file(std::size_t stated_size) {
    const std::size_t start = spool().size();
    std::size_t size = 0;
    while (const la_ssize_t got = check(archive_read_data(tar_.get(), chunk_.data(), chunk_.size()))) {
      if (got < 0) throw Refusal("the tar archive is damaged");
      size += got;
      // The holes of a sparse file are not among the bytes that were supplied.
      check_unpacked_size(kept_ += got, bytes_.bytes_read(), kMaxArchiveRatio);
      const std::size_t packed =
          ZSTD_compressCCtx(packer_.get(), packed_.data(), packed_.size(), chunk_.data(), got, 1);
      if (ZSTD_isError(packed) != 0) throw std::bad_alloc();
      spool().append({packed_.data(), packed});
    }
    // libarchive leaves out a hole at the end of a file, and no text has one.
    if (size != stated_size) throw Refusal("the tar archive has a file that ends in a hole");
    const auto open = [start, end = spool().size()] {
      return std::make_unique<ByteReader>(std::make_unique<SpooledSource>(start, end), "");
    };
    return std::make_shared<Member>(Member{path_, size, open});
  }

  std::string path_;
  ByteReader bytes_;
  std::string input_ = std::string(kChunkBytes, '\0');
  std::string chunk_ = std::string(kChunkBytes, '\0');
  std::string packed_ = std::string(ZSTD_compressBound(kChunkBytes), '\0');
  std::size_t supplied_ = 0;
  std::size_t kept_ = 0;
  std::exception_ptr failure_;  // It cannot pass through libarchive's frames.
  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> packer_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<archive, int (*)(archive*)> tar_{archive_read_new(), archive_read_free};
};

}  // namespace

bool is_archive(const std::string& path) {
  if (is_zip(path)) return true;
  return path == "-" ? standard_input_is_tar() : contains({"tar", "tgz", "tbz2", "txz", "tzst"}, inner_extension(path));
}

Members list_archive(const std::string& path) {
  try {
    return is_zip(path) ? list_zip(path) : TarReader(path).list();
  } catch (const Refusal& refusal) {
    return {{"", refused(path, refusal)}};
  }
}

}  // namespace zipper::cli
