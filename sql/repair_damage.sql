-- zipper_check and zipper_repair.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA repair_damage;
SET search_path = repair_damage, public;

CREATE TABLE userinfo (userid text, mobile text, dt date);
INSERT INTO userinfo VALUES ('001', 'a', '2020-06-20'), ('002', 'a', '2020-06-20'), ('003', 'a', '2020-06-20'),
  ('002', 'b', '2020-06-21'), ('004', 'b', '2020-06-21'), ('002', 'c', '2020-06-25'), ('003', 'c', '2020-06-25');

-- The hand-written recipe: the day's rows, and the old ones with the day's keys closed.
CREATE PROCEDURE hive(history regclass, day date) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($sql$
    WITH old AS (DELETE FROM %1$s RETURNING *)
    INSERT INTO %1$s
    SELECT userid, mobile, dt, date '9999-12-31' FROM userinfo WHERE dt = $1
    UNION ALL
    SELECT b.userid, b.mobile, b.start_date,
           CASE WHEN b.end_date = '9999-12-31' AND a.userid IS NOT NULL THEN $1 - 1 ELSE b.end_date END
    FROM (SELECT * FROM userinfo WHERE dt = $1) a RIGHT JOIN old b ON a.userid = b.userid $sql$, history) USING day;
END $$;
CREATE TABLE once (userid text, mobile text, start_date date, end_date date);
CREATE TABLE twice (LIKE once);
CREATE TABLE doubled (LIKE once);
CALL hive('once', '2020-06-20'); CALL hive('once', '2020-06-21'); CALL hive('once', '2020-06-25');
CALL hive('twice', '2020-06-20'); CALL hive('twice', '2020-06-21'); CALL hive('twice', '2020-06-21');
CALL hive('twice', '2020-06-25'); CALL hive('twice', '2020-06-25');
-- Here each day's rows were loaded twice.
INSERT INTO userinfo TABLE userinfo;
CALL hive('doubled', '2020-06-20'); CALL hive('doubled', '2020-06-21'); CALL hive('doubled', '2020-06-25');
SELECT (SELECT count(*) FROM once), (SELECT count(*) FROM twice), (SELECT count(*) FROM doubled);

-- Repair gives the history of a single run, and loses no row.
SELECT zipper_track('twice', 'userid');
SELECT zipper_track('twice', 'userid', repair => true), zipper_track('doubled', 'userid', repair => true);
(TABLE once EXCEPT ALL TABLE twice) UNION ALL (TABLE twice EXCEPT ALL TABLE once);
(TABLE once EXCEPT ALL TABLE doubled) UNION ALL (TABLE doubled EXCEPT ALL TABLE once);
SELECT * FROM twice_rejected ORDER BY userid, start_date;
SELECT count(*) FROM doubled_rejected;

-- Damage to a tracked table, by a write that went round the triggers.
CREATE TABLE t (k int, v text, is_current boolean);
SELECT zipper_track('t', 'k');
ALTER TABLE t DISABLE TRIGGER USER;
INSERT INTO t VALUES
  (1, 'overlaps', false, '2020-01-01', '2020-01-10'), (1, 'b', true, '2020-01-05', '9999-12-31'),
  (2, 'inverted', false, '2020-01-05', '2020-01-01'),
  (3, 'unflagged', false, '2020-01-01', '9999-12-31'),
  (4, 'flagged', true, '2020-01-01', '2020-01-02'),
  (5, 'gap', false, '2020-01-01', '2020-01-02'), (5, 'b', true, '2020-01-09', '9999-12-31'),
  (6, 'second current', true, '2020-01-01', 'infinity'), (6, 'b', true, '2020-01-03', '9999-12-31'),
  (7, 'no start', false, NULL, '2020-01-02'),
  (8, 'same start', false, '2020-01-01', '2020-01-02'), (8, 'b', true, '2020-01-01', '9999-12-31'),
  (9, 'other open end', true, '2020-01-01', 'infinity');
ALTER TABLE t ENABLE TRIGGER USER;
SELECT * FROM zipper_check('t');
SELECT problem, key FROM zipper_repair('t', dry_run => true) EXCEPT ALL SELECT problem, key FROM zipper_check('t');
SELECT count(*), to_regclass('t_rejected') FROM t;

-- A table that merely has the name is left alone.
CREATE TABLE t_rejected (k int, reason text);
INSERT INTO t_rejected VALUES (5, 'not a version');
SELECT count(*) FROM zipper_repair('t');
BEGIN;
SELECT * FROM zipper_erase('t', '{"k": 5}');
TABLE t_rejected;
ROLLBACK;
DROP TABLE t_rejected;

SELECT problem, key FROM zipper_repair('t');
SELECT * FROM t ORDER BY k, start_date;
SELECT * FROM t_rejected ORDER BY k;
SELECT count(*) FROM zipper_check('t');
SELECT count(*) FROM zipper_repair('t');
SELECT action, updated, deleted FROM zipper_loads('t') ORDER BY load_id;

-- A later repair adds to the rejected rows, whatever has become of the table.
CREATE SCHEMA repair_elsewhere;
ALTER TABLE t RENAME k TO id;
ALTER TABLE t ADD w int, ALTER id TYPE text;
ALTER TABLE t RENAME TO u;
ALTER TABLE u SET SCHEMA repair_elsewhere;
SET search_path = repair_elsewhere, public;
ALTER TABLE u DISABLE TRIGGER USER;
INSERT INTO u VALUES ('x', repeat('long', 100000), false, '2020-01-05', '2020-01-01', 1);
ALTER TABLE u ENABLE TRIGGER USER;
SELECT problem, key FROM zipper_repair('u');
SELECT * FROM zipper_erase('u', '{"id": "8"}');
SELECT id, length(v), w FROM u_rejected ORDER BY id;
DROP SCHEMA repair_elsewhere CASCADE;
SET search_path = repair_damage, public;

-- Across partitions, with a compound key.
CREATE TABLE p (a int, b text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE p_closed PARTITION OF p FOR VALUES FROM (MINVALUE) TO ('9999-12-31');
CREATE TABLE p_current PARTITION OF p DEFAULT;
INSERT INTO p VALUES (1, 'x', '2020-01-01', '9999-12-31'), (1, 'x', '2020-01-05', '9999-12-31'),
  (1, 'x', '2020-01-05', '2020-01-04'), (1, 'y', '2020-01-01', '9999-12-31');
SELECT zipper_track('p', 'a, b', repair => true);
SELECT tableoid::regclass, * FROM p ORDER BY b, start_date;
TABLE p_rejected;

SELECT * FROM zipper_check('once');
SELECT * FROM zipper_repair('once');
SELECT * FROM zipper_check(NULL);
SELECT * FROM zipper_repair('p', NULL);

DROP SCHEMA repair_damage CASCADE;
