#!/usr/bin/env bash
# With the new files and before the update, plain reads go on, and whatever would write or needs records asks for the update.
# pg_upgrade takes such a database along, before or after its update.
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

fill waiting
note_what_happens waiting
reads=(-c 'TABLE hashed' -c 'TABLE my_june' -c 'TABLE my_week' -c 'TABLE my_log' -c 'TABLE my_tables' -c 'TABLE visitor_history'
  -c 'TABLE timestamptz_half_open_null_current' -c "SET zipper.asof = '2020-06-07'" -c 'TABLE timestamptz_half_open_null_asof'
  -c "SELECT * FROM timestamptz_half_open_null_daily WHERE as_of = '2020-06-07'")
as_before=$(sql -d waiting -U keeper "${reads[@]}")
install_new_files

expect "tables and views read as before" "$as_before" sql -d waiting -U keeper "${reads[@]}"
expect "other tables take any command" 1 sql -d waiting -U keeper -c 'CREATE TABLE other (k int PRIMARY KEY, v text)' \
  -c 'INSERT INTO other VALUES (1)' -c 'ALTER TABLE other DROP v' -c 'TABLE other' -c 'DROP TABLE other'

while read -r statement; do
  expect_refusal "$statement" 'HINT: .*ALTER EXTENSION zipper UPDATE' -d waiting -U keeper -c "$statement"
done <<'SQL'
INSERT INTO with_primary_key VALUES (1, 'b')
INSERT INTO hashed_0 SELECT k, 'b' FROM hashed_0
UPDATE hashed SET v = 'b'
DELETE FROM with_primary_key WHERE k = 1
MERGE INTO hashed t USING inbox s ON t.k = s.k WHEN MATCHED AND s.v = 'b' THEN UPDATE SET v = s.v
UPDATE visitor SET name = 'b'
DELETE FROM visitor_all
TRUNCATE visitor
ALTER TABLE retyped ALTER k TYPE numeric
ALTER TABLE visitor RENAME name TO title
DROP TABLE visitor_all
DROP TYPE letter CASCADE
SELECT zipper_track('inbox_copy')
SELECT zipper_untrack('hashed')
SELECT zipper_merge('hashed', 'inbox', date_column => 'day')
SELECT zipper_rollback('hashed', '2020-06-02')
SELECT zipper_loads('hashed')
SQL
expect_refusal "an update that is rolled back counts for nothing" 'zipper UPDATE' -d waiting \
  -c "BEGIN; SET client_min_messages = error; ALTER EXTENSION zipper UPDATE; DELETE FROM hashed; ROLLBACK" -c 'DELETE FROM hashed'

# A dump of 0.1.0 calls none of zipper's functions.
if [[ $release == 0.1.0 ]]; then
  dump waiting waiting.dump
  restore waiting.dump restored
  expect_same_future restored
else
  if dump waiting waiting.dump 2>errors; then die "a dump was made without zipper's records"; fi
  grep -q 'ALTER EXTENSION zipper UPDATE' errors || die "the dump does not ask for the update: $(<errors)"
fi

copy waiting updated
update updated
bindir=$(server_bindir main)
server_init upgraded "$bindir"
server_stop main
quietly server_as_owner "$bindir/pg_upgrade" --no-sync --username=postgres --old-bindir="$bindir" --new-bindir="$bindir" \
  --old-datadir="$(server_data main)" --new-datadir="$(server_data upgraded)" \
  --old-port="$(server_port main)" --new-port="$(server_port main)"
server_start upgraded
server_use upgraded
update waiting
expect_same_future waiting
expect_same_future updated
