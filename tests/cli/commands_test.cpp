// The commands that stand for a function of their name, and --json.

#include "cli_test.h"

namespace zipper::test {
namespace {

class TwoDays : public CliTest {
 protected:
  void fill(const std::string& track_arguments = "") {
    track("k int, v text", track_arguments);
    write("2020-01-01.csv", "k,v\n1,a\n2,x\n");
    write("2020-01-02.csv", "k,v\n1,b\n3,\"\"\"\n\"\n");
    ok("zipper load t . --snapshot");
  }
};

TEST_F(TwoDays, DiffChangesAndLoadsListTheFunctionsRows) {
  fill();
  EXPECT_EQ(
      ok("zipper diff t 2020-01-01 2020-01-02 | cut -d, -f1-3"),
      "change,key,columns\nupdate,\"{\"\"k\"\": 1}\",{v}\ndelete,\"{\"\"k\"\": 2}\",\ninsert,\"{\"\"k\"\": 3}\",\n");
  EXPECT_EQ(json_lines("zipper changes t 2019-12-31 2020-01-01 --json",
                       "left(j ->> 'at', 10), j ->> 'change', j #> '{new,v}'"),
            "2020-01-01|insert|\"a\"\n2020-01-01|insert|\"x\"\n");
  EXPECT_EQ(ok("zipper loads t | tr -s ' ' | cut -d' ' -f2-9"),
            "action date source rows inserted updated deleted unchanged\n"
            "merge 2020-01-01 2020-01-01.csv 2 2 0 0 0\nmerge 2020-01-02 2020-01-02.csv 2 1 1 1 0\n");
}

TEST_F(TwoDays, RetractAsksOnlyAtATerminal) {
  fill();
  EXPECT_EQ(ok("zipper retract t 2020-01-02 --dry-run"), "would retract 2020-01-02 from t: 3 keys changed\n");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "nothing was retracted",
                      run("echo n | script -qec 'zipper retract t 2020-01-02' /dev/null").out);
  EXPECT_EQ(ok("zipper retract t 2020-01-02"), "retracted 2020-01-02 from t: 3 keys changed\n");
  EXPECT_EQ(ok("zipper asof t today"), "k,v\n1,a\n2,x\n");
}

TEST_F(TwoDays, RetractingADayWithoutALoadNamesTheNearest) {
  fill();
  expect_failure(0, "zipper retract t 2020-01-05", {"NOTICE", "2020-01-02"});
}

TEST_F(TwoDays, UndoTakesALoadOfTheJournal) {
  ok("echo k | zipper init u - --key k; zipper journal u");
  expect_failure(1, "echo k | zipper init w - --key k --no-journal; zipper journal w", {"has no journal"});
  fill(", journal => true");
  const std::string before = versions();
  const std::string id =
      json_lines("printf 'k,v\\n1,bad\\n' | zipper load t - --date 2020-01-02 --json", "j -> 'load_id'");
  const std::string load = id.substr(0, id.size() - 1);
  EXPECT_EQ(ok("zipper undo t --dry-run " + load), "would undo load " + load + " of t: 1 key changed\n");
  EXPECT_NE(versions(), before);
  const std::string undo = json_lines("zipper undo t --json " + load, "j -> 'undo_id'");
  EXPECT_EQ(versions(), before);
  EXPECT_EQ(ok("zipper journal t | awk '$1 == " + load + " { print $6 }'"), undo);
  EXPECT_EQ(json_lines("zipper journal t --json | tail -n 1", "j ->> 'action'"), "undo\n");
}

TEST_F(TwoDays, RestoreTakesOneKeyOrAll) {
  fill();
  EXPECT_EQ(ok("zipper restore t 2020-01-01 --dry-run"),
            "would restore t to 2020-01-01: 1 inserted, 1 updated, 1 deleted\n");
  EXPECT_EQ(ok("zipper restore t 2020-01-01 2"),
            "restored {\"k\":\"2\"} of t to 2020-01-01: 1 inserted, 0 updated, 0 deleted\n");
  ok("zipper restore t 2020-01-01 --key '{\"k\": 3}'");
  EXPECT_EQ(sql("SELECT k, v FROM t WHERE end_date = '9999-12-31' ORDER BY k"), "1|b\n2|x\n");
  sql("CREATE TABLE app (id int PRIMARY KEY); SELECT zipper_follow('app'); INSERT INTO app VALUES (1), (2)");
  ok("at=$(psql -XAtc 'SELECT now()'); psql -Xqc 'DELETE FROM app'; zipper restore app \"$at\" 1");
  EXPECT_EQ(sql("TABLE app"), "1\n");
}

TEST_F(TwoDays, EveryResultIsJsonOnRequest) {
  fill();
  EXPECT_EQ(json_lines("zipper init u 2020-01-01.csv --key k --json", "j"),
            R"({"key": ["k"], "table": "u", "types": ["text", "text"], "columns": ["k", "v"]})"
            "\n");
  EXPECT_EQ(json_lines("zipper export t | zipper --json import u -", "j -> 'versions', j -> 'current'"), "4|2\n");
  EXPECT_EQ(json_lines(R"(printf 'k,v\n4,d' > $'"\xe9'; zipper load t \"* --date 2020-01-03 --dry-run --json 2>&1)",
                       "j ->> 'file', j -> 'date', j -> 'load_id', j -> 'inserted', j -> 'dry_run', "
                       "jsonb_array_length(j -> 'notes')"),
            "\"?|\"2020-01-03\"|null|1|true|1\n");
  EXPECT_EQ(ok("zipper asof t today --json"), "{\"k\":1,\"v\":\"b\"}\n{\"k\":3,\"v\":\"\\\"\\n\"}\n");
  EXPECT_EQ(json_lines("zipper export t --json", "count(*), min(j ->> 'end_date')"), "4|2020-01-01\n");
  EXPECT_EQ(json_lines("zipper history t 1 --json; zipper history t 2 --json",
                       "j ->> 'change', j -> 'columns', j #> '{values,v}'"),
            "insert|[]|\"a\"\nupdate|[\"v\"]|\"b\"\ninsert|[]|\"x\"\ndelete|~|~\n");
  EXPECT_EQ(json_lines("zipper status --json", "j ->> 'table', j -> 'versions'"), "t|4\nu|4\n");
  EXPECT_EQ(json_lines("zipper loads t --json", "sum((j -> 'inserted')::int)"), "3\n");
  EXPECT_EQ(json_lines("echo y | zipper rollback u 2020-01-01 --json", "j -> 'removed', j -> 'dry_run'"), "2|false\n");
  EXPECT_EQ(json_lines("zipper retract t 2020-01-02 --dry-run --json", "j -> 'keys_changed'"), "3\n");
  EXPECT_EQ(json_lines("zipper --version --json", "j #> '{formats,0}'"), "\"csv\"\n");
  sql("ALTER TABLE t DISABLE TRIGGER ALL; UPDATE t SET end_date = '2020-01-03' WHERE v = 'a'; ALTER TABLE t ENABLE "
      "TRIGGER ALL");
  EXPECT_EQ(json_lines("zipper check t --json", "j ->> 'problem', j -> 'key'"), "overlap|{\"k\": 1}\n");
}

TEST_F(TwoDays, EveryErrorIsJsonWithItsSqlstate) {
  fill();
  write("ragged.csv", "k,v\n1,a,b\n");
  write("twice.csv", "k,v\n1,a\n1,b\n");
  write("other.csv", "k,w\n1,a\n");
  EXPECT_EQ(
      json_lines(
          "for each in 'load t' 'export none' 'load t none' 'load t ragged.csv' 'load t other.csv' 'status -d nowhere'"
          " 'rollback t 2019-01-01 -y'; do zipper $each --json 2>&1; echo \"{\\\"sqlstate\\\": $?}\"; done",
          "string_agg(j ->> 'sqlstate', ' ')"),
      "22023 2 42P01 1 58P01 1 22P04 1 42703 1 08001 1 23000 1\n");
  EXPECT_EQ(json_lines("zipper load t twice.csv --json",
                       "left(j ->> 'error', 10), j ->> 'sqlstate', j ? 'detail' AND j ->> 'error' !~ 'DETAIL', left(j "
                       "->> 'hint', 10)"),
            "twice.csv:|21000|t|Remove one\n");
}

}  // namespace
}  // namespace zipper::test
