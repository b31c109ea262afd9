-- What is dropped leaves nothing behind.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA schema_drop;
SET search_path = schema_drop, public;

CREATE TABLE s AS SELECT 1 k, 'a'::text v;
CREATE TABLE made (relation oid);
CREATE PROCEDURE make(definition text, name text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE %s %s (k int, v text)', definition, name);
  PERFORM zipper_track(name::regclass, 'k');
  PERFORM zipper_merge(name::regclass, 's', '2020-01-01', 'snapshot');
  PERFORM zipper_merge(name::regclass, 's', '2020-01-03');
  EXECUTE format($sql$ INSERT INTO %s VALUES (1, 'late', '2020-01-02') $sql$, name);
  INSERT INTO made VALUES (name::regclass);
END $$;
CREATE VIEW records AS
  SELECT (SELECT count(*) FROM zipper_internal.record_store r JOIN made ON r.relation::oid = made.relation WHERE kind = 'L'),
         (SELECT count(*) FROM zipper_internal.record_store r JOIN made ON r.relation::oid = made.relation WHERE kind = 'e') evidence;

CALL make('TABLE', 't');
SELECT zipper_create_views('t');
BEGIN;
DROP TABLE t;
ROLLBACK;
TABLE records;
DROP TABLE t;
TABLE records;
SELECT count(*) FROM pg_class WHERE relnamespace = 'schema_drop'::regnamespace AND relname ~ '^t(_|$)';

CREATE SCHEMA schema_dropped;
CALL make('TABLE', 'schema_dropped.t');
CREATE TYPE schema_dropped.mood AS ENUM ('calm');
ALTER TABLE schema_dropped.t ADD mood schema_dropped.mood;
DROP SCHEMA schema_dropped CASCADE;
TABLE records;

CREATE ROLE regress_schema_owner;
CALL make('UNLOGGED TABLE', 't');
SELECT * FROM t ORDER BY start_date;
ALTER TABLE t OWNER TO regress_schema_owner;
DROP OWNED BY regress_schema_owner;
DROP ROLE regress_schema_owner;
TABLE records;

-- A temporary table may go unannounced. Its records go when the next table is tracked or dropped.
CALL make('TEMPORARY TABLE', 'pg_temp.t');
ALTER TABLE t RENAME k TO id;
SELECT * FROM t ORDER BY start_date;
DISCARD TEMP;
CALL make('TEMPORARY TABLE', 'pg_temp.t');
TABLE records;
DROP TABLE t;
TABLE records;

-- Either of a followed table and its history can go alone.
CREATE TABLE app (k int PRIMARY KEY, v text) PARTITION BY LIST (k);
CREATE TABLE app0 PARTITION OF app DEFAULT;
SELECT zipper_follow('app');
DROP TABLE app_history;
SELECT count(*) FROM pg_trigger WHERE tgrelid IN ('app'::regclass, 'app0'::regclass);
INSERT INTO app VALUES (1, 'a');
SELECT zipper_follow('app');
DROP TABLE app;
SELECT follows IS NULL FROM zipper_tables WHERE relation = 'app_history'::regclass;
INSERT INTO app_history VALUES (1, 'b');
SELECT v FROM app_history ORDER BY start_date;
CREATE TEMPORARY TABLE scratch (k int PRIMARY KEY);
SELECT zipper_follow('scratch');
DROP TABLE scratch_history;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'scratch'::regclass;
SELECT zipper_follow('scratch');
DROP TABLE scratch_history, scratch;

-- The extension goes only with CASCADE while it is in use. The rows stay, in ordinary tables.
CALL make('TABLE', 't');
CREATE TABLE app (k int PRIMARY KEY, v text);
SELECT zipper_follow('app', 'kept');
DROP EXTENSION zipper;
BEGIN;
DROP EXTENSION zipper CASCADE;
SELECT count(*) FROM pg_trigger WHERE tgrelid IN ('t'::regclass, 'app'::regclass, 'kept'::regclass);
SELECT to_regnamespace('zipper_internal') IS NULL, (SELECT count(*) FROM pg_event_trigger WHERE evtname LIKE 'zipper%');
INSERT INTO app VALUES (1, 'a');
DELETE FROM t WHERE v = 'late' RETURNING *;
CREATE EXTENSION zipper SCHEMA public;
SELECT zipper_track('t', 'k');
SELECT count(*) FROM t;
ROLLBACK;

DROP SCHEMA schema_drop CASCADE;
