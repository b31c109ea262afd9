// Hive's text, as its LazySimpleSerDe reads and writes it.

#include "cli_test.h"

namespace zipper::test {
namespace {

using Hive = CliTest;

TEST_F(Hive, BytesAreBase64BothWays) {
  track("k int, b bytea");
  const std::string file = "1\001AQL/\n2\001\n3\001\\N\n4\001" + std::string(200, 'A') + "\n";
  load(file, "--format hive");
  EXPECT_EQ(ok("zipper asof t today --hive"), file);
  load("5\001AQ\n6\001not base64\n7\001\\\\x0102\n", "--format hive");
  EXPECT_EQ(versions("left(b::text, 8)"), "\\x0102ff\n\\x\n~\n\\x000000\n\\x01\n\\x6e6f74\n\\x0102\n");
}

TEST_F(Hive, TimesAreWrittenWithoutOffsetsOrInfinities) {
  track("k int, z timestamptz, s timestamp", ", open_end => 'infinity'");
  load("k,z,s\n1,2020-06-21 12:00:00.5+00,infinity\n2,infinity,-infinity\n3,,\n");
  EXPECT_EQ(
      ok("PGTZ=Asia/Tokyo zipper export t --hive | tr '\\001' '|'"),
      "1|2020-06-21 21:00:00.5|9999-12-31 23:59:59.999999|2020-01-01|9999-12-31\n"
      "2|9999-12-31 23:59:59.999999|0001-01-01 00:00:00|2020-01-01|9999-12-31\n3|\\N|\\N|2020-01-01|9999-12-31\n");
  load("k,z,s\n4,2020-10-25 02:30+02,\n");
  expect_failure(1, "PGTZ=Europe/Berlin zipper export t --hive", {"2020-10-25 02:30:00+02", "PGTZ=UTC"});
}

TEST_F(Hive, ArraysAndEscapedSeparatorsAreRead) {
  track("k int, v text, a text[], m int[]");
  load("1\001a\\\002b\001x\\\002\"\002\\N\002\002NULL\0011\0032\0023\003\\N\n2\001a\002b\001\0017\n", "--format hive");
  EXPECT_EQ(versions("v, a, m"), "a\002b|{\"x\002\\\"\",NULL,\"\",\"NULL\"}|{{1,2},{3,NULL}}\na\002b|{}|{7}\n");
}

TEST_F(Hive, AnElementMayHaveBraces) {
  track("k int, a text[]");
  load(
      "1\001{x}\n2\001{\"a\":1}\002{\"b\":2}\n3\001{\"a\":1,\"b\":2}\n4\001{a,\"b c\"}\n5\001{\"x\"}\n6\001{}\n"
      "7\001[a]{b}\n8\001{a},{b}\n9\001{NULL}\n",
      "--format hive");
  const std::string elements = "array_to_string(a, ' & ', '~')";
  const std::string loaded = "{x}\n{\"a\":1} & {\"b\":2}\n{\"a\":1,\"b\":2}\na & b c\nx\n\n[a]{b}\n{a},{b}\n~\n";
  EXPECT_EQ(versions(elements), loaded);
  ok("zipper asof t today --hive | zipper load t - --hive --date 2020-01-02");
  EXPECT_EQ(versions(elements), loaded);
}

TEST_F(Hive, EscapesThatMayBeTextGetANote) {
  track("k int, v text");
  write("f.hive", "1\001\\N\n2\001C:\\new\n");
  expect_failure(0, "zipper load t f.hive", {R"("C:\new" (line 2, column "v"))", "--no-escapes"});
  EXPECT_EQ(run("zipper load t f.hive --no-escapes").err.find("--no-escapes"), std::string::npos);
  EXPECT_EQ(versions("v"), "~\nC:\\new\n");
}

}  // namespace
}  // namespace zipper::test
