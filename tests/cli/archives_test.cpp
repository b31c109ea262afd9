// Compressed files.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Archive : public CliTest, public testing::WithParamInterface<std::string> {};

TEST_P(Archive, IsReadWholeOrRefused) {
  track("k int, v text");
  const std::string pack = GetParam();
  // Two archives end to end, as pigz and bgzip write them.
  ok("{ { echo k,v; seq -f %g,a 9000; } | " + pack + "; seq -f %g,b 9001 30000 | " + pack + "; } > whole");
  const std::string load = "zipper load t bad --snapshot --force --date 2020-01-02";
  ok("zipper load t - --snapshot --date 2020-01-01 < whole");
  const std::string cut_and_load = "head -c $end whole > bad; " + load;
  for (const char* end : {"end=-1; ", "end=-9; ", "end=-2000; "}) {
    expect_failure(1, end + cut_and_load, {"bad: the " + pack + " archive is cut off"});
  }
  expect_failure(1, "{ cat whole; echo 1,more text than a header; } > bad; " + load, {"archive is damaged"});
  // Only the checksum shows this.
  const std::string from_end = pack == "gzip" ? "6" : pack == "xz" ? "28" : "3";
  expect_failure(
      1, "cp whole bad; printf xy | dd of=bad bs=1 conv=notrunc seek=$(($(wc -c < whole) - " + from_end + ")); " + load,
      {"archive is damaged"});
  EXPECT_EQ(sql("SELECT v, count(*), max(end_date) = min(end_date) FROM t GROUP BY v ORDER BY v"),
            "a|9000|t\nb|21000|t\n");
}

INSTANTIATE_TEST_SUITE_P(Archives, Archive, testing::Values("gzip", "zstd", "bzip2", "xz"),
                         [](const testing::TestParamInfo<std::string>& info) { return info.param; });

using Archives = CliTest;

TEST_F(Archives, TheFormatIsThatOfTheNameInside) {
  track("k text");
  ok(R"(echo '{"k": "a"}' | xz > 2020-01-01.JSONL.xz; printf 'b\n' | zstd > 2020-01-02.hive.zst
        printf 'BZh9\nk\nc\n' > 2020-01-03.csv; zipper load t 2020*)");
  EXPECT_EQ(versions("k"), "a\nb\nc\n");
}

TEST_P(Archive, MayBePaddedWithZerosButOnlyAtItsEnd) {
  track("k int");
  const std::string padded = "{ printf 'k\\n1\\n' | " + GetParam() + "; head -c 100000 /dev/zero; ";
  ok(padded + "} | zipper load t - --date 2020-01-01");
  EXPECT_EQ(versions("k"), "1\n");
  expect_failure(1, padded + "echo 2 | gzip; } | zipper load t - --date 2020-01-02", {"archive is damaged"});
}

TEST_F(Archives, ALineOrAWindowPastTheLimitIsRefused) {
  track("k text");
  // These archives never end.
  for (const std::string format : {"csv", "jsonl"}) {
    expect_failure(1, "tr '\\0' x < /dev/zero | zstd -1 | timeout 100 zipper load t - --format " + format,
                   {"line 1", "64 MiB"});
  }
  expect_failure(1, "echo k | zstd --long=28 | zipper load t -", {"128 MiB"});
}

TEST_F(Archives, ACountOfRowsGuardsAPipe) {
  track("k int");
  expect_refused("k\n1\n2\n", "--snapshot --expect-rows 3", {"it has 2 rows", "--expect-rows says 3"});
  expect_refused("k\n1\n2\n", "--expect-rows 0", {"it has 2 rows"});
  load("k\n1\n\n2\nend\n", "--snapshot --expect-rows 2 --skip-footer 1");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

}  // namespace
}  // namespace zipper::test
