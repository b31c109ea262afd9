// zipper_undo, zipper_known and zipper_feed, against a model that plays the list of loads anew.
#include "support/server_test.h"
#include "support/undo_model.h"

namespace zipper::test {
namespace {

using Kind = ModelLoad::Kind;

constexpr int kKeys = 3;
constexpr int kScenarios = 500;

// The scenarios take turns on one table, which is emptied between them.
constexpr const char* kHelpers = R"(
    CREATE FUNCTION day(n int) RETURNS date LANGUAGE sql STABLE RETURN current_date + n - 7;
    CREATE TABLE s (k int, v text, gone boolean, dt date);
    CREATE VIEW undated AS SELECT k, v, gone FROM s;
    CREATE FUNCTION drawn(versions t[]) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN
      RETURN (SELECT string_agg(coalesce(version.v, '-'), '' ORDER BY key, n) || count(*) FILTER (WHERE start_date = day(n))
              FROM generate_series(0, 2) key CROSS JOIN generate_series(0, 7) n
              LEFT JOIN unnest(versions) version ON version.k = key AND day(n) BETWEEN start_date AND end_date);
    END $$;
    CREATE PROCEDURE restart() LANGUAGE plpgsql AS $$ BEGIN
      PERFORM zipper_rollback('t', '-infinity', force => true);
      DELETE FROM s;
      DELETE FROM zipper_internal.record_store WHERE kind = 'L' AND relation = 't'::regclass;
      COMMIT;
      PERFORM zipper_trim_journal('t', 'infinity');
    END $$)";

std::string values_of(const ModelRow& row) {
  return cat("(", row.key, ", '", std::string(1, row.value), "', day(", row.day, "))");
}

std::string writes_of(const ModelLoad& load) {
  std::string sql;
  for (const ModelRow& row : load.rows) {
    if (load.kind == Kind::kInserts) {
      sql += cat("INSERT INTO t (k, v, start_date) VALUES ", values_of(row), ";");
    } else if (row.value == UndoModel::kGone) {
      sql += cat("DELETE FROM t WHERE k = ", row.key, ";");
    } else {
      sql += cat("INSERT INTO t (k, v) VALUES (", row.key, ", '", std::string(1, row.value), "');");
    }
  }
  return sql;
}

std::string merge_of(const ModelLoad& load) {
  std::string rows;
  for (const ModelRow& row : load.rows) rows += cat(rows.empty() ? "" : ", ", values_of(row));
  const bool has_one_day = load.rows.front().day == load.rows.back().day;
  return cat("DELETE FROM s; INSERT INTO s SELECT k, v, v = '-', dt FROM (VALUES ", rows, ") r (k, v, dt);",
             "SELECT zipper_merge('t', ", load.is_dated() && !has_one_day ? "'s', date_column => 'dt'" : "'undated'",
             load.is_dated() && has_one_day ? cat(", day(", load.rows.front().day, ")") : "", ", mode => '",
             load.days.empty() ? "changes" : "snapshot", "', deleted_column => 'gone', force => true)");
}

std::string sql_of(const ModelLoad& load, const Lines& ids) {
  if (load.kind == Kind::kUndo) return cat("SELECT zipper_undo('t', ", ids[load.undoes], ")");
  if (load.kind == Kind::kRetract) return cat("SELECT zipper_retract('t', day(", *load.days.begin(), "))");
  if (load.kind == Kind::kRollback) {
    return cat("SELECT zipper_rollback('t', day(", *load.days.begin(), "), force => true)");
  }
  return load.kind == Kind::kInserts || load.kind == Kind::kWrites ? writes_of(load) : merge_of(load);
}

// Each key's days, and the number of versions.
std::string drawn(const UndoModel& model) {
  std::string all;
  int versions = 0;
  for (const std::string& days : model.history()) {
    for (std::size_t day = 0; day < days.size(); ++day) {
      versions += days[day] != UndoModel::kGone && (day == 0 || days[day - 1] != days[day]) ? 1 : 0;
    }
    all += days;
  }
  return cat(all, versions);
}

struct Variant {
  const char* name;
  const char* table;
  const char* sieve;
  unsigned first_seed;
};

struct Undo : ServerTest, testing::WithParamInterface<Variant> {
  void play(unsigned seed) {
    UndoModel model(seed, kKeys);
    Lines ids;
    Lines histories;
    std::string script;
    for (unsigned count = 0; count < 6 + seed % 5; ++count) {
      const std::string sql = sql_of(model.add_load(), ids);
      script += sql + "\n";
      undos += sql.starts_with("SELECT zipper_undo") ? 1 : 0;
      try {
        db.run(sql);
      } catch (const SqlError& error) {
        refusals += error.state() == "55000" ? 1 : 0;
        ADD_FAILURE() << error.what() << script;
        return;
      }
      histories.push_back(drawn(model));
      // What was known after the load before must not have changed.
      const std::string state = db.text(cat("EXECUTE state (", ids.empty() ? "NULL" : ids.back(), ")"));
      ids.push_back(state.substr(0, state.find('|')));
      ASSERT_EQ(state, cat(ids.back(), "|", histories.back(), "|", histories[count == 0 ? 0 : count - 1])) << script;
    }
    ASSERT_EQ(db.rows("EXECUTE all_known"), histories) << script;
    ASSERT_EQ(db.text("EXECUTE feed_differences"), "0") << script;
  }

  int undos = 0;
  int refusals = 0;
};

TEST_P(Undo, GivesWhatTheOtherLoadsWouldHaveGiven) {
  // A zone where it is about noon, so that the day does not change.
  db.run(
      R"(SELECT set_config('TimeZone', 'Etc/GMT' || to_char(extract(hour FROM now() AT TIME ZONE 'UTC') - 12, 'FMS99'), false);
            SET synchronous_commit = off; SET client_min_messages = warning; SET jit = off)");
  db.run(
      cat(GetParam().table, "; SELECT zipper_track('t', 'k', journal => true); SET zipper.sieve = ", GetParam().sieve));
  db.run(kHelpers);
  db.run(R"(
      PREPARE state (bigint) AS
        SELECT id, drawn(ARRAY(SELECT t FROM t)), drawn(ARRAY(SELECT x FROM zipper_known(NULL::t, NULL, coalesce($1, id)) x))
        FROM (SELECT max(load_id) AS id FROM zipper_journal('t')) latest;
      PREPARE all_known AS
        SELECT drawn(ARRAY(SELECT x FROM zipper_known(NULL::t, committed_at) x)) FROM zipper_journal('t') ORDER BY seq;
      PREPARE feed_differences AS
        WITH feed AS (SELECT * FROM zipper_feed('t')),
             sums AS (SELECT new AS version, 1 AS n FROM feed UNION ALL SELECT old, -1 FROM feed
                      UNION ALL SELECT to_jsonb(t), -1 FROM t)
        SELECT count(*) FROM (SELECT FROM sums WHERE version IS NOT NULL GROUP BY version HAVING sum(n) <> 0) wrong)");
  for (unsigned seed = GetParam().first_seed; seed < GetParam().first_seed + kScenarios; ++seed) {
    ASSERT_NO_FATAL_FAILURE(play(seed)) << "seed " << seed;
    db.run("CALL restart()");
    if (seed % 50 == 0) db.run("VACUUM t, s, zipper_internal.record_store");
  }
  EXPECT_GT(undos, kScenarios);
  EXPECT_EQ(refusals, 0);
}

constexpr const char* kPlain = "CREATE TABLE t (k int, v text)";

INSTANTIATE_TEST_SUITE_P(Journal, Undo,
                         testing::Values(Variant{"sieved", kPlain, "on", 0},
                                         Variant{"unsieved", kPlain, "off", kScenarios},
                                         Variant{"with_ids",
                                                 "CREATE TABLE t (id serial UNIQUE, k int, v text, is_current boolean)",
                                                 "auto", 2 * kScenarios},
                                         Variant{"partitioned", R"(
                        CREATE TABLE t (k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
                        CREATE TABLE closed PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('9999-12-31');
                        CREATE TABLE open PARTITION OF t DEFAULT)",
                                                 "auto", 3 * kScenarios}),
                         [](const testing::TestParamInfo<Variant>& info) { return info.param.name; });

}  // namespace
}  // namespace zipper::test
