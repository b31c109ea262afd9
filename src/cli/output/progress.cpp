#include "cli/output/progress.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "cli/text.h"

namespace zipper::cli {
namespace {

// Together they fit 80 columns: a line that wraps cannot be redrawn.
constexpr std::size_t kBarWidth = 24;
constexpr std::size_t kLabelWidth = 28;
constexpr std::chrono::milliseconds kRedrawAfter{100};
constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string label, std::size_t total_bytes)
    : visible_(isatty(STDERR_FILENO) != 0), label_(std::move(label)), total_bytes_(total_bytes) {}

Progress::~Progress() {
  if (visible_) std::cerr << kClearLine;
}

void Progress::reading(std::size_t bytes, std::size_t rows) {
  if (!visible_ || std::exchange(bytes_, bytes) == bytes) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawAfter;
  draw(total_bytes_ == 0 ? 0 : std::min(kBarWidth, bytes * kBarWidth / total_bytes_), counted(rows, "row"));
}

void Progress::merging(std::size_t rows) const {
  if (visible_) draw(kBarWidth, "merging " + counted(rows, "row"));
}

void Progress::draw(std::size_t filled, const std::string& state) const {
  std::cerr << kClearLine + std::string(clipped(label_, kLabelWidth)) + " [" + std::string(filled, '#') +
                   std::string(kBarWidth - filled, '.') + "] " + state;
}

}  // namespace zipper::cli
