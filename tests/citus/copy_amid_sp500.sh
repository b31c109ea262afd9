#!/usr/bin/env bash
# Half of the 77 snapshots in $ZIPPER_DATA/sp500 are loaded under release 0.2.0, with a journal and a wrong load. The table is
# updated, and copied into a distributed one, which gets the others in shuffled order. Each day then reads as its file.
[[ -n ${ZIPPER_DATA:-} ]] || exit 77
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
# shellcheck source=scripts/lib/commits.sh
source "$ZIPPER_ROOT/scripts/lib/commits.sh"
release=3a42b97
has_commit $release || exit 77
build_command

prefix=$SERVER_TMP/released
mirror_postgres "$ZIPPER_PG_CONFIG" "$prefix"
install_commit $release "$ZIPPER_PG_CONFIG" "$prefix"
server_init old "$prefix$("$ZIPPER_PG_CONFIG" --bindir)"
server_start old
on old 'CREATE EXTENSION zipper'
start_citus

# load SERVER FIRST_TURN LAST_TURN
load() {
  on "$1" "SELECT format('SELECT FROM zipper_merge(''members'', ''files'', %L, ''snapshot'', ''dt'')', dt)
    FROM turns WHERE turn BETWEEN $2 AND $3 ORDER BY turn \gexec" >/dev/null
}

names=$(head -q -n 1 "$ZIPPER_DATA"/sp500/*.csv | tail -n 1 | tr -d '\r' | sed 's/[^,]*/"&"/g')
for server in old parent; do
  on $server "CREATE TABLE members (${names//,/ text,} text); CREATE TABLE files (LIKE members, dt date);
$(for file in "$ZIPPER_DATA"/sp500/*.csv; do
    echo "ALTER TABLE files ALTER dt SET DEFAULT '$(basename "$file" .csv)';"
    echo "\\copy files ($names) FROM '$file' (FORMAT csv, HEADER)"
  done)
    CREATE TABLE turns AS SELECT dt, row_number() OVER (ORDER BY md5(dt::text)) AS turn FROM files GROUP BY dt;
    SELECT FROM zipper_track('members', '\"Symbol\"', journal => true)"
done
load old 1 20
# It replaces the right snapshot of its day, and so only an undo can bring that back.
wrong=$(on old "CREATE TABLE wrong AS SELECT files.* FROM files JOIN turns USING (dt) WHERE turn = 7;
  UPDATE wrong SET \"Symbol\" = lower(\"Symbol\") WHERE \"Symbol\" LIKE 'A%';
  SELECT load_id FROM zipper_merge('members', 'wrong', mode => 'snapshot', date_column => 'dt')")
load old 21 38

sql "SELECT FROM zipper_distribute('members')"
copy() { zipper copy members --from "host=127.0.0.1 port=$(server_port old)"; }
install_extension "$ZIPPER_PG_CONFIG" "$prefix"
message=$(copy 2>&1) && fail "a source that awaits its update was copied"
[[ $message == *'source 1'*'ALTER EXTENSION zipper UPDATE'* ]] || fail "$message"
on old 'ALTER EXTENSION zipper UPDATE'
copy

load parent 39 77
expect "SELECT keys_changed > 0 FROM zipper_undo('members', $wrong)" t
expect "SELECT versions, keys, current FROM zipper_status('members')" '694|536|503'
expect "CREATE TABLE versions AS TABLE members;
  WITH days AS (SELECT $names, dt FROM turns JOIN versions ON dt BETWEEN start_date AND end_date)
  SELECT (SELECT count(*) FROM days), count(*) FROM (TABLE files EXCEPT ALL TABLE days) missing" '38726|0'
expect "SELECT count(DISTINCT nodeport) FROM citus_shards WHERE table_name = 'members'::regclass" 2
