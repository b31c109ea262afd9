# Filling an empty tracked table, against filling a plain one and indexing it afterwards.

need_command_line

shell_script write_files <<'SH'
[[ ! -e $scratch/snap.csv ]] || exit 0
psql -Xq -v ON_ERROR_STOP=1 -c "COPY (SELECT *, date '$day' AS start_date FROM snap) TO STDOUT (FORMAT csv, HEADER)" >"$scratch/snap.csv"
for order in id start_date; do
  psql -Xq -v ON_ERROR_STOP=1 -c "COPY (TABLE versions ORDER BY $order, id, start_date) TO STDOUT (FORMAT csv, HEADER)" >"$scratch/by_$order.csv"
done
SH

script plain_table <<SQL
\\i $scratch/write_files.sql
\\i prepare/table.psql
SQL
script tracked_table <<SQL
\\i $scratch/write_files.sql
\\i prepare/track.psql
SQL
script stored_versions <<<'CREATE TABLE history AS TABLE versions;'

shell_script import_file <<'SH'
zipper import h "$scratch/$file.csv" --no-progress
SH
shell_script copy_file <<'SH'
psql -Xq -v ON_ERROR_STOP=1 -c "\\copy h ($(head -1 "$scratch/$file.csv")) FROM '$scratch/$file.csv' (FORMAT csv, HEADER)" -c "$afterwards"
SH
script insert_versions <<'SQL'
INSERT INTO h TABLE history;
:afterwards;
SQL

indexed=(setup=plain_table 'afterwards=CREATE UNIQUE INDEX ON h (id, end_date)')

# from_file TITLE SCRIPT FILE
from_file() {
  work "$1" "file=$3" day=2023-01-02 elsewhere=true since=0.3.0
  method zipper - sources "$2" setup=tracked_table afterwards=SELECT
  method '\copy and CREATE INDEX' cost:1.5 sources copy_file "${indexed[@]}"
  measure
}

from_file "zipper import of $((keys * 3)) versions, sorted by key" import_file by_id
from_file "zipper import of $((keys * 3)) versions, sorted by start" import_file by_start_date
from_file "COPY of $((keys * 3)) versions into an empty table, sorted by key" copy_file by_id
from_file "COPY of $((keys * 3)) versions into an empty table, sorted by start" copy_file by_start_date
from_file "COPY of $keys current rows into an empty table, sorted by key" copy_file snap

work "INSERT ... SELECT of $((keys * 3)) versions into an empty table, sorted by key" day=2023-01-02
method zipper - stored_versions insert_versions setup=tracked_table afterwards=SELECT
method 'INSERT and CREATE INDEX' cost:1.5 stored_versions insert_versions "${indexed[@]}"
measure
