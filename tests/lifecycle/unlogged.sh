#!/usr/bin/env bash
# A crash empties an unlogged table, and what zipper remembered of its loads goes with it.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE extract (k, v) AS VALUES (1, 'a');
CREATE UNLOGGED TABLE born (k int, v text);
CREATE TABLE altered (k int, v text);
CREATE UNLOGGED TABLE relogged (k int, v text);
CREATE TABLE mixed (k int, v text) PARTITION BY LIST (k);
CREATE TABLE mixed_kept PARTITION OF mixed FOR VALUES IN (1);
CREATE TABLE names AS SELECT unnest('{born, altered, relogged, mixed}'::regclass[]) AS name;
SELECT zipper_track(name, 'k') FROM names;
CREATE UNLOGGED TABLE mixed_lost PARTITION OF mixed DEFAULT;
SELECT zipper_merge(name, 'extract', day, 'snapshot') FROM names, unnest('{2020-01-01, 2020-01-05}'::date[]) day;
ALTER TABLE altered SET UNLOGGED;
SQL

late_end() { sql -c "INSERT INTO $1 VALUES ($2, 'late', '2020-01-02') RETURNING end_date" 2>&1 | sed '/^DETAIL\|^HINT/d'; }

createdb restored
pg_dump | quietly sql -d restored
PGDATABASE=restored expect "a dump keeps the loads" 2020-01-04 late_end born 2

server_restart main
expect "a clean restart keeps the loads" 2020-01-04 late_end born 2

server_crash main
server_start main
expect "the lost loads are not listed" $'0|\n0|' sql -c "
  SELECT (SELECT count(*) FROM zipper_loads(name)), (zipper_status(name)).last_load
  FROM unnest('{born, altered}'::regclass[]) name"
sql -c 'ALTER TABLE relogged SET LOGGED'
for table in born altered relogged; do
  expect "in table $table, they end no late row" 9999-12-31 late_end "$table" 2
done
quietly sql -c "SELECT zipper_merge('born', 'extract', '2020-01-09', 'snapshot')"
expect "a later load counts" 2020-01-08 late_end born 3
expect "where some partitions are left, so are the records, with a warning" \
  $'WARNING:  zipper\'s records of table "mixed" are missing\n2020-01-04' late_end mixed 1
