-- zipper_prune.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA forget_prune;
SET search_path = forget_prune, public;

CREATE TABLE t (k int, v text);
SELECT zipper_track('t', 'k');
INSERT INTO t VALUES (1, 'ends the day before', '2020-01-01', '2020-01-09'), (1, 'starts on it', '2020-01-10', NULL),
  (2, 'ends on it', '2020-01-01', '2020-01-10'), (3, 'current', '2020-01-01', NULL),
  (4, 'long gone', '2020-01-01', '2020-01-01');
INSERT INTO t VALUES (3, 'current', '2020-01-20');
SELECT * FROM zipper_prune('t', '2020-01-10', dry_run => true);
SELECT count(*), (SELECT count(*) FROM zipper_loads('t')) FROM t;
SELECT * FROM zipper_prune('t', '2020-01-10');
SELECT * FROM t ORDER BY k;
SELECT * FROM zipper_prune('t', '2020-01-10');
SELECT action, at, deleted FROM zipper_loads('t') ORDER BY load_id;

-- Nothing earlier can be written any more, even after a prune of an earlier time.
SELECT * FROM zipper_prune('t', '2020-01-02');
CREATE TABLE s AS SELECT 3 k, 'late'::text v;
SELECT updated FROM zipper_merge('t', 's', '2020-01-09');
INSERT INTO t VALUES (9, 'late', '2020-01-09');
INSERT INTO t VALUES (9, 'late', '2020-01-08', '2020-01-09');
SELECT * FROM zipper_rollback('t', '2020-01-09');
SELECT * FROM zipper_retract('t', '2020-01-01');
-- The time itself can, and the later sighting of key 3 still counts.
SELECT updated FROM zipper_merge('t', 's', '2020-01-10');
SELECT * FROM t WHERE k = 3 ORDER BY start_date;
SELECT * FROM zipper_rollback('t', '2020-01-10');
INSERT INTO t VALUES (9, 'late', '2020-01-09');

-- A half-open version is no longer in force at its end.
CREATE TABLE stamped (k int, v text);
SELECT zipper_track('stamped', 'k', grain => 'timestamptz', open_end => 'null');
INSERT INTO stamped VALUES (1, 'a', '2020-01-01 10:00'), (1, 'b', '2020-01-01 11:00');
SELECT * FROM zipper_prune('stamped', '-infinity');
SELECT * FROM zipper_prune('stamped', '2020-01-01 10:59:59.999999');
SELECT * FROM zipper_prune('stamped', '2020-01-01 11:00');
SELECT * FROM zipper_prune('stamped', now());
UPDATE stamped SET v = 'c';
SELECT v FROM stamped ORDER BY start_date;

-- A version that a fact refers to stays.
CREATE TABLE dimension (id serial PRIMARY KEY, k int, v text);
SELECT zipper_track('dimension', 'k');
INSERT INTO dimension (k, v, start_date) VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-02');
CREATE TABLE facts (id int REFERENCES dimension);
INSERT INTO facts SELECT id FROM dimension WHERE v = 'a';
SELECT * FROM zipper_prune('dimension', '2020-02-01');
SELECT count(*) FROM dimension;

SELECT * FROM zipper_prune('t', 'infinity');
SELECT * FROM zipper_prune('t', NULL);
SELECT * FROM zipper_prune('s', '2020-01-01');

DROP SCHEMA forget_prune CASCADE;
