#!/usr/bin/env bash
# A followed schema and its gaps survive a dump, and its tables load with their rows on a server without zipper.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
quietly sql -c 'CREATE EXTENSION zipper' -f "$ZIPPER_ROOT/sql/include/rentals.sql"
quietly sql <<'SQL'
SELECT FROM zipper_follow_schema('public', 'zoo', audit => true, skip => '{login}');
UPDATE clerk SET name = 'O''Neil';
ALTER TABLE bike DISABLE TRIGGER ALL;
UPDATE bike SET rate = 1000;
ALTER TABLE bike ENABLE TRIGGER ALL;
SQL

rows() {
  sql -d "$1" -c "SELECT format('SELECT %L, count(*), md5(string_agg(t::text, '''' ORDER BY t::text)) FROM %1\$s t;', oid::regclass)
    FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('public', 'zoo') ORDER BY 1" | sql -d "$1"
}
state() {
  rows "$1"
  sql -d "$1" -c 'SELECT * FROM zipper_health ORDER BY relation::text' -c "SELECT * FROM zipper_gaps('bike')"
}
before=$(state "$PGDATABASE")
plain_rows=$(rows "$PGDATABASE")
pg_dump >"$SERVER_TMP/all.sql"
pg_dump --format=custom >"$SERVER_TMP/all.dump"

createdb serial
quietly sql -d serial -f "$SERVER_TMP/all.sql"
createdb parallel
pg_restore --exit-on-error --jobs=3 --dbname=parallel "$SERVER_TMP/all.dump"
for copy in serial parallel; do
  expect "a $copy restore keeps the rows, the gaps and each history's start" "$before" state "$copy"
  expect "after it, the schema is followed as before" 'zoo.later_history|t' sql -d "$copy" \
    -c 'CREATE TABLE later (k int PRIMARY KEY)' -c 'ALTER TABLE login ADD at date' \
    -c "SELECT relation, audit FROM zipper_tables WHERE follows IN ('later'::regclass, 'login'::regclass)"
  expect "and a write that passes its triggers still opens a gap" 1 sql -d "$copy" \
    -c 'SET session_replication_role = replica' -c 'DELETE FROM payment_2023' \
    -c "SELECT count(*) FROM zipper_gaps('payment')"
done

createdb in_steps
pg_dump --schema-only | quietly sql -d in_steps
expect "a history that comes without its data starts with the restore" t \
  sql -d in_steps -c "SELECT bool_and(complete_since > now() - interval '1 day') FROM zipper_health"
pg_dump --data-only --disable-triggers 2>/dev/null | quietly sql -d in_steps
expect "the data then bring their own start and gaps" "$before" state in_steps

# A role that may not create the extension stands in for a server that lacks it.
sql -c 'CREATE ROLE guest LOGIN' -c 'CREATE DATABASE by_psql OWNER guest' -c 'CREATE DATABASE by_pg_restore OWNER guest'
pg_dump --no-owner | psql -Xq -U guest by_psql >/dev/null 2>&1
pg_restore --no-owner -U guest --dbname=by_pg_restore "$SERVER_TMP/all.dump" 2>/dev/null || true
constraints() {
  sql -d "$1" -c "SELECT count(*) FROM pg_constraint
    WHERE contype IN ('p', 'u', 'f') AND connamespace::regnamespace::text IN ('public', 'zoo')"
}
for copy in by_psql by_pg_restore; do
  expect "without zipper, loading $copy brings every table and history with its rows" "$plain_rows" rows "$copy"
  expect "and with its keys" "$(constraints "$PGDATABASE")" constraints "$copy"
  sql -d "$copy" -c 'UPDATE bike SET rate = 1'
done

quietly sql -c 'SET client_min_messages = warning' -c 'DROP EXTENSION zipper CASCADE' -c 'CREATE EXTENSION zipper'
expect "the schema's settings go with the extension" '' \
  sql -c 'CREATE TABLE later (k int PRIMARY KEY)' -c 'SELECT relation FROM zipper_tables'
