#pragma once

#include <cstddef>
#include <string>

namespace zipper::cli {

inline constexpr std::size_t kMaxRowMebibytes = 64;
inline constexpr std::size_t kMaxRowBytes = kMaxRowMebibytes << 20U;
// A spreadsheet's width.
inline constexpr std::size_t kMaxFields = 16384;
inline constexpr std::size_t kMaxTableColumns = 1600;
inline constexpr std::size_t kMaxNesting = 100;
inline constexpr std::size_t kMaxJsonValues = 1'000'000;

inline constexpr std::size_t kMaxArchiveFiles = 20'000;
// An archive or a workbook may unpack to this size, or else to so many times its own.
inline constexpr std::size_t kFreelyUnpackedMebibytes = 128;
inline constexpr std::size_t kMaxArchiveRatio = 1000;
inline constexpr std::size_t kMaxWorkbookRatio = 200;
inline constexpr std::size_t kMaxSheets = 1000;
inline constexpr std::size_t kMaxSheetRows = 1U << 20U;
inline constexpr std::size_t kMaxCellMebibytes = 1;
inline constexpr std::size_t kMaxSheetRowMebibytes = 16;

inline std::string too_many_files() {
  return "it has more than the limit of " + std::to_string(kMaxArchiveFiles) + " files and folders";
}

inline std::string row_too_long() {
  return "the row is longer than the limit of " + std::to_string(kMaxRowMebibytes) + " MiB";
}

inline std::string nested_too_deep() {
  return "values are nested deeper than the limit of " + std::to_string(kMaxNesting) + " levels";
}

}  // namespace zipper::cli
