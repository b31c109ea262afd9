-- The daily view and zipper_asof(time) read only the keys and tables that a query asks for, with the same result.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA read_one_key;
SET search_path = read_one_key, public;
CREATE ROLE regress_one_key;
GRANT ALL ON SCHEMA read_one_key TO regress_one_key;
SET ROLE regress_one_key;

CREATE TABLE t (id bigint, name varchar(20), born date, price numeric);
SELECT zipper_track('t', 'id'), zipper_create_views('t');
INSERT INTO t SELECT id, 'n' || id, date '1990-01-01' + id, id / 2.0, current_date - 12 + id % 5
FROM generate_series(1, 2000) id;
UPDATE t SET name = 'changed' WHERE id % 2 = 1;
INSERT INTO t VALUES (5000, 'always', NULL, NULL, '-infinity');
CREATE TABLE pairs (shop text, id text, v int);
SELECT zipper_track('pairs', 'shop, id', grain => 'timestamptz'), zipper_create_views('pairs');
INSERT INTO pairs SELECT 's' || n / 10, '00' || n % 10, n, current_date - n % 9 * interval '17 hours' FROM generate_series(0, 1999) n;
ANALYZE t, pairs;

CREATE FUNCTION rows_read() RETURNS numeric RETURN (
  SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'read_one_key'::regnamespace);
-- OFFSET 0 keeps the condition from the rows' source.
CREATE FUNCTION compare(source text, condition text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  query text := 'SELECT count(*), string_agg(s::text, '''' ORDER BY s::text) AS all FROM (SELECT * FROM %s %s) s WHERE %s';
  before numeric := rows_read();
  quick record;
  careful record;
BEGIN
  EXECUTE format(query, source, '', condition) INTO quick;
  before := rows_read() - before;
  EXECUTE format(query, source, 'OFFSET 0', condition) INTO careful;
  RETURN concat_ws(', ', CASE WHEN quick IS NOT DISTINCT FROM careful THEN 'same' ELSE 'DIFFERENT' END, quick.count,
                   CASE WHEN before < 500 THEN 'few read' END);
END $$;

SELECT condition, compare('t_daily', condition) FROM unnest(ARRAY[
  'id = 7', '7 = id AND as_of = current_date - 2', 'id IN (7, 8)', 'id = (SELECT 9)', 'id = 0', 'id = 5000', 'id = 7 OR id = 5000',
  'id <> ALL (''{7}'') AND as_of = current_date']) condition;
SELECT condition, compare('pairs_daily', condition) FROM unnest(ARRAY[
  $$shop = 's7' AND id = '001'$$, $$shop = 's7'$$, $$id = '001'$$]) condition;
SELECT n, (SELECT count(*) FROM t_daily WHERE id = n) FROM generate_series(4, 6) n;

SELECT condition, compare('zipper_asof(current_date)', condition) FROM unnest(ARRAY[
  $$data ->> 'id' = '7' AND relation = 't'::regclass$$, $$data @> '{"id": 7.0}' AND relation::text = 't'$$,
  $$data -> 'id' = '7' AND relation IN ('t'::regclass, 0)$$, $$(data ->> 'id')::int = 7 AND relation <> 'pairs'::regclass$$,
  $$(data -> 'id')::bigint = (SELECT 7) AND relation = 't'::regclass$$, $$data @> '{"shop": "s7", "id": "001"}'$$,
  $$data ->> 'id' = '007'$$, $$(data ->> 'id')::int = 7$$, $$data ->> 'id' = 'x' AND relation = 't'::regclass$$,
  $$data ->> 'none' = 'x'$$, $$data ->> 'born' = '1990-01-08'$$, $$data @> '{"price": 3.50, "name": "changed"}'$$,
  $$data @> '{"born": null}'$$, $$data -> 'born' = 'null'$$, $$data ->> 'id' = data ->> 'v'$$, $$'{"id": 7}' @> data$$,
  $$data ->> 'id' = '7' OR relation = 'pairs'::regclass$$, $$NOT data ->> 'id' = '7'$$]) condition;
SELECT n, (SELECT data ->> 'name' FROM zipper_asof(now()) WHERE data ->> 'id' = n::text AND relation = 't'::regclass)
FROM generate_series(6, 8) n;
SET plan_cache_mode = force_generic_plan;
PREPARE one (regclass, text) AS SELECT count(*) FROM zipper_asof(now()) WHERE relation = $1 AND data ->> 'id' = $2;
EXECUTE one ('t', '7');
EXECUTE one ('pairs', '007');
EXECUTE one (NULL, NULL);
RESET plan_cache_mode;

-- A pruned table matters only to a query that could show its rows.
CREATE TABLE pruned (id int);
SELECT zipper_track('pruned', 'id');
INSERT INTO pruned VALUES (1, current_date - 20, current_date - 10);
SELECT count(*) FROM zipper_prune('pruned', current_date - 1);
SELECT count(*) FROM zipper_asof(current_date - 5) WHERE relation = 't'::regclass;
SELECT count(*) FROM zipper_asof(current_date - 5)
WHERE relation = 't'::regclass AND data ->> 'id' = '7' OR relation = 'pairs'::regclass AND data ->> 'v' = 'none';
\set VERBOSITY sqlstate
SELECT count(*) FROM zipper_asof(current_date - 5) WHERE data ->> 'id' = '7';
SELECT count(*) FROM zipper_asof(current_date - 5) WHERE relation = 't'::regclass OR data ->> 'id' = '7';
\set VERBOSITY terse

-- Policies hide the same rows.
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY recent ON t USING (name IN ('changed', 'always'));
SELECT compare('t_daily', 'id = 7'), compare('t_daily', 'id = 8'), compare('t_daily', 'id = 5000');
SELECT compare('zipper_asof(current_date)', $$relation = 't'::regclass AND data ->> 'id' = '8'$$);

RESET ROLE;
DROP SCHEMA read_one_key CASCADE;
DROP ROLE regress_one_key;
