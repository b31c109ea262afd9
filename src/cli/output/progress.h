#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace zipper::cli {

// A bar on standard error, if that is a terminal. It is gone again once this object is.
class Progress {
 public:
  // A total of 0 bytes is unknown, as a pipe's is.
  Progress(std::string label, std::size_t total_bytes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void reading(std::size_t bytes, std::size_t rows);
  void merging(std::size_t rows) const;

 private:
  void draw(std::size_t filled, const std::string& state) const;

  bool visible_;
  std::string label_;
  std::size_t total_bytes_;
  std::size_t bytes_ = 0;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace zipper::cli
