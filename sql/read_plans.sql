-- The planner sees the predicates as the conditions that one would write by hand.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

CREATE FUNCTION condition(grain regtype, bounds text, open_end text, predicate text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  CREATE TABLE t (k int, at date);
  PERFORM zipper_track('t', 'k', grain => grain, bounds => bounds, open_end => open_end);
  result := plan('SELECT ' || predicate || ' FROM t', 'VERBOSE')->'Output'->>0;
  DROP TABLE t;
  RETURN result;
END $$;
\pset format unaligned

-- A constant has the column's type, whichever it was given in.
SELECT *, condition(grain::regtype, bounds, open_end, $$zipper_asof(t, '2020-06-21')$$)
FROM (VALUES ('date', '[]', '9999-12-31'), ('date', '[)', 'infinity'), ('date', '[]', 'null'),
             ('timestamptz', '[)', '9999-12-31'), ('timestamp', '[)', 'null')) l(grain, bounds, open_end);
SELECT predicate, condition('date', '[)', '9999-12-31', predicate) FROM unnest(ARRAY[
  $$zipper_asof(t, timestamp '2020-06-21 23:00')$$,
  $$zipper_asof(t, 'infinity')$$,
  $$zipper_asof(t, at)$$,
  $$zipper_between(t, '2020-06-21', '2020-06-25')$$,
  $$zipper_between(t, '2020-06-25', '2020-06-21')$$]) predicate;

CREATE TABLE history AS
SELECT k, k * n AS v, date '2020-01-01' + 10 * n AS start_date,
       CASE n WHEN 2 THEN '9999-12-31' ELSE date '2020-01-10' + 10 * n END AS end_date
FROM generate_series(1, 3000) k, generate_series(0, 2) n;
SELECT zipper_track('history', 'k');
CREATE TABLE facts AS SELECT 1 + n % 3000 AS k, date '2020-01-01' + n % 31 AS day FROM generate_series(1, 9000) n;
ANALYZE history, facts;

-- One key is looked up in the index.
SELECT in_plan($$SELECT * FROM history h WHERE k = 7 AND zipper_asof(h, '2020-01-15')$$, 'Index Cond');
SELECT in_plan($$SELECT * FROM history h WHERE k = 7 AND zipper_between(h, '2020-01-15', '2020-01-25')$$, 'Index Cond');

-- A join gets the same nodes and estimates.
SELECT array_agg(node) AS nodes, array_agg(node) = array_agg(by_hand) AS same_nodes
FROM ROWS FROM (
  in_plan('SELECT sum(v) FROM facts f JOIN history h ON h.k = f.k AND zipper_asof(h, day)', 'Node Type'),
  in_plan('SELECT sum(v) FROM facts f JOIN history h ON h.k = f.k AND start_date <= day AND end_date >= day',
          'Node Type')) p(node, by_hand);
SELECT plan('SELECT FROM facts f JOIN history h ON h.k = f.k AND zipper_asof(h, day)', 'COSTS')->'Plan Rows' =
       plan('SELECT FROM facts f JOIN history h ON h.k = f.k AND start_date <= day AND end_date >= day',
            'COSTS')->'Plan Rows' AS same_estimate;

-- Partitions of the end column are pruned when planning, or else when running.
CREATE TABLE aged (LIKE history) PARTITION BY RANGE (end_date);
CREATE TABLE aged_old PARTITION OF aged FOR VALUES FROM (MINVALUE) TO ('2020-01-15');
CREATE TABLE aged_new PARTITION OF aged FOR VALUES FROM ('2020-01-15') TO ('9999-12-31');
CREATE TABLE aged_open PARTITION OF aged FOR VALUES FROM ('9999-12-31') TO (MAXVALUE);
INSERT INTO aged SELECT * FROM history WHERE k <= 100;
SELECT zipper_track('aged', 'k'), zipper_create_views('aged'), zipper_create_views('history');
ANALYZE aged;
SELECT in_plan($$SELECT * FROM aged a WHERE zipper_asof(a, '2020-01-18')$$, 'Relation Name');
SELECT in_plan($$SELECT * FROM aged a WHERE zipper_between(a, '2020-01-18', '2020-02-01')$$, 'Relation Name');
SELECT in_plan('TABLE aged_current', 'Relation Name');
SET plan_cache_mode = force_generic_plan;
PREPARE on_day (timestamptz) AS SELECT * FROM aged a WHERE zipper_asof(a, $1);
SELECT in_plan($$EXECUTE on_day('2020-01-18')$$, 'Relation Name');
RESET plan_cache_mode;
SET zipper.asof = '2020-01-18';
SELECT jsonb_path_query(plan('TABLE aged_asof', 'ANALYZE'), 'strict $.** ? (@."Actual Loops" == 0)."Relation Name"')
       AS never_read;

-- One key is read from one hash partition, through each view too.
CREATE TABLE hashed (LIKE history) PARTITION BY HASH (k);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO hashed SELECT * FROM history WHERE k <= 100;
SELECT zipper_track('hashed', 'k'), zipper_create_views('hashed');
SELECT query, in_plan(query, 'Relation Name') FROM unnest(ARRAY[
  $$SELECT * FROM hashed h WHERE k = 1 AND zipper_asof(h, '2020-01-18')$$,
  $$SELECT * FROM hashed_current WHERE k = 1$$,
  $$SELECT * FROM hashed_asof WHERE k = 1$$]) query;

-- The views find one key in the index.
SELECT name, in_plan(format('SELECT * FROM %s WHERE k = 7', name), 'Index Cond') ~ 'k = 7.*end_date >=' AS by_index
FROM unnest(ARRAY['history_current', 'history_asof']) name;

-- The daily view expands only the days and keys that are asked for: all of them would be millions of rows.
SELECT query, rows_handled(query) < 20000 AS small FROM unnest(ARRAY[
  $$SELECT * FROM history_daily WHERE as_of = '2020-01-15'$$,
  $$SELECT * FROM history_daily WHERE as_of = '2020-01-15' AND k = 7$$]) query;
SELECT rows_handled('SELECT * FROM history_daily WHERE k = 7') <= greatest(9000, 3 * (current_date - '2019-12-30'))
       AS small;
SET plan_cache_mode = force_generic_plan;
PREPARE one_day (date) AS SELECT * FROM history_daily WHERE as_of = $1;
SELECT rows_handled($$EXECUTE one_day('2020-01-15')$$) < 20000 AS small;
RESET plan_cache_mode;

-- Parallel workers can take the predicate, its run-time form and the as-of view.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
CREATE FUNCTION opaque(date) RETURNS date VOLATILE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
SELECT query, 'Gather' IN (SELECT in_plan(query, 'Node Type')) AS parallel,
       differences(query, 'SELECT sum(k) FROM generate_series(1, 3000) k')
FROM unnest(ARRAY[
  $$SELECT sum(v) FROM history h WHERE zipper_asof(h, '2020-01-18')$$,
  $$SELECT sum(v) FROM history h WHERE zipper_asof(h, opaque('2020-01-18'))$$,
  $$SELECT sum(v) FROM history_asof$$]) query;
SELECT change, count(*) FROM zipper_diff('history', '2020-01-01', '2020-01-18') GROUP BY 1;

DROP SCHEMA reading CASCADE;
