// The formats of change events beside Debezium's usual one, and what the connectors leave open.

#include "cli_test.h"

namespace zipper::test {
namespace {

class EventFormats : public CliTest {
 protected:
  void feed(const std::string& format, const std::string& events, const std::string& flags = "") {
    write("events", events);
    ok("zipper load t events --format " + format + " " + flags + " 2>&1");
  }

  // One row's values, from a connector with this source.
  std::string decoded(const std::string& columns, const std::string& values, const std::string& source,
                      const std::string& flags = "") {
    sql("DROP TABLE IF EXISTS t");
    track("k int, " + columns);
    write("events",
          R"({"op": "c", "after": {"k": 1, )" + values + R"(}, "source": {"ts_ms": 1592740800000, )" + source + "}}\n");
    const Outcome outcome = run("PGTZ=UTC zipper load t events --format debezium " + flags);
    return outcome.status == 0 ? sql("SELECT to_jsonb(t) - '{k, start_date, end_date}'::text[] FROM t") : outcome.err;
  }
};

const std::string kRanked = ", sequence => 'pos', time_zone => 'UTC'";

TEST_F(EventFormats, MaxwellGoesByItsPositionAndOffset) {
  track("k int, v text, raw bytea, pos numeric", kRanked);
  feed(
      "maxwell",
      R"({"database": "d", "table": "t", "type": "update", "ts": 1592740800, "position": "b.000002:9", "xid": 2, "commit": true, "data": {"k": 2, "v": "last", "raw": "3q2+7w=="}, "old": {"k": 1}})"
      "\n"
      R"({"database": "d", "table": "t", "type": "update", "ts": 1592740805, "position": "b.000002:9", "xid": 2, "xoffset": 0, "data": {"k": 1, "v": "second", "raw": null}, "old": {"v": "first"}})"
      "\n"
      R"({"database": "d", "table": "t", "type": "table-alter", "ts": 1592740800})"
      "\n"
      R"({"database": "d", "table": "t", "type": "bootstrap-start", "ts": 1592600000, "data": {}})"
      "\n"
      R"({"database": "d", "table": "t", "type": "bootstrap-insert", "ts": 1592600000, "data": {"k": 1, "v": "first", "raw": null}})"
      "\n");
  EXPECT_EQ(versions("k, v, raw, start_date, end_date"),
            "1|first|~|2020-06-19|2020-06-20\n2|last|\\xdeadbeef|2020-06-21|9999-12-31\n");
}

TEST_F(EventFormats, ACanalMessageHasSeveralRows) {
  track("k int, v text, raw bytea, pos numeric", kRanked);
  feed(
      "canal",
      R"({"id": 3, "type": "UPDATE", "isDdl": false, "es": 1592913600000, "ts": 1592913600300, "data": [{"k": "4", "v": "c", "raw": "aÿ"}], "old": [{"k": "3"}]})"
      "\n"
      R"({"id": 1, "type": "INSERT", "isDdl": false, "es": 1592740800000, "ts": 1592740800100, "data": [{"k": "1", "v": "a", "raw": null}, {"k": "2", "v": "b", "raw": null}], "old": null})"
      "\n"
      R"({"id": 2, "type": "TRUNCATE", "isDdl": true, "es": 1592827200000, "ts": 1592827200200, "data": null})"
      "\n"
      R"({"id": 2, "type": "ALTER", "isDdl": true, "es": 1592827200000, "ts": 1592827200200, "data": null})"
      "\n"
      R"({"id": 2, "type": "INSERT", "isDdl": false, "es": 1592827201000, "ts": 1592827201200, "data": [{"k": "3", "v": "c", "raw": null}]})"
      "\n");
  EXPECT_EQ(versions("k, raw, start_date, end_date"),
            "1|~|2020-06-21|2020-06-21\n2|~|2020-06-21|2020-06-21\n3|~|2020-06-22|2020-06-22\n4|\\x61ff|2020-06-23|"
            "9999-12-31\n");
}

TEST_F(EventFormats, TheMessagesOfACanalBatchGoByTheirLines) {
  track("k int, v text, pos numeric", kRanked);
  const auto message = [](int key, const std::string& v, const std::string& old = "") {
    return R"({"id": 1, "es": 1592740800000, "ts": 1592740800100, "data": [{"k": )" + std::to_string(key) +
           R"(, "v": ")" + v + R"("}], "type": )" +
           (old.empty() ? R"("INSERT")" : R"("UPDATE", "old": [{)" + old + "}]") + "}\n";
  };
  const std::string away = message(3, "b", R"("v": "a")");
  const std::string batch =
      message(1, "a") + message(2, "a", R"("k": 1)") + message(3, "a") + away + message(3, "a", R"("v": "b")");
  for (const std::string& events : {batch + away, batch, away}) {
    feed("canal", events);
    EXPECT_EQ(versions("k, v"), "2|a\n3|a\n");
  }
}

TEST_F(EventFormats, ADeltaUpdatesOldRowLosesWhereverItStands) {
  const std::string header = "k,v,_change_type,_commit_version,_commit_timestamp\n";
  write("a.csv",
        header + "1,Bern,update_postimage,2,2020-06-22\n1,Oslo,insert,1,2020-06-21\n2,Lima,insert,1,2020-06-21\n");
  write(
      "b.jsonl",
      R"({"k": 1, "v": "Oslo", "_change_type": "update_preimage", "_commit_version": 2, "_commit_timestamp": "2020-06-22"})"
      "\n"
      R"({"k": 2, "v": "Lima", "_change_type": "delete", "_commit_version": 3, "_commit_timestamp": "2020-06-23"})"
      "\n");
  ok("zipper init t a.csv --key k --format delta-changes && zipper load t a.csv b.jsonl --format delta-changes");
  EXPECT_EQ(versions(),
            "1|Oslo|1|2020-06-21|2020-06-21\n1|Bern|2|2020-06-22|9999-12-31\n2|Lima|1|2020-06-21|2020-06-22\n");
}

TEST_F(EventFormats, ADeltaRowWithTooManyFieldsIsSetAside) {
  track("k int, v text, pos numeric", kRanked);
  const std::string rows = "_change_type,_commit_version,_commit_timestamp,k,v\ninsert,1,2020-06-21,1,a\n";
  write("f.csv", rows + "insert,1,2020-06-21,2,b,c\n");
  ok("zipper load t f.csv --format delta-changes --max-rejected 1");
  EXPECT_EQ(versions("v"), "a\n");
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_rejects('t')"), "1\n");
  write("f.csv", rows + "insert,1,2020-06-21,2,\"b,c\"\n");
  ok("zipper load t f.csv --format delta-changes");
  EXPECT_EQ(versions("v"), "a\nb,c\n");
}

TEST_F(EventFormats, EventsWithoutASourceGoByTheirLines) {
  track("k int, v text, pos numeric", kRanked);
  const std::string created = R"({"op": "c", "after": {"k": 1, "v": "a"}})"
                              "\n";
  const std::string events = created +
                             R"({"op": "d", "before": {"k": 1, "v": "a"}})"
                             "\n" +
                             created;
  write("events", events);
  expect_failure(1, "zipper load t events --format debezium", {"--date"});
  feed("debezium", events, "--date 2020-06-21");
  feed("debezium", R"({"op": "r", "after": {"k": 2, "v": "b"}, "ts_ms": 1592827200000, "source": {"ts_ms": 0}})");
  EXPECT_EQ(versions("k, start_date, end_date"), "1|2020-06-21|9999-12-31\n2|2020-06-22|9999-12-31\n");
}

TEST_F(EventFormats, ADateColumnMayCountFrom1970) {
  track("k int, ms bigint", ", grain => 'timestamptz'");
  write("f.csv", "k,ms,s\n1,1592740800123,1592740800.5\n");
  expect_failure(1, "zipper load t f.csv --date-column s", {"--time-unit"});
  ok("zipper load t f.csv --date-column s --time-unit s");
  ok("zipper load t f.csv --date-column ms --time-unit ms=ms --extra-columns skip");
  EXPECT_EQ(sql("SELECT ms, extract(epoch FROM start_date) FROM t"), "1592740800123|1592740800.123000\n");
}

TEST_F(EventFormats, AStandInForTheKeyIsResolvedOrRefused) {
  track("k int, id int, pos numeric", kRanked);
  const auto event = [](const std::string& op, const std::string& row, int position) {
    return R"({"op": ")" + op + (op == "d" ? R"(", "before": {)" : R"(", "after": {)") + row +
           R"(}, "source": {"ts_ms": 1592740800000, "lsn": )" + std::to_string(position) + "}}\n";
  };
  feed("debezium", event("c", R"("k": 0, "id": 1)", 1) + event("c", R"("k": 7, "id": 2)", 2));
  feed("debezium", event("d", R"("k": 0, "id": 2)", 3) + event("c", R"("k": 8, "id": 3)", 4) +
                       event("d", R"("k": null, "id": 3)", 5));
  EXPECT_EQ(versions("k, id"), "0|1\n");
  write("events", event("d", R"("k": 0, "id": 9)", 6));
  expect_failure(1, "zipper load t events --format debezium", {"(id)=(9)", "stand-in"});
  feed("debezium", event("d", R"("k": 0, "id": 1)", 7));
  EXPECT_EQ(versions(), "");
}

TEST_F(EventFormats, TheRealPartOfAKeyKeepsADeletionFromAnotherKey) {
  sql("CREATE TABLE t (shop int, k int, v text, pos numeric, PRIMARY KEY (shop, k));"
      "SELECT zipper_track('t', sequence => 'pos')");
  const auto event = [](const std::string& op, int shop, int key, int position) {
    return R"({"op": ")" + op + (op == "d" ? R"(", "before")" : R"(", "after")") + R"(: {"v": "same", "shop": )" +
           std::to_string(shop) + R"(, "k": )" + std::to_string(key) +
           R"(}, "source": {"ts_ms": 1592740800000, "lsn": )" + std::to_string(position) + "}}\n";
  };
  feed("debezium", event("c", 1, 9, 1));
  write("events", event("d", 0, 7, 3));
  expect_failure(1, "zipper load t events --format debezium", {"(v, k)=(same, 7)", "stand-in"});
  feed("debezium", event("c", 0, 7, 2) + event("d", 0, 7, 3));
  EXPECT_EQ(versions("shop, k"), "1|9\n");
}

TEST_F(EventFormats, ARefusalNamesTheFilesColumnsAndItsFormat) {
  track("k int, v text");
  write("events", R"({"op": "c", "after": {"k": 1, "v": "a", "w": 2}, "source": {"ts_ms": 1592740800000, "lsn": 1}})");
  expect_failure(1, "zipper load t events --format debezium", {R"(Extra in the file: "w".)"});
  write("feed.csv", "k,v,_change_type,at\n1,b,update_postimage,2020-06-21\n1,a,update_preimage,2020-06-21\n");
  expect_failure(1, "zipper load t feed.csv --date-column at --deleted-column _change_type --deleted-values delete",
                 {"--format delta-changes"});
}

TEST_F(EventFormats, OraclesChangesOfOneNumberHaveAnOrder) {
  track("k int, v text, pos numeric", kRanked);
  const auto feed_update = [&](const std::string& sequence) {
    feed("debezium", R"({"op": "u", "after": {"k": 1, "v": ")" + sequence +
                         R"("}, "source": {"ts_ms": 1592740800000, "scn": "5000", "commit_scn": "5002", "txSeq": )" +
                         sequence + "}}");
  };
  feed_update("10");
  feed_update("9");
  EXPECT_EQ(versions("v, trunc(pos)"), "10|5000\n");
}

TEST_F(EventFormats, AUnitIsKnownOrAskedFor) {
  const std::string postgres = R"("lsn": 1)";
  const std::string mysql = R"("file": "b.1", "pos": 4, "row": 0)";
  const std::string sql_server = R"("commit_lsn": "00000027:00000758:0005")";
  EXPECT_EQ(
      decoded("a timestamp, b timestamp, c timestamp, d timestamp",
              R"("a": 253402214400000, "b": 253402214400000000, "c": -62135596800000, "d": -62135596800000000)",
              sql_server),
      R"({"a": "9999-12-31T00:00:00", "b": "9999-12-31T00:00:00", "c": "0001-01-01T00:00:00", "d": "0001-01-01T00:00:00"})"
      "\n");
  EXPECT_EQ(decoded("a time(0)", R"("a": 30000000)", mysql), "{\"a\": \"00:00:30\"}\n");
  EXPECT_EQ(decoded("a timestamp(3), b time", R"("a": 1592740800000, "b": 43200000000000)", sql_server),
            R"({"a": "2020-06-21T12:00:00", "b": "12:00:00"})"
            "\n");
  // 1971 in microseconds, or 2999 in milliseconds.
  const std::string either = R"("a": 32503593600000)";
  EXPECT_EQ(decoded("a timestamp", either, postgres), "{\"a\": \"1971-01-12T04:46:33.6\"}\n");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "--time-unit a=", decoded("a timestamp", either, mysql));
  EXPECT_EQ(decoded("a timestamp", either, mysql, "--time-unit us --time-unit a=ms"),
            "{\"a\": \"2999-12-31T00:00:00\"}\n");
}

TEST_F(EventFormats, ValuesInTheConnectorsOtherModes) {
  const std::string source = R"("lsn": 1)";
  EXPECT_EQ(
      decoded(
          "a bytea, b numeric, c bit(1), d point, e date, f timestamp",
          R"("a": "deadbeef", "b": "NEGATIVE_INFINITY", "c": true, "d": {"x": 1.5, "y": 2, "srid": null},)"
          R"("e": {"year": 24, "month": 3, "day": 1}, "f": {"year": 2024, "month": 3, "day": 1, "hour": 9, "minute": 5, "second": 0, "nanos": 7000})",
          source),
      R"x({"a": "\\xdeadbeef", "b": "-Infinity", "c": "1", "d": "(1.5,2)", "e": "0024-03-01", "f": "2024-03-01T09:05:00.000007"})x"
      "\n");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "--bytes a=", decoded("a bytea", R"("a": "beef")", source));
  EXPECT_EQ(decoded("a bytea", R"("a": "beef")", source, "--bytes base64"), "{\"a\": \"\\\\x6de79f\"}\n");
}

}  // namespace
}  // namespace zipper::test
