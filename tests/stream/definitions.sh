#!/usr/bin/env bash
# Changes of the source's definitions, of which the log says little or nothing. Each leaves a history that is right, or
# a gap where it may not be.
# shellcheck source=tests/stream/pair.bash
source "$(dirname "$0")/pair.bash"
start_pair

plain=(added renamed swapped dropped stepwise widened moved vacuumed labelled hidden defaulted volatile rewritten retyped
  readded passing relabelled replaced unpublished gone keyless viewed)
partitioned=(grown cut detached attached lost refilled visited fleeting)
{
  echo "CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE TYPE size AS ENUM ('s');"
  for table in "${plain[@]}"; do
    echo "CREATE TABLE $table (id int PRIMARY KEY, a int, b varchar(5)); INSERT INTO $table VALUES (1, 1, 'x'), (2, 2, 'y');"
  done
  for table in "${partitioned[@]}"; do
    echo "CREATE TABLE $table (id int PRIMARY KEY, a int) PARTITION BY LIST (id);
          CREATE TABLE ${table}_1 PARTITION OF $table FOR VALUES IN (1);
          CREATE TABLE ${table}_2 PARTITION OF $table FOR VALUES IN (2); INSERT INTO $table VALUES (1, 1), (2, 2);"
  done
  echo "ALTER TABLE relabelled ADD mood mood DEFAULT 'sad'; ALTER TABLE labelled ADD size size DEFAULT 's';"
} | on_source
init s --schema public --exclude hidden.b
before=$(sql -c 'SELECT complete_until FROM zipper_streams')

on_source <<'SQL'
ALTER TABLE added ADD start_date int;
UPDATE added SET start_date = 1 WHERE id = 1;
UPDATE added SET start_date = 2 WHERE id = 1;

UPDATE renamed SET a = 3 WHERE id = 1;
ALTER TABLE renamed RENAME a TO c;
ALTER TABLE renamed RENAME id TO key;
UPDATE renamed SET c = 4 WHERE key = 1;

BEGIN;
ALTER TABLE swapped RENAME a TO c;
ALTER TABLE swapped RENAME b TO a;
ALTER TABLE swapped RENAME c TO b;
COMMIT;

UPDATE dropped SET b = 'z' WHERE id = 1;
ALTER TABLE dropped DROP b;
UPDATE dropped SET a = a;

ALTER TABLE stepwise ADD c date;
UPDATE stepwise SET c = '2020-01-01', b = 'z' WHERE id = 1;
ALTER TABLE stepwise RENAME a TO d;
UPDATE stepwise SET d = 5 WHERE id = 1;
ALTER TABLE stepwise DROP b;
UPDATE stepwise SET d = 6 WHERE id = 1;

ALTER TABLE widened ALTER b TYPE varchar(9);
UPDATE widened SET b = 'more text' WHERE id = 1;
ALTER TABLE moved RENAME TO elsewhere;
UPDATE elsewhere SET a = 3 WHERE id = 1;
VACUUM FULL vacuumed;
ALTER TYPE size ADD VALUE 'm';
ALTER TABLE hidden RENAME b TO c;
UPDATE hidden SET c = 'psst';
CREATE TABLE grown_3 PARTITION OF grown FOR VALUES IN (3);
INSERT INTO grown VALUES (3, 3);

ALTER TABLE defaulted ADD c int DEFAULT 7;
ALTER TABLE volatile ADD c serial;
ALTER TABLE rewritten ALTER a TYPE int USING a * 100;
UPDATE rewritten SET a = 0;
ALTER TABLE retyped ALTER b TYPE int USING ascii(b), ALTER id TYPE bigint;
UPDATE retyped SET b = 0 WHERE id = 1;
ALTER TABLE readded DROP b, ADD b varchar(5);
UPDATE readded SET b = 'new' WHERE id = 1;
ALTER TABLE passing RENAME a TO c;
UPDATE passing SET c = 3;
ALTER TABLE passing RENAME c TO a;
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
CREATE TABLE successor (b varchar(5), id int PRIMARY KEY, a int);
INSERT INTO successor VALUES ('x', 1, 1), ('z', 3, 3);
ALTER TABLE replaced RENAME TO predecessor;
ALTER TABLE successor RENAME TO replaced;
ALTER PUBLICATION zipper_s DROP TABLE unpublished;
UPDATE unpublished SET a = 3 WHERE id = 1;
ALTER PUBLICATION zipper_s ADD TABLE unpublished;
UPDATE gone SET a = 3 WHERE id = 1;
DROP TABLE gone;

TRUNCATE cut_1;
ALTER TABLE detached DETACH PARTITION detached_1;
CREATE TABLE attached_3 (id int NOT NULL, a int);
INSERT INTO attached_3 VALUES (3, 3);
ALTER TABLE attached ATTACH PARTITION attached_3 FOR VALUES IN (3);
DROP TABLE lost_1;
TRUNCATE refilled_1;
INSERT INTO refilled VALUES (1, 1);
ALTER TABLE visited DETACH PARTITION visited_1;
ALTER TABLE visited ATTACH PARTITION visited_1 FOR VALUES IN (1);
CREATE TABLE fleeting_3 PARTITION OF fleeting FOR VALUES IN (3);
INSERT INTO fleeting VALUES (3, 3);
DROP TABLE fleeting_3;
SQL
during=$(source_now)
catch_up

expect 'a new column is filled, and the period gives way to its name' '1|1|x|2' sql -c 'TABLE s.added ORDER BY id LIMIT 1'
expect 'each of its values is a version' '{NULL,1,2}' \
  sql -c 'SELECT array_agg(start_date ORDER BY zipper_start_date) FROM s.added_history WHERE id = 1'
expect 'and travel shows it from its commit on' 2 at "$during" 'SELECT max(start_date) FROM s.added'
expect 'a renamed column keeps its past' '(1,1) (1,3) (1,4)* (2,2)*' versions renamed 'key, c'
expect 'so do two that swap names' '(1,x,1)* (2,y,2)*' versions swapped 'id, a, b'
expect 'a dropped column keeps its past, and opens no version' '(1,x) (1,z)* (2,y)*' versions dropped 'id, b'
expect 'its view loses it' $'1|1\n2|2' sql -c 'TABLE s.dropped ORDER BY id'
expect 'a stream that is behind follows each step' '(1,1,x,) (1,1,z,2020-01-01) (1,5,z,2020-01-01) (1,6,,2020-01-01)* (2,2,y,)*' \
  versions stepwise 'id, d, b, c'
expect 'a wider type is taken over' '(1,x) (1,"more text")* (2,y)*' versions widened 'id, b'
expect 'a renamed table keeps its history' '(1,1) (1,3)* (2,2)*' versions moved 'id, a'
expect 'an excluded column stays so under another name' '(1,1)* (2,2)*' versions hidden 'id, a'
expect 'and is nowhere' 0 sql -c "SELECT count(*) FROM s.hidden_history h WHERE h::text ~ 'psst'"
expect 'a new partition is streamed' '(1,1)* (2,2)* (3,3)*' versions grown 'id, a'
for table in added renamed swapped dropped stepwise widened moved vacuumed labelled hidden grown keyless; do
  expect "table $table has no gap" '0 closed, 0 open' gaps "$table"
done

expect 'a default reaches rows that were not written' '(1,) (1,7)* (2,) (2,7)*' versions defaulted 'id, c'
expect 'values that no cast keeps stay in a column of their own' '(1,x,) (1,,0)* (2,y,) (2,,121)*' versions retyped 'id, b_old, b'
expect 'so do those of a column that was dropped and added' $'1|new\n2|' sql -c 'SELECT id, b FROM s.readded ORDER BY id'
expect 'a renamed label is copied' '(1,sad) (1,blue)* (2,sad) (2,blue)*' versions relabelled 'id, mood'
expect 'a history goes on with the table that takes its name' '(1,1,x)* (2,2,y) (3,3,z)*' versions replaced 'id, a, b'
expect 'and the old one leaves the publication' 0 on_source -c "SELECT count(*) FROM pg_publication_tables WHERE tablename = 'predecessor'"
expect 'a dropped table has no current rows' '(1,1) (1,3) (2,2)' versions gone 'id, a'
for table in defaulted volatile rewritten retyped readded passing relabelled replaced unpublished gone cut detached attached \
  lost refilled visited fleeting; do
  expect "table $table has a gap, with the change in it" 't' \
    sql -c "SELECT since > '$before' AND since < '$during' AND until > '$during' FROM zipper_gaps('s.$table')"
done
expect 'travel refuses a time in a gap' 55000 sqlstate -c "SELECT zipper_travel('$during')" -c 'TABLE s.cut'
expect 'but not one before it' 2 at "$before" 'SELECT count(*) FROM s.cut'
expect_equal 'all histories equal the source again'
quietly zipper stream status s

on_source -c 'ALTER TABLE keyless DROP CONSTRAINT keyless_pkey' -c 'ALTER PUBLICATION zipper_s DROP TABLE unpublished' \
  -c 'CREATE TABLE gone (id int PRIMARY KEY, a int)' -c 'INSERT INTO gone VALUES (1, 9)' -c 'UPDATE replaced SET a = 9 WHERE id = 1'
expect_refusal 'a table that loses its key stops' 'keyless is not streamed, as it has no primary key' zipper stream run s --once
on_source -c 'UPDATE keyless SET a = 3 WHERE id = 1' -c 'UPDATE unpublished SET a = 4 WHERE id = 1'
expect 'and it is taken out of the publication, so that it takes updates' '0 closed, 1 open' gaps keyless
expect 'the others go on' '(1,1) (1,9)* (2,2) (3,3)*' versions replaced 'id, a'
expect 'a table that is made again goes on with its history' '(1,1) (1,3) (1,9)* (2,2)' versions gone 'id, a'
on_source -c 'ALTER TABLE keyless ADD PRIMARY KEY (id)'
expect_refusal 'a table that somebody took out is not put back' 'unpublished is not streamed' zipper stream run s --once
expect 'one that has its key again is' '(1,1) (1,3)* (2,2)*' versions keyless 'id, a'
expect_refusal 'status tells of it' 'unpublished is not streamed' zipper stream status s
expect_refusal 'verify counts its differences' '1 difference (0 missing, 1 different, 0 extra)' zipper stream verify s unpublished
expect 'resync puts it back' 'public.unpublished: 0 inserted, 1 updated, 0 deleted' zipper stream resync s unpublished

on_source -c 'CREATE TABLE late (id int PRIMARY KEY, a int, b int)' -c 'INSERT INTO late VALUES (1, 1, 1)'
expect 'resync takes in a new table' 'public.late: 1 inserted, 0 updated, 0 deleted' zipper stream resync s late --exclude late.b
expect 'whose history begins there' 55000 sqlstate -c "SELECT zipper_travel('$before')" -c 'TABLE s.late'

sql -c 'CREATE VIEW report AS SELECT a FROM s.viewed' -c 'DROP TABLE s.vacuumed_history CASCADE' 2>/dev/null
on_source -c 'ALTER TABLE viewed ADD c int' -c 'UPDATE late SET a = 2' -c 'UPDATE vacuumed SET a = 3'
catch_up
expect 'a table whose history was dropped leaves the stream' 0 on_source -c "SELECT count(*) FROM pg_publication_tables WHERE tablename = 'vacuumed'"
on_source -c 'ALTER TABLE viewed DROP a' -c 'UPDATE viewed SET c = 1 WHERE id = 1'
expect_refusal "a user's view is never dropped" 'on it: view public.report' zipper stream run s --once
sql -c 'DROP VIEW report'
catch_up
expect 'and nothing is lost by the wait' '(1,) (1,1)* (2,)*' versions viewed 'id, c'
expect 'the new table is streamed' '(1,1) (1,2)*' versions late 'id, a'
expect_equal 'the histories equal the source in the end'
