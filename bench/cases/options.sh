# What each option adds to a snapshot in which 1% of the keys changed.

# The table "source" is the snapshot with :more columns, which may use the start of each key's current version.
script with_columns <<'SQL'
CREATE TABLE source AS
SELECT s.* :more FROM snap s LEFT JOIN h ON h.id = s.id AND h.end_date = '9999-12-31' ORDER BY s.id;
\if :{?repeats}
INSERT INTO source SELECT * FROM source WHERE id % 100 = 0;
\endif
VACUUM (FREEZE, ANALYZE) source;
SQL

script with_options <<'SQL'
SELECT zipper_merge('h', :'src', :given);
SQL

dated="at => '2023-01-02', mode => 'snapshot'"
updated_at="more=, CASE WHEN h.mobile = s.mobile THEN h.start_date ELSE date '2023-01-02' END AS updated_at"

# option LABEL ARGUMENTS [NAME=VALUE]...
option() {
  work "A snapshot with $1" since=0.3.0 "${@:3}"
  method "zipper, $1" - tracked with_options src=source setup=with_columns "given=$2"
  method 'zipper, plain' cost:1.5 tracked with_options src=snap "given=$dated"
  measure
}

option max_rejected "$dated, max_rejected => 100" more=
option duplicates "$dated, duplicates => 'last'" more= repeats=true
option partial "$dated, partial => true" more=
option ignore_nulls "$dated, ignore_nulls => true" more=
option sequence_column "$dated, sequence_column => 'line'" 'more=, s.id AS line'
option 'a date_column of one date' "mode => 'snapshot', date_column => 'day'" "more=, date '2023-01-02' AS day"
option missing_at "date_column => 'updated_at', missing_at => '2023-01-02'" "$updated_at"

work 'A snapshot with scope' since=0.3.0 src=snap 'key=tenant, id'
method 'zipper, scope' - tracked:compound with_options "given=$dated, scope => 'tenant'"
method 'zipper, plain' cost:1.5 tracked:compound with_options "given=$dated"
measure

work 'An extract of all keys with extracted_at' since=0.3.0 "$updated_at"
method 'zipper, extracted_at' - tracked with_options src=source setup=with_columns \
  "given=date_column => 'updated_at', extracted_at => '2023-01-02'"
method 'zipper, an increment of one date' - tracked with_options src=snap "given=at => '2023-01-02'"
measure

script loaded_once <<'SQL'
SELECT zipper_track('h', sequence => :'sequence');
SELECT zipper_merge('h', 'snap', '2023-01-02', 'snapshot');
VACUUM h;
SQL

work 'An unchanged snapshot into a table with a sequence' since=0.3.0 setup=loaded_once src=snap day=2023-01-03 full=true
method 'zipper, sequence' - tracked merge sequence=registered
method 'zipper, plain' cost:2 tracked merge sequence=
measure
