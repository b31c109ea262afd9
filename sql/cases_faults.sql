\i sql/include/loading.sql
-- Different rows for one key and day are refused by key, and nothing changes.
CALL fresh();
SELECT play('changes 1 1=a');
SELECT refusal($$SELECT play('changes 2 2=x 1=a 1=b')$$);
SELECT story(), (SELECT count(*) FROM zipper_loads('t'));

-- Compound keys.
CREATE TABLE pairs (a int, b int, v text);
SELECT zipper_track('pairs', 'a, b');
INSERT INTO pairs VALUES (7, NULL, 'x');
SELECT zipper_merge('pairs', stage($$SELECT 7 a, NULL::int b, 'x' v$$), d(1));
SELECT counts(m) FROM zipper_merge('pairs', stage($$SELECT * FROM (VALUES (4, 56, 'x'), (45, 6, 'y')) r(a, b, v)$$), d(1)) m;
SELECT story('pairs');

-- A key that is still absent writes no row.
CALL fresh();
SELECT play('full 1 1=a 2=x; full 2 2=x');
CREATE TABLE places AS SELECT ctid AS place, xmin::text AS writer FROM t;
SELECT play('full 3 2=x');
SELECT count(*) FROM t FULL JOIN places ON place = t.ctid AND writer = t.xmin::text WHERE k IS NULL OR place IS NULL;
SELECT play('full 4 1=a 2=x'), story();

-- An empty or short snapshot needs force.
CALL fresh();
SELECT load($$SELECT k, 'a' v FROM generate_series(1, 100) k$$, 1, $$'snapshot'$$);
SELECT load($$SELECT 1 k, 'a' v WHERE false$$, 2, $$'snapshot'$$);
SELECT load($$SELECT k, 'a' v FROM generate_series(1, 3) k$$, 2, $$'snapshot'$$);
SELECT load($$SELECT k, 'a' v FROM generate_series(1, 3) k$$, 2, $$'snapshot', force => true$$);
SELECT load($$SELECT 1 k, 'a' v WHERE false$$, 3, $$'snapshot', force => true$$);
SELECT end_date, count(*) FROM t GROUP BY 1 ORDER BY 1;

-- NULL equals NULL, and differs from ''.
CALL fresh();
SELECT load(format('SELECT 1 k, %L::text v', v), day::int) FROM unnest('{NULL,"",NULL,NULL}'::text[]) WITH ORDINALITY r(v, day);
INSERT INTO t VALUES (2, NULL, d(1)), (2, '', d(2)), (2, NULL, d(3)), (2, NULL, d(4));
SELECT story();

-- Types without equality.
CALL fresh('k int, j json, p point');
SELECT load(format($$SELECT 1 k, json '{"a": %s}' j, point(1, 2) p$$, greatest(day, 2)), day) FROM generate_series(1, 3) day;
INSERT INTO t VALUES (1, '{"a": 3}', '(1,2)', d(4)), (1, '{"a": 3}', '(1,3)', d(5));
SELECT story();

-- Values are cast before they are compared, but no fraction is rounded into an integer.
CALL fresh('k int, price numeric(6,2), n int');
SELECT load('SELECT 1 k, 2.499 price, 10 n', day) FROM generate_series(1, 2) day;
SELECT refusal($$SELECT load('SELECT 1 k, 2.499 price, 10.4 n', 3)$$);
SELECT load('SELECT 1 k, 2.499 price, 10.0 n', 3), story();

-- The source gains a column, loses one, and changes their order.
CALL fresh('k int, a text, b text');
SELECT load($$SELECT 1 k, 'a' a, 'b' b$$, 1);
SELECT refusal($q$SELECT load($$SELECT 1 k, 'a' a, 'b' b, 'c' c$$, 2)$q$);
SELECT refusal($q$SELECT load($$SELECT 1 k, 'a' a$$, 2)$q$);
SELECT load($$SELECT 'b' b, 1 k, 'a' a$$, 2), story();

-- A namesake on the search path is left alone.
CREATE SCHEMA elsewhere;
CREATE TABLE elsewhere.t (k int, v text);
CREATE TABLE elsewhere.s AS SELECT 9 k, 'far' v;
SELECT zipper_track('elsewhere.t', 'k');
SELECT counts(m) FROM zipper_merge('elsewhere.t', 'elsewhere.s', d(1)) m;
INSERT INTO elsewhere.t VALUES (9, 'away', d(2));
SELECT story('elsewhere.t'), story('t');
SELECT * FROM zipper_rollback('elsewhere.t', d(1));
SELECT story('elsewhere.t'), story('t');
DROP SCHEMA elsewhere CASCADE;

-- Grants on the table alone are enough.
CALL fresh();
CREATE ROLE regress_loader;
GRANT USAGE ON SCHEMA loading TO regress_loader;
SELECT stage($$SELECT 1 k, 'a' v$$);
GRANT SELECT ON s TO regress_loader;
SET ROLE regress_loader;
SELECT zipper_merge('t', 's', d(1));
INSERT INTO t VALUES (1, 'b', d(2));
RESET ROLE;
GRANT SELECT, INSERT, UPDATE ON t TO regress_loader;
SET ROLE regress_loader;
SELECT counts(m) FROM zipper_merge('t', 's', d(1)) m;
INSERT INTO t VALUES (1, 'b', d(2));
SELECT role FROM zipper_loads('t');
RESET ROLE;
DROP OWNED BY regress_loader;
DROP ROLE regress_loader;

-- A fact late on a version's last day joins that version, once.
SELECT at::time, v FROM (VALUES (timestamptz '2020-01-01 23:59:59.999999'), ('2020-01-02 00:00')) fact(at)
JOIN t ON zipper_asof(t, at) ORDER BY at;

-- A day that was missed is listed until it is loaded.
CALL fresh();
SELECT play('full 1 1=a; full 2 1=a; full 4 1=a');
SELECT missing_days FROM zipper_status('t');
SELECT play('full 3 1=a; retract 2');
SELECT missing_days FROM zipper_status('t');
\i sql/include/loading_end.sql
