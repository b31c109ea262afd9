-- A table with a sequence: the highest rank of a key and time wins, whichever load or statement brings it.
\i sql/include/loading.sql
CREATE FUNCTION events(list text, arguments text DEFAULT NULL) RETURNS text LANGUAGE sql
  RETURN load(format('SELECT k, v::text, n::int, d(day) dt, v IS NULL gone FROM (VALUES %s) r (k, v, n, day)', list), NULL,
              concat_ws(', ', $$date_column => 'dt', deleted_column => 'gone'$$, arguments));
CREATE VIEW steps AS SELECT count(*) FROM zipper_internal.record_store WHERE kind = 'r' AND relation::oid = to_regclass('t');

-- An event that is delivered again loses, to a deletion and to an unchanged row too. A tie goes to the last arrival.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT events($$(1, 'a', 1, 1), (2, 'a', 1, 1), (3, 'a', 1, 1)$$);
SELECT events($$(1, 'b', 20, 2), (2, NULL, 20, 2), (3, 'a', 20, 2), (4, NULL, 20, 2)$$);
SELECT events($$(1, 'x', 10, 2), (2, 'x', 10, 2), (3, 'x', 10, 2), (4, 'x', 10, 2)$$), story();
SELECT play('insert 2 1=x');
INSERT INTO t SELECT k, 'x', 10, d(2) FROM generate_series(1, 4) k;
INSERT INTO t VALUES (1, 'tie', 20, d(2));
SELECT story();
SELECT events($$(1, 'x', 30, 3), (1, 'y', 30, 3)$$);
SELECT events($$(1, NULL, NULL, 3)$$);
SELECT refusal($$SELECT load('SELECT 1 k, ''x'' v', 3, 'partial => true')$$);

-- A row that loses in a snapshot does not make its key absent.
SELECT events($$(1, 'x', 10, 2), (3, 'x', 10, 2)$$, $$mode => 'snapshot'$$), story();

-- An undated write must reach the key's highest rank, which need not be its latest. UPDATE may leave the rank alone.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT events($$(1, 'a', 50, 1), (1, 'b', 20, 2), (2, 'a', 1, 1), (2, NULL, 50, 2)$$);
INSERT INTO t VALUES (1, 'low', 30), (2, 'low', 30);
SELECT load($$SELECT k, 'low' v, 30 n FROM generate_series(1, 2) k$$, NULL, $$'snapshot'$$);
UPDATE t SET v = 'low', n = 30;
UPDATE t SET v = 'edited';
INSERT INTO t VALUES (2, 'back', 50);
SELECT story();
UPDATE t SET n = 60 WHERE k = 1;
UPDATE t SET n = NULL WHERE k = 1;
DELETE FROM t WHERE k = 1;
INSERT INTO t VALUES (1, 'low', 55);
SELECT story();
-- An unchanged undated row with a higher rank is remembered.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
INSERT INTO t VALUES (1, 'a', 1, d(1)), (1, 'a', 9, NULL), (1, 'b', 5, d(5));
SELECT story();

-- A row that is repeated stores nothing, and still ranks its day.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT count(events(format($$(1, 'a', 5, %s)$$, day), $$mode => 'snapshot'$$)) FROM generate_series(1, 9, 2) day;
TABLE steps;
SELECT events($$(1, 'x', 4, 3), (1, 'y', 4, 4)$$), story();

-- Positions rank by their type, with the first column the weightiest, and before the instant of a day.
CALL fresh('k int, v text, lsn pg_lsn, at timestamptz', $$sequence => 'lsn, at'$$);
SET DateStyle = 'SQL, DMY';
SELECT load($$SELECT 1 k, * FROM (VALUES ('later', '0/100', '2020-01-02T00:00:00.5Z', '2020-01-01 08:00'),
  ('a', '0/FF', '2020-01-03T00:00:00Z', '2020-01-01 09:00')) r (v, lsn, at, dt)$$, NULL, $$date_column => 'dt'$$);
SET DateStyle = 'ISO, MDY';
SELECT load($$SELECT 1 k, 'b' v, '0/100' lsn, '2020-01-02T00:00:00Z' at$$, 1);
SELECT v FROM t;
SELECT load($$SELECT 1 k, 'latest' v, '0/100' lsn, '2020-01-02T00:00:01Z' at$$, 1);
CALL fresh('k int, v text, n json', $$sequence => 'n'$$);

-- A lower row of the same day supplies a kept value only if it is not outranked itself.
CALL fresh('k int, v text, big text, n int', $$sequence => 'n'$$);
CREATE TABLE stream (k, v, big, n) AS VALUES (1, 'a', 'old', 1), (1, 'b', 'new', 2), (1, 'c', '?', 3);
SELECT load('SELECT * FROM stream WHERE n < 3', 1), load('SELECT * FROM stream WHERE n <> 2', 1, $$unchanged_marker => '?'$$), story();
-- A rejected row leaves no rank behind.
ALTER TABLE t ADD CHECK (v <> 'bad');
SELECT load($$SELECT 1 k, 'bad' v, '' big, 9 n$$, 1, 'max_rejected => 1'), load($$SELECT 1 k, 'd' v, '' big, 4 n$$, 1), story();

-- Rows from before the sequence rank by their own values, and NULL is the lowest.
CALL fresh('k int, v text, n int');
INSERT INTO t VALUES (1, 'a', 50, d(1)), (1, 'b', 20, d(3)), (2, 'a', NULL, d(1)), (3, 'a', NULL, d(1));
SELECT zipper_track('t', sequence => 'n');
INSERT INTO t VALUES (1, 'x', 40, d(1)), (1, 'x', 10, d(3)), (1, 'x', 30, NULL), (2, 'b', 0, d(1));
UPDATE t SET v = 'edited' WHERE k = 3;
SELECT story();
-- Without the sequence, the ranks go.
SELECT zipper_track('t', sequence => '');
TABLE steps;

-- A followed table has its own order.
CREATE TABLE f (k int PRIMARY KEY, n int);
SELECT zipper_follow('f');
SELECT zipper_track('f_history', sequence => 'n');

-- Keys that are equal but spelt differently, on partitions, through a rename and a change of the key's type.
DROP TABLE t;
CREATE TABLE t (k numeric, v text, n int) PARTITION BY LIST (k);
CREATE TABLE t1 PARTITION OF t DEFAULT;
SELECT zipper_track('t', 'k', sequence => 'n');
SELECT events($$(1.0, NULL, 20, 1)$$);
ALTER TABLE t RENAME n TO position;
INSERT INTO t1 VALUES (1.00, 'x', 10, d(1));
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT events($$(1, NULL, 20, 1), (2, 'a', 20, 1)$$);
ALTER TABLE t ALTER k TYPE text;
INSERT INTO t VALUES (1, 'x', 10, d(1)), (2, 'b', 30, d(1));
SELECT story();

\i sql/include/loading_end.sql
