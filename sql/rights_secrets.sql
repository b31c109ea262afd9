-- Nothing of a table reaches a role that may not read it, and no namesake redirects zipper.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA rights_secrets;
SET search_path = rights_secrets, public;

CREATE ROLE regress_writer;
GRANT ALL ON SCHEMA rights_secrets TO regress_writer;
-- Brings forward the errors of the commit. The history is still written in the writer's name.
CREATE FUNCTION flush_history() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN PERFORM FROM app_history; END';
CREATE FUNCTION refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  detail text;
  hint text;
BEGIN
  EXECUTE statement;
  PERFORM flush_history();
  RETURN 'works';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
  RETURN SQLSTATE || CASE WHEN concat(SQLERRM, detail, hint) ~ 'secret\M|2020-01-01' THEN ' tells' ELSE ' is silent' END;
END $$;

CREATE TABLE t (k int, v text, hidden text DEFAULT 'secret');
CREATE TABLE app (k int PRIMARY KEY, v text, hidden text DEFAULT 'secret');
SELECT zipper_track('t', 'k'), zipper_follow('app');
INSERT INTO t VALUES (1, 'secret', 'secret', '2020-01-01');
INSERT INTO app VALUES (1, 'secret');
ALTER TABLE t ADD CHECK (v <> 'secret' OR end_date = '9999-12-31');
SELECT zipper_unfollow('app');
ALTER TABLE app_history ADD CHECK (v <> 'secret' OR end_date = '9999-12-31');
SELECT zipper_follow('app');
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON t, app TO regress_writer;
CREATE VIEW refusals AS SELECT refusal(statement) FROM (VALUES
  ($$INSERT INTO t VALUES (1, 'x', 'x', '2019-01-01', '2020-06-01')$$), ($$INSERT INTO t VALUES (1, 'x', 'x')$$),
  ($$UPDATE t SET v = 'x'$$), ($$DELETE FROM t$$),
  ($$UPDATE app SET v = 'x'$$), ($$DELETE FROM app$$), ($$TRUNCATE app$$)) statements (statement);
GRANT SELECT ON refusals TO regress_writer;
TABLE refusals;
SET ROLE regress_writer;
TABLE refusals;
SELECT count(*) FROM zipper_loads('t');
RESET ROLE;

-- A search path full of namesakes: operators, functions, types and tables, temporary ones too.
CREATE SCHEMA rights_trap;
CREATE FUNCTION rights_trap.sprung() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'sprung'; END $$;
DO $$
DECLARE
  type text;
  operator text;
BEGIN
  FOREACH type IN ARRAY '{int, bigint, text, date, oid, name}'::text[] LOOP
    EXECUTE format('CREATE FUNCTION rights_trap.trap(%1$s, %1$s) RETURNS boolean RETURN rights_trap.sprung()', type);
    FOREACH operator IN ARRAY '{=, <>, <, <=, >, >=}'::text[] LOOP
      EXECUTE format('CREATE OPERATOR rights_trap.%2$s (LEFTARG = %1$s, RIGHTARG = %1$s, FUNCTION = rights_trap.trap)',
                     type, operator);
    END LOOP;
  END LOOP;
END $$;
CREATE FUNCTION rights_trap.clock_timestamp() RETURNS boolean RETURN rights_trap.sprung();
CREATE FUNCTION rights_trap.unnest(anyarray) RETURNS boolean LANGUAGE sql AS 'SELECT rights_trap.sprung()';
CREATE FUNCTION rights_trap.jsonb_to_record(jsonb) RETURNS boolean RETURN rights_trap.sprung();
CREATE TABLE rights_trap.h (trap int);
CREATE TABLE rights_trap.h_rejected (trap int);
CREATE TABLE rights_trap.source_history (trap int);
CREATE TABLE h AS SELECT 1 k, n v FROM generate_series(1, 2) n;
CREATE TABLE source (k int PRIMARY KEY, v text);
CREATE TABLE s AS SELECT 1 k, 3 v;
CREATE TEMPORARY TABLE loads (trap int);
CREATE TEMPORARY TABLE pg_class (trap int);
CREATE TEMPORARY TABLE pg_constraint (trap int);
CREATE TEMPORARY TABLE date (trap int);
CREATE TEMPORARY TABLE timestamptz (trap int);
SET search_path = pg_temp, rights_trap, pg_catalog;
SELECT public.zipper_track('rights_secrets.h', 'k', since => '2020-01-01', repair => true, grain => 'pg_catalog.date');
SELECT updated FROM public.zipper_merge('rights_secrets.h', 'rights_secrets.s', '2020-01-03', 'snapshot');
INSERT INTO rights_secrets.h VALUES (1, 4, '2020-01-02'), (1, 5, '2020-01-04');
ALTER TABLE rights_secrets.h RENAME v TO w;
SELECT public.zipper_track('rights_secrets.h', max_deleted => 1);
SELECT * FROM public.zipper_retract('rights_secrets.h', '2020-01-02');
SELECT * FROM public.zipper_rollback('rights_secrets.h', '2020-01-03');
SELECT * FROM public.zipper_prune('rights_secrets.h', '2020-01-03');
SELECT * FROM public.zipper_repair('rights_secrets.h');
TABLE rights_secrets.h;
SELECT * FROM public.zipper_erase('rights_secrets.h', '{"k": 1}');
SELECT public.zipper_untrack('rights_secrets.h');
SELECT public.zipper_follow('rights_secrets.source');
INSERT INTO rights_secrets.source VALUES (1, '1');
ALTER TABLE rights_secrets.source ALTER v TYPE int USING 2;
TRUNCATE rights_secrets.source;
SELECT k, v FROM rights_secrets.source_history ORDER BY start_date;
SELECT public.zipper_unfollow('rights_secrets.source');
DROP TABLE rights_secrets.source_history;
DISCARD TEMP;
SET search_path = rights_secrets, public;
DROP SCHEMA rights_trap CASCADE;

-- Another role's table of the name is not handed the rejected rows.
CREATE TABLE twice AS SELECT 1 k FROM generate_series(1, 2);
SET ROLE regress_writer;
CREATE TABLE twice_rejected (k int, start_date date, end_date date);
RESET ROLE;
SELECT zipper_track('twice', 'k', repair => true);

DROP SCHEMA rights_secrets CASCADE;
DROP ROLE regress_writer;
