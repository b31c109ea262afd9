-- Helpers for the tests that write. All that a test makes is in schema "loading", which loading_end.sql drops.
\set ECHO none
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set VERBOSITY sqlstate
SET client_min_messages = warning;
SET DateStyle = ISO;
CREATE SCHEMA loading;
SET search_path = loading, public;

-- A zone where it is about noon, so that no test sees the date change.
SELECT set_config('TimeZone', format('Etc/GMT%s', to_char(extract(hour FROM now() AT TIME ZONE 'UTC') - 12, 'FMS99')), false)
  AS noon_zone \gset

-- Day 1 is 2020-01-01.
CREATE FUNCTION d(n int) RETURNS date LANGUAGE sql IMMUTABLE RETURN date '2019-12-31' + n;
CREATE FUNCTION day_name(day date) RETURNS text LANGUAGE sql STABLE
  RETURN CASE day - current_date WHEN -1 THEN 'yesterday' WHEN 0 THEN 'today' WHEN 1 THEN 'tomorrow'
    ELSE (day - d(0))::text END;

-- A table's history, as in "1: a 1-2, b 3-; 2: x 1-": each version's values, and its first and last day in force.
-- What zipper_check finds comes after it.
CREATE FUNCTION story(tracked regclass DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  settings zipper_tables;
  columns text;
  result text;
BEGIN
  tracked := coalesce(tracked, to_regclass('t'));
  SELECT * INTO STRICT settings FROM zipper_tables WHERE relation = tracked;
  SELECT string_agg(format('coalesce(%I::text, ''NULL'')', attname), ', ' ORDER BY attnum) INTO columns
  FROM pg_attribute
  WHERE attrelid = tracked AND attnum > 0 AND NOT attisdropped
    AND quote_ident(attname) <> ALL (string_to_array(settings.key, ', '))
    AND attname NOT IN (settings.start_column, settings.end_column, coalesce(settings.current_column, ''));
  EXECUTE format($q$
    SELECT string_agg(line, '; ' ORDER BY %1$s) FROM (
      SELECT %1$s, concat_ws('/', %1$s) || ': ' || string_agg(
        concat(concat_ws('/', %2$s), ' ', day_name(%3$I::date), '-',
          CASE WHEN %4$I < '2900-01-01' THEN day_name(%4$I::date - %5$s) END), ', ' ORDER BY %3$I) AS line
      FROM %6$s GROUP BY %1$s) keys $q$,
    settings.key, coalesce(columns, 'NULL'), settings.start_column, settings.end_column,
    (settings.bounds = '[)')::int, tracked) INTO result;
  RETURN concat(coalesce(result, 'empty'), (SELECT ' DAMAGED: ' || string_agg(problem, ', ') FROM zipper_check(tracked)));
END $$;

-- The whole error of a statement that must fail.
CREATE FUNCTION refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  detail text;
  hint text;
BEGIN
  EXECUTE statement;
  RETURN 'NOT REFUSED';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
  RETURN concat_ws(E'\n  ', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;

-- Makes table t anew, and tracks it by k.
CREATE PROCEDURE fresh(columns text DEFAULT 'k int, v text', arguments text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
  DROP TABLE IF EXISTS t CASCADE;
  EXECUTE format('CREATE TABLE t (%s)', columns);
  EXECUTE format('SELECT zipper_track(%s)', concat_ws(', ', '''t'', ''k''', arguments));
END $$;

-- Makes table s anew from a query.
CREATE FUNCTION stage(query text) RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
  DROP TABLE IF EXISTS s;
  EXECUTE 'CREATE TABLE s AS ' || query;
  RETURN to_regclass('s');
END $$;

CREATE FUNCTION counts(load anyelement) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN concat_ws(', ', load.source_rows || ' rows', nullif(load.inserted, 0) || ' inserted',
    nullif(load.updated, 0) || ' updated', nullif(load.deleted, 0) || ' deleted', nullif(load.unchanged, 0) || ' unchanged');
END $$;

-- Merges the rows of a query into t, and gives the counts that are not 0.
CREATE FUNCTION load(query text, day int, arguments text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result record;
BEGIN
  EXECUTE format('SELECT * FROM zipper_merge(%s)', concat_ws(', ', '''t'', $1, $2', arguments))
    INTO STRICT result USING stage(query), d(day);
  RETURN counts(result);
END $$;

-- Runs steps on t (k, v), and gives the result of each. "1=a" is a row, "1" a deletion, and "@3" a row's own day.
--   full 2 1=a 2=x; changes 3 1=b 2; insert 4 1=c; log 1=a@1 1@2; fulls 1=a@1 2=x@2; rollback 2; retract 2
CREATE TABLE step_rows (k int, v text, gone boolean, dt date);
CREATE FUNCTION play(script text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  step text;
  verb text;
  day date;
  result record;
  results text[];
BEGIN
  FOREACH step IN ARRAY string_to_array(script, '; ') LOOP
    verb := split_part(step, ' ', 1);
    day := CASE WHEN verb NOT IN ('log', 'fulls') THEN d(split_part(step, ' ', 2)::int) END;
    DELETE FROM step_rows;
    INSERT INTO step_rows SELECT part[1]::int, part[2], part[2] IS NULL, coalesce(d(part[3]::int), day)
    FROM regexp_matches(regexp_replace(step, '^\w+( \d+(?= |$))?', ''), '(\d+)(?:=(\w+))?(?:@(\d+))?', 'g') part;
    CASE verb
    WHEN 'insert' THEN
      WITH written AS (INSERT INTO t (k, v, start_date) SELECT k, v, dt FROM step_rows RETURNING 1)
      SELECT count(*) || ' written' AS said INTO result FROM written;
    WHEN 'rollback' THEN
      SELECT format('%s removed, %s reopened', removed, reopened) AS said INTO result FROM zipper_rollback('t', day);
    WHEN 'retract' THEN
      SELECT keys_changed || ' keys changed' AS said INTO result FROM zipper_retract('t', day);
    WHEN 'full', 'fulls', 'changes', 'log' THEN
      SELECT counts(m) AS said INTO result
      FROM zipper_merge('t', 'step_rows', day, CASE WHEN verb LIKE 'full%' THEN 'snapshot' ELSE 'changes' END, 'dt', 'gone') m;
    END CASE;
    results := results || result.said;
  END LOOP;
  RETURN array_to_string(results, '; ');
END $$;
\set QUIET off
\set ECHO all
