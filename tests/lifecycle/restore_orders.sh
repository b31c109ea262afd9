#!/usr/bin/env bash
# A restore is whole in any order that pg_restore --jobs could take. The triggers of a partitioned table wait for no
# rows, so any of them may be there, without the others, when its partitions are filled.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TYPE size AS ENUM ('s', 'm', 'l', 'xl');
CREATE TABLE tracked (id int PRIMARY KEY, v int) PARTITION BY HASH (id);
CREATE TABLE followed (id int PRIMARY KEY, v int) PARTITION BY HASH (id);
-- A restore gives the labels other hashes, so these rows change partition.
CREATE TABLE sized (id size PRIMARY KEY, v int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE %1$s_%2$s PARTITION OF %1$s FOR VALUES WITH (MODULUS 2, REMAINDER %2$s)', name, n)
FROM unnest('{tracked, followed, sized}'::text[]) name, generate_series(0, 1) n \gexec
SELECT zipper_track('tracked', journal => true), zipper_track('sized'), zipper_follow('followed');
INSERT INTO tracked SELECT id, day / 5, date '2020-01-01' + day FROM generate_series(1, 6) id, unnest('{0, 4, 8}'::int[]) day;
INSERT INTO sized SELECT id, day / 5, date '2020-01-01' + day FROM unnest(enum_range(NULL::size)) id, unnest('{0, 4, 8}'::int[]) day;
INSERT INTO followed SELECT generate_series(1, 6), 0;
UPDATE followed SET v = 1;
SQL

# The late rows end on 4 January only if the sightings of the 5th are there.
report() {
  sql "$@" 2>&1 <<'SQL'
BEGIN;
TABLE followed_history ORDER BY id, start_date;
SELECT count(*) FROM zipper_journal('tracked');
INSERT INTO tracked VALUES (1, 7, '2020-01-03');
INSERT INTO sized VALUES ('m', 7, '2020-01-03');
UPDATE followed SET v = 2;
TABLE tracked ORDER BY id, start_date;
TABLE sized ORDER BY id, start_date;
SELECT v, count(*) FROM followed_history GROUP BY v ORDER BY v;
SQL
}
original=$(report)

# restore_in_order DUMP FIRST SECOND SEED
restore_in_order() {
  awk -v first="$2" -v second="$3" -v seed="$4" -f "$LIFECYCLE_LIB/legal_order.awk" >"$SERVER_TMP/order" \
    <(pg_restore --list --section=data --section=post-data "$1") <(pg_restore --list --verbose "$1")
  dropdb --if-exists restored 2>/dev/null
  createdb --template=bare restored
  pg_restore --exit-on-error --use-list="$SERVER_TMP/order" --dbname=restored "$1"
}

expect_whole() {
  restore_in_order "$@"
  expect "${1##*/}, with \"$2\" first and seed $4" "$original" report -d restored
}

pg_dump --format=custom --file="$SERVER_TMP/direct"
pg_dump --format=custom --load-via-partition-root --file="$SERVER_TMP/via_root"
createdb bare
pg_restore --exit-on-error --section=pre-data --dbname=bare "$SERVER_TMP/direct"
for dump in "$SERVER_TMP"/{direct,via_root}; do
  for first in ' TRIGGER ' '~zipper_version|zipper_follow ' 'zipper_settings|zipper_follow_truncate' 'zipper_internal'; do
    expect_whole "$dump" "$first" ' TABLE DATA ' 1
  done
  # Each partition is finished before the next gets its rows.
  expect_whole "$dump" ' (TRIGGER|CONSTRAINT|INDEX) ' ' TABLE DATA ' 2
  for seed in 3 4; do expect_whole "$dump" . . "$seed"; done
done

pg_dump --format=custom --exclude-table-data=zipper_internal.records --file="$SERVER_TMP/rows_alone"
restore_in_order "$SERVER_TMP/rows_alone" ' TRIGGER ' ' TABLE DATA ' 1
expect "rows that come after the triggers, and without their records, say so" 1 grep -c 'records .* are missing' \
  <(sql -d restored -c "INSERT INTO sized VALUES ('m', 7, '2020-01-03')" 2>&1)
