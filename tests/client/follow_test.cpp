// Whatever is done to a followed table, its history's current rows equal it.

#include <set>

#include "support/dice.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

// The source's own triggers write to it again, and its key is checked only when a statement ends.
constexpr const char* kNestedTriggers = R"(
    CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF NEW.v = 'rewrite' THEN UPDATE item SET v = 'rewritten' WHERE id = NEW.id; END IF;
      IF NEW.v = 'vanish' THEN DELETE FROM item WHERE id = NEW.id; END IF;
      IF NEW.v = 'spread' THEN UPDATE item SET v = 'neighbour' WHERE id = NEW.id + 1; END IF;
      IF NEW.v = 'move' THEN UPDATE item SET id = id + 10, v = 'moved' WHERE id = NEW.id; END IF;
      RETURN NULL;
    END $$;
    CREATE TRIGGER a_first AFTER INSERT ON item FOR EACH ROW EXECUTE FUNCTION meddle();
    CREATE TRIGGER zz_last AFTER UPDATE ON item FOR EACH ROW EXECUTE FUNCTION meddle())";

// Containment lets the history keep its period and the columns that the source has dropped.
constexpr const char* kDrift = R"(
    SELECT to_jsonb(s), to_jsonb(h) FROM item s
    FULL JOIN (SELECT * FROM item_history WHERE end_date = '9999-12-31') h ON h.id = s.id
    WHERE NOT coalesce(to_jsonb(h) @> to_jsonb(s), false))";

constexpr const char* kOverlaps = R"(
    SELECT * FROM (SELECT id, start_date, end_date, lead(start_date) OVER (PARTITION BY id ORDER BY start_date) AS next
                   FROM item_history) chain
    WHERE end_date > next OR end_date <= start_date)";

std::string random_statement(Dice& dice, bool deferrable) {
  const int id = dice.below(12);
  const int other = dice.below(12);
  const auto value =
      dice.pick<std::string>({"'a'", "'a'", "'b'", "'c'", "NULL", "''", "'rewrite'", "'vanish'", "'spread'", "'move'"});
  const std::string range = cat("generate_series(", id, ", ", id + 2, ") AS g (id)");
  const std::string insert = cat("INSERT INTO item (id, v) SELECT id, ", value, " FROM ", range);
  return dice.pick<std::string>({cat("INSERT INTO item (id, v) VALUES (", id, ", ", value, ")"),
                                 // ON CONFLICT cannot use a deferrable key.
                                 insert + (deferrable ? " WHERE id NOT IN (SELECT id FROM item)"
                                                      : " ON CONFLICT (id) DO UPDATE SET v = excluded.v"),
                                 insert + (deferrable ? "" : " ON CONFLICT DO NOTHING"),
                                 cat("UPDATE item SET v = ", value, " WHERE id BETWEEN ", id, " AND ", id + 1),
                                 cat("UPDATE item SET n = n + 1 WHERE id % 3 = ", id % 3),
                                 cat("UPDATE item SET id = ", other, " WHERE id = ", id),
                                 cat("UPDATE item SET id = ", id + other, " - id WHERE id IN (", id, ", ", other, ")"),
                                 cat("DELETE FROM item WHERE id IN (", id, ", ", id + 10, ")"),
                                 cat("WITH gone AS (DELETE FROM item WHERE id = ", id,
                                     " RETURNING v) INSERT INTO item (id, v) SELECT ", other, ", v FROM gone"),
                                 cat("MERGE INTO item USING ", range, " ON item.id = g.id WHEN MATCHED AND item.id = ",
                                     other, " THEN DELETE WHEN MATCHED THEN UPDATE SET v = ", value,
                                     " WHEN NOT MATCHED THEN INSERT (id, v) VALUES (g.id, ", value, ")")});
}

std::string random_transaction(Dice& dice, bool deferrable) {
  if (dice.one_in(60)) return "TRUNCATE item";
  std::string sql = deferrable && dice.one_in(2) ? "SET CONSTRAINTS ALL DEFERRED; " : "";
  for (int count = dice.below(3); count >= 0; --count) {
    const std::string statement = random_statement(dice, deferrable) + "; ";
    const char* outcome = dice.one_in(2) ? "ROLLBACK TO s; " : "RELEASE s; ";
    sql += dice.one_in(4) ? cat("SAVEPOINT s; ", statement, outcome) : statement;
  }
  return cat("BEGIN; ", sql, "COMMIT");
}

// Takes a column through its life, a stage at a time.
std::string alteration(int number) {
  const int column = number / 5;
  const Lines stages{cat("ALTER TABLE item ADD c", column, " int DEFAULT ", column),
                     cat("ALTER TABLE item RENAME c", column, " TO d", column),
                     cat("ALTER TABLE item ALTER d", column, " TYPE bigint USING d", column, " + id"),
                     cat("ALTER TABLE item ALTER d", column, " TYPE text"), cat("ALTER TABLE item DROP d", column)};
  return stages.at(static_cast<std::size_t>(number % 5));
}

// The parameter says whether the source's key is deferrable.
struct Follow : ServerTest, testing::WithParamInterface<bool> {
  void SetUp() override {
    ServerTest::SetUp();
    db.run(cat("CREATE TABLE item (id int PRIMARY KEY ", GetParam() ? "DEFERRABLE" : "", ", v text, n int DEFAULT 0);",
               "INSERT INTO item VALUES (1, 'there'), (2, 'before'); SELECT zipper_follow('item');", kNestedTriggers));
  }

  // A transaction may fail only as it could if nothing followed the table.
  static void write(Session& session, unsigned seed, int transactions, const std::set<std::string>& allowed) {
    Dice dice(seed);
    for (int count = 0; count < transactions; ++count) {
      const bool alters = seed == 0 && count % 15 == 14;
      const std::string sql = alters ? alteration(count / 15) : random_transaction(dice, GetParam());
      run_until_no_deadlock(session, sql, allowed);
      ASSERT_EQ(session.rows(cat("LOCK item IN ACCESS SHARE MODE; ", kDrift)), Lines{}) << sql;
    }
  }

  static void run_until_no_deadlock(Session& session, const std::string& sql, const std::set<std::string>& allowed) {
    for (;;) {
      try {
        session.run(sql);
        return;
      } catch (const SqlError& error) {
        if (!allowed.contains(error.state())) throw;
        session.run("ROLLBACK");
        if (error.state() != "40P01") return;
      }
    }
  }

  void expect_sound_history() {
    EXPECT_EQ(db.rows(kDrift), Lines{});
    EXPECT_EQ(db.rows(kOverlaps), Lines{});
    EXPECT_GT(std::stoi(db.text("SELECT count(*) FROM item_history")), 200);
  }
};

TEST_P(Follow, CurrentRowsEqualTheSourceAfterEachTransaction) {
  db.run("SET client_min_messages = error");
  write(db, 0, 500, {"23505"});
  expect_sound_history();
}

TEST_P(Follow, CurrentRowsEqualTheSourceUnderConcurrentWriters) {
  in_parallel(4, [](Session& session, int writer) {
    session.run("SET client_min_messages = error; SET deadlock_timeout = '10ms'");
    write(session, static_cast<unsigned>(writer), 200, {"23505", "40P01"});
  });
  expect_sound_history();
}

INSTANTIATE_TEST_SUITE_P(DeferrableKey, Follow, testing::Bool(), testing::PrintToStringParamName());

}  // namespace
}  // namespace zipper::test
