# From a night's file to the commit, beside DuckDB on a file of its own. Skipped where DuckDB cannot be fetched.
#
# Each run first loads the night before, untimed, and then a night whose changes no run of its method has had. DuckDB
# runs with its process's start and end, as zipper does. Its SQL looks for no repeated keys, and has no guards.

need_arrow
need_command_line
need_duckdb
if [[ -z ${ZIPPER_DUCKDB:-} ]]; then
  results <<<"INSERT INTO notes (line) VALUES ('The comparison with DuckDB is skipped, as that is not installed.')"
  return 0
fi

cat >"$scratch/common.sh" <<'SH'
types="id: 'BIGINT', registered: 'TIMESTAMPTZ', tier: 'INTEGER', name: 'VARCHAR', email: 'VARCHAR', mobile: 'VARCHAR',
  balance: 'DECIMAL(12, 2)'"
sql() { psql -Xq -v ON_ERROR_STOP=1 "$@"; }
duck() {
  "$ZIPPER_DUCKDB" -init /dev/null -batch -bail "$1" \
    "SET threads = $(nproc); SET autoinstall_known_extensions = false; SET autoload_known_extensions = false; $2"
}
rows_of() { [[ $1 == *.csv ]] && echo "read_csv('$1', header = true, columns = {$types})" || echo "read_parquet('$1')"; }
new_history() {
  echo "CREATE TABLE h (id BIGINT, registered TIMESTAMPTZ, tier INTEGER, name VARCHAR, email VARCHAR, mobile VARCHAR,
    balance DECIMAL(12, 2), start_date DATE, end_date DATE, is_current BOOLEAN ${1:+, PRIMARY KEY (id, start_date)});"
}

# load FILE DAY
load() {
  [[ $tool == duckdb* ]] || { zipper load h "$1" --snapshot --date "$2" --no-progress && return; }
  duck "$scratch/run.duckdb" "BEGIN;
    CREATE TEMP TABLE delta AS SELECT c.rid, s.* FROM $(rows_of "$1") s
      FULL JOIN (SELECT rowid rid, * FROM h WHERE is_current) c ON c.id = s.id
      WHERE s.id IS NULL OR c.id IS NULL OR s.registered IS DISTINCT FROM c.registered OR s.tier IS DISTINCT FROM c.tier
        OR s.name IS DISTINCT FROM c.name OR s.email IS DISTINCT FROM c.email OR s.mobile IS DISTINCT FROM c.mobile
        OR s.balance IS DISTINCT FROM c.balance;
    UPDATE h SET end_date = DATE '$2' - 1, is_current = false WHERE rowid IN (SELECT rid FROM delta);
    INSERT INTO h SELECT * EXCLUDE (rid), '$2', '9999-12-31', true FROM delta WHERE id IS NOT NULL;
    COMMIT;"
}

# write_file NAME QUERY: in $format.
write_file() {
  [[ -e $scratch/$1.csv ]] || sql -c "COPY ($2) TO STDOUT (FORMAT csv, HEADER)" >"$scratch/$1.csv"
  [[ -e $scratch/$1.$format ]] || duck :memory: "COPY (FROM $(rows_of "$scratch/$1.csv")) TO '$scratch/$1.parquet'"
}
SH

shell_script night_before <<'SH'
source "$scratch/common.sh"
echo >>"$scratch/runs.$tool.$format.$order"
night=$(wc -l <"$scratch/runs.$tool.$format.$order")
write_file snap 'TABLE snap ORDER BY id'
write_file "night_${night}_$order" "
  SELECT id, registered, tier, name, email, mobile, balance + (dice(id, 1000 + $night, 100) = 0)::int AS balance
  FROM (SELECT *, dice(id, 3000 + $night, 1000000000) AS shuffle FROM snap WHERE dice(id, 2000 + $night, 1000) > 0
        UNION ALL
        SELECT id + 2 * $keys, registered, tier, name, email, mobile, balance, id FROM snap
        WHERE dice(id, 4000 + $night, 1000) = 0) _ ORDER BY $order, id"
ln -f "$scratch/night_${night}_$order.$format" "$scratch/tonight.$format"
if [[ $tool == duckdb* && ! -e $scratch/$tool.duckdb ]]; then
  sql -c 'COPY (TABLE versions ORDER BY start_date, id) TO STDOUT (FORMAT csv)' >"$scratch/versions.csv"
  duck "$scratch/$tool.duckdb" "$(new_history "${tool#duckdb}") COPY h FROM '$scratch/versions.csv' (HEADER false)"
  rm "$scratch/versions.csv"
fi
[[ $tool != duckdb* ]] || cp "$scratch/$tool.duckdb" "$scratch/run.duckdb"
load "$scratch/snap.csv" 2023-01-02
SH

shell_script load_night <<'SH'
source "$scratch/common.sh"
load "$scratch/tonight.$format" 2023-01-03
SH

shell_script empty_history <<'SH'
source "$scratch/common.sh"
write_file snap 'TABLE snap ORDER BY id'
rm -f "$scratch/run.duckdb"
if [[ $tool == duckdb* ]]; then
  duck "$scratch/run.duckdb" "$(new_history "${tool#duckdb}")"
else
  sql -v key=id -f prepare/track.psql
fi
SH

shell_script load_first <<'SH'
source "$scratch/common.sh"
[[ $tool == duckdb* ]] || { load "$scratch/snap.csv" 2023-01-02 && exit; }
duck "$scratch/run.duckdb" "INSERT INTO h SELECT *, '2023-01-02', '9999-12-31', true FROM $(rows_of "$scratch/snap.csv")"
SH

# PostgreSQL works out the checksum of DuckDB's history too.
shell_script export_history <<'SH'
source "$scratch/common.sh"
duck "$scratch/run.duckdb" "COPY h TO '$scratch/history.csv' (HEADER false)"
SH
script duckdb_history <<SQL
\\i $scratch/export_history.sql
CREATE TEMP TABLE h (LIKE snap, start_date date, end_date date, is_current boolean);
\\copy h FROM '$scratch/history.csv' (FORMAT csv)
\\i check/history.sql
SQL

# against_duckdb TITLE TARGET TARGET_WITH_A_KEY RECIPE SCRIPT [NAME=VALUE]...
against_duckdb() {
  work "$1" elsewhere=true since=0.3.0 format=csv order=id "${@:6}"
  method 'zipper load' - "$4" "$5" tool=zipper
  method DuckDB "$2" sources "$5" tool=duckdb check=duckdb_history
  method 'DuckDB with a primary key' "$3" sources "$5" tool=duckdb_with_key check=duckdb_history
  measure
}

against_duckdb "A night's CSV file, 1% changed" 1.25 2.5 tracked load_night setup=night_before
against_duckdb "A night's CSV file in no order" - 1.1 tracked load_night setup=night_before order=shuffle
if [[ -n ${ZIPPER_ARROW:-} ]]; then
  against_duckdb "A night's Parquet file" - 1.1 tracked load_night setup=night_before format=parquet
fi
against_duckdb 'First load from a CSV file' - 1.1 sources load_first setup=empty_history
