-- Adds to reading.sql, for the tests that take followed tables back.

-- The time of the last transaction that changed one of the schema's followed tables.
CREATE FUNCTION last_transaction() RETURNS timestamptz LANGUAGE sql AS $$
  SELECT max(at) FROM zipper_transactions(current_setting('test.since')::timestamptz)
$$;
SELECT set_config('test.since', now()::text, false) AS since \gset

-- All rows of the tables, in a form that can be compared.
CREATE FUNCTION rows_of(VARIADIC relations regclass[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE (SELECT 'SELECT concat_ws('' | '', ' || string_agg(
    format('(SELECT coalesce(string_agg(t::text, '' '' ORDER BY t::text COLLATE "C"), ''-'') FROM %s t)', relation), ', ') || ')'
    FROM unnest(relations) relation) INTO result;
  RETURN result;
END $$;

-- How a call ends, where `%s` stands for its dry_run. The dry run must end alike. Times are shown by their names.
CREATE TABLE times (name text, at timestamptz);
GRANT SELECT ON times TO PUBLIC;
CREATE FUNCTION mark(name text) RETURNS timestamptz LANGUAGE sql AS $$
  INSERT INTO times VALUES (name, last_transaction()) RETURNING at
$$;
CREATE FUNCTION at(name text) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT max(at) FROM times WHERE name = $1
$$;
CREATE FUNCTION try(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  dry text := outcome('SELECT count(*) FROM ' || format(call, 'dry_run => true'));
  result text := outcome('SELECT count(*) FROM ' || format(call, 'dry_run => false'));
  marked times;
BEGIN
  ASSERT dry = result, format('the dry run gave "%s", and the call "%s"', dry, result);
  FOR marked IN TABLE times LOOP
    result := replace(result, marked.at::text, '<' || marked.name || '>');
  END LOOP;
  RETURN regexp_replace(result, '\d{4}-\d\d-\d\d [\d:.+]+', '<time>', 'g');
END $$;
