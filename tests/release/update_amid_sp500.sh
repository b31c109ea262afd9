#!/usr/bin/env bash
# Half of the 77 snapshots in $ZIPPER_DATA/sp500 are loaded under a release, and the others after the update, all in shuffled
# order. Each day then reads as its file. With a journal, a wrong load from before the update is undone after it.
[[ -n ${ZIPPER_DATA:-} ]] || exit 77
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

# load DATABASE FIRST_TURN LAST_TURN
load() {
  quietly sql -d "$1" <<<"SELECT format('SELECT zipper_merge(''members'', ''files'', %L, ''snapshot'', ''dt'')', dt)
    FROM turns WHERE turn BETWEEN $2 AND $3 ORDER BY turn \gexec"
}

names=$(head -q -n 1 "$ZIPPER_DATA"/sp500/*.csv | tail -n 1 | tr -d '\r' | sed 's/[^,]*/"&"/g')
new_database sp500
quietly sql -d sp500 <<SQL
CREATE TABLE members (${names//,/ text,} text);
CREATE TABLE files (LIKE members, dt date);
SELECT zipper_track('members', '"Symbol"');
$(for file in "$ZIPPER_DATA"/sp500/*.csv; do
  echo "ALTER TABLE files ALTER dt SET DEFAULT '$(basename "$file" .csv)';"
  echo "\\copy files ($names) FROM '$file' (FORMAT csv, HEADER)"
done)
CREATE TABLE turns AS SELECT dt, row_number() OVER (ORDER BY md5(dt::text)) AS turn FROM files GROUP BY dt;
SQL
if [[ $release != 0.1.0 ]]; then quietly sql -d sp500 -c "SELECT zipper_track('members', journal => true)"; fi
load sp500 1 20
if [[ $release != 0.1.0 ]]; then
  # It replaces the right snapshot of its day, and so only an undo can bring that back.
  wrong=$(sql -d sp500 -c "CREATE TABLE wrong AS SELECT files.* FROM files JOIN turns USING (dt) WHERE turn = 7" \
    -c "UPDATE wrong SET \"Symbol\" = lower(\"Symbol\") WHERE \"Symbol\" LIKE 'A%'" \
    -c "SELECT load_id FROM zipper_merge('members', 'wrong', mode => 'snapshot', date_column => 'dt')")
fi
load sp500 21 38
dump sp500 sp500.dump
install_new_files
update sp500
restore sp500.dump restored --jobs=2

for database in sp500 restored; do
  load $database 39 77
  if [[ $release != 0.1.0 ]]; then
    expect "$database: the wrong load is undone" t sql -d $database -c "SELECT keys_changed > 0 FROM zipper_undo('members', $wrong)"
  fi
  expect "$database: has the known counts" '694|536|503' \
    sql -d $database -c "SELECT versions, keys, current FROM zipper_status('members')"
  expect "$database: each day equals its file" '38726|0' sql -d $database -c "
    WITH days AS (SELECT $names, dt FROM turns JOIN members m ON zipper_asof(m, dt))
    SELECT (SELECT count(*) FROM days), count(*) FROM (TABLE files EXCEPT ALL TABLE days) missing"
done
