// Files as people save them: each gives the rows of the clean one, or a refusal that names the cause.

#include "cli_test.h"

namespace zipper::test {
namespace {

using namespace std::string_literals;

struct Saved {
  const char* name;
  std::string content;
  const char* flags = "";
};

class SavedFile : public CliTest, public testing::WithParamInterface<Saved> {};

TEST_P(SavedFile, GivesTheRowsOfTheCleanOne) {
  track("k int, année text, note text");
  load(GetParam().content, GetParam().flags);
  EXPECT_EQ(versions("k, année, note"), "1|é, b|~\n2|c|d\n");
}

INSTANTIATE_TEST_SUITE_P(
    Files, SavedFile,
    testing::Values(Saved{"Clean", "k,année,note\n1,\"é, b\",\n2,c,d\n"},
                    Saved{"ByteOrderMark", "\ufeff\"k\",année,note\n1,\"é, b\",\n2,c,d\n"},
                    Saved{"Crlf", "k,année,note\r\n1,\"é, b\",\r\n2,c,d\r\n"},
                    Saved{"MixedLineEnds", "k,année,note\r1,\"é, b\",\n2,c,d\r\n"},
                    Saved{"NoLastLineEnd", "k,année,note\n1,\"é, b\",\n2,c,d"},
                    Saved{"EmptyRows", "\nk,année,note\n\n1,\"é, b\",\n  \n,,\n2,c,d\n,,\n\n"},
                    Saved{"Title", "\"Q1\" report, final\n,,\n# k\nk,année,note\n1,\"é, b\",\n2,c,d\n"},
                    Saved{"TitleThatIsTheKey", "k\nk,année,note\n1,\"é, b\",\n2,c,d\n"},
                    Saved{"TitleLikeARow", "made,by,us\nk,année,note\n1,\"é, b\",\n2,c,d\n", "--skip 1"},
                    Saved{"Semicolons", "sep=;\nk;année;note\n1;é, b;\n2;c;d\n"},
                    Saved{"Tabs", "k\tannée\tnote\n1\té, b\t\n2\tc\td\n"},
                    Saved{"Bars", "k|année|note\n1|é, b|\n2|c|d\n"},
                    Saved{"OtherDelimiter", "k:année:note\n1:é, b:\n2:c:d\n", "--delimiter :"},
                    Saved{"HeaderOrderCaseAndSpaces", " Note ,ANNÉE\u00a0,\" K\"\n,\"é, b\",1\nd,c,2\n"},
                    Saved{"AllQuoted", "\"k\",\"année\",\"note\"\n\"1\",\"é, b\",\"\"\n\"2\",\"c\",\"d\"\n"},
                    Saved{"SpacesAroundFields", "k, année, note\n1, \"é, b\" , \n2,  c , d\n"},
                    Saved{"TrailingDelimiters", "k,année,note,,\n1,\"é, b\",,,\n2,c,d\n"},
                    Saved{"TrailingDelimiterOnRowsOnly", "k,année,note\n1,\"é, b\",,\n2,c,d,\n"},
                    Saved{"UnnamedIndexColumn", ",k,année,note\n0,1,\"é, b\",\n1,2,c,d\n", "--extra-columns skip"},
                    Saved{"SpelledNull", "k,année,note\n1,\"é, b\",NA\n2,c,d\n", "--null NULL --null NA"},
                    Saved{"Windows1252", "k,ann\xe9"s + "e,note\n1,\"\xe9, b\",\n2,c,d\n", "--encoding windows-1252"},
                    Saved{"HeldBackLastLetter", "k,ann\xe9"s + "e,note\n1,\"\xe9, b\",\n2,c,d",
                          "--encoding windows-1258"},
                    Saved{"HeaderlessCommas", "1,\"é, b\",\n2,c,d\n", "--no-header"},
                    Saved{"HeaderlessTabs", "1\té, b\t\\N\n2\tc\td\n", "--no-header"},
                    Saved{"HeaderlessInAnotherOrder", ";1;é, b\nd;2;c\n", "--columns 'NOTE, k, année'"},
                    Saved{"HiveText", "1\001é, b\001\\N\n2\001c\001d\n", "--no-header"}),
    [](const testing::TestParamInfo<Saved>& info) { return info.param.name; });

class Files : public CliTest {
 protected:
  void SetUp() override {
    CliTest::SetUp();
    if (!HasFailure()) track("k text, v text, w text");
  }
};

TEST_F(Files, TextStaysAsItIs) {
  load("k,v,w\n001,\" a\r\n\"\"b\"\" \",12\" disk\n\\.,\\N,C:\\new\n=1,NULL,'); DROP TABLE t; --\n");
  EXPECT_EQ(versions("k, v, w"), "001| a\r\n\"b\" |12\" disk\n=1|NULL|'); DROP TABLE t; --\n\\.|\\N|C:\\new\n");
}

TEST_F(Files, SpacesCanBeKept) {
  load("k, v, w\n1, a,b \n", "--keep-spaces");
  EXPECT_EQ(versions("k, v, w"), "1| a|b \n");
}

TEST_F(Files, AnotherEncodingIsRefusedWithItsLineAndTheFlag) {
  expect_refused("k,v,w\n1,a,b\n2,caf\xe9,b\n3,a,b\n", "", {"line 3", "UTF-8", "--encoding"});
  expect_refused("k\0,\0v\0"s, "", {"line 1", "NUL", "--encoding UTF-16"});
  ok("printf 'k\\tv\\tw\\r\\n1\\t上海\\tb\\r\\n' | iconv -f UTF-8 -t UTF-16 > wide.txt");
  expect_failure(1, "zipper load t wide.txt", {"wide.txt: line 1", "--encoding"});
  ok("zipper load t wide.txt --encoding UTF-16");
  EXPECT_EQ(versions("k, v, w"), "1|上海|b\n");
}

TEST_F(Files, CharactersAndLineEndsMayStraddleAnyBuffer) {
  ok("{ printf 'k,v,w\\r\\n'; seq -f '%g,上海,é' 70000 | sed 's/$/\\r/'; } > big.csv; zipper load t big.csv");
  EXPECT_EQ(sql("SELECT count(*), v, w FROM t GROUP BY v, w"), "70000|上海|é\n");
  expect_failure(1, "echo ragged >> big.csv; zipper load t big.csv", {"line 70002:"});
}

TEST_F(Files, ARaggedRowIsRefusedByItsLine) {
  expect_refused("Title\nk,v,w\n1,\"a\nb\",c\n\n2,a,b,c\n", "", {"line 6", "4 fields", "header has 3"});
  expect_refused("k,v,w\r\n1,a,b\r\n2,a\r\n", "", {"line 3", "2 fields"});
  expect_refused("k,v,w\n1,a,b\n2,Smith, John,\n", "", {"line 3", "4 fields"});
  expect_refused("1\ta\n", "--no-header", {"line 1", "2 fields", "k, v, w", "--columns"});
}

TEST_F(Files, ACutOffFileIsRefusedOrFlagged) {
  expect_refused("k,v,w\n1,a,b\n2,a", "", {"line 3", "cut off"});
  expect_refused("k,v,w\n1,a,b\n2,a,\"b", "", {"line 3", "quote is not closed"});
  expect_refused("k,v,w\n1,a,b\n2,a,\xe4\xb8", "", {"line 3", "cut off"});
  write("f.csv", "k,v,w\n1,a,Shang");
  expect_failure(0, "zipper load t f.csv", {"no line end"});
}

TEST_F(Files, AnUnclosedQuoteIsRefusedByTheLineThatOpensIt) {
  expect_refused("k,v,w\n1,\"a,b\n2,a,b\n3,\"c\",d\n", "", {"line 2", "not closed", "line 4"});
  expect_refused("k,v,w\n1,\"a\"b,c\n", "", {"line 2", "closing quote"});
  expect_failure(1, R"sh({ printf 'k,v,w\n1,a,b\n2,"a,b\n'; yes "3,a,$(printf %0999d 0)"; } | zipper load t -)sh",
                 {"standard input: line 3", "64 MiB", "quote"});
  EXPECT_EQ(versions(), "");
}

TEST_F(Files, AnUnclosedQuoteInTheHeaderIsNamed) {
  expect_refused("k,\"v,w\n1,a,b\n", "", {"Line 1 has a quote that is not closed"});
}

TEST_F(Files, RowsBetweenTwoStrayQuotesAreFlaggedEvenIfForced) {
  write("f.csv", "k,v,w\n1,\"a,b\n2,a,b\n3,12\",b\n");
  expect_failure(0, "zipper load t f.csv --force", {"lines 2 to 4 look like rows"});
  write("f.csv", "k,v,w\n1,\"Main St,\nSpringfield\",b\n");
  EXPECT_EQ(run("zipper load t f.csv").err.find("look like rows"), std::string::npos);
}

TEST_F(Files, AFileMayBeLargerThanTheToolsMemory) {
  EXPECT_EQ(ok("{ echo k,v,w; seq -f \"%g,a,$(printf %01000d 0)\" 40000; } > big.csv\n"
               "ulimit -d 20000; zipper load t big.csv --date 2020-01-01; zipper export t | wc -l"),
            "big.csv: 2020-01-01: 40000 rows, 40000 inserted, 0 updated, 0 deleted, 0 unchanged\n40001\n");
}

TEST_F(Files, ASkippedColumnMayHaveAnyName) {
  load("k,xmin,v,w\n1,0,a,b\n", "--extra-columns skip");
  EXPECT_EQ(versions("k, v, w"), "1|a|b\n");
}

TEST_F(Files, ARowMayBeLongUpToTheLimit) {
  ok("{ printf 'k,v,w\\n1,a,'; head -c 5000000 /dev/zero | tr '\\0' x; echo; } | zipper load t -");
  EXPECT_EQ(versions("length(w)"), "5000000\n");
  expect_failure(1, "{ echo k,v,w; tr '\\0' x < /dev/zero; } | zipper load t -", {"line 2", "64 MiB"});
  expect_refused("k,v,w\n1" + std::string(20000, ',') + "\n", "", {"line 2", "16384 fields"});
}

TEST_F(Files, ABadHeaderIsRefusedByItsColumn) {
  expect_refused("", "", {"no header"});
  expect_refused("id,v,w\n1,a,b\n", "", {"line 1", "key column \"k\"", "--no-header"});
  expect_refused("k,v,v\n1,a,b\n", "", {"\"v\" is named twice"});
  expect_refused("k,v,x\n1,a,b\n", "", {"\"x\"", "--extra-columns"});
  expect_refused("k,v\n1,a\n", "", {"\"w\"", "--partial"});
  expect_refused("k,,v,w\n1,x,a,b\n", "", {"line 2", "field 2", "no name"});
}

TEST_F(Files, ARenamedColumnIsRefusedByBothNames) {
  expect_refused("k,x,w\n1,a,b\n", "", {R"(Extra in the file: "x". Missing from the file: "v".)", "renamed"});
  expect_refused("k,v,w,end_date\n1,a,b,\n", "--extra-columns add", {"\"end_date\""});
  load("k,x,w\n1,a,b\n", "--columns k,v,w --skip 1");
  EXPECT_EQ(versions("k, v, w"), "1|a|b\n");
}

TEST_F(Files, WordsOfAHeaderMayBeJoinedInAnyWay) {
  sql("ALTER TABLE t RENAME v TO date_added; ALTER TABLE t RENAME w TO \"Sub-Industry\"");
  load("k,Date Added,sub_industry\n1,a,b\n");
  EXPECT_EQ(versions("date_added, \"Sub-Industry\""), "a|b\n");
  expect_refused("k,Date Added,date-added,sub_industry\n1,a,b,c\n", "", {"named twice"});
}

TEST_F(Files, OnlyTheLastRowIsTakenForOneOfTotals) {
  write("f.csv", "k,v,w\n1,a,2\nTotal,,2\n\n");
  expect_failure(0, "zipper load t f.csv --force", {"looks like a row of totals"});
  write("f.csv", "k,v,w\nTotal,,2\n1,a,2\n");
  EXPECT_EQ(run("zipper load t f.csv").err, "");
}

TEST_F(Files, AHeaderIsNeverLoadedAsARowNorARowSkippedAsATitle) {
  expect_refused("k,v,w\n1,a,b\n\ufeffK,v,w\n2,a,b\n", "", {"line 3", "header is repeated"});
  expect_refused("k,v,w\n1,a,b\n", "--no-header", {"line 1", "header"});
  expect_refused("1,a,b\nk,v,w\nz,a,b\n", "", {"line 1", "--skip 1"});
}

TEST_F(Files, ABadKeyIsRefusedByItsLineOrValue) {
  expect_refused("k,v,w\n1,a,b\n,a,b\n", "", {"line 3", "\"k\" is empty"});
  expect_refused("k,v,w\n77,a,b\n77,a,c\n", "", {"77", "--sequence-column"});
}

TEST_F(Files, ADelimiterInDoubtIsRefused) {
  expect_refused("1,a;b,c;d\n", "--no-header", {"--delimiter"});
  expect_refused("1;1,5;2,5;\n", "--no-header", {"--delimiter"});
}

TEST_F(Files, HiveTextHasEscapesButNoQuotes) {
  load("1\001\"a\" \001\n2\001a\\\001\\\001b\\\\\001\\\\N\\n\n", "--no-header");
  EXPECT_EQ(versions("k, v, w"), "1|\"a\" |\n2|a\001\001b\\|\\N\n\n");
  expect_refused("3\001C:\\temp\001b\n", "--no-header", {"line 1", "--no-escapes"});
  load("3\tC:\\temp\t\"\n", "--hive --no-escapes");
  EXPECT_EQ(sql("SELECT v, w FROM t WHERE k = '3'"), "C:\\temp|\"\n");
}

}  // namespace
}  // namespace zipper::test
