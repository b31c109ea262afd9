// zipper transactions, zipper revert and zipper restore --all.

#include "cli_test.h"

namespace zipper::test {
namespace {

// Leaves the time of the harmful transaction in the file "bad", and one from before it in "good".
class Shop : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    sql(R"(CREATE TABLE items (id int PRIMARY KEY, price int, stock int);
           CREATE TABLE "Orders" (id int PRIMARY KEY, item int REFERENCES items ON DELETE CASCADE);
           SELECT zipper_follow('items', audit => true), zipper_follow('"Orders"'))");
    sql(R"(BEGIN; INSERT INTO items VALUES (1, 4, 9), (2, 6, 9); INSERT INTO "Orders" VALUES (1, 2); COMMIT)");
    write("good", sql("SELECT now()"));
    sql("BEGIN; SET LOCAL zipper.note = 'deploy'; UPDATE items SET price = 0; DELETE FROM items WHERE id = 2; COMMIT");
    write("bad", sql("SELECT max(at) FROM zipper_transactions('-infinity')"));
    sql("UPDATE items SET stock = 8");
  }

  std::string items() { return sql("SELECT * FROM items ORDER BY id"); }
};

TEST_F(Shop, TransactionsAreListedWithTimesThatNameThem) {
  EXPECT_EQ(ok(R"sh(zipper transactions "$(cat good)" | tail -n +2 | tr -s ' ' | cut -d' ' -f3-)sh"),
            "postgres deploy \"Orders\" items 0 1 2\npostgres - items 0 1 0\n");
  EXPECT_EQ(ok("zipper transactions | grep deploy | cut -d' ' -f1,2"), ok("cat bad"));
  EXPECT_EQ(json_lines(R"sh(zipper transactions "$(cat good)" "$(cat bad)" --json)sh", "j ->> 'note', j -> 'deleted'"),
            "deploy|2\n");
  EXPECT_EQ(ok(R"sh(zipper transactions --at "$(cat bad)" | tr -s ' ')sh"),
            "table change key values\n\"Orders\" delete {\"id\": 1} -\nitems update {\"id\": 1} price 4 -> 0\n"
            "items delete {\"id\": 2} -\n");
  expect_failure(2, "zipper transactions teatime", {"is not a date"});
}

TEST_F(Shop, RevertShowsItsChangesAndAsks) {
  const std::string before = items();
  const Outcome declined = run(R"sh(echo n | zipper revert "$(cat bad)")sh");
  EXPECT_EQ(declined.status, 1);
  EXPECT_EQ(declined.out.substr(0, declined.out.find("would revert")),
            "\"Orders\": 1 inserted, 0 updated, 0 deleted\n  insert {\"id\": 1}\n"
            "items: 1 inserted, 1 updated, 0 deleted\n  update {\"id\": 1}: price 0 -> 4\n  insert {\"id\": 2}\n");
  expect_failure(1, R"sh(zipper revert "$(cat bad)" </dev/null)sh", {"nothing was reverted", "--yes"});
  EXPECT_EQ(
      json_lines(R"sh(zipper revert "$(cat bad)" --dry-run --json)sh", "j ->> 'table', j -> 'updated', j -> 'dry_run'"),
      "\"Orders\"|0|true\nitems|1|true\n");
  EXPECT_EQ(items(), before);
  ok(R"sh(echo y | zipper revert "$(cat bad)")sh");
  EXPECT_EQ(items(), "1|4|8\n2|6|9\n");
}

TEST_F(Shop, RevertOverALaterChangeNeedsForce) {
  sql("UPDATE items SET price = 5");
  expect_failure(1, R"sh(zipper revert "$(cat bad)" --yes)sh", {"force"});
  ok(R"sh(zipper revert "$(cat bad)" --yes --force)sh");
  EXPECT_EQ(items(), "1|4|8\n2|6|9\n");
}

TEST_F(Shop, ALargeRevertShowsExamples) {
  sql("INSERT INTO items SELECT generate_series(10, 34)");
  write("last", sql("SELECT max(at) FROM zipper_transactions('-infinity')"));
  EXPECT_EQ(ok(R"sh(zipper revert "$(cat last)" --dry-run | sed -n '1p; 11,12p')sh"),
            "items: 0 inserted, 0 updated, 25 deleted\n  delete {\"id\": 19}\n  and 15 more\n");
}

TEST_F(Shop, RestoreAllAsksAndCanKeepToSomeTables) {
  expect_failure(1, R"sh(zipper restore --all "$(cat good)" </dev/null)sh", {"nothing was restored"});
  EXPECT_EQ(ok(R"sh(zipper restore --all "$(cat good)" items --yes | head -n -1)sh"),
            "items: 1 inserted, 1 updated, 0 deleted\n");
  EXPECT_EQ(items(), "1|4|9\n2|6|9\n");
  EXPECT_EQ(json_lines(R"sh(zipper restore --all "$(cat good)" items '"Orders"' --yes --json)sh",
                       "j ->> 'table', j -> 'inserted'"),
            "\"Orders\"|1\n");
  expect_failure(2, "zipper restore items", {"DATE is required"});
  expect_failure(2, "zipper restore --all items", {"is not a date"});
}

TEST_F(Shop, RestoreTakesColumnsAndRelatedRows) {
  ok(R"sh(zipper restore items "$(cat good)" 1 --columns price; zipper restore items "$(cat good)" 2 --related)sh");
  EXPECT_EQ(items(), "1|4|8\n2|6|9\n");
  EXPECT_EQ(sql(R"(TABLE "Orders")"), "1|2\n");
}

}  // namespace
}  // namespace zipper::test
