// asof, export, history, check, status and rollback.

#include "cli_test.h"

namespace zipper::test {
namespace {

class ThreeDays : public CliTest {
 protected:
  void fill(const std::string& track_arguments = "") {
    track("k int, v text, w text", track_arguments);
    write("2020-01-01.csv", "k,v,w\n1,a,\n2,x,y\n");
    write("2020-01-02.csv", "k,v,w\n1,b,\n");
    write("2020-01-05.csv", "k,v,w\n1,b,上海\n2,x,y\n");
    ok("zipper load t . --snapshot");
  }
};

TEST_F(ThreeDays, AsofGivesBackEachFile) {
  fill(", current_column => 'live'");
  ok("for file in *.csv; do zipper asof t ${file%.csv} | cmp - $file; done");
  EXPECT_EQ(ok("zipper asof t 2019-12-31"), "k,v,w\n");
}

TEST_F(ThreeDays, ExportHasEveryVersionWithIsoDates) {
  fill();
  EXPECT_EQ(ok("PGDATESTYLE=German zipper export t"),
            "k,v,w,start_date,end_date\n1,a,,2020-01-01,2020-01-01\n1,b,,2020-01-02,2020-01-04\n"
            "1,b,上海,2020-01-05,9999-12-31\n2,x,y,2020-01-01,2020-01-01\n2,x,y,2020-01-05,9999-12-31\n");
}

TEST_F(ThreeDays, HistoryMarksChangedValues) {
  fill();
  EXPECT_EQ(ok("zipper history t 1"),
            "from        to          change  v   w\n"
            "2020-01-01  2020-01-01  insert  a   NULL\n"
            "2020-01-02  2020-01-04  update  *b  NULL\n"
            "2020-01-05  current     update  b   *上海\n");
  expect_failure(1, "zipper history t 3", {"(k)=(3)"});
}

TEST_F(ThreeDays, HistoryShowsDeletionsUnderEveryKindOfPeriod) {
  for (const std::string period : {"", ", bounds => '[)', open_end => 'null'", ", open_end => 'infinity'",
                                   ", grain => 'timestamptz', time_zone => 'Asia/Tokyo'", ", grain => 'timestamp'"}) {
    fill(period);
    EXPECT_EQ(ok("zipper history t 2 | grep -oE '^[0-9-]{10}|current|insert|update|delete' | xargs"),
              "2020-01-01 insert 2020-01-02 delete 2020-01-05 current insert\n")
        << period;
    sql("DROP TABLE t");
  }
}

TEST_F(ThreeDays, StatusListsMissingDaysAsRanges) {
  fill();
  const std::string status = ok("zipper status | tr -s ' '");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "\nt 5 2 3 2 2020-01-01 2020-01-05 ", status);
  EXPECT_TRUE(status.ends_with(" 2020-01-03..2020-01-04\n")) << status;
  EXPECT_EQ(ok("zipper status t | tr -s ' '"), status);
}

TEST_F(ThreeDays, StatusListsOnlyTheLatestGapsAndTheSameDaysInAnyZone) {
  fill();
  ok("for day in 07 09 12; do zipper load t 2020-01-05.csv --date 2020-01-$day; done");
  for (const std::string zone : {"Pacific/Kiritimati", "Pacific/Pago_Pago"}) {
    const std::string status = ok("PGTZ=" + zone + " zipper status t | tr -s ' '");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, " 2 2020-01-01 2020-01-", status);
    EXPECT_TRUE(status.ends_with(" 2020-01-06 2020-01-08 2020-01-10..2020-01-11 and 2 earlier\n")) << status;
  }
}

TEST_F(ThreeDays, CheckExitsWithOneOnAProblem) {
  fill();
  EXPECT_EQ(ok("zipper check t"), "t: no problems\n");
  sql("ALTER TABLE t DISABLE TRIGGER ALL; UPDATE t SET end_date = '2020-01-03' WHERE v = 'a';"
      "ALTER TABLE t ENABLE TRIGGER ALL");
  const Outcome outcome = run("zipper check t");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(outcome.out.starts_with("overlap  {\"k\": 1}")) << outcome.out;
  EXPECT_TRUE(outcome.out.ends_with("t: 1 problem\n")) << outcome.out;
}

TEST_F(ThreeDays, RollbackChangesNothingWithoutAYes) {
  fill();
  const std::string before = versions();
  EXPECT_EQ(ok("zipper rollback t 2020-01-01 --dry-run --yes"),
            "would roll back t to 2020-01-01: 3 removed, 2 reopened\n");
  expect_failure(1, "zipper rollback t 2020-01-01", {"--yes"});
  expect_failure(1, "echo n | zipper rollback t 2020-01-01", {"Roll back?", "nothing was rolled back"});
  expect_failure(1, "zipper rollback t 2019-01-01 --yes", {"--force"});
  EXPECT_EQ(versions(), before);
}

TEST_F(ThreeDays, RollbackActsOnAYes) {
  fill();
  EXPECT_EQ(ok("echo Y | zipper rollback t 2020-01-02"),
            "would roll back t to 2020-01-02: 2 removed, 1 reopened\n"
            "rolled back t to 2020-01-02: 2 removed, 1 reopened\n");
  ok("zipper rollback t 2020-01-01 --yes");
  EXPECT_EQ(versions(), "1|a|~|2020-01-01|9999-12-31\n2|x|y|2020-01-01|9999-12-31\n");
}

TEST_F(ThreeDays, RollbackRemovesNoMoreThanWasAgreed) {
  fill();
  expect_failure(1,
                 "{ until grep -qs would asked; do sleep 0.05; done\n"
                 "  psql -Xqc 'INSERT INTO t VALUES (3)'; echo y; } | zipper rollback t 2020-01-02 > asked",
                 {"changed meanwhile"});
  EXPECT_EQ(sql("SELECT count(*) FROM t"), "6\n");
}

class AwkwardValues : public CliTest {
 protected:
  void fill() {
    track("k int, v text, b boolean, a int[]");
    sql(R"(INSERT INTO t (k, v, b, a, start_date) SELECT k, v, k = 1, '{1,2}', '2020-01-01' FROM unnest(ARRAY[
             NULL, '', '\N', '\.', E'a\001b\\', E'a\r\nb\n', E'a\tb', ' "a", b ', '上海', '\']) WITH ORDINALITY u(v, k);
           INSERT INTO t (k, v, start_date) VALUES (1, 'next', '2020-01-02');
           CREATE TABLE copy (k int, v text, b boolean, a int[]); SELECT zipper_track('copy', 'k'))");
  }
};

TEST_F(AwkwardValues, ExportsRoundTripThroughCopy) {
  fill();
  ok(R"sh(zipper export t --hive | psql -Xqc "COPY copy FROM STDIN (DELIMITER E'\001')")sh");
  EXPECT_EQ(sql("TABLE copy ORDER BY k, start_date"), versions());
  sql("CREATE TABLE plain (LIKE t)");
  ok("zipper export t | psql -Xqc 'COPY plain FROM STDIN (FORMAT csv, HEADER)'");
  EXPECT_EQ(sql("TABLE plain ORDER BY k, start_date"), versions());
}

TEST_F(AwkwardValues, HiveTextRoundTripsThroughLoad) {
  fill();
  ok("zipper asof t 2020-01-01 --hive | zipper load copy - --no-header");
  EXPECT_EQ(sql("SELECT k, v, b, a FROM copy ORDER BY k"),
            sql("SELECT k, v, b, a FROM t WHERE start_date = '2020-01-01' ORDER BY k"));
}

TEST_F(AwkwardValues, HiveTextHasOnlyTheEscapesThatHiveReads) {
  fill();
  EXPECT_EQ(ok("zipper asof t 2020-01-01 --hive | sed -n '1p;5,7p' | tr '\\001' '|'"),
            "1|\\N|true|{1,2}\n5|a\\|b\\\\|false|{1,2}\n6|a\\r\\nb\\n|false|{1,2}\n7|a\tb|false|{1,2}\n");
}

TEST_F(AwkwardValues, OnlyTheSpreadsheetFlagDefusesFormulas) {
  track("k int, \"=h\" text");
  const std::string file = "k,=h\n1,=1+1\n2,@SUM(A1)\n3,-2+3\n4,-2.5\n5,+49 30\n6,\" =1\"\n7,a;=1\n";
  load(file);
  EXPECT_EQ(ok("zipper asof t today"), file);
  EXPECT_EQ(ok("zipper asof t today --spreadsheet"),
            "k,'=h\n1,'=1+1\n2,'@SUM(A1)\n3,'-2+3\n4,-2.5\n5,'+49 30\n6,' =1\n7,\"a;=1\"\n");
}

TEST_F(AwkwardValues, HistoryPrintsNoControlCharacters) {
  track("k text, v text");
  load("k,v\n-1,\"\x1b[2J\na\"\n");
  EXPECT_TRUE(ok("zipper history t -- -1").ends_with("insert  \\x1b[2J\\na\n"));
}

}  // namespace
}  // namespace zipper::test
