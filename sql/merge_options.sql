\i sql/include/loading.sql
-- The counts compare each key with the version in force on the load's date.
CALL fresh();
SELECT play('full 1 1=a 2=x 3=p; full 3 1=b 2=x 4=m');
SELECT play('full 3 1=b 2=x 4=m; full 1 1=a 2=x 3=p');
SELECT play('full 2 1=b 3=p 4=m'), story();
-- Several dates add up, and identical rows count as one.
CALL fresh();
SELECT play('fulls 1=a@1 2=x@1 3=p@1 1=b@3 2=x@3 4=m@3 4=m@3');
SELECT play('fulls 1=a@1 2=x@1 3=p@1 1=b@3 2=x@3 4=m@3 4=m@3');
SELECT play('changes 4 1=b 1=b 2=y 2=y; full 5 1=b 1=b 2=z 2=z 4=m'), story();
-- So they do in a first load, in or out of key order.
CALL fresh();
SELECT load($$SELECT k, 'a' v FROM unnest('{1,3,3,2,5,1,2}'::int[]) k$$, 1, $$'snapshot'$$), story();
CALL fresh();
SELECT load($$SELECT * FROM (VALUES (1, 'a'), (2, 'x'), (1, 'b')) r(k, v)$$, 1);

-- A dry run gives the same counts, and leaves nothing.
CALL fresh();
SELECT play('full 1 1=a 2=x 3=p');
SELECT * FROM zipper_merge('t', stage($$SELECT * FROM (VALUES (1, 'a'), (2, 'y'), (4, 'm')) r(k, v)$$), d(3), 'snapshot',
  dry_run => true);
SELECT play('changes 2 1=b'), story();
SELECT count(*) FROM zipper_loads('t');

-- Kinds of source.
CALL fresh();
CREATE VIEW a_view AS SELECT 1 k, 'view' v;
CREATE MATERIALIZED VIEW a_matview AS SELECT 2 k, 'matview' v;
CREATE TEMP TABLE a_temp AS SELECT 0 junk, 3 k, 'temp' v;
ALTER TABLE a_temp DROP junk;
CREATE TABLE a_parted (k int, v text) PARTITION BY LIST (k);
CREATE TABLE a_part PARTITION OF a_parted DEFAULT;
INSERT INTO a_parted VALUES (4, 'parted');
CREATE VIEW from_itself AS SELECT k, upper(v) v FROM t WHERE k < 3;
SELECT counts(m) FROM unnest('{a_view,a_matview,a_temp,a_parted}'::regclass[]) source, zipper_merge('t', source, d(1)) m;
SELECT counts(m) FROM zipper_merge('t', 'from_itself', d(2)) m;
SELECT story();

-- date_column: with at, only that day loads. A day's latest row wins.
CALL fresh();
CREATE TABLE events (k int, v text, at timestamp);
INSERT INTO events VALUES (1, 'b', '2020-01-01 23:59:59.9'), (1, 'a', '2020-01-01 08:00'), (1, 'z', '2020-01-01 08:00'),
  (1, 'c', '2020-01-02 00:00'), (2, 'x', '2020-01-03 12:00');
SELECT counts(m) FROM zipper_merge('t', 'events', '2020-01-01 15:00', date_column => 'at') m;
SELECT story();
SELECT counts(m) FROM zipper_merge('t', 'events', mode => 'snapshot', date_column => 'at') m;
SELECT story();
CALL fresh(arguments => $$grain => 'timestamp'$$);
SELECT counts(m) FROM zipper_merge('t', 'events', '2020-01-02', date_column => 'at') m;
SELECT zipper_merge('t', 'events', '2020-01-03', date_column => 'at');
SELECT zipper_merge('t', 'events', date_column => 'at');
-- Hive's partition columns are text or integers.
CALL fresh();
SELECT load($$SELECT 1 k, 'a' v, '20200101' dt$$, 1, $$date_column => 'dt'$$);
SELECT load($$SELECT 1 k, 'b' v, 20200102 dt$$, NULL, $$date_column => 'dt'$$);
SELECT load($$SELECT * FROM (VALUES (1, 'd', '2020-01-03 10:00'), (1, 'c', '2020-01-03 9:00')) r(k, v, dt)$$, NULL,
  $$date_column => 'dt'$$), story();
-- The column may be one of the table's own, or its start.
CALL fresh('k int, changed date');
SELECT load($$SELECT 1 k, d(n) changed FROM generate_series(1, 2) n$$, NULL, $$date_column => 'changed'$$);
SELECT load($$SELECT 1 k, d(2) changed, d(3) start_date$$, NULL, $$date_column => 'start_date'$$), story();

-- deleted_column: only true closes, and the rest of such a row is not read.
CALL fresh('k int, v int NOT NULL');
SELECT load('SELECT k, 0 v FROM generate_series(1, 3) k', 1);
SELECT load($$SELECT * FROM (VALUES (1, 'junk', 't'), (1, NULL, 'yes'), (2, '1', 'f'), (3, '1', NULL), (4, '1', '1')) r(k, v, gone)$$,
  2, $$deleted_column => 'gone'$$), story();
SELECT load('SELECT 2 k, 1 v, gone FROM generate_series(0, 1) gone', 3, $$deleted_column => 'gone'$$);
SELECT load('SELECT k, 1 v, k = 2 gone FROM generate_series(2, 3) k', 3, $$'snapshot', deleted_column => 'gone'$$), story();

-- sequence_column: the highest wins, and only a tie at the top is a conflict.
CALL fresh();
SELECT load($$SELECT * FROM (VALUES (1, 'a', 9), (1, 'b', 10), (1, 'z', 9), (2, 'x', NULL), (2, 'y', -1)) r(k, v, n)$$, 1,
  $$sequence_column => 'n'$$);
SELECT load($$SELECT * FROM (VALUES (1, 'c', '10', false), (1, 'z', '9', true), (2, 'z', '1', false), (2, 'z', '2', true)) r(k, v, n, gone)$$,
  2, $$sequence_column => 'n', deleted_column => 'gone'$$), story();
SELECT load($$SELECT * FROM (VALUES (1, 'a', 1), (1, 'b', 1)) r(k, v, n)$$, 3, $$sequence_column => 'n'$$);
SELECT load($$SELECT 1 k, 'a' v, point(1, 1) n$$, 3, $$sequence_column => 'n'$$);

-- scope: a snapshot speaks only for the values that its source has, on each date, and is remembered so.
DROP TABLE t;
CREATE TABLE t (shop text, k int, v text);
SELECT zipper_track('t', 'shop, k');
SELECT load($$SELECT shop, k, 'a' v FROM unnest('{n,s}'::text[]) shop, generate_series(1, 2) k$$, 1);
SELECT load($$SELECT 'n' shop, 1 k, 'a' v$$, 3, $$'snapshot', scope => 'shop'$$), story();
SELECT load($$SELECT shop, 3 k, 'late' v FROM unnest('{n,s}'::text[]) shop$$, 2), story();
SELECT load($$SELECT * FROM (VALUES ('s', 1, 'a', d(4)), ('n', 2, 'b', d(5))) r(shop, k, v, dt)$$, NULL,
  $$'snapshot', 'dt', scope => 'shop'$$), story();
SELECT play('retract 4'), story();
SELECT load($$SELECT 's' shop, 1 k, 'a' v$$, NULL, $$'snapshot', scope => 'shop'$$), story();
SELECT load($$SELECT 's' shop, 1 k, 'a' v WHERE false$$, 6, $$'snapshot', scope => 'shop', force => true$$);

-- partial and ignore_nulls keep stored values, also from row to row within a load.
CALL fresh('k int, a text, b text');
SELECT load($$SELECT k, 'a' a, 'b' b FROM generate_series(1, 2) k$$, 1);
SELECT load($$SELECT * FROM (VALUES (1, 'A'), (2, 'a'), (3, 'new')) r(k, a)$$, 2, 'partial => true'), story();
SELECT load($$SELECT * FROM (VALUES (1, NULL, 'B', d(3)), (1, 'AA', NULL, d(4)), (2, NULL, NULL, d(3))) r(k, a, b, dt)$$, NULL,
  $$date_column => 'dt', ignore_nulls => true$$), story();
SELECT load($$SELECT 1 k, NULL b$$, 4, 'partial => true, ignore_nulls => true');
SELECT load($$SELECT 1 k, NULL b$$, 4, 'partial => true'), story();
-- Without a journal, they cannot come late.
SELECT zipper_track('t', journal => false);
SELECT refusal($q$SELECT load($$SELECT 1 k, 'z' a$$, 3, 'partial => true')$q$);
SELECT load($$SELECT 2 k, 'z' a, NULL b$$, 2, 'ignore_nulls => true');
-- A key that comes back starts afresh.
SELECT load($$SELECT * FROM (VALUES (2, NULL, true, d(5)), (2, 'back', false, d(6))) r(k, a, gone, dt)$$, NULL,
  $$'changes', 'dt', 'gone', partial => true$$);
SELECT load($$SELECT 2 k$$, 7, $$'snapshot', partial => true$$), story();

-- extra_columns.
CALL fresh();
SELECT load($$SELECT 1 k, 'a' v, 0 extra, d(9) end_date$$, 1, $$extra_columns => 'skip'$$), story();
SELECT load($$SELECT 1 k, 'a' v, 1.5::numeric(3,1) "New One"$$, 2, $$extra_columns => 'add', dry_run => true$$), story();
SELECT load($$SELECT NULL::int k, 'a' v, 1 lost$$, 2, $$extra_columns => 'add'$$);
SELECT load($$SELECT 1 k, 'a' v, 1.5::numeric(3,1) "New One", d(2) dt$$, 2, $$date_column => 'dt', extra_columns => 'add'$$), story();
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 4;

-- An all-text staging table goes through each type's input function.
CREATE TYPE mood AS ENUM ('ok');
CREATE TYPE pair AS (a int, b text);
CALL fresh('k bigint, n numeric(4,1), b boolean, day date, u uuid, j jsonb, a int[], m mood, p pair, r int4range, x bytea, bits bit(2)');
CREATE VIEW texts AS SELECT ' 01' k, '1.26' n, 'yes' b, '20200105' AS day, '{00000000000000000000000000000001}' u,
  '{"b":1,  "a":2}' j, '{1, 2}' a, 'ok' m, '(1,x)' p, '[1,2]' r, '\x41' x, '10'::varchar bits;
SELECT load('TABLE texts', 1), story();
SELECT load('TABLE texts', 2, $$'snapshot'$$);
SELECT load('SELECT k, n, b, day, u, j, a, m, p, r, x, bits FROM t', 3);
INSERT INTO t VALUES (1, 1.3, true, d(5), '00000000000000000000000000000001', '{"a": 2, "b": 1}', ARRAY[1, 2], 'ok', (1, 'x'),
  int4range(1, 3), 'A', B'10');
-- Text is not cut to fit, as an explicit cast would.
CALL fresh('k int, v varchar(2), bits bit(2), a varchar(2)[]');
SELECT load($$SELECT 1 k, 'abc' v$$, 1, 'partial => true');
SELECT load($$SELECT 1 k, '101' bits$$, 1, 'partial => true');
SELECT load($$SELECT 1 k, '{abc}' a$$, 1, 'partial => true');

-- With ignore_nulls, each row of a day counts, in order and back to a deletion.
CALL fresh('k int, a text, b text');
SELECT load($$SELECT k, 'a0' a, 'b0' b FROM generate_series(1, 4) k$$, 1);
SELECT load($$SELECT k, a, b, gone, d(2) + hour * interval '1 hour' dt FROM (VALUES
    (1, NULL, 'b2', false, 3), (1, 'a1', 'b1', false, 1), (1, NULL, NULL, false, 4), (1, 'a1', 'b1', false, 1),
    (2, 'a1', NULL, false, 1), (2, NULL, NULL, true, 2), (2, NULL, 'b3', false, 3),
    (3, 'a1', NULL, false, 1), (3, NULL, NULL, true, 2), (4, NULL, 'b1', false, 1)) r(k, a, b, gone, hour)$$, NULL,
  $$'changes', 'dt', 'gone', ignore_nulls => true$$), story();
SELECT load($$SELECT * FROM (VALUES (4, 'a2', NULL, 2), (4, 'a1', 'b2', 1)) r(k, a, b, n)$$, 3,
  $$sequence_column => 'n', ignore_nulls => true$$), story();
SELECT refusal($q$SELECT load($$SELECT * FROM (VALUES (4, NULL, 2), (4, 'x', 1), (4, 'y', 1)) r(k, a, n)$$, 4,
  $$sequence_column => 'n', partial => true, ignore_nulls => true$$)$q$);

-- More rows than fit in memory.
CALL fresh();
SET maintenance_work_mem = '1MB';
SET work_mem = '64kB';
SELECT load($$SELECT k, md5(k::text) v FROM generate_series(1, 20000) k$$, 1, $$'snapshot'$$);
SELECT load($$SELECT k, md5((k + (k % 100 = 0)::int)::text) v FROM generate_series(101, 20050) k$$, 3, $$'snapshot'$$);
SELECT load($$SELECT k, 'late' v FROM generate_series(1, 20000, 10) k$$, 2);
SELECT start_date, end_date, count(*) FROM t GROUP BY 1, 2 ORDER BY 1, 2;
\i sql/include/loading_end.sql
