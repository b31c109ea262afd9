\i sql/include/loading.sql
-- What each bounds, open end and flag stores.
CREATE FUNCTION stored(columns text, arguments text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  CALL fresh(columns, arguments);
  PERFORM play('insert 1 1=a; changes 3 1=b; insert 5 1=c; changes 7 1; rollback 5');
  RETURN QUERY EXECUTE 'SELECT t::text FROM t ORDER BY start_date';
END $$;
SET TimeZone = 'UTC';
SELECT stored('k int, v text', NULL);
SELECT stored('k int, v text, is_current boolean', $$bounds => '[)', open_end => 'infinity'$$);
SELECT stored('k int, v text, is_current int', $$open_end => 'null'$$);
SELECT stored('k int, v text', $$open_end => '2999-12-31', current_column => 'live'$$);
SELECT stored('k int, v text', $$grain => 'timestamptz'$$);
SELECT stored('k int, v text', $$grain => 'timestamp', open_end => 'null'$$);

-- A given time is read on the caller's connection, whatever the table's zone.
CALL fresh(arguments => $$time_zone => 'Asia/Tokyo'$$);
SET TimeZone = 'America/New_York';
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 1 k, 'a' v$$), '2020-01-01 23:30') m;
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 2 k, 'x' v$$), '2020-01-03 02:00+00') m;
SELECT story();
CALL fresh(arguments => $$grain => 'timestamp', time_zone => 'Asia/Tokyo'$$);
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 1 k, 'a' v$$), '2020-01-01') m;
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 1 k, 'b' v$$), '2020-01-01 12:00:00.000001') m;
SELECT * FROM t ORDER BY start_date;

-- The clock is read in the table's zone. These two zones never share a date.
SET TimeZone = 'Etc/GMT+12';
CALL fresh(arguments => $$time_zone => 'Etc/GMT-14'$$);
INSERT INTO t VALUES (1, 'a') RETURNING start_date = (now() AT TIME ZONE 'Etc/GMT-14')::date;
CALL fresh(arguments => $$grain => 'timestamp', time_zone => 'Etc/GMT-14'$$);
INSERT INTO t VALUES (1, 'a') RETURNING start_date = now() AT TIME ZONE 'Etc/GMT-14';
SET TimeZone = :'noon_zone';

-- Tomorrow may be written, and the clock then never stamps earlier.
CALL fresh();
INSERT INTO t VALUES (1, 'a', d(1)), (1, 'b', current_date + 1), (2, 'x', d(1)), (2, 'x', current_date + 1);
INSERT INTO t VALUES (1, 'c');
UPDATE t SET v = 'y' WHERE k = 2;
SELECT story();
INSERT INTO t VALUES (3, 'p', current_date + 2);
INSERT INTO t VALUES (3, 'p', 'infinity');
SELECT zipper_merge('t', stage($$SELECT 3 k, 'p' v$$), current_date + 2);
SELECT zipper_merge('t', 's', 'infinity');
SELECT zipper_merge('t', stage($$SELECT 3 k, 'p' v, current_date + 2 dt$$), date_column => 'dt');

-- An undated row that changes nothing is remembered, and so is an undated snapshot.
CALL fresh();
SELECT play('changes 1 1=a 2=x');
SELECT load($$SELECT 1 k, 'a' v$$, NULL);
UPDATE t SET v = v;
SELECT play('changes 2 1=b 2=y'), story();
SELECT load($$SELECT 1 k, 'b' v$$, NULL, $$'snapshot'$$);
SELECT play('changes 3 1=c 3=p'), story();

-- With timestamps, a transaction gives a key one version.
CALL fresh(arguments => $$grain => 'timestamptz'$$);
INSERT INTO t VALUES (1, 'a'), (2, 'x'), (3, 'p') RETURNING start_date = now();
BEGIN;
UPDATE t SET v = 'b' WHERE k = 1;
SAVEPOINT inner_one;
INSERT INTO t VALUES (1, 'c');
RELEASE inner_one;
SELECT load($$SELECT 1 k, 'd' v$$, NULL);
UPDATE t SET v = 'y' WHERE k = 2;
UPDATE t SET v = 'x' WHERE k = 2;
DELETE FROM t WHERE k = 3;
INSERT INTO t VALUES (3, 'q'), (4, 'brief');
DELETE FROM t WHERE k = 4;
SELECT k, v, start_date = now(), end_date = now() FROM t ORDER BY k, start_date;
COMMIT;
INSERT INTO t VALUES (5, 'z', now() + interval '25 hours');
SELECT load($$SELECT 5 k, 'z' v, 'infinity' dt$$, NULL, $$date_column => 'dt'$$);

-- That holds too for a key that was last observed after the clock.
CALL fresh(arguments => $$grain => 'timestamptz'$$);
INSERT INTO t SELECT k, 'a', now() + interval '1 hour' FROM generate_series(1, 2) k;
BEGIN;
UPDATE t SET v = 'b' WHERE k = 1;
INSERT INTO t VALUES (1, 'c');
DELETE FROM t WHERE k = 2;
INSERT INTO t VALUES (2, 'c');
COMMIT;
SELECT k, v, extract(microseconds FROM start_date - min(start_date) OVER ()) FROM t ORDER BY k, start_date;

-- A version may hold since ever.
CALL fresh();
INSERT INTO t VALUES (1, 'b', d(2)), (1, 'a', '-infinity');
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 2 k, 'x' v$$), '-infinity') m;
SELECT * FROM t ORDER BY k, start_date;
\i sql/include/loading_end.sql
