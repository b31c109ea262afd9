// What a program that uses libpqxx in the usual way sees.

#include <gtest/gtest.h>

#include <pqxx/pqxx>
#include <tuple>

#include "support/server_test.h"

namespace zipper::test {
namespace {

struct Application : ServerTest {
  void SetUp() override {
    ServerTest::SetUp();
    db.run(R"(CREATE TABLE users (id int, mobile text);
              SELECT zipper_track('users', 'id');
              INSERT INTO users (id, mobile, start_date)
              VALUES (1, 'a', '2020-06-20'), (2, 'x', '2020-06-20'), (2, 'y', '2020-06-22'))");
  }

  // Today's date is left out, so that a test can run across midnight.
  Lines history() {
    return db.rows(R"(SELECT id, mobile, CASE WHEN start_date < '2021-01-01' THEN start_date::text ELSE 'now' END,
                             CASE WHEN end_date < '2021-01-01' THEN end_date::text
                                  WHEN end_date = '9999-12-31' THEN 'open' ELSE 'now' END
                      FROM users ORDER BY id, start_date)");
  }

  pqxx::connection connection{connection_string()};
};

TEST_F(Application, APreparedInsertCountsOneForAChangeAndZeroForNone) {
  connection.prepare("put", "INSERT INTO users VALUES ($1, $2)");
  pqxx::work work(connection);
  // The server turns to a generic plan after five runs.
  for (int id = 10; id < 20; ++id) {
    EXPECT_EQ(work.exec_prepared("put", id, "first").affected_rows(), 1);
    EXPECT_EQ(work.exec_prepared("put", id, "first").affected_rows(), 0);
    EXPECT_EQ(work.exec_prepared("put", id, "second").affected_rows(), 1);
  }
  work.commit();
  EXPECT_EQ(db.text("SELECT count(*), min(mobile), min(end_date) FROM users WHERE id >= 10"), "10|second|9999-12-31");
}

TEST_F(Application, ReturningShowsTheNewVersionAndNothingForAnUnchangedRow) {
  connection.prepare("put", "INSERT INTO users VALUES ($1, $2) RETURNING mobile, start_date = current_date, end_date");
  pqxx::work work(connection);
  EXPECT_TRUE(work.exec_prepared("put", 1, "a").empty());
  const pqxx::row row = work.exec_prepared1("put", 1, "b");
  EXPECT_STREQ(row[0].c_str(), "b");
  EXPECT_TRUE(row[1].as<bool>());
  EXPECT_STREQ(row[2].c_str(), "9999-12-31");
}

TEST_F(Application, ALatePreparedInsertReturnsTheEndThatItWasGiven) {
  connection.prepare("put", "INSERT INTO users (id, mobile, start_date) VALUES ($1, $2, $3) RETURNING end_date");
  pqxx::work work(connection);
  EXPECT_STREQ(work.exec_prepared1("put", 2, "late", "2020-06-21")[0].c_str(), "2020-06-21");
  work.commit();
  EXPECT_EQ(history(), (Lines{"1|a|2020-06-20|open", "2|x|2020-06-20|2020-06-20", "2|late|2020-06-21|2020-06-21",
                              "2|y|2020-06-22|open"}));
}

TEST_F(Application, UpdateAndDeleteCountOnlyCurrentRows) {
  connection.prepare("change", "UPDATE users SET mobile = $2 WHERE id = $1");
  connection.prepare("remove", "DELETE FROM users WHERE id = $1");
  pqxx::work work(connection);
  EXPECT_EQ(work.exec_prepared("change", 2, "z").affected_rows(), 1);
  EXPECT_EQ(work.exec_prepared("change", 3, "z").affected_rows(), 0);
  EXPECT_EQ(work.exec_prepared("remove", 1).affected_rows(), 1);
  EXPECT_EQ(work.exec_prepared("remove", 1).affected_rows(), 0);
  work.commit();
  EXPECT_EQ(history(),
            (Lines{"1|a|2020-06-20|now", "2|x|2020-06-20|2020-06-21", "2|y|2020-06-22|now", "2|z|now|open"}));
}

TEST_F(Application, CopyVersionsItsRowsAsInsertDoes) {
  pqxx::work work(connection);
  pqxx::stream_to copy(work, "users", Lines{"id", "mobile"});
  copy << std::tuple{1, std::string("a")} << std::tuple{2, std::string("z")} << std::tuple{3, std::string("new")}
       << std::tuple{3, std::string("newer")};
  copy.complete();
  work.commit();
  EXPECT_EQ(history(), (Lines{"1|a|2020-06-20|open", "2|x|2020-06-20|2020-06-21", "2|y|2020-06-22|now", "2|z|now|open",
                              "3|newer|now|open"}));
}

TEST_F(Application, CopyCountsTheRowsThatChangedSomething) {
  EXPECT_EQ(db.run(R"(COPY users (id, mobile) FROM PROGRAM 'printf "1,a\n2,z\n3,new\n"' (FORMAT csv))"), 2);
}

TEST_F(Application, ARefusedRowUndoesItsStatementAndTheTransactionGoesOnFromASavepoint) {
  pqxx::work work(connection);
  try {
    pqxx::subtransaction attempt(work, "attempt");
    attempt.exec("INSERT INTO users VALUES (1, 'lost'), (NULL, 'no key')");
    FAIL() << "a NULL key was accepted";
  } catch (const pqxx::sql_error& error) {
    EXPECT_EQ(error.sqlstate(), "23502");
  }
  work.exec("INSERT INTO users VALUES (1, 'kept')");
  work.commit();
  EXPECT_EQ(db.rows("SELECT mobile FROM users WHERE id = 1 ORDER BY start_date"), (Lines{"a", "kept"}));
}

TEST_F(Application, AnAbortedMergeLeavesNeitherVersionsNorALoad) {
  const Lines before = history();
  pqxx::work work(connection);
  work.exec("CREATE TEMP TABLE extract AS SELECT 1 AS id, 'b' AS mobile");
  const pqxx::result counts =
      work.exec_params("SELECT * FROM zipper_merge($1, $2, $3, $4)", "users", "extract", "2020-06-23", "snapshot");
  EXPECT_EQ(counts[0]["updated"].as<int>(), 1);
  EXPECT_EQ(counts[0]["deleted"].as<int>(), 1);
  work.abort();
  EXPECT_EQ(history(), before);
  EXPECT_EQ(db.text("SELECT count(*) FROM zipper_loads('users')"), "0");
}

TEST_F(Application, APreparedInsertNoticesWhatAnotherConnectionDoesToTheTable) {
  connection.prepare("put", "INSERT INTO users (id, mobile) VALUES ($1, $2)");
  const auto put = [&](const char* mobile) {
    return pqxx::nontransaction(connection).exec_prepared("put", 1, mobile).affected_rows();
  };
  EXPECT_EQ(put("a"), 0);
  db.run("ALTER TABLE users ADD city text DEFAULT 'Oslo'; ALTER TABLE users RENAME end_date TO until");
  EXPECT_EQ(put("a"), 0);
  db.run("ALTER TABLE users ALTER city SET DEFAULT 'Bergen'");
  EXPECT_EQ(put("a"), 1);
  db.run("SELECT zipper_track('users', 'id', ignore => 'mobile')");
  put("b");
  EXPECT_EQ(db.rows("SELECT mobile, city FROM users WHERE id = 1 ORDER BY start_date"), (Lines{"a|Oslo", "b|Bergen"}));
}

TEST_F(Application, APreparedAsOfQueryAnswersForEachDate) {
  connection.prepare("at", "SELECT mobile FROM users u WHERE id = 2 AND zipper_asof(u, $1::date)");
  pqxx::read_transaction work(connection);
  for (int round = 0; round < 4; ++round) {
    EXPECT_TRUE(work.exec_prepared("at", "2020-06-19").empty());
    EXPECT_STREQ(work.exec_prepared1("at", "2020-06-21")[0].c_str(), "x");
    EXPECT_STREQ(work.exec_prepared1("at", "2020-06-22")[0].c_str(), "y");
  }
}

TEST_F(Application, TheAsOfViewObeysASettingGivenBeforeTheLibraryIsLoaded) {
  db.run("SELECT zipper_create_views('users')");
  pqxx::connection report(connection_string("-c zipper.asof=2020-06-21"));
  pqxx::read_transaction work(report);
  report.prepare("mobile", "SELECT mobile FROM users_asof WHERE id = 2");
  EXPECT_STREQ(work.exec_prepared1("mobile")[0].c_str(), "x");
  work.exec("SET zipper.asof = '2020-06-22'");
  EXPECT_STREQ(work.exec_prepared1("mobile")[0].c_str(), "y");
  work.exec("RESET zipper.asof");
  EXPECT_STREQ(work.exec_prepared1("mobile")[0].c_str(), "x");
  EXPECT_EQ(db.text("SELECT mobile FROM users_asof WHERE id = 2"), "y");
}

}  // namespace
}  // namespace zipper::test
