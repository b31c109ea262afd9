// zipper_undo among loads whose inputs the versions do not show. A twin table gets only the loads that are not undone.
#include "support/server_test.h"
#include "support/undo_model.h"

namespace zipper::test {
namespace {

using Kind = ModelLoad::Kind;

constexpr int kKeys = 3;
constexpr unsigned kScenarios = 120;

// A load's SQL names its table "@". The source is never vacuumed, which would change the order of duplicates.
// A `v` of 'x' fails a constraint, and one of 'xx' its cast.
constexpr const char* kHelpers = R"(
    SELECT set_config('TimeZone', 'Etc/GMT' || to_char(extract(hour FROM now() AT TIME ZONE 'UTC') - 12, 'FMS99'), false);
    SET synchronous_commit = off; SET client_min_messages = error; SET jit = off;
    CREATE FUNCTION day(n int) RETURNS date LANGUAGE sql STABLE RETURN current_date + n - 7;
    CREATE TABLE t (k int, v varchar(1) CHECK (v <> 'x'), w text DEFAULT 'd', seen text DEFAULT 'e', name text, n int, id serial);
    CREATE TABLE twin (LIKE t INCLUDING ALL);
    CREATE TABLE s (k int, v text, w text, seen text, name text, n int, gone boolean, dt date, until date)
      WITH (autovacuum_enabled = false);
    CREATE VIEW whole AS TABLE s;
    CREATE VIEW no_w AS SELECT k, v, seen, name, n, gone, dt, until FROM s;
    CREATE VIEW no_seen AS SELECT k, v, w, n, gone, dt, until FROM s;
    CREATE FUNCTION drawn(tracked regclass, OUT result text) LANGUAGE plpgsql AS $$ BEGIN
      EXECUTE format($q$SELECT concat(string_agg((k, v, w, seen, name, n, start_date - day(0), least(end_date - day(0), 99),
                                                  to_jsonb(h) ->> 'opened_by', to_jsonb(h) ->> 'closed_by')::text,
                                                 ' ' ORDER BY k, start_date), ' rejects: ',
                                      (SELECT count(*) FROM zipper_rejects($1)), ' without id: ', count(*) - count(DISTINCT id))
                        FROM %s h$q$, tracked) INTO result USING tracked;
    END $$)";

struct Variant {
  const char* name;
  const char* settings;
  bool has_uncompared;
  unsigned first_seed;
};

// Gives the model's loads ranks, kept and uncompared values, bad rows, extracts and periods.
class LoadWriter {
 public:
  LoadWriter(unsigned seed, const Variant& variant) : dice_(seed), variant_(variant) {}

  std::string sql_of(const ModelLoad& load) {
    if (load.kind == Kind::kRollback)
      return cat("SELECT zipper_rollback('@', day(", *load.days.begin(), "), force => true)");
    if (load.kind == Kind::kRetract) return amendment(*load.days.begin());
    if (load.kind != Kind::kInserts && load.kind != Kind::kWrites) return merge(load);
    std::string sql;
    for (const ModelRow& row : load.rows) {
      sql += cat("INSERT INTO @ (k, v, w, seen, name, n, start_date) VALUES (", values(row, "'p'"), ", ",
                 load.is_dated() ? cat("day(", row.day, ")") : "NULL", ");");
    }
    return sql;
  }

 private:
  std::string pick(const Lines& choices) { return dice_.pick(choices); }

  std::string values(const ModelRow& row, const std::string& kept, const std::string& bad = "") {
    const std::string v = bad.empty() ? std::string(1, row.value == UndoModel::kGone ? 'c' : row.value) : bad;
    const std::string w = pick({"'p'", "'p'", "'q'", kept});
    const std::string seen = variant_.has_uncompared ? pick({"'r'", "'s'", kept}) : "'r'";
    const std::string name = variant_.has_uncompared ? pick({"'m'", "'n'", kept}) : "'m'";
    return cat(row.key, ", '", v, "', ", w, ", ", seen, ", ", name, ", ", dice_.below(4));
  }

  std::string amendment(int day) {
    const std::string key = cat("'{\"k\": ", dice_.below(kKeys), "}'");
    if (dice_.one_in(2))
      return cat("SELECT zipper_retract('@', day(", day, ")", dice_.one_in(2) ? ", key => " + key : "", ")");
    const std::string changes = pick({R"('{"w": "q"}')", R"('{"v": "b", "seen": "t"}')", "NULL"});
    return cat("SELECT zipper_correct('@', ", key, ", ", changes, ", day(", day, "), day(",
               std::min(day + dice_.below(3), 6), "))");
  }

  std::string source_rows(const ModelLoad& load, const std::string& keeping, bool rejects, bool repeats) {
    std::string rows;
    for (const ModelRow& row : load.rows) {
      for (int count = repeats && dice_.one_in(3) ? 2 : 1; count > 0; --count) {
        const std::string bad = rejects && dice_.one_in(4) ? pick({"x", "xx"}) : "";
        const std::string given = values(row, keeping.starts_with("unchanged") ? "'?'" : "NULL", bad);
        rows += cat(rows.empty() ? "(" : ", (", given, ", ", row.value == UndoModel::kGone ? "true" : "false", ", day(",
                    row.day, "), ", dice_.one_in(4) ? "NULL" : cat("day(", std::min(row.day + dice_.below(3), 6), ")"),
                    ")");
      }
    }
    return rows;
  }

  std::string merge(const ModelLoad& load) {
    const std::string keeping =
        pick({"", "", "", "partial => true, ", "ignore_nulls => true, ", "unchanged_marker => '?', "});
    std::string source = variant_.has_uncompared && dice_.one_in(3) ? "no_seen" : "whole";
    if (keeping.starts_with("partial")) source = "no_w";
    const bool rejects = dice_.one_in(3);
    const bool repeats = rejects || dice_.one_in(3);
    const bool has_periods = load.is_dated() && dice_.one_in(4);
    const std::string rows = source_rows(load, keeping, rejects, repeats);
    std::string options =
        load.days.empty()
            ? ""
            : pick({"mode => 'snapshot', ", "mode => 'snapshot', ", "mode => 'snapshot', scope => 'k', "});
    const bool lists_keys = load.kind == Kind::kChanges && dice_.one_in(2);
    if (lists_keys)
      options = cat(has_periods || dice_.one_in(2) ? "missing_at" : "extracted_at", " => day(",
                    dice_.below(UndoModel::kToday), "), ");
    const bool has_one_day = load.rows.front().day == load.rows.back().day && !lists_keys && !has_periods;
    if (load.is_dated())
      options += has_one_day ? cat("at => day(", load.rows.front().day, "), ") : "date_column => 'dt', ";
    if (has_periods) options += "end_column => 'until', ";
    if (repeats || has_periods) options += "duplicates => 'last', ";
    return cat("DELETE FROM s; INSERT INTO s VALUES ", rows, "; SELECT zipper_merge('@', '", source, "', ", options,
               keeping, rejects ? "max_rejected => 99, " : "",
               "deleted_column => 'gone', extra_columns => 'skip', force => true)");
  }

  Dice dice_;
  const Variant& variant_;
};

struct UndoOfInputs : ServerTest, testing::WithParamInterface<Variant> {
  void load(std::string sql, const std::string& table) {
    for (std::size_t at = sql.find('@'); at != std::string::npos; at = sql.find('@')) sql.replace(at, 1, table);
    EXPECT_EQ(db.failure(sql), "") << sql;
  }

  void empty(const std::string& table) {
    db.run(cat("SELECT zipper_rollback('", table, "', '-infinity', force => true)"));
  }

  void compare_with_twin(const Lines& loads, const std::vector<bool>& counts, const std::string& script) {
    empty("twin");
    for (std::size_t index = 0; index < loads.size(); ++index) {
      if (counts[index] && !loads[index].empty()) load(loads[index], "twin");
    }
    ++comparisons;
    ASSERT_EQ(db.text("SELECT drawn('t')"), db.text("SELECT drawn('twin')")) << script;
  }

  void play(unsigned seed) {
    UndoModel model(seed, kKeys);
    LoadWriter writer(seed, GetParam());
    Lines loads;
    Lines ids;
    std::string script;
    for (unsigned count = 0; count < 6 + seed % 4; ++count) {
      const ModelLoad& next = model.add_load();
      if (next.kind == Kind::kUndo) {
        script += cat(count, ": undo ", next.undoes, "\n");
        loads.emplace_back();
        ASSERT_EQ(db.failure(cat("SELECT zipper_undo('t', ", ids[next.undoes], ")")), "") << script;
        ASSERT_NO_FATAL_FAILURE(compare_with_twin(loads, model.counting(), script));
      } else {
        loads.push_back(cat("SET zipper.actor = '", count, "'; ", writer.sql_of(next)));
        load(loads.back(), "t");
        script += cat(count, ": ", loads.back(), "\n");
      }
      ids.push_back(db.text("SELECT max(load_id) FROM zipper_journal('t')"));
    }
    // The loads after an undo test the evidence and the ranks that it left.
    compare_with_twin(loads, model.counting(), script);
  }

  unsigned comparisons = 0;
};

TEST_P(UndoOfInputs, GivesWhatTheOtherLoadsGiveAlone) {
  db.run(kHelpers);
  db.run(cat("SELECT zipper_track('t', 'k', journal => true", GetParam().settings,
             "), zipper_track('twin', 'k', journal => true", GetParam().settings, ")"));
  const unsigned first = first_seed(GetParam().first_seed);
  for (unsigned seed = first; seed < first + kScenarios; ++seed) {
    ASSERT_NO_FATAL_FAILURE(play(seed)) << "seed " << seed;
    empty("t");
    db.run("SELECT zipper_trim_journal('t', 'infinity'), zipper_trim_journal('twin', 'infinity')");
  }
  EXPECT_GT(comparisons, 2 * kScenarios);
}

INSTANTIATE_TEST_SUITE_P(
    Journal, UndoOfInputs,
    testing::Values(Variant{"plain", ", ignore => 'n'", false, 0},
                    Variant{"sequence", ", sequence => 'n', audit => true", false, 1000},
                    Variant{"uncompared", ", ignore => 'seen, n', overwrite => 'name', audit => true", true, 2000},
                    Variant{"all", ", ignore => 'seen', overwrite => 'name', sequence => 'n', horizon => '1 year'",
                            true, 3000}),
    [](const testing::TestParamInfo<Variant>& info) { return info.param.name; });

}  // namespace
}  // namespace zipper::test
