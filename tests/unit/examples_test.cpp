// Two whole tables: a daily zipper and a change log.
#include <gtest/gtest.h>

#include <chrono>
#include <map>

#include "support/stored_key.h"

namespace zipper::core::test {
namespace {

using Table = std::map<std::string, StoredKey>;
using ByKey = std::map<std::string, std::string>;

// Returns what the rows did.
ByKey merge(Table& table, const ByKey& rows) {
  ByKey outcomes;
  for (const auto& [key, observations] : rows) outcomes[key] = table[key].load(observations).outcomes();
  return outcomes;
}

ByKey histories(const Table& table) {
  ByKey result;
  for (const auto& [key, stored] : table) {
    if (!stored.history().empty()) result[key] = stored.history();
  }
  return result;
}

// Users' mobile numbers on 20 and 21 June.
TEST(Example, DailyZipper) {
  Table users;
  merge(users,
        {{"001", "13551111111 20"}, {"002", "13561111111 20"}, {"003", "13571111111 20"}, {"004", "13581111111 20"}});
  const ByKey first_day = histories(users);

  EXPECT_EQ(merge(users, {{"002", "13562222222 21"}, {"004", "13582222222 21"}, {"005", "13552222222 21"}}),
            (ByKey{{"002", "updated 21"}, {"004", "updated 21"}, {"005", "inserted 21"}}));
  EXPECT_EQ(histories(users), (ByKey{{"001", "13551111111 20-"},
                                     {"002", "13561111111 20-20, 13562222222 21-"},
                                     {"003", "13571111111 20-"},
                                     {"004", "13581111111 20-20, 13582222222 21-"},
                                     {"005", "13552222222 21-"}}));

  std::size_t edits = 0;
  for (auto& [key, user] : users) edits += user.roll_back_to(20).edits();
  EXPECT_EQ(histories(users), first_day);
  EXPECT_EQ(edits, 3U + 2U);  // removed and reopened
}

int day_number(int year, unsigned month, unsigned day) {
  return static_cast<int>(std::chrono::sys_days(std::chrono::year(year) / month / day).time_since_epoch().count());
}

std::string from(const std::string& value, int start) { return value + " " + std::to_string(start); }
std::string current(const std::string& value, int start) { return from(value, start) + "-"; }
std::string closed(const std::string& value, int start, int end) {
  return current(value, start) + std::to_string(end - 1) + ", ";
}

// Employers and cities, with each row loaded by itself, forwards and backwards.
TEST(Example, ChangeLog) {
  const int long_ago = day_number(2011, 1, 1);
  const int january = day_number(2014, 1, 1);
  const int february = day_number(2014, 2, 18);
  const int june = day_number(2014, 6, 1);
  const int june_9th = day_number(2014, 6, 9);
  const int july = day_number(2014, 7, 1);
  const std::vector<ByKey> log{{{"Victor", from("CyberTron Chicago", february)}},
                               {{"Natalie", from("CyberTron NewYork", january)}},
                               {{"Nathan", from("CyberTron NewYork", january)}},
                               {{"Sam", from("Acme Boston", long_ago)}},
                               {{"Sam", from("Acme Atlanta", june)}},
                               {{"Victor", from("Acme Chicago", june_9th)}},
                               {{"Natalie", from("Acme NewYork", june)}},
                               {{"Nathan", from("Acme NewYork", june)}},
                               {{"Hammond", from("Acme NewYork", july)}}};
  const ByKey expected{{"Victor", closed("CyberTron Chicago", february, june_9th) + current("Acme Chicago", june_9th)},
                       {"Natalie", closed("CyberTron NewYork", january, june) + current("Acme NewYork", june)},
                       {"Nathan", closed("CyberTron NewYork", january, june) + current("Acme NewYork", june)},
                       {"Sam", closed("Acme Boston", long_ago, june) + current("Acme Atlanta", june)},
                       {"Hammond", current("Acme NewYork", july)}};

  Table forwards;
  Table backwards;
  for (std::size_t row = 0; row < log.size(); ++row) {
    merge(forwards, log[row]);
    merge(backwards, log[log.size() - 1 - row]);
  }
  EXPECT_EQ(histories(forwards), expected);
  EXPECT_EQ(histories(backwards), expected);
}

}  // namespace
}  // namespace zipper::core::test
