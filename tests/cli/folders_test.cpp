#include "cli_test.h"

namespace zipper::test {
namespace {

using Folders = CliTest;

TEST_F(Folders, AFolderOfPartsIsOneLoad) {
  track("k int, v text");
  write("out_20200621/part-00000-20190812-aaaa-4bbb-8ccc-0123456789ab-c000.csv", "k,v\n1,a\n");
  write("out_20200621/part-00001.jsonl", "{\"k\": 2, \"v\": \"b\"}\n");
  write("out_20200621/part-00002.csv", "V;K\nc;3\n");
  write("out_20200621/part-00003.csv", "");
  for (const std::string stray : {"_SUCCESS", ".part-00002.csv.crc", "_temporary/0"})
    write("out_20200621/" + stray, "x\n");
  EXPECT_EQ(ok("gzip out*/part-0000[13]*; zipper load t out_20200621/ --snapshot --expect-rows 3"),
            "out_20200621: 2020-06-21: 3 rows, 3 inserted, 0 updated, 0 deleted, 0 unchanged\n");
  EXPECT_EQ(versions("k, v"), "1|a\n2|b\n3|c\n");
}

TEST_F(Folders, ABadPartIsNamedAndNothingLoads) {
  track("k int, v text");
  write("in/a.csv", "k,v\n1,a\n");
  const auto expect_part_refused = [&](const std::string& content, const std::string& problem) {
    write("in/b.csv", content);
    expect_failure(1, "zipper load t in", {"zipper: in: b.csv: " + problem});
  };
  expect_part_refused("k,v\n2,a,b\n", "line 2: the row has 3 fields");
  expect_part_refused("k,v\n,a\n", "line 2: column \"k\" is empty");
  expect_part_refused("k\n2\n", "this part lacks the column \"v\"");
  expect_part_refused("k,v,w\n2,a,b\n", "this part has the column \"w\"");
  EXPECT_EQ(versions(), "");
  ok("zipper load t in --extra-columns skip");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

TEST_F(Folders, ADayWhoseFilesLoadOneByOneIsNotCalledEmpty) {
  write("t/dt=2020-06-21/x_2020-06-21T0800.csv", "k,v\n1,a\n");
  write("t/dt=2020-06-21/x_2020-06-21T0900.csv", "k,v\n1,b\n");
  ok("zipper init t t --key k");
  EXPECT_EQ(run("zipper load t t --dry-run").err, "");
}

TEST_F(Folders, EachDaysPartitionsAreOneLoadAndGiveTheirColumns) {
  write("t/dt=2020-06-21/region=eu%2Fwest/20200630_083000_00012_abcde", "k,v\n1,a\n");
  write("t/dt=2020-06-21/region=us/HIVE_UNION_SUBDIR_1/000000_0", "k,v\n1,b\n");
  write("t/dt=2020-06-22/region=us/x_2020-06-22_1.csv", "k,v\n1,c\n");
  write("t/dt=2020-06-22/region=us/x_2020-06-22_2.csv", "k,v\n2,c\n");
  write("t/dt=2020-06-23/_SUCCESS", "");
  write("t/README", "Not data.\n");
  ok("zipper init t t --key region,k");
  EXPECT_EQ(ok("zipper load t t --snapshot 2>&1"),
            "zipper: note: t/dt=2020-06-23: the folder is empty, and was left out\n"
            "t/dt=2020-06-21: 2020-06-21: 2 rows, 2 inserted, 0 updated, 0 deleted, 0 unchanged\n"
            "t/dt=2020-06-22: 2020-06-22: 2 rows, 1 inserted, 1 updated, 1 deleted, 0 unchanged\n");
  EXPECT_EQ(sql("SELECT k, v, region, end_date FROM t ORDER BY v, k"),
            "1|a|eu/west|2020-06-21\n1|b|us|2020-06-21\n1|c|us|9999-12-31\n2|c|us|9999-12-31\n");
}

TEST_F(Folders, TheDateMayBeAtAnyLevelAndHivesTextLacksThePartitions) {
  track("k int, region text, v text");
  write("t/region=eu/year=2020/month=6/day=9/000000_0", "1\001a\n");
  write("t/region=__HIVE_DEFAULT_PARTITION__/year=2020/month=6/day=9/000000_0", "2\001b\n");
  write("t/region=eu/year=2020/month=6/day=10/000000_0", "1\001c\n");
  ok("zipper load t t --format hive --snapshot");
  EXPECT_EQ(versions(), "1|eu|a|2020-06-09|2020-06-09\n1|eu|c|2020-06-10|9999-12-31\n2|~|b|2020-06-09|2020-06-09\n");
}

TEST_F(Folders, InAPartitionChangesWithATimeOfDayLoadInItsOrder) {
  track("k int, v text");
  write("dt=2020-06-21/a_20200621170000.csv", "k,v\n1,late\n");
  write("dt=2020-06-21/b_20200621083000.csv", "k,v\n1,early\n");
  ok("zipper load t dt=*");
  EXPECT_EQ(versions("v"), "late\n");
}

TEST_F(Folders, APartitionCanBeTheDateColumn) {
  track("k int");
  write("t/dt=20200621/0", "k\n1\n");
  ok("zipper load t t --date-column DT");
  EXPECT_EQ(versions(), "1|2020-06-21|9999-12-31\n");
}

TEST_F(Folders, OneThatWouldLoadWronglyIsRefused) {
  track("k int");
  for (const std::string path :
       {"days/2020-06-20/u.csv", "days/2020-06-21/u.csv", "delta/_delta_log/0.json", "delta/a.csv", "none/_SUCCESS",
        "null/dt=2020-06-21/0", "null/dt=__HIVE_DEFAULT_PARTITION__/0"}) {
    write(path, "k\n1\n");
  }
  expect_failure(1, "zipper load t days", {"days/2020-06-21 is no partition"});
  expect_failure(1, "zipper load t delta", {"Delta Lake"});
  expect_failure(1, "zipper load t none", {"no files"});
  expect_failure(1, "zipper load t null", {"__HIVE_DEFAULT_PARTITION__/0 has no date"});
  EXPECT_EQ(versions(), "");
  ok("zipper load t days/* --snapshot");
  EXPECT_EQ(versions(), "1|2020-06-20|9999-12-31\n");
}

}  // namespace
}  // namespace zipper::test
