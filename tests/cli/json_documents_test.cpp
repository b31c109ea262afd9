// JSON arrays, and those within an object.

#include "cli_test.h"

namespace zipper::test {
namespace {

using JsonDocuments = CliTest;

TEST_F(JsonDocuments, EachShapeGivesTheSameRows) {
  const std::string first = R"({"k": 1, "v": "]}\"\\"})";
  const std::string second = "{\r\n  \"k\": 2,\r\n  \"v\": [1.10, {}]\r\n}";
  const std::string array = "[" + first + ", null,\n" + second + "]";
  const std::initializer_list<std::pair<std::string, std::string>> shapes = {
      {array, ""},
      {"\ufeff \n" + array + "\n", ""},
      {first + "\n" + second, ""},
      {"[" + first + "][][" + second + "]", ""},
      {"Title\n" + array, "--skip 1"},
      {R"({"a": {"data": "["}, "n": 1, "d\u0061ta": )" + array + R"(, "z": [[]]})", "--records /data"},
      {R"({"a/b": [7, {"~": )" + array + "}, 8]}", "--records /a~1b/1/~0"}};
  for (const auto& [text, flags] : shapes) {
    track("k int, v text");
    write("f.json", text);
    ok("zipper load t f.json --date 2020-01-01 " + flags);
    EXPECT_EQ(versions("k, v"), "1|]}\"\\\n2|[1.10,{}]\n") << text;
    sql("DROP TABLE t");
  }
}

TEST_F(JsonDocuments, OneThatIsCutOffAnywhereIsRefused) {
  track("k int");
  write("whole", R"({"d":[{"k":1},{"k":2}],"n":"x"})");
  ok(R"(for end in $(seq $(($(wc -c < whole) - 1))); do
          head -c $end whole > f.json; status=0; zipper load t f.json --records /d --force || status=$?; ((status == 1))
        done)");
  EXPECT_EQ(versions(), "");
}

TEST_F(JsonDocuments, ARefusalNamesThePlaceAndTheWayOut) {
  track("k int");
  const std::string json = "--format json";
  expect_refused(R"({"meta": [{"a": 1}], "data": {"items": [{"K": 1}]}})", json, {"--records /data/items"});
  expect_refused(R"({"data": [{"k": 1}]})", json + " --records /rows", {"no \"rows\""});
  expect_refused(R"({"data": null})", json + " --records /data", {"no array"});
  expect_refused(R"({"d": [{"k": 1}], "d": []})", json + " --records /d", {"named twice"});
  expect_refused(R"([{"k": 1}, {"k": 2}, {"k": null}])", json, {"line 3", "\"k\" is empty"});
  expect_refused("[\n{\n\"k\": 1\n},\n{\"k\": tru}]", json, {"line 5", "tru"});
  expect_refused(R"([{"k": 1},])", json, {"in place of a value"});
  expect_refused(R"([{"k": 1} {"k": 2}])", json, {"a comma"});
  expect_refused("[[1], [2]]", json, {"must be an object"});
  expect_refused(R"([{"k": 1}] x)", json, {"not a whole JSON object"});
}

TEST_F(JsonDocuments, AnArrayNeedNotFitInMemory) {
  track("k int");
  ok(R"({ printf '{"d":['; printf '{"k":1,"pad":"%099999d"},' {1..1000}; echo '{"k":2}]}'; } | zstd -1 > f.zst
        ulimit -d 90000; zipper load t - --records /d --extra-columns skip --date 2020-01-01 < f.zst)");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

TEST_F(JsonDocuments, ItIsDecodedAsAnyText) {
  track("k text");
  ok(R"(echo '[{"k": "é"}]' | iconv -f UTF-8 -t UTF-16 > f.json; zipper load t f.json --encoding UTF-16)");
  EXPECT_EQ(versions("k"), "é\n");
  expect_refused("[\n{\"k\": \"caf\xe9\"}]", "--format json", {"line 2", "--encoding"});
}

TEST_F(JsonDocuments, TheOrderOfNestedMembersOpensNoVersion) {
  write("2020-01-01.json", R"([{"k": 1, "n": 5, "v": null}, {"k": 2, "n": 6, "v": {"a": 1, "b": 2}}])");
  write("2020-01-02.json", R"([{"k": 2, "n": 6, "v": {"b": 2, "a": 1}}])");
  ok("zipper init t 2020-01-01.json --key k; zipper load t 2020*");
  EXPECT_EQ(column_types(), "k text, n text, v jsonb\n");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

}  // namespace
}  // namespace zipper::test
