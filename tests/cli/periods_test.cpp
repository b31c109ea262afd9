// Effective dates: correct, counts, scheduled versions, and rows with their own end.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Periods : public CliTest {
 protected:
  void fill(const std::string& track_arguments = "") {
    track("k int, v text", track_arguments);
    sql("INSERT INTO t VALUES (1, 'a', '2020-01-01'), (2, 'x', '2020-01-02'), (1, 'b', '2020-01-05'),"
        " (2, 'y', '2020-01-05')");
  }
};

TEST_F(Periods, CorrectSetsValuesForAPeriodOrDeletesIt) {
  fill();
  ok("zipper correct t 1 --from 2020-01-03 --to 2020-01-06 --set 'V=c=\"d'");
  ok("zipper correct t --key '{\"k\": 1}' --from 2020-01-09 --set-null v");
  ok(R"(zipper correct t 2 --from 2020-01-04 --to 2020-01-04 --changes '{"v": "z"}')");
  ok("zipper correct t 2 --from 2020-01-05 --delete");
  EXPECT_EQ(versions(),
            "1|a|2020-01-01|2020-01-02\n1|c=\"d|2020-01-03|2020-01-06\n1|b|2020-01-07|2020-01-08\n"
            "1|~|2020-01-09|9999-12-31\n2|x|2020-01-02|2020-01-03\n2|z|2020-01-04|2020-01-04\n");
}

TEST_F(Periods, CorrectReadsJsonAndDatesByTheColumnsType) {
  track("k int, j jsonb, d date, a int[]");
  sql("INSERT INTO t (k, start_date) VALUES (1, '2020-01-01')");
  const std::string correct = "zipper correct t 1 --from 2020-01-01 ";
  expect_failure(2, correct + "--set d=01/02/2020", {"--date-order"});
  expect_failure(1, correct + "--set 'j=1, \"k\": 2'", {"json"});
  ok(correct + "--set d=01/02/2020 --date-order dmy --set 'j={\"n\": 1}' --set 'a={1,2}'");
  EXPECT_EQ(versions("j -> 'n', d, a"), "1|2020-02-01|{1,2}\n");
}

TEST_F(Periods, CorrectChangesNothingUnlessItIsToldWhatAndAgreedTo) {
  fill();
  const std::string before = versions();
  const std::string correct = "zipper correct t 1 --from 2020-01-05 ";
  expect_failure(2, correct, {"--set", "--delete"});
  expect_failure(2, correct + "--changes ''", {"empty"});
  expect_failure(2, correct + "--set v", {"COLUMN=VALUE"});
  expect_failure(2, correct + "--set v=c --delete", {"excludes"});
  expect_failure(2, correct + "--set v=c --set-null v", {"twice"});
  expect_failure(1, correct + "--set w=c", {"no column \"w\""});
  expect_failure(2, "zipper correct t --from 2020-01-05 --delete", {"the key is (k)"});
  EXPECT_EQ(json_lines(correct + "--set v=c --dry-run --json", "j -> 'versions_changed', j -> 'dry_run'"), "1|true\n");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "nothing was deleted",
                      run("echo n | script -qec '" + correct + "--delete' /dev/null").out);
  EXPECT_EQ(versions(), before);
}

TEST_F(Periods, RetractTakesOneKey) {
  fill();
  EXPECT_EQ(ok("zipper retract t 2020-01-05 1"), "retracted 2020-01-05 from {\"k\":\"1\"} of t: 1 key changed\n");
  EXPECT_EQ(ok("zipper asof t today"), "k,v\n1,a\n2,y\n");
  ok("zipper retract t 2020-01-05 --key '{\"k\": 2}'");
  EXPECT_EQ(ok("zipper asof t today"), "k,v\n1,a\n2,x\n");
}

TEST_F(Periods, CountsAreCsvOrJsonInAScript) {
  fill();
  EXPECT_EQ(ok("zipper counts t 2019-12-31 2020-01-07 --step '3 days'"),
            "at,in_force,inserted,updated,deleted\n2019-12-31,0,0,0,0\n2020-01-03,2,2,0,0\n2020-01-06,2,0,2,0\n");
  EXPECT_EQ(json_lines("zipper counts t 2020-01-01 2020-01-02 --json", "left(j ->> 'at', 10), j -> 'in_force'"),
            "2020-01-01|1\n2020-01-02|2\n");
  EXPECT_EQ(ok("script -qec 'zipper counts t 2019-01-01 2019-01-01' /dev/null | tail -n 1 | tr -s ' '"),
            "2019-01-01 0 0 0 0\r\n");
  expect_failure(2, "zipper counts t 2020-01-01 2020-01-02 --step weekly", {"not an interval"});
}

TEST_F(Periods, HistoryMarksWhatIsScheduledOnEveryGrain) {
  for (const std::string grain : {"date", "timestamp", "timestamptz"}) {
    write("f.csv", "k,v,from,to\n1,a,2020-01-01,2090-01-01\n1,b,2091-01-01,2092-01-01\n");
    const std::string columns = " " + grain + "s f.csv --date-column from --end-column to";
    const std::string init = "zipper init --key k --horizon '100 years' --bounds '[)' --grain " + grain;
    ok(init + columns);
    ok("zipper load" + columns);
    EXPECT_EQ(
        json_lines("zipper history " + grain + "s 1 --json", "left(j ->> 'from', 4), j ->> 'change', j -> 'scheduled'"),
        "2020|insert|~\n2090|delete|true\n2091|insert|true\n2092|delete|true\n");
  }
}

TEST_F(Periods, ARowWithAnEndReplacesOnlyItsPeriod) {
  fill();
  const std::string flags = " --date-column since --end-column until";
  write("f.csv", "k,v,since,until\n2,z,03.01.2020,13.01.2020\n");
  ok("zipper load t f.csv" + flags);
  EXPECT_EQ(sql("SELECT v, start_date, end_date FROM t WHERE k = 2 ORDER BY 2"),
            "x|2020-01-02|2020-01-02\nz|2020-01-03|2020-01-13\ny|2020-01-14|9999-12-31\n");
  expect_failure(2, "zipper load t f.csv --end-column until", {"--date-column"});
  expect_failure(1, "zipper load t f.csv --date-column since --end-column to", {"\"to\""});
  write("f.csv", "k,v,since,until\n2,z,2020-01-03,2090-01-01\n");
  expect_failure(1, "zipper load t f.csv" + flags, {"horizon"});
}

TEST_F(Periods, RowsWithEndsCanBeRankedRejectedAndPartial) {
  fill();
  write("f.csv",
        "k,v,since,until,n\n2,low,2020-01-03,2020-01-09,9\n2,,2020-01-08,2020-01-13,10\n"
        "2,high,2020-01-05,2020-01-05,11\n2,bad,2020-01-20,never,12\n");
  ok("zipper load t f.csv --date-column since --end-column until --sequence-column n --ignore-nulls --max-rejected 1");
  EXPECT_EQ(sql("SELECT v, start_date FROM t WHERE k = 2 ORDER BY 2"),
            "x|2020-01-02\nlow|2020-01-03\nhigh|2020-01-05\nlow|2020-01-06\ny|2020-01-10\n");
  EXPECT_EQ(sql("SELECT data ->> 'v' FROM zipper_rejects('t')"), "bad\n");
}

TEST_F(Periods, InitCanProtectATable) {
  ok("echo k | zipper init t - --key k --protect");
  expect_failure(1, "psql -Xc 'DROP TABLE t'", {"protect"});
}

}  // namespace
}  // namespace zipper::test
