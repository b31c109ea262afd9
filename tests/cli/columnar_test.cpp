// Parquet and ORC, from files that Apache Arrow writes.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Columnar : public CliTest {
 protected:
  void SetUp() override {
    if (!has_arrow()) GTEST_SKIP() << "built without Apache Arrow";
    CliTest::SetUp();
  }
};

TEST_F(Columnar, EveryTypeKeepsItsValuesAndItsNulls) {
  pyarrow(R"(
def column(value, type): return pa.array([value, None], type)
table = pa.table({
    'k': pa.array([1, 2], pa.int32()), 'b': column(True, pa.bool_()), 'i': column(-2**63, pa.int64()),
    'r': column(0.1, pa.float32()), 'f': column(0.1 + 0.2, pa.float64()), 'n': column(Decimal('-0.0000001'), pa.decimal128(38, 9)),
    's': column('', pa.string()), 'y': column(b'\0\xff', pa.binary()), 'd': column(date(9999, 12, 31), pa.date32()),
    'w': column(datetime(1969, 12, 31, 23, 59, 58, 123456), pa.timestamp('us')),
    'z': column(1592740800000, pa.timestamp('ms', 'UTC')), 'l': column(['a"\\', None], pa.list_(pa.string())),
    'm': column([(1, Decimal('1.50'))], pa.map_(pa.int32(), pa.decimal128(5, 2))),
    'o': column({'x': [date(2020, 1, 1)], 'y': None}, pa.struct({'x': pa.list_(pa.date32()), 'y': pa.int8()}))})
pq.write_table(table, 'f.parquet')
orc.write_table(table, 'f.orc')
)");
  for (const std::string file : {"f.parquet", "f.orc"}) {
    ok("export PGTZ=Asia/Tokyo file=" + file + "; zipper init t $file --key k --types; zipper load t $file");
    EXPECT_EQ(column_types(),
              "k integer, b boolean, i bigint, r real, f double precision, n numeric(38,9), s text, y bytea, d date, "
              "w timestamp without time zone, z timestamp with time zone, l text[], m jsonb, o jsonb\n")
        << file;
    EXPECT_EQ(
        versions("b, i, r, f, n, s, y, d, w, z AT TIME ZONE 'UTC', l, m, o"),
        "t|-9223372036854775808|0.1|0.30000000000000004|-0.000000100||\\x00ff|9999-12-31|1969-12-31 23:59:58.123456|"
        "2020-06-21 12:00:00|{\"a\\\"\\\\\",NULL}|{\"1\": 1.50}|{\"x\": [\"2020-01-01\"], \"y\": null}\n"
        "~|~|~|~|~|~|~|~|~|~|~|~|~\n")
        << file;
    sql("DROP TABLE t");
  }
}

TEST_F(Columnar, ParquetsOtherEncodingsAreRead) {
  pyarrow(R"(
import uuid
far = pa.array([datetime(9999, 12, 31, 23), datetime(1, 1, 1, 12)], pa.timestamp('us'))
pq.write_table(pa.table({
    'K': pa.array([1e6, 2.0]), 'naive': far, 'zoned': far, 'c': pa.array([time(1, 2, 3), None], pa.time32('ms')),
    'n': pa.array([Decimal('-1.50'), Decimal('0')], pa.decimal128(9, 2)), 'big': pa.array([Decimal(10**50), None], pa.decimal256(60)),
    'u': pa.array([2**64 - 1, 0], pa.uint64()), 'f': pa.array([float('nan'), float('-inf')]),
    'e': pa.array(['x', 'x']).dictionary_encode(), 'old': pa.array([b'text', b'']),
    'id': pa.array([uuid.UUID(int=255).bytes, None], pa.uuid())}),
    'f.parquet', use_deprecated_int96_timestamps=True, store_decimal_as_integer=True, row_group_size=1, compression='gzip')
)");
  track(
      "k int, naive timestamp, zoned timestamptz, c time, n text, big numeric, u numeric, f float8, e text, old text, "
      "id uuid");
  ok("PGTZ=Asia/Tokyo zipper load t - --format parquet < f.parquet");
  EXPECT_EQ(versions("k, naive, zoned AT TIME ZONE 'UTC' = naive, c, n, log(big)::int, u, f, e, old, id"),
            "2|0001-01-01 12:00:00|t|~|0.00|~|0|-Infinity|x||~\n"
            "1000000|9999-12-31 "
            "23:00:00|t|01:02:03|-1.50|50|18446744073709551615|NaN|x|text|00000000-0000-0000-0000-0000000000ff\n");
}

TEST_F(Columnar, OrcsTimestampsReachAnyYear) {
  pyarrow(R"(
times = [datetime(9999, 12, 31, 23, 59, 59, 999999), datetime(1, 1, 1), datetime(1960, 1, 1, 0, 0, 0, 500000)]
orc.write_table(pa.table({'k': [1, 2, 3], 'w': times, 'z': pa.array(times, pa.timestamp('us', 'UTC')),
    'l': [[time] for time in times], 'n': [Decimal('-0.50')] * 3}), 'f.orc')
)");
  track("k int, w timestamp, z timestamptz, l timestamp[], n text");
  ok("PGTZ=Asia/Tokyo zipper load t f.orc");
  EXPECT_EQ(versions("w, z AT TIME ZONE 'UTC' = w, l = ARRAY[w], n"),
            "9999-12-31 23:59:59.999999|t|t|-0.50\n0001-01-01 00:00:00|t|t|-0.50\n1960-01-01 00:00:00.5|t|t|-0.50\n");
}

TEST_F(Columnar, Int96IsUtcInAListToo) {
  pyarrow(R"(
noon = datetime(2024, 3, 1, 12)
pq.write_table(pa.table({'k': [1], 'l': [[noon, None]], 'deep': [[[noon]]], 'naive': [[noon]]}), 'f.parquet',
    use_deprecated_int96_timestamps=True, store_schema=False)
)");
  track("k int, l timestamptz[], deep timestamptz[], naive timestamp[]");
  ok("PGTZ=Asia/Tokyo zipper load t f.parquet");
  EXPECT_EQ(versions("l[1] AT TIME ZONE 'UTC', l[2], deep[1][1] = l[1], naive[1]"),
            "2024-03-01 12:00:00|~|t|2024-03-01 12:00:00\n");
}

TEST_F(Columnar, ItMayBePipedOrInAnArchive) {
  pyarrow("pq.write_table(pa.table({'id': [1]}), 'f.parquet'); orc.write_table(pa.table({'k': [2]}), 'f.orc')");
  track("k int");
  ok("cat f.parquet | zipper load t - --format parquet --rename id=k; zip -q f.zip f.orc; zipper load t f.zip");
  EXPECT_EQ(versions("k"), "1\n2\n");
}

TEST_F(Columnar, ItsOwnTypesSteerTheLoad) {
  pyarrow(R"(
pq.write_table(pa.table({'k': [1, 1], 'v': ['late', 'early'], 'seq': [10, 9], 'gone': pa.array([date(2020, 6, 25), None]),
    'at': pa.array([1592780400] * 2, pa.timestamp('s', 'UTC'))}), 'f.parquet')
)");
  track("k int, v text");
  ok("PGTZ=Asia/Tokyo zipper load t f.parquet --date-column at --sequence-column seq --deleted-column gone");
  EXPECT_EQ(versions(), "1|late|2020-06-22|2020-06-24\n");
}

TEST_F(Columnar, WhatCannotBeReadIsRefused) {
  pyarrow(R"(
table = pa.table({'k': range(5000), 'v': ['a'] * 5000})
pq.write_table(table, 'f.parquet', compression='none', write_page_checksum=True)
orc.write_table(table, 'f.orc')
pq.write_table(pa.table({'k': [1], 'v': [b'\xff']}), 'bytes.parquet')
pq.write_table(pa.table({'k': [1], 'v': ['a\0']}), 'nul.parquet')
pq.write_table(pa.table({'k': [1], 'v': ['a' * (65 << 20)]}), 'long.parquet', compression='zstd')
)");
  track("k int, v text");
  expect_failure(1, "head -c -9 f.parquet > cut.parquet; zipper load t cut.parquet",
                 {"cut.parquet: cannot be read as parquet"});
  expect_failure(1, "head -c -9 f.orc > cut.orc; zipper load t cut.orc", {"cut.orc: cannot be read as orc"});
  expect_failure(1, "cp f.orc 000000_0; zipper load t 000000_0", {"--format"});
  expect_failure(1, "printf x | dd of=f.parquet bs=1 seek=999 conv=notrunc; zipper load t f.parquet", {"CRC"});
  expect_failure(1, "zipper load t bytes.parquet", {"\"v\"", "bytea"});
  expect_failure(1, "zipper load t nul.parquet", {"\"v\"", "NUL"});
  expect_failure(1, "zipper load t long.parquet", {"64 MiB"});
  EXPECT_EQ(versions(), "");
}

using Build = CliTest;

TEST_F(Build, ItListsItsFormatsAndWithoutArrowSaysHowToGetIt) {
  track("k int");
  const std::string formats =
      "formats: csv, hive, text, xlsx, ods, json, jsonl, debezium, maxwell, canal, delta-changes";
  EXPECT_EQ(ok("zipper --version | grep formats"), formats + (has_arrow() ? ", parquet, orc\n" : "\n"));
  EXPECT_EQ(ok("cp \"$(command -v zipper)\" alone; ./alone --version | grep formats"), formats + "\n");
  expect_failure(1, "touch f.parquet; ./alone load t f.parquet", {"without Apache Arrow", "-DZIPPER_ARROW"});
}

}  // namespace
}  // namespace zipper::test
