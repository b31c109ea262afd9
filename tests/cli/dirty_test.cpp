// Published lists and extracts: footers, short rows, bad rows, and the columns that steer a load.

#include "cli_test.h"

namespace zipper::test {
namespace {

using Dirty = CliTest;

TEST_F(Dirty, AFooterIsRefusedOrLeftOut) {
  track("k text, v text, w text");
  const std::string rows = "k|v|w\n1|a|b\n2|a|b\n";
  write("f.csv", rows + "File Creation Time: 0621202018:02||\n");
  expect_failure(1, "zipper load t f.csv --dry-run", {"File Creation Time", "--skip-footer 1"});
  EXPECT_EQ(run("zipper load t f.csv --dry-run --skip-footer 1").err, "");
  expect_refused(rows + "2 rows\n\n", "", {"line 4", "--skip-footer"});
  write("f.csv", rows);
  expect_failure(1, "zipper load t f.csv --dry-run --skip-footer 1", {"\"2|a|b\", which looks like a row"});
  load(rows + "\"Source: us\r\n\r\n(c) 2020\n\n \n", "--skip-footer 3");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

TEST_F(Dirty, ShortRowsArePaddedUnlessTheFileMayBeCutOff) {
  track("k int, v text, w text");
  expect_refused("k,v,w\n1,a\n2,a,b\n", "", {"line 2", "--pad"});
  expect_refused("k,v,w\n1,a,b,c\n", "--pad", {"line 2", "4 fields"});
  expect_refused("k,v,w\n1,a,b\n2,a", "--pad", {"line 3", "cut off", "--force"});
  write("f.csv", "k,v,w\n1,a\n2,a,b\n3\n");
  expect_failure(0, "zipper load t f.csv --pad", {"padded 2 short rows with NULL, the first on line 2"});
  load("4\001a\n", "--hive --pad");
  EXPECT_EQ(versions("k, v, w"), "1|a|~\n2|a|b\n3|~|~\n4|a|~\n");
}

TEST_F(Dirty, TheHintFitsTheValue) {
  track("k int, d date, n int");
  const auto hint = [&](const std::string& row) {
    write("f.csv", "k,d,n,gone\n" + row + "\n");
    return ok("! zipper load t f.csv --deleted-column gone 2> err; grep HINT err");
  };
  for (const auto& [row, part] :
       std::initializer_list<std::pair<std::string, std::string>>{{"Total,,5,", "--skip-footer"},
                                                                  {",,5,", "--skip-footer"},
                                                                  {"1,Grand total,5,", "--skip-footer"},
                                                                  {"1,45292,5,", "serial"},
                                                                  {"1,45292.5,5,", "serial"},
                                                                  {"1,#N/A,5,", "--null"},
                                                                  {"1,,five,", "--max-rejected"},
                                                                  {"1,,5,D", "--deleted-values"}}) {
    const std::string given = hint(row);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, given) << row;
    EXPECT_EQ(given.find("--null") != std::string::npos, part == "--null") << row;
  }
}

TEST_F(Dirty, RejectedRowsAreCountedAndListedAndLeaveTheirKeys) {
  track("k int, n int CHECK (n > 0)");
  ok(R"(printf 'k,n\n1,1\n2,1\n3,1\n' | zipper load t - --date 2019-12-31)");
  const std::string file = "k,n\n1,x\n,5\n2,-1\n3,2\n";
  expect_refused(file, "--snapshot --max-rejected 2", {"--max-rejected"});
  EXPECT_TRUE(load(file, "--snapshot --max-rejected 3").ends_with("1 updated, 0 deleted, 0 unchanged, 3 rejected\n"));
  EXPECT_EQ(ok("zipper asof t today"), "k,n\n1,1\n2,1\n3,2\n");
  EXPECT_EQ(json_lines("zipper rejects t --json", "string_agg(j #>> '{data,n}', ' ' ORDER BY j #>> '{data,k}')"),
            "x -1 5\n");
  EXPECT_EQ(ok("zipper rejects t | cut -d, -f1 | uniq"),
            "load_id\n" + sql("SELECT max(load_id) FROM zipper_loads('t')"));
}

TEST_F(Dirty, OfRepeatedKeysTheFirstOrTheLastInTheFileWins) {
  track("k int, v text");
  // Short rows after long ones would fit into the gaps of earlier pages.
  ok("{ echo k,v; seq -f \"%g,$(printf %01500d 0)\" 300; seq -f %g,last 300; } > f.csv");
  expect_failure(1, "zipper load t f.csv", {"--duplicates"});
  ok("zipper load t f.csv --duplicates first --date 2020-01-01; zipper load t f.csv --duplicates last --date "
     "2020-01-02");
  EXPECT_EQ(sql("SELECT length(v), start_date, count(*) FROM t GROUP BY 1, 2 ORDER BY 2"),
            "1500|2020-01-01|300\n4|2020-01-02|300\n");
}

TEST_F(Dirty, MarkersAndMissingColumnsHaveTheirFlags) {
  track("k int, v text, n int");
  load("k,v,n\n1,a,1\n2,b,2\n3,c,3\n");
  load("k,v,n,op\n1,x,?,U\n2,,,D\n", "--deleted-column op --deleted-values 'D,\"x' --unchanged-marker '?'");
  for (const std::string values : {"'X, D'", "'{X,D}'"}) {
    load("k,v,n\n4,d,4\n");
    load("k,v,n,op\n4,,,D\n", "--deleted-column op --deleted-values " + values);
  }
  load("k,v\n3,z\n", "--missing-columns null");
  EXPECT_EQ(versions("k, v, n"), "1|x|1\n3|z|~\n");
}

TEST_F(Dirty, AnExtractDatedByItsRowsIsNoSeriesOfSnapshots) {
  track("k int");
  ok("{ echo k,at; for k in $(seq 28); do echo $k,2020-02-$k; done; } > f.csv; head -n -1 f.csv > g.csv");
  expect_failure(1, "zipper load t f.csv --date-column at --snapshot", {"--missing-at"});
  expect_failure(2, "zipper load t f.csv --extracted-at 2020-03-01", {"--date-column"});
  expect_failure(2, "zipper load t f.csv g.csv --date-column at --missing-at 2020-03-01", {"one file"});
  ok("zipper load t f.csv --date-column at --missing-at 2020-03-01; zipper load t g.csv --date-column at --missing-at "
     "2020-03-02");
  EXPECT_EQ(sql("SELECT end_date, count(*) FROM t GROUP BY 1 ORDER BY 1"), "2020-03-01|1\n9999-12-31|27\n");
  ok("printf 'k,at\\n28,2020-02-28\\n' > h.csv; zipper load t h.csv --date-column at --extracted-at 2020-03-03");
  EXPECT_EQ(sql("SELECT count(*), max(start_date) FROM t WHERE end_date = '9999-12-31'"), "28|2020-03-03\n");
}

TEST_F(Dirty, ATimeInTheDeletedColumnClosesTheKeyThen) {
  track("k int");
  write("f.csv", "k,at,gone\n1,2020-01-01,2020-01-05\n2,2020-01-01,\n");
  ok("zipper load t f.csv --date-column at --deleted-column gone");
  EXPECT_EQ(versions(), "1|2020-01-01|2020-01-04\n2|2020-01-01|9999-12-31\n");
}

TEST_F(Dirty, SequenceColumnsAreRankedByTheirValues) {
  track("k int, v text");
  load("k,v,lsn\n1,late,0/100\n1,early,0/FF\n", "--sequence-column lsn");
  load("k,v,at\n2,late,2020-01-01T00:00:00.5Z\n2,early,2020-01-01T00:00:00Z\n", "--sequence-column at");
  load("k,v,File No,pos\n3,early,9,99\n3,late,10,10\n3,early,10,9\n", "--sequence-column 'file no,pos'");
  EXPECT_EQ(versions("v"), "late\nlate\nlate\n");
}

TEST_F(Dirty, TheTablesSequenceRanksAcrossLoads) {
  write("f.csv", "k,v,lsn\n1,late,0/100\n");
  ok("zipper init t f.csv --key k --sequence LSN");
  load("k,v,lsn\n1,late,0/100\n");
  load("k,v,lsn\n1,early,0/FF\n");
  EXPECT_EQ(versions("v"), "late\n");
  expect_refused("k,v\n1,none\n", "", {"lsn"});
}

}  // namespace
}  // namespace zipper::test
