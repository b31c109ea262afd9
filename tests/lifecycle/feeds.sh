#!/usr/bin/env bash
# Ranks, rejects, extracts and the snapshot of adoption survive a dump, and an erased key is in none of them.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
# The hash of a numeric key does not survive a dump, and that of a text key does.
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE by_text (k text, v int, n timestamptz);
CREATE TABLE by_number (k numeric, v int, n timestamptz);
SELECT zipper_track('by_text', 'k', sequence => 'n'), zipper_track('by_number', 'k', sequence => 'n');
CREATE TEMP TABLE feed (k, v, n, dt, gone) AS VALUES
  ('7700770077007700', NULL, '2020-02-01', '2020-01-01', true), ('7700770077007700', 'bad', '2020-02-01', '2020-01-02', false),
  ('2', '1', '2020-02-01', '2020-01-01', false);
SET datestyle = 'SQL, DMY';
SELECT zipper_merge(relation, 'feed', date_column => 'dt', deleted_column => 'gone', max_rejected => 1,
                    missing_at => '2020-01-05') FROM zipper_tables;
CREATE TABLE adopted (k, v, start_date, end_date) AS VALUES
  (1, 1, date '2020-01-01', NULL::date), (2, 1, '2020-01-09', NULL);
SELECT zipper_track('adopted', 'k');
SQL
createdb copy
pg_dump | quietly sql -d copy
export PGDATABASE=copy

for table in by_text by_number; do
  expect "a lower event loses in the restored $table" '' \
    sql -c "INSERT INTO $table VALUES ('7700770077007700', 5, '2020-01-15', '2020-01-01'), ('2', 5, '2020-01-15', NULL) RETURNING k"
  expect 'a late key ends at the extract that lacked it' 2020-01-04 \
    sql -c "INSERT INTO $table VALUES ('3', 5, '2020-01-15', '2020-01-02') RETURNING end_date"
  expect 'the row of an extract is still told from a dated change' $'2020-01-01|1\n2020-01-03|7\n2020-01-05|1' \
    sql -q -c "INSERT INTO $table VALUES ('2', 7, '2020-03-01', '2020-01-03')" -c "SELECT start_date, v FROM $table WHERE k = '2' ORDER BY 1"
  expect 'the rejects belong to their load' 'bad|merge' \
    sql -c "SELECT data->>'v', action FROM zipper_rejects('$table') JOIN zipper_loads('$table') USING (load_id)"
  quietly sql -c "SELECT zipper_erase('$table', '{\"k\": \"7700770077007700\"}')"
done
[[ $(pg_dump) != *7700770077007700* ]] || die 'an erased key is in a dump'

quietly sql -c "SELECT zipper_track('adopted', complete_until => '-infinity')"
expect 'the snapshot of adoption can still be taken away' t \
  sql -c "INSERT INTO adopted VALUES (1, 2, '2020-01-07') RETURNING end_date IS NULL"
