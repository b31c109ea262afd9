// What asof and export write with --output, --columns and --format parquet.

#include <cstdlib>

#include "cli_test.h"

namespace zipper::test {
namespace {

using Output = CliTest;

TEST_F(Output, ColumnsAreChosenAndOrdered) {
  track("k int, v text, \"a,b\" text");
  load("k,v,\"a,b\"\n1,x,y\n");
  EXPECT_EQ(ok("zipper asof t 2020-01-01 --columns '\"a,b\", START_DATE'"), "\"a,b\",start_date\ny,2020-01-01\n");
  EXPECT_EQ(ok("zipper export t --columns v --json -o f.jsonl; cat f.jsonl"), "{\"v\":\"x\"}\n");
  expect_failure(1, "zipper export t --columns w", {"no column \"w\""});
  expect_failure(2, "zipper export t --columns v,v", {"twice"});
  expect_failure(2, "zipper export t --format parquet", {"needs --output"});
  expect_failure(2, "zipper export t -o f.xlsx", {"plain CSV"});
}

TEST_F(Output, AFileIsReplacedWholeOrNotAtAll) {
  track("k int, v text");
  sql("INSERT INTO t (k, v) SELECT k, md5(k::text) FROM generate_series(1, 3000) k");
  for (const std::string format : {"csv", "parquet"}) {
    if (format == "parquet" && !has_arrow()) continue;
    const std::string command = "zipper export t -o out/link --format " + format;
    ok("rm -rf out; mkdir out; echo old > out/f; chmod 640 out/f; ln -s f out/link");
    // The first is ended by a signal, and the second gets an error as from a full disk.
    EXPECT_NE(run("ulimit -f 20; " + command).status, 0);
    expect_failure(1, "ulimit -f 20; trap '' XFSZ; " + command, {"cannot write"});
    EXPECT_EQ(ok("ls -A out; cat out/f"), "f\nlink\nold\n");
    EXPECT_EQ(ok(command + "; ls -A out; stat -c %a out/f; ! grep -qx old out/f"), "f\nlink\n640\n");
  }
  expect_failure(1, "zipper export t -o absent/f.csv", {"cannot write absent/f.csv: No such file"});
  EXPECT_EQ(json_lines("zipper asof t today -o f.json --json --columns w", "j ->> 'sqlstate'"), "42703\n");
}

TEST_F(Output, NothingThatBeginsLikeAFormulaReachesASpreadsheet) {
  track("k text, \"=h\" text");
  sql(R"(INSERT INTO t (k, "=h", start_date) VALUES ('@k', '＝1+1', '2020-01-01'), ('-5', E'\n+a', '2020-01-01'))");
  EXPECT_EQ(ok("zipper asof t today --spreadsheet -o f.csv; cat f.csv"), "k,'=h\n-5,\"'\n+a\"\n'@k,'＝1+1\n");
  for (const char* command : {"export t", "feed t", "diff t 2019-01-01 today", "changes t 2019-01-01 today"}) {
    EXPECT_EQ(ok(std::string("zipper ") + command + " --spreadsheet > f.csv; grep -cE '(^|,)\"?[=@]' f.csv || true"),
              "0\n");
  }
}

class Parquet : public CliTest {
 protected:
  void SetUp() override {
    if (!has_arrow()) GTEST_SKIP() << "built without Apache Arrow";
    CliTest::SetUp();
  }

  void expect_round_trip(const std::string& flags = "") {
    const std::string types = column_types();
    const std::string before = versions();
    ok("zipper export t --format parquet --output f.pq; psql -Xc 'DROP TABLE t'; zipper import t f.pq --key k " +
       flags);
    EXPECT_EQ(column_types(), types);
    EXPECT_EQ(versions(), before);
  }

  void fill_with_common_types() {
    track(
        "k int, s smallint, l bigint, b boolean, r real, f float8, n numeric(12,2), u numeric, c varchar(5), y bytea,"
        " d date, m time, p timestamp(3), z timestamptz, id uuid, j jsonb, a int[], w text[]",
        ", open_end => 'infinity'");
    sql(R"(INSERT INTO t VALUES
        (1, -32768, 9223372036854775807, true, 0.1, 1e-300, -9999999999.99, 123456789012345678901234.5678, 'é ', '\x00ff',
         '0044-03-15 BC', '23:59:59.999999', '1969-12-31 23:59:59.5', '9999-12-31 23:59:59.999999+00',
         'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1]}', '{1,NULL}', '{"","NULL"}', '2020-01-01'),
        (2, 0, 0, false, 'NaN', '-Infinity', 0, -0.0001, '', '', '-infinity', '00:00', 'infinity', '-infinity', NULL,
         'null', '{}', NULL, '2020-01-01');
        INSERT INTO t (k, start_date) VALUES (3, '2020-01-01'); INSERT INTO t (k, s, start_date) VALUES (3, 1, '2020-02-01'))");
  }
};

TEST_F(Parquet, ImportGivesTheSameTypesAndValues) {
  fill_with_common_types();
  expect_round_trip("--open-end infinity");
  EXPECT_EQ(ok("zipper asof t today -o now.parquet; zipper load t now.parquet --snapshot --date today | cut -d: -f3"),
            " 3 rows, 0 inserted, 0 updated, 0 deleted, 3 unchanged\n");
}

TEST_F(Parquet, DuckDbReadsTheSameTypesAndValues) {
  if (std::getenv("ZIPPER_DUCKDB") == nullptr) GTEST_SKIP() << "ZIPPER_DUCKDB is not set";
  fill_with_common_types();
  const std::string duckdb = "\"$ZIPPER_DUCKDB\" -list -noheader -nullvalue '~' -c ";
  EXPECT_EQ(ok("zipper export t -o f.parquet; " + duckdb +
               "\"SELECT string_agg(column_type, ' ') FROM (DESCRIBE 'f.parquet')\""),
            "INTEGER SMALLINT BIGINT BOOLEAN FLOAT DOUBLE DECIMAL(12,2) DECIMAL(38,4) VARCHAR BLOB DATE TIME TIMESTAMP "
            "TIMESTAMP WITH TIME ZONE UUID JSON INTEGER[] VARCHAR[] DATE DATE\n");
  EXPECT_EQ(
      ok("TZ=UTC " + duckdb + "\"FROM 'f.parquet' WHERE k < 3\""),
      "1|-32768|9223372036854775807|true|0.1|1e-300|-9999999999.99|123456789012345678901234.5678|é |\\x00\\xFF|"
      "0044-03-15 (BC)|23:59:59.999999|1969-12-31 23:59:59.5|9999-12-31 23:59:59.999999+00|"
      "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{\"a\": [1]}|[1, NULL]|['', 'NULL']|2020-01-01|infinity\n"
      "2|0|0|false|nan|-inf|0.00|-0.0001|||-infinity|00:00:00|infinity|-infinity|~|null|[]|~|2020-01-01|infinity\n");
}

TEST_F(Parquet, WhatItHasNoTypeForIsTextAndComesBackWhole) {
  track(
      "k int, i interval, n numeric, big numeric, nan numeric(5,3), m time, a int[], o int[], r daterange, ip inet,"
      " j json, js jsonb[], c char(3), bits bit(3), ns numeric(4,1)[], zs timestamptz[], us uuid[], ys bytea[]");
  sql(R"(INSERT INTO t VALUES
      (1, '1 mon -2 days 00:00:00.000001', 1.234, 1e40, 1.234, '24:00', '{{1},{2}}', '[0:0]={1}', '[2020-01-02,)', '::1',
       '{"b": 1,  "a": 2}', '{1,"\"x\""}', 'a', '101', '{1.5,NULL}', '{infinity,"2020-01-01 10:00+00"}',
       '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}', '{"\\x00"}', '2020-01-01');
      INSERT INTO t (k, n, nan, start_date) VALUES (2, 'Infinity', 'NaN', '2020-01-01'))");
  expect_round_trip();
}

TEST_F(Parquet, ATableOfTimestampsAndManyRowsComeBack) {
  track("k int, v text", ", grain => 'timestamptz'");
  EXPECT_EQ(ok("zipper export t -o empty.parquet --json"), "{\"file\":\"empty.parquet\",\"rows\":0}\n");
  sql("INSERT INTO t SELECT k, repeat(md5(k::text), 40), '2020-01-01 10:00' FROM generate_series(1, 2000) k");
  expect_round_trip();
}

TEST_F(Parquet, ARecordedTypeThatIsNoneOfPostgresqlsIsNotUsed) {
  pyarrow(R"(
fields = [pa.field('k', pa.string(), metadata={'zipper.type': 'text DEFAULT 1'}), pa.field('v', pa.string(), metadata={'zipper.type': 'mood'})]
pq.write_table(pa.table([['1'], ['x']], schema=pa.schema(fields)), 'f.parquet'))");
  ok("zipper init t f.parquet --key k --types");
  EXPECT_EQ(column_types(), "k text, v text\n");
  EXPECT_EQ(sql("SELECT atthasdef FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'k'"), "f\n");
}

}  // namespace
}  // namespace zipper::test
