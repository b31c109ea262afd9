// Extracts, snapshots and dated changes give the history of the naive model, in any order and with repeats.

#include "support/extracts_model.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

using Kind = KeyNews::Kind;

constexpr int kKeys = 10;

std::string day(int number) { return cat("(date '2019-12-31' + ", number, ")"); }

// The same loads, each with other rows for each key.
struct Scenarios {
  Scenarios(Dice& dice, std::vector<KeyNews> given) : loads(std::move(given)) {
    for (int key = 0; key < kKeys; ++key) keys.push_back(ExtractsModel::invent_rows(dice, loads));
  }

  std::vector<KeyNews> loads;
  std::vector<std::vector<KeyNews>> keys;
};

class Extracts : public ServerTest {
 protected:
  void SetUp() override {
    ServerTest::SetUp();
    db.run("SET client_min_messages = error; CREATE TABLE s (k int, v int, w int, seen int, dt date, gone boolean)");
  }

  void make_table(const std::string& options, const std::string& partitioning = "") {
    db.run(cat("DROP TABLE IF EXISTS t; CREATE TABLE t (k int, v int, w int, seen int) ", partitioning));
    for (int part = 0; !partitioning.empty() && part < 2; ++part)
      db.run(cat("CREATE TABLE t", part, " PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER ", part, ")"));
    db.run(cat("SELECT zipper_track('t', 'k', bounds => '[)', ", options, ")"));
  }

  // `seen` is the load's day. With `has_gaps`, w is the day too in some rows, and the others leave it out.
  std::string load(const Scenarios& scenarios, std::size_t index, bool by_insert = false, bool has_gaps = false) {
    const KeyNews& kind = scenarios.loads[index];
    Lines rows;
    for (int key = 0; key < kKeys; ++key) {
      const KeyNews& news = scenarios.keys[key][index];
      const std::string w = has_gaps && (key + news.day) % 3 == 0 ? cat(news.day) : "NULL";
      if (!news.has_row) continue;
      rows.push_back(cat("(", key, ", ", news.value, ", ", w, ", ", news.day + (news.is_extract() ? 0 : lead_), ", ",
                         day(news.is_extract() ? news.date : news.day), ", ",
                         news.value == KeyNews::kGone ? "true" : "false", ")"));
    }
    db.run(cat("DELETE FROM s", rows.empty() ? "" : cat("; INSERT INTO s VALUES ", join(rows))));
    if (by_insert && kind.kind == Kind::kChange) {
      db.run(
          "WITH moved AS (DELETE FROM s WHERE NOT gone RETURNING *) "
          "INSERT INTO t (k, v, w, seen, start_date) SELECT k, v, w, seen, dt FROM moved");
    }
    const char* time = std::array{"missing_at", "extracted_at", "mode => 'snapshot', at", "at"}.at(
        static_cast<std::size_t>(kind.kind));
    return db.text(
        cat("SELECT load_id FROM zipper_merge('t', 's', date_column => 'dt', deleted_column => 'gone', force => true, ",
            has_gaps && !kind.is_extract() ? "ignore_nulls => true, " : "", time, " => ", day(kind.day), ")"));
  }

  // In the words of ExtractsModel::history().
  Lines histories() {
    return db.rows(
        cat("SELECT coalesce((SELECT string_agg(concat(v, ' from ', start_date::date - ", day(0),
            ", CASE WHEN end_date < '9000-01-01' AND NOT EXISTS (SELECT FROM t n WHERE (n.k, n.start_date) = "
            "(t.k, t.end_date)) THEN ', gone from ' || end_date::date - ",
            day(0), " END), ', ' ORDER BY start_date) FROM t WHERE k = key), '') FROM generate_series(0, ", kKeys - 1,
            ") key ORDER BY key"));
  }

  Lines versions() {
    return db.rows(
        cat("SELECT (SELECT string_agg(t::text, ' ' ORDER BY start_date) FROM t WHERE k = key) "
            "FROM generate_series(0, ",
            kKeys - 1, ") key ORDER BY key"));
  }

  void expect_model(const Scenarios& scenarios) {
    const Lines stored = histories();
    for (int key = 0; key < kKeys; ++key)
      ASSERT_EQ(stored[key], ExtractsModel(scenarios.keys[key]).history()) << "key " << key << "\n"
                                                                           << spell(scenarios.keys[key]);
    ASSERT_EQ(db.text("SELECT count(*) FROM zipper_check('t')"), "0");
  }

  static std::vector<std::size_t> arrivals(Dice& dice, const Scenarios& scenarios) {
    std::vector<std::size_t> order;
    for (std::size_t index = 0; index < scenarios.loads.size(); ++index) order.push_back(index);
    if (!order.empty()) order.push_back(dice.pick(order));
    dice.shuffle(order);
    return order;
  }

  // What `seen` is ahead in all but extracts. As a rank, it keeps their rows from outranking those of the same date.
  int lead_ = ExtractsModel::kDays;
};

TEST_F(Extracts, GiveTheModelsHistoryInAnyOrder) {
  const std::vector<std::string> options{"ignore => 'seen'", "ignore => 'seen', journal => false", "sequence => 'seen'",
                                         "overwrite => 'seen', audit => true",
                                         "ignore => 'seen', grain => 'timestamp'"};
  for (unsigned seed = first_seed(1); seed < first_seed(1) + 2000 / kKeys && !HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    const Scenarios scenarios(dice, ExtractsModel::invent_loads(dice, dice.one_in(4)));
    make_table(options[seed % options.size()], dice.one_in(6) ? "PARTITION BY HASH (k)" : "");
    for (const std::size_t index : arrivals(dice, scenarios)) load(scenarios, index, dice.one_in(2));
    expect_model(scenarios);
  }
}

TEST_F(Extracts, LeaveNoTraceOfWhatIsUndone) {
  for (unsigned seed = first_seed(1); seed < first_seed(1) + 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    const Scenarios scenarios(dice, ExtractsModel::invent_loads(dice, false));
    const Scenarios wrong(dice, ExtractsModel::invent_loads(dice, false));
    make_table(seed % 3 == 0 ? "sequence => 'seen'" : "ignore => 'seen'");
    Lines mistakes;
    const auto last_load = [&] { return db.text("SELECT max(load_id) FROM zipper_loads('t')"); };
    const auto undo = [&](const std::string& id) {
      db.run(cat("SELECT zipper_undo('t', ", id, ")"));
      return last_load();
    };
    const auto undo_mistakes = [&] {
      dice.shuffle(mistakes);
      for (const std::string& id : std::exchange(mistakes, {})) undo(id);
    };
    for (const std::size_t index : arrivals(dice, scenarios)) {
      const std::string id = load(scenarios, index);
      if (dice.one_in(6)) undo(undo(id));
      if (dice.one_in(3) && !wrong.loads.empty())
        mistakes.push_back(load(wrong, dice.below(static_cast<int>(wrong.loads.size()))));
      if (dice.one_in(4)) {
        const std::string at = day(dice.below(ExtractsModel::kDays));
        db.run(dice.one_in(2) ? cat("SELECT zipper_retract('t', ", at, ")")
                              : cat("SELECT zipper_rollback('t', ", at, ", force => true)"));
        mistakes.push_back(last_load());
      }
      if (dice.one_in(3)) undo_mistakes();
    }
    undo_mistakes();
    expect_model(scenarios);
  }
}

TEST_F(Extracts, GiveOneHistoryOfKeptAndIgnoredValues) {
  for (unsigned seed = first_seed(1); seed < first_seed(1) + 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    std::vector<KeyNews> loads = ExtractsModel::invent_loads(dice, false);
    const auto same_day = [](const KeyNews& one, const KeyNews& other) { return one.day == other.day; };
    loads.erase(std::unique(loads.begin(), loads.end(), same_day), loads.end());
    const Scenarios scenarios(dice, loads);
    make_table("ignore => 'seen'");
    for (std::size_t index = 0; index < loads.size(); ++index) load(scenarios, index, false, seed % 2 == 0);
    const Lines in_order = versions();
    make_table("ignore => 'seen'");
    for (const std::size_t index : arrivals(dice, scenarios)) load(scenarios, index, false, seed % 2 == 0);
    const Lines shuffled = versions();
    for (int key = 0; key < kKeys; ++key) ASSERT_EQ(shuffled[key], in_order[key]) << spell(scenarios.keys[key]);
  }
}

TEST_F(Extracts, OutrankTheChangesOfTheirRowsDatesInAnyOrder) {
  lead_ = 0;
  for (unsigned seed = first_seed(1); seed < first_seed(1) + 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    std::vector<KeyNews> loads = ExtractsModel::invent_loads(dice, false);
    std::erase_if(loads, [](const KeyNews& news) { return news.kind == Kind::kSnapshot; });
    const Scenarios scenarios(dice, loads);
    make_table("sequence => 'seen'");
    for (std::size_t index = 0; index < loads.size(); ++index) load(scenarios, index);
    const Lines in_order = histories();
    make_table("sequence => 'seen'");
    for (const std::size_t index : arrivals(dice, scenarios)) load(scenarios, index);
    const Lines shuffled = histories();
    for (int key = 0; key < kKeys; ++key) ASSERT_EQ(shuffled[key], in_order[key]) << spell(scenarios.keys[key]);
  }
}

class ExtractsAndPartialRows : public Extracts {
 protected:
  void SetUp() override {
    Extracts::SetUp();
    make_table("journal => true");
  }

  void merge(const std::string& values, int date, const std::string& options = "ignore_nulls => true") {
    db.run(cat("DELETE FROM s; INSERT INTO s (k, v, w, dt) VALUES (0, ", values, ", ", day(date), ")"));
    db.run(cat("SELECT zipper_merge('t', 's', date_column => 'dt', deleted_column => 'gone', ", options, ")"));
  }
  std::string values_of_w() { return db.text("SELECT string_agg(w::text, ' ' ORDER BY start_date) FROM t"); }
};

TEST_F(ExtractsAndPartialRows, ARowOfTheExtractsOwnTimeReplacesTheEarlierArrivals) {
  merge("NULL, 1", 4);
  merge("1, NULL", 4);
  merge("1, 2", 4, cat("extracted_at => ", day(4)));
  EXPECT_EQ(values_of_w(), "2");
  merge("5, 5", 2);
  EXPECT_EQ(values_of_w(), "5 2");
}

TEST_F(ExtractsAndPartialRows, ARetractedRowLendsNoValues) {
  merge("1, 1", 4);
  merge("1, 2", 6, cat("extracted_at => ", day(8)));
  db.run(cat("SELECT zipper_retract('t', ", day(6), ")"));
  merge("3, NULL", 8);
  merge("1, 4", 5);
  EXPECT_EQ(values_of_w(), "1 4 4");
}

class RankedExtracts : public Extracts {
 protected:
  void SetUp() override {
    Extracts::SetUp();
    make_table("sequence => 'seen'");
  }

  void merge(int value, int rank, int date, const std::string& time = "") {
    db.run(cat("DELETE FROM s; INSERT INTO s (k, v, seen, dt) VALUES (0, ", value, ", ", rank, ", ", day(date), ")"));
    db.run(cat("SELECT zipper_merge('t', 's', date_column => 'dt', deleted_column => 'gone'", time, ")"));
  }
  void extract(int at, int value, int rank, int date) { merge(value, rank, date, cat(", extracted_at => ", day(at))); }
};

TEST_F(RankedExtracts, KeepTheRankOfADateThatAnotherVersionMovesOver) {
  merge(4, 21, 21);
  extract(3, 1, 3, 1);
  extract(23, 2, 23, 20);
  extract(17, 3, 17, 15);
  merge(5, 20, 20);
  EXPECT_EQ(histories().front(), "1 from 1, 3 from 15, 4 from 21, 2 from 23");
  merge(5, 24, 20);
  EXPECT_EQ(histories().front(), "1 from 1, 3 from 15, 5 from 20, 4 from 21, 2 from 23");
}

TEST_F(RankedExtracts, LendNoRankOfAVersionThatMovesOverTheirRowsDate) {
  merge(1, 10, 4);
  extract(8, 2, 1, 5);
  merge(3, 11, 6);
  merge(4, 9, 5);
  EXPECT_EQ(histories().front(), "1 from 4, 4 from 5, 3 from 6, 2 from 8");
}

TEST_F(RankedExtracts, LeaveNoRankAtADateThatASnapshotThenCloses) {
  merge(1, 18, 2);
  extract(6, 2, 1, 3);
  merge(3, 19, 4);
  db.run(cat("UPDATE s SET k = 1, dt = ", day(3)));
  db.run("SELECT zipper_merge('t', 's', mode => 'snapshot', date_column => 'dt', deleted_column => 'gone')");
  merge(4, 15, 3);
  EXPECT_EQ(histories().front(), "1 from 2, 4 from 3, 3 from 4, 2 from 6");
}

TEST_F(RankedExtracts, LeaveTheRankOfAChangeThatTheyAreDatedBackOver) {
  merge(1, 10, 4);
  merge(1, 12, 6);
  extract(8, 2, 20, 5);
  merge(3, 11, 6);
  EXPECT_EQ(histories().front(), "1 from 4, 2 from 5");
  merge(3, 13, 6);
  EXPECT_EQ(histories().front(), "1 from 4, 3 from 6, 2 from 8");
}

TEST_F(RankedExtracts, LoseToAHigherRankOfTheirOwnTimeInEitherOrder) {
  merge(1, 10, 4);
  extract(4, 2, 9, 4);
  extract(6, 3, 11, 6);
  merge(4, 12, 6);
  EXPECT_EQ(histories().front(), "1 from 4, 4 from 6");
}

}  // namespace
}  // namespace zipper::test
