#!/usr/bin/env bash
# A dump carries the records of just the tables that it takes, whatever values they hold.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TYPE land AS ENUM ('norway', 'peru');
CREATE TABLE files (land land, name text, body bytea, PRIMARY KEY (land, name));
CREATE TABLE people (name text PRIMARY KEY, city text);
SELECT zipper_track('files', journal => true), zipper_track('people', journal => true);
INSERT INTO files VALUES ('norway', 'public-name', '', '2024-01-01'), ('norway', 'public-name', '', '2024-01-09');
INSERT INTO people VALUES ('private-name', 'Oslo', '2024-01-01'), ('private-name', 'Oslo', '2024-01-09');
ALTER TYPE land RENAME VALUE 'norway' TO 'norge';
SQL

# records_in PG_DUMP_ARGUMENT...: the names that the dumped records hold.
records_in() {
  rm -rf "$SERVER_TMP/dump"
  pg_dump -Fd -f "$SERVER_TMP/dump" "$@"
  pg_restore --data-only -t records -f - "$SERVER_TMP/dump" | { grep -oE 'p[a-z]+-name' || true; } | sort -u | xargs
}

for jobs in 1 3; do
  expect "a whole dump has all records" 'private-name public-name' records_in -j "$jobs"
  expect "an excluded table has none" 'public-name' records_in -j "$jobs" -T people
  expect "nor has one that is not named" 'private-name' records_in -j "$jobs" -t people -e zipper
  expect "a schema takes its tables' records along with zipper's" 'private-name public-name' \
    records_in -j "$jobs" -n public -e zipper
done
expect "a table alone has none" '' records_in -t people

quietly sql <<'SQL'
INSERT INTO files VALUES ('peru', 'large', convert_to(repeat('x', 70000000), 'UTF8'), '2024-01-01');
INSERT INTO files VALUES ('peru', 'large', 'small', '2024-01-01');
CREATE ROLE former;
CREATE TABLE grants (id int PRIMARY KEY, acl aclitem[]);
SELECT zipper_track('grants', journal => true);
INSERT INTO grants VALUES (1, '{former=r/former}', '2024-01-01');
INSERT INTO grants VALUES (1, NULL, '2024-01-01');
DROP ROLE former;
SQL
createdb restored
pg_dump | quietly sql -d restored
expect "an old value that names a dropped role keeps no record from being restored" 2 sql -d restored \
  -c "SELECT count(*) FROM zipper_journal('grants')"
expect "a value of 70 MB that only the journal has is restored" $'1\n70000000' sql -d restored \
  -c "SELECT keys_changed FROM zipper_undo('files', (SELECT max(load_id) FROM zipper_journal('files')))" \
  -c "SELECT length(body) FROM files WHERE name = 'large'"
expect "a key of an enum type, whose hash is another here, keeps its sighting" '2024-01-08' sql -d restored \
  -c "INSERT INTO files VALUES ('norge', 'public-name', 'late', '2024-01-05') RETURNING end_date"
