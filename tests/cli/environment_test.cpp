// What a nightly job meets besides its file: usage, connections and rights.

#include "cli_test.h"

namespace zipper::test {
namespace {

using Environment = CliTest;

TEST_F(Environment, WrongUsageExitsWithTwo) {
  track("k int");
  write("f.csv", "k\n1\n");
  for (const std::string arguments : {"",
                                      "nonsense",
                                      "load t",
                                      "load t f.csv --nonsense",
                                      "load t f.csv --date ''",
                                      "load t f.csv --date never",
                                      "load t f.csv --date 01/02/2020",
                                      "load t f.csv --encoding nonsense",
                                      "load t f.csv --delimiter ab",
                                      "load t f.csv --scope k",
                                      "load t - -",
                                      "init u f.csv",
                                      "init u f.csv f.csv --key k",
                                      "asof t",
                                      "export a.b.c.d",
                                      "history t 1 2",
                                      "export t --hive --spreadsheet",
                                      "load t f.csv --format xml",
                                      "load t f.csv --max-rejected -1",
                                      "load t f.csv --expect-rows many",
                                      "load t f.csv --missing-at today",
                                      "load t f.csv --format jsonl --pad",
                                      "load t f.csv --format debezium --snapshot",
                                      "undo t last",
                                      "diff t today",
                                      "status -w -W"}) {
    expect_failure(2, "zipper " + arguments, {"zipper: "});
  }
  EXPECT_EQ(versions(), "");
}

TEST_F(Environment, EveryCommandsHelpHasAnExample) {
  for (const std::string command :
       {"", "init", "load", "rollback", "asof", "export", "history", "check", "status", "import", "retract", "undo",
        "restore", "diff", "changes", "loads", "rejects", "journal"}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "Examples:\n  zipper " + command, ok("zipper " + command + " --help"));
  }
}

TEST_F(Environment, ItConnectsAsPsqlDoes) {
  track("k int");
  EXPECT_EQ(ok("name=$PGDATABASE; export PGDATABASE=postgres\n"
               "zipper -d $name check t\n"
               "zipper check t -d \"dbname=$name\" -h $PGHOST -p $PGPORT -U $PGUSER\n"
               "zipper check t -d postgresql:///$name"),
            "t: no problems\nt: no problems\nt: no problems\n");
}

TEST_F(Environment, ThePasswordFlagAsksEvenIfTheServerWouldNot) {
  track("k int");
  // Without a terminal, the answer comes from standard input, as for psql.
  const Outcome outcome = run("echo secret | setsid -w zipper -W check t");
  EXPECT_EQ(outcome.out, "t: no problems\n");
  EXPECT_TRUE(outcome.err.starts_with("Password: ")) << outcome.err;
}

TEST_F(Environment, AnOlderExtensionIsToBeUpdatedFirst) {
  sql("DROP EXTENSION zipper; CREATE EXTENSION zipper VERSION '0.1.0'");
  write("f.csv", "k,v\n1,a\n");
  expect_failure(1, "zipper init t f.csv --key k", {"release 0.1.0", "ALTER EXTENSION zipper UPDATE"});
  sql("ALTER EXTENSION zipper UPDATE");
  ok("zipper init t f.csv --key k");
}

TEST_F(Environment, ALongLoadTellsItsProgressAwayFromATerminal) {
  track("k int");
  ok("{ echo k; seq 100000; until grep -qs rows log; do sleep 0.2; done; } | timeout 120 zipper load t - 2> log");
  EXPECT_EQ(ok("head -n 1 log | sed -E 's/[0-9]+ rows/N rows/'"), "zipper: standard input: read N rows after 10 s\n");
}

TEST_F(Environment, WhatIsMissingIsNamed) {
  sql("CREATE TABLE plain (k int)");
  expect_failure(1, "zipper status -d nowhere", {"\"nowhere\" does not exist"});
  expect_failure(1, "zipper export nothing", {"\"nothing\" does not exist", "zipper init"});
  expect_failure(1, "zipper export plain", {"not tracked", "zipper_track"});
  sql("DROP EXTENSION zipper");
  expect_failure(1, "zipper status", {"CREATE EXTENSION zipper"});
}

TEST_F(Environment, GrantsOnTheTableAloneSuffice) {
  track("k int");
  write("f.csv", "k\n1\n");
  ok("createuser $PGDATABASE");
  expect_failure(1, "zipper load t f.csv -U $PGDATABASE",
                 {"permission denied for table t", "lacks SELECT, INSERT, UPDATE, DELETE on public.t"});
  const Outcome read = run("zipper export t -U $PGDATABASE");
  EXPECT_EQ(read.status, 1);
  EXPECT_EQ(read.out, "");
  EXPECT_EQ(ok("zipper status -U $PGDATABASE | wc -l"), "1\n");
  sql("GRANT SELECT, INSERT ON t TO :DBNAME");
  expect_refused("k\n1\n", "-U $PGDATABASE", {"permission denied for table t", "lacks UPDATE, DELETE on"});
  sql("GRANT UPDATE ON t TO :DBNAME");
  load("k\n1\n", "-U $PGDATABASE");
  expect_refused("k\n2\n", "--snapshot -U $PGDATABASE", {"lacks DELETE on"});
  sql("GRANT DELETE ON t TO :DBNAME");
  load("k\n2\n", "--snapshot -U $PGDATABASE");
  EXPECT_EQ(versions("k"), "2\n");
  expect_failure(1, "zipper rollback t 2020-01-01 --yes -U $PGDATABASE", {"must be owner"});
}

TEST_F(Environment, ARefusalShowsNoStatementOfTheTools) {
  write("f.csv", "k\n1\n");
  EXPECT_EQ(run("createuser $PGDATABASE; zipper init t f.csv --key k -U $PGDATABASE").err,
            "zipper: permission denied for schema public\n");
}

TEST_F(Environment, AWrongColumnDateOrGrantIsFoundBeforeTheRowsAreSent) {
  track("k int");
  ok("createuser $PGDATABASE");
  sql("GRANT INSERT ON t TO :DBNAME");
  // These files never end.
  expect_failure(1, "{ echo k,x; yes 1,1; } | timeout 30 zipper load t -", {"\"x\""});
  expect_failure(1, "{ echo k; yes 1; } | timeout 30 zipper load t - --date 2999-01-01", {"2999-01-01"});
  expect_failure(1, "{ echo k; yes 1; } | timeout 30 zipper load t - -U $PGDATABASE", {"lacks SELECT, UPDATE"});
}

// Ends the tool's connection once its statement starts with $1.
const std::string kCut = R"sh(
cut_at() {
  until psql -XAtc "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database()
                    AND application_name = 'zipper' AND query LIKE '$1%'" | grep -q t; do sleep 0.05; done
}
)sh";

TEST_F(Environment, AConnectionLostDuringTheCopyLoadsNothing) {
  track("k int");
  expect_failure(1, kCut + "{ echo k; seq 100000; cut_at COPY; yes 1; } | zipper load t -",
                 {"standard input", "connection to the server was lost"});
  EXPECT_EQ(versions(), "");
}

TEST_F(Environment, AConnectionLostDuringTheMergeLoadsNothing) {
  track("k int");
  sql("CREATE FUNCTION die() RETURNS boolean LANGUAGE sql AS 'SELECT pg_terminate_backend(pg_backend_pid()), "
      "pg_sleep(9);"
      "SELECT true'; ALTER TABLE t ADD CHECK (k < 3 OR die())");
  expect_refused("k\n1\n2\n3\n", "", {"connection to the server was lost"});
}

TEST_F(Environment, EndingTheToolEndsItsMerge) {
  track("k int CHECK (pg_sleep(600) IS NOT NULL)");
  write("f.csv", "k\n1\n");
  ok(R"sh(sleepers() { psql -XAtc "SELECT count(*) FROM pg_stat_activity
                                   WHERE datname = current_database() AND wait_event = 'PgSleep'"; }
          zipper load t f.csv &
          until [ "$(sleepers)" = 1 ]; do kill -0 $!; sleep 0.05; done
          kill $!
          timeout 60 psql -Xqc 'BEGIN; LOCK t')sh");
  EXPECT_EQ(versions(), "");
}

TEST_F(Environment, AFullDiskIsAFailure) {
  track("k int");
  expect_failure(1, "zipper export t > /dev/full", {"cannot write"});
}

}  // namespace
}  // namespace zipper::test
