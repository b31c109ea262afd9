# What each other format adds to a load from CSV.

need_command_line
need_packages zip

# A sheet has at most 1,048,576 rows, and the snapshot has a few more rows than keys.
rows=$((keys < 1000000 ? keys : 1000000))

shell_script write_formats <<'SH'
[[ ! -e $scratch/snap.ods ]] || exit 0
cd "$scratch"
ask() { psql -XqAt -v ON_ERROR_STOP=1 -v FETCH_COUNT=10000 -c "$1"; }

# sheet ROW NUMBER TEXT: the header and the rows as XML, by these patterns for format().
sheet() {
  ask "SELECT format('$1', string_agg(format('$3', name), '' ORDER BY place))
       FROM json_object_keys((SELECT to_json(snap) FROM snap LIMIT 1)) WITH ORDINALITY AS _(name, place)"
  ask "SELECT format('$1', (SELECT string_agg(format(CASE json_typeof(value) WHEN 'number' THEN '$2' ELSE '$3' END,
                                                     xmlforest(value #>> '{}' AS t)), '') FROM json_each(to_json(snap))))
       FROM snap" | sed 's|</\?t>||g'
}

ask 'COPY snap TO STDOUT (FORMAT csv, HEADER)' >snap.csv
ask 'COPY snap TO STDOUT (HEADER)' >snap.text
ask 'SELECT to_json(snap) FROM snap' >snap.jsonl
sed '1s/^/[/; $!s/$/,/; $s/$/]/' snap.jsonl >snap.json
zip -q snap.zip snap.csv
tar -czf snap.tar.gz snap.csv

mkdir _rels
echo '<Relationships><Relationship Type="officeDocument" Target="book"/></Relationships>' >_rels/.rels
echo '<Relationships><Relationship Id="1" Type="worksheet" Target="sheet"/></Relationships>' >_rels/book.rels
echo '<workbook><sheets><sheet name="snap" id="1"/></sheets></workbook>' >book
{
  echo '<worksheet><sheetData>'
  sheet '<row>%s</row>' '<c><v>%s</v></c>' '<c t="inlineStr"><is><x:t>%s</x:t></is></c>'
  echo '</sheetData></worksheet>'
} >sheet
zip -qrm snap.xlsx _rels book sheet
{
  echo '<office:document-content><office:body><office:spreadsheet><table:table table:name="snap">'
  sheet '<table:table-row>%s</table:table-row>' '<table:table-cell office:value-type="float" office:value="%s"/>' \
    '<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell>'
  echo '</table:table></office:spreadsheet></office:body></office:document-content>'
} >content.xml
zip -qm snap.ods content.xml
SH

shell_script load_format <<'SH'
[[ $format != text ]] || flags=(--format text)
zipper load h "$scratch/snap.$format" --snapshot --date "$day" --no-progress "${flags[@]}"
SH

work 'Snapshot from a file of each format' "${snapshot[@]}" setup=write_formats elsewhere=true since=0.3.0 keys=$rows
for format in csv text jsonl json zip tar.gz xlsx ods; do
  method "zipper load, $format" - tracked load_format format=$format
done
measure
