#include "cli_test.h"

namespace zipper::test {
namespace {

using JsonLines = CliTest;

const std::string kFormat = "--format jsonl ";

TEST_F(JsonLines, ValuesKeepAllThatTheySay) {
  track("k int, v text, n numeric, b boolean, d date, j jsonb, a text[], m int[]");
  load(
      "\ufeff"
      R"({"K": 1.0, "v": "", "n": 12345678901234567890.10, "b": true, "d": "2020-02-01", "j": "text"})"
      "\r\n\n"
      R"({"m": [[1, 2.0], [null, 4]], "a": ["a,\"b\\", null, "NULL"], "j": {"x": [1e400, null]}, "v": " \u00e9\n\\N", "k": 2})"
      "\n"
      R"({"k": "3", "v": {"a": [1, "\ud83d\ude00"]}, "n": "1,234.5", "b": null, "d": "", "j": null, "a": []})",
      kFormat);
  EXPECT_EQ(versions("k, v, n, b, d, left(j::text, 10), a, m"),
            "1||12345678901234567890.10|t|2020-02-01|\"text\"|~|~\n"
            "2| é\n\\N|~|~|~|{\"x\": [100|{\"a,\\\"b\\\\\",NULL,\"NULL\"}|{{1,2},{NULL,4}}\n"
            "3|{\"a\":[1,\"😀\"]}|1234.5|~|~|~|{}|~\n");
}

TEST_F(JsonLines, AMemberMayFirstAppearOnAnyLine) {
  track("k int, v text");
  ok(R"(seq -f '{"k": %g}' 20000 > f.json; echo '{"k": 0, "v": "a", "New One": 1}' >> f.json)");
  expect_failure(1, "zipper load t f.json", {"Extra in the file: \"New One\""});
  ok("zipper load t f.json --extra-columns add; zipper init u f.json --key k");
  EXPECT_EQ(sql("SELECT count(*), max(v), max(\"New One\") FROM t; SELECT count(\"New One\") FROM u"),
            "20001|a|1\n0\n");
}

TEST_F(JsonLines, AColumnThatNoRowNamesIsMissing) {
  track("k int, v text");
  expect_refused("{\"k\": 1}\n", kFormat, {"Missing from the file: \"v\"", "--missing-columns null"});
  expect_refused("{\"id\": 1}\n", kFormat, {"\"id\""});
  expect_refused("{\"k\": 1, \"v\": 1}\n{\"v\": 1}\n", kFormat, {"line 2", "\"k\" is empty"});
  expect_refused("", kFormat, {"--force"});
  load("{\"k\": 1, \"v\": 1}\n", kFormat + "--deleted-column gone");
  EXPECT_EQ(ok("zipper load t - --format jsonl --snapshot --force --date 2020-01-02"),
            "standard input: 2020-01-02: 0 rows, 0 inserted, 0 updated, 1 deleted, 0 unchanged\n");
}

TEST_F(JsonLines, WithPartialAMemberThatIsLeftOutStaysAndANullDoesNot) {
  track("k int, v text, n int");
  load("k,v,n\n1,a,1\n2,b,2\n3,c,3\n");
  load("{\"k\": 1, \"v\": \"x\"}\n{\"k\": 2, \"n\": 9}\n{\"k\": 3, \"v\": null}\n", kFormat + "--partial");
  EXPECT_EQ(versions("k, v, n"), "1|x|1\n2|b|9\n3|~|3\n");
}

TEST_F(JsonLines, WhatIsNoObjectIsRefusedByItsLine) {
  track("k int, d date");
  const std::string first = "{\"k\": 1, \"d\": null}\n";
  for (const std::string line :
       {R"({"k": 2, "d": "20)", R"({"k": 2} {"k": 3})", R"({"k": 2,})", R"({"k": nul})", R"({"k": 2x})",
        R"({"k": {"a": 2})", "2", "{'k': 2}", R"({"k": NaN})", R"({"k": "\ud800"})"}) {
    expect_refused(first + line + "\n", kFormat, {"line 2: this is not a whole JSON object"});
  }
  expect_refused(first + R"({"k": NaN})", kFormat, {"\"NaN\" is no value"});
  expect_refused("[{\"k\": 1}]\n", kFormat, {"line 1", "--format json"});
  expect_refused("[\n  {\"k\": 1}\n]\n", kFormat, {"line 1", "--format json"});
  expect_refused(first + R"({"k": 2, "k": 3})", kFormat, {"line 2", "named twice"});
  expect_refused(first + R"({"k": "\u0000"})", kFormat, {"line 2", "NUL"});
  expect_refused(first + R"({"k": 2, "d": 1592610101})", kFormat, {"line 2", "1970"});
  expect_refused(first + R"({"k": 2, "d": "01/02/2020"})", kFormat, {"line 2", "--date-order"});
}

TEST_F(JsonLines, NestingAndValuesHaveLimits) {
  track("k int, j jsonb");
  const auto nested = [](std::size_t depth) {
    return R"({"k": 1, "j": )" + std::string(depth, '[') + std::string(depth, ']') + "}\n";
  };
  expect_refused(nested(101), kFormat, {"line 1", "100 levels"});
  expect_refused(nested(1000000), kFormat, {"line 1", "100 levels"});
  expect_failure(1, R"(echo "{\"k\": 1, \"j\": [$(seq -s, 1000000)]}" | zipper load t - --format jsonl)",
                 {"1000000 values"});
  load(nested(100), kFormat);
  EXPECT_EQ(versions("length(j::text)"), "200\n");
}

}  // namespace
}  // namespace zipper::test
