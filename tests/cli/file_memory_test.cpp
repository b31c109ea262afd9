// A table remembers its files, so that a job can name them all each night.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Memory : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    track("k int, v text");
    write("2020-01-01.csv", "k,v\n1,a\n2,a\n");
    write("2020-01-02.csv", "k,v\n1,b\n2,a\n");
    write("2020-01-03.csv", "k,v\n1,c\n2,a\n");
    EXPECT_EQ(night(), "LLL");
  }

  // A letter for each file: L if it was loaded, and s if it was skipped.
  std::string night(const std::string& flags = "", const std::string& files = "2020-*.csv") {
    return ok("zipper load t " + files + " --snapshot " + flags +
              " > out; sed 's/.*skipped.*/s/; s/.*inserted.*/L/' out | tr -d '\\n'");
  }
};

TEST_F(Memory, OnlyNewContentDatesAndOptionsLoad) {
  EXPECT_EQ(night(), "sss");
  EXPECT_EQ(night("--force --max-rejected 1 --dry-run"), "sss");
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_loads('t')"), "3\n");
  ok("cp 2020-01-03.csv 2020-01-04.csv; mkdir moved; cp 2020* moved; touch 2020*");
  EXPECT_EQ(night(), "sssL");
  EXPECT_EQ(night("", "moved"), "ssss");
  EXPECT_EQ(night("--null NA"), "LLLL");
  EXPECT_EQ(night(), "ssss");
  EXPECT_EQ(night("--reload"), "LLLL");
  EXPECT_EQ(json_lines("zipper load t 2020-01-04.csv --snapshot --json", "j ->> 'skipped', j ->> 'loaded_by'"),
            sql("SELECT 'true', max(load_id) FROM zipper_loads('t')"));
}

TEST_F(Memory, AChangeIsSeenWhateverTheSizeAndTimeAndSoIsItsReversal) {
  // Only a file that has been left alone for a moment is known by its times.
  ok("sleep 0.1");
  night("--reload");
  for (const std::string value : {"x", "b"}) {
    ok("touch -r 2020-01-02.csv time; printf 'k,v\\n1," + value +
       "\\n2,a\\n' > 2020-01-02.csv; touch -r time 2020-01-02.csv");
    EXPECT_EQ(night(), "sLs");
    EXPECT_EQ(versions("v"), "a\n" + value + "\nc\na\n");
  }
}

TEST_F(Memory, ADaysLastFileMayHaveTheContentOfItsFirst) {
  write("c_2020-01-04_1.csv", "k,v\n3,on\n");
  write("c_2020-01-04_2.csv", "k,v\n3,off\n");
  write("c_2020-01-04_3.csv", "k,v\n3,on\n");
  ok("zipper load t c_*");
  EXPECT_EQ(sql("SELECT v FROM t WHERE k = 3"), "on\n");
  EXPECT_EQ(ok("zipper load t c_* | grep -c skipped"), "3\n");
}

TEST_F(Memory, SoMayItsLastExtract) {
  for (const auto& [hour, value] : {std::pair{"09", "on"}, {"12", "off"}, {"15", "on"}}) {
    write(std::string("x_2020-01-04T") + hour + "00.csv", std::string("k,v,at\n3,") + value + ",2020-01-01\n");
    ok("zipper load t x_* --date-column at --extracted-at file");
    EXPECT_EQ(sql("SELECT v FROM t WHERE k = 3 AND end_date > '9000-01-01'"), value + std::string("\n"));
  }
}

TEST_F(Memory, ADaysLatestExtractWinsInAnyOrder) {
  write("x_2020-01-04T1700.csv", "k,v,at\n3,late,2020-01-04\n");
  write("x_2020-01-04T0800.csv", "k,v,at\n3,early,2020-01-04\n4,early,2020-01-04\n");
  const std::string current = "SELECT k, v FROM t WHERE k > 2 AND end_date > '9000-01-01' ORDER BY k";
  ok("for file in x_*1700.csv x_*0800.csv; do zipper load t $file --date-column at --extracted-at file; done");
  EXPECT_EQ(sql(current), "3|late\n4|early\n");
  ok("zipper load t x_*1700.csv --date-column at --missing-at file");
  expect_failure(1, "zipper load t x_*0800.csv --date-column at --missing-at file", {"a later extract of every key"});
  EXPECT_EQ(sql(current), "3|late\n");
}

TEST_F(Memory, ForceAloneSaysThatItLeavesRejectedRowsAside) {
  write("2020-01-04.csv", "k,v\n1,c\n2,abc\n");
  night();
  write("2020-01-05.csv", "k,v\n1,c\n2,ab");
  EXPECT_EQ(night("--max-rejected 1"), "ssssL");
  const std::string forced = "zipper load t 2020-*.csv --snapshot --force 2>&1 | grep 'without --reload' | cut -d: -f2";
  EXPECT_EQ(ok(forced), " 2020-01-05.csv\n");
  EXPECT_EQ(sql("SELECT v FROM t WHERE k = 2 AND end_date > '9000-01-01'"), "abc\n");
  EXPECT_EQ(night("--force --reload", "2020-01-05.csv"), "L");
  EXPECT_EQ(sql("SELECT v FROM t WHERE k = 2 AND end_date > '9000-01-01'"), "ab\n");
  EXPECT_EQ(run(forced).out, "");
}

TEST_F(Memory, TheNextNightRevertsNoAmendment) {
  write("fixed/2020-01-01.csv", "k,v\n1,fixed\n2,a\n");
  for (const std::string amendment :
       {"zipper load t fixed --snapshot", "zipper correct t 2 --from 2020-01-02 --set v=z --yes",
        "zipper retract t 2020-01-03 --yes",
        "psql -Xc \"SELECT zipper_undo('t', load_id) FROM zipper_loads('t') WHERE source LIKE '%2020-01-02.csv%'\"",
        "psql -Xc \"SELECT zipper_erase('t', '{\\\"k\\\": 1}')\"",
        "psql -Xc \"SELECT zipper_prune('t', '2020-01-03')\"",
        "psql -Xc \"SELECT zipper_track('t', journal => false)\""}) {
    ok(amendment);
    const std::string amended = versions();
    EXPECT_EQ(night(), "sss") << amendment;
    EXPECT_EQ(versions(), amended);
  }
}

TEST_F(Memory, ADayThatWasRolledBackLoadsAgain) {
  const std::string whole = versions();
  ok("zipper rollback t 2020-01-01 --yes");
  EXPECT_EQ(night("--dry-run"), "sLL");
  sql("SELECT zipper_undo('t', max(load_id)) FROM zipper_loads('t')");
  EXPECT_EQ(night(), "sss");
  sql("SELECT zipper_track('t', journal => false); SELECT zipper_rollback('t', '2020-01-02')");
  EXPECT_EQ(night(), "ssL");
  EXPECT_EQ(versions(), whole);
}

TEST_F(Memory, ItEndsWithTheHistory) {
  ok("! psql -Xc 'TRUNCATE t'");
  EXPECT_EQ(night(), "sss");
  sql("SELECT zipper_untrack('t'); TRUNCATE t; SELECT zipper_track('t', key => 'k')");
  EXPECT_EQ(night(), "LLL");
}

TEST_F(Memory, ItMovesWithADumpAndACopy) {
  ok("pg_dump -t t -t zipper_internal.records > t.sql");
  sql("DROP TABLE t");
  ok("psql -Xq -v ON_ERROR_STOP=1 -f t.sql");
  EXPECT_EQ(night(), "sss");
  sql("ALTER TABLE t RENAME TO old");
  ok("zipper copy t --from $PGDATABASE --from-table old");
  EXPECT_EQ(night(), "sss");
}

TEST_F(Memory, APipeAlwaysLoadsAndAFolderWhenAPartIsAdded) {
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(night("--date 2020-01-03 < 2020-01-03.csv", "-"), "L");
    EXPECT_EQ(night("--date 2020-01-03", "<(cat 2020-01-03.csv)"), "L");
  }
  write("dt=2020-01-04/a.csv", "k,v\n1,d\n");
  EXPECT_EQ(night("", "dt=*"), "L");
  EXPECT_EQ(night("", "dt=*"), "s");
  write("dt=2020-01-04/b.csv", "k,v\n2,d\n");
  EXPECT_EQ(night("", "dt=*"), "L");
}

TEST_F(Memory, KeepGoingLoadsTheRestAndTriesARefusedFileAgain) {
  write("2020-01-04.csv", "k,v\nx,d\n");
  write("2020-01-05.csv", "k,v\n1,e\n2,e\n");
  write("2020-01-06.csv", "k,v\n1,f\n1,g\n");
  write("2020-01-07.csv", "v,k\nh,1\n");
  write("2020-02.csv", "k,v\n1,x\n");
  expect_failure(1, "zipper load t 2020-*.csv gone.csv --snapshot --keep-going",
                 {"2020-01-04.csv: ", "source \"2020-01-06.csv\"", "2020-02.csv: ", "gone.csv: ", "4 of 9 files"});
  EXPECT_EQ(versions("v"), "a\nb\nc\ne\nh\na\ne\n");
  EXPECT_EQ(
      json_lines("! zipper load t 2020-01-0[45].csv --snapshot --keep-going --json", "j ->> 'file', j ->> 'sqlstate'"),
      "2020-01-04.csv|22P02\n2020-01-05.csv|~\n");
  ok("rm 2020-02.csv 2020-01-06.csv; sed -i s/x/1/ 2020-01-04.csv");
  EXPECT_EQ(night("--keep-going"), "sssLss");
}

}  // namespace
}  // namespace zipper::test
