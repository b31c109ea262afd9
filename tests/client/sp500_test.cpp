// Real data: 77 snapshots of the S&P 500's members, as dated CSV files in $ZIPPER_DATA/sp500.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>

#include "support/dice.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

constexpr const char* kColumns =
    R"("Symbol", "Security", "GICS Sector", "GICS Sub-Industry", "Headquarters Location", "Date added", "CIK", "Founded")";

std::string columns_of(const std::string& alias) {
  return std::regex_replace(kColumns, std::regex(R"("[^"]+")"), alias + ".$&");
}

struct Sp500 : ServerTest {
  void SetUp() override {
    const char* data = std::getenv("ZIPPER_DATA");
    if (data == nullptr) GTEST_SKIP() << "ZIPPER_DATA is not set";
    ServerTest::SetUp();
    db.run(R"(CREATE TABLE members ("Symbol" text, "Security" text, "GICS Sector" text, "GICS Sub-Industry" text,
                                    "Headquarters Location" text, "Date added" text, "CIK" text, "Founded" text);
              CREATE TABLE files (LIKE members, dt date);
              CREATE INDEX ON files (dt);
              SELECT zipper_track('members', '"Symbol"'))");
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(data) / "sp500")) {
      if (file.path().extension() != ".csv") continue;
      dates.push_back(file.path().stem());
      db.run(cat("ALTER TABLE files ALTER dt SET DEFAULT '", dates.back(), "'"));
      copy_csv(cat("files (", kColumns, ")"), file.path());
    }
    db.run("ANALYZE files");
    std::ranges::sort(dates);
    ASSERT_EQ(dates.size(), 77);
  }

  // Returns source_rows, inserted, updated and deleted.
  std::string load(const std::string& at = "NULL") {
    return db.text(cat("SELECT source_rows, inserted, updated, deleted FROM zipper_merge('members', 'files', ", at,
                       ", 'snapshot', date_column => 'dt')"));
  }

  void load_each(const Lines& days) {
    for (const std::string& day : days) load(cat("'", day, "'"));
  }

  // The rows that only one of the two queries gives.
  Lines differences(const std::string& one, const std::string& other) {
    return db.rows(cat("WITH one AS (", one, "), other AS (", other, ") ",
                       "(TABLE one EXCEPT ALL TABLE other) UNION ALL (TABLE other EXCEPT ALL TABLE one) LIMIT 5"));
  }

  void expect_each_date_equals_its_file(const Lines& days) {
    for (const std::string& day : days) {
      ASSERT_EQ(differences(cat("SELECT ", kColumns, " FROM members m WHERE zipper_asof(m, date '", day, "')"),
                            cat("SELECT ", kColumns, " FROM files WHERE dt = '", day, "'")),
                Lines{})
          << day;
    }
  }

  void expect_whole_history() {
    EXPECT_EQ(db.text(R"(SELECT count(*), count(DISTINCT "Symbol"), count(*) FILTER (WHERE end_date = '9999-12-31')
                         FROM members)"),
              "694|536|503");
    EXPECT_EQ(
        differences("SELECT start_date FROM members UNION SELECT end_date + 1 FROM members UNION SELECT dt FROM files",
                    "SELECT dt FROM files UNION SELECT date '9999-12-31' + 1"),
        Lines{})
        << "a version starts or ends on a day without a file";
    expect_each_date_equals_its_file(dates);
  }

  // Writes each file in turn by the statements, which read it from "today". They are undated, so the table has
  // timestamps.
  void replay(const std::string& statements) {
    db.run(cat("CREATE TABLE today AS SELECT ", kColumns, " FROM files WITH NO DATA; CREATE TABLE live (LIKE today);",
               R"(SELECT zipper_track('live', '"Symbol"', grain => 'timestamptz'))"));
    for (const std::string& day : dates) {
      db.run(cat("TRUNCATE today; INSERT INTO today SELECT ", kColumns, " FROM files WHERE dt = '", day, "'"));
      db.run(statements);
      ASSERT_EQ(differences(cat("SELECT ", kColumns, " FROM live WHERE end_date = '9999-12-31'"), "TABLE today"),
                Lines{})
          << day;
    }
    EXPECT_EQ(db.text("SELECT versions, keys, current FROM zipper_status('live')"), "694|536|503");
  }

  Lines dates;
};

// The nightly loads go on after each accident, and only then is it noticed.
TEST_F(Sp500, WithDefaultSettingsEachAccidentIsRefusedOrUndone) {
  const auto merge = [&](const std::string& columns, std::size_t file, std::size_t day, const std::string& more = "") {
    return cat("DROP TABLE IF EXISTS file; CREATE TABLE file AS SELECT ", columns, " FROM files WHERE dt = '",
               dates[file], "'; SELECT zipper_merge('members', 'file', '", dates[day], "', 'snapshot'", more, ")");
  };
  const auto rollback = [](const std::string& day) { return cat("SELECT zipper_rollback('members', '", day, "')"); };
  std::size_t loaded = 0;
  const auto load_until = [&](std::size_t end) {
    for (; loaded < end; ++loaded) db.run(merge(kColumns, loaded, loaded));
  };
  const auto undo_after = [&](const std::string& accident, std::size_t end) {
    db.run(accident);
    const std::string id = db.text("SELECT max(load_id) FROM zipper_journal('members')");
    load_until(end);
    EXPECT_EQ(db.text(cat("SELECT keys_changed > 0 FROM zipper_undo('members', ", id, ")")), "t") << accident;
    expect_each_date_equals_its_file({dates.begin(), dates.begin() + static_cast<std::ptrdiff_t>(end)});
  };
  const std::string blanked = std::regex_replace(kColumns, std::regex(R"("Founded")"), "NULL::text AS $&");
  db.run("SET client_min_messages = warning");

  load_until(30);
  undo_after(merge(kColumns, 10, 20), 40);
  EXPECT_EQ(db.failure(rollback("2013-12-31")), "23000");
  undo_after(rollback("2023-06-30"), 55);
  EXPECT_EQ(db.failure(merge(blanked, 54, 54)), "23000");
  undo_after(merge(blanked, 54, 54, ", force => true"), dates.size());
  expect_whole_history();
}

TEST_F(Sp500, DayByDayThenHalfRolledBackAndReloadedGivesTheSameHistory) {
  load_each(dates);
  expect_whole_history();
  const Lines kept(dates.begin(), dates.begin() + 38);
  db.run(cat("SELECT zipper_rollback('members', '", kept.back(), "')"));
  expect_each_date_equals_its_file(kept);
  EXPECT_EQ(differences(cat("SELECT ", kColumns, " FROM members WHERE end_date = '9999-12-31'"),
                        cat("SELECT ", kColumns, " FROM files WHERE dt = '", kept.back(), "'")),
            Lines{});
  load_each({dates.begin() + 38, dates.end()});
  expect_whole_history();
}

TEST_F(Sp500, NewestFirstGivesTheSameHistory) {
  load_each({dates.rbegin(), dates.rend()});
  expect_whole_history();
}

TEST_F(Sp500, ShuffledGivesTheSameHistory) {
  Dice(500).shuffle(dates);
  load_each(dates);
  expect_whole_history();
}

TEST_F(Sp500, OneCallGivesTheSameHistoryAndItsRerunChangesNothing) {
  EXPECT_EQ(load(), "38726|541|153|38");
  expect_whole_history();
  EXPECT_EQ(load(), "38726|0|0|0");
  expect_whole_history();
}

TEST_F(Sp500, ReplayedThroughOnConflictTheCurrentRowsEqualEachFile) {
  replay(cat(R"(INSERT INTO live TABLE today ON CONFLICT ("Symbol") DO UPDATE SET ()", kColumns, ") = (",
             columns_of("excluded"), R"(); DELETE FROM live WHERE "Symbol" NOT IN (SELECT "Symbol" FROM today))"));
}

TEST_F(Sp500, ReplayedThroughMergeTheCurrentRowsEqualEachFile) {
  replay(cat(R"(MERGE INTO live USING (SELECT DISTINCT "Symbol" AS symbol FROM files) known LEFT JOIN today s
                ON s."Symbol" = symbol ON live."Symbol" = symbol
                WHEN MATCHED AND s."Symbol" IS NULL THEN DELETE
                WHEN MATCHED THEN UPDATE SET ()",
             kColumns, ") = (", columns_of("s"),
             R"() WHEN NOT MATCHED AND s."Symbol" IS NOT NULL THEN INSERT VALUES ()", columns_of("s"), ")"));
}

TEST_F(Sp500, ASpoiledFileInTheMiddleIsUndoneAfterTheLast) {
  db.run("SELECT zipper_track('members', journal => true)");
  load_each({dates.begin(), dates.begin() + 39});
  // It replaces the good file of its day, lacks a tenth of the members, and has one that never was.
  db.run(cat("CREATE TABLE spoiled AS SELECT ", kColumns, " FROM files WHERE dt = '", dates[38],
             R"(' AND "Symbol" NOT LIKE 'A%';
              UPDATE spoiled SET "Security" = upper("Security"); INSERT INTO spoiled VALUES ('Total'))"));
  const std::string spoiled =
      db.text(cat("SELECT load_id FROM zipper_merge('members', 'spoiled', '", dates[38], "', 'snapshot')"));
  load_each({dates.begin() + 39, dates.end()});
  EXPECT_GT(std::stoi(db.text("SELECT count(*) FROM members")), 1000);
  db.run(cat("SELECT zipper_undo('members', ", spoiled, ")"));
  expect_whole_history();
}

TEST_F(Sp500, RetractingTheOneDaySwapTakesOutOnlyThatDay) {
  load();
  EXPECT_EQ(db.text("SELECT keys_changed FROM zipper_retract('members', '2023-06-03')"), "2");
  EXPECT_EQ(db.text("SELECT count(*) FROM members"), "692");
  std::erase(dates, "2023-06-03");
  expect_each_date_equals_its_file(dates);
}

TEST_F(Sp500, ChangesListEveryInsertUpdateAndDelete) {
  load();
  EXPECT_EQ(db.rows("SELECT change, count(*) FROM zipper_changes('members', '2023-01-01', '2024-12-31') "
                    "GROUP BY 1 ORDER BY 1"),
            (Lines{"delete|38", "insert|541", "update|153"}));
}

TEST_F(Sp500, TheDiffOfOneDayShowsPanwInAndDishOut) {
  load();
  EXPECT_EQ(db.rows("SELECT change, key->>'Symbol' FROM zipper_diff('members', '2023-06-02', '2023-06-03') ORDER BY 1"),
            (Lines{"delete|DISH", "insert|PANW"}));
}

TEST_F(Sp500, TheDailyViewCountsEachSectorAtEachMonthEndAsTheFilesDo) {
  load();
  db.run(R"(SELECT zipper_create_views('members');
            CREATE TABLE month_ends AS
            SELECT generate_series(timestamp '2023-05-01', '2024-10-01', '1 month')::date - 1 AS day)");
  const Lines from_files = db.rows(R"(SELECT day, "GICS Sector", count(*) FROM month_ends
                                      JOIN files ON dt = (SELECT max(dt) FROM files WHERE dt <= day)
                                      GROUP BY 1, 2 ORDER BY 1, 2)");
  EXPECT_EQ(from_files.size(), 18 * 11);
  EXPECT_EQ(db.rows(R"(SELECT as_of, "GICS Sector", count(*) FROM members_daily JOIN month_ends ON as_of = day
                       GROUP BY 1, 2 ORDER BY 1, 2)"),
            from_files);
}

}  // namespace
}  // namespace zipper::test
