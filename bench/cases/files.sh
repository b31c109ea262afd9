# What the zipper command adds to a load by hand, and what Parquet adds to CSV.

need_arrow
need_command_line

shell_script write_files <<'SH'
[[ ! -e $scratch/snap.csv ]] || exit 0
psql -Xq -v ON_ERROR_STOP=1 -c 'COPY snap TO STDOUT (FORMAT csv, HEADER)' >"$scratch/snap.csv"
[[ -n ${ZIPPER_ARROW:-} ]] || exit 0
"$ZIPPER_ARROW/bin/python" - "$scratch" <<'PY'
import sys, pyarrow as pa, pyarrow.csv as csv, pyarrow.parquet as pq
types = {'registered': pa.timestamp('us', 'UTC'), 'tier': pa.int32(), 'mobile': pa.string(), 'balance': pa.decimal128(12, 2)}
table = csv.read_csv(sys.argv[1] + '/snap.csv', convert_options=csv.ConvertOptions(column_types=types))
pq.write_table(table, sys.argv[1] + '/snap.parquet')
PY
SH

shell_script load_file <<'SH'
zipper load h "$scratch/snap.$format" --snapshot --date "$day" --no-progress
SH

shell_script copy_and_merge <<'SH'
psql -Xq -v ON_ERROR_STOP=1 -c 'CREATE TEMP TABLE staged (LIKE snap)' -c '\copy staged FROM pstdin (FORMAT csv, HEADER)' \
  -c "SELECT zipper_merge('h', 'staged', '$day', 'snapshot')" <"$scratch/snap.csv"
SH

from_file=("${snapshot[@]}" setup=write_files elsewhere=true since=0.3.0)

work 'Snapshot from a CSV file' "${from_file[@]}"
method 'zipper load' - tracked load_file format=csv
method 'zipper_merge after \copy' cost:1.2 tracked copy_and_merge
measure

if [[ -n ${ZIPPER_ARROW:-} ]]; then
  work 'Snapshot from a Parquet file' "${from_file[@]}"
  method 'zipper load, Parquet' - tracked load_file format=parquet
  method 'zipper load, CSV' cost:1 tracked load_file format=csv
  measure
fi
