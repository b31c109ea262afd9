// Real snapshots of the S&P 500 list. ZIPPER_DATA names the folder that holds sp500 and sp500-awkward.

#include <cstdlib>

#include "cli_test.h"

namespace zipper::test {
namespace {

class Sp500 : public CliTest {
 protected:
  void SetUp() override {
    const char* data = std::getenv("ZIPPER_DATA");
    if (data == nullptr || *data == '\0') GTEST_SKIP() << "ZIPPER_DATA is not set";
    ASSERT_TRUE(std::filesystem::is_directory(data)) << "ZIPPER_DATA must be the absolute path of a folder";
    CliTest::SetUp();
    if (HasFailure()) return;
    ok("ln -s \"$ZIPPER_DATA\"/sp500{,-awkward} .; zipper init t sp500 --key Symbol");
  }

  // Loads the files into t, and makes u like it. Each file's rows are then also in the table `days`.
  void load_as_csv() {
    ok("zipper load t sp500 --snapshot; zipper init u sp500 --key Symbol");
    sql("CREATE TABLE days AS SELECT at::date AS day, to_jsonb(t) - 'start_date' - 'end_date' AS data"
        " FROM zipper_loads('t'), t WHERE zipper_asof(t, at)");
  }

  void expect_same_history() {
    EXPECT_EQ(sql("SELECT count(*) FROM u"), "694\n");
    EXPECT_EQ(sql("SELECT to_jsonb(t) FROM t EXCEPT SELECT to_jsonb(u) - 'lsn' FROM u"), "");
  }

  std::string counts() {
    return sql("SELECT count(*), count(DISTINCT \"Symbol\"), sum((end_date = '9999-12-31')::int) FROM t");
  }
};

TEST_F(Sp500, OneLoadGivesTheHistoryAndAsofGivesBackEachFile) {
  EXPECT_EQ(ok("zipper load t sp500 --snapshot | awk '{ i += $5; u += $7; d += $9 } END { print NR, i, u, d }'"),
            "77 541 153 38\n");
  EXPECT_EQ(counts(), "694|536|503\n");
  ok("for file in sp500/*.csv; do diff <(zipper asof t $(basename $file .csv) | sort) <(sort $file) >&2; done");
}

TEST_F(Sp500, GzippedJsonLinesGiveTheSameHistory) {
  load_as_csv();
  ok(R"sh(mkdir json; psql -XAt -F ' ' -c 'SELECT * FROM days' | awk '{ print substr($0, 12) > "json/" $1 ".jsonl" }'
          gzip json/*; zipper load u json --snapshot)sh");
  expect_same_history();
}

TEST_F(Sp500, ParquetInPartitionsGivesTheSameHistory) {
  if (!has_arrow()) GTEST_SKIP() << "built without Apache Arrow";
  load_as_csv();
  pyarrow(R"(
import csv, pathlib
for file in pathlib.Path('sp500').glob('*.csv'):
    rows = [{name: value or None for name, value in row.items()} for row in csv.DictReader(file.open(encoding='utf-8'))]
    table = pa.Table.from_pylist([row | {'CIK': int(row['CIK'])} for row in rows])
    folder = pathlib.Path('lake', 'dt=' + file.stem)
    folder.mkdir(parents=True)
    (folder / '_SUCCESS').touch()
    pq.write_table(table[:200], folder / 'part-0.snappy.parquet')
    pq.write_table(table[200:], folder / 'part-1.zstd.parquet', compression='zstd')
)");
  ok("zipper load u lake --snapshot");
  expect_same_history();
}

// The job is the one in the manual.
TEST_F(Sp500, OneJobLoadsAMixOfFormatsAndASecondRunLoadsNothing) {
  if (!has_arrow()) GTEST_SKIP() << "built without Apache Arrow, whose Python writes the files";
  pyarrow(R"py(
import csv, json, pathlib, shutil, zipfile
from xml.sax.saxutils import escape
MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main'
OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'
def relationship(kind, target):
    return ('<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="r1" Type="{OFFICE}/{kind}" Target="{target}"/></Relationships>')
def cell(text):
    return f'<c><v>{text}</v></c>' if text.isdigit() and text[0] != '0' else f'<c t="inlineStr"><is><t>{escape(text)}</t></is></c>' if text else '<c/>'
pathlib.Path('in').mkdir()
for number, file in enumerate(sorted(pathlib.Path('sp500').glob('*.csv'))):
    rows = list(csv.reader(file.open(encoding='utf-8')))
    target = pathlib.Path('in', file.stem + ['.csv', '.xlsx', '.zip', '.json'][number % 4])
    if target.suffix == '.csv':
        shutil.copy(file, target)
    elif target.suffix == '.json':
        target.write_text(json.dumps([dict(zip(rows[0], [each or None for each in row])) for row in rows[1:]], indent=1))
    else:
        with zipfile.ZipFile(target, 'w', zipfile.ZIP_DEFLATED) as archive:
            if target.suffix == '.zip':
                archive.write(file, 'constituents.csv')
                continue
            archive.writestr('_rels/.rels', relationship('officeDocument', 'xl/workbook.xml'))
            archive.writestr('xl/_rels/workbook.xml.rels', relationship('worksheet', 'sheet.xml'))
            archive.writestr('xl/workbook.xml', f'<workbook xmlns="{MAIN}" xmlns:r="{OFFICE}"><sheets>'
                                                '<sheet name="List" sheetId="1" r:id="r1"/></sheets></workbook>')
            lines = ''.join('<row>' + ''.join(map(cell, row)) + '</row>' for row in rows)
            archive.writestr('xl/sheet.xml', f'<worksheet xmlns="{MAIN}"><sheetData>{lines}</sheetData></worksheet>')
)py");
  ok("sed -n '/^> ..table/,/^> END/{/END/d; s/^> //p}' " ZIPPER_SOURCE_DIR
     "/docs/howto/nightly-load.md > nightly.toml");
  ok("zipper run nightly.toml; zipper run nightly.toml; zipper load t sp500 --snapshot");
  EXPECT_EQ(sql("SELECT count(*) FROM zipper_loads('sp500'); ALTER TABLE sp500 RENAME TO u"), "77\n");
  expect_same_history();
}

// Each change follows a draft of the same key and day, which must lose whenever it arrives.
TEST_F(Sp500, AShuffledAndPartlyRepeatedChangeStreamGivesTheSameHistory) {
  load_as_csv();
  sql(R"(DROP TABLE u; CREATE TABLE u (LIKE t, lsn bigint); SELECT zipper_track('u', '"Symbol"', sequence => 'lsn');
    CREATE TABLE events AS SELECT number * 2 + final AS lsn, jsonb_build_object(
        'op', CASE WHEN final = 0 OR change = 'update' THEN 'u' WHEN change = 'insert' THEN 'c' ELSE 'd' END,
        'before', key,
        'after', CASE final WHEN 0 THEN coalesce(new, old) || '{"Security": "draft"}' ELSE new END - 'start_date' - 'end_date',
        'source', jsonb_build_object('lsn', number * 2 + final,
                                     'ts_ms', extract(epoch FROM at)::bigint * 1000 + 43200000)) AS event
    FROM zipper_changes('t', '2000-01-01', now()) WITH ORDINALITY c(at, change, key, columns, old, new, number),
         generate_series(0, 1) final)");
  ok(R"sh(psql -XAt -c 'SELECT event FROM events, generate_series(0, (lsn % 3 = 0)::int) copy
                        ORDER BY md5(lsn || $$-$$ || copy)' | split -l 200 - stream-
          zipper load u stream-* --format debezium)sh");
  expect_same_history();
}

TEST_F(Sp500, AwkwardFilesAreRefusedByLineOrColumn) {
  ok("zipper load t sp500/2023-04-13.csv --snapshot");
  const std::string load = "zipper load t --snapshot sp500-awkward/";
  expect_failure(1, load + "2012-12-27.csv", {"2012-12-27.csv", "\"Name\""});
  expect_failure(1, "zipper init old sp500-awkward/2012* --key Symbol; zipper load old sp500-awkward/2012*",
                 {"2012-12-27.csv: line 135"});
  expect_failure(1, load + "2023-03-07.csv", {"2023-03-07.csv", "\"Name\""});
  expect_failure(1, load + "2024-12-08.csv", {"2024-12-08.csv", "\"Company\"", "\"Security\""});
  expect_failure(1, "head -n 250 sp500/2023-05-03.csv > cut.csv; zipper load t cut.csv --snapshot",
                 {"cut.csv", "--force"});
  EXPECT_EQ(counts(), "503|503|503\n");
}

}  // namespace
}  // namespace zipper::test
