// A file's time: how a name gives it, and how it ranks the files of one day.

#include <algorithm>
#include <vector>

#include "cli_test.h"

namespace zipper::test {
namespace {

class FileTimes : public CliTest {
 protected:
  // The time that a dry run gives a file of this name, or "refused".
  std::string time_of(const std::string& path, const std::string& flags = "") {
    write(path, "k\n1\n");
    const Outcome outcome = run("PGTZ=UTC zipper load t '" + path + "' --dry-run " + flags);
    if (outcome.status != 0) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "--date-format", outcome.err);
      return "refused";
    }
    return outcome.out.substr(path.size() + 2, outcome.out.find(": 1 row") - path.size() - 2);
  }
};

TEST_F(FileTimes, ANameGivesItsTimeInEachClearSpelling) {
  track("k int", ", grain => 'timestamptz'");
  for (const auto& [path, time] : std::initializer_list<std::pair<const char*, const char*>>{
           {"u_20200621083000.csv", "2020-06-21 08:30:00"},
           {"u_2020-06-21_0830.csv", "2020-06-21 08:30:00"},
           {"u_2020-06-21T08:30:15.250Z.csv", "2020-06-21 08:30:15.250+00:00"},
           {"u_20200621T083000-0700.csv", "2020-06-21 08:30:00-07:00"},
           {"u 2020-06-21 at 5.30.00 PM.csv", "2020-06-21 17:30:00"},
           {"u_2020-06-21_12am.csv", "2020-06-21 00:00:00"},
           {"u_21Jun2020.csv", "2020-06-21"},
           {"u_21-JUN-2020-08-30-00.csv", "2020-06-21 08:30:00"},
           {"u June 21st, 2020.csv", "2020-06-21"},
           {"u_2020-Sept-01.csv", "2020-09-01"},
           {"top2000_2020-06-21_v2.csv", "2020-06-21"},
           {"u_2020-06-21_3.csv", "2020-06-21"},
           {"2019-01-01/2020-06-21/eu/u.csv", "2020-06-21"},
           {"2020/06/22/part-000101.csv", "2020-06-22"},
           {"2019-01-01/u_2020-06-21.csv", "2020-06-21"},
           {"2020-06-21/0830/u_2020-06-21.csv", "2020-06-21 08:30:00"},
           {"dt=2020-06-21/hr=8/0", "2020-06-21 08:00:00"},
           {"dt=2020-06-21/shop=12/0", "2020-06-21"}}) {
    EXPECT_EQ(time_of(path), time) << path;
  }
}

TEST_F(FileTimes, AnythingElseLikeADateIsRefused) {
  track("k int", ", grain => 'timestamptz'");
  for (const char* path : {"u_2020-06.csv",
                           "u_202006.csv",
                           "u_200621.csv",
                           "u_21.6.20.csv",
                           "u_21Jun20.csv",
                           "u_Jun2020.csv",
                           "u_june.csv",
                           "u_2020Q2.csv",
                           "u_2020-W25.csv",
                           "u_1592697600.csv",
                           "u_06-21.csv",
                           "u_2020.csv",
                           "u_31Jun2020.csv",
                           "u_20200621250000.csv",
                           "u_2020-06-21_08.csv",
                           "21-06-2020/u.csv",
                           "2020/06/u.csv",
                           "month=2020-06/u.csv",
                           "2020-06-21/u_22-06-2020.csv",
                           "2020-06-21/u_1700.csv",
                           "2020-06-21_u_083000.csv",
                           "u_5pm_2020-06-21.csv"}) {
    EXPECT_EQ(time_of(path), "refused") << path;
  }
  const std::string yesterday = time_of("u.csv");
  for (const char* path :
       {"sp500.csv", "v2/part-00001.csv", "decimal_marks.csv", "u_20190812-aaaa-4bbb-8ccc-0123456789ab.csv"}) {
    const std::string time = time_of(path);
    EXPECT_TRUE(time == yesterday || time == time_of("u.csv")) << path << ": " << time;
  }
}

TEST_F(FileTimes, AFolderHidesNoTimeAndNoDate) {
  track("k int", ", grain => 'timestamp'");
  write("lake/dt=2020-06-21/hr=08/0", "k\n1\n");
  write("lake/dt=2020-06-21/hr=17/0", "k\n2\n");
  expect_failure(1, "zipper load t lake", {"a time of its own"});
  ok("zipper load t lake/*/hr=*");
  EXPECT_EQ(versions("k, start_date"), "1|2020-06-21 08:00:00\n2|2020-06-21 17:00:00\n");
  write("in/u_2020-06-22.csv", "k\n3\n");
  write("in/u_200623.csv", "k\n4\n");
  expect_failure(1, "zipper load t in", {"u_200623.csv", "like a date"});
}

TEST_F(FileTimes, APatternReadsTheRest) {
  track("k int", ", grain => 'timestamptz'");
  EXPECT_EQ(time_of("u2_01-02-2020.csv", "--date-format %d-%m-%Y"), "2020-02-01");
  EXPECT_EQ(time_of("u_2020-06.csv", "--date-format %Y-%m"), "2020-06-01");
  EXPECT_EQ(time_of("u_2020173.csv", "--date-format %Y%j"), "2020-06-21");
  EXPECT_EQ(time_of("u_1592728200.csv", "--date-format u_%s"), "2020-06-21 08:30:00+00:00");
  EXPECT_EQ(time_of("21.06.20/0830.csv", "--date-format %d.%m.%y/%H%M"), "2020-06-21 08:30:00");
  for (const char* path : {"u.csv", "u_01-02-20.csv", "u_30-02-2020.csv", "01-02-2020_02-02-2020.csv"}) {
    EXPECT_EQ(time_of(path, "--date-format %d-%m-%Y"), "refused") << path;
  }
  write("in/u_210620.csv", "k\n1\n");
  write("in/u_220620.csv", "k\n2\n");
  ok("PGTZ=UTC zipper load t in --date-format %d%m%y");
  EXPECT_EQ(versions("k, (start_date AT TIME ZONE 'UTC')::date"), "1|2020-06-21\n2|2020-06-22\n");
}

TEST_F(FileTimes, TwoSnapshotsOfADayAreTwoVersionsOfTimestampsUnlessTheyMayBeParts) {
  track("k int, v text", ", grain => 'timestamp'");
  write("u_20200621_1700.csv", "k,v\n1,b\n");
  write("u_20200621_0800.csv", "k,v\n1,a\n");
  ok("zipper load t u_* --snapshot");
  EXPECT_EQ(versions("v, start_date"), "a|2020-06-21 08:00:00\nb|2020-06-21 17:00:00\n");
  write("p_20200622_0001.csv", "k,v\n1,b\n");
  write("p_20200622_0002.csv", "k,v\n2,b\n");
  expect_failure(1, "zipper load t p_* --snapshot", {"both the snapshot"});
}

TEST_F(FileTimes, TheFilesOfADayGiveOneHistoryInEveryOrder) {
  track("k int, v text");
  write("first_2020-06-20.csv", "k,v\n1,old\n2,old\n3,old\n4,old\n");
  write("20200621_0800.csv", "k,v,gone\n1,a,\n2,a,\n5,a,\n");
  write("20200621_1200.csv", "k,v\n1,b\n3,old\n4,b\n");
  write("20200621_1700.csv", "k,v,gone\n1,old,\n4,,true\n6,c,\n");
  std::vector<std::string> loads = {"20200621_0800.csv --deleted-column gone", "20200621_1200.csv --snapshot",
                                    "20200621_1700.csv --deleted-column gone"};
  ok("zipper load t first_*");
  do {
    ok("zipper rollback t 2020-06-20 --yes");
    for (const std::string& load : loads) ok("zipper load t " + load);
    EXPECT_EQ(versions(),
              "1|old|2020-06-20|9999-12-31\n2|old|2020-06-20|2020-06-20\n3|old|2020-06-20|9999-12-31\n"
              "4|old|2020-06-20|2020-06-20\n6|c|2020-06-21|9999-12-31\n")
        << loads[0] << ", " << loads[1];
  } while (std::ranges::next_permutation(loads).found);
}

// Large files reach the table by other ways, on which the command or the server leaves unchanged rows out.
TEST_F(FileTimes, TheUnchangedRowsOfALargeFileRankToo) {
  track("k int, v text");
  ok("rows() { echo k,v; seq -f \"%g,$1-$(printf %040d 0)\" 8000; }\n"
     "rows a | tee 2020-06-20.csv 20200621_1700.csv > 20200622_0800.csv; rows b | tee 20200621_0800.csv > "
     "20200622_1700.csv\n"
     "zipper load t 2020-06-20.csv 20200621_1700.csv; zipper load t 20200621_0800.csv --snapshot\n"
     "zipper load t 20200622_1700.csv --snapshot; zipper load t 20200622_0800.csv\n"
     "cp 20200622_1700.csv 20200622_0900.csv; sed -i 2d 20200622_0900.csv; zipper load t 20200622_0900.csv --snapshot");
  EXPECT_EQ(sql("SELECT left(v, 1), start_date, end_date, count(*) FROM t GROUP BY 1, 2, 3 ORDER BY 1"),
            "a|2020-06-20|2020-06-21|8000\nb|2020-06-22|9999-12-31|8000\n");
}

TEST_F(FileTimes, ALaterSnapshotOutranksOnlyItsOwnScope) {
  sql("CREATE TABLE t (shop text, k int, v text); SELECT zipper_track('t', key => 'shop, k')");
  write("20200621_1700.csv", "shop,k,v\neu,1,late\n");
  write("20200621_0800.csv", "shop,k,v\neu,1,early\neu,2,early\nus,3,early\n");
  ok("for hour in 17 08; do zipper load t *_${hour}00.csv --snapshot --scope shop; done");
  EXPECT_EQ(versions("k, v"), "1|late\n3|early\n");
}

TEST_F(FileTimes, ARowsTimeOfDayRanksAcrossLoadsUntilItIsTakenBack) {
  track("k int, v text");
  write("late.csv", "k,v,at\n1,late,2020-06-21 17:00\n2,early,2020-06-21 08:00\n");
  write("early.csv", "k,v,at\n1,early,2020-06-21 09:00\n2,late,2020-06-21 09:00\n");
  const std::string early = "zipper load t early.csv --date-column at --reload";
  const std::string late = "zipper load t late.csv --date-column at --reload";
  ok(late);
  EXPECT_TRUE(ok(early).ends_with("0 inserted, 1 updated, 0 deleted, 1 unchanged\n"));
  EXPECT_EQ(versions("v"), "late\nlate\n");
  for (const std::string taking_back :
       {"SELECT zipper_undo('t', min(load_id)) FROM zipper_loads('t')", "SELECT zipper_retract('t', '2020-06-21')",
        "SELECT zipper_retract('t', '2020-06-21', key => '{\"k\": 1}')", "SELECT zipper_erase('t', '{\"k\": 1}')"}) {
    sql(taking_back);
    ok(early);
    EXPECT_EQ(versions("v"), "early\nlate\n") << taking_back;
    ok(late);
  }
  ok(R"(printf 'k,v\n1,by hand\n' | zipper load t - --date 2020-06-21)");
  EXPECT_EQ(versions("v"), "by hand\nlate\n");
}

TEST_F(FileTimes, ARowThatALaterPartialOneWouldHideIsRefused) {
  track("k int, v text, w text");
  load("k,v,w\n1,old,old\n");
  write("20200621_1700.csv", "k,v\n1,late\n");
  write("20200621_0800.csv", "k,w\n1,early\n");
  ok("zipper load t *_1700.csv --partial");
  expect_failure(1, "zipper load t *_0800.csv --partial", {"later row", "--reload"});
  ok("zipper retract t 2020-06-21 --yes; zipper load t 2020* --partial --reload; zipper load t 2020* --partial "
     "--reload");
  EXPECT_EQ(versions("v, w"), "old|old\nlate|early\n");
}

}  // namespace
}  // namespace zipper::test
