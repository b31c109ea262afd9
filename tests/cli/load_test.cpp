#include "cli_test.h"

namespace zipper::test {
namespace {

using Init = CliTest;
using Load = CliTest;

TEST_F(Init, NamesTextColumnsAsTheHeaderDoesAndLoadsNothing) {
  write("f.csv", "Staff\n\nSystem ID; Site ;\"a\"\"; b\";\n1;x;y;\n");
  ok(R"(zipper init '"My Staff"' f.csv --key 'site, "System ID"')");
  EXPECT_EQ(sql("SELECT attname, atttypid::regtype FROM pg_attribute "
                "WHERE attrelid = '\"My Staff\"'::regclass AND attnum > 0 ORDER BY attnum"),
            "System ID|text\nSite|text\na\"; b|text\nstart_date|date\nend_date|date\n");
  EXPECT_EQ(sql("SELECT key FROM zipper_tables"), "\"Site\", \"System ID\"\n");
  EXPECT_EQ(ok("zipper load '\"My Staff\"' f.csv --date 2020-01-01"),
            "f.csv: 2020-01-01: 1 row, 1 inserted, 0 updated, 0 deleted, 0 unchanged\n");
}

TEST_F(Init, ARefusalLeavesNoTable) {
  write("f.csv", "k,v,end_date\n");
  expect_failure(1, "zipper init t f.csv --key id", {"f.csv", "\"id\""});
  expect_failure(1, "zipper init t f.csv --key k", {"end_date", "--end-column"});
  expect_failure(1, "zipper init t f.csv --key k --end-column until --ignore nothing", {"nothing"});
  expect_failure(2, "zipper init 't (a int); --' f.csv --key k --end-column until", {"SQL's spelling"});
  expect_failure(2, "zipper init t f.csv --key k --grain week", {"--grain"});
  expect_failure(2, "zipper init t f.csv --key k --max-deleted 20%", {"--max-deleted"});
  EXPECT_EQ(sql("SELECT to_regclass('t')"), "~\n");
  ok("zipper init t f.csv --key k --end-column until");
  expect_failure(1, "zipper init t f.csv --key k --end-column until", {"already exists"});
}

TEST_F(Init, ColumnsThatSteerTheLoadsStayOutOfTheTable) {
  write("f.csv", "k,v,DT,gone,seq\n1,a,2020-01-01,,1\n1,a,2020-01-02,,2\n");
  const std::string flags = " --date-column dt --deleted-column gone --sequence-column seq";
  expect_failure(1, "zipper init t f.csv --key k --date-column day", {"f.csv", "\"day\""});
  ok("zipper init t f.csv --key k" + flags);
  EXPECT_EQ(run("zipper load t f.csv --snapshot" + flags).err, "");
  EXPECT_EQ(versions(), "1|a|2020-01-01|9999-12-31\n");
  expect_failure(0, "zipper init u f.csv --key k && zipper load u f.csv --snapshot" + flags, {"init --date-column"});
}

TEST_F(Init, AHeaderLongerThanANameStillMatches) {
  write("f.csv", "k," + std::string(62, 'x') + "été\n1,a\n");
  ok("zipper init t f.csv --key k && zipper load t f.csv");
  EXPECT_EQ(versions(std::string(62, 'x')), "a\n");
}

TEST_F(Load, FilesLoadInTheOrderOfTheDatesInTheirNames) {
  track("k int, v text");
  write("a_20200103_0830.csv", "k,v\n1,c\n");
  write("b.2020-01-01.csv", "k,v\n1,a\n2,x\n");
  write("dt=2020-01-02/000000_0", "k,v\n1,b\n2,x\n");
  EXPECT_EQ(ok("zipper load t a_* b.* dt=*/* --snapshot"),
            "b.2020-01-01.csv: 2020-01-01: 2 rows, 2 inserted, 0 updated, 0 deleted, 0 unchanged\n"
            "dt=2020-01-02/000000_0: 2020-01-02: 2 rows, 0 inserted, 1 updated, 0 deleted, 1 unchanged\n"
            "a_20200103_0830.csv: 2020-01-03: 1 row, 0 inserted, 1 updated, 1 deleted, 0 unchanged\n");
}

TEST_F(Load, AFolderStandsForItsDatedFiles) {
  write("in/20200101120000.csv", "k\n1\n");
  write("in/README.md", "Not data.\n");
  write("in/20200101120000.csv~", "k\n2\n");
  write("in/20200101120000.csv.BAK", "k\n3\n");
  write("in/.2020-01-02.csv.crc", "Not data.\n");
  ok("zipper init t in --key k; zipper load t in");
  EXPECT_EQ(versions("k, start_date"), "1|2020-01-01\n");
}

TEST_F(Load, TheTimeInANameOrdersTheFilesOfADay) {
  track("k int, v text");
  write("a_20200622170000.csv", "k,v\n1,late\n");
  write("b_2020-06-22T08-30.csv", "k,v\n1,early\n2,early\n");
  write("dt=2020-06-22/hr=09/0", "k,v\n1,morning\n2,morning\n");
  ok("zipper load t a_* dt=*/*/* b_*");
  EXPECT_EQ(versions("v"), "late\nmorning\n");
}

TEST_F(Load, FilesWhoseRowsHaveDatesLoadInTheOrderOfTheirNamesToo) {
  track("k int, v text");
  write("x_2020-6-10.csv", "k,v,dt\n1,corrected,2020-06-09\n");
  write("x_2020-6-9.csv", "k,v,dt\n1,wrong,2020-06-09\n");
  write("fix.csv", "k,v,dt\n1,by hand,2020-06-09\n");
  ok("zipper load t x_2020-6-10.csv x_2020-6-9.csv --date-column dt");
  EXPECT_EQ(versions("v"), "corrected\n");
  ok("zipper load t x_2020-6-9.csv fix.csv --date-column dt");
  EXPECT_EQ(versions("v"), "by hand\n");
}

TEST_F(Load, ADateIsFoundInEachWayOfNamingADay) {
  track("k int");
  for (const std::string path :
       {"dt=2020-06-21/region=eu/000000_0", "region=eu/dt=20200621/hr=08/000000_0",
        "year=2020/month=6/day=21/part-0.csv", "u_2020062108.csv", "u_20200621083000123.csv", "u_2020年6月21日.csv"}) {
    write(path, "k\n1\n");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, ": 2020-06-21: ", ok("zipper load t " + path));
  }
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ": 2020-06-21: ", ok("cd dt=2020-06-21/region=eu; zipper load t 000000_0"));
}

TEST_F(Load, AFolderGivesItsFilesTheirDate) {
  track("k int");
  write("2020-06-20/u.csv", "k\n1\n");
  write("2020-06-21/u.csv", "k\n2\n");
  ok("zipper load t */u.csv");
  EXPECT_EQ(versions("start_date"), "2020-06-20\n2020-06-21\n");
}

TEST_F(Load, TheDateFlagGoesBeforeTheName) {
  track("k int");
  write("2020-01-05.csv", "k\n1\n");
  ok("zipper load t 2020-01-05.csv --date '2 Jan 2020'");
  EXPECT_EQ(versions("start_date"), "2020-01-02\n");
}

TEST_F(Load, AFileWithoutADateIsOfYesterdayInTheTablesZone) {
  // These zones are 25 hours apart, so they never share a day.
  track("k int", ", time_zone => 'Pacific/Kiritimati'");
  const std::string yesterday = "SELECT (now() AT TIME ZONE 'Pacific/Kiritimati')::date - 1";
  const std::string before = sql(yesterday);
  const std::string printed = ok("printf 'k\\n1\\n' | PGTZ=Pacific/Pago_Pago zipper load t -");
  const std::string stored = versions("start_date");
  EXPECT_TRUE(stored == before || stored == sql(yesterday)) << stored;
  EXPECT_TRUE(printed.starts_with("standard input: " + stored.substr(0, 10))) << printed;
}

TEST_F(Load, ANameWhoseDateIsInDoubtIsRefused) {
  track("k int");
  for (const std::string name : {"2020-02-30.csv", "20200101-20200131.csv", "x_01-02-2020.csv", "31012020.csv"}) {
    write(name, "k\n1\n");
    expect_failure(1, "zipper load t " + name, {name, "--date"});
  }
  EXPECT_EQ(versions(), "");
}

TEST_F(Load, TwoSnapshotsOfOneDateAreRefused) {
  track("k int");
  write("part1.csv", "k\n1\n");
  write("part2.csv", "k\n2\n");
  expect_failure(1, "zipper load t part*.csv --snapshot", {"part1.csv and part2.csv"});
  ok("zipper load t part*.csv");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

TEST_F(Load, SoAreTwoWhoseRowsHaveOneDateAndScope) {
  ok("echo 'Site,k' | zipper init t - --key site,k");
  write("a.csv", "site,k,dt\neu,1,2020-06-20\n");
  write("b.csv", "site,k,dt\nus,2,20 June 2020\n");
  write("c.csv", "site,k,dt\neu,3,2020-06-21\neu,3,2020-06-20\n");
  const std::string flags = " --snapshot --date-column dt --force";
  expect_failure(1, "zipper load t a.csv b.csv" + flags, {"b.csv: the snapshot of 2020-06-20 is also in a.csv"});
  EXPECT_EQ(versions("k"), "1\n");
  expect_failure(1, "zipper load t ?.csv --scope site" + flags, {"c.csv", "2020-06-20 for eu", "a.csv"});
  expect_failure(1, "zipper load t ?.csv --snapshot --scope site --date 2020-06-20 --extra-columns skip",
                 {"c.csv", "2020-06-20 for eu"});
  EXPECT_EQ(versions("k"), "1\n2\n");
  ok("zipper load t ?.csv --scope site --date 2020-06-21" + flags);
  EXPECT_EQ(versions("k, end_date"), "1|2020-06-20\n2|9999-12-31\n3|9999-12-31\n");
}

TEST_F(Load, ARefusedFileKeepsThoseBeforeItAndStopsThoseAfter) {
  track("k int");
  write("2020-01-01.csv", "k\n1\n");
  write("2020-01-02.csv", "k\n2\nx\n");
  write("2020-01-03.csv", "k\n3\n");
  expect_failure(1, "zipper load t 2020-01-01.csv missing.csv", {"missing.csv", "no such file"});
  EXPECT_EQ(versions("k"), "");
  expect_failure(1, "zipper load t *.csv", {"2020-01-02.csv", "1 later file"});
  EXPECT_EQ(versions("k"), "1\n");
}

TEST_F(Load, ADryRunCountsAndARerunChangesNothing) {
  track("k int");
  EXPECT_EQ(load("k\n1\n", "--dry-run"),
            "f.csv: 2020-01-01: 1 row, 1 inserted, 0 updated, 0 deleted, 0 unchanged (dry run)\n");
  EXPECT_EQ(versions(), "");
  load("k\n1\n");
  EXPECT_EQ(load("k\n1\n", "--reload"), "f.csv: 2020-01-01: 1 row, 0 inserted, 0 updated, 0 deleted, 1 unchanged\n");
}

TEST_F(Load, ASnapshotThatIsEmptyOrCutAtALineEndNeedsForce) {
  track("k int");
  ok("{ echo k; seq 100; } | zipper load t - --snapshot --date 2019-12-31");
  expect_refused("k\n", "--snapshot", {"--force"});
  expect_refused("k\n1\n2\n3\n", "--snapshot", {"97", "100", "--force"});
  EXPECT_EQ(load("k\n1\n2\n3\n", "--snapshot --force"),
            "f.csv: 2020-01-01: 3 rows, 0 inserted, 0 updated, 97 deleted, 3 unchanged\n");
}

TEST_F(Load, AChangeLogLoadsByItsOwnColumnsWhateverItsName) {
  track("k int, v text");
  write("2020-03-03.csv", "K,V,DT,Gone,Seq\n1,late,2020-01-01,no,10\n1,early,2020-01-01,,9\n1,,2020-01-03,TRUE,11\n");
  ok("zipper load t 2020-03-03.csv --date-column dt --deleted-column gone --sequence-column seq");
  EXPECT_EQ(versions(), "1|late|2020-01-01|2020-01-02\n");
}

TEST_F(Load, ASequenceInATextColumnIsOrderedByValueAndStoredAsItIs) {
  track("k text, seq text");
  load("k,seq\n1,010\n1,9\n", "--sequence-column seq");
  load("k,seq\n2,1 Feb 2020\n2,2 Jan 2020\n", "--sequence-column seq");
  EXPECT_EQ(versions("seq"), "010\n1 Feb 2020\n");
}

TEST_F(Load, ASequenceThatTheTableLacksIsOrderedByValue) {
  track("k int, v text");
  load("k,v,seq\n1,late,10\n1,early,9\n", "--sequence-column seq");
  load("k,v,seq\n2,late,01/02/2020 9:00\n2,early,31/01/2020 10:00\n", "--sequence-column seq");
  EXPECT_EQ(versions("v"), "late\nlate\n");
  expect_refused("k,v,seq\n3,a,01/02/2020\n", "--sequence-column seq", {"line 2", "--date-order"});
  expect_refused("k,v,seq\n3,a,1\n3,b,x\n", "--sequence-column seq", {"\"seq\"", "only numbers or only times"});
}

TEST_F(Load, AHeaderlessFileLacksComputedColumnsAndEndsInItsDate) {
  track("id int GENERATED ALWAYS AS IDENTITY, k int, v text, twice int GENERATED ALWAYS AS (k * 2) STORED");
  write("f.txt", "4\ta\t2020-01-01\n4\tb\t2020-01-02\n");
  ok("zipper load t f.txt --no-header --date-column dt --date 2020-01-02");
  EXPECT_EQ(versions("k, v, twice, start_date"), "4|b|8|2020-01-02\n");
}

TEST_F(Load, ColumnsCanBeLeftOutSkippedOrAdded) {
  track("k int, v text, w text");
  load("k,v,w\n1,a,b\n");
  load("k,v\n1,c\n", "--partial");
  load("k,v,w,x\n1,,d,y\n", "--ignore-nulls --extra-columns skip");
  EXPECT_EQ(versions("v, w"), "c|d\n");
  write("2020-01-02.csv", "k,v,w,Extra\n1,c,d,y\n");
  write("2020-01-03.csv", "k,v,w,EXTRA\n1,c,d,z\n");
  ok("zipper load t 2020-*.csv --extra-columns add");
  EXPECT_EQ(versions("\"Extra\""), "~\ny\nz\n");
}

TEST_F(Load, AColumnNamedLikeZippersOwnIsTheUsers) {
  track("k int");
  load("k,Start Date\n1,a\n", "--extra-columns add");
  load("k,start date\n1,b\n");
  EXPECT_EQ(versions("\"Start Date\", start_date"), "b|2020-01-01\n");
}

TEST_F(Load, ClosedStreamsDoNotReachTheConnection) {
  track("k int");
  write("20200101.csv", "k\n1\n");
  write("20200102.csv", "k\n2\n");
  ok("zipper load t *.csv >&- 2>&-");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

TEST_F(Load, AScopedSnapshotClosesOnlyItsOwnKeys) {
  ok("printf 'Site,k\\na,1\\na,2\\nb,3\\n' > f.csv; zipper init t f.csv --key site,k; zipper load t f.csv --date "
     "20191231");
  load("site,k\na,1\n", "--snapshot --scope site");
  EXPECT_EQ(versions("k, end_date"), "1|9999-12-31\n2|2019-12-31\n3|9999-12-31\n");
}

TEST_F(Load, NeitherTheSearchPathNorTheFilesNameMisleadsIt) {
  sql("DROP EXTENSION zipper; CREATE SCHEMA ext; CREATE EXTENSION zipper SCHEMA ext; CREATE SCHEMA off;"
      "CREATE TABLE t (k int); CREATE TABLE off.t (k int); SELECT ext.zipper_track('off.t', 'k')");
  ok(R"(for name in t text date 'a"; b' $'caf\xe9'; do printf 'k\n1\n' > "$name"; zipper load off.t "$name"; done)");
  EXPECT_EQ(ok("zipper asof off.t today"), "k\n1\n");
  EXPECT_EQ(sql("TABLE t"), "");
}

TEST_F(Load, ATerminalGetsAProgressBarAndAPipeDoesNot) {
  track("k int");
  write("f.csv", "k\n1\n");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "####] merging 1 row", ok("script -qec 'zipper load t f.csv' /dev/null"));
  EXPECT_EQ(run("zipper load t f.csv").err, "");
}

}  // namespace
}  // namespace zipper::test
