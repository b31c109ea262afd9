// A merge that sets its unchanged rows aside leaves just what one that looks up each key does: the same counts, errors,
// versions and records. Each load is tried in both ways within one transaction, so that both have one clock.
#include <algorithm>
#include <map>

#include "support/dice.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

// The source is never vacuumed, which would change the order of duplicates. A `v` of 'x' fails a constraint, and one of
// 'xx' its cast.
constexpr const char* kHelpers = R"(
    SELECT set_config('TimeZone', 'Etc/GMT' || to_char(extract(hour FROM now() AT TIME ZONE 'UTC') - 12, 'FMS99'), false);
    SET synchronous_commit = off; SET client_min_messages = error; SET jit = off; LOAD 'zipper';
    CREATE FUNCTION day(n int) RETURNS date LANGUAGE sql STABLE RETURN current_date + n - 40;
    CREATE TABLE s (g int, k int, v text, w text, seen text, name text, n int, line int, gone boolean, gone_on date,
                    dt date, ts timestamptz) WITH (autovacuum_enabled = false);
    CREATE VIEW heap AS TABLE s;
    CREATE TABLE around (dt date, line int, g int, k int, v varchar(1), w text, seen text, name text, n int, ts timestamptz,
                         gone_on date, gone boolean) WITH (autovacuum_enabled = false);
    CREATE VIEW no_w AS SELECT g, k, v, seen, name, n, line, gone, gone_on, dt, ts FROM s;
    CREATE VIEW filtered AS SELECT * FROM s WHERE g IS DISTINCT FROM -1;
    CREATE VIEW texts AS SELECT g::text, k::text, v, w, seen, name, n::text, line::text, gone::text, gone_on, dt::text,
                                ts::text FROM s)";

Lines split(const std::string& text) {
  Lines words(1);
  for (const char letter : text) letter == '|' ? words.push_back("") : words.back().push_back(letter);
  return words;
}

using Record = std::map<std::string, std::string>;

// The words are the batch's kind, its `first`, and then those that records/batch_text.cpp describes.
std::vector<Record> records_of(const Lines& words) {
  std::vector<Record> records(std::stoul(words[2]));
  for (std::size_t next = 3; next < words.size();) {
    const std::string& label = words[next];
    const std::string& cells = words[next + 4];
    next += 5;
    for (std::size_t index = 0; index < records.size(); ++index) {
      const char cell = cells.empty() ? 'v' : cells[index];
      if (cell != '-') records[index][label] = cell == 'v' ? words[next++] : std::string(1, cell);
    }
  }
  return records;
}

struct Sieve : ServerTest {
  // Each key's records in their order, however they are packed. Those of the journal's earlier loads are left out.
  Lines records(const std::string& load) {
    std::map<std::string, std::multimap<std::pair<long, long>, std::string>> by_key;
    for (const std::string& batch : db.rows(cat(R"(
        SELECT concat(kind, mask), first, array_to_string(records::text::text[], '|') FROM zipper_internal.record_store
        WHERE relation::oid = 't'::regclass AND (kind IN ('e', 'r', 'l') OR kind IN ('s', 'x') AND last = )",
                                                load, ")"))) {
      const Lines words = split(batch);
      for (Record& record : records_of(words)) {
        std::pair<long, long> place;
        if (words[0] == "s0" && record.contains("6")) place = {std::stol(words[1]), std::stol(record["6"])};
        if (words[0] == "s0" || words[0] == "x0") record.erase("6");
        std::string text;
        for (const auto& [label, value] : record) text += cat(" ", label, "=", value);
        by_key[cat(words[0], " ", record["-1"], " ", record["-2"])].emplace(place, text);
      }
    }
    Lines lines;
    for (const auto& [key, own] : by_key) {
      Lines texts;
      for (const auto& [place, text] : own) texts.push_back(text);
      if (!key.starts_with("s0")) std::ranges::sort(texts);
      lines.push_back(key + join(texts, ";"));
    }
    return lines;
  }

  Lines outcome(const std::string& arguments, const char* sieve) {
    db.run(cat("SET LOCAL zipper.sieve = ", sieve));
    try {
      const Lines result =
          split(db.text(cat("SELECT (source_rows, inserted, updated, deleted, unchanged), "
                            "coalesce(load_id, 0) FROM zipper_merge('t', ",
                            arguments, ")")));
      Lines lines = records(result[1]);
      lines.insert(lines.begin(), result[0]);
      for (const std::string& version : db.rows("SELECT t FROM t ORDER BY g, k, start_date")) lines.push_back(version);
      return lines;
    } catch (const SqlError& error) {
      db.run("ROLLBACK TO before");
      ++failures;
      return {error.what()};
    }
  }

  // Keeps the load. Returns the first line in which the two ways differ, from both.
  std::string difference(const std::string& arguments) {
    db.run("BEGIN; SAVEPOINT before");
    Lines looked_up = outcome(arguments, "off");
    db.run("ROLLBACK TO before");
    Lines sieved = outcome(arguments, "on");
    db.run("COMMIT");
    if (looked_up == sieved) return "";
    for (Lines* lines : {&looked_up, &sieved}) lines->emplace_back("(no more)");
    const auto [left, right] = std::ranges::mismatch(looked_up, sieved);
    return cat("off: ", *left, "\non:  ", *right);
  }

  int failures = 0;
};

struct Variant {
  const char* name;
  const char* settings;
  unsigned first_seed;
  const char* afterwards = "";
};

std::ostream& operator<<(std::ostream& out, const Variant& variant) { return out << variant.name; }

// A source system that changes a little each day, and sends all its rows with any mix of options.
class Feed {
 public:
  explicit Feed(unsigned seed) : dice_(seed), is_of_extracts_(dice_.one_in(3)) {
    for (int key = 0; key < kKeys; ++key) rows_.push_back({.key = key});
  }

  // Sets `arguments`, and returns the statement that fills the source.
  std::string next(bool may_be_undated, std::string& arguments) {
    today_ += dice_.one_in(6) ? 0 : 1 + dice_.below(2);
    for (Row& row : rows_) {
      if (dice_.one_in(8)) change(row);
    }
    const int at = dice_.one_in(6) ? std::max(today_ - dice_.below(5), 0) : today_;
    arguments =
        cat("'", pick({"heap", "heap", "around", "around", "no_w", "filtered", "texts"}), "', extra_columns => 'skip'");
    if (arguments.starts_with("'no_w")) arguments += pick({", partial => true", ", missing_columns => 'null'"});
    arguments += timing(at, may_be_undated) + options();
    return cat(
        "TRUNCATE s; INSERT INTO s VALUES ", join(source(at, arguments)),
        "; TRUNCATE around; INSERT INTO around SELECT dt, nullif(line, 2), g, k, right(v, 1), w, seen, name, n, ts, "
        "coalesce(gone_on, CASE WHEN k > 2 THEN date 'infinity' END), gone FROM s");
  }

 private:
  static constexpr int kKeys = 18;

  struct Row {
    int key;
    std::string v = "'a'";
    std::string w = "'p'";
    std::string seen = "'r'";
    std::string name = "'m'";
    int n = 5;
    int updated = 0;
    bool is_there = true;
  };

  std::string pick(const Lines& choices) { return dice_.pick(choices); }

  void change(Row& row) {
    const int what = dice_.below(7);
    if (what <= 1) row.v = pick({"'a'", "'b'", "'c'"});
    if (what == 2) row.w = pick({"'p'", "'q'", "NULL"});
    if (what == 3) row.seen = pick({"'r'", "'s'"});
    if (what == 4) row.name = pick({"'m'", "'n'"});
    if (what == 5) row.is_there = !row.is_there;
    if (dice_.one_in(2)) row.n += dice_.below(4) - 1;
    if (!dice_.one_in(5)) row.updated = today_ - dice_.below(2);
  }

  std::string timing(int at, bool may_be_undated) {
    const std::string column = cat(", date_column => '", pick({"dt", "dt", "ts"}), "'");
    const std::string scope = dice_.one_in(3) ? pick({", scope => 'g'", ", scope => 'k'", ", scope => 'g, k'"}) : "";
    const std::string snapshot = ", mode => 'snapshot'" + scope;
    has_own_dates_ = false;
    // A second undated increment of one day sights its unchanged keys again, where a look-up would find them sighted.
    if (may_be_undated && dice_.one_in(2)) return std::exchange(was_undated_, true) || dice_.one_in(2) ? snapshot : "";
    if (is_of_extracts_ ? !dice_.one_in(5) : dice_.one_in(12)) {
      has_own_dates_ = !dice_.one_in(8);
      return cat(column, pick({", missing_at", ", missing_at", ", extracted_at"}), " => day(", at, ")");
    }
    const std::string given = cat(", at => day(", at, ")");
    std::string times = pick({given, given, column, column, given + column});
    if (!dice_.one_in(3)) return times + snapshot;
    has_own_dates_ = times == column && dice_.one_in(2);
    return times;
  }

  std::string options() {
    std::string chosen;
    const auto maybe = [&](int chances, const Lines& choices) {
      if (dice_.one_in(chances)) chosen += ", " + pick(choices);
    };
    maybe(3, {"max_rejected => 100", "max_rejected => 100", "max_rejected => 2"});
    maybe(3, {"duplicates => 'first'", "duplicates => 'last'"});
    maybe(3, {"sequence_column => 'line'", "sequence_column => 'line, seen'"});
    maybe(4, {"ignore_nulls => true", "ignore_nulls => true", "unchanged_marker => '?'"});
    maybe(6, {"deleted_column => 'gone'", "deleted_column => 'gone_on'"});
    maybe(15, {"dry_run => true"});
    return chosen;
  }

  std::string spell(const Row& row, int date) {
    const bool is_gone = dice_.one_in(15);
    return cat("(", row.key / 6, ", ", row.key % 6, ", ", row.v, ", ", row.w, ", ", row.seen, ", ", row.name, ", ",
               row.n, ", ", dice_.below(3), ", ", is_gone ? "true" : "false", ", ",
               is_gone ? cat("day(", date - dice_.below(2), ")") : "NULL", ", day(", date, "), day(", date,
               ") + interval '", has_hours_ ? dice_.below(3) : 0, " hours')");
  }

  void leave_values_out(Row& row, const std::string& arguments) {
    const auto has = [&](const char* option) { return arguments.find(option) != std::string::npos; };
    if (has("ignore_nulls") && dice_.one_in(4)) (dice_.one_in(2) ? row.w : row.name) = "NULL";
    if (has("unchanged_marker") && dice_.one_in(4)) row.w = "'?'";
  }

  int date_near(int date, bool may_differ) { return may_differ && dice_.one_in(6) ? date + dice_.below(3) - 1 : date; }

  Lines source(int at, const std::string& arguments) {
    const auto has = [&](const char* option) { return arguments.find(option) != std::string::npos; };
    const bool repeats = dice_.one_in(has("duplicates") || has("sequence_column") || has("max_rejected") ? 2 : 6);
    const bool has_bad_rows = dice_.one_in(has("max_rejected") ? 2 : 40);
    const bool has_other_dates = dice_.one_in(6);
    const int kept_keys = dice_.one_in(8) ? 1 + dice_.below(kKeys) : kKeys;
    has_hours_ = dice_.one_in(3);
    Lines lines;
    for (const Row& stored : rows_) {
      if (stored.key >= kept_keys || (!stored.is_there && stored.key > 0)) continue;
      for (int copy = 0; copy == 0 || (repeats && dice_.one_in(5)); ++copy) {
        Row row = stored;
        if (copy > 0 && dice_.one_in(2)) change(row);
        if (has_bad_rows && dice_.one_in(10)) row.v = pick({"'x'", "'xx'"});
        leave_values_out(row, arguments);
        lines.push_back(spell(row, date_near(has_own_dates_ ? row.updated : at, has_other_dates)));
      }
    }
    if (dice_.one_in(2)) dice_.shuffle(lines);
    return lines;
  }

  Dice dice_;
  bool is_of_extracts_;
  std::vector<Row> rows_;
  int today_ = 0;
  bool has_own_dates_ = false;
  bool has_hours_ = false;
  bool was_undated_ = false;
};

std::string new_table(const Variant& variant) {
  return cat(
      "DROP TABLE IF EXISTS t; CREATE TABLE t (g int, k int, v varchar(1) CHECK (v <> 'x'), w text, seen text, "
      "name text, n int); SELECT zipper_track('t', 'g, k'",
      variant.settings, ");", variant.afterwards);
}

struct RandomSieve : Sieve, testing::WithParamInterface<Variant> {};

TEST_P(RandomSieve, LeavesWhatLookingUpEachKeyLeaves) {
  constexpr unsigned kScenarios = 12;
  constexpr int kLoads = 12;
  db.run(kHelpers);
  const unsigned first = first_seed(GetParam().first_seed);
  for (unsigned seed = first; seed < first + kScenarios; ++seed) {
    std::string script = new_table(GetParam());
    db.run(script);
    // A table without a page takes its first load in a way of its own, and only the first try would find it so.
    db.run("BEGIN; INSERT INTO t (g, k, seen, n) VALUES (0, 0, '', 0); ROLLBACK");
    Feed feed(seed);
    for (int load = 0; load < kLoads; ++load) {
      std::string arguments;
      const std::string fill = feed.next(load >= kLoads - 3, arguments);
      db.run(fill);
      script += cat("\n", fill, ";\nSELECT zipper_merge('t', ", arguments, ");");
      ASSERT_EQ(difference(arguments), "") << "seed " << seed << "\n" << script;
    }
  }
  // Each load counts twice.
  EXPECT_LT(failures, kScenarios * kLoads);
}

INSTANTIATE_TEST_SUITE_P(
    Tables, RandomSieve,
    testing::Values(
        Variant{"plain", "", 0}, Variant{"no_journal", ", journal => false", 1000},
        Variant{"sequence", ", sequence => 'n'", 2000},
        Variant{"sequence_without_journal", ", sequence => 'n', journal => false", 3000},
        Variant{"uncompared", ", ignore => 'seen', overwrite => 'name', audit => true", 4000},
        Variant{"timestamps", ", grain => 'timestamptz', sequence => 'n'", 5000},
        Variant{"horizon", ", ignore => 'seen', horizon => '1 year'", 6000},
        Variant{"checks", "", 7000,
                "ALTER TABLE t ADD CHECK (start_date <= end_date), ADD CHECK (start_date <> current_date - 33), "
                "ALTER seen SET NOT NULL;"}),
    [](const testing::TestParamInfo<Variant>& info) { return info.param.name; });

// The hash table has no room for all these keys, so rows wait in files, and all must come back whole.
TEST_F(Sieve, LeavesTheSameWithLittleMemoryAndInNoOrder) {
  db.run(kHelpers);
  db.run(new_table({"plain", "", 0}));
  db.run(R"(
      SET maintenance_work_mem = '1MB';
      CREATE VIEW keys AS SELECT i, i % 50 AS g, i / 50 AS k FROM generate_series(1, 45000) i;
      INSERT INTO s (g, k, v, w, seen, name, n) SELECT g, k, 'a', 'p', 'r', 'm', i FROM keys;
      SELECT zipper_merge('t', 's', day(0), extra_columns => 'skip');
      TRUNCATE s;
      INSERT INTO s (g, k, v, w, seen, name, n, line, dt, ts)
      SELECT g, k, CASE WHEN i % 997 = 0 THEN 'x' WHEN i % 100 = copy THEN 'b' ELSE 'a' END,
             CASE WHEN i % 13 > 0 THEN 'p' END, 'r', 'm', i, hashint4(i + copy) & 1, day(1), day(1)
      FROM keys, generate_series(1, CASE WHEN i % 100 < 4 THEN 2 ELSE 1 END) copy WHERE i % 1001 > 0
      ORDER BY hashint4(2 * i + copy))");
  for (const char* arguments : {"'heap', mode => 'snapshot', date_column => 'dt', duplicates => 'last', scope => 'g'",
                                "'texts', date_column => 'ts', missing_at => day(2), sequence_column => 'line'"}) {
    EXPECT_EQ(difference(cat(arguments, ", ignore_nulls => true, max_rejected => 9999, extra_columns => 'skip'")), "")
        << arguments;
    db.run("UPDATE s SET ts = day(2)");
  }
  EXPECT_EQ(failures, 0);
}

}  // namespace
}  // namespace zipper::test
