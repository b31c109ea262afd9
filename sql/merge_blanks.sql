-- A column that is empty throughout a load must not blank the table unasked.
\i sql/include/loading.sql
CREATE FUNCTION try(query text, arguments text DEFAULT NULL) RETURNS text LANGUAGE sql
  RETURN refusal(format('SELECT load(%L, 2, %L)', query, concat_ws(', ', arguments, 'dry_run => true')));
CALL fresh('k int, v text, n int, unused int', $$overwrite => 'n'$$);
SELECT load($$SELECT k, 'a' v, k n, NULL::int unused FROM generate_series(1, 100) k$$, 1);

SELECT try($$SELECT k, NULL v, n, unused FROM t$$, $$'snapshot'$$);
SELECT name, split_part(try(query, arguments), E'\n', 1) FROM (VALUES
  ('empty text', $$SELECT k, '' v, n, unused FROM t$$, NULL),
  ('overwritten', $$SELECT k, v, NULL::int n, unused FROM t$$, NULL),
  ('left out', $$SELECT k, n FROM t$$, $$missing_columns => 'null'$$),
  ('partial', $$SELECT k, NULL v FROM t WHERE k <= 21$$, 'partial => true'),
  ('periods', $$SELECT k, NULL v, n, unused, d(2) b, d(9) e FROM t$$, $$date_column => 'b', end_column => 'e'$$),
  ('a fifth', $$SELECT k, NULL v, n, unused FROM t WHERE k <= 20$$, NULL),
  ('one value', $$SELECT k, CASE k WHEN 50 THEN v END v, n, unused FROM t$$, $$'snapshot'$$),
  ('kept', $$SELECT k, NULL v, n, unused FROM t$$, 'ignore_nulls => true'),
  ('new keys', $$SELECT k + 100 k, NULL v, n, unused FROM t$$, NULL),
  ('forced', $$SELECT k, NULL v, n, unused FROM t$$, 'force => true')) cases (name, query, arguments);
-- New keys do not make the share smaller.
SELECT refusal($$SELECT load('SELECT k, NULL v, k n, NULL::int unused FROM generate_series(71, 500) k', 2)$$);
SELECT count(v) FROM t;

-- Ten keys may always lose a value.
CALL fresh();
SELECT load($$SELECT k, 'a' v FROM generate_series(1, 10) k$$, 1);
SELECT load($$SELECT k, NULL v FROM t$$, 2);

-- Snapshots that share no key are an extract, however few its rows.
CALL fresh();
SELECT refusal($$SELECT play('fulls 1=a@1 2=b@2')$$);
\i sql/include/loading_end.sql
