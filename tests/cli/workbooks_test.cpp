// Workbooks: those that openpyxl and LibreOffice wrote, and others from their XML.

#include "cli_test.h"

namespace zipper::test {
namespace {

std::string made_by(const std::string& name) { return "'" ZIPPER_SOURCE_DIR "/tests/cli/workbooks/" + name + "'"; }

class Written : public CliTest, public testing::WithParamInterface<std::string> {};

TEST_P(Written, ValuesAreThoseThatAreStored) {
  ok("zipper init t " + made_by(GetParam()) + " --key k");
  ok("zipper load t " + made_by(GetParam()) + " --snapshot --date 2020-01-01 --encoding WINDOWS-1252");
  // LibreOffice shows day 1 of Excel's calendar a day early, and has saved what it showed.
  const std::string old = GetParam().starts_with("libreoffice.") ? "1899-12-31" : "1900-01-01";
  EXPECT_EQ(versions("k, v, w"),
            "date|2024-03-01|~\ndays|45352|~\ndecimal|-1.1|~\ndigits|007|~\nduration|36:05:00|~\nempty|~|~\n"
            "far|9999-12-31|~\nfraction|2024-03-01 08:30:00.25|~\nhidden|same|same\nlarge|100000000000000000000|~\n"
            "merged|both|~\nmidnight|2024-03-01 00:00:00|~\nold|" +
                old +
                "|~\npercent|0.125|~\nsmall|0.00000015|~\n"
                "stamp|2024-03-01 23:59:59|~\ntab|a\tb|~\ntext|a, \"b\"\nc d \\ é  f|~\ntime|08:30:00|~\ntrue|TRUE|~\n"
                "whole|123456789012345|~\nword|NULL|~\n");
}

TEST_P(Written, AFormulaGivesItsStoredValueOrIsRefused) {
  track("k text, v text, w text");
  const std::string load = "zipper load t " + made_by(GetParam()) + " --date 2020-01-01 --sheet formulas";
  if (GetParam().starts_with("openpyxl")) {
    expect_failure(1, load, {"line 2", "cell B2", "formula"});
    sql("DROP TABLE t");
    track("k text");
    ok(load + " --extra-columns skip");
    EXPECT_EQ(versions("k"), "blank\nerror\njoined\nlater\nsum\ntest\n");
    return;
  }
  expect_failure(0, load, {R"(the error "#DIV/0!" (line 6, column "v"))"});
  EXPECT_EQ(versions("k, v"), "blank|~\nerror|#DIV/0!\njoined|ab\nlater|2024-03-02\nsum|3\ntest|TRUE\n");
}

INSTANTIATE_TEST_SUITE_P(Workbooks, Written,
                         testing::Values("openpyxl.xlsx", "openpyxl_1904.xlsx", "libreoffice.xlsx",
                                         "libreoffice_1904.xlsx", "libreoffice.ods", "libreoffice_1904.ods"),
                         [](testing::TestParamInfo<std::string> info) {
                           return info.param.replace(info.param.find('.'), 1, "_");
                         });

class Workbooks : public CliTest {
 protected:
  // Writes f.xlsx. Its sheets are called S1, S2 and so on, and the cells of style 1 are dates.
  void xlsx(std::initializer_list<std::string> sheets, const std::string& strings = "", const std::string& rest = "") {
    ok("rm -rf x f.xlsx");
    std::string list;
    std::string relations = R"(<Relationship Id="t" Type="a/sharedStrings" Target="/xl/t.xml"/>)"
                            R"(<Relationship Id="y" Type="a/styles" Target="y.xml"/>)";
    for (const std::string& rows : sheets) {
      const std::string name = "S" + std::to_string(&rows - sheets.begin() + 1);
      list.append("<sheet name='").append(name).append("' r:id='").append(name).append("'/>");
      relations.append("<Relationship Type='a/worksheet' Id='").append(name).append("' Target='").append(name) += "'/>";
      write("x/xl/" + name, "<x:worksheet><x:sheetData>" + rows + "</x:sheetData></x:worksheet>");
    }
    write("x/_rels/.rels",
          R"(<Relationships><Relationship Type="a/officeDocument" Target="xl/b.xml"/></Relationships>)");
    write("x/xl/_rels/b.xml.rels", "<Relationships>" + relations + "</Relationships>");
    write("x/xl/b.xml", "<workbook><sheets>" + list + "</sheets>" + rest + "</workbook>");
    write("x/xl/t.xml", "<sst>" + strings + "</sst>");
    write("x/xl/y.xml", R"(<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>)");
    ok(kPack);
  }

  void ods(const std::string& rows) {
    write("content.xml", "<document-content><body><spreadsheet><table name='S'>" + rows +
                             "</table></spreadsheet></body></document-content>");
    ok("zip -q f.ods content.xml");
  }

  static std::string row(std::initializer_list<std::string> cells) {
    std::string xml = "<row>";
    for (const std::string& cell : cells) {
      xml += cell.starts_with('<') ? cell : "<c t='inlineStr'><is><t>" + cell + "</t></is></c>";
    }
    return xml + "</row>";
  }

  static constexpr const char* kPack = "(cd x && zip -qr ../f.xlsx .)";
  static constexpr const char* kLoad = "zipper load t f.xlsx --date 2020-01-01 ";
};

TEST_F(Workbooks, ExcelsOwnSpellingsAreRead) {
  track("k int, v text");
  xlsx({row({"k", "v"}) + row({"1", "<c><v>1.1000000000000001</v></c>"}) + row({"2", "<c t='s'><v>0</v></c>"}) +
        row({"3", "<c><v>12345678901234567891</v></c>"}) + row({"4", "<c s='1'><v>59</v></c>"}) +
        row({"5", "<c s='1'><v>45352.5</v></c>"}) + row({"6", "<c t='d' s='1'><v>2024-03-01T00:00:00</v></c>"}) +
        row({"7", " padded "}) + row({"8", "\\N"})},
       "<si><r><t>a_x000D_</t></r><r><t>_x005F_x0041_ _xD83D__xDE00_</t></r><rPh><t>sound</t></rPh></si>");
  ok(kLoad);
  EXPECT_EQ(versions("v"),
            "1.1\na\r_x0041_ 😀\n12345678901234567891\n1900-02-28\n2024-03-01 12:00:00\n2024-03-01\npadded\n\\N\n");
}

TEST_F(Workbooks, NumbersAsTextDoNotChangeThoseThatAreStored) {
  track("k int, n numeric");
  xlsx({row({"k", "n"}) + row({"1", "<c><v>1.234</v></c>"}) + row({"2", "1,234"})});
  expect_failure(1, kLoad, {"line 3", "--decimal-mark"});
  ok(std::string(kLoad) + "--decimal-mark ,");
  EXPECT_EQ(versions("n"), "1.234\n1.234\n");
}

TEST_F(Workbooks, TheSheetIsNamedUnlessOnlyOneHasTheKey) {
  track("k text");
  xlsx({"", row({"k"}) + row({"a"}), row({"K"}) + row({"b"})});
  expect_failure(1, kLoad, {R"("S2", "S3")", "--sheet"});
  expect_failure(1, std::string(kLoad) + "--sheet 4", {R"(no sheet "4": it has "S1", "S2", "S3")"});
  ok(std::string(kLoad) + "--sheet 3");
  EXPECT_EQ(versions("k"), "b\n");
  ok(std::string(kLoad) + "--sheet S2");
  EXPECT_EQ(versions("k"), "a\nb\n");
  xlsx({"", row({"id"})});
  expect_failure(1, kLoad, {R"(lacks the key column "k": it has "id")"});
}

TEST_F(Workbooks, ALineIsARow) {
  track("k int, v text");
  xlsx({row({"k", "v"}) + row({"1", "a\nb"}) + "<row r='7'><c><v>2</v></c><c r='D7'><v>9</v></c></row>" +
        row({"Total", "<c><f>SUM(A2:A7)</f><v>0</v></c>"})},
       "", "<calcPr fullCalcOnLoad='1'/>");
  expect_failure(1, kLoad, {"line 7", "field 4"});
  expect_failure(1, std::string(kLoad) + "--extra-columns skip", {"cell B8"});
  ok(std::string(kLoad) + "--extra-columns skip --skip-footer 1");
  EXPECT_EQ(versions("k, v"), "1|a\nb\n2|~\n");
}

TEST_F(Workbooks, OneMayBePipedCompressedOrInAnArchive) {
  track("k text");
  xlsx({row({"k"}) + row({"a"})});
  write("x/[Content_Types].xml", "<Types/>");
  ok(kPack);
  const std::string out = ok(R"(cat f.xlsx | zipper load t - --format xlsx --date 2020-01-01
    gzip < f.xlsx > 2020-01-02.xlsx.gz; zip -q 2020-01-03.zip f.xlsx; zipper load t 2020*)");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "2020-01-02: 1 row, 0 inserted", out);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "2020-01-03: 1 row, 0 inserted", out);
  expect_failure(1, "zipper load t - < f.xlsx", {"workbook", "--format"});
}

TEST_F(Workbooks, DamageIsRefused) {
  track("k text");
  xlsx({row({"k"}) + row({"abcd"})});
  expect_failure(1, "head -c -9 f.xlsx > cut.xlsx; zipper load t cut.xlsx", {"cut.xlsx", "cut off"});
  expect_failure(1, "(cd x; zip -0qr - .) | cat > all; sed s/abcd/abce/ all > b.xlsx; zipper load t b.xlsx", {"CRC"});
  xlsx({row({"k"}) + row({"<c t='s'><v>1</v></c>"})}, "<si><t>a</t></si>");
  expect_failure(1, kLoad, {"damaged"});
  xlsx({row({"k"}) + "<row>"});
  expect_failure(1, kLoad, {"damaged", "xl/S1"});
  write("x/xl/S1", "<!DOCTYPE a [<!ENTITY b SYSTEM 'b.xml'>]><a>&b;</a>");
  expect_failure(1, std::string(kPack) + "; " + kLoad, {"document type"});
  EXPECT_EQ(versions(), "");
}

TEST_F(Workbooks, OneThatIsPastALimitIsRefusedInLittleMemory) {
  track("k text");
  const std::string capped = "ulimit -d 150000; ";
  const auto expect_limit = [&](const std::string& start, const std::string& repeated, const std::string& bytes,
                                const std::string& message) {
    xlsx({""});
    ok("{ echo '<worksheet><sheetData>" + start + "'; head -c " + bytes + " < <(yes '" + repeated + "'); } > x/xl/S1");
    expect_failure(1, kPack + ("; " + capped) + kLoad, {message});
  };
  expect_limit("", "", "130M", "200 times its size");
  expect_limit("", "<a>", "9M", "8 MiB");
  expect_limit("<row r=\"", "1", "9M", "8 MiB");
  expect_limit("<row><c><v>", "1", "2M", "1 MiB");
  expect_limit("<row>", "<c><v>1</v></c>", "1M", "16384 columns");

  const std::string header = "<table-row><table-cell><p>k</p></table-cell></table-row>";
  ods(header + "<table-row number-rows-repeated='2000000'><table-cell><p>a</p></table-cell></table-row>");
  expect_failure(1, capped + "zipper load t f.ods", {"1048576 rows"});
  ods(header + "<table-row number-rows-repeated='1000000'><table-cell><p>a<s c='9999'/>b</p></table-cell></table-row>");
  expect_failure(1, capped + "zipper load t f.ods", {"1000 times its size"});
}

TEST_F(Workbooks, SharedTextsNeedNotFitInMemory) {
  track("k int, v text");
  xlsx({row({"k", "v"}) + row({"1", "<c t='s'><v>0</v></c>"}) + row({"2", "<c t='s'><v>3999</v></c>"})});
  ok("{ echo '<sst>'; printf '<si><t>%09999d</t></si>' {1..4000}; echo '</sst>'; } > x/xl/t.xml");
  ok(std::string(kPack) + "; " + kLoad);
  EXPECT_EQ(versions("length(v), v::numeric"), "9999|1\n9999|4000\n");
}

}  // namespace
}  // namespace zipper::test
