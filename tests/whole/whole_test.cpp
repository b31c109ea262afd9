#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

#include "life.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

// Some more follow while a kind of step has not happened.
constexpr unsigned kLives = 6;
constexpr unsigned kMostLives = 24;
constexpr std::size_t kMostFailures = 100;

// The first difference, or "".
std::string live(unsigned seed, Tally& tally) {
  Life life(seed, tally);
  std::string difference;
  try {
    life.live();
  } catch (const std::exception& error) {
    difference = error.what();
    std::ofstream(cat(seed, ".sql")) << life.databases().script();
    std::cout << life.databases().script() << "\n" << difference << "\nSeed " << seed << " failed." << std::endl;
  }
  life.databases().drop();
  return difference;
}

TEST(Whole, RandomLivesMatchTheModel) {
  const char* seconds = std::getenv("ZIPPER_TEST_SECONDS");
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds == nullptr ? 0 : std::stoi(seconds));
  Tally tally;
  Lines failed;
  unsigned seed = first_seed(0);
  const auto is_done = [&] {
    const bool has_all =
        std::ranges::all_of(Life::expected_events(), [&](const auto& each) { return tally[each] > 0; });
    return seed >= first_seed(has_all || !failed.empty() ? kLives : kMostLives) &&
           std::chrono::steady_clock::now() >= end;
  };
  while (failed.size() < kMostFailures && !is_done()) {
    if (!live(seed, tally).empty()) failed.push_back(cat(seed));
    ++seed;
  }
  ASSERT_TRUE(failed.empty()) << "These seeds failed: " << join(failed)
                              << ". ZIPPER_TEST_SEED plays one again, and so does "
                              << "scripts/with-server psql -f build/whole/SEED.sql";
  std::cout << "Seeds " << first_seed(0) << " to " << seed - 1 << ":\n";
  for (const auto& [event, count] : tally) std::cout << "  " << count << " " << event << "\n";
  for (const std::string& event : Life::expected_events()) EXPECT_GT(tally[event], 0) << event << " never happened";
}

}  // namespace
}  // namespace zipper::test
