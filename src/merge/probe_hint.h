// Guesses where among the hash table's entries the next source row's lies.
//
// An extract mostly comes in the order that it had before, and updates move a row only within its page. Looking round
// the last match spares two cache misses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace zipper {

class ProbeHint {
 public:
  // How far from the expected entry a match is looked for.
  static constexpr std::size_t kNearby = 96;

  std::size_t expected() const { return expected_; }
  // Whether looking there is worth it.
  bool is_followed() const { return patience_ > 0; }
  // Whether the rows after this entry's are likely to be asked for next.
  bool leads_to(std::size_t entry) const { return patience_ == kPatience && are_near(entry, expected_); }
  // Whether the source is in no order.
  bool is_lost() const { return disorder_ >= kDisorder; }

  void found_nearby(std::size_t entry) {
    jump_to(entry + 1);
    disorder_ = std::max<std::int64_t>(disorder_ - 1, 0);
  }
  // One row that has moved to another page says nothing about where the next one is, but two close together do.
  void found_by_hash(std::size_t entry) {
    const bool starts_run = are_near(entry, last_miss_);
    last_miss_ = entry;
    ++disorder_;
    if (starts_run) expected_ = entry + 1;
    if (is_followed()) {
      --patience_;
    } else if (starts_run) {
      patience_ = kPatience;
    }
  }
  void jump_to(std::size_t entry) {
    expected_ = entry;
    patience_ = kPatience;
  }
  void restart() { expected_ = 0; }
  void give_up() { disorder_ = kDisorder; }

 private:
  // How many misses in a row end the looking.
  static constexpr int kPatience = 4;
  // By how many the misses must outnumber the hits for the source to count as unordered.
  static constexpr std::int64_t kDisorder = 1000;

  static bool are_near(std::size_t left, std::size_t right) { return left + kNearby > right && left < right + kNearby; }

  std::size_t expected_ = 0;
  std::size_t last_miss_ = 0;
  int patience_ = 0;
  std::int64_t disorder_ = 0;
};

}  // namespace zipper
