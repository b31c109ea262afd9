// Damage that still parses: it refuses the file, and what only resembles it does not.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Damage : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    track("k text, v text, n numeric");
    ok("printf '" + rows_ + "' | zipper load t - --date 2019-12-31");
  }

  void expect_accepted(const std::string& content, const std::string& flags = "") {
    write("f.csv", content);
    EXPECT_EQ(run("zipper load t f.csv --dry-run " + flags).status, 0) << content;
  }

  void expect_damaged(const std::string& content, const std::string& flags, const std::string& problem) {
    expect_refused(content, flags, {problem, "--force"});
    expect_accepted(content, flags + " --force");
  }

  const std::string rows_ = "k,v,n\n1,a,10\n2,b,20\n3,c,30.50\n";
};

TEST_F(Damage, ALastRowOfTotalsOrAFooter) {
  for (const std::string last : {"Total,,60.5", "GRAND TOTAL:,3,60.5", "TRL,20200101,3", "Made on 1 January,,",
                                 "HDR END,,3", "Totals for March,,60.5", "Total,3 items,60.5",
                                 "Generated 2024-03-01,by SAP,", "As of 01.03.2024,SAP,", "Exported by Ann,SAP,"}) {
    expect_damaged(rows_ + last + "\n\n", "", "--skip-footer 1");
    expect_accepted(rows_ + last + "\n", "--skip-footer 1");
  }
  for (const std::string last : {"X9,,3", "4,,"}) expect_accepted(rows_ + last + "\n");
  for (const std::string last : {"Total,France,5", "Total Foods,,50", "New York,by sea,"}) {
    expect_accepted(rows_ + "Shell,d,40\n" + last + "\n");
  }
  expect_damaged(rows_ + "New York,d,40\nGenerated 2024-03-01,by SAP,\n", "", "looks like a footer");
  expect_accepted(rows_ + "New York,d,40\nPrinted Circuits,e,\n");
  expect_accepted(rows_ + "Created 2024-02-29,d,40\nCreated 2024-03-01,e,\n");
}

TEST_F(Damage, ARowThatSkipFooterWouldDrop) {
  expect_damaged(rows_, "--skip-footer 1", "looks like a row");
  expect_damaged(rows_ + "4,,40\nThe end\n", "--skip-footer 2", "looks like a row");
  expect_accepted(rows_ + "Source,ledger,2020\n", "--skip-footer 1");
}

TEST_F(Damage, RowsBetweenTwoStrayQuotes) {
  expect_damaged("k,v,n\r\n1,\"a,10\r\n2,b,20\r\n3,c\",30\r\n", "", "lines 2 to 4 look like rows");
  expect_accepted(rows_ + "4,\"Main St, 1\nOslo, Norway\",40\n");
  expect_accepted(rows_ + "4,\"red,green\nblue,black\",40\n");
}

TEST_F(Damage, ALastValueThatIsTheStartOfTheStoredOne) {
  for (const std::string last : {"3,c,3", "3,c,"}) expect_damaged("k,v,n\n" + last, "", "cut off");
  for (const std::string last : {"3,c,30.5", "3,c,31", "3,c,\"3\"", "3,c,3\n", "4,c,3"})
    expect_accepted("k,v,n\n" + last);
}

TEST_F(Damage, ASkippedHeaderInAnotherOrder) {
  load("Id,Name,Sum\n1,5,6\n", "--skip 1 --columns k,v,n");
  expect_damaged("ID,SUM,NAME\n1,6,5\n", "--skip 1 --columns k,v,n", "another order");
  expect_accepted("Id,Sum,Name\n1,6,5\n", "--skip 1 --columns k,n,v");
  expect_accepted("Id,Title,Sum\n1,5,6\n", "--skip 1 --columns k,v,n");
}

TEST_F(Damage, DamagedRowsAreSetAsideAndKeepTheirKeys) {
  const std::string before = versions();
  for (const auto& [content, rejected] :
       std::initializer_list<std::pair<std::string, std::string>>{{rows_ + "Total,,60\n", "1"},
                                                                  {"k,v,n\n1,\"a,10\n2,b\",20\n3,c,30.5\n", "2"},
                                                                  {"k,v,n\n1,a,10\n2,b,20\n3,c,3", "1"},
                                                                  {"v,k,n\na,1,10\nb, jr,2,20\nc,3,30.5\n", "1"}}) {
    expect_refused(content, "--snapshot", {"line"});
    EXPECT_TRUE(load(content, "--snapshot --max-rejected 2 --dry-run").ends_with(rejected + " rejected (dry run)\n"));
    EXPECT_TRUE(load(content, "--snapshot --max-rejected 2").ends_with(rejected + " rejected\n")) << content;
    EXPECT_EQ(versions(), before);
  }
  EXPECT_EQ(sql("SELECT reason, data FROM zipper_rejects('t') ORDER BY load_id DESC LIMIT 1"),
            R"(line 3: the row has 4 fields, but the header has 3|{"k": "2", "n": "20", "v": "b,jr"})"
            "\n");
  expect_refused("k,v,n\n1,a,1,1\n2,b,2,2\n", "--max-rejected 1", {"4 fields", "--max-rejected"});
  expect_refused("v,k,n\na,b,c,d\n", "--max-rejected 1 --snapshot", {"which is its key"});
}

TEST_F(Damage, ASnapshotsFolderThatIsUnfinished) {
  for (const std::string sign :
       {"b.csv.filepart", "_temporary/0/b.csv", "eu/b.csv._COPYING_", "b.csv", "../dt=2020-01-01/_SUCCESS"}) {
    ok("rm -rf in");
    write("in/dt=2020-01-02/a.csv", rows_);
    write("in/dt=2020-01-02/" + sign, "");
    expect_failure(1, "zipper load t in/dt=2020-01-02 --snapshot", {"unfinished", "--force"});
    ok("zipper load t in/dt=2020-01-02 --dry-run; zipper load t in/dt=2020-01-02 --dry-run --snapshot --force");
  }
  write("in/dt=2020-01-02/b.csv", "");
  ok("touch in/dt=2020-01-02/_SUCCESS; zipper load t in/dt=2020-01-02 --snapshot");
}

TEST_F(Damage, ASnapshotThatIsBeingCopied) {
  write("u_2020-01-02.csv.filepart", rows_);
  expect_failure(1, "zipper load t u_* --snapshot", {"being copied", "--force"});
  ok("zipper load t u_* --snapshot --force");
}

using ChosenTypes = CliTest;

TEST_F(ChosenTypes, AValueThatTheTypeWouldChangeIsRefused) {
  const std::string header = "k,n,d,at\n";
  write("f.csv", header + "1,1.5,2020-01-31,2020-01-31 10:00\n");
  ok("zipper init first f.csv --key k --types; zipper copy t --from $PGDATABASE --from-table first");
  for (const auto& [row, loss] :
       std::initializer_list<std::pair<std::string, std::string>>{{"007,,,", "leading zero"},
                                                                  {"1,-01.5,,", "leading zero"},
                                                                  {"1,1.2E+19,,", "zeros"},
                                                                  {"1,+4930123456,,", "plus sign"},
                                                                  {"1,,2020-01-31 17:45,", "time of day"},
                                                                  {"1,,31/01/65,", "century"},
                                                                  {"1,,,31-Jan-65 10:00", "century"},
                                                                  {"1,,,2020-01-31T10:00:00+09:00", "time zone"},
                                                                  {"1,,,2020-01-31T10:00:00Z", "time zone"},
                                                                  {"1,,,2020-01-31 10:00:00.1234567", "round"}}) {
    expect_refused(header + row + "\n", "--date-order dmy", {"line 2", loss, "--force"});
    EXPECT_TRUE(load(header + row + "\n", "--date-order dmy --max-rejected 1").ends_with("1 rejected\n")) << row;
    load(header + row + "\n", "--date-order dmy --force --dry-run");
  }
  EXPECT_EQ(versions(), "");
  load(header + "0,0.50,2020-01-31 00:00:00,1/31/2020 10:00 PM\n2,1.25E+02,31 Jan 2020,2020-01-31\n");
  sql("COMMENT ON COLUMN t.k IS NULL");
  load(header + "007,,,\n");
  EXPECT_EQ(versions("k, n"), "0|0.50\n2|125\n7|~\n");
}

TEST_F(ChosenTypes, ASerialDateIsNamedAsOne) {
  write("f.csv", "k,d\n1,2020-01-31\n");
  ok("zipper init t f.csv --key k --types");
  write("f.csv", "k,d\n1,45322\n");
  expect_failure(1, "zipper load t f.csv", {"serial"});
}

TEST_F(ChosenTypes, NestedJsonIsNoTextEvenWithoutTheFlag) {
  write("2020-01-01.jsonl", R"({"k": 1, "v": {"a": 1, "b": 2}})"
                            "\n");
  write("2020-01-02.jsonl", R"({"k": 1, "v": {"b": 2, "a": 1}})"
                            "\n");
  ok("zipper init t 2020-01-01.jsonl --key k; zipper load t *.jsonl");
  EXPECT_EQ(versions("k, start_date"), "1|2020-01-01\n");
}

}  // namespace
}  // namespace zipper::test
