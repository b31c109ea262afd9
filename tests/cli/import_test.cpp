#include <algorithm>
#include <array>
#include <random>

#include "cli_test.h"

namespace zipper::test {
namespace {

using Import = CliTest;

const std::string kHeader = "k,v,start_date,end_date\n";
// Equal neighbours, a gap and a deleted key, in no order.
const std::string kHistory = kHeader +
                             "1,a,2020-01-03,9999-12-31\n2,x,2020-01-01,2020-01-01\n1,a,2020-01-01,2020-01-02\n"
                             "2,x,2020-01-05,2020-01-09\n3,y,2020-01-01,\n";
const std::string kStored =
    "1|a|2020-01-01|2020-01-02\n1|a|2020-01-03|9999-12-31\n2|x|2020-01-01|2020-01-01\n2|x|2020-01-05|2020-01-09\n"
    "3|y|2020-01-01|9999-12-31\n";

TEST_F(Import, VersionsAreStoredAsGivenAndALateLoadLeavesTheCurrentOnes) {
  write("f.csv", kHistory);
  EXPECT_EQ(ok("zipper import t f.csv --key k --dry-run"), "imported 5 versions into t, 2 current (dry run)\n");
  expect_failure(1, "zipper import t f.csv", {"does not exist", "--key"});
  ok("zipper import t f.csv --key k; zipper check t");
  EXPECT_EQ(versions(), kStored);
  expect_failure(1, "zipper import t f.csv", {"not empty"});
  const std::string late = "printf 'k,v\\n3,z\\n' | zipper load t - --date 2020-01-04; zipper asof t today";
  EXPECT_TRUE(ok(late).ends_with("\n3,y\n"));
  sql("DROP TABLE t; CREATE TABLE t (k int PRIMARY KEY, v text)");
  EXPECT_TRUE(ok("zipper import t f.csv --complete-until=-infinity;" + late).ends_with("\n3,z\n"));
}

TEST_F(Import, AnExportComesBackWhole) {
  const std::string columns =
      "id int GENERATED ALWAYS AS IDENTITY, k int, b bytea, a text[], twice int GENERATED ALWAYS AS (k * 2) STORED";
  for (const std::string layout : {"", ", open_end => 'infinity', current_column => 'live', audit => true",
                                   ", grain => 'timestamptz', open_end => 'null'"}) {
    track(columns, layout);
    sql(R"(ALTER TABLE t RENAME TO old;
           INSERT INTO old (k, b, a, start_date) VALUES (1, '\x00ff', '{"a b",NULL}', '2020-01-01'), (2, '', '{}', '2020-01-01 10:00'),
           (1, NULL, NULL, '2020-01-03'))");
    for (const std::string format : {"", "--hive"}) {
      track(columns, layout);
      ok("export PGTZ=Asia/Tokyo flag=" + format + "; zipper export old $flag | gzip | zipper import t - $flag");
      EXPECT_EQ(versions(), sql("TABLE old ORDER BY k, start_date")) << layout << format;
      EXPECT_EQ(sql("INSERT INTO t (k) VALUES (3) RETURNING id > (SELECT max(id) FROM old); DROP TABLE t"), "t\n");
    }
    sql("DROP TABLE old");
  }
}

TEST_F(Import, ItWorksWithPartitionsAJournalAndASequence) {
  write("f.csv", kHistory);
  sql("CREATE TABLE t (k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);"
      "CREATE TABLE closed PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('9999-12-31');"
      "CREATE TABLE open PARTITION OF t DEFAULT");
  ok("zipper import t f.csv --key k --journal");
  EXPECT_EQ(versions(), kStored);
  EXPECT_EQ(sql("SELECT sum(versions_added - versions_removed) FROM zipper_journal('t')"), "5\n");
  write("g.csv", "k,v,seq,start_date,end_date\n1,new,10,2020-01-01,\n");
  ok("zipper import u g.csv --key k --sequence seq; printf 'k,v,seq\\n1,old,9\\n' | zipper load u - --date 2020-01-01");
  EXPECT_EQ(sql("SELECT v FROM u"), "new\n");
}

// A trigger keeps the server from storing the versions in one pass.
TEST_F(Import, OnePassLeavesWhatTheCarefulWayLeaves) {
  sql("CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'");
  const auto outcome = [&](const std::string& layout, const std::string& more) {
    track("k int, v varchar(3), w int DEFAULT 7", ", ignore => 'w'" + layout);
    sql("SELECT 1;" + more);
    std::string state = ok("zipper import t f.csv 2>&1 || echo refused") + versions();
    state += sql("SELECT action, versions_added, versions_changed FROM zipper_journal('t') ORDER BY seq");
    state += sql("SELECT action, at, unchanged FROM zipper_loads('t') ORDER BY load_id");
    ok(R"(printf 'k,v\n3,z\n4,z\n' | zipper load t - --date 2020-01-12)");
    state += versions();
    sql("SELECT zipper_undo('t', load_id) FROM zipper_journal('t') WHERE action = 'write'");
    state += versions();
    sql("DROP TABLE t");
    return state;
  };
  std::mt19937 random(26);
  for (int round = 0; round < 12; ++round) {
    std::vector<std::string> lines;
    for (int key = 1; key <= 30; ++key) {
      for (unsigned day = 10 + random() % 4, next = 0; day < 25; day = next + (random() % 4 == 0 ? 1 : 0)) {
        next = day + 2 + random() % 4;
        const bool is_open = next >= 25 && random() % 4 != 0;
        // In the last rounds, one key's versions overlap.
        const unsigned end = next - (round % 3 == 0 ? 1 : 0) + (round >= 10 && key == 20 ? 2 : 0);
        lines.push_back(std::to_string(key) + "," + std::to_string(random() % 2) + ",2020-01-" + std::to_string(day) +
                        "," + (is_open ? "" : "2020-01-" + std::to_string(end)) + "\n");
      }
    }
    std::shuffle(lines.begin() + std::ssize(lines) * (round % 4) / 3, lines.end(), random);
    std::string content = kHeader;
    for (const std::string& line : lines) content += line;
    write("f.csv", content);
    const std::array layouts{"", ", bounds => '[)', current_column => 'live'",
                             ", grain => 'timestamp', open_end => 'null'"};
    const std::string layout = layouts.at(round % 3);
    const std::string quick = outcome(layout, "");
    EXPECT_EQ(quick.starts_with("imported"), round < 10) << quick;
    EXPECT_EQ(quick, outcome(layout, "CREATE TRIGGER watch AFTER INSERT ON t EXECUTE FUNCTION nothing()")) << round;
  }
}

TEST_F(Import, AllFilesMakeOneHistoryUnderAnyNames) {
  write("h/dt=2020-01-01/0", "k,v,Valid From,valid_to,gone\n1,a,2020-01-01 10:00,2020-01-02 10:00,False\n");
  write("h/dt=2020-01-02/0", "k,v,Valid From,valid_to,gone\n1,a,2020-01-02 10:00,,True\n");
  ok("zipper import t h --key k --types --start-column valid_from --end-column valid_to --deleted-column gone");
  EXPECT_EQ(sql("TABLE t"), "1|a|2020-01-01 10:00:00|2020-01-02 10:00:00\n");
  sql("DROP TABLE t");
  track("k int, v text");
  write("f.csv", "k,v,a,b" + kHistory.substr(kHeader.size() - 1));
  ok("zipper import t f.csv --start-column a --end-column b");
  EXPECT_EQ(versions(), kStored);
}

TEST_F(Import, AHistoryThatDoesNotFitIsRefusedWhole) {
  track("k int, v varchar(3)");
  const auto expect_rows_refused = [&](const std::string& content, std::initializer_list<std::string> in_message) {
    write("f.csv", content);
    expect_failure(1, "zipper import t f.csv", in_message);
    EXPECT_EQ(versions(), "");
  };
  expect_rows_refused(kHistory + "3,z,2020-02-01,\n", {"(k)=(3) from 2020-01-01", "overlaps"});
  expect_rows_refused(kHeader + "1,a,2020-01-01,2020-01-02\n1,b,2020-01-02,\n", {"--bounds '[)'"});
  expect_rows_refused(kHeader + "1,a,2020-01-02,2020-01-01\n", {"ends before it starts"});
  expect_rows_refused(kHeader + "1,a,2020-01-02 10:00,\n", {"only days"});
  expect_rows_refused(kHeader + "1,a,,\n", {"line 2", "\"start_date\" is empty"});
  expect_rows_refused(kHeader + "1,long,2020-01-02,\n", {"too long"});
  expect_rows_refused(kHeader, {"no versions"});
  expect_rows_refused("k,v,start_date\n1,a,2020-01-01\n", {"no column \"end_date\""});
  expect_rows_refused("k,v,w,start_date,end_date\n1,a,b,2020-01-01,\n", {"no column \"w\""});
  write("f.csv", kHeader + "1,a,2020-01-01,2020-01-02\n1,b,2020-01-03,\n");
  expect_failure(1, "zipper import u f.csv --key k --bounds '[)'", {"--bounds '[]'"});
  write("f.csv", "k,start_date,end_date,is_current\n1,2020-01-01,9999-12-31,0\n");
  expect_failure(1, "zipper import u f.csv --key k", {"disagree"});
  load("k,v\n", "--snapshot --force");
  expect_rows_refused(kHeader + "1,a,2019-01-01,\n", {"earlier snapshots"});
}

}  // namespace
}  // namespace zipper::test
