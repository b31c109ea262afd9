// Real snapshots of the S&P 500 list. ZIPPER_DATA names the folder that holds sp500 and sp500-awkward.

#include <cstdlib>

#include "cli_test.h"

namespace zipper::test {
namespace {

class Sp500 : public CliTest {
 protected:
  void SetUp() override {
    const char* data = std::getenv("ZIPPER_DATA");
    if (data == nullptr || *data == '\0') GTEST_SKIP() << "ZIPPER_DATA is not set";
    ASSERT_TRUE(std::filesystem::is_directory(data)) << "ZIPPER_DATA must be the absolute path of a folder";
    CliTest::SetUp();
    if (HasFailure()) return;
    ok("ln -s \"$ZIPPER_DATA\"/sp500{,-awkward} .; zipper init t sp500 --key Symbol");
  }

  std::string counts() {
    return sql("SELECT count(*), count(DISTINCT \"Symbol\"), sum((end_date = '9999-12-31')::int) FROM t");
  }
};

TEST_F(Sp500, OneLoadGivesTheHistoryAndAsofGivesBackEachFile) {
  EXPECT_EQ(ok("zipper load t sp500 --snapshot | awk '{ i += $5; u += $7; d += $9 } END { print NR, i, u, d }'"),
            "77 541 153 38\n");
  EXPECT_EQ(counts(), "694|536|503\n");
  ok("for file in sp500/*.csv; do diff <(zipper asof t $(basename $file .csv) | sort) <(sort $file) >&2; done");
}

TEST_F(Sp500, AwkwardFilesAreRefusedByLineOrColumn) {
  ok("zipper load t sp500/2023-04-13.csv --snapshot");
  const std::string load = "zipper load t --snapshot sp500-awkward/";
  expect_failure(1, load + "2012-12-27.csv", {"2012-12-27.csv", "\"Name\""});
  expect_failure(1, "zipper init old sp500-awkward/2012* --key Symbol; zipper load old sp500-awkward/2012*",
                 {"2012-12-27.csv: line 135"});
  expect_failure(1, load + "2023-03-07.csv", {"2023-03-07.csv", "\"Name\""});
  expect_failure(1, load + "2024-12-08.csv", {"2024-12-08.csv", "\"Company\"", "\"Security\""});
  expect_failure(1, "head -n 250 sp500/2023-05-03.csv > cut.csv; zipper load t cut.csv --snapshot",
                 {"cut.csv", "--force"});
  EXPECT_EQ(counts(), "503|503|503\n");
}

}  // namespace
}  // namespace zipper::test
