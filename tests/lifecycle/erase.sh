#!/usr/bin/env bash
# After zipper_erase, the key is nowhere in a dump.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
# Each step leaves the keys in another of zipper's records.
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE extract (name text, city text, gone boolean);
INSERT INTO extract VALUES ('forget-me', 'Oslo', false), ('keep-me', 'Oslo', false), ('never-here', NULL, true);

CREATE TABLE person (name text, city text, start_date date, end_date date);
INSERT INTO person
SELECT name, town, '2020-05-01', '9999-12-31' FROM extract, unnest('{Lima, Rome}'::text[]) town WHERE NOT gone;
SELECT zipper_track('person', 'name', repair => true);
SELECT zipper_merge('person', 'extract', day, deleted_column => 'gone')
FROM unnest('{2020-06-01, 2020-06-03}'::date[]) day;
SELECT zipper_merge('person', 'extract', '2020-06-05', 'snapshot', deleted_column => 'gone', scope => 'name');
INSERT INTO person SELECT name, city, '2020-06-07' FROM extract WHERE NOT gone;

CREATE TABLE account (name text PRIMARY KEY);
SELECT zipper_follow('account');
INSERT INTO account SELECT name FROM extract WHERE NOT gone;
DELETE FROM account;
DROP TABLE extract;
SQL

# mentions KEY [PG_DUMP_ARGUMENT]...: whether a dump has the key, as text or among packed bytes.
mentions() {
  local hex dump
  hex=$(sql -c "SELECT encode('$1', 'hex')")
  dump=$(pg_dump "${@:2}")
  if [[ $dump == *"$1"* || $dump == *"$hex"* ]]; then echo yes; else echo no; fi
}

for key in forget-me never-here; do
  expect "zipper's own records have $key in a form that this test can find" yes \
    mentions "$key" --exclude-table-data='public.*'
  quietly sql -c "SELECT zipper_erase(relation, '{\"name\": \"$key\"}') FROM zipper_tables"
  expect "$key is nowhere in a dump after its erasure" no mentions "$key"
done

expect "what is known of other keys stays" 2020-06-02 \
  sql -c "INSERT INTO person VALUES ('keep-me', 'Bergen', '2020-06-02') RETURNING end_date"
