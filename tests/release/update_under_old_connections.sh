#!/usr/bin/env bash
# A connection keeps the library that it has loaded. That serves until the update, and after it is told to connect anew.
# The extension lies in a schema of its own here.
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

createdb app
export PGDATABASE=app PGOPTIONS='-c search_path=public,"Zipper"'
quietly sql -c 'CREATE SCHEMA "Zipper"; CREATE EXTENSION zipper SCHEMA "Zipper"' -c "
  CREATE TABLE t (k int, v text); SELECT zipper_track('t', 'k');
  INSERT INTO t SELECT generate_series(1, 4), 'a', '2020-06-01';
  CREATE TABLE feed (k, v) AS VALUES (2, 'a');
  CREATE TABLE f (k int PRIMARY KEY, v text); SELECT zipper_follow('f')"

coproc old { psql -X -qAt 2>>errors; }
# on_old STATEMENT: runs it on the old connection, and sets `outcome` to its SQLSTATE.
on_old() {
  : >errors
  printf '%s \\g /dev/null\n\\echo :SQLSTATE\n' "$1" >&"${old[1]}"
  read -r outcome <&"${old[0]}" || die "the old connection was lost: $(<errors)"
}
works() {
  on_old "$1"
  [[ $outcome == 00000 ]] || die "$1: $(<errors)"
}
asks_to_reconnect() {
  on_old "$1"
  [[ $outcome == 55000 && $(<errors) == *'Connect anew'* ]] || die "$1 gave $outcome: $(<errors)"
  echo "ok: asks to reconnect: $1"
}

works "INSERT INTO f VALUES (1, 'a')"
works "PREPARE prepared AS INSERT INTO t VALUES (4, 'a', '2020-06-05')"
works 'EXECUTE prepared'
install_new_files
asks_to_reconnect 'ALTER EXTENSION zipper UPDATE'

# The update waits for a write that is under way, and sees its record at any isolation level.
works BEGIN
works "INSERT INTO t VALUES (3, 'a', '2020-06-05')"
PGOPTIONS='-c default_transaction_isolation=serializable' update app &
updating=$!
wait_until "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted"
works COMMIT
wait $updating

while read -r statement; do asks_to_reconnect "$statement"; done <<'SQL'
EXECUTE prepared
INSERT INTO t VALUES (1, 'a', '2020-06-05')
UPDATE t SET v = 'b'
DELETE FROM t
SELECT zipper_merge('t', 'feed', '2020-06-05')
SELECT zipper_track('feed', 'k')
UPDATE f SET v = 'b'
SELECT * FROM t WHERE zipper_asof(t, date '2020-06-02')
SELECT * FROM zipper_tables
ALTER TABLE t ADD w int
SQL
works 'TABLE feed'

expect "a late load knows just what the old connection wrote" $'9999-12-31\n9999-12-31\n2020-06-04\n2020-06-04' sql -c "
  INSERT INTO t SELECT generate_series(1, 4), 'late', '2020-06-03'; SELECT end_date FROM t WHERE v = 'late' ORDER BY k"
expect "the update found the extension's schema" t sql -c "SELECT FROM zipper_track('t', audit => true)" \
  -c "SELECT audit FROM zipper_tables WHERE relation = 't'::regclass"
