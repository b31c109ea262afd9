-- A large INSERT or COPY of rows that meet no version is written in batches, and leaves what it would leave row by row.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA write_appended;
SET search_path = write_appended, public;

CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE FUNCTION lookups() RETURNS numeric
  RETURN (SELECT sum(pg_stat_get_xact_numscans(indexrelid)) FROM pg_index WHERE indrelid = to_regclass('t'));

-- Runs the statement on a new table t, and gives all that it has left. A trigger makes it go row by row.
CREATE FUNCTION run(setup text, statement text, singly boolean, OUT outcome text, OUT state text, OUT lookups numeric)
LANGUAGE plpgsql AS $$
DECLARE
  line text;
BEGIN
  EXECUTE setup;
  IF singly THEN CREATE TRIGGER watch AFTER INSERT ON t EXECUTE FUNCTION nothing(); END IF;
  BEGIN
    lookups := lookups();
    EXECUTE statement;
    GET DIAGNOSTICS outcome = ROW_COUNT;
    lookups := lookups() - lookups;
  EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS line = PG_EXCEPTION_CONTEXT;
    outcome := concat_ws(', ', SQLERRM, substring(line FROM 'line \d+(?=:|\n)'));
    lookups := NULL;
  END;
  SELECT concat((SELECT string_agg(t::text, '' ORDER BY t::text) FROM t), string_agg(records::text, '' ORDER BY records::text))
  INTO state FROM zipper_internal.record_store WHERE relation::oid = 't'::regclass AND kind IN ('s', 'e', 'r');
  IF EXISTS (SELECT FROM zipper_check('t')) THEN outcome := 'damaged'; END IF;
  RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

CREATE FUNCTION compare(statement text, options text DEFAULT '', columns text DEFAULT 'k int, v text', more text DEFAULT '')
RETURNS text BEGIN ATOMIC
  SELECT concat_ws(': ', CASE WHEN (a.outcome, a.state) = (b.outcome, b.state) THEN 'same' ELSE 'DIFFERENT from ' || b.outcome END,
                   a.outcome, CASE WHEN a.lookups < b.lookups / 4 THEN 'in batches'
                                   WHEN a.lookups < b.lookups * 0.7 THEN 'with one look-up' END)
  FROM format('CREATE TABLE t (%s); SELECT zipper_track(''t'', ''k''%s); %s', columns, options, more) setup,
       run(setup, statement, false) a, run(setup, statement, true) b;
END;

-- Each key has a gap or none, and most have a current version.
CREATE TABLE history AS
SELECT k, 'v' || n AS v, date '2020-01-01' + 10 * n AS s,
       CASE WHEN n < 2 OR k % 7 = 0 THEN date '2020-01-10' + 10 * n - k % 3 ELSE '9999-12-31' END AS e
FROM generate_series(1, 1500) k, generate_series(0, 2) n ORDER BY k, n;
\set versions '''INSERT INTO t (k, v, start_date, end_date) SELECT k, v, s, e FROM history '''
\set open_is_null '''INSERT INTO t (k, v, start_date, end_date) SELECT k, v, s, nullif(e, ''''9999-12-31'''') FROM history '''
\set undated '''INSERT INTO t (k, v) SELECT k, k FROM generate_series(1, 3000) k'''

-- Layouts.
SELECT compare(:versions), compare(:undated);
SELECT compare(:versions, ', current_column => ''live'', bounds => ''[)'', journal => false');
SELECT compare(:open_is_null, ', grain => ''timestamptz'', open_end => ''null'''), compare(:undated, ', grain => ''timestamp''');
SELECT compare(:open_is_null, ', open_end => ''infinity''', 'gone int, k int, v text', 'ALTER TABLE t DROP gone');
SELECT compare(:versions, '', 'id serial, k int, v text, w text GENERATED ALWAYS AS (v || k) STORED', 'CREATE INDEX ON t (v)');
SELECT compare(:versions || 'ORDER BY k::text COLLATE "C", s', '', 'k text COLLATE "C", v text');
SELECT compare(:versions, ', ignore => ''v'''), compare(:versions, ', overwrite => ''v''');
SELECT compare($$INSERT INTO t (k, v, start_date) SELECT k, repeat(md5(k::text), k % 7 * 40), '-infinity' FROM generate_series(1, 1000) k$$);

-- Rows that need more than an insert: equal neighbours, repeats, late rows, and keys out of order.
SELECT compare($$INSERT INTO t (k, v, start_date, end_date) SELECT k, CASE WHEN k % 200 = 0 THEN 'same' ELSE v END, s, e FROM history$$);
SELECT compare($$INSERT INTO t (k, v, start_date) SELECT k, n % 2, date '2020-01-05' - n FROM generate_series(1, 3000) k,
                 generate_series(0, CASE WHEN k % 500 = 0 THEN 2 ELSE 0 END) n$$);
SELECT compare($$INSERT INTO t (k, v) SELECT k - (k % 700 = 0)::int, 'a' FROM generate_series(1, 3000) k$$);
SELECT compare(:versions || 'ORDER BY md5(k::text), s'), compare(:versions || 'ORDER BY s, k');
SELECT compare(:versions || 'ORDER BY md5(k || v)'), compare(:open_is_null || 'ORDER BY s DESC, k', ', open_end => ''null''');
SELECT compare(:versions || 'ORDER BY k DESC, s DESC'), compare(:versions || 'ORDER BY s, k', ', overwrite => ''v''');
SELECT compare($$INSERT INTO t (k, v, start_date, end_date) SELECT k, CASE WHEN k % 200 = 0 THEN 'same' ELSE v END, s, e FROM history
                 ORDER BY s, k$$);
SELECT compare(replace(:open_is_null, 's, nullif', 's - 2 * (k = 900)::int, nullif') || 'ORDER BY s DESC, k', ', open_end => ''null''');
SELECT compare($$INSERT INTO t (k, v) SELECT hashint4(k) % 100000, k % 2 FROM generate_series(1, 3000) k$$);
SELECT compare($$INSERT INTO t (k, v, start_date, end_date)
                 SELECT n / 6000, n, date '1990-01-01' + n % 6000, date '1990-01-01' + n % 6000 FROM generate_series(5900, 12200) n$$);

-- A table that has keys, or snapshots, already.
SELECT compare(:undated, more => $$INSERT INTO t VALUES (10, '10'), (20, 'old')$$);
SELECT compare(:undated, more => $$INSERT INTO t VALUES (2900, '2900')$$);
SELECT compare(:versions, more => format($$CREATE TABLE s AS SELECT 0 AS k, 'a' AS v; SELECT zipper_merge('t', 's', %L, 'snapshot')$$, day))
FROM unnest('{2019-01-01, 2020-06-01}'::date[]) day;

-- What could tell that rows wait goes row by row.
CREATE FUNCTION stored() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 2 * $1; END';
SELECT compare('INSERT INTO t (k, v) SELECT k, stored() FROM generate_series(1, 400) k');
SELECT compare('INSERT INTO t (k, v) SELECT k, twice(k) FROM generate_series(1, 400) k');
SELECT compare('INSERT INTO t (k) SELECT generate_series(1, 400)', columns => 'k int CHECK (k = stored() + 1), v text');
SELECT compare($$COPY t (k) FROM PROGRAM 'seq 400'$$, columns => 'k int, v text DEFAULT stored()');
SELECT compare($$COPY t (k) FROM PROGRAM 'seq 400' WHERE stored() < 300$$);
SELECT compare(:undated || ' RETURNING ctid'), compare(:undated || ' ON CONFLICT DO NOTHING');
SELECT compare(:versions, ', audit => true'), compare(:versions, ', sequence => ''v'''), compare(:versions, ', horizon => ''1 year''');

-- Errors are the same, and name the same line.
SELECT compare($$COPY t (k) FROM PROGRAM 'seq 3000'$$);
SELECT compare($$COPY t (k) FROM PROGRAM 'seq 3000'$$, columns => 'k int CHECK (k <> 1500), v text');
SELECT compare(format($$COPY t (k) FROM PROGRAM 'seq %s'$$, lines), more => 'CREATE UNIQUE INDEX one ON t ((k % 1500))')
FROM unnest('{1600, 3000}'::int[]) lines;
SELECT compare('INSERT INTO t (k) SELECT nullif(k, 500) FROM generate_series(1, 1000) k');
SELECT compare(replace(:versions, 's, e', change)) FROM unnest(ARRAY[
  's - (k = 900)::int, e', 's, CASE WHEN k = 900 THEN s - 2 ELSE e END', 'nullif(s, CASE WHEN k = 900 THEN s END), e']) change;
SELECT compare($$INSERT INTO t (k, start_date) SELECT k, CASE WHEN k = 500 THEN date '2999-01-01' END FROM generate_series(1, 1000) k$$);

-- So are rights and policies.
CREATE ROLE regress_appender;
GRANT USAGE ON SCHEMA write_appended TO regress_appender;
CREATE FUNCTION as_appender(statement text) RETURNS void SET role = regress_appender LANGUAGE plpgsql AS 'BEGIN EXECUTE statement; END';
SELECT compare(format('SELECT as_appender(%L)', statement), more => 'GRANT INSERT ON t TO PUBLIC;' || more)
FROM (VALUES (:undated, ''),
  ($$INSERT INTO t SELECT k, 'a', '2020-01-01', CASE WHEN k = 500 THEN date '2020-02-01' END FROM generate_series(1, 1000) k$$, ''),
  (:undated, 'ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (k <> 500)')) cases (statement, more);

-- A function that hides its write to a waiting key is like any other writer.
CREATE TABLE t (k int, v text);
SELECT zipper_track('t', 'k');
CREATE FUNCTION meddle(k int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF k = 100 THEN INSERT INTO t VALUES (150, 'b', '2020-06-03', '2020-06-08'); END IF;
  RETURN 'a';
END $$;
CREATE FUNCTION hide(k int) RETURNS text STABLE LANGUAGE plpgsql AS 'BEGIN RETURN meddle(k); END';
INSERT INTO t SELECT k, hide(k), '2020-06-05' FROM generate_series(300, 1, -1) k;
SELECT * FROM t WHERE k = 150 ORDER BY start_date;
SELECT count(*) FROM zipper_check('t');
DROP TABLE t;

-- The journal takes the rows back, and the current versions lie together.
CREATE TABLE t (k int, v text);
SELECT zipper_track('t', 'k');
INSERT INTO t SELECT k, n, date '2020-01-01' + n, CASE WHEN n < 29 THEN date '2020-01-01' + n END
FROM generate_series(1, 300) k, LATERAL generate_series(0 * k, 29) n;
SELECT count(DISTINCT (ctid::text::point)[0]) FILTER (WHERE end_date = '9999-12-31') * 5 < count(DISTINCT (ctid::text::point)[0]) FROM t;
SELECT count(*) FROM zipper_undo('t', (SELECT max(load_id) FROM zipper_journal('t')));
SELECT count(*) FROM t;

-- So they do after a merge of a log.
DROP TABLE t;
CREATE TABLE t (k int, v int);
SELECT zipper_track('t', 'k');
CREATE TABLE log AS SELECT k, v, date '2020-01-01' + v AS day FROM generate_series(1, 300) k, generate_series(0, 29) v;
SELECT inserted, updated FROM zipper_merge('t', 'log', date_column => 'day');
SELECT count(DISTINCT (ctid::text::point)[0]) FILTER (WHERE end_date = '9999-12-31') * 5 < count(DISTINCT (ctid::text::point)[0]) FROM t;

DROP SCHEMA write_appended CASCADE;
DROP ROLE regress_appender;
