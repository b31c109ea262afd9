// Dates and numbers in typed columns.

#include "cli_test.h"

namespace zipper::test {
namespace {

using Values = CliTest;

TEST_F(Values, APlainDateIsReadInAnySpellingWhateverTheDateStyle) {
  track("k int, d date");
  write("f.csv", "k;d\n1;2024-02-01\n2;2024/02/01\n3;20240201\n4;1 Feb 2024\n5;February 1, 2024\n6;01-FEB-24\n");
  ok("PGDATESTYLE='SQL, YMD' zipper load t f.csv");
  EXPECT_EQ(sql("SELECT d, count(*) FROM t GROUP BY d"), "2024-02-01|6\n");
}

TEST_F(Values, OneDateThatFitsOnlyOneOrderSettlesTheFile) {
  track("k int, d date");
  load("k,d\n1,01.02.2024\n2,31.01.2024\n");
  load("k,d\n3,1/2/24\n4,1/31/24\n");
  EXPECT_EQ(versions("d"), "2024-02-01\n2024-01-31\n2024-01-02\n2024-01-31\n");
}

TEST_F(Values, AnAmbiguousDateIsRefusedUntilTheFlagSettlesIt) {
  sql("CREATE DOMAIN moment AS timestamp");
  track("k int, d moment");
  const std::string file = "k,d\n1,02/02/2024\n2,01/02/2024 10:30\n";
  expect_refused(file, "", {"01/02/2024", "line 3", "column \"d\"", "--date-order"});
  expect_refused("k,d\n1,31/01/24\n", "", {"dmy or ymd"});
  expect_refused("k,d\n1,31/01/2024\n2,01/31/2024\n", "", {"line 2", "line 3", "different orders"});
  load(file, "--date-order dmy");
  EXPECT_EQ(versions("d"), "2024-02-02 00:00:00\n2024-02-01 10:30:00\n");
}

TEST_F(Values, ADateOfSixDigitsIsReadOnlyWhenSaidToBeYearFirst) {
  track("k int, d date");
  expect_refused("k,d\n1,010224\n", "", {"010224", "line 2", "--date-order ymd"});
  expect_refused("k,d\n1,010224\n", "--date-order dmy", {"YYMMDD"});
  load("k,d\n1,240201\n", "--date-order ymd");
  EXPECT_EQ(versions("d"), "2024-02-01\n");
}

TEST_F(Values, MoneyFollowsTheDecimalMark) {
  track("k int, m money");
  load("k;m\n1;$12,50\n2;-$1.234,50\n");
  load("k;m\n3;$1,234.50\n");
  EXPECT_EQ(versions("m::numeric"), "12.50\n-1234.50\n1234.50\n");
}

TEST_F(Values, DatesInArraysAndRangesAreHeldToTheSameRule) {
  track("k int, a date[], r daterange");
  expect_refused("k;a;r\n1;{2024-01-01,01/02/2024};\n", "", {"column \"a\"", "--date-order"});
  load("k;a;r\n1;{01/02/2024};[01/02/2024,20/02/2024)\n");
  EXPECT_EQ(versions("a, r"), "{2024-02-01}|[2024-02-01,2024-02-20)\n");
}

TEST_F(Values, TheDateColumnIsHeldToTheSameRule) {
  track("k int");
  write("f.csv", "k,dt\n1,01/02/2024\n");
  expect_failure(1, "zipper load t f.csv --date-column dt", {"line 2", "--date-order"});
  ok("zipper load t f.csv --date-column dt --date-order dmy");
  EXPECT_EQ(versions("start_date"), "2024-02-01\n");
}

TEST_F(Values, TextColumnsAreNotInterpreted) {
  track("k int, a text, b text");
  load("k;a;b\n1;01/02/2024;1,234\n");
  EXPECT_EQ(versions("a, b"), "01/02/2024|1,234\n");
}

TEST_F(Values, ANumberWithOneReadingIsTaken) {
  track("k int, n numeric");
  load("k;n\n1;12,5\n2;-1.234,50\n3;1\u00a0234,5\n4;0,125\n5;1.234.567\n6;1,5E+2\n");
  load("k,n\n7.0,\"1,234.5\"\n8,1.234\n9,\u22122\n10,NaN\n11,.5\n");
  EXPECT_EQ(versions("n"), "12.5\n-1234.50\n1234.5\n0.125\n1234567\n150\n1234.5\n1.234\n-2\nNaN\n0.5\n");
}

TEST_F(Values, AnAmbiguousNumberIsRefusedUntilTheFlagSettlesIt) {
  track("k int, n numeric");
  expect_refused("k,n\n1,\"1,234\"\n", "", {"1,234", "line 2", "column \"n\"", "--decimal-mark"});
  expect_refused("k;n\n1;1.234\n", "", {"1.234", "--decimal-mark"});
  expect_refused("k\tn\n1\t1.234\n2\t2,5\n", "", {"1.234", "--decimal-mark"});
  expect_refused("k,n\n1.000,1\n", "", {"1.000", "--decimal-mark"});
  expect_refused("k;n\n1;1.5\n2;2,5\n", "", {"different decimal marks"});
  expect_refused("k;n\n1;1.5\n", "--decimal-mark ,", {"1.5", "does not fit"});
  load("k;n\n1;1.234\n2;1,234\n", "--decimal-mark ,");
  load("k;n\n3;1.234\n4;1,234\n", "--decimal-mark .");
  load("k;n\n5;1.234\n6;2.5\n");
  EXPECT_EQ(versions("n"), "1234\n1.234\n1.234\n1234\n1.234\n2.5\n");
}

TEST_F(Values, SpacesAloneAreNullExceptInText) {
  track("k int, d date, n numeric, b boolean, v text");
  load("k,d,n,b,v\n1,\" \",\u00a0,\" \",\" \"\n");
  EXPECT_EQ(versions("d, n, b, v"), "~|~|~| \n");
}

TEST_F(Values, ADateThatDoesNotFitTheOrderPointsToTheFlag) {
  track("k int, d date");
  expect_refused("k,d\n1,31/01/2024\n", "--date-order mdy", {"31/01/2024", "--date-order"});
}

TEST_F(Values, ARefusedValueIsShownShortAndWithoutControlCharacters) {
  track("k int, n int");
  expect_refused("k,n\n1,\x1b[2J" + std::string(5000, 'x') + "\n", "", {"\\x1b[2Jxx", "xx...\n"});
}

TEST_F(Values, AValueThatDoesNotFitIsRefusedByColumnAndKey) {
  track("k int, amount int");
  expect_refused("k,amount\n1,1\n77,n/a\n", "", {"amount", "77", "n/a", "--null"});
  expect_refused("k,amount\n77,10.4\n", "", {"amount", "77"});
}

}  // namespace
}  // namespace zipper::test
