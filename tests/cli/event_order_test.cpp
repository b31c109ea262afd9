// Whatever the clocks say, and however a log is shuffled, repeated and cut, the current rows are the source's.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>

#include "cli_test.h"

namespace zipper::test {
namespace {

constexpr std::int64_t kNoon = 1592740800;  // 2020-06-21
const std::string kUnavailable = "__debezium_unavailable_value";

std::string event(const std::string& op, const std::string& row, int position, std::int64_t seconds,
                  const std::string& mark = "false") {
  const std::string image = op == "t" ? "" : (op == "d" ? R"("before": {)" : R"("after": {)") + row + "}, ";
  return R"({"op": ")" + op + R"(", )" + image + R"("source": {"snapshot": ")" + mark + R"(", "lsn": )" +
         (position < 0 ? "null" : std::to_string(position)) + R"(, "ts_ms": )" +
         std::to_string((kNoon + seconds) * 1000) + "}}\n";
}

std::string row(int key, const std::string& v, const std::string& big = "-") {
  return R"("k": )" + std::to_string(key) + R"(, "v": ")" + v + R"(", "big": ")" + big + '"';
}

std::string key_of(int key) { return R"("k": )" + std::to_string(key); }

// A source table and its log.
class Source {
 public:
  explicit Source(unsigned seed) : dice_(seed) {
    for (int count = 0; count < 30; ++count) change();
  }

  [[nodiscard]] std::string current() const {
    std::string text;
    for (const auto& [key, values] : rows_)
      text += std::to_string(key) + "|" + values.first + "|" + values.second + "\n";
    return text;
  }

  std::vector<std::string> loads() {
    std::vector<std::string> events = log_;
    for (int count = below(8); count > 0; --count) events.push_back(log_[below(static_cast<int>(log_.size()))]);
    if (below(4) > 0) std::ranges::shuffle(events, dice_);
    std::vector<std::string> cut(1);
    for (const std::string& each : events) {
      if (!cut.back().empty() && below(10) == 0) cut.emplace_back();
      cut.back() += each;
    }
    return cut;
  }

 private:
  int below(int limit) { return static_cast<int>(dice_() % limit); }

  void change() {
    position_ += 10;
    clock_ += below(5) == 0 ? below(200'000) - 100'000 : below(20) - 5;
    const std::string fresh = "v" + std::to_string(position_);
    const int choice = rows_.empty() ? 0 : below(20);
    const auto found = std::next(rows_.begin(), rows_.empty() ? 0 : below(static_cast<int>(rows_.size())));
    if (const int key = below(5); choice < 7) {
      log_.push_back(event(rows_.contains(key) ? "u" : "c", row(key, fresh, fresh), position_, clock_));
      rows_[key] = {fresh, fresh};
    } else if (choice < 12) {
      found->second.first = below(2) == 0 ? fresh : "same";
      log_.push_back(event("u", row(found->first, found->second.first, kUnavailable), position_, clock_));
    } else if (choice < 17) {
      log_.push_back(event("d", key_of(found->first), position_, clock_));
      if (choice >= 15) {
        const int heir = rows_.contains(key) ? position_ : key;
        log_.push_back(event("c", row(heir, found->second.first, kUnavailable), position_, clock_));
        rows_[heir] = found->second;
      }
      rows_.erase(found);
    } else if (choice < 18) {
      log_.push_back(event("t", "", position_, clock_));
      rows_.clear();
    } else {
      for (const auto& [each, values] : rows_) {
        const char* mark = each == rows_.rbegin()->first ? "last" : each == rows_.begin()->first ? "first" : "true";
        log_.push_back(event("r", row(each, values.first, values.second), position_, ++clock_, mark));
      }
    }
  }

  std::mt19937 dice_;
  std::map<int, std::pair<std::string, std::string>> rows_;
  std::vector<std::string> log_;
  int position_ = 100;
  std::int64_t clock_ = 0;
};

class EventOrder : public CliTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    make_table();
  }

  void make_table() {
    track("k int, v text, big text, lsn numeric",
          std::string(", sequence => 'lsn', time_zone => 'UTC', grain => '") + GetParam() + "'");
  }

  // Gives the current rows.
  std::string feed(const std::vector<std::string>& loads, const std::string& flags = "") {
    std::string files;
    for (const std::string& events : loads) {
      const std::string name = "part" + std::string(&events - loads.data(), 'x') + ".debezium";
      write(name, events);
      files += " " + name;
    }
    ok("zipper load t" + files + " " + flags);
    return sql("SELECT k, v, big FROM t WHERE zipper_asof(t, now()) ORDER BY k; SELECT problem FROM zipper_check('t')");
  }

  // In one load, and in one for each event, forwards and backwards.
  void expect_current(std::vector<std::string> events, const std::string& expected) {
    std::string all;
    for (const std::string& each : events) all += each;
    for (int way = 0; way < 3; ++way) {
      if (way == 2) std::ranges::reverse(events);
      EXPECT_EQ(feed(way == 0 ? std::vector{all} : events), expected) << "way " << way;
      sql("DROP TABLE t");
      make_table();
    }
  }
};

TEST_P(EventOrder, TheCurrentRowsAreTheSources) {
  const char* given = std::getenv("ZIPPER_TEST_SEED");
  const unsigned first = given != nullptr ? std::stoul(given) : 1;
  for (unsigned seed = first; seed < first + 25; ++seed) {
    Source source(seed);
    const std::vector<std::string> loads = source.loads();
    std::string trace;
    for (const std::string& events : loads) trace += events + "\n";
    ASSERT_EQ(feed(loads), source.current()) << "seed " << seed << "\n" << trace;
    sql("DROP TABLE t");
    make_table();
  }
}

TEST_P(EventOrder, ASnapshotsRowMustBeLaterByBothPositionAndClock) {
  expect_current({event("r", row(1, "read"), 200, 0), event("u", row(1, "committed later"), 190, 5),
                  event("r", row(2, "read"), 200, 600), event("u", row(2, "logged later"), 210, 60),
                  event("u", row(3, "old"), 100, -5), event("r", row(3, "read"), 200, 0),
                  event("u", row(4, "old"), 300, 1), event("r", row(4, "without a position"), -1, 2)},
                 "1|committed later|-\n2|logged later|-\n3|read|-\n4|without a position|-\n");
}

TEST_P(EventOrder, AWholeSnapshotClosesTheKeysThatItLacks) {
  const std::string old =
      event("c", row(1, "a"), 10, 0) + event("c", row(2, "b"), 20, 1) + event("c", row(4, "d"), 30, 2);
  const std::string first = event("r", row(1, "a"), 90, 100, "first");
  const std::string last = event("r", row(3, "c"), 90, 102, "last");
  expect_current({old, first, event("r", row(4, "d"), 90, 101, "true"), last}, "1|a|-\n3|c|-\n4|d|-\n");
  EXPECT_EQ(feed({old, last}), "1|a|-\n2|b|-\n3|c|-\n4|d|-\n");
  // The row in between leaves no gap.
  feed({first, event("r", row(4, "d"), 90, 101, "true")});
  EXPECT_EQ(sql("SELECT count(*) FROM t WHERE k = 4"), "1\n");
}

TEST_P(EventOrder, ARepeatNeverWinsOverAnotherEventOfItsPosition) {
  const std::string placed = event("c", row(1, "placed"), 10, 0);
  const std::string paid = event("u", row(1, "paid"), 10, 0);
  EXPECT_EQ(feed({placed + paid + placed}), "1|paid|-\n");
  EXPECT_EQ(feed({placed}), "1|paid|-\n");
  EXPECT_EQ(feed({event("u", row(1, "sent"), 10, 0), paid}), "1|sent|-\n");
}

TEST_P(EventOrder, KeysThatSwapTakeTheirUnavailableValuesAlong) {
  std::string swap;
  int position = 30;
  for (const auto& [from, to] : {std::pair{1, 9}, {2, 1}, {9, 2}}) {
    position += 10;
    swap += event("d", key_of(from), position, 5) + event("c", row(to, "x", kUnavailable), position, 5);
  }
  EXPECT_EQ(feed({event("c", row(1, "x", "one"), 10, 0) + event("c", row(2, "x", "two"), 20, 0), swap}),
            "1|x|two\n2|x|one\n");
}

TEST_P(EventOrder, AnUndoneTruncationAndADryRunCloseNothingLater) {
  feed({event("t", "", 50, 100)}, "--dry-run");
  EXPECT_EQ(feed({event("c", row(1, "a"), 10, 0)}), "1|a|-\n");
  EXPECT_EQ(feed({event("t", "", 50, 100)}), "");
  sql("SELECT zipper_undo('t', max(load_id)) FROM zipper_loads('t')");
  EXPECT_EQ(feed({event("c", row(2, "b"), 20, 1)}), "1|a|-\n2|b|-\n");
}

TEST_P(EventOrder, AValueThatComesLastStillReachesTheNewKey) {
  EXPECT_EQ(feed({event("c", row(2, "b", kUnavailable), 30, 2), event("u", row(1, "b", kUnavailable), 20, 1),
                  event("d", key_of(1), 30, 2), event("c", row(1, "a", "large"), 10, 0)}),
            "2|b|large\n");
}

TEST_P(EventOrder, AValueThatNoVersionShowsStillReachesTheNewKey) {
  expect_current({event("c", row(1, "a", "old"), 10, -90'000), event("u", row(1, "a", "new"), 20, 0),
                  event("d", key_of(1), 30, 0), event("c", row(2, "a", kUnavailable), 30, 0)},
                 "2|a|new\n");
}

TEST_P(EventOrder, AValueThatComesLastReplacesAnOlderOneThatTheNewKeyTook) {
  EXPECT_EQ(feed({event("c", row(1, "a", "old"), 10, 0) + event("u", row(1, "c", kUnavailable), 30, 2),
                  event("d", key_of(1), 40, 3) + event("c", row(2, "c", kUnavailable), 40, 3),
                  event("u", row(1, "b", "new"), 20, 1)}),
            "2|c|new\n");
}

TEST_P(EventOrder, TheOldKeysDeletionMayComeLastAndAlone) {
  expect_current({event("c", row(1, "a", "large"), 10, 0), event("c", row(2, "b", kUnavailable), 30, 2),
                  event("u", row(2, "c", kUnavailable), 40, 90'000), event("d", key_of(1), 30, 2)},
                 "2|c|large\n");
}

TEST_P(EventOrder, AKeyThatIsTakenAgainStillPassesOnItsFormerRow) {
  EXPECT_EQ(feed({event("c", row(1, "a", "first"), 10, 200'000) + event("c", row(1, "b", "second"), 50, 0),
                  event("d", key_of(1), 30, 0), event("c", row(2, "a", kUnavailable), 30, 0)}),
            "1|b|second\n2|a|first\n");
}

TEST_P(EventOrder, ASnapshotsLateRowReopensItsKeyBehindAChangeWithALaterClock) {
  EXPECT_EQ(feed({event("c", row(1, "b"), 20, 0),
                  event("r", row(2, "x"), 90, 10, "first") + event("r", row(3, "x"), 90, 12, "last"),
                  event("u", row(1, "a"), 10, 500) + event("r", row(1, "b"), 90, 11, "true")}),
            "1|b|-\n2|x|-\n3|x|-\n");
}

TEST_P(EventOrder, ACreationThatOutranksASnapshotsRowStillInherits) {
  EXPECT_EQ(feed({event("c", row(1, "a", "old"), 10, 1) + event("r", row(2, "b", "new"), 40, 3, "true"),
                  event("d", key_of(1), 30, 3) + event("c", row(2, "b", kUnavailable), 30, 3),
                  event("u", row(1, "b", "new"), 20, 2)}),
            "2|b|new\n");
}

TEST_P(EventOrder, AChangeThatOutranksASnapshotsRowLendsInItsOwnPlace) {
  EXPECT_EQ(feed({event("u", row(1, "c", kUnavailable), 100, 0),
                  event("r", row(1, "b", "new"), 90, 0, "true") + event("c", row(1, "a", "old"), 30, 50),
                  event("u", row(1, "b", "new"), 60, 0)}),
            "1|c|new\n");
}

TEST_P(EventOrder, ACreationFollowsATruncationThatBeatTwoSnapshots) {
  EXPECT_EQ(feed({event("r", row(1, "a", "large"), 30, 50, "true"), event("r", row(1, "a", "large"), 40, -50, "true"),
                  event("t", "", 10, 0), event("c", row(1, "a", "large"), 20, 10)}),
            "1|a|large\n");
}

TEST_P(EventOrder, ABusyKeysLogCanBeSentAgain) {
  std::string first;
  std::string all;
  for (int position = 1; position <= 3000; ++position) {
    all += event("u", row(1, std::to_string(position)), position, position);
    if (position == 2000) first = all;
  }
  EXPECT_EQ(feed({first, all, first}), "1|3000|-\n");
  EXPECT_EQ(sql("SELECT count(*) FROM t"), std::string(GetParam()) == "date" ? "1\n" : "3000\n");
}

TEST_P(EventOrder, ATruncationNeedsTheRightToDeleteEvenIfItClosesNothingYet) {
  sql("GRANT SELECT, INSERT, UPDATE ON t TO pg_monitor");
  write("events.debezium", event("t", "", 50, 100));
  expect_failure(1, "PGOPTIONS='-c role=pg_monitor' zipper load t events.debezium", {"permission denied for table t"});
  EXPECT_EQ(feed({event("c", row(1, "a"), 10, 0)}), "1|a|-\n");
}

TEST_P(EventOrder, AnEraseAndAPruneLeaveNoRecordOfTheEvents) {
  feed({event("c", row(77001, "a"), 10, 0) + event("c", row(77002, "a"), 20, 0) +
        event("d", key_of(77002), 30, 90'000)});
  sql(R"(SELECT zipper_erase('t', '{"k": 77001}'); SELECT zipper_prune('t', '2020-07-01'))");
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_internal.record_store WHERE kind = 'v'"), "0\n");
}

INSTANTIATE_TEST_SUITE_P(Grains, EventOrder, testing::Values("date", "timestamptz"),
                         [](const testing::TestParamInfo<const char*>& info) { return info.param; });

}  // namespace
}  // namespace zipper::test
