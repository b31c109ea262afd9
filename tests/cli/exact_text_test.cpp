// What PostgreSQL, mysql and zipper itself write, and names that are not the table's.

#include "cli_test.h"

namespace zipper::test {
namespace {

class ExactText : public CliTest {
 protected:
  // Loads what `writer` prints of awkward rows into t, and expects those rows.
  void expect_read_back(const std::string& writer, const std::string& flags) {
    sql(R"(DROP TABLE IF EXISTS s, t; CREATE TABLE s (k text, v text, n int, b bytea); SELECT zipper_track('s', 'k');
           INSERT INTO s (k, v, n, b, start_date) SELECT *, '2020-01-01' FROM (VALUES ('', '', NULL::int, NULL::bytea),
             ('a', NULL, 1, ''), ('b', 'NULL', 2, '\x00'), ('c', E'\\N', 3, NULL), ('d', E'\t"x",\r\n\b\\', 4, NULL),
             ('e', ' y ', 5, NULL), ('f', E'\\.', 6, NULL)) AS v)");
    track("k text, v text, n int, b bytea");
    ok(writer + " | zipper load t - --date 2020-01-01 " + flags);
    EXPECT_EQ(sql("(TABLE s EXCEPT TABLE t) UNION ALL (TABLE t EXCEPT TABLE s)"), "") << writer;
  }
};

TEST_F(ExactText, WhatCopyAndAsofWriteIsReadBack) {
  const std::string copy = "psql -Xc 'COPY s (k, v, n, b) TO STDOUT ";
  expect_read_back("zipper asof s 2020-01-01", "");
  expect_read_back(copy + "CSV HEADER'", "--exact");
  expect_read_back(copy + "CSV FORCE QUOTE *'", "--exact --no-header");
  expect_read_back(copy + "'", "--format text");
  expect_read_back(copy + "(HEADER)'", "--format text");
}

TEST_F(ExactText, AWriterThatQuotesAllTextMeansNullByEmptyQuotes) {
  track("k int, v text, u uuid");
  load("\"k\",\"v\",\"u\"\n\"1\",\"\",\"\"\n");
  load("k,v,u\n2,\"\",\n3,\"a\",\n");
  load("k,v,u\n4,\"\",\"\"\n");
  load("\"k\",\"v\",\"u\"\n5,\"\",\n6, a ,\n", "--exact");
  EXPECT_EQ(versions("v, u"), "~|~\n~|~\na|~\n|~\n|~\n a |~\n");
}

TEST_F(ExactText, MysqlsWordForNullIsReadOnlyWhereItIsClear) {
  track("k int, v text, n int");
  load("k\tv\tn\n1\tNULL\tNULL\n2\t\"a\r\\nb\\t\\x41\\101\t7\n3\t\t8\n\\.\n", "--format text");
  EXPECT_EQ(versions("v, n"), "~|~\n\"a\r\nb\tAA|7\n|8\n");
  expect_refused("4\tNULL\t1\n", "--format text", {"line 1", "--null NULL", "--exact"});
  expect_refused("4\ta\\0\t1\n", "--format text", {"NUL"});
  expect_refused("id\tv\tn\n4\ta\t1\n", "--format text", {"lacks the key"});
  load("4\tNULL\t1\n", "--format text --null NULL");
  load("5\tNULL\t1\n", "--format text --exact");
  EXPECT_EQ(sql("SELECT v FROM t WHERE k > 3 ORDER BY k"), "~\nNULL\n");
}

using Rename = CliTest;

TEST_F(Rename, ItMapsTheNamesThatAFileHas) {
  write("2020-01-01.csv", "Title\nUser ID,COMPANY\n1,a\n");
  write("2020-01-02.csv", "k,name\n1,b\n");
  write("2020-01-03.json", R"([{"user_id": 1, "Company": "c"}])");
  const std::string renames = " --rename 'User ID=k' --rename Company=name";
  ok("zipper init t 2020-01-01.csv --key k" + renames + "; zipper load t 2020*" + renames);
  EXPECT_EQ(versions("name"), "a\nb\nc\n");
  expect_refused("k,name,Company\n1,a,b\n", renames, {"\"name\" is named twice"});
  expect_refused("User ID,Company\n1,a\nUser ID,Company\n", renames, {"header is repeated"});
  expect_failure(2, "zipper load t f.csv --rename name", {"OLD=NEW"});
  expect_failure(2, "zipper load t f.csv --rename a=b --rename a=c", {"two names"});
  load("k,name\nx,2\n", "--rename k=name --rename name=k");
  EXPECT_EQ(sql("SELECT name FROM t WHERE k = '2'"), "x\n");
}

TEST_F(Rename, ANewTableTakesTheFileThatItWasMadeFrom) {
  write("f.csv", ",k,v,\nx,1,a,\n");
  ok("zipper init t f.csv --key k; zipper load t f.csv");
  EXPECT_EQ(column_types(), "column_1 text, k text, v text\n");
  EXPECT_EQ(versions("column_1, k, v"), "x|1|a\n");
  ok("zipper init u f.csv --key id --rename column_1=id; zipper load u f.csv --rename column_1=id");
  EXPECT_EQ(sql("SELECT id FROM u"), "x\n");
}

}  // namespace
}  // namespace zipper::test
