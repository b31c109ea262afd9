-- Which time a write or a row has, and what it leaves behind.
\i sql/include/loading.sql

-- An undated write that changes nothing was still seen, so a late row ends there. Key 5 was not seen.
CALL fresh();
INSERT INTO t SELECT k, 'a', d(1) FROM generate_series(1, 5) k;
INSERT INTO t VALUES (1, 'a');
UPDATE t SET v = v WHERE k = 2;
SELECT load($$SELECT 3 k, 'a' v$$, NULL);
SET zipper.sieve = on;
SELECT load($$SELECT 4 k, 'a' v$$, NULL);
RESET zipper.sieve;
INSERT INTO t SELECT k, 'late', d(5) FROM generate_series(1, 5) k;
SELECT story();

-- A change in the same transaction still starts at the clock.
CALL fresh(arguments => $$grain => 'timestamptz', journal => false$$);
INSERT INTO t VALUES (1, 'a', d(1));
BEGIN;
INSERT INTO t VALUES (1, 'a');
INSERT INTO t VALUES (1, 'b');
SELECT v FROM t WHERE start_date = now();
COMMIT;

-- Only the latest such time of a key is kept, whether it came alone or in a merge.
CREATE FUNCTION stored() RETURNS bigint LANGUAGE sql AS $$
  SELECT sum(pg_column_size(records)) FROM zipper_internal.record_store WHERE relation = to_regclass('t') AND kind = 'e' $$;
CREATE PROCEDURE repeat_writes(rounds int) LANGUAGE plpgsql AS $$
BEGIN
  FOR round IN 1..rounds LOOP
    INSERT INTO t VALUES (1, 'b');
    COMMIT;
    PERFORM zipper_merge('t', 's');
    COMMIT;
  END LOOP;
END $$;
SELECT load($$SELECT k, 'b' v FROM generate_series(2, 1500) k$$, NULL);
CALL repeat_writes(2);
SELECT stored() AS after_two \gset
CALL repeat_writes(8);
SELECT stored() < 1.1 * :after_two;
-- With a journal, that waits for a trim.
SELECT zipper_track('t', journal => true);
CALL repeat_writes(8);
SELECT zipper_trim_journal('t', now()) IS NOT NULL;
SELECT stored() < 1.1 * :after_two;
INSERT INTO t SELECT k, 'late', start_date + interval '1 us' FROM t WHERE v = 'b';
SELECT v, count(*) FROM t WHERE zipper_asof(t, now()) GROUP BY 1;

-- Whole seconds do not run ahead of the clock.
CALL fresh('k int, v int, start_date timestamptz(0), end_date timestamptz(0)');
DO $$ BEGIN FOR round IN 1..100 LOOP INSERT INTO t VALUES (1, round); COMMIT; END LOOP; END $$;
SELECT v, start_date <= now() FROM t WHERE zipper_asof(t, now());
DO $$ BEGIN FOR round IN 1..20 LOOP PERFORM load(format('SELECT 1 k, %s v', round), NULL, $a$'snapshot'$a$); COMMIT; END LOOP; END $$;
SELECT v, start_date <= now() FROM t WHERE zipper_asof(t, now());
DELETE FROM t;
SELECT count(*) FROM t WHERE zipper_asof(t, now());

-- Text with an offset is an instant. Text without one stays as it is, even in the hour that the clocks skip.
SET TimeZone = 'Europe/Oslo';
CALL fresh();
SELECT load($$SELECT * FROM (VALUES (1, 'later', '2020-01-01T23:30:00-08:00'), (1, 'earlier', '2020-01-02T01:00:00Z'),
                                    (2, 'local', '2020-01-01 23:30')) s (k, v, u)$$, NULL, $$date_column => 'u'$$);
SELECT story();
CALL fresh(arguments => $$grain => 'timestamp'$$);
SELECT load($$SELECT * FROM (VALUES (1, 'a', '2020-01-01T12:00:00Z', '2020-01-02 12:00+09'), (2, 'b', '2020-03-29 02:30', NULL))
              s (k, v, u, e)$$, NULL, $$date_column => 'u', end_column => 'e'$$);
SELECT * FROM t ORDER BY k;

-- Adoption closes the gaps of one tick, and keeps the real one of key 2.
SET TimeZone = UTC;
CREATE FUNCTION adopted(tick interval) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  DROP TABLE t;
  CREATE TABLE t (k, v, start_date, end_date) AS VALUES
    (1, 'a', d(1)::timestamp, d(2) - tick), (1, 'b', d(2), d(5) - tick), (1, 'c', d(5), NULL),
    (2, 'x', d(1), d(3)), (2, 'y', d(9), NULL);
  PERFORM zipper_track('t', 'k');
  RETURN story() || (SELECT ', in force ' || sum(end_date - start_date) FROM t);
END $$;
SELECT tick, adopted(tick) FROM unnest('{0, 1 us, 1 ms, 3 ms, 1 s, 1 min, 1 day, 7 s}'::interval[]) tick;
-- A member who is away for a day now and then, and a gap among versions that touch, are real.
DROP TABLE t;
CREATE TABLE t (k, start_date, end_date) AS SELECT 1, d(n)::timestamp, d(n + 1)::timestamp FROM generate_series(1, 7, 2) n;
SELECT zipper_track('t', 'k');
SELECT story();
DROP TABLE t;
CREATE TABLE t (k, v, start_date, end_date) AS
  SELECT 1, n, d(n)::timestamp, d(n + 1) - CASE n WHEN 2 THEN interval '1 s' ELSE '0' END FROM generate_series(1, 4) n;
SELECT zipper_track('t', 'k');
SELECT end_date FROM t WHERE v = 2;

-- A lease's end stays its end, however many leases share it.
DROP TABLE t;
CREATE TABLE t (k, start_date, end_date) AS VALUES (1, d(1), date '2118-12-31'), (2, d(1), '2118-12-31'), (3, d(1), '9999-12-31');
SELECT zipper_track('t', 'k', repair => true);
SELECT k, end_date, zipper_asof(t, date '2119-01-01') FROM t ORDER BY k;
DROP TABLE t;
CREATE TABLE t (k, start_date, end_date) AS VALUES (1, d(1), date '2118-12-31'), (2, d(1), '2120-12-31');
SELECT refusal($$SELECT zipper_track('t', 'k')$$);
\i sql/include/loading_end.sql
