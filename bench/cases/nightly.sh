# A year of small daily files: the backfill, and the night after it.

need_command_line

days=365
rows=200

script no_history <<'SQL'
-- Parent: empty
CREATE TABLE h (id int PRIMARY KEY, name text, balance numeric);
SELECT zipper_track('h');
SQL

# Each day changes every twentieth row.
shell_script write_files <<'SH'
[[ ! -e $scratch/year ]] || exit 0
mkdir "$scratch/year"
psql -XqAt -v ON_ERROR_STOP=1 -F ' ' -c "SELECT date '2023-01-01' + day, concat_ws(',', id, 'Customer' || id, (day + id) / 20 * 1.25)
  FROM generate_series(0, $days) days (day), generate_series(1, $rows) id ORDER BY day, id" |
  awk -v folder="$scratch/year" '$1 != day { close(file); day = $1; file = folder "/h_" day ".csv"; print "id,name,balance" > file }
    { print $2 > file }'
{
  echo 'CREATE TEMP TABLE staged (id int, name text, balance numeric);'
  for file in "$scratch"/year/h_2023*.csv; do
    printf '%s\n' 'TRUNCATE staged;' "\\copy staged FROM '$file' (FORMAT csv, HEADER)" \
      "SELECT zipper_merge('h', 'staged', '${file: -14:10}', 'snapshot');"
  done
} >"$scratch/loop.psql"
SH

shell_script load_year <<'SH'
zipper load h "$scratch"/year/h_2023*.csv --snapshot
SH

shell_script copy_and_merge_year <<'SH'
psql -Xq -v ON_ERROR_STOP=1 -f "$scratch/loop.psql"
SH

script year_loaded <<SQL
\\i $scratch/write_files.sql
\\i $scratch/load_year.sql
SQL

shell_script load_night <<'SH'
zipper load h "$scratch"/year/h_$year*.csv --snapshot
SH

sizes=("days=$days" "rows=$rows" elsewhere=true since=0.3.0)

work "Backfill of $days files of $rows rows" "${sizes[@]}" setup=write_files \
  "expect=SELECT count(*) = $rows + ($days - 1) * $rows / 20 FROM h"
method 'zipper load' - no_history load_year
method 'A psql loop of \copy and zipper_merge' 1 no_history copy_and_merge_year
measure

work "One new file after those $days" "${sizes[@]}" setup=year_loaded \
  "expect=SELECT count(*) = $days + 1 FROM zipper_loads('h')"
method 'zipper load, all files named' - no_history load_night year=202
method 'zipper load, that one alone' cost:1.5 no_history load_night year=2024
measure
