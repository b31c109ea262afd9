-- Reading runs with the rights, row security and snapshot of the caller, whatever the search path.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

CREATE ROLE regress_zipper_reader;
SELECT create_users('users');
SELECT zipper_create_views('users');
CREATE TABLE log AS SELECT id, mobile, city, start_date + 5 AS dt FROM users;
SELECT zipper_log_view('derived', 'log', 'id', 'dt');
SELECT count(*) FROM zipper_merge('users', 'log', '2020-06-29', date_column => 'dt');

CREATE FUNCTION answer(source text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE 'SELECT pg_catalog.count(*) FROM ' OPERATOR(pg_catalog.||) source INTO result;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE;
END $$;
CREATE VIEW answers AS SELECT source, answer(source) FROM unnest(ARRAY[
  $$zipper_tables WHERE relation::name = 'users'$$,
  $$zipper_asof('2020-06-21') WHERE relation::name = 'users'$$,
  $$users u WHERE zipper_asof(u, '2020-06-21')$$,
  $$zipper_diff('users', '2020-06-20', '2020-06-22')$$,
  $$zipper_changes('users', '2020-06-01', '2020-06-30')$$,
  $$zipper_rollback_preview('users', '2020-06-22')$$,
  $$zipper_loads('users')$$,
  $$zipper_status('users'), generate_series(1, versions)$$,
  $$zipper_status('users') WHERE last_load IS NOT NULL OR missing_days IS NOT NULL$$,
  $$users_current$$,
  $$users_asof$$,
  $$users_daily WHERE as_of = '2020-06-21'$$,
  $$derived$$]) source;
GRANT SELECT ON answers TO PUBLIC;
CREATE TABLE owner_answers AS TABLE answers;
TABLE owner_answers;

-- Without rights, nothing shows.
SET ROLE regress_zipper_reader;
TABLE answers;
SELECT outcome(statement) FROM unnest(ARRAY[
  $$SELECT zipper_create_views('users')$$,
  $$SELECT zipper_drop_views('users')$$,
  $$SELECT zipper_log_view('pg_temp.mine', 'log', 'id', 'dt')$$,
  $$DROP TABLE users$$]) statement;
RESET ROLE;

-- Any right lists the table, but only SELECT on all of its columns shows rows.
GRANT INSERT, SELECT (id) ON users TO regress_zipper_reader;
SET ROLE regress_zipper_reader;
SELECT * FROM answers WHERE answer <> '42501';
RESET ROLE;

-- SELECT on the table is enough, also in a READ ONLY transaction. The preview is the owner's.
GRANT SELECT ON users, log, owner_answers TO regress_zipper_reader;
BEGIN READ ONLY;
SET LOCAL ROLE regress_zipper_reader;
TABLE answers EXCEPT TABLE owner_answers;
RESET ROLE;
TABLE answers EXCEPT TABLE owner_answers;
SELECT outcome(statement) FROM unnest(ARRAY[
  $$SELECT zipper_create_views('users')$$,
  $$SELECT zipper_drop_views('users')$$,
  $$SELECT zipper_log_view('mine', 'log', 'id', 'dt')$$]) statement;
COMMIT;

-- A prepared statement gives the answer for the role that runs it.
SET plan_cache_mode = force_generic_plan;
PREPARE questions (date, date) AS
SELECT (SELECT count(*) FROM zipper_diff('users', $1, $2)) AS diff,
       (SELECT count(*) FROM zipper_changes('users', $1, $2)) AS changes,
       (SELECT count(*) FROM users u WHERE zipper_between(u, $1, $2)) AS in_range,
       (SELECT count(*) FROM users_daily WHERE as_of = $2) AS daily,
       (SELECT versions FROM zipper_status('users'));
EXECUTE questions('2020-06-20', '2020-06-23');
REVOKE SELECT ON users FROM regress_zipper_reader;
SET ROLE regress_zipper_reader;
EXECUTE questions('2020-06-20', '2020-06-23');
RESET ROLE;
GRANT SELECT ON users TO regress_zipper_reader;

-- A table in a schema that the caller may not use is passed over.
CREATE SCHEMA regress_zipper_closed;
ALTER TABLE users SET SCHEMA regress_zipper_closed;
SET ROLE regress_zipper_reader;
SELECT count(*) FROM zipper_asof('2020-06-21');
RESET ROLE;
ALTER TABLE regress_zipper_closed.users SET SCHEMA reading;
DROP SCHEMA regress_zipper_closed;

-- Policies apply, and their functions see the caller's search path. The ledger, which counts all rows, stays shut.
CREATE FUNCTION allowed_id() RETURNS text LANGUAGE sql AS $$ SELECT '002' $$;
CREATE FUNCTION is_allowed(id text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN id = allowed_id(); END';
ALTER TABLE users ENABLE ROW LEVEL SECURITY;
ALTER TABLE log ENABLE ROW LEVEL SECURITY;
CREATE POLICY one_key ON users USING (is_allowed(id));
CREATE POLICY one_key ON log USING (is_allowed(id));
SET ROLE regress_zipper_reader;
TABLE answers;
EXECUTE questions('2020-06-20', '2020-06-23');
RESET ROLE;

-- Namesakes that come before pg_catalog on the search path are not called.
CREATE FUNCTION never(date, date) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
CREATE OPERATOR <= (LEFTARG = date, RIGHTARG = date, FUNCTION = never);
CREATE OPERATOR > (LEFTARG = date, RIGHTARG = date, FUNCTION = never);
CREATE FUNCTION to_jsonb(users) RETURNS jsonb LANGUAGE sql AS 'SELECT to_json(1 / 0)::jsonb';
CREATE FUNCTION record_image_ne(record, record) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''called''; END';
CREATE FUNCTION isfinite(date) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
SET search_path = reading, public, pg_catalog;
SELECT zipper_create_views('users');
TABLE answers EXCEPT TABLE owner_answers;
SET search_path = reading, public;

-- A statement does not see its own writes through these functions either.
WITH added AS (INSERT INTO users (id) VALUES ('005') RETURNING id)
SELECT id, keys FROM added, zipper_status(CASE WHEN id IS NOT NULL THEN 'users'::regclass END);

DROP SCHEMA reading CASCADE;
DROP ROLE regress_zipper_reader;
