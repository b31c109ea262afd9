-- The order of a source's rows chooses among several paths, and must not change the result.
\set VERBOSITY sqlstate
SET maintenance_work_mem = '1MB';

CREATE TABLE first AS SELECT k, repeat('a', k % 40) AS v FROM generate_series(1, 20000) k;
-- 200 keys are gone, 200 changed and 100 new, and 1,000 rows come twice.
CREATE TABLE second AS
SELECT k, CASE k % 100 WHEN 1 THEN 'b' ELSE v END AS v FROM first WHERE k % 100 <> 0
UNION ALL SELECT generate_series(20001, 20100), 'c'
UNION ALL SELECT k, v FROM first WHERE k % 20 = 5;

CREATE FUNCTION load_in_order(columns text, "order" text) RETURNS TABLE (counts text, wrong bigint) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE t (%s)', columns);
  PERFORM zipper_track('t', 'k');
  EXECUTE format('CREATE TABLE a AS TABLE first ORDER BY %1$s; CREATE TABLE b AS TABLE second ORDER BY %1$s', "order");
  PERFORM zipper_merge('t', 'a', '2020-01-01', 'snapshot');
  counts := (inserted, updated, deleted, unchanged) FROM zipper_merge('t', 'b', '2020-01-02', 'snapshot');
  wrong := count(*) FROM (SELECT k, v FROM t WHERE zipper_asof(t, '2020-01-01')) h FULL JOIN first f USING (k)
           WHERE h.v IS DISTINCT FROM f.v;
  wrong := wrong + count(*) FROM (SELECT k, v FROM t WHERE zipper_asof(t, '2020-01-02')) h FULL JOIN second s USING (k)
           WHERE h.v IS DISTINCT FROM s.v;
  DROP TABLE t, a, b;
  RETURN NEXT;
END $$;

SELECT "order", l.* FROM (VALUES ('k'), ('k DESC'), ('hashint4(k)'), ('k / 3000, hashint4(k)')) o("order"),
  load_in_order('k int, v text', "order") l;

-- Wherever the period columns stand.
SELECT columns, l.* FROM (VALUES
    ('v text, start_date date, end_date date, k int'),
    ('v text, start_date date, end_date date, k bigint'),
    ('v text, is_current boolean, k smallint, start_date timestamp, end_date timestamp'),
    ('v text, k int, start_date timestamp, is_current smallint, end_date timestamp'),
    ('start_date date, k int, end_date date, v text')) c(columns),
  load_in_order(columns, 'k') l;

-- A first load writes ascending keys at once, and still judges a key's later rows.
CREATE TABLE t (k int, v text);
SELECT zipper_track('t', 'k');
CREATE TABLE s (k, v, gone) AS VALUES (1, 'a', false), (2, 'a', false), (1, 'b', false);
SELECT zipper_merge('t', 's', '2020-01-01', deleted_column => 'gone');
TRUNCATE s;
SELECT zipper_untrack('t');
TRUNCATE t;
SELECT zipper_track('t', 'k');
INSERT INTO s VALUES (1, 'a', true), (1, 'a', false);
SELECT zipper_merge('t', 's', '2020-01-01', deleted_column => 'gone');
DROP TABLE t, s;

CREATE TABLE t (k int, v text);
SELECT zipper_track('t', 'k');
SELECT source_rows, inserted, unchanged FROM zipper_merge('t', 'second', '2020-01-01');
-- So does a load in no order.
CREATE TABLE s AS SELECT * FROM (TABLE second UNION ALL VALUES (7, 'other')) u ORDER BY hashint4(k + length(v));
SELECT zipper_merge('t', 's', '2020-01-02', 'snapshot');

DROP TABLE t, s, first, second;
DROP FUNCTION load_in_order;
