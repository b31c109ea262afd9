#include "cli/input/zip_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <new>

#include "cli/errors.h"
#include "cli/input/temporary_file.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kMaxListMebibytes = 8;

[[noreturn]] void refuse_zip(zip_error_t* error) {
  const int code = zip_error_code_zip(error);
  if (code == ZIP_ER_NOZIP) throw Refusal("it is cut off, or is no zip file");
  const std::string problem = zip_error_strerror(error);
  if (code == ZIP_ER_NOPASSWD || code == ZIP_ER_ENCRNOTSUPP || code == ZIP_ER_COMPNOTSUPP || code == ZIP_ER_MULTIDISK) {
    throw Refusal("the zip file cannot be read: " + problem + "\nHINT:  Unpack it first.", sqlstate::kNotSupported);
  }
  throw Refusal("the zip file is damaged: " + problem);
}

}  // namespace

// libzip holds the whole list of entries in memory. Serving it the file is the one way to stop it at a limit.
struct ZipFile::Input {
  explicit Input(const std::string& path) : descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor < 0) refuse_unreadable();
    size = std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0);
    zip_error_init(&error);
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() {
    zip_error_fini(&error);
    close(descriptor);
  }

  zip_int64_t read(void* data, zip_uint64_t length) {
    allowance -= std::min(allowance, length);
    const ssize_t got = allowance == 0 ? -1 : pread(descriptor, data, length, offset);
    if (got < 0) zip_error_set(&error, ZIP_ER_READ, errno);
    offset += std::max<ssize_t>(got, 0);
    return got;
  }

  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    Input& input = *static_cast<Input*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ:
        return input.read(data, length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t offset = zip_source_seek_compute_offset(input.offset, input.size, data, length, &input.error);
        if (offset >= 0) input.offset = offset;
        return std::min<zip_int64_t>(offset, 0);
      }
      case ZIP_SOURCE_TELL:
        return input.offset;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = input.size;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&input.error, data, length);
      default:
        return 0;
    }
  }

  int descriptor;
  std::size_t size = 0;
  off_t offset = 0;
  zip_uint64_t allowance = kMaxListMebibytes << 20U;
  zip_error_t error{};
};

class ZipFile::EntrySource final : public ByteSource {
 public:
  EntrySource(std::shared_ptr<ZipFile> owner, std::size_t index)
      : owner_(std::move(owner)),
        unread_(owner_->entry(index).size),
        file_(zip_fopen_index(owner_->zip_.get(), index, 0), zip_fclose) {
    if (!file_) refuse_zip(zip_get_error(owner_->zip_.get()));
  }

  std::size_t read(std::span<char> out) override {
    const zip_int64_t size = zip_fread(file_.get(), out.data(), out.size());
    if (size < 0) refuse_zip(zip_file_get_error(file_.get()));
    // The limits rest on the sizes that the list gives.
    if (std::cmp_greater(size, unread_) || (size == 0 && unread_ > 0)) {
      throw Refusal("the zip file is damaged: an entry is not of the size that it states");
    }
    unread_ -= size;
    return size;
  }

 private:
  std::shared_ptr<ZipFile> owner_;
  std::size_t unread_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

ZipFile::ZipFile(const std::string& path, std::size_t ratio)
    : input_(std::make_unique<Input>(path)), zip_(nullptr, zip_discard) {
  if (input_->size == 0) throw Refusal("the file is empty");
  zip_source_t* source = zip_source_function_create(Input::serve, input_.get(), nullptr);
  if (source == nullptr) throw std::bad_alloc();
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> frees_error(&error, zip_error_fini);
  zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
  if (!zip_) zip_source_free(source);
  if (input_->allowance == 0 || (zip_ && entries() > kMaxArchiveFiles)) {
    throw Refusal(too_many_files() + ", or their list is longer than " + std::to_string(kMaxListMebibytes) + " MiB",
                  sqlstate::kPastLimit);
  }
  if (!zip_) refuse_zip(&error);
  input_->allowance = std::numeric_limits<zip_uint64_t>::max();
  std::size_t unpacked = 0;
  for (std::size_t index = 0; index < entries(); ++index) {
    const std::size_t entry_size = entry(index).size;
    // By itself first, so that the sum cannot overflow.
    check_unpacked_size(entry_size, size(), ratio);
    check_unpacked_size(unpacked += entry_size, size(), ratio);
  }
}

ZipFile::~ZipFile() = default;

std::size_t ZipFile::entries() const { return zip_get_num_entries(zip_.get(), 0); }

std::size_t ZipFile::size() const { return input_->size; }

ZipFile::Entry ZipFile::entry(std::size_t index) const {
  zip_stat_t status;
  zip_uint8_t system = 0;
  zip_uint32_t attributes = 0;
  if (zip_stat_index(zip_.get(), index, 0, &status) != 0 ||
      zip_file_get_external_attributes(zip_.get(), index, 0, &system, &attributes) != 0) {
    refuse_zip(zip_get_error(zip_.get()));
  }
  return {status.name, status.size, system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> 16U)};
}

std::optional<std::size_t> ZipFile::find(const std::string& name) const {
  const zip_int64_t index = zip_name_locate(zip_.get(), name.c_str(), ZIP_FL_NOCASE);
  return index < 0 ? std::nullopt : std::optional<std::size_t>(index);
}

std::unique_ptr<ByteSource> ZipFile::open(std::size_t index) {
  return std::make_unique<EntrySource>(shared_from_this(), index);
}

}  // namespace zipper::cli
