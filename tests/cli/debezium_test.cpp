// The encodings are those of Debezium's manual for its PostgreSQL, MySQL and SQL Server connectors.

#include "cli_test.h"

namespace zipper::test {
namespace {

const std::string kFormat = "--format debezium ";

// On 2020-06-21.
std::string event(const std::string& op, const std::string& row, const std::string& position = R"("lsn": 1)") {
  return R"({"op": ")" + op + (op == "d" ? R"(", "after": null, "before": {)" : R"(", "before": null, "after": {)") +
         row + R"(}, "ts_ms": 1700000000000, "source": {"ts_ms": 1592740800000, )" + position + "}}";
}

std::string with_schema(const std::string& fields, const std::string& payload) {
  const std::string row = R"("type": "struct", "fields": [{"field": "k", "type": "int32"}, )" + fields + "]}";
  return R"({"schema": {"fields": [{"field": "before", )" + row + R"(, {"field": "after", )" + row +
         R"(]}, "payload": )" + payload + "}";
}

class Debezium : public CliTest {
 protected:
  void write_events(std::initializer_list<std::string> events) {
    std::string lines;
    for (const std::string& each : events) lines += each + "\n";
    write("events", lines);
  }

  std::string feed(std::initializer_list<std::string> events, const std::string& flags = "") {
    write_events(events);
    return ok("zipper load t events " + kFormat + flags + " 2>&1");
  }

  void expect_events_refused(std::initializer_list<std::string> events, std::initializer_list<std::string> in_message) {
    write_events(events);
    expect_failure(1, "zipper load t events " + kFormat, in_message);
  }
};

TEST_F(Debezium, EventsAreDatedByTheSourceInTheTablesZone) {
  track("k int, v text NOT NULL", ", time_zone => 'Pacific/Kiritimati'");
  const std::string printed =
      feed({event("u", R"("k": 1, "v": "late")", R"("lsn": 10)"), event("r", R"("k": 1, "v": "early")", R"("lsn": 9)"),
            event("c", R"("k": 2, "v": "b")"), "null", R"({"schema": null, "payload": null})", "", R"({"op": "m"})"});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "the table has no sequence", printed);
  EXPECT_TRUE(printed.ends_with("events: dated by its events: 3 rows, 2 inserted, 0 updated, 0 deleted, 0 unchanged\n"))
      << printed;
  feed({event("d", R"("k": 2)", R"("lsn": 11, "ts_us": 1593000000000000)")});
  EXPECT_EQ(versions(), "1|late|2020-06-22|9999-12-31\n2|b|2020-06-22|2020-06-24\n");
}

TEST_F(Debezium, AnUpdateOfTheTablesKeyClosesTheFormerKey) {
  track("k text, id int");
  feed(
      {event("c", R"("k": "a", "id": 1)"),
       R"({"op": "u", "before": {"k": "a", "id": 1}, "after": {"k": "b", "id": 1}, "source": {"ts_ms": 1593000000000, "lsn": 2}})"});
  EXPECT_EQ(versions(), "a|1|2020-06-21|2020-06-23\nb|1|2020-06-24|9999-12-31\n");
}

TEST_F(Debezium, TheSchemaGivesTheEncodingsAndTheTypes) {
  const std::string time = R"("type": "int64", "name": "io.debezium.time.)";
  const std::string fields =
      R"({"field": "d", )" + time + R"(Date"}, {"field": "ms", )" + time + R"(Timestamp"}, {"field": "us", )" + time +
      R"(MicroTimestamp"}, {"field": "ns", )" + time + R"(NanoTimestamp"}, {"field": "c", )" + time +
      R"(MicroTime"}, {"field": "i", )" + time +
      R"(MicroDuration"}, )"
      R"({"field": "z", "type": "string", "name": "io.debezium.time.ZonedTimestamp"}, )"
      R"({"field": "n", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}, )"
      R"({"field": "w", "type": "struct", "name": "io.debezium.data.VariableScaleDecimal"}, {"field": "b", "type": "bytes"}, )"
      R"({"field": "f", "type": "bytes", "name": "io.debezium.data.Bits", "parameters": {"length": "10"}}, )"
      R"({"field": "j", "type": "string", "name": "io.debezium.data.Json"}, )"
      R"({"field": "a", "type": "array", "items": {)" +
      time + R"(Date"}})";
  write_events(
      {with_schema(
           fields,
           event(
               "c",
               R"("k": 1, "d": 18434, "ms": -1, "us": 1529507596945104, "ns": 1529507596945104000, )"
               R"("c": 54796945104, "i": -90000000000, "z": "2018-06-20T15:13:16.9+02:00", "n": "z8c=", )"
               R"("w": {"scale": 21, "value": "AQAAAAAAAAAA"}, "b": "AQL/", "f": "AQE=", "j": "{\"a\": 1}", "a": [0, null])")),
       with_schema(
           fields,
           event(
               "c",
               R"("k": 2, "d": -2147472692, "ms": -9223372036832400000, "us": 9223372036825200000, "n": "AA==", "a": [-719163])"))});
  ok("export PGTZ=UTC; zipper init t events --key k --types " + kFormat + "; zipper load t events " + kFormat);
  EXPECT_EQ(column_types(),
            "k integer, d date, ms timestamp without time zone, us timestamp without time zone, ns timestamp without "
            "time zone, "
            "c time without time zone, i interval, z timestamp with time zone, n numeric, w numeric, b bytea, f bit "
            "varying, j jsonb, a date[], log_position numeric\n");
  EXPECT_EQ(versions("d, ms, us, ns, c, i, z AT TIME ZONE 'UTC', n, w, b, f, j, a"),
            "2020-06-21|1969-12-31 23:59:59.999|2018-06-20 15:13:16.945104|2018-06-20 "
            "15:13:16.945104|15:13:16.945104|-25:00:00|"
            "2018-06-20 13:13:16.9|-123.45|0.018446744073709551616|\\x0102ff|0100000001|{\"a\": 1}|{1970-01-01,NULL}\n"
            "infinity|-infinity|infinity|~|~|~|~|0.00|~|~|~|~|{\"0001-12-31 BC\"}\n");
}

TEST_F(Debezium, WithoutASchemaTheTablesTypesGiveTheEncodings) {
  track("k int, d date, s timestamp, m timestamp(3), c time, n numeric(9, 2), w numeric, b bytea, j jsonb");
  const std::string printed =
      feed({event("c", R"("k": 1, "d": 18434, "s": 1529507596945104, "m": 1529507596945, "c": 1000000, "n": "MDk=", )"
                       R"("w": {"scale": 1, "value": "/w=="}, "b": "AQL/", "j": "[1]")"),
            event("c", R"("k": 2, "d": "2020-06-21", "s": 0, "n": "12.5", "w": "1234")")});
  EXPECT_EQ(printed.find("--time-unit"), std::string::npos) << printed;
  EXPECT_EQ(versions("d, s, m, c, n, w, b, j"),
            "2020-06-21|2018-06-20 15:13:16.945104|2018-06-20 15:13:16.945|00:00:01|123.45|-0.1|\\x0102ff|[1]\n"
            "2020-06-21|1970-01-01 00:00:00|~|~|12.50|1234|~|~\n");
}

TEST_F(Debezium, AnEncodingInDoubtIsRefused) {
  track("k int, s timestamp, n numeric(9, 2), w numeric");
  const std::string rest = R"(, "n": null, "w": null)";
  expect_events_refused({event("c", R"("k": 1, "w": "MDk=")")}, {"line 1", "\"w\"", "numeric(10, 2)"});
  expect_events_refused({event("c", R"("k": 1, "n": "1234")"), event("c", R"("k": 2, "n": "MDk=")")},
                        {"line 2", "schema"});
  const std::string early = event("c", R"("k": 1, "s": 86400000000)" + rest);
  const std::string late = event("c", R"("k": 2, "s": 1529507596945104)");
  expect_events_refused({early, late}, {"line 1", "--time-unit"});
  expect_events_refused({event("c", R"("k": 1, "s": 1529507596945)"), late}, {"line 2", "--time-unit"});
  feed({early, late}, "--time-unit us");
  EXPECT_EQ(versions("s::date"), "1970-01-02\n2018-06-20\n");
}

TEST_F(Debezium, WhatIsNoChangeOfTheTableIsRefused) {
  track("k int");
  const std::string first = event("c", R"("k": 1)", R"("table": "a", "lsn": 1)");
  expect_events_refused({first, R"({"k": 2})"}, {"line 2", "--format jsonl"});
  expect_events_refused({first, R"({"op": "d", "before": null})"}, {"line 2", "\"before\""});
  expect_events_refused({first, R"({"op": "c", "after": {"k": 2}})"}, {"line 2", "source.ts_ms"});
  expect_events_refused({first, event("d", R"("k": 1)", R"("table": "b")")}, {"line 2", "\"b\"", "--force"});
  expect_failure(1, "mv events e.json; zipper load t e.json", {"--format debezium"});
  EXPECT_EQ(versions(), "");
}

TEST_F(Debezium, AnUnchangedLargeValueKeepsWhatIsStored) {
  track("k int, n int, v text, b bytea, a text[], i int[], u uuid[], j jsonb");
  feed({event("c", R"("k": 1, "n": 1, "v": "long", "b": "AQ==", "a": ["x"], "i": [1], "u": [], "j": "{}")")});
  feed({event(
      "u",
      R"("k": 1, "n": 2, "v": "__debezium_unavailable_value", "b": "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==", )"
      R"("a": ["__debezium_unavailable_value"], "u": ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"], )"
      R"("i": [95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101], )"
      R"("j": "__debezium_unavailable_value")",
      R"("lsn": 2, "ts_us": 1593000000000000)")});
  EXPECT_EQ(versions("n, v, b, a, i, u, j"), "1|long|\\x01|{x}|{1}|{}|{}\n2|long|\\x01|{x}|{1}|{}|{}\n");
}

struct Positions {
  const char* name;
  const char* columns;
  const char* sequence;
  const char* lower;
  const char* higher;
};

class Position : public Debezium, public testing::WithParamInterface<Positions> {};

TEST_P(Position, DecidesWhicheverLoadBringsIt) {
  const Positions& each = GetParam();
  track(std::string("k int, v text, ") + each.columns, std::string(", sequence => '") + each.sequence + "'");
  feed({event("u", R"("k": 1, "v": "new")", each.higher), event("d", R"("k": 2)", each.higher)});
  feed({event("c", R"("k": 1, "v": "old")", each.lower), event("c", R"("k": 2, "v": "old")", each.lower)});
  feed({event("r", R"("k": 1, "v": "read")", R"("lsn": null, "file": null, "pos": null)")});
  EXPECT_EQ(versions("k, v"), "1|new\n");
}

constexpr const char* kEarlyBinlog = R"("file": "bin.000009", "pos": 900, "row": 3)";
constexpr const char* kLateBinlog = R"("file": "bin.000010", "pos": 4, "row": 0)";

INSTANTIATE_TEST_SUITE_P(
    Debezium, Position,
    testing::Values(Positions{"Postgres", "lsn pg_lsn", "lsn", R"("lsn": 255)", R"("lsn": 4294967296)"},
                    Positions{"Mysql", "seq bigint", "seq", kEarlyBinlog, kLateBinlog},
                    Positions{"MysqlByFields", "_file text, _pos bigint", "_file, _pos", kEarlyBinlog, kLateBinlog},
                    Positions{"SqlServer", "seq numeric", "seq",
                              R"("commit_lsn": "00000027:00000758:0005", "change_lsn": "00000027:00000758:0003")",
                              R"("commit_lsn": "00000027:00000ac0:0007", "change_lsn": "00000026:00000001:0002")"}),
    [](const testing::TestParamInfo<Positions>& info) { return info.param.name; });

TEST_F(Debezium, ASequenceThatCannotRankIsRefused) {
  write_events({event("c", R"("k": 1, "v": "a")")});
  ok("zipper init t events --key k --sequence lsn " + kFormat);
  EXPECT_EQ(column_types(), "k text, v text, lsn numeric\n");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no position", feed({event("c", R"("k": 1, "v": "a")", R"("offset": 1)")}));
  expect_events_refused({event("c", R"("k": 1, "lsn": 1)")}, {"a column of its own"});
  sql("DROP TABLE t");
  track("k int, lsn text", ", sequence => 'lsn'");
  expect_events_refused({event("c", R"("k": 1)")}, {"9 comes after 10"});
}

}  // namespace
}  // namespace zipper::test
