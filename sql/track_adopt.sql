-- zipper_track on a table that holds history already.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA track_adopt;
SET search_path = track_adopt, public;

-- The Hive layout. Key 2 has a gap, key 3 is gone, and key 4 has equal neighbours.
CREATE TABLE hive (k int, v text, start_date date, end_date date);
INSERT INTO hive VALUES (1, 'a', '2020-01-01', '2020-01-04'), (1, 'b', '2020-01-05', '9999-12-31'),
  (2, 'a', '2020-01-01', '2020-01-02'), (2, 'a', '2020-01-10', '9999-12-31'), (3, 'a', '2020-01-01', '2020-01-01'),
  (4, 'a', '2020-01-01', '2020-01-02'), (4, 'a', '2020-01-03', '9999-12-31');
CREATE TABLE hive_before AS TABLE hive;
SELECT zipper_track('hive', 'k');
SELECT count(*) FROM ((TABLE hive EXCEPT ALL TABLE hive_before) UNION ALL (TABLE hive_before EXCEPT ALL TABLE hive)) d;
SELECT count(*) FROM zipper_check('hive');
SELECT k, v FROM hive h WHERE zipper_asof(h, date '2020-01-04') ORDER BY k;

-- Its latest boundary, 2020-01-10, counts as a snapshot: a late load leaves the current rows alone.
CREATE TABLE late AS SELECT * FROM (VALUES (1, 'late'), (3, 'late')) late (k, v);
SELECT inserted, updated, deleted FROM zipper_merge('hive', 'late', '2020-01-07', 'snapshot');
INSERT INTO hive VALUES (1, 'next', '2020-01-11');
SELECT * FROM hive ORDER BY k, start_date;

-- The open end is taken from the rows, and a flag that is added tells the truth.
CREATE TABLE far (k int, start_date date, end_date date);
INSERT INTO far VALUES (1, '2020-01-01', '2020-01-02'), (1, '2020-02-01', '2999-12-31');
SELECT zipper_track('far', 'k', current_column => 'is_current');
INSERT INTO far VALUES (2, '2020-03-01');
SELECT * FROM far ORDER BY k, start_date;

-- A dbt snapshot: timestamps, half-open, NULL for open, and columns of its own that differ in each version.
CREATE TABLE dbt (id int, v text, dbt_scd_id text, dbt_updated_at timestamp, dbt_valid_from timestamp,
  dbt_valid_to timestamp);
INSERT INTO dbt VALUES (1, 'a', 'h1', '2020-01-01 10:00', '2020-01-01 10:00', '2020-01-02 10:00'),
  (1, 'b', 'h2', '2020-01-02 10:00', '2020-01-02 10:00', NULL),
  (2, 'a', 'h3', '2020-01-01 10:00', '2020-01-01 10:00', '2020-01-02 10:00'),
  (2, 'a', 'h4', '2020-01-03 10:00', '2020-01-03 10:00', NULL);
SELECT zipper_track('dbt', 'id', 'dbt_valid_from', 'dbt_valid_to', ignore => 'dbt_scd_id, dbt_updated_at');
SELECT bounds, open_end FROM zipper_tables WHERE relation = 'dbt'::regclass;
CREATE TABLE today AS SELECT * FROM (VALUES (1, 'c'), (2, 'a')) today (id, v);
SELECT updated, unchanged FROM zipper_merge('dbt', 'today', '2020-01-04 10:00', 'snapshot');
SELECT id, v, dbt_scd_id, dbt_valid_from, dbt_valid_to FROM dbt ORDER BY id, dbt_valid_from;

-- Rows that mark deletions become gaps. The last deletion is the snapshot, which cuts an earlier change short.
CREATE TABLE marked (id int, v text, dbt_is_deleted text, start_date timestamp, end_date timestamp);
INSERT INTO marked VALUES (1, 'a', 'False', '2020-01-01', NULL),
  (2, 'a', 'False', '2020-01-01', '2020-01-09'), (2, 'a', 'True', '2020-01-09', NULL),
  (3, 'a', 'False', '2020-01-01', '2020-01-02'), (3, 'a', 'True', '2020-01-02', '2020-01-03'), (3, 'b', NULL, '2020-01-03', NULL);
SELECT zipper_track('marked', 'id', deleted_column => 'gone');
SELECT zipper_track('marked', 'id', deleted_column => 'v');
SELECT zipper_track('marked', 'id', complete_until => 'infinity');
SELECT zipper_track('marked', 'id', deleted_column => 'dbt_is_deleted');
ALTER TABLE marked DROP dbt_is_deleted;
SELECT * FROM marked ORDER BY id, start_date;
CREATE TABLE changed AS SELECT 1 id, 'b' v, timestamp '2020-01-07' updated_at;
SET client_min_messages = notice;
\set VERBOSITY default
SELECT updated FROM zipper_merge('marked', 'changed', date_column => 'updated_at', dry_run => true);
-- complete_until moves that snapshot, or takes it away.
SELECT zipper_track('marked', complete_until => '2020-01-08');
SELECT updated FROM zipper_merge('marked', 'changed', date_column => 'updated_at', dry_run => true);
SELECT zipper_track('marked', complete_until => '-infinity');
SELECT updated FROM zipper_merge('marked', 'changed', date_column => 'updated_at');
\set VERBOSITY sqlstate
SET client_min_messages = warning;
SELECT * FROM marked WHERE id = 1 ORDER BY start_date;
CREATE TABLE dated (k int, v text, gone boolean, start_date date, end_date date);
INSERT INTO dated VALUES (1, 'a', false, '2020-01-01', NULL), (2, 'a', true, '2020-01-09', NULL);
SELECT zipper_track('dated', 'k', deleted_column => 'gone', complete_until => '-infinity');
INSERT INTO dated VALUES (1, 'b', false, '2020-01-07'), (2, 'b', false, '2020-01-07');
SELECT * FROM dated ORDER BY k, start_date;

-- Half-open dates overlap by a day under the default bounds, and the hint says so.
CREATE TABLE half_open (k int, start_date date, end_date date);
INSERT INTO half_open VALUES (1, '2020-01-01', '2020-01-05'), (1, '2020-01-05', NULL);
\set VERBOSITY default
SELECT zipper_track('half_open', 'k');
\set VERBOSITY sqlstate
\echo :LAST_ERROR_SQLSTATE
SELECT zipper_track('half_open', 'k', bounds => '[)');

-- Broken history is refused with its first keys.
CREATE TABLE broken AS SELECT n k, date '2020-01-01' start_date, date '9999-12-31' end_date
  FROM generate_series(1, 7) n, generate_series(1, 2);
\set VERBOSITY default
SELECT zipper_track('broken', 'k');
\set VERBOSITY sqlstate
-- So are two open ends, a wrong flag, and two rows of a key in a table without periods.
CREATE TABLE two_ends (k int, start_date date, end_date date);
INSERT INTO two_ends VALUES (1, '2020-01-01', NULL), (2, '2020-01-01', '9999-12-31'), (3, '2020-01-01', '9999-12-31');
CREATE TABLE flagged AS SELECT 1 k, date '2020-01-01' start_date, date '9999-12-31' end_date, 0 is_current;
CREATE TABLE twice AS SELECT 1 k, n v FROM generate_series(1, 2) n;
SELECT zipper_track('two_ends', 'k');
SELECT zipper_track('flagged', 'k');
SELECT zipper_track('twice', 'k');
SELECT zipper_track('two_ends', 'k', repair => true), zipper_track('flagged', 'k', repair => true),
       zipper_track('twice', 'k', since => '2020-01-01', repair => true);
SELECT * FROM two_ends ORDER BY k;
SELECT * FROM flagged;
SELECT *, 'kept' FROM twice UNION ALL SELECT *, 'rejected' FROM twice_rejected;

-- With starts but no ends, repair chains the versions.
CREATE TABLE starts (k int, v text, start_date date);
INSERT INTO starts VALUES (1, 'b', '2020-01-05'), (1, 'a', '2020-01-01'), (1, 'c', '2020-01-09');
SELECT zipper_track('starts', 'k', current_column => 'is_current', repair => true);
SELECT * FROM starts ORDER BY v;

-- A default on the start would date every INSERT.
CREATE TABLE defaulted (k int, v text, start_date date NOT NULL DEFAULT '1900-01-01', end_date date);
INSERT INTO defaulted (k, v) VALUES (1, 'a');
SELECT zipper_track('defaulted', 'k');
INSERT INTO defaulted (k, v) VALUES (1, 'b');
SELECT v, start_date > '2020-01-01', end_date IS NULL FROM defaulted ORDER BY v;

-- An end that is some years away may be open or true, so the caller must say.
CREATE TABLE near (k int, v text, start_date date, end_date date);
SELECT current_date + 9000 AS far \gset
INSERT INTO near VALUES (1, 'a', '2020-01-01', :'far');
SELECT zipper_track('near', 'k');
SELECT zipper_track('near', 'k', open_end => :'far');
UPDATE near SET v = 'b' RETURNING v, start_date <= current_date;
SELECT v, end_date = :'far' FROM near ORDER BY v;

-- Dates that are kept as text are not guessed at.
CREATE TABLE texts (k int, start_date text, end_date text);
SELECT zipper_track('texts', 'k');

-- Versions are imported from a table that a query would read in parallel.
CREATE TABLE exported AS SELECT k, date '2020-01-01' AS start_date, date '9999-12-31' AS end_date
FROM generate_series(1, 2000) k;
CREATE TABLE imported (k int PRIMARY KEY);
SELECT zipper_track('imported');
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT versions FROM zipper_internal.import_versions('imported', 'exported', false);
SELECT count(*) FROM imported;

DROP SCHEMA track_adopt CASCADE;
