#pragma once

#include <memory>
#include <string>

#include "cli/formats/reader.h"
#include "cli/input/part.h"

namespace zipper::cli {

enum class Format {
  kCsv,
  kHive,
  kText,
  kXlsx,
  kOds,
  kJson,
  kJsonLines,
  kDebezium,
  kMaxwell,
  kCanal,
  kDeltaChanges,
  kParquet,
  kOrc
};

// As --format takes them.
[[nodiscard]] Names format_names();

// Those that this installation reads.
[[nodiscard]] Names available_formats();

// --format, or else that of the file's extension.
[[nodiscard]] Format format_of(const std::string& path, const InputOptions& options);

[[nodiscard]] bool holds_events(const std::string& path, const InputOptions& options);

// `expected` must outlive the reader.
[[nodiscard]] std::unique_ptr<Reader> open_reader(const Part& part, const Expected& expected);

}  // namespace zipper::cli
