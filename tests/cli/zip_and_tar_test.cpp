// Archives of files, which are read as folders.

#include "cli_test.h"

namespace zipper::test {
namespace {

class Packed : public CliTest, public testing::WithParamInterface<std::string> {
 protected:
  // Moves the files in the folder src to an archive, and returns its name.
  std::string pack(const std::string& stem) {
    std::string name = stem + "." + GetParam();
    const std::string command = GetParam() == "zip" ? "zip -qry ../" + name + " ." : "tar -caf ../" + name + " .";
    ok("(cd src && " + command + "); rm -r src");
    return name;
  }
};

TEST_P(Packed, ItsNameDatesItsPartsTogether) {
  track("k int, v text");
  write("src/export/a.csv", "k,v\n1,a\n");
  write("src/export/b.json", R"([{"k": 2, "v": "b"}])");
  write("src/__MACOSX/export/._a.csv", "junk");
  ok("printf 'k,v\\n3,c\\n' | gzip > src/export/c.csv.gz");
  ok("zipper load t --snapshot " + pack("users_2020-01-02"));
  write("src/users_2020-01-03_a.csv", "k,v\n1,a\n2,b\n");
  write("src/users_2020-01-03_b.csv", "k,v\n3,d\n");
  ok("zipper load t --snapshot " + pack("users_2020-01-03"));
  EXPECT_EQ(versions("k, v, start_date"), "1|a|2020-01-02\n2|b|2020-01-02\n3|c|2020-01-02\n3|d|2020-01-03\n");
}

TEST_P(Packed, ItsFilesAndFoldersHaveTheirOwnDates) {
  write("src/2020-01-02.csv", "k,v\n1,b\n");
  write("src/2020-01-01.csv", "k,v\n1,a\n");
  const std::string files = pack("sent_2020-02-01");
  write("src/2020-01-03/users.csv", "k,v\n1,c\n");
  write("src/2020-01-04/users.csv", "k,v\n1,d\n");
  const std::string folders = pack("folders");
  write("src/year=2020/month=1/day=5/v=e/part-0", "k\n1\n");
  const std::string partitions = pack("lake");
  ok("zipper init t " + files + " --key k; zipper load t --snapshot " + files + " " + folders + " " + partitions);
  EXPECT_EQ(versions("v, start_date"), "a|2020-01-01\nb|2020-01-02\nc|2020-01-03\nd|2020-01-04\ne|2020-01-05\n");
}

TEST_P(Packed, ItMayBeInAFolderOrOnStandardInput) {
  track("k int");
  write("src/2020-01-09.csv", "k\n9\n");
  const std::string undated = pack("backup");
  write("src/users.csv", "k\n1\n");
  ok("mkdir in; mv " + pack("2020-01-01") + " " + undated + " in; zipper load t in");
  EXPECT_EQ(versions(), "1|2020-01-01|9999-12-31\n");
  ok("cat in/" + undated + " | zipper load t -");
  EXPECT_EQ(versions("k, start_date"), "1|2020-01-01\n9|2020-01-09\n");
}

TEST_P(Packed, ItsTimeOfDayCountsForAFileThatHasOnlyTheDay) {
  track("k int, v text", ", grain => 'timestamp'");
  for (const std::string hour : {"17", "08"}) {
    write("src/users_2020-01-01.csv", "k,v\n1," + hour + "\n");
    ok("zipper load t --snapshot " + pack("users_2020-01-01T" + hour + "00"));
  }
  EXPECT_EQ(versions("v, start_date"), "08|2020-01-01 08:00:00\n17|2020-01-01 17:00:00\n");
  write("src/users_01-02-2020.csv", "k,v\n1,c\n");
  const std::string load = "zipper load t " + pack("sent_2020-03-01");
  expect_failure(1, load, {"--date-format"});
  ok(load + " --date-format %d-%m-%Y");
  EXPECT_EQ(sql("SELECT start_date FROM t WHERE v = 'c'"), "2020-02-01 00:00:00\n");
}

TEST_P(Packed, AFileWithoutADateIsNotLeftOutOfOneThatHasADate) {
  track("k int");
  write("src/a_2020-01-01.csv", "k\n1\n");
  write("src/b.csv", "k\n2\n");
  expect_failure(1, "zipper load t --snapshot " + pack("2020-01-01"), {"b.csv has no date"});
}

TEST_P(Packed, AnUnfinishedFolderIsNoSnapshot) {
  track("k int");
  write("src/out/part-0.csv", "k\n1\n");
  write("src/out/_temporary/0/part-1.csv", "k\n2\n");
  expect_failure(1, "zipper load t --snapshot " + pack("2020-01-01"), {"unfinished", "_temporary"});
}

TEST_P(Packed, OneThatIsDamagedDoesNotStopTheOthers) {
  track("k int");
  write("src/a.csv", "k\n1\n");
  const std::string name = pack("2020-01-02");
  expect_failure(1, "head -c 50 " + name + " > 2020-01-01." + GetParam() + "; zipper load t 2020* --keep-going",
                 {"2020-01-01." + GetParam() + ": ", "cut off"});
  EXPECT_EQ(versions("k, start_date"), "1|2020-01-02\n");
}

TEST_P(Packed, ItIsImported) {
  write("src/a.csv", "k,start_date,end_date\n1,2020-01-01,2020-01-04\n");
  write("src/b.csv", "k,start_date,end_date\n2,2020-01-05,\n");
  ok("zipper import t --key k " + pack("history"));
  EXPECT_EQ(versions(), "1|2020-01-01|2020-01-04\n2|2020-01-05|9999-12-31\n");
}

TEST_P(Packed, WhatCannotBeReadWholeIsRefused) {
  track("k int");
  write("src/a.csv", "k\n1\n");
  write("src/b.csv", "k\n2,x\n");
  const std::string name = pack("f");
  expect_failure(1, "zipper load t " + name, {name + ": b.csv: line 2"});
  expect_failure(1, "head -c 100 " + name + " > cut" + name + "; zipper load t cut" + name, {"cut" + name, "cut off"});
  ok("mkdir src; mv " + name + " src");
  expect_failure(1, "zipper load t " + pack("outer"), {"within an archive"});
  ok("mkdir src; printf 'k\\n3\\n' > outside.csv; ln -s $PWD/outside.csv src/a.csv");
  expect_failure(1, "zipper load t " + pack("linked"), {"a.csv", "link"});
  EXPECT_EQ(versions(), "");
}

INSTANTIATE_TEST_SUITE_P(ZipAndTar, Packed, testing::Values("zip", "tar.gz"),
                         [](const testing::TestParamInfo<std::string>& info) { return info.param.substr(0, 3); });

using ZipAndTar = CliTest;

TEST_F(ZipAndTar, ANameIsNeverAPath) {
  track("k int");
  ok(R"(mkdir in; printf 'k\n1\n' > a.csv; tar -cPf in/f.tar --transform 's|^|../|' a.csv; printf 'k\n2\n' > a.csv
        zipper load t in/f.tar --date 2020-01-01)");
  EXPECT_EQ(versions("k"), "1\n");
  EXPECT_EQ(ok("cat a.csv; ls in"), "k\n2\nf.tar\n");
}

TEST_F(ZipAndTar, DamageThatLeavesWholeRowsIsRefused) {
  track("k text");
  ok(R"(printf 'k\nabcd\n' | tee a.csv > b.csv; tar -cf f.tar a.csv b.csv; zip -q0 f.zip a.csv; zip -qP word p.zip a.csv)");
  expect_failure(1, "head -c 1024 f.tar > cut.tar; zipper load t cut.tar", {"cut off"});
  expect_failure(1, "{ gzip < f.tar | head -c -8; printf 12345678; } > f.tgz; zipper load t f.tgz", {"damaged"});
  expect_failure(1, "sed s/abcd/abce/ f.zip > bad.zip; zipper load t bad.zip", {"CRC"});
  expect_failure(1, "tar -rf f.tar a.csv; zipper load t f.tar", {"two files named \"a.csv\""});
  expect_failure(1, "zipper load t p.zip", {"password"});
  EXPECT_EQ(versions(), "");
}

TEST_F(ZipAndTar, OneThatIsPastALimitIsRefusedInLittleMemory) {
  track("k text");
  const std::string capped = "ulimit -d 150000; zipper load t ";
  ok("truncate -s 130M a.csv; zip -q f.zip a.csv; truncate -s 1T a.csv; echo >> a.csv; tar -cSzf f.tgz a.csv; rm "
     "a.csv");
  expect_failure(1, capped + "f.zip", {"1000 times its size"});
  expect_failure(1, capped + "f.tgz", {"1000 times its size"});
  ok("mkdir many; (cd many; touch {0..20000}); zip -qr many.zip many; tar -cf many.tar many");
  expect_failure(1, capped + "many.zip", {"20000 files"});
  expect_failure(1, capped + "many.tar", {"20000 files"});
}

TEST_F(ZipAndTar, ACallMayNameMoreThanItCanHaveOpen) {
  track("k int");
  ok(R"(for day in {10..29}; do printf 'k\n%s\n' $day > a.csv; zip -q 2020-01-$day.zip a.csv; tar -cf 2020-02-$day.tar a.csv; done
        ulimit -n 16; zipper load t 2020*)");
  EXPECT_EQ(sql("SELECT count(*) FROM t"), "20\n");
}

TEST_F(ZipAndTar, HadoopsDeflateIsRead) {
  track("k text");
  // zlib's header for its fastest level, one block that is stored, and the checksum.
  const std::string bytes = R"(printf '\x78\x01\x01\x04\x00\xfb\xffk\na\n\x02\x9a\x00)";
  ok(bytes + R"(\xe1' > 000000_0.deflate; zipper load t 000000_0.deflate --date 2020-01-01)");
  EXPECT_EQ(versions("k"), "a\n");
  expect_failure(1, bytes + R"(\xe2' > f.csv.deflate; zipper load t f.csv.deflate)", {"deflate archive is damaged"});
}

}  // namespace
}  // namespace zipper::test
