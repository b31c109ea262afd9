#include "cli_test.h"

namespace zipper::test {
namespace {

// The test's own database is the target. The sources are two more, which scripts call $A and $B.
class Copy : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    ok(with_sources("createdb $A && psql -qc 'CREATE EXTENSION zipper' $A && createdb -T $A $B"));
  }

  void TearDown() override {
    run(with_sources("dropdb -f $A; dropdb -f $B"));
    CliTest::TearDown();
  }

  static std::string with_sources(const std::string& script) {
    return "A=${PGDATABASE}_a B=${PGDATABASE}_b\n" + script;
  }

  std::string in(const std::string& source, const std::string& statements) {
    write("source.sql", statements);
    return ok(with_sources("psql -XqAt -v ON_ERROR_STOP=1 -f source.sql $" + source));
  }

  void in_both(const std::string& statements) {
    in("A", statements);
    in("B", statements);
  }

  std::string copy(const std::string& arguments) { return ok(with_sources("zipper copy " + arguments + " 2>&1")); }

  void expect_no_copy(const std::string& arguments, std::initializer_list<std::string> in_message, int status = 1) {
    const std::string state =
        "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;"
        "TABLE zipper_tables; SELECT count(*) FROM zipper_internal.record_store;"
        "SELECT count(*) FROM pg_trigger WHERE tgenabled = 'D'";
    const std::string before = sql(state);
    expect_failure(status, with_sources("zipper copy " + arguments), in_message);
    EXPECT_EQ(sql(state), before);
  }

  std::string late_ends() { return sql("SELECT k, end_date FROM t WHERE v = 'late' ORDER BY k"); }
};

constexpr const char* kPlain = "CREATE TABLE t (k int, v text); SELECT FROM zipper_track('t', 'k');";
constexpr const char* kJournaled =
    "CREATE TABLE t (k int, v text); SELECT FROM zipper_track('t', 'k', journal => true);";

// The statements for a merge of these rows of (k, v) on that day of January 2020.
std::string merge(const std::string& rows, int day, const std::string& arguments = "") {
  return "CREATE TEMP TABLE s (k, v) AS VALUES " + rows + "; SELECT FROM zipper_merge('t', 's', '2020-01-" +
         std::to_string(day) + "', force => true" + arguments + "); DROP TABLE s;";
}

std::string snapshot(const std::string& rows, int day) { return merge(rows, day, ", mode => 'snapshot'"); }

TEST_F(Copy, MakesTheTableAsItIsAtTheSource) {
  in("A", R"(
      CREATE TABLE t (gone int, id bigint GENERATED ALWAYS AS IDENTITY (INCREMENT 5) PRIMARY KEY, n serial,
        k text COLLATE "C", "V v" numeric(5, 1) NOT NULL DEFAULT 2 CHECK ("V v" > 0), seen int, rank int,
        twice numeric GENERATED ALWAYS AS ("V v" * 2) STORED);
      SELECT FROM zipper_track('t', 'k', grain => 'timestamptz', current_column => 'live', open_end => 'null',
        ignore => 'seen', sequence => 'rank', audit => true, time_zone => 'Asia/Tokyo', max_deleted => 0.5,
        protect => true, journal => true);
      ALTER TABLE t DROP gone;
      ALTER TABLE t RENAME opened_by TO author;
      CREATE INDEX ON t (lower(k)) WHERE live;
      INSERT INTO t (k, rank, start_date) VALUES ('a', 5, '2020-01-01'), ('b', 1, '2020-01-01');
      INSERT INTO t (k, "V v", rank, start_date) VALUES ('a', 3, 6, '2020-01-02');
      ALTER TABLE t ADD CONSTRAINT not_b CHECK (k <> 'b') NOT VALID;)");
  EXPECT_EQ(copy("t --from $A"), "copied 3 versions from 1 source into new table public.t\n");
  const std::string report =
      "SELECT attname, format_type(atttypid, atttypmod), attcollation, attnotnull, attidentity, attgenerated,"
      "  pg_get_expr(adbin, adrelid) FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)"
      "  WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum;"
      "SELECT indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY 1;"
      "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1;"
      "SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE tgrelid = 't'::regclass ORDER BY 1;"
      "INSERT INTO t (k, \"V v\", rank, start_date) VALUES ('a', 9, 4, '2020-01-03'), ('c', 1, 1, '2020-01-03');"
      "SELECT * FROM t ORDER BY id; SELECT count(*) FROM zipper_feed('t')";
  write("report.sql", report);
  EXPECT_EQ(ok("psql -XqAt -f report.sql"), in("A", report));
}

TEST_F(Copy, SaysWhatANewTableLacks) {
  in("A",
     "CREATE TABLE old (k int, v text, start_date date, end_date date) PARTITION BY HASH (k);"
     "CREATE TABLE part PARTITION OF old FOR VALUES WITH (MODULUS 1, REMAINDER 0);"
     "SELECT FROM zipper_track('old', 'k'); INSERT INTO old VALUES (1, 'x'); GRANT SELECT ON old TO PUBLIC;"
     "ALTER TABLE old ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON old USING (k > 1)");
  EXPECT_EQ(copy("t --from $A --from-table old --json"),
            R"({"table":"public.t","created":true,"sources":1,"versions":1,)"
            R"("not_copied":["partitions","policies","grants"]})"
            "\n");
  EXPECT_EQ(sql("SELECT relrowsecurity FROM pg_class WHERE oid = 't'::regclass"), "t\n");
}

TEST_F(Copy, FillsAnEmptyTableInItsOwnOrderAndPastItsTriggers) {
  in("A", kJournaled + merge("(1, 'x')", 1) + merge("(1, 'x')", 5));
  sql("CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.v = upper(new.v); RETURN new; END';"
      "CREATE TABLE untracked (v text, k int PRIMARY KEY);"
      "CREATE TABLE tracked (end_date date, v text, start_date date, k int) PARTITION BY HASH (k);"
      "CREATE TABLE part PARTITION OF tracked FOR VALUES WITH (MODULUS 1, REMAINDER 0);"
      "SELECT FROM zipper_track('tracked', 'k');"
      "CREATE TRIGGER shout BEFORE INSERT ON part FOR EACH ROW WHEN (new.v <> 'y') EXECUTE FUNCTION shout();"
      "CREATE TRIGGER shout BEFORE INSERT ON untracked FOR EACH ROW EXECUTE FUNCTION shout();");
  for (const std::string table : {"untracked", "tracked"}) {
    copy(table + " --from $A --from-table t");
    EXPECT_EQ(sql("SELECT k, v FROM " + table), "1|x\n");
    EXPECT_EQ(sql("SELECT count(*) FROM zipper_journal('" + table + "')"), "2\n");
    sql("INSERT INTO " + table + " (k, v, start_date) VALUES (1, 'late', '2020-01-03')");
    EXPECT_EQ(sql("SELECT end_date FROM " + table + " WHERE v = 'LATE'"), "2020-01-04\n");
  }
}

TEST_F(Copy, OldLoadsCanBeUndoneUnderAnotherOrderOfColumns) {
  in("A",
     "CREATE TABLE t (k int, v text, a int, \"b;\" int);"
     "SELECT FROM zipper_track('t', 'k', ignore => '\"b;\", a', journal => true);"
     "INSERT INTO t VALUES (1, 'bad', 1, 1, '2020-01-01'); INSERT INTO t VALUES (1, 'x', 2, 3, '2020-01-02')");
  sql("CREATE TABLE t (\"b;\" int, a int, v text, k int)");
  copy("t --from $A");
  sql("SELECT zipper_undo('t', min(load_id)) FROM zipper_journal('t')");
  EXPECT_EQ(sql("TABLE t; SELECT ignore FROM zipper_tables"),
            "3|2|x|1|2020-01-02|9999-12-31\n" + in("A", "SELECT ignore FROM zipper_tables"));
}

TEST_F(Copy, NeedsNoSuperuser) {
  in("A", kJournaled + merge("(1, 'x')", 1) + "GRANT SELECT ON t TO PUBLIC");
  in("B", kJournaled + merge("(2, 'x')", 1) + "GRANT SELECT ON t TO PUBLIC");
  sql("GRANT CREATE ON SCHEMA public TO PUBLIC");
  ok(with_sources("createuser $A && export PGUSER=$A && zipper copy t --from $A --from $B"));
  EXPECT_EQ(sql("SELECT count(*) FROM t; DROP TABLE t"), "2\n");
  in("A", "ALTER TABLE t ENABLE ROW LEVEL SECURITY");
  expect_no_copy("t --from \"dbname=$A user=$A\"", {"source 1", "row security"});
  ok(with_sources("dropuser $A"));
}

TEST_F(Copy, AFollowedTablesHistoryArrivesAsAnOrdinaryOne) {
  in("A",
     "CREATE TABLE u (k int PRIMARY KEY, v text, w text); INSERT INTO u VALUES (1, 'x', 'w');"
     "SELECT FROM zipper_follow('u', on_alter => 'in_place'); UPDATE u SET v = 'y'; ALTER TABLE u DROP w");
  copy("t --from $A --from-table u_history");
  sql("UPDATE t SET v = 'z'");
  EXPECT_EQ(sql("SELECT v, w FROM t ORDER BY start_date; SELECT follows FROM zipper_tables"), "x|w\ny|w\nz|w\n~\n");
}

TEST_F(Copy, ValuesDoNotDependOnTheDatabasesSettings) {
  in("A",
     "CREATE TABLE t (k float8, d date, i interval, a text[]); SELECT FROM zipper_track('t', 'k');"
     "INSERT INTO t VALUES (0.1::float8 + 0.2, '2020-02-01', '-1 day -2 hours', '{NULL}');"
     "ALTER DATABASE :\"DBNAME\" SET DateStyle = 'SQL, DMY'; ALTER DATABASE :\"DBNAME\" SET extra_float_digits = -3;"
     "ALTER DATABASE :\"DBNAME\" SET IntervalStyle = sql_standard");
  ok(with_sources("PGOPTIONS='-c array_nulls=off' zipper copy t --from $A"));
  EXPECT_EQ(sql("SELECT k, d, i, a[1] FROM t"), "0.30000000000000004|2020-02-01|-1 days -02:00:00|~\n");
}

TEST_F(Copy, AnAdoptionHoldsForTheKeysOfItsOwnSource) {
  const std::string adopt = "; SELECT FROM zipper_track('t', 'k')";
  in_both("CREATE TABLE t (k int, v text, start_date date, end_date date)");
  in("A", "INSERT INTO t VALUES (1, 'x', '2020-01-01', '9999-12-31')" + adopt);
  in("B", "INSERT INTO t VALUES (2, 'x', '2020-01-01', '9999-12-31'), (3, 'x', '2020-01-20', '9999-12-31')" + adopt);
  EXPECT_NE(copy("t --from $A --from $B").find("2 snapshots hold only for the keys"), std::string::npos);
  sql(merge("(1, 'late'), (2, 'late')", 10));
  EXPECT_EQ(late_ends(), "1|9999-12-31\n2|2020-01-19\n");
}

TEST_F(Copy, ASnapshotOfAllSourcesHoldsForNewKeysToo) {
  in("B", kPlain + snapshot("(2, 'x')", 1) + snapshot("(2, 'x')", 5) + snapshot("(2, 'x')", 9));
  in("A", kPlain + snapshot("(1, 'x')", 1) + snapshot("(1, 'x')", 9));
  copy("t --from $A --from $B");
  EXPECT_EQ(sql("SELECT at::date, source_rows FROM zipper_loads('t') ORDER BY load_id"),
            "2020-01-01|2\n2020-01-05|1\n2020-01-09|2\n");
  sql(merge("(1, 'late'), (2, 'late'), (3, 'late')", 2));
  EXPECT_EQ(late_ends(), "1|2020-01-08\n2|2020-01-04\n3|2020-01-08\n");
}

TEST_F(Copy, AScopeThatOneSourceHoldsAloneStaysAScope) {
  const std::string load =
      "CREATE TABLE t (shop text, k int, v text); SELECT FROM zipper_track('t', 'shop, k');"
      "CREATE TABLE s (shop, k, v) AS VALUES (:'DBNAME', 1, 'x');"
      "SELECT FROM zipper_merge('t', 's', '2020-01-09', 'snapshot', scope => 'shop')";
  in_both(load);
  copy("t --from $A --from $B");
  sql("INSERT INTO t VALUES (current_database() || '_a', 2, 'late', '2020-01-01'), ('new', 3, 'late', '2020-01-01')");
  EXPECT_EQ(late_ends(), "2|2020-01-08\n3|9999-12-31\n");
}

TEST_F(Copy, JoinsTheJournalsOfSourcesThatWereLoadedAlike) {
  in("A", kJournaled + snapshot("(1, 'x')", 1) + snapshot("(1, 'bad')", 2) + snapshot("(1, 'x')", 3));
  in("B", kJournaled + snapshot("(2, 'x'), (3, 'x')", 1) + "INSERT INTO t VALUES (4, 'x', '2020-01-04');" +
              snapshot("(2, 'x')", 2) + snapshot("(2, 'x'), (3, 'x')", 3));
  copy("t --from $A --from $B");
  EXPECT_EQ(sql("SELECT action FROM zipper_journal('t')"), "merge\nwrite\nmerge\nmerge\n");
  sql("SELECT zipper_undo('t', load_id) FROM zipper_loads('t') WHERE at = '2020-01-02'");
  EXPECT_EQ(sql("SELECT k, v, start_date FROM t ORDER BY k"),
            "1|x|2020-01-01\n2|x|2020-01-01\n3|x|2020-01-01\n4|x|2020-01-04\n");
  // A reader of one source's feed has not seen the other's keys.
  const std::string seq = in("A", "SELECT max(seq) FROM zipper_feed('t')");
  expect_failure(1, "psql -c \"SELECT FROM zipper_feed('t', " + seq + ")\"", {"does not reach back"});
}

TEST_F(Copy, TheJournalStartsAfterWhatOnlyOneSourceDidToAllItsKeys) {
  const std::string bad_row = ", max_rejected => 1";
  in("B", kJournaled + merge("('2', 'x'), ('kept', 'x')", 6, bad_row));
  in("A", kJournaled + merge("(1, 'x')", 1) + merge("('1', 'y'), ('gone', 'x')", 7, bad_row) +
              "SELECT FROM zipper_rollback('t', '2020-01-02');" + merge("(1, 'z')", 8));
  EXPECT_NE(copy("t --from $A --from $B").find("leaves out the oldest 4 loads"), std::string::npos);
  EXPECT_EQ(sql("SELECT data ->> 'k' FROM zipper_rejects('t');"
                "SELECT at::date FROM zipper_loads('t') WHERE undone"),
            "kept\n2020-01-07\n");
  sql("SELECT zipper_undo('t', load_id) FROM zipper_journal('t')");
  EXPECT_EQ(sql("SELECT k, v FROM t ORDER BY k"), "1|x\n2|x\n");
}

TEST_F(Copy, TakesTheLatestPruneAndTheRowsOfEachRepair) {
  const std::string overlapping =
      "CREATE TABLE t (k int, v text, start_date date, end_date date); INSERT INTO t SELECT ascii(right(:'DBNAME', 1)),"
      " v, '2020-01-01', '9999-12-31' FROM unnest('{x,y}'::text[]) v; SELECT FROM zipper_track('t', 'k', repair => "
      "true);";
  in("A", overlapping + "SELECT FROM zipper_prune('t', '2020-01-09')");
  in("B", overlapping + "SELECT FROM zipper_prune('t', '2020-01-05')");
  copy("t --from $A --from $B");
  expect_failure(1, "psql -c \"INSERT INTO t VALUES (98, 'late', '2020-01-07')\"", {"before 2020-01-09 was pruned"});
  EXPECT_EQ(sql("SELECT k FROM t_rejected ORDER BY k"), "97\n98\n");
  sql("SELECT FROM zipper_erase('t', '{\"k\": 97}')");
  EXPECT_EQ(sql("SELECT k FROM t_rejected"), "98\n");
}

TEST_F(Copy, SerialsGoOnPastThoseOfAllSources) {
  in_both("CREATE TABLE t (k int, v text, id serial UNIQUE); SELECT FROM zipper_track('t', 'k')");
  in("A", "ALTER SEQUENCE t_id_seq MAXVALUE 99; INSERT INTO t VALUES (1, 'x')");
  in("B", "ALTER SEQUENCE t_id_seq RESTART 100; INSERT INTO t VALUES (2, 'x')");
  copy("t --from $A --from $B");
  EXPECT_EQ(sql("INSERT INTO t VALUES (3, 'x') RETURNING id"), "101\n");
}

TEST_F(Copy, RefusesATargetThatIsNotEmpty) {
  in("A", kPlain);
  sql(kJournaled + merge("(1, 'x')", 5));
  expect_no_copy("t --from $A", {"is not empty"});
  sql("SELECT FROM zipper_rollback('t', '2020-01-01', force => true)");
  expect_no_copy("t --from $A", {"is not empty", "records of earlier loads"});
  expect_no_copy("t --from $PGDATABASE", {"it is the table to be filled"});
}

TEST_F(Copy, RefusesOtherColumnsAndSettings) {
  in_both(kPlain);
  for (const auto& [definition, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"(k int)", "Column v is missing here, and text there"},
           {"(k int, v text, w text)", "Column w is text here, and missing there"},
           {"(k bigint, v text)", "Column k is bigint here, and integer there"},
           {"(k serial, v text)", "numbered by a sequence"},
           {"(k int, v text); SELECT zipper_track('t', 'k, v')", "has key=k, key=v, and the latter key=k"},
           {"(k int, v text); SELECT zipper_track('t', 'k', bounds => '[)')", "bounds=[)"},
           {"(k int, v text); SELECT zipper_track('t', 'k', ignore => 'v')", "ignore=v, and the latter no ignore"}}) {
    sql("DROP TABLE IF EXISTS t; CREATE TABLE t " + definition);
    expect_no_copy("t --from $A", {message});
  }
  in("B", "SELECT FROM zipper_track('t', time_zone => 'Asia/Tokyo')");
  expect_no_copy("u --from $A --from $B --from-table t", {"source 2 is tracked with other settings than source 1"});
}

TEST_F(Copy, RefusesATypeThatWouldLoseValues) {
  in("A",
     "CREATE TYPE mood AS ENUM ('old', 'glad'); CREATE TYPE pair AS (m mood, n int);"
     "CREATE TABLE t (k int, v pair[]); SELECT FROM zipper_track('t', 'k')");
  expect_no_copy("t --from $A", {"type public.mood", "does not exist", "an enum ('old', 'glad')"});
  sql("CREATE TYPE mood AS ENUM ('glad', 'new'); CREATE TYPE pair AS (n int, m mood)");
  expect_no_copy("t --from $A", {"type public.mood differs"});
  sql("ALTER TYPE mood ADD VALUE 'old' BEFORE 'glad'");
  expect_no_copy("t --from $A", {"type public.pair differs"});
  sql("DROP TYPE pair; CREATE TYPE pair AS (m mood, n int)");
  copy("t --from $A");
}

TEST_F(Copy, RefusesASourceThatIsNotSound) {
  expect_no_copy("t --from $A", {"source 1", "does not exist", "--from-table"});
  in("A", "CREATE TABLE t (k int, v text)");
  expect_no_copy("t --from $A", {"source 1", "is not a tracked table"});
  in("A",
     "SELECT FROM zipper_track('t', 'k'); SET session_replication_role = replica;"
     "INSERT INTO t VALUES (1, 'x', '2020-01-01', '2020-01-09'), (1, 'y', '2020-01-05', '2020-01-07')");
  expect_no_copy("t --from $A", {"source 1", "1 problem"});
  in("B", "DROP EXTENSION zipper");
  expect_no_copy("t --from $B", {"source 1", "does not have the zipper extension"});
}

TEST_F(Copy, RefusesSourcesThatCannotBeOneTable) {
  in("A", kPlain + merge("(1, 'x'), (2, 'x')", 10));
  in("B", kPlain + std::string("INSERT INTO t VALUES (2, 'x', '2020-01-01', '2020-01-02')"));
  expect_no_copy("t --from $A --from $B", {"a key in common", "(k)=(2)"});
  expect_no_copy("t --from $A --from dbname=$A", {"source 2", "given twice"});
  expect_no_copy("t --from $A --from $B --from-table t --from-table t --from-table t", {"once for each"}, 2);
  in("B",
     "SELECT FROM zipper_erase('t', '{\"k\": 2}'); CREATE TABLE s (k, v, dt) AS VALUES (3, 'x', date '2020-01-01');"
     "SELECT FROM zipper_merge('t', 's', date_column => 'dt', missing_at => '2020-01-05')");
  expect_no_copy("t --from $A --from $B", {"only some of the sources were loaded with missing_at 2020-01-05"});
}

TEST_F(Copy, AFailureMidwayLeavesNothing) {
  in("A", kJournaled + merge("(1, 'x')", 1));
  in("B", kJournaled + std::string("INSERT INTO t SELECT k, 'x' FROM generate_series(2, 20000) k"));
  sql("CREATE TABLE t (k int CHECK (k <> 5000), v text)");
  expect_no_copy("t --from $A --from $B", {"copying from source 2", "t_k_check"});
  EXPECT_EQ(sql("SELECT count(*) FROM t"), "0\n");
}

TEST_F(Copy, NeverPrintsAPassword) {
  for (const std::string from :
       {"\"dbname=$A password=secret\"", "\"dbname=missing password=secret\"", "'password=se secret'",
        "dbname=$A password=secret", "\"postgresql://u:secret@$PGHOST:$PGPORT/missing\"",
        "postgresql://u:secret@[bad/d", "postgresql://u:secret/x@h/d", "postgresql://u:x@secret@h/d",
        "postgre://u:secret@h/d", "$A --form postgresql://u:secret@h/d"}) {
    const Outcome outcome = run(with_sources("zipper copy t --from " + from));
    EXPECT_NE(outcome.status, 0) << from;
    EXPECT_EQ((outcome.out + outcome.err).find("secret"), std::string::npos) << outcome.err;
  }
}

}  // namespace
}  // namespace zipper::test
