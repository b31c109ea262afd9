// Watching a table, and the commands feed, prune, erase, compact and repair.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Upkeep : public CliTest {
 protected:
  // Loads the same row for each of these days, which an SQL query gives.
  void load_days(const std::string& days) {
    sql("CREATE TEMP TABLE s AS SELECT 1 AS k; SELECT zipper_merge('t', 's', day) FROM (" + days + ") d (day)");
  }

  void three_days() {
    track("k int, v text, w text");
    load("k,v,w\n1,a,a\n2,a,a\n");
    ok("printf 'k,v,w\\n1,a,b\\n' | zipper load t - --date 2020-01-02; printf 'k,v,w\\n1,c,b\\n' | zipper load t - "
       "--date 2020-01-03");
  }
};

TEST_F(Upkeep, TheAgeIsThatOfTheLastDateLoadedWhetherItChangedAnythingOrNot) {
  expect_failure(1, "zipper status --max-age '1 day'", {"no tracked table"});
  track("k int");
  expect_failure(1, "zipper status --max-age '1 day'", {"zipper: t: it has no data"});
  load_days("VALUES (current_date - 9), (current_date - 2)");
  ok("zipper status t --max-age '2 days'");
  expect_failure(1, "zipper status t --max-age '1 day'", {"older than 1 day"});
  EXPECT_EQ(json_lines("zipper status --max-age 1d --json", "jsonb_array_length(j -> 'alerts'), j -> 'versions'"),
            "1|1\n");
  ok("zipper rollback t $(psql -XAtc 'SELECT current_date - 5') --yes");
  expect_failure(1, "zipper status t --max-age '8 days'", {"older than 8 days"});
  for (const std::string age : {"2", "soon", "'-1 day'"})
    expect_failure(2, "zipper status --max-age=" + age, {"interval"});
}

TEST_F(Upkeep, ARollbackIntoALoadOfSeveralDatesAgesItUntilThatIsUndone) {
  track("k int");
  sql("CREATE TABLE s AS VALUES (1, current_date - 9), (1, current_date); ALTER TABLE s RENAME column1 TO k;"
      "SELECT zipper_merge('t', 's', date_column => 'column2'); SELECT zipper_rollback('t', current_date - 5)");
  expect_failure(1, "zipper status t --max-age '1 day'", {"older than 1 day"});
  sql("SELECT zipper_undo('t', max(load_id)) FROM zipper_loads('t')");
  ok("zipper status t --max-age '1 day'");
}

TEST_F(Upkeep, ATableOfTimestampsAgesByTheHour) {
  track("k int", ", grain => 'timestamp', time_zone => 'Asia/Tokyo'");
  load_days("SELECT now() AT TIME ZONE 'Asia/Tokyo' - interval '3 hours'");
  ok("zipper status t --max-age '4 hours'");
  expect_failure(1, "zipper status t --max-age '2 hours'", {"older than 02:00:00"});
}

TEST_F(Upkeep, APeriodIsMissingIfNoneOfItsDaysWasLoaded) {
  track("k int");
  expect_failure(1, "zipper status --every day", {"no load"});
  load_days("VALUES (date '2020-01-30'), ('2020-01-31'), ('2020-02-03')");
  ok("for each in weekday week month; do zipper status --every $each; done");
  expect_failure(1, "zipper status --every day", {"t: 2 days without a load: 2020-02-01, 2020-02-02"});
  load_days("VALUES (date '2020-02-17')");
  ok("zipper status --every month");
  expect_failure(1, "zipper status --every weekday", {"9 weekdays without a load, the latest: 2020-02-10"});
  expect_failure(1, "zipper status --every week", {"1 week without a load, from 2020-02-10"});
  load_days("VALUES (date '2020-04-01')");
  expect_failure(1, "zipper status --every month", {"1 month without a load, from 2020-03-01"});
}

TEST_F(Upkeep, TheFeedGoesOnAfterASeq) {
  three_days();
  EXPECT_EQ(ok("zipper feed t | sed -n 1p"), "seq,load_id,change,key,old,new\n");
  EXPECT_EQ(json_lines("zipper feed t --json --after $(zipper feed t | cut -d, -f1 | uniq | sed -n 3p)",
                       "j ->> 'change', j #>> '{new,v}'"),
            "update|a\ninsert|c\n");
}

TEST_F(Upkeep, PruneAndEraseAskFirstEvenInAScript) {
  three_days();
  expect_failure(1, "zipper prune t 2020-01-02", {"nothing was pruned"});
  expect_failure(1, "zipper erase t 1", {"nothing was erased"});
  expect_failure(2, "zipper erase t --yes", {"KEY is required"});
  EXPECT_EQ(ok("zipper erase t 1 --dry-run"), "would erase {\"k\":\"1\"} from t: 3 versions removed\n");
  EXPECT_EQ(ok("zipper prune t 2020-01-02 --yes"), "pruned t before 2020-01-02: 1 version removed\n");
  EXPECT_EQ(json_lines("zipper erase t --key '{\"k\": 1}' --tell-feed --yes --json", "j -> 'removed'"), "2\n");
  EXPECT_EQ(versions("k"), "2\n");
}

TEST_F(Upkeep, EraseTakesAFollowedTablesHistory) {
  sql("CREATE TABLE live (k int PRIMARY KEY); SELECT zipper_follow('live', 't'); INSERT INTO live VALUES (1); DELETE "
      "FROM live");
  EXPECT_EQ(ok("zipper erase t 1 --yes"), "erased {\"k\":\"1\"} from t: 1 version removed\n");
}

TEST_F(Upkeep, CompactAndRepairMendATable) {
  three_days();
  sql("ALTER TABLE t DROP w");
  EXPECT_EQ(ok("zipper compact t"), "compacted t: 1 version removed\n");
  sql("SET session_replication_role = replica; UPDATE t SET end_date = '2020-01-09' WHERE end_date = '2020-01-02'");
  EXPECT_EQ(ok("zipper repair t --dry-run | tail -n 1"), "t: 1 problem to mend (dry run)\n");
  EXPECT_EQ(json_lines("zipper repair t --json", "j ->> 'problem'"), "overlap\n");
  EXPECT_EQ(ok("zipper check t"), "t: no problems\n");
}

TEST_F(Upkeep, JsonHasEverySqlstateOfTheServerAlsoFromTheCommit) {
  track("k int, code text");
  sql("CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN"
      " IF NEW.code = 'end' THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9); END IF;"
      " RAISE 'raised' USING ERRCODE = NEW.code; END$$");
  const auto states = [&](const std::string& codes) {
    return json_lines("for code in " + codes + "; do printf 'k,code\\n1,%s\\n' $code | zipper load t - --json; done",
                      "string_agg(j ->> 'sqlstate', ' ')");
  };
  const std::string codes = "40001 40P01 08001 08006 53300 42501 P0002";
  sql("CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION fail()");
  EXPECT_EQ(states(codes + " end"), codes + " 08006\n");
  sql("DROP TRIGGER fail ON t; CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW "
      "EXECUTE FUNCTION fail()");
  EXPECT_EQ(states(codes + " end"), codes + " 08007\n");
}

}  // namespace
}  // namespace zipper::test
