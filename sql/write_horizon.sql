-- With a horizon, writes can be scheduled, and current means in force at the clock.
\i sql/include/loading.sql
CREATE FUNCTION ahead(days int) RETURNS date LANGUAGE sql STABLE RETURN current_date + days;
CREATE OR REPLACE FUNCTION day_name(day date) RETURNS text LANGUAGE sql STABLE
  RETURN CASE WHEN day = current_date THEN 'today' ELSE to_char(day - current_date, 'FMS999') END;

-- The setting.
CALL fresh();
INSERT INTO t VALUES (1, 'a', ahead(-5));
SELECT zipper_create_views('t');
INSERT INTO t VALUES (1, 'later', ahead(10));
SELECT zipper_track('t', horizon => '30 days');
SELECT zipper_track('t');
SELECT horizon = '30 days' FROM zipper_tables WHERE relation = 't'::regclass;
INSERT INTO t VALUES (1, 'later', ahead(10)), (2, 'new', ahead(30));
INSERT INTO t VALUES (1, 'too late', ahead(31));
SELECT refusal(format('SELECT zipper_track(''t'', horizon => %L)', horizon)) FROM unnest('{-1 day, 1001 years}'::text[]) horizon;
CREATE TABLE flagged (k int, is_current boolean);
SELECT refusal($$SELECT zipper_track('flagged', 'k', horizon => '1 year')$$);

-- The view that was made before goes by the clock, as the writes and the status do.
SELECT k, v FROM t_current;
SELECT versions, current, closed, keys FROM zipper_status('t');
UPDATE t SET v = v || '+' RETURNING k, v;
UPDATE t_current SET v = v || '+' RETURNING k, v;
INSERT INTO t VALUES (1, 'x'), (2, 'x') ON CONFLICT (k) DO UPDATE SET v = t.v || excluded.v RETURNING k, v;
INSERT INTO t VALUES (1, 'no'), (2, 'no') ON CONFLICT DO NOTHING;
MERGE INTO t USING (VALUES (2), (3)) s (k) ON t.k = s.k
WHEN MATCHED THEN UPDATE SET v = 'm' WHEN NOT MATCHED THEN INSERT VALUES (s.k, 'm');
SELECT story();
DELETE FROM t WHERE k < 3 RETURNING k, v;
SELECT story();
SELECT * FROM zipper_restore('t', ahead(-1));
SELECT story();

-- A scheduled row that repeats the values stays too, and so does a scheduled snapshot.
CALL fresh('id serial UNIQUE, k int, v text', $$horizon => '1 year'$$);
INSERT INTO t (k, v, start_date) VALUES (1, 'a', ahead(-5)), (1, 'a', ahead(5));
UPDATE t SET v = 'b' RETURNING id, v;
SELECT story();
CALL fresh(arguments => $$horizon => '1 year'$$);
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 1 AS k, 'plan' AS v$$), ahead(9), 'snapshot') m;
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT k, 'now' AS v FROM generate_series(1, 2) k$$), mode => 'snapshot') m;
SELECT story();
SELECT day_name(at::date) FROM zipper_loads('t');
-- A rollback to today cancels all that is scheduled. A prune cannot reach it.
SELECT zipper_prune('t', ahead(1));
SELECT * FROM zipper_rollback('t', current_date);
SELECT story();

-- An undated write brings the newest values of the columns that open no version.
CALL fresh('k int, v text, seen text, o text', $$horizon => '1 year', ignore => 'seen', overwrite => 'o'$$);
INSERT INTO t VALUES (1, 'a', '1', 'old', ahead(-9)), (1, 'b', '2', 'old', ahead(-5)), (1, 'c', '3', 'old', ahead(5));
UPDATE t SET seen = 'now', o = 'new' RETURNING v, seen, o;
SELECT story();
-- So does a dated row that only scheduled ones follow, but no late one.
INSERT INTO t VALUES (1, 'b', 'dated', 'newer', ahead(0)), (1, 'b', 'late', 'late', ahead(-1));
SELECT story();

-- An undated partial row keeps the values in force now, and so does a dated one before what is scheduled.
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 1 AS k, 'partial' AS v$$), partial => true) m;
SELECT counts(m) FROM zipper_merge('t', 's', ahead(1), partial => true) m;
SELECT story();

-- So does a row with an end that is in force now.
CREATE VIEW contract AS SELECT 1 AS k, 'd' AS v, 'ends' AS seen, 'newest' AS o, ahead(-1) AS first, ahead(2) AS last;
SELECT counts(m) FROM zipper_merge('t', 'contract', date_column => 'first', end_column => 'last') m;
SELECT story();

-- An end that was put off, and a price that was cancelled, no longer end an undated write.
CALL fresh(arguments => $$horizon => '2 years'$$);
SELECT counts(m) FROM zipper_merge('t', stage($$SELECT 1 AS k, 'a' AS v, ahead(-10) AS first, ahead(30) AS last$$),
  date_column => 'first', end_column => 'last') m;
INSERT INTO t VALUES (1, 'a', ahead(20)), (2, 'a', ahead(-10)), (2, 'b', ahead(30));
UPDATE s SET last = ahead(400);
SELECT counts(m) FROM zipper_merge('t', 's', date_column => 'first', end_column => 'last') m;
SELECT versions_changed FROM zipper_correct('t', '{"k": 2}', '{"v": "a"}', ahead(30));
DELETE FROM t WHERE k = 1;
UPDATE t SET v = 'c';
SELECT story();

-- With a sequence, a scheduled row's rank counts among the key's.
CALL fresh('k int, v text, n int', $$horizon => '1 year', sequence => 'n'$$);
INSERT INTO t VALUES (1, 'a', 1, ahead(-5)), (1, 'c', 5, ahead(5));
INSERT INTO t VALUES (1, 'lower', 4);
INSERT INTO t VALUES (1, 'higher', 6);
UPDATE t SET v = 'b';
SELECT story();

-- An adopted history counts as a snapshot of its last boundary in the past.
DROP TABLE t;
CREATE TABLE t (k, v, start_date, end_date) AS
VALUES (1, 'a', ahead(-5), ahead(4)), (1, 'b', ahead(5), date '9999-12-31'), (2, 'x', ahead(-5), '9999-12-31');
SELECT zipper_track('t', 'k', horizon => '1 year');
UPDATE t SET v = 'now';
SELECT story();

-- A write that would join a version which a policy hides is refused.
CREATE ROLE regress_scheduler;
GRANT USAGE ON SCHEMA loading TO regress_scheduler;
GRANT ALL ON t TO regress_scheduler;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY begun ON t USING (start_date <= current_date);
SET ROLE regress_scheduler;
UPDATE t SET v = 'b' WHERE k = 1;
UPDATE t SET v = 'c' WHERE k = 1;
RESET ROLE;
SELECT story();
DROP OWNED BY regress_scheduler;
DROP ROLE regress_scheduler;

-- A version comes into force by itself.
CALL fresh(arguments => $$grain => 'timestamptz', horizon => '1 hour'$$);
SELECT zipper_create_views('t');
BEGIN;
INSERT INTO t VALUES (1, 'first', now()), (1, 'second', now() + '20 ms');
SELECT v FROM t_current;
COMMIT;
SELECT pg_sleep(0.03);
SELECT v FROM t_current;
UPDATE t SET v = v || '+' RETURNING v;
\i sql/include/loading_end.sql
