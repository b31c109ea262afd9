#include "cli/output/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <random>
#include <system_error>
#include <utility>

#include "cli/errors.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr mode_t kReadAndWrite = 0666;

bool is_standard_output(const struct stat& file) {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

std::string format_by_name(const std::string& file) {
  const std::string extension = lower_case(std::filesystem::path(file).extension());
  if (contains({".parquet", ".parq", ".pq"}, extension)) return "parquet";
  if (contains({".gz", ".zst", ".bz2", ".xz", ".zip", ".xlsx", ".ods", ".orc", ".json", ".jsonl"}, extension)) {
    throw UsageError(file_label(file) + " would hold plain CSV\nHINT:  If that is meant, pass --format csv.");
  }
  return "csv";
}

}  // namespace

void settle_output(OutputOptions& output) {
  if (output.format.empty()) {
    const bool is_json_file = output.json && lower_case(output.file).find(".json") != std::string::npos;
    output.format = is_json_file ? "csv" : format_by_name(output.file);
  }
  output.hive = output.format == "hive";
  if (output.json && (output.hive || output.spreadsheet)) throw UsageError("--json excludes --hive and --spreadsheet");
  if (output.spreadsheet && output.format != "csv")
    throw UsageError("--spreadsheet excludes --" + std::string(output.hive ? "hive" : "format parquet"));
  if (output.format == "parquet" && output.file.empty()) throw UsageError("--format parquet needs --output");
}

OutputFile::OutputFile(const std::string& path) : label_(file_label(path)) {
  if (path.empty() || path == "-") return;
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && is_standard_output(old)) return;
  // A link stays, and leads to the new file.
  std::error_code unresolved;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
  if (unresolved) target_ = std::filesystem::absolute(path);
  if (exists && access(path.c_str(), W_OK) != 0) refuse();
  const int file = exists && !S_ISREG(old.st_mode) ? open(path.c_str(), O_WRONLY | O_CLOEXEC) : open_unnamed();
  if (file < 0) refuse();
  if (exists && S_ISREG(old.st_mode)) fchmod(file, old.st_mode & ACCESSPERMS);
  standard_output_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  const bool redirected = standard_output_ >= 0 && dup2(file, STDOUT_FILENO) >= 0;
  close(file);
  if (!redirected) refuse();
}

int OutputFile::open_unnamed() {
  // Hidden, so that no reader of the folder takes it for data.
  draft_ = target_.parent_path() / (".zipper-" + std::to_string(std::random_device()()));
#ifdef O_TMPFILE
  const int unnamed = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kReadAndWrite);
  if (unnamed >= 0) return unnamed;
#endif
  // Some file systems, such as NFS, have no files without a name.
  const int named = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kReadAndWrite);
  has_name_ = named >= 0;
  return named;
}

void OutputFile::finish() {
  if (!redirects()) return;
  if (!std::cout.flush()) refuse();
  if (!draft_.empty()) {
    if (fsync(STDOUT_FILENO) != 0) refuse();
    has_name_ = has_name_ || linkat(AT_FDCWD, "/proc/self/fd/1", AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    if (!has_name_ || std::rename(draft_.c_str(), target_.c_str()) != 0) refuse();
    has_name_ = false;
  }
  release();
}

void OutputFile::release() {
  if (std::exchange(has_name_, false)) unlink(draft_.c_str());
  if (!redirects()) return;
  // What is still in the buffer belongs to the file.
  static_cast<void>(std::fflush(stdout));
  dup2(standard_output_, STDOUT_FILENO);
  close(std::exchange(standard_output_, -1));
  std::clearerr(stdout);
  std::cout.clear();
}

void OutputFile::refuse() {
  const std::string reason = std::generic_category().message(errno);
  release();
  throw Refusal("cannot write " + label_ + ": " + reason, sqlstate::kInputOutput);
}

}  // namespace zipper::cli
