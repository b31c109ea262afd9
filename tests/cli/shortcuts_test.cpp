// A large file leaves out the rows that the table holds, and a first load is not staged. Each test loads the same files
// into a second database with zipper.sieve off, which takes neither shortcut, and nothing may tell the two apart.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>
#include <vector>

#include "cli_test.h"

namespace zipper::test {
namespace {

using testing::HasSubstr;
using Texts = std::vector<std::string>;

constexpr const char* kOther = "PGDATABASE=${PGDATABASE}_full PGOPTIONS='-c zipper.sieve=off' ";
constexpr int kRows = 1500;

class Shortcuts : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    ok("createdb -T $PGDATABASE ${PGDATABASE}_full");
  }
  void TearDown() override {
    ok("dropdb --force ${PGDATABASE}_full");
    CliTest::TearDown();
  }

  // Gives the output, which must be that of the other database, as must the errors.
  std::string both(const std::string& script) {
    write("step.sh", script);
    const Outcome own = run("bash step.sh");
    const Outcome other = run(std::string(kOther) + "bash step.sh");
    EXPECT_EQ(own.status, other.status) << script;
    EXPECT_EQ(own.err, other.err) << script;
    EXPECT_EQ(own.out, other.out) << script;
    return own.out + own.err;
  }
  std::string both_sql(const std::string& statements) {
    write("step.sql", statements);
    // A load that starts again has used up an id.
    return both("psql -XqAt -f step.sql 2>&1 | sed -E 's/load [0-9]+/load N/'");
  }

  // The server's log of statements shows what the command did. Gives the load's output.
  std::string load_both(const std::string& arguments, const std::string& settings = "") {
    const std::string load = "zipper load t --reload " + arguments;
    const std::string log = "PGOPTIONS='-c log_statement=all -c client_min_messages=log' ";
    Outcome own = run(settings + " " + log + load);
    const Outcome other = run(settings + " " + kOther + load);
    skipped_ = 0;
    const std::size_t call = own.err.find("zipper_internal.skip_rows");
    if (call != std::string::npos) skipped_ = std::stoi(own.err.substr(own.err.find("$2 = '", call) + 6));
    was_sent_ = own.err.find("zipper merged") != std::string::npos;
    started_again_ = own.err.find("ROLLBACK TO shortcut") != std::string::npos;
    EXPECT_EQ(own.status, other.status) << arguments << "\n" << other.err;
    EXPECT_EQ(own.out, other.out) << arguments;
    EXPECT_THAT(own.err, testing::EndsWith(other.err.substr(std::min(other.err.find("zipper:"), other.err.size()))));
    both_sql(
        "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM t;"
        "SELECT action, at, source, inserted, updated, deleted, unchanged FROM zipper_loads('t') ORDER BY load_id;"
        "SELECT reason, data FROM zipper_rejects('t') ORDER BY 1, 2");
    return other.out + other.err;
  }

  // The rows k,v for each key, with a column that makes the file large.
  static std::string rows_with(const std::function<std::string(int)>& value) {
    std::string text = "k,v,pad\n";
    for (int key = 0; key < kRows; ++key)
      text += std::to_string(key) + "," + value(key) + "," + std::string(200, 'x') + "\n";
    return text;
  }
  void make_table(const std::string& type, const std::string& further = "") {
    both_sql("SET client_min_messages = warning; DROP TABLE IF EXISTS t; CREATE TABLE t (k int, v " + type +
             ", pad text); SELECT zipper_track('t', 'k'" + further + ");");
  }
  std::string load_day(int day, const std::string& content, const std::string& flags = "--snapshot") {
    write("f.csv", content);
    return load_both("f.csv --date 2020-01-" + std::to_string(day) + " " + flags);
  }

  int skipped_ = 0;
  bool was_sent_ = false;
  bool started_again_ = false;
};

std::string same(int /*key*/) { return "a"; }

TEST_F(Shortcuts, OnlyTheChangedRowsAreStagedInWhateverOrderTheyCome) {
  make_table("text");
  EXPECT_THAT(load_day(1, rows_with(same)), HasSubstr("1500 rows, 1500 inserted"));
  EXPECT_TRUE(was_sent_);
  EXPECT_THAT(load_day(2, rows_with([](int key) { return key % 100 == 7 ? "b" : "a"; })),
              HasSubstr("1500 rows, 0 inserted, 15 updated, 0 deleted, 1485 unchanged"));
  EXPECT_EQ(skipped_, 1485);
  ok("(head -n 1 f.csv && tail -n +12 f.csv | shuf --random-source=f.csv) >g.csv");
  EXPECT_THAT(load_both("g.csv --date 2020-01-03 --snapshot"), HasSubstr("0 updated, 10 deleted, 1490 unchanged"));
  EXPECT_GT(skipped_, 1400);
  EXPECT_FALSE(started_again_);
  const Texts values = {"", "a\\b", R"("a ""b""")", "a\tb"};
  write("f.csv", rows_with([&](int key) { return key % 10 == 3 ? values[key / 10 % 4] : "a"; }));
  ok("(head -n 1 f.csv && tail -n +2 f.csv | shuf --random-source=f.csv) >g.csv");
  EXPECT_THAT(load_both("g.csv --date 2020-01-04 --snapshot --max-rejected 1"), HasSubstr("10 inserted, 163 updated"));
  EXPECT_GT(skipped_, 1000);
  EXPECT_FALSE(started_again_);
}

TEST_F(Shortcuts, ALateFileMeetsPartitionsThatWereMadeInAnyOrder) {
  both_sql(
      "CREATE TABLE t (k int, v text, pad text, start_date date, end_date date) PARTITION BY RANGE (end_date);"
      "CREATE TABLE live PARTITION OF t DEFAULT;"
      "CREATE TABLE closed PARTITION OF t FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');"
      "SELECT zipper_track('t', 'k')");
  load_day(1, rows_with(same));
  load_day(5, rows_with([](int key) { return key % 100 == 7 ? "b" : "a"; }));
  EXPECT_THAT(load_day(3, rows_with([](int key) { return key == 7 || key == 8 ? "c" : "a"; })),
              HasSubstr("1500 rows, 0 inserted, 2 updated, 0 deleted, 1498 unchanged"));
  EXPECT_GT(skipped_, 1400);
}

TEST_F(Shortcuts, TypedFilesTakeBoth) {
  if (!has_arrow()) GTEST_SKIP() << "built without Apache Arrow";
  pyarrow(R"(
import os
pads = [os.urandom(150).hex() for k in range(1500)]
for name, step in (('one', 0), ('two', 1)):
    table = pa.table({'k': range(1500), 'pad': pads, 'v': [None if k % 3 else ['', 'a'][k % 2] for k in range(1500)],
        'n': pa.array([Decimal(k - 700 + step * (k % 100 == 7)) / 1000 for k in range(1500)], pa.decimal128(12, 3)),
        'comma': ['1,5'] * 1500, 'z': pa.array(range(-1, 1499), pa.timestamp('ms', 'UTC'))})
    pq.write_table(table if step else table.drop_columns('comma'), name + '.parquet', compression='none')
    orc.write_table(table.drop_columns('comma'), name + '.orc')
)");
  make_table("text, n numeric, z timestamptz");
  load_both("one.parquet --date 2020-01-01 --snapshot");
  EXPECT_TRUE(was_sent_);
  EXPECT_EQ(both_sql("SELECT k, quote_nullable(v), n, z AT TIME ZONE 'UTC' FROM t WHERE k IN (0, 1, 3) ORDER BY k"),
            "0|''|-0.700|1969-12-31 23:59:59.999\n1|NULL|-0.699|1970-01-01 00:00:00\n"
            "3|'a'|-0.697|1970-01-01 00:00:00.002\n");
  EXPECT_THAT(load_both("two.orc --date 2020-01-02 --snapshot"), HasSubstr("15 updated, 0 deleted, 1485 unchanged"));
  EXPECT_EQ(skipped_, 1485);
  // The word is NULL as a string, and not as a number.
  EXPECT_THAT(load_both("two.orc --date 2020-01-03 --snapshot --null a --null 5"), HasSubstr("250 updated"));
  both_sql("ALTER TABLE t ADD comma numeric");
  load_both("two.parquet --date 2020-01-04 --snapshot");
  EXPECT_EQ(both_sql("SELECT DISTINCT comma FROM t WHERE zipper_asof(t, '2020-01-04')"), "1.5\n");
}

struct Spellings {
  std::string type;
  std::string usual;
  Texts equal;   // These are skipped where the table has the usual one.
  Texts others;  // These are not.
};

TEST_F(Shortcuts, EachSpellingGivesTheValueThatTheServerWouldRead) {
  const std::vector<Spellings> columns = {
      {"smallint", "-12", {"-12.0"}, {"", "12", "0", "-0", "32767", "-32768"}},
      {"bigint", "9223372036854775807", {}, {"-9223372036854775808", "-9223372036854775807", "1"}},
      {"numeric",
       "12345.6",
       {"12345.60", "12345.600000000000000000000"},
       {"0", "0.000", "-0.0", "0.00001", "-10000", "100000000", "0.0001234", "99999999999999999", "NaN", "1e3",
        "123456", "123456789012345678901234567890.5", "1234.56"}},
      {"numeric(6, 1)", "2.5", {"2.50"}, {"2.54", "2.55", "25"}},
      {"real", "0.1", {"0.10", "0.100000001"}, {"0.10000001", "-0", "0", "Infinity", "1e-40", "16777217"}},
      {"double precision", "0.1", {}, {"0.10000000000000002", "NaN", "0.100000001"}},
      {"boolean", "t", {"true", "1", "TRUE"}, {"f", "0", "yes", ""}},
      {"date", "2020-02-29", {}, {"1999-12-31", "0100-01-01", "9999-12-31", "infinity", "20200229"}},
      {"timestamp",
       "2020-06-21 00:00:00",
       {"2020-06-21", "2020-06-21T00:00:00.000"},
       {"2020-06-21 00:00:00.000001", "2020-06-21 00:00:00.0000001", "2020-06-20 24:00:00", "2020-06-21 00:00:00+02"}},
      {"timestamptz",
       "2020-06-21 10:00:00+00",
       {"2020-06-21T10:00:00Z", "2020-06-21 12:00:00", "2020-06-21 15:30:00+05:30", "2020-06-21 06:30:00-0330"},
       {"2020-06-21 10:00:00", "2020-10-25 02:30:00", "2020-03-29 02:30:00", "1850-01-01 00:00:00",
        "2020-06-21 10:00:00.5+00"}},
      {"timestamp(0)", "2020-06-21 00:00:01", {}, {"2020-06-21 00:00:00.7"}},
      {"text",
       "Zürich 12",
       {"\"Zürich 12\"", " Zürich 12"},
       {"", "\"\"", "Zürich 1", "\"Zürich \"\"12\"", "\"Zürich\n12\"", "a\\b"}},
      {"varchar(3)", "abc", {}, {"\"abc  \"", "ab"}},
      {"char(3)", "abc", {}, {"ab"}},
      {"uuid",
       "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
       {"A0EEBC999C0B4EF8BB6D6BB9BD380A11"},
       {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12"}},
      {"jsonb", R"("{""a"": [1, 2]}")", {}, {R"("{""a"":[1,2]}")", "null", ""}},
      {"int[]", "\"{1,2}\"", {}, {"\"{1, 2}\"", "{}"}},
      {"mood", "glad", {}, {"sad"}},
  };
  std::string definition = "k int";
  std::string header = "k";
  for (std::size_t index = 0; index < columns.size(); ++index) {
    definition += ", c" + std::to_string(index) + " " + columns[index].type;
    header += ",c" + std::to_string(index);
  }
  int key = 0;
  const auto row = [&](const Spellings* column, const std::string& value) {
    std::string line = std::to_string(key++);
    for (const Spellings& each : columns) line += "," + (&each == column ? value : each.usual);
    return line + "\r\n";
  };
  std::string usual = header + "\r\n";
  while (key < kRows) usual += row(nullptr, "");
  // The first lines of a file are all parsed in full, and so these come twice.
  std::string varied = header + "\r\n";
  int others = 0;
  key = 0;
  for (const int until : {kRows / 2, kRows}) {
    for (const Spellings& column : columns) {
      for (const Texts& values : {column.equal, column.others}) {
        for (const std::string& value : values) {
          varied += row(&column, value);
          varied += row(nullptr, "");
        }
      }
      others += static_cast<int>(column.others.size());
    }
    while (key < until) varied += row(nullptr, "");
  }
  write("usual.csv", usual);
  write("varied.csv", varied);
  both_sql("CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE TABLE t (" + definition +
           "); SELECT zipper_track('t', 'k')");
  const std::string zone = "PGTZ=Europe/Berlin";
  EXPECT_THAT(load_both("varied.csv --snapshot --date 2020-01-01", zone), HasSubstr("1500 inserted"));
  EXPECT_TRUE(was_sent_ && !started_again_);
  EXPECT_THAT(load_both("varied.csv --snapshot --date 2020-01-02", zone), HasSubstr("1500 unchanged"));
  load_both("usual.csv --snapshot --date 2020-01-03", zone);
  load_both("varied.csv --snapshot --date 2020-01-04", zone);
  EXPECT_EQ(skipped_, kRows - others);
  load_both("varied.csv --snapshot --date 2020-01-05", "PGTZ=Asia/Tokyo");
}

TEST_F(Shortcuts, ARepeatedKeyIsJudgedByAllItsRows) {
  make_table("text");
  const std::string rows = rows_with(same);
  load_day(1, rows);
  const std::string pad(200, 'x');
  EXPECT_THAT(load_day(2, rows + "7,a," + pad + "\n"),
              HasSubstr("1501 rows, 0 inserted, 0 updated, 0 deleted, 1500 unchanged"));
  EXPECT_FALSE(started_again_);
  EXPECT_THAT(load_day(3, rows + "7,b," + pad + "\n"), HasSubstr("(k)=(7)"));
  EXPECT_TRUE(started_again_);
  EXPECT_THAT(load_day(3, rows + "7,b," + pad + "\n", "--snapshot --duplicates first"), HasSubstr("0 updated"));
  EXPECT_THAT(load_day(4, rows + "7,b," + pad + "\n", "--snapshot --duplicates last"), HasSubstr("1 updated"));
  EXPECT_THAT(load_day(5, rows + "8,b," + pad + "\n", "--snapshot --max-rejected 5"), HasSubstr("rejected"));
}

TEST_F(Shortcuts, AFileWithATimeOfDayIsRankedAsEver) {
  make_table("text");
  load_day(1, rows_with(same));
  write("t_2020-01-02_1700.csv", rows_with([](int key) { return key == 5 ? "evening" : "a"; }));
  write("t_2020-01-02_0800.csv", rows_with([](int key) { return key < 7 ? "morning" : "a"; }));
  EXPECT_THAT(load_both("t_2020-01-02_1700.csv --snapshot"), HasSubstr("1 updated"));
  EXPECT_TRUE(skipped_ > 0 && !started_again_);
  load_both("t_2020-01-02_0800.csv --snapshot");
  EXPECT_EQ(sql("SELECT count(*) FROM t WHERE v = 'morning'"), "0\n");
}

TEST_F(Shortcuts, OtherFormatsLeaveOutRowsToo) {
  make_table("numeric");
  load_day(1, rows_with([](int) { return "1.50"; }));
  const std::string pad(200, 'x');
  std::string lines;
  for (int key = 0; key < kRows; ++key) {
    lines += R"({"k": )" + std::to_string(key) + (key == 9 ? "" : R"(, "v": 1.5)") + R"(, "pad": ")" + pad + "\"}\n";
  }
  write("f.jsonl", lines);
  EXPECT_THAT(load_both("f.jsonl --snapshot --date 2020-01-02"), HasSubstr("1 updated"));
  EXPECT_EQ(skipped_, kRows - 1);
  write("f.jsonl", lines + R"({"k": -1, "new": 1})" + "\n");
  EXPECT_THAT(load_both("f.jsonl --snapshot --date 2020-01-03 --extra-columns add"), HasSubstr("1 inserted"));
  EXPECT_TRUE(started_again_);
  if (!has_arrow()) return;
  pyarrow(
      "pq.write_table(pa.table({'k': range(1500), 'v': [Decimal('1.500')] * 1500, 'pad': ['x' * 200] * 1500,"
      " 'new': pa.nulls(1500, pa.string())}), 'f.parquet', compression='none', use_dictionary=False)");
  EXPECT_THAT(load_both("f.parquet --snapshot --date 2020-01-04"), HasSubstr("1 updated, 1 deleted"));
  EXPECT_EQ(skipped_, kRows - 1);
}

TEST_F(Shortcuts, AFirstLoadWaitsForAColumnThatALaterRowNames) {
  make_table("int");
  std::string lines;
  for (int key = 0; key < kRows; ++key) {
    lines += R"({"k": )" + std::to_string(key) + (key < 9 ? "" : R"(, "v": 1)") + R"(, "pad": ")" +
             std::string(200, 'x') + "\"}\n";
  }
  write("f.jsonl", lines);
  EXPECT_THAT(load_both("f.jsonl --date 2020-01-01"), HasSubstr("1500 inserted"));
}

TEST_F(Shortcuts, TheLastRowIsCheckedAsEver) {
  make_table("text");
  const std::string rows = rows_with(same);
  for (const int day : {1, 2}) {
    EXPECT_THAT(load_day(day, rows + "Total,1500,\n"), HasSubstr("--skip-footer"));
    EXPECT_THAT(load_day(day, rows.substr(0, rows.size() - 1)), HasSubstr("1500 rows"));
  }
  EXPECT_THAT(load_day(3, rows.substr(0, rows.size() - 9)), HasSubstr("cut off"));
  EXPECT_THAT(load_day(3, rows.substr(0, rows.size() - 9), "--snapshot --max-rejected 1"), HasSubstr("1 rejected"));
}

TEST_F(Shortcuts, TheGuardsCountTheRowsThatWereLeftOut) {
  make_table("text", ", max_deleted => 0.1");
  const std::string rows = rows_with(same);
  load_day(1, rows);
  EXPECT_THAT(load_day(2, rows.substr(0, rows.find("\n1300,") + 1)), HasSubstr("would close 200 of 1500 keys"));
  EXPECT_EQ(skipped_, 1300);
  EXPECT_THAT(load_day(2, rows_with([](int) { return ""; })), HasSubstr("would blank column"));
  EXPECT_THAT(load_day(2, rows_with([](int key) { return key < 700 ? "" : "a"; })), HasSubstr("700 updated"));
  EXPECT_THAT(load_day(3, rows, "--snapshot --expect-rows 1499"), HasSubstr("it has 1500 rows"));
}

TEST_F(Shortcuts, ABadRowIsNamedAsEver) {
  make_table("smallint");
  const auto with = [](const std::string& odd) { return rows_with([&](int key) { return key == 900 ? odd : "1"; }); };
  for (const int day : {1, 2}) {
    EXPECT_THAT(load_day(day, with("70000")), HasSubstr("of key (k)=(900)"));
    EXPECT_THAT(load_day(day, with("one")), HasSubstr("of key (k)=(900)"));
    EXPECT_THAT(load_day(day, with("1,1")), HasSubstr("line 902"));
    EXPECT_THAT(load_day(day, with("\xff")), HasSubstr("line 902"));
    EXPECT_THAT(load_day(day, with("1") + "k,v,pad\n" + "1,1,x\n"), HasSubstr("line 1502"));
    EXPECT_THAT(load_day(day, with("1")), HasSubstr("1500 rows"));
  }
}

TEST_F(Shortcuts, ALateDateSettlesTheOrderOfTheEarlierOnes) {
  make_table("date");
  EXPECT_THAT(load_day(1, rows_with([](int key) { return key == 1400 ? "13/02/2020" : "01/02/2020"; })),
              HasSubstr("1500 inserted"));
  EXPECT_EQ(sql("SELECT v FROM t WHERE k = 0"), "2020-02-01\n");
}

TEST_F(Shortcuts, AStoredValueThatItsDomainNowRefusesIsRefusedAgain) {
  both_sql("CREATE DOMAIN code AS text");
  make_table("code");
  load_day(1, rows_with(same));
  both_sql("ALTER DOMAIN code ADD CHECK (VALUE <> 'a') NOT VALID");
  EXPECT_THAT(load_day(2, rows_with(same)), HasSubstr("violates check constraint"));
}

TEST_F(Shortcuts, DigestsAreOnlyForThoseWhoMayMerge) {
  track("k int, v text");
  sql("INSERT INTO t (k, v) VALUES (1, 'a'); CREATE TABLE s (k int, v text); GRANT ALL ON s TO PUBLIC");
  ok("createuser $PGDATABASE");
  const std::string list = "psql -U $PGDATABASE -Xqc \"CALL zipper_internal.list_digests('t', 's', NULL, true, 1)\"";
  expect_failure(1, list, {"permission denied"});
  expect_failure(1, "psql -U $PGDATABASE -Xqc \"SELECT zipper_internal.expect_rows('t')\"", {"permission denied"});
  sql("GRANT ALL ON t TO PUBLIC; ALTER TABLE t ENABLE ROW LEVEL SECURITY");
  expect_failure(1, list, {"row"});
  expect_failure(1, "psql -Xqc \"SELECT zipper_internal.skip_rows('\\x01', 1)\"", {"no digests await"});
  expect_failure(1,
                 "psql -Xq1 -v ON_ERROR_STOP=1 -c \"CALL zipper_internal.list_digests('t', 's', NULL, true, 1)\""
                 " -c \"SELECT zipper_internal.skip_rows('\\x0101', 2)\"",
                 {"do not fit"});
}

class RandomNights : public Shortcuts, public testing::WithParamInterface<int> {
 protected:
  int roll(int sides) { return static_cast<int>(dice_() % sides); }
  const std::string& pick(const Texts& choices) { return choices[roll(static_cast<int>(choices.size()))]; }

  std::string next_file() {
    for (int change = 0; change < 25; ++change) rows_[roll(kRows + 30)] = roll(4);
    for (int change = 0; change < 5; ++change) rows_.erase(roll(kRows));
    Texts lines;
    for (const auto& [key, value] : rows_) {
      const std::string start = std::to_string(key % 3) + "," + std::to_string(key) + ",";
      lines.push_back(start + (value == 0 ? "" : std::to_string(value) + ".50") + "," + std::to_string(value) + "," +
                      std::string(200, 'x') + "\n");
    }
    if (roll(4) == 0) std::ranges::shuffle(lines, dice_);
    if (roll(4) == 0) lines.push_back(pick(lines));
    if (roll(8) == 0) lines.insert(lines.begin() + roll(kRows / 2), pick({"0,3,9,9,y\n", "0,6,bad,9,y\n"}));
    std::string text = "region,k,v,n,pad\n";
    for (const std::string& line : lines) text += line;
    return text;
  }

  void disturb(int day) {
    const std::string some = " WHERE k % 97 = " + std::to_string(roll(97));
    const std::string date = "'2020-01-" + std::to_string(day) + "'";
    const std::string unwatched = "SET session_replication_role = replica; ";
    const std::string last_rerun = "SELECT max(load_id) FROM zipper_loads('t') WHERE source_rows > inserted";
    const std::string event = pick({
        unwatched + "UPDATE t SET v = 7" + some + " AND end_date > '3000-01-01'",
        unwatched + "DELETE FROM t" + some,
        "INSERT INTO t (region, k, v, n, pad, start_date) SELECT k % 3, k, 8, 9, 'y', " + date +
            " FROM generate_series(1, 40) k",
        "SELECT zipper_rollback('t', " + date + "::date - 2)",
        "SELECT zipper_retract('t', " + date + ")",
        "SELECT keys_changed FROM zipper_undo('t', (" + last_rerun + "))",
        R"(SELECT zipper_erase('t', '{"region": 0, "k": 30}'))",
        "ALTER TABLE t ALTER v TYPE " + pick({"numeric(5, 0)", "numeric", "text", "real"}) + " USING v::numeric",
        "VACUUM FULL t",
        "restore",
    });
    if (event != "restore") {
      EXPECT_THAT(both_sql(event), testing::Not(testing::ContainsRegex("syntax error|does not exist")));
      return;
    }
    both(
        "pg_dump >dump.sql && dropdb --force $PGDATABASE && createdb -T template0 && psql -Xq -o /dev/null -f "
        "dump.sql");
  }

  std::mt19937 dice_{
      static_cast<unsigned>(GetParam()) +
      100U * std::strtoul(std::getenv("ZIPPER_TEST_SEED") ? std::getenv("ZIPPER_TEST_SEED") : "1", nullptr, 10)};
  std::map<int, int> rows_;
};

TEST_P(RandomNights, LeaveWhatFullLoadsLeave) {
  const Texts tables = {"", ", ignore => 'n'", ", overwrite => 'n', journal => false", ", sequence => 'n'"};
  const bool is_partitioned = GetParam() % 3 == 1;
  both_sql(std::string("CREATE TABLE t (region int, k int, v numeric, n int, pad text)") +
           (is_partitioned ? " PARTITION BY LIST (region); CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0);"
                             "CREATE TABLE t1 PARTITION OF t DEFAULT;"
                           : ";") +
           "SELECT zipper_track('t', 'region, k'" + tables[GetParam() % tables.size()] + ")");
  for (int key = 0; key < kRows; ++key) rows_[key] = 1 + roll(3);
  int skipping_loads = 0;
  for (int day = 3; day < 27 && !HasFailure(); day += 2) {
    SCOPED_TRACE("day " + std::to_string(day));
    const std::string mode = pick({"--snapshot ", "--snapshot ", "--snapshot --scope region ", ""});
    const int late = day > 5 && roll(5) == 0 ? 3 : 0;
    load_day(day - late, next_file(),
             mode + pick({"", "", "--max-rejected 9", "--duplicates last", "--partial", "--ignore-nulls"}));
    skipping_loads += skipped_ > 0 && !started_again_ ? 1 : 0;
    if (day > 5 && roll(2) == 0) disturb(day);
  }
  EXPECT_GT(skipping_loads, 0);
  // How far a late row reaches shows the evidence, and an undo shows the journal.
  both_sql(
      "CREATE TABLE late AS SELECT k % 3 region, k, 5 v, 99 n, 'late' pad, date '2020-01-04' + k % 11 * 2 AS day"
      " FROM generate_series(0, 1500) k;"
      "SELECT inserted, updated FROM zipper_merge('t', 'late', date_column => 'day'); TABLE t ORDER BY k, start_date;"
      "SELECT keys_changed FROM zipper_undo('t', (SELECT load_id FROM zipper_loads('t') ORDER BY 1 OFFSET 2 LIMIT 1));"
      "TABLE t ORDER BY k, start_date");
}

INSTANTIATE_TEST_SUITE_P(Shortcuts, RandomNights, testing::Range(0, 4));

}  // namespace
}  // namespace zipper::test
