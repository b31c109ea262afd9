// init and load with --from. The source is the test's own database, through a second connection.

#include "cli_test.h"

namespace zipper::test {
namespace {

using Source = CliTest;

constexpr const char* kLoad = "zipper load t --date 2020-01-01 --snapshot --from $PGDATABASE ";

TEST_F(Source, EveryValueArrivesAsItIsWhateverTheSourcesSettings) {
  sql(R"(CREATE TABLE s (k int, a text, b boolean, n numeric(8,3), f float8, d date, z timestamptz, i interval, y bytea,
                         r text[], j jsonb);
         INSERT INTO s VALUES (1, E' a\t\\N\n\\é\b', true, 1.234, 0.1::float8 + 0.2, '2020-02-01', '2020-02-01 10:00+05',
                               '-1 mon 2 days', '\x005c', '{"a b",NULL}', '"x"'),
                              (2, '', false, 'NaN', '-Infinity', 'infinity', NULL, NULL, '', '{}', 'null'),
                              (3, '\N', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL))");
  const std::string from =
      " --from \"dbname=$PGDATABASE options='-c DateStyle=German -c IntervalStyle=sql_standard"
      " -c extra_float_digits=-5 -c bytea_output=escape'\" ";
  ok("zipper init t --key k --types --from-table s" + from + "; zipper load t --from-table s" + from);
  EXPECT_EQ(column_types(),
            "k integer, a text, b boolean, n numeric(8,3), f double precision, d date, z timestamp with time zone, "
            "i interval, y bytea, r text[], j jsonb\n");
  EXPECT_EQ(versions("k, a, b, n, f, d, z, i, y, r, j"), sql("SELECT * FROM s ORDER BY k"));
  EXPECT_EQ(sql("SELECT DISTINCT start_date = current_date FROM t"), "t\n");
  EXPECT_EQ(ok("zipper load t --json --query \"SELECT * FROM s WHERE d = '01.02.2020';\"" + from +
               "| grep -o 'unchanged\":.'"),
            "unchanged\":1\n");
}

TEST_F(Source, AQueryThatFailsHalfWayCommitsNothing) {
  track("k int, v int");
  ok(kLoad + std::string("--query 'SELECT 1 AS k, 1 AS v -- the first'"));
  const std::string before = versions();
  const std::string failing =
      kLoad + std::string("--query 'SELECT k, 1 / (50000 - k) AS v FROM generate_series(1, 60000) k'");
  expect_failure(1, failing, {"reading the source: division by zero"});
  EXPECT_EQ(json_lines(failing + " --json", "j ->> 'sqlstate'"), "22012\n");
  expect_failure(
      1,
      kLoad + std::string("--query 'SELECT k, CASE k WHEN 50000 THEN pg_terminate_backend(pg_backend_pid())::int END "
                          "AS v FROM generate_series(1, 60000) k'"),
      {"reading the source: "});
  expect_failure(1, kLoad + std::string("--query 'SELECT 1 AS k, 2 AS v; SELECT 2'"), {"multiple commands"});
  expect_failure(1, kLoad + std::string("--query 'DELETE FROM t RETURNING k, v'"), {"read-only"});
  expect_failure(1, kLoad + std::string("--query 'SELECT 1 AS k, 2 AS v, 3 AS v'"), {"named twice"});
  expect_failure(1, kLoad + std::string("--from-table absent"), {"\"absent\" does not exist"});
  EXPECT_EQ(versions(), before);
}

TEST_F(Source, ARefusalDoesNotWaitForTheRestOfTheRows) {
  track("k int");
  EXPECT_EQ(
      ok(kLoad +
         std::string("--query 'SELECT nullif(generate_series(1, 2000000000), 5) AS k' 2>&1 | grep -vc HINT || true")),
      "1\n");
}

TEST_F(Source, APasswordIsNeitherStoredNorShown) {
  track("k text");
  const std::string load = "zipper load t --query \"SELECT left('hunter2', 1) AS k\" --from ";
  std::string seen = ok(load + "\"dbname=$PGDATABASE password=hunter2\" 2>&1; zipper loads t");
  EXPECT_NE(seen.find("query from cli_"), std::string::npos) << seen;
  for (const char* from : {"'dbname=absent password=hunter2'", "'password=hunter2 nonsense=1'",
                           "dbname=x password=hunter2", "'postgres://u:hunter2@x@/d'", "u:hunter2@host/d"}) {
    const Outcome outcome = run(load + from);
    EXPECT_NE(outcome.status, 0) << from;
    seen += outcome.out + outcome.err;
  }
  EXPECT_EQ(seen.find("hunter2"), std::string::npos) << seen;
}

TEST_F(Source, APolicyCannotHideATablesRows) {
  track("k int");
  sql("CREATE TABLE s AS SELECT 1 AS k; ALTER TABLE s ENABLE ROW LEVEL SECURITY; CREATE ROLE :DBNAME LOGIN;"
      "GRANT SELECT ON s TO PUBLIC");
  expect_failure(1, "zipper load t --from \"dbname=$PGDATABASE user=$PGDATABASE\" --from-table s",
                 {"row-level security"});
}

TEST_F(Source, AJobReadsItAgainOnEachRun) {
  sql("CREATE TABLE s AS SELECT 1 AS id, true AS v");
  ok(R"(printf '[[table]]\nname="t"\nkey="k"\nfrom="%s"\nfrom_table="s"\nrename={id="k"}' $PGDATABASE > j.toml)");
  ok("zipper run j.toml --date 2020-01-01; psql -Xc 'UPDATE s SET v = false'; zipper run j.toml --date 2020-01-01");
  EXPECT_EQ(versions(), "1|false|2020-01-01|9999-12-31\n");
}

TEST_F(Source, TakesThePlaceOfFiles) {
  expect_failure(2, "zipper load t", {"FILE is required"});
  expect_failure(2, "zipper load t --from x", {"--query or --from-table"});
  expect_failure(2, "zipper load t --query 'SELECT 1'", {"--from"});
  expect_failure(2, "zipper load t f.csv --from x --from-table s", {"--from excludes FILE"});
  expect_failure(2, "zipper load t --from x --from-table s --query 'SELECT 1'", {"excludes"});
  expect_failure(2, "zipper load t --from x --from-table s --skip 1", {"excludes"});
}

}  // namespace
}  // namespace zipper::test
