-- Equal values open no version: numbers compare by value wherever they are, and all else by its bytes.
\i sql/include/loading.sql
CREATE TYPE pair AS (n numeric, label text);
CREATE DOMAIN amount AS numeric;
CREATE TYPE nested AS (pairs pair[], total amount, span numrange);

-- Whether the second value opens a version, by INSERT, by UPDATE, and by a merge with and without its filter; and whether
-- a diff and a view of the log show a change.
CREATE FUNCTION differs(type text, first text, second text) RETURNS SETOF boolean LANGUAGE plpgsql AS $$
DECLARE
  results boolean[];
  result boolean;
  way text;
BEGIN
  CALL fresh('k int, v ' || type);
  EXECUTE format('INSERT INTO t SELECT k, %L::%s, d(1) FROM generate_series(1, 5) k', first, type);
  EXECUTE format('INSERT INTO t VALUES (1, %1$L, d(2)); UPDATE t SET v = %1$L WHERE k = 2', second);
  FOREACH way IN ARRAY '{on,off}'::text[] LOOP
    PERFORM set_config('zipper.sieve', way, true);
    PERFORM load(format('SELECT %s k, %L::%s v', CASE way WHEN 'on' THEN 3 ELSE 4 END, second, type), 2);
  END LOOP;
  EXECUTE 'SELECT array_agg(count > 1) FROM (SELECT count(*) FROM t WHERE k < 5 GROUP BY k) keys' INTO results;
  EXECUTE format($q$INSERT INTO t VALUES (5, NULL, d(2)), (5, %L, d(3))$q$, second);
  results := results || EXISTS (SELECT FROM zipper_diff(to_regclass('t'), d(1), d(3)) WHERE key = '{"k": 5}');
  PERFORM stage(format('VALUES (1, %1$L::%3$s, d(1)), (1, %2$L::%3$s, d(2))', first, second, type));
  EXECUTE $q$SELECT zipper_log_view('logged', 's', 'column1', 'column3')$q$;
  EXECUTE 'SELECT count(*) > 1 FROM logged' INTO result;
  DROP TABLE s CASCADE;
  RETURN QUERY SELECT DISTINCT unnest(results || result);
END $$;

SELECT type, first, second, differs(type, first, second) FROM (VALUES
  ('numeric', '9.5', '9.50'), ('amount', '100', '100.000'), ('numeric', 'NaN', 'NaN'), ('float8', '0', '-0'),
  ('float4', '-0', '0'), ('numeric[]', '{{1,NULL},{2.0,3}}', '{{1.0,NULL},{2,3}}'), ('amount[]', '{1}', '{1.0}'),
  ('jsonb', '{"a": [1.0, {"b": 2}]}', '{"a": [1, {"b": 2.00}]}'), ('pair', '(1,a)', '(1.0,a)'),
  ('numrange', '[1,2)', '[1.0,2.00)'), ('nummultirange', '{[1,2),(3,)}', '{[1.0,2),(3.0,)}'),
  ('nested', '("{""(1,a)""}",2,"[1,2]")', '("{""(1.0,a)""}",2.0,"[1,2.0]")')) same (type, first, second);
SELECT type, first, second, differs(type, first, second) FROM (VALUES
  ('numeric', '9.5', '9.51'), ('text', '9.5', '9.50'), ('json', '1.0', '1'), ('interval', '1 day', '24 hours'),
  ('interval[]', '{1 day}', '{24 hours}'), ('numeric[]', '{1,2}', '{{1,2}}'), ('numeric[]', '{1}', '[0:0]={1}'),
  ('numeric[]', '{1,NULL}', '{1,0}'), ('numeric[]', '{}', '{NULL}'), ('jsonb', '1', '[1]'), ('jsonb', '"1.0"', '"1"'),
  ('pair', '(1,a)', '(1.0,A)'), ('pair', '(1,)', '(1,"")'), ('numrange', '[1,2)', '[1,2.0]'),
  ('numrange', 'empty', '(,)'), ('nummultirange', '{[1,2)}', '{[1.0,2),[3,4)}')) different (type, first, second);

-- An attribute that a stored composite lacks is NULL, and a dropped one does not count.
CALL fresh('k int, v pair, w pair[]');
INSERT INTO t VALUES (1, '(1,a)', '{"(2,b)"}', d(1));
ALTER TYPE pair ADD ATTRIBUTE added int;
INSERT INTO t VALUES (1, '(1,a,)', '{"(2,b,)"}', d(2));
ALTER TYPE pair DROP ATTRIBUTE label;
INSERT INTO t VALUES (1, '(1,)', '{"(2,)"}', d(3)), (1, '(1,0)', '{"(2,)"}', d(4));
SELECT story();

-- An array that once held a NULL is stored in another way.
CALL fresh('k int, v int[]');
INSERT INTO t VALUES (1, '{1,2}', d(1));
SELECT stage($$SELECT 1 k, '{1,NULL}'::int[] v$$);
UPDATE s SET v[2] = 2;
SELECT counts(m) FROM zipper_merge('t', 's', d(2)) m;

-- Two spellings of one row in a load are no conflict. An equal row is a sighting, which ends a late one.
CALL fresh('k int, v numeric', 'journal => true');
SELECT load('SELECT 1 k, v FROM (VALUES (9.5), (9.5), (9.50)) r (v)', 3), load('SELECT 1 k, 9.500 v', 6);
SELECT load('SELECT 1 k, 7 v', 4), story();
-- An undo puts back the very value that was stored.
SELECT load('SELECT 1 k, 9.50000 v', 1), load('SELECT 1 k, 9.5000 v', 4), story();
SELECT FROM zipper_undo('t', (SELECT max(load_id) FROM zipper_journal('t')));
SELECT story();

-- A history that keeps the first spelling is sound, and a restore has nothing to do.
CREATE TABLE live (k int PRIMARY KEY, v numeric);
INSERT INTO live VALUES (1, 9.5);
SELECT zipper_follow('live') AS history \gset
SELECT now() AS before \gset
UPDATE live SET v = 9.50;
SELECT v FROM :history;
SELECT count(*) FROM zipper_check(:'history');
SELECT * FROM zipper_restore('live', :'before');

-- Neighbours that were stored as different are no change to a reader.
CREATE TABLE old (k int, v numeric, start_date date, end_date date);
INSERT INTO old VALUES (1, 1, d(1), d(1)), (1, 1.0, d(2), d(2)), (1, 2, d(3), '9999-12-31');
SELECT FROM zipper_track('old', 'k');
SELECT at::date, change FROM zipper_history('old', '{"k": 1}');
SELECT at::date, change FROM zipper_changes('old', d(0), d(9));
SELECT sum(updated) FROM zipper_counts('old', d(1), d(9));

SELECT zipper_internal.same_values(ROW(1), ROW('a'::text));
SELECT zipper_internal.same_values(ROW(1), ROW(1, 2));

\i sql/include/loading_end.sql
