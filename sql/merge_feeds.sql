-- Sources as feeds really send them: extracts dated by updated_at, operation codes, soft deletes, markers, repeats.
\i sql/include/loading.sql

-- One extract whose rows have their own dates is no series of snapshots.
CALL fresh();
\set extract 'SELECT n k, ''a'' v, d(n) dt FROM generate_series(1, 30) n'
SELECT refusal(format('SELECT load(%L, NULL, %L)', :'extract', $$'snapshot', 'dt'$$));
SELECT load(:'extract', NULL, $$'snapshot', 'dt', force => true, dry_run => true$$);
SELECT load(:'extract', NULL, $$'snapshot', 'dt', missing_at => d(40)$$);
SELECT count(*) FROM t WHERE end_date = '9999-12-31';
-- missing_at has the guard of a snapshot.
SELECT refusal(format('SELECT load(%L, NULL, %L)', :'extract' || ' WHERE n < 5', $$date_column => 'dt', missing_at => d(41)$$));
-- Snapshots of different scopes share no key either.
DROP TABLE t;
CREATE TABLE t (shop int, k int);
SELECT zipper_track('t', 'shop, k', max_deleted => 1);
SELECT load('SELECT n % 2 shop, n k FROM generate_series(1, 30) n', 1);
SELECT load('SELECT n % 2 shop, n k, d(1 + n) dt FROM generate_series(1, 2) n', NULL, $$'snapshot', 'dt', scope => 'shop'$$);

-- missing_at closes the keys that are not listed. A row that comes with a date before the last extract holds on, a key
-- that is listed again is back, and the order of the extracts does not matter.
CREATE TABLE listed (day, k, v, dt) AS VALUES
  (10, 1, 'a', d(1)), (10, 2, 'x', d(2)), (10, 3, 'p', d(3)),
  (20, 1, 'b', d(9)),
  (30, 1, 'b', d(9)), (30, 2, 'x', d(2)), (30, 4, 'n', d(25));
CREATE FUNCTION extracts(VARIADIC days int[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  day int;
BEGIN
  CALL fresh();
  FOREACH day IN ARRAY days LOOP
    PERFORM load('SELECT k, v, dt FROM listed WHERE day = ' || day, NULL, format($a$date_column => 'dt', missing_at => d(%s)$a$, day));
  END LOOP;
  RETURN story();
END $$;
SELECT DISTINCT extracts(a, b, c, a) FROM generate_series(10, 30, 10) a, generate_series(10, 30, 10) b, generate_series(10, 30, 10) c
WHERE a <> b AND b <> c AND a <> c;
-- A late key that the next extract lacked ends there. A rollback forgets the extract.
SELECT play('insert 12 5=late'), story();
SELECT play('rollback 15; insert 12 6=late'), story();
SELECT load('SELECT 1 k, ''a'' v', NULL, $$missing_at => d(1)$$);
SELECT load('SELECT 1 k, ''a'' v, d(1) dt', 1, $$date_column => 'dt', missing_at => d(1)$$);
SELECT load('SELECT 1 k, ''a'' v, d(1) dt', NULL, $$date_column => 'dt', missing_at => '-infinity'$$);
SELECT load('SELECT 1 k, ''a'' v, d(1) dt', NULL, $$date_column => 'dt', missing_at => now() + '3 days'$$);

-- deleted_values are read in the column's type.
CALL fresh();
SELECT play('full 1 1=a 2=a 3=a 4=a');
SELECT load($$SELECT * FROM (VALUES (1, 'b', 'U'::char(3)), (2, NULL, 'D'), (3, 'b', NULL)) r (k, v, op)$$, 2,
            $$deleted_column => 'op', deleted_values => '{D,DEL}'$$);
SELECT load($$SELECT * FROM (VALUES (1, 'c', true), (4, NULL, false)) r (k, v, alive)$$, 3,
            $$deleted_column => 'alive', deleted_values => '{f}'$$), story();
SELECT load('SELECT 1 k, ''a'' v', 4, $$deleted_values => '{D}'$$);
SELECT load('SELECT 1 k, ''a'' v, 1 op', 4, $$deleted_column => 'op', deleted_values => '{}'$$);
SELECT load('SELECT 1 k, ''a'' v, 1 op', 4, $$deleted_column => 'op', deleted_values => '{NULL}'$$);

-- A deleted_column of a time type: the row holds until then.
CALL fresh();
SELECT play('full 1 3=old 4=old');
\set soft 'SELECT k, v, d(dt) dt, d(gone) gone FROM (VALUES (1, ''a'', 2, 5), (2, ''a'', 2, NULL), (3, ''a'', 4, 4), (4, ''a'', 6, 3), (5, ''a'', 2, 4), (5, ''b'', 4, NULL)) r (k, v, dt, gone)'
SELECT load(:'soft', NULL, $$date_column => 'dt', deleted_column => 'gone'$$), story();
SELECT load(:'soft', NULL, $$date_column => 'dt', deleted_column => 'gone'$$), story();
-- Its time is no snapshot, and in an undated load it is still a date.
CALL fresh();
SELECT play('full 1 1=a 2=a 3=a');
SELECT load($$SELECT k, 'a' v, d(gone)::timestamp gone FROM (VALUES (1, 3), (2, NULL), (3, NULL)) r (k, gone)$$, 5,
            $$'snapshot', deleted_column => 'gone'$$), story();
SELECT load($$SELECT k, 'a' v, gone FROM (VALUES (2, d(7)), (3, 'infinity')) r (k, gone)$$, NULL, $$deleted_column => 'gone'$$), story();
SELECT load($$SELECT 3 k, 'a' v, current_date + 5 gone$$, NULL, $$deleted_column => 'gone'$$);
-- Within a day, the later instant wins.
CALL fresh();
SELECT load($$SELECT k, v, d(0) + dt::interval dt, d(0) + gone::interval gone FROM (VALUES
  (1, 'a', '1 day', '3 days 10:00'), (1, 'b', '3 days 11:00', NULL), (2, 'a', '1 day', '3 days 10:00'), (2, 'b', '3 days 09:00', NULL))
  r (k, v, dt, gone)$$, NULL, $$date_column => 'dt', deleted_column => 'gone'$$), story();

-- unchanged_marker keeps a value, whatever its type, and NULL stays NULL.
CALL fresh('k int, v text, big int[]');
\set marked '$$date_column => ''dt'', sequence_column => ''n'', unchanged_marker => ''?''$$'
CREATE TABLE events (k, v, big, dt, n) AS VALUES (1, 'a', '{1}', d(1), 1), (1, NULL, '?', d(2), 2), (1, 'b', '{2}', d(3), 3),
  (1, 'c', '?', d(3), 4), (1, '?', '?', d(4), 5), (2, 'x', '?', d(1), 6);
SELECT load('SELECT * FROM events WHERE n < 3', NULL, :marked), story();
SELECT load('TABLE events', NULL, :marked), story();
-- Delivered again, it changes nothing. Without a journal, a late row is refused only if it keeps a value.
SELECT zipper_track('t', journal => false);
SELECT load('SELECT * FROM events WHERE n = 2', NULL, :marked);
SELECT refusal(format('SELECT load(%L, NULL, %L)', $$SELECT 1 k, 'z' v, '?' big, d(2) dt, 1 n$$, :marked));
SELECT load($$SELECT 1 k, 'z' v, '{9}' big, d(2) dt, 1 n$$, NULL, :marked), story();
CALL fresh('k int, n int, flag boolean');
SELECT load('SELECT 1 k, 5 n, true flag', 1), load('SELECT 1 k, 0 n, false flag', 2, $$unchanged_marker => '0'$$), story();

-- An earlier snapshot of the same load lacked the key, so its row continues nothing.
CALL fresh('k int, v text, w text');
SELECT load($$SELECT k, 'a' v, 'kept' w FROM generate_series(1, 2) k$$, 1);
SELECT load($$SELECT * FROM (VALUES (2, 'b', d(2)), (1, 'c', d(3)), (2, 'c', d(3))) r (k, v, dt)$$, NULL,
            $$'snapshot', 'dt', partial => true$$), story();

-- missing_columns.
SELECT load($$SELECT 2 k, 'c' v$$, 4);
SELECT load($$SELECT 2 k, 'c' v$$, 4, $$missing_columns => 'null'$$), story();
SELECT load($$SELECT 'c' v$$, 4, $$missing_columns => 'null'$$);
SELECT load($$SELECT 2 k$$, 4, $$missing_columns => 'null', partial => true$$);
SELECT load($$SELECT 2 k$$, 4, $$missing_columns => 'skip'$$);
CREATE DOMAIN required AS text NOT NULL;
CALL fresh('k int, v required');
SELECT load($$SELECT 2 k$$, 4, $$missing_columns => 'null'$$);

-- duplicates go by the source's order, in a first load and in a snapshot, and only within the highest rank.
\set repeats 'SELECT n % 2 k, n::text v, least(n, 9) rank FROM generate_series(1, 2000) n'
CALL fresh('k int, v text, rank int');
SELECT load(:'repeats', 1, $$duplicates => 'first'$$), load(:'repeats', 2, $$'snapshot', duplicates => 'last'$$),
       load(:'repeats', 3, $$duplicates => 'first', sequence_column => 'rank'$$), story();
SELECT load(:'repeats', 4, $$duplicates => 'any'$$);

-- sequence_column takes a list, and ranks by the target's type.
CALL fresh('k int, v text, lsn pg_lsn');
SELECT load($$SELECT 1 k, * FROM (VALUES ('a', '0/FF', 9), ('c', '0/100', 2), ('b', '0/100', 1)) r (v, lsn, "Line")$$, 1,
            $$sequence_column => 'lsn, "Line"'$$), story();
SELECT load($$SELECT 1 k, '0/1' lsn, * FROM (VALUES ('d', 2), ('e', 1)) r (v, "a, b")$$, 2, $$sequence_column => 'a, b'$$), story();

\i sql/include/loading_end.sql
