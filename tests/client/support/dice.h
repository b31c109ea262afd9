#pragma once

#include <cstddef>
#include <random>
#include <utility>
#include <vector>

namespace zipper::test {

// The standard distributions differ between libraries, and a seed must name the same case everywhere.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(int limit) { return static_cast<int>(engine_() % static_cast<unsigned>(limit)); }
  bool one_in(int chances) { return below(chances) == 0; }

  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items[engine_() % items.size()];
  }

  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t size = items.size(); size > 1; --size) std::swap(items[size - 1], items[engine_() % size]);
  }

 private:
  std::mt19937 engine_;
};

}  // namespace zipper::test
