\i sql/include/loading.sql
CALL fresh('k int, v text, n smallint');
SELECT load($$SELECT k, 'a' v, 0 n FROM generate_series(1, 100) k$$, 1);
CREATE TABLE before AS TABLE t;

-- Bad arguments.
SELECT zipper_merge(NULL, 's');
SELECT zipper_merge('t', NULL);
SELECT zipper_merge('t', 't');
SELECT zipper_merge('t', 's', mode => 'full');
SELECT zipper_merge('t', 's', mode => NULL);
SELECT zipper_merge('t', 's', extra_columns => 'ignore');
SELECT zipper_merge('t', 's', dry_run => NULL);
SELECT zipper_merge('t', 's', scope => 'k');
SELECT zipper_merge('t', 's', mode => 'snapshot', scope => 'v');
SELECT zipper_merge('t', 's', mode => 'snapshot', scope => 'k; SELECT 1');
SELECT zipper_merge('t', 's', date_column => 'n', deleted_column => 'n');
SELECT zipper_merge('t', 's', mode => 'snapshot', scope => 'nothing');
SELECT zipper_merge('t', 's', date_column => 'nothing');
SELECT zipper_merge('t', 's', deleted_column => 'nothing');
SELECT zipper_merge('t', 's', sequence_column => 'ctid');
CREATE SEQUENCE numbers;
SELECT zipper_merge('t', 'numbers');
SELECT zipper_merge('t', 0);
SELECT refusal($$SELECT zipper_merge('before', 's')$$);

-- No rows.
SELECT refusal($q$SELECT load($$SELECT 1 k, 'a' v, 0 n WHERE false$$, NULL)$q$);
SELECT load($$SELECT 1 k, 'a' v, 0 n, d(3) dt$$, 2, $$date_column => 'dt', dry_run => true$$);

-- NULL keys and dates.
SELECT refusal($q$SELECT load($$SELECT NULL::int k, 'a' v, 0 n$$, 2)$q$);
SELECT refusal($q$SELECT load($$SELECT 1 k, 'a' v, 0 n, NULL::date dt$$, 2, $$date_column => 'dt'$$)$q$);

-- Different rows for one key, whether or not one of them is the stored one.
SELECT load($$SELECT k, 'a' v, 0 n FROM generate_series(1, 100) k UNION ALL SELECT 7, 'b', 0$$, 2, $$'snapshot'$$);
SELECT load($$SELECT 7 k, 'b' v, 0 n UNION ALL SELECT k, 'a', 0 FROM generate_series(1, 100) k$$, 2, $$'snapshot'$$);
SELECT load($$SELECT 200 k, 'a' v, n FROM generate_series(1, 2) n$$, NULL, 'force => true');

-- Columns.
SELECT refusal($q$SELECT load($$SELECT 'a' v, 0 n$$, 2, 'partial => true')$q$);
SELECT refusal($q$SELECT load($$SELECT 1 k, 'a' v, 0 n, d(1) start_date$$, 2)$q$);

-- Values that do not fit.
SELECT refusal($q$SELECT load($$SELECT 7 k, 'a' v, 'many' n$$, 2)$q$);
SELECT refusal($q$SELECT load($$SELECT 7 k, 'a' v, 40000 n$$, 2)$q$);
SELECT refusal($q$SELECT load($$SELECT 'seven' k, 'a' v, 0 n$$, 2)$q$);
SELECT refusal($q$SELECT load($$SELECT 7 k, 'a' v, 0 n, 'soon' dt$$, NULL, $$date_column => 'dt'$$)$q$);
SELECT refusal($q$SELECT load($$SELECT 7 k, 'a' v, 0 n, 'D' op$$, 2, $$deleted_column => 'op'$$)$q$);
SELECT load($$SELECT 7 k, 'a' v, 0.4::float8 n$$, 2);
SELECT load($$SELECT 7 k, 'a' v, '0.4' n$$, 2);
SELECT load($$SELECT 7 k, 'a' v, 'NaN'::numeric n$$, 2);
SELECT load($$SELECT 7.4 k, 'a' v, 0 n$$, 2);
SELECT refusal($q$SELECT load($$SELECT 7 k, 'a' v, d(1) n$$, 2)$q$);

-- The guard allows max_deleted itself, and judges each date on its own.
SELECT load($$SELECT k, 'a' v, 0 n FROM generate_series(1, 80) k$$, 2, $$'snapshot', dry_run => true$$);
SELECT refusal($q$SELECT load($$SELECT k, 'a' v, 0 n FROM generate_series(22, 500) k$$, 2, $$'snapshot'$$)$q$);
SELECT load($$SELECT k, 'a' v, 0 n FROM generate_series(1, 79) k$$, NULL, $$'snapshot', dry_run => true$$);
SELECT load($$SELECT k, 'a' v, 0 n, d(day) dt FROM generate_series(2, 3) day, generate_series(1, 115 - 15 * day) k$$, NULL,
  $$'snapshot', 'dt', dry_run => true$$);
SELECT refusal($q$SELECT load($$SELECT k, 'a' v, 0 n, d(day) dt FROM (VALUES (2, 90), (3, 50), (4, 100)) r(day, keys),
  generate_series(1, keys) k$$, NULL, $$'snapshot', 'dt'$$)$q$);
-- Changes may delete any number.
SELECT load($$SELECT k, 'a' v, 0 n, true gone FROM generate_series(1, 100) k$$, 2, $$deleted_column => 'gone', dry_run => true$$);

SELECT count(*), (SELECT count(*) FROM zipper_loads('t')) FROM ((TABLE t EXCEPT ALL TABLE before) UNION ALL (TABLE before EXCEPT ALL TABLE t)) changed;

-- Ten keys may always go.
CALL fresh('k int', 'max_deleted => 0');
SELECT load('SELECT generate_series(1, 12) k', 1);
SELECT load('SELECT 1 k', 2, $$'snapshot'$$);
SELECT load('SELECT generate_series(1, 2) k', 2, $$'snapshot'$$);

-- A scope's share is of the keys in that scope.
DROP TABLE t;
CREATE TABLE t (shop int, k int);
SELECT zipper_track('t', 'shop, k');
SELECT load('SELECT shop, k FROM generate_series(1, 10) shop, generate_series(1, 20) k', 1);
SELECT refusal($q$SELECT load('SELECT 1 shop, generate_series(1, 5) k', 2, $$'snapshot', scope => 'shop'$$)$q$);

-- Nor is a fraction rounded inside an array or a domain.
CREATE DOMAIN amount AS int;
CALL fresh('k int, a int[], n amount');
SELECT load('SELECT 1 k, ARRAY[1.0, NULL] a, 1.0 n', 1);
SELECT load('SELECT 1 k, ARRAY[1.4, NULL] a, 1.0 n', 2);
SELECT load('SELECT 1 k, ARRAY[1.0, NULL] a, 1.4 n', 2);
\i sql/include/loading_end.sql
