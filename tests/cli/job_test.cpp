// zipper run.

#include "cli_test.h"

namespace zipper::test {
namespace {

constexpr const char* kUsers = "[[table]]\nname = 'users'\nkey = 'id'\nfiles = ['in/users_*.csv']\nsnapshot = true\n";
constexpr const char* kShops = "[[table]]\nname = 'shops'\nkey = 'id'\nfiles = 'in/shops_*.csv'\n";

class Job : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    write("job/in/users_2020-01-01.csv", "id,city\n1,Oslo\n2,Lima\n");
    write("job/in/users_2020-01-02.csv", "id,city\n1,Bern\n");
    write("job/in/shops_2020-01-01.csv", "id,size\n7,20\n");
  }

  // The command that runs this job.
  std::string job(const std::string& content, const std::string& flags = "") {
    write("job/j.toml", content);
    return "zipper run job/j.toml " + flags;
  }

  std::string both(const std::string& flags = "") { return job(std::string(kUsers) + kShops, flags); }

  std::string tables() { return sql("SELECT relation::text FROM zipper_tables ORDER BY 1"); }
};

TEST_F(Job, MakesAndLoadsItsTablesAndASecondRunLoadsNothing) {
  EXPECT_EQ(ok(both()),
            "users: created, tracked by id\n"
            "users: in/users_2020-01-01.csv: 2020-01-01: 2 rows, 2 inserted, 0 updated, 0 deleted, 0 unchanged\n"
            "users: in/users_2020-01-02.csv: 2020-01-02: 1 row, 0 inserted, 1 updated, 1 deleted, 0 unchanged\n"
            "shops: created, tracked by id\n"
            "shops: in/shops_2020-01-01.csv: 2020-01-01: 1 row, 1 inserted, 0 updated, 0 deleted, 0 unchanged\n");
  ok("cd job/in; zipper run ../j.toml");
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_loads('users')"), "2\n");
}

TEST_F(Job, ARefusedFileLeavesEveryTableAsItWasAndNoLineClaimsOtherwise) {
  write("job/in/shops_2020-01-02.csv", "id,size\n,30\n");
  expect_failure(1, both(), {"zipper: shops: in/shops_2020-01-02.csv: line 2"});
  EXPECT_EQ(run(both()).out, "");
  EXPECT_EQ(json_lines(both("--json"), "j ->> 'sqlstate'"), "23502\n");
  EXPECT_EQ(tables(), "");

  ok("mv job/in/shops_2020-01-02.csv bad; " + both() + "; mv bad job/in/shops_2020-01-02.csv");
  write("job/in/users_2020-01-03.csv", "id,city\n1,Graz\n");
  expect_failure(1, both(), {"shops_2020-01-02.csv"});
  EXPECT_EQ(sql("SELECT max(start_date) FROM users"), "2020-01-02\n");
  ok("rm job/in/shops_2020-01-02.csv; " + both());
  EXPECT_EQ(sql("SELECT max(start_date) FROM users"), "2020-01-03\n");
}

TEST_F(Job, TakesTheOverridesThatItsMessagesName) {
  ok(both());
  write("job/in/users_2020-01-03.csv", "id,city\n");
  expect_failure(1, both(), {"pass --force"});
  ok(both("--force"));
  EXPECT_EQ(sql("SELECT max(end_date) FROM users"), "2020-01-02\n");
  sql(R"(SELECT zipper_correct('shops', '{"id": 7}', '{"size": 1}', '2020-01-01'))");
  ok("rm job/in/users_2020-01-03.csv; " + both("--reload"));
  EXPECT_EQ(sql("SELECT size FROM shops"), "20\n");
}

TEST_F(Job, DatesEachExtractByItsFileAndRemembersIt) {
  const std::string table = "[[table]]\nname = 't'\nkey = 'k'\nfiles = 'x_*'\ndate_column = 'at'\n";
  const std::string closing = table + "missing_at = 'file'\n";
  write("job/x_2020-01-10.csv", "k,v,at\n1,a,2020-01-01\n2,a,2020-01-02\n");
  write("job/x_2020-01-30.csv", "k,v,at\n1,b,2020-01-01\n");
  ok(job(closing));
  write("job/x_2020-01-20.csv", "k,v,at\n1,b,2020-01-01\n");
  ok(job(closing));
  const std::string of_first = "1|a|2020-01-01|2020-01-19\n1|b|2020-01-20|9999-12-31\n";
  EXPECT_EQ(versions(), of_first + "2|a|2020-01-02|2020-01-19\n");
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_loads('t')"), "3\n");

  sql("DROP TABLE t");
  ok(job(table + "extracted_at = 'file'\n"));
  EXPECT_EQ(versions(), of_first + "2|a|2020-01-02|9999-12-31\n");

  expect_failure(2, job(table + "missing_at = 'now'\n"), {"would close the keys of the other", "--missing-at file"});
  write("job/x_2020-01-30_more.csv", "k,v,at\n3,a,2020-01-01\n");
  expect_failure(2, job(closing), {"both have --missing-at 2020-01-30"});
  ok("mv job/x_2020-01-30_more.csv job/x_01-02-2020.csv");
  expect_failure(1, job(closing), {"x_01-02-2020.csv", "--date-format"});

  // These may be the parts of one extract, and not those of two minutes.
  sql("DROP TABLE t");
  ok("cd job; rm x_01* x_*-30.csv; mv x_*-10.csv x_2020-01-10_0001.csv; mv x_*-20.csv x_2020-01-10_0002.csv");
  expect_failure(2, job(closing + "grain = 'timestamp'\n"), {"both have --missing-at 2020-01-10,"});
  // A day's folder is one extract, as it is one snapshot.
  write("job/x_all/dt=2020-01-10/part_2020-01-10T0800.csv", "k,v,at\n1,a,2020-01-01\n");
  write("job/x_all/dt=2020-01-10/part_2020-01-10T0801.csv", "k,v,at\n2,a,2020-01-01\n");
  ok("rm job/x_2020*; " + job(closing + "grain = 'timestamp'\n"));
  EXPECT_EQ(sql("SELECT k FROM t WHERE end_date > '9000-01-01' ORDER BY k"), "1\n2\n");
}

TEST_F(Job, ANewcomersSlipsGetTheWayOut) {
  ok(both());
  expect_failure(2, "zipper laod users", {"\"laod\" is no command"});
  expect_failure(2, "zipper undo users 2020-01-02", {"zipper loads"});
  expect_failure(1, "zipper init users job/in/users_2020-01-01.csv --key id", {"already exists", "zipper load"});
  write("job/in/users_2020-01-03.csv", "id,town\n1,Graz\n");
  expect_failure(1, both(), {"--rename OLD=NEW"});
}

// A large file takes other ways to the server, and one with a repeated key is sent a second time.
TEST_F(Job, LargeFilesStayInItsTransactionToo) {
  ok("{ echo id,size; seq -f '%.0f,a size that fills the line' 12000; } | tee job/in/shops_2020-01-0{1,2}.csv "
     ">/dev/null;"
     "printf '5,another\\n0,last\\n' >> job/in/shops_2020-01-02.csv");
  const std::string content = std::string(kUsers) + kShops + "snapshot = true\nduplicates = 'last'\n";
  ok(job(content, "--dry-run"));
  EXPECT_EQ(tables(), "");
  ok(job(content));
  EXPECT_EQ(sql("SELECT count(*) FROM users UNION ALL SELECT count(*) FROM shops"), "3\n12002\n");
}

TEST_F(Job, KeepGoingShowsTheFaultsOfLaterTablesAndCommitsNothing) {
  write("job/in/users_2020-01-03.csv", "id,city\n,Graz\n");
  const std::string content = std::string(kUsers) + "keep_going = true\n" + kShops;
  expect_failure(1, job(content), {"users_2020-01-03.csv"});
  EXPECT_EQ(tables(), "");
  write("job/in/shops_2020-01-02.csv", "id,size\n,30\n");
  expect_failure(1, job(content), {"users_2020-01-03.csv", "shops_2020-01-02.csv"});
}

TEST_F(Job, ADryRunCountsEachFileAfterTheEarlierOnesAndLeavesNothing) {
  EXPECT_EQ(json_lines(both("--dry-run --json"), "j ->> 'table', j ->> 'updated', j ->> 'load_id', j ->> 'dry_run'"),
            "users|~|~|true\nusers|0|~|true\nusers|1|~|true\nshops|~|~|true\nshops|0|~|true\n");
  EXPECT_EQ(tables(), "");
  ok(job(std::string(kUsers) + "dry_run = true\n" + kShops));
  EXPECT_EQ(tables(), "shops\n");
}

TEST_F(Job, TakesTheOptionsOfInitAndLoadInTomlsTypes) {
  write("f.csv", "a note\nk;\"a,b\";Price;seen\n1;x;-;3\n");
  write("j.toml",
        "\xEF\xBB\xBF[[table]]\r\nname = 't'\r\nkey = ['k', 'a,b']\r\nfiles = ['f.csv']\r\ndate = 2020-03-01\r\nskip = "
        "1\r\n"
        "null = ['-', '']\r\nmax-deleted = 0.5\r\nend_column = 'until'\r\njournal = false\r\nsnapshot = false\r\n"
        "ignore = 'seen'\r\nrename = { Price = 'cost' }\r\ntypes = true\r\n");
  ok("zipper run j.toml");
  EXPECT_EQ(sql("SELECT k, \"a,b\", cost, start_date, until FROM t"), "1|x|~|2020-03-01|9999-12-31\n");
  EXPECT_EQ(sql("SELECT ignore, max_deleted, journal FROM zipper_tables"), "seen|0.5|f\n");
  EXPECT_EQ(ok("zipper run j.toml | grep -c ': changed' || true"), "0\n");
}

TEST_F(Job, AMistakeInTheFileIsNamedBeforeAnythingLoads) {
  const std::string users = kUsers;
  expect_failure(2, job(users + kShops + "snapshots = true\n"),
                 {"j.toml: [[table]] of line 6", "\"snapshots\" is no option"});
  expect_failure(2, job(users + "host = 'other'\n"), {"\"host\" is no option"});
  expect_failure(2, job(users + "partial = 'false'\n"), {"partial takes true or false"});
  expect_failure(2, job(users + "encoding = true\n"), {"encoding takes a value"});
  expect_failure(2, job(users + "duplicates = 'any'\n"), {"--duplicates"});
  expect_failure(2, job(users + "missing_at = 2020-01-01\n"), {"--date-column"});
  expect_failure(2, job(users + "null = [['x']]\n"), {"\"null\" takes a text"});
  expect_failure(2, job(users + "snapshot = true\n"), {"j.toml: line 6"});
  expect_failure(2, job("snapshot = true\n" + users), {"line 1: \"snapshot\" stands outside"});
  expect_failure(2, job("[table]\nname = 'users'\n"), {"write [[table]]"});
  expect_failure(2, job("name = 'users'\n"), {"stands outside a [[table]]"});
  expect_failure(2, job("[[table]]\nname = 'users'\n"), {"needs files"});
  expect_failure(2, job("[[table]]\nfiles = 'in'\n"), {"needs a name"});
  expect_failure(2, job(""), {"no [[table]]"});
  expect_failure(1, "zipper run absent.toml", {"absent.toml: No such file"});
  expect_failure(1, "zipper run job", {"job: Is a directory"});
  EXPECT_EQ(tables(), "");
}

TEST_F(Job, ATableNeedsAFileAndAPlainNameMustBeThere) {
  const std::string table = "[[table]]\nname = 'users'\nkey = 'id'\nfiles = ";
  expect_failure(1, job(table + "['in/*.xlsx']"), {"users: no file matches \"in/*.xlsx\""});
  expect_failure(1, job(table + "['in/users_*', 'in/more.csv']"), {"there is no file \"in/more.csv\""});
  ok(job(table + "['in/*.xlsx', 'in/users_*.{csv,json}', './in/users_2020-01-02.csv']\nsnapshot = true"));
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_loads('users')"), "2\n");
  ok("mv job 'job [1]'; zipper run 'job [1]/j.toml'");
}

TEST_F(Job, TheDateIsForTheFilesThatHaveNone) {
  write("job/in/prices.csv", "id,price\n1,5\n");
  ok(job(std::string(kUsers) + "[[table]]\nname = 'prices'\nkey = 'id'\nfiles = 'in/prices.csv'", "--date 2020-05-01"));
  EXPECT_EQ(sql("SELECT max(start_date) FROM users UNION ALL SELECT start_date FROM prices"),
            "2020-01-02\n2020-05-01\n");
  expect_failure(2, both("--date soon"), {"is not a date"});
}

TEST_F(Job, ATableThatExistsGetsTheJobsSettingsButNoOtherKey) {
  ok(job(kUsers));
  EXPECT_EQ(
      ok(job(std::string(kUsers) + "ignore = ['City']\nhorizon = '48 hours'\ngrain = 'date'", "| grep ': changed'")),
      "users: changed horizon, ignore\n");
  EXPECT_EQ(ok("zipper run job/j.toml | grep -c ': changed' || true"), "0\n");
  expect_failure(1, job("[[table]]\nname = 'users'\nkey = 'city'\nfiles = 'in/users_*'"), {"users: ", "key"});
  expect_failure(1, job(std::string(kUsers) + "grain = 'timestamptz'"), {"users: "});
}

TEST_F(Job, TwoRunsAtOnceLoadEachFileOnce) {
  write("job/reversed.toml", std::string(kShops) + kUsers);
  sql("ALTER DATABASE :DBNAME SET default_transaction_isolation = serializable");
  ok(both("& first=$!; zipper run job/reversed.toml & second=$!; zipper run job/j.toml; wait $first; wait $second"));
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_loads('users')"), "2\n");
}

TEST_F(Job, AForeignKeyBetweenItsTablesIsCheckedAtTheEndIfItMayBe) {
  sql("CREATE TABLE shops (version int GENERATED ALWAYS AS IDENTITY UNIQUE, id text, size text);"
      "CREATE TABLE sales (id text, shop int REFERENCES shops (version));"
      "SELECT zipper_track('shops', 'id'), zipper_track('sales', 'id')");
  write("job/in/sales_2020-01-01.csv", "id,shop\n1,1\n");
  const std::string content = std::string("[[table]]\nname = 'sales'\nfiles = 'in/sales_*'\n") + kShops;
  expect_failure(1, job(content), {"foreign key", "Put the one that is referred to first"});
  sql("ALTER TABLE sales ALTER CONSTRAINT sales_shop_fkey DEFERRABLE");
  ok(job(content));
  write("job/in/sales_2020-01-02.csv", "id,shop\n1,99\n");
  expect_failure(1, job(content, "--dry-run"), {"foreign key"});
}

}  // namespace
}  // namespace zipper::test
