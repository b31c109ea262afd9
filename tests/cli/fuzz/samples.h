#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/column.h"
#include "cli/text.h"

namespace zipper::cli {

inline std::vector<Column> sample_columns() {
  const auto column = [](const char* name, std::string_view type, ColumnKind kind) {
    Column made;
    made.name = name;
    made.type = type;
    made.kind = kind;
    made.array = type.ends_with("[]");
    made.digits = 2;
    return made;
  };
  using enum ColumnKind;
  return {column("k", "integer", kInteger),
          column("v", "text", kText),
          column("n", "numeric", kNumber),
          column("d", "date", kTime),
          column("s", "timestamp with time zone", kTime),
          column("c", "time without time zone", kOther),
          column("b", "bytea", kBinary),
          column("a", "date[]", kTime),
          column("j", "jsonb", kJson),
          column("lsn", "pg_lsn", kOther)};
}

inline const std::array<Names, 4> kSequences = {{{}, {"lsn"}, {"lsn"}, {"_file", "_pos"}}};

struct Sample {
  const char* format;
  std::string text;
};

inline const std::array<Sample, 11> kSamples = {{
    {"text", "k\tv\tn\tb\n1\ta\\tb\\101\\x41\tNULL\t\\\\x01\n2\t\t\\N\t\n\\.\n"},
    {"json",
     "[\n"
     R"({"k": 1, "v": "]\"", "j": {"x": [1, {}]}}, null, {"k": "2", "n": 1.5})"
     "\n][]"},
    {"csv",
     "Title\nk;v;n;d;a\r\n1;\"a\"\"\nb\";1.234,5;31/01/2024;{2024-01-01}\n2;é;-0,5;2024-02-29 "
     "10:00:00.5+01:00;\nTotal;;;;\n"},
    {"hive", "1\001a\\\001\\n\0011.5\001\\N\001\001\001AQL/\0012020-01-01\0032020-01-02\002\\N\003\\N\001{}\0010/FF\n"},
    {"jsonl", R"({"k": 1.0, "v": "\u00e9\n", "n": -1e3, "a": [["2020-01-01"], [null]], "j": {"x": [true, {}]}})"
              "\n"
              R"({"K": "2", "d": "1/31/24", "new": "00000000-0000-0000-0000-0000000000ff"})"
              "\n"},
    {"maxwell",
     R"({"type": "update", "ts": 1592740800, "position": "b.000002:9", "xoffset": 1, "data": {"k": 2, "b": "AQL/"}, "old": {"k": 1}})"
     "\n"},
    {"canal",
     R"({"id": 3, "type": "UPDATE", "isDdl": false, "es": 1592913600000, "data": [{"k": "4", "b": "a\u00ff"}], "old": [{"k": "3"}]})"
     "\n"},
    {"delta-changes", "k,v,_change_type,_commit_version,_commit_timestamp\n1,a,update_preimage,2,2020-06-22\n"},
    {"debezium",
     R"({"op": "d", "before": {"k": 0, "v": "x"}, "source": {"ts_ms": 1, "lsn": 1}})"
     "\n"
     R"({"op": "c", "after": {"k": 1, "b": "deadbeef", "s": {"year": 24, "month": 3, "day": 1, "hour": 9, "nanos": 7, )"
     R"("offsetSeconds": -60}}, "source": {"ts_ms": 1, "scn": "5", "commit_scn": "6", "txSeq": 2}})"
     "\n"},
    {"debezium",
     R"({"op": "u", "before": {"k": 2}, "after": {"k": 1, "v": "__debezium_unavailable_value", "n": "MDk=", "d": 18434, )"
     R"("s": 1529507596945104, "c": 1000, "b": "AQL/", "a": [1], "w": {"scale": 2, "value": "/w=="}}, )"
     R"("source": {"ts_ms": 1592740800000, "file": "bin.000009", "pos": 900, "row": 3}})"
     "\nnull\n"
     R"({"op": "d", "before": {"k": 1}, "source": {"ts_us": 1, "commit_lsn": "00000027:00000758:0005", "file": null, "pos": 1}})"
     "\n"},
    {"debezium",
     R"({"schema": {"fields": [{"field": "after", "fields": [{"field": "d", "name": "io.debezium.time.Date"}, )"
     R"({"field": "n", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}, )"
     R"({"field": "f", "name": "io.debezium.data.Bits", "parameters": {"length": "10"}}, )"
     R"({"field": "c", "name": "io.debezium.time.NanoTime"}, )"
     R"({"field": "a", "type": "array", "items": {"name": "io.debezium.time.Timestamp"}}]}]}, )"
     R"("payload": {"op": "r", "after": {"k": 1, "d": -1, "n": "z8c=", "f": "AQE=", "c": 5, "a": [7]}, )"
     R"("source": {"ts_ms": 1, "lsn": 24023128, "file": "f.1", "pos": 1}}})"
     "\n"},
}};

// The entries of workbooks. One of them is damaged before they are packed, or the checksum would refuse every run.
using Entries = std::vector<std::pair<const char*, std::string>>;
inline const std::array<Entries, 2> kWorkbooks = {{
    {{"_rels/.rels", R"(<R><R Type="a/officeDocument" Target="b"/></R>)"},
     {"_rels/b.rels", R"(<R><R Id="1" Type="a/worksheet" Target="/s"/><R Id="2" Type="a/sharedStrings" Target="t"/>)"
                      R"(<R Id="3" Type="a/styles" Target="y"/></R>)"},
     {"b", R"(<w><workbookPr date1904="1"/><sheets><sheet name="S" r:id="1"/></sheets></w>)"},
     {"t", R"(<sst><si><t>k</t></si><si><r><t>_x000D_ _xD83D__xDE00_</t></r><rPh><t>a</t></rPh></si></sst>)"},
     {"y", R"(<y><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\.m &quot;a&quot; h:mm:ss.0"/></numFmts>)"
           R"(<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="46"/></cellXfs></y>)"},
     {"s", R"(<w><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>v</t></is></c></row>)"
           R"(<row r="3"><c><v>1.5E+3</v></c><c r="B3" s="1"><v>45352.5</v></c></row><row><c s="2"><v>1.5</v></c>)"
           R"(<c t="s"><v>1</v></c></row><row><c t="d"><v>2024-03-01T08:00:00.50</v></c>)"
           R"(<c t="e"><f>1/0</f><v>#DIV/0!</v></c></row></sheetData></w>)"}},
    {{"content.xml",
      R"(<d><b><s><table name="S"><table-row><table-cell><p>k</p></table-cell><table-cell><p>v</p></table-cell>)"
      R"(</table-row><table-row number-rows-repeated="2"><table-cell value-type="float" value="1.5" )"
      R"(number-columns-repeated="2"/></table-row><table-row><table-cell value-type="time" time-value="PT1H2M3.5S"/>)"
      R"(<table-cell><p>a<s c="2"/><tab/></p><p/></table-cell></table-row><table-row><table-cell value-type="date" )"
      R"(date-value="2024-03-01T08:00:00"/></table-row></table></s></b></d>)"}},
}};

// clang-format off
inline const std::vector<std::string_view> kTokens = {
    "\"", "\\", "\n", "\r", ",", ";", "\001", "\002", "\007", "\\N", "{", "}", "[", "]", "\xff", "\xe4\xb8",
    "\ufeff", "null", "true", "[]", "{}", "[[1], null]", "\"\"", "\"=\"", "\"gA==\"", "\"1234\"", R"("\u0000")",
    "0", "-1", "1e999", "0.5", "2147483648", "9223372036854775807", "-9223372036854775808", "9223372036825199999",
    "-9223372036825199999", "99999999999999999999", "[-9223372036854775808]"};
// clang-format on

}  // namespace zipper::cli
