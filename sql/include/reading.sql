-- Starts a test of reading, which works in schema "reading" and ends with DROP SCHEMA reading CASCADE.
SET client_min_messages = warning;
SET DateStyle = ISO;
SET TimeZone = 'UTC';
-- The planner takes each function for 1,000 rows, and would spend longer compiling these queries than running them.
SET jit = off;
CREATE SCHEMA reading;
GRANT USAGE ON SCHEMA reading TO PUBLIC;
SET search_path = reading, public;

CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statement;
  RETURN 'ok';
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

CREATE FUNCTION plan(query text, options text DEFAULT 'COSTS off') RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  result jsonb;
BEGIN
  EXECUTE format('EXPLAIN (FORMAT json, %s) %s', options, query) INTO result;
  RETURN result->0->'Plan';
END $$;

-- One property of every node that has it.
CREATE FUNCTION in_plan(query text, property text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT jsonb_path_query(plan(query), format('strict $.**."%s"', property)::jsonpath, silent => true) #>> '{}'
$$;

-- The most rows that one node of the plan looked at.
CREATE FUNCTION rows_handled(query text) RETURNS bigint LANGUAGE sql AS $$
  SELECT max(((node->'Actual Rows')::numeric + coalesce((node->'Rows Removed by Filter')::numeric, 0)
              + coalesce((node->'Rows Removed by Join Filter')::numeric, 0)) * (node->'Actual Loops')::numeric)::bigint
  FROM jsonb_path_query(plan(query, 'ANALYZE, TIMING off'), 'strict $.** ? (exists (@."Node Type"))') node
$$;

-- The rows that only one of two queries gives.
CREATE FUNCTION differences(one text, other text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  result bigint;
BEGIN
  EXECUTE format('WITH a AS (%s), b AS (%s) SELECT count(*) FROM ((TABLE a EXCEPT ALL TABLE b) UNION ALL
                  (TABLE b EXCEPT ALL TABLE a)) d', one, other) INTO result;
  RETURN result;
END $$;

-- 001 stays, 002 changes twice and ends as it began, 003 is deleted and comes back, 004 comes late and goes.
CREATE FUNCTION create_users(name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($sql$
    CREATE TABLE %1$I (id text, mobile text, city text, start_date date, end_date date);
    INSERT INTO %1$I VALUES
      ('001', '111', 'Oslo', '2020-06-20', '9999-12-31'),
      ('002', '222', NULL,   '2020-06-20', '2020-06-20'),
      ('002', '223', 'Bern', '2020-06-21', '2020-06-22'),
      ('002', '222', NULL,   '2020-06-23', '9999-12-31'),
      ('003', '333', 'Lima', '2020-06-20', '2020-06-21'),
      ('003', '333', 'Rome', '2020-06-24', '9999-12-31'),
      ('004', '444', 'Kiel', '2020-06-21', '2020-06-22')$sql$, name);
  PERFORM zipper_track(quote_ident(name)::regclass, 'id');
END $$;
