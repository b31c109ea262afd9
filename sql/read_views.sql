-- zipper_create_views, zipper_drop_views and the setting zipper.asof.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

SELECT create_users('users');
SELECT zipper_create_views('users');
CREATE VIEW views AS
SELECT string_agg(relname, ', ' ORDER BY relname) AS views FROM pg_class
WHERE relnamespace = 'reading'::regnamespace AND relkind = 'v' AND relname <> 'views';

SELECT * FROM users_current ORDER BY id;
SELECT * FROM users_daily WHERE id = '003' AND as_of < '2020-06-26' ORDER BY as_of;
SELECT max(as_of) = current_date AS up_to_today FROM users_daily;

-- A prepared report follows the setting. Unset or empty, it means now.
PREPARE report AS SELECT string_agg(mobile, ' ' ORDER BY id) FROM users_asof;
EXECUTE report;
SET zipper.asof = '2020-06-21';
EXECUTE report;
BEGIN;
SET LOCAL zipper.asof = '2020-06-22 23:59';
EXECUTE report;
COMMIT;
SET zipper.asof = '';
EXECUTE report;
SET zipper.asof = 'last week';
EXECUTE report;
RESET zipper.asof;
-- A misspelt setting would leave a report in the present.
SELECT left(outcome($$SET zipper.as_of = '2020-06-21'$$), 5) AS misspelt;

-- A write through a view is versioned like any other.
BEGIN;
UPDATE users_current SET city = 'Graz' WHERE id = '003';
SELECT city, end_date = '9999-12-31' AS is_current FROM users WHERE id = '003' ORDER BY start_date;
ROLLBACK;

-- Now is the table's clock, even where that is a day ahead of the connection's.
SET TimeZone = 'Etc/GMT+12';
CREATE TABLE east (k int);
CREATE TABLE east_local (k int);
SELECT zipper_track('east', 'k', time_zone => 'Pacific/Kiritimati'), zipper_create_views('east'),
       zipper_track('east_local', 'k', grain => 'timestamp', time_zone => 'Pacific/Kiritimati'),
       zipper_create_views('east_local');
INSERT INTO east VALUES (1);
INSERT INTO east_local VALUES (1);
SELECT (SELECT count(*) FROM east_asof) AS asof, (SELECT count(*) > 0 FROM east_daily) AS daily,
       (SELECT count(*) FROM east_local_asof) AS local_asof;
SET TimeZone = 'UTC';

-- A version that was always in force shows from the first day on which another starts.
CREATE TABLE always (k int, start_date date, end_date date);
INSERT INTO always VALUES (1, '-infinity', '9999-12-31'), (2, '2020-06-20', '2020-06-20');
SELECT zipper_track('always', 'k'), zipper_create_views('always');
SELECT as_of, k FROM always_daily WHERE as_of < '2020-06-22' ORDER BY 1, 2;

-- A plain DROP TABLE takes the views along, unless something else depends on them.
DROP TABLE IF EXISTS missing, missing.missing, east, east_local, always;
CREATE VIEW mine_current AS SELECT id FROM users u WHERE zipper_asof(u, now());
CREATE VIEW on_top AS SELECT id FROM users_current;
DROP TABLE users;
TABLE views;

-- A refresh follows added and renamed columns, and keeps grants and dependent views.
CREATE ROLE regress_zipper_analyst;
REVOKE SELECT ON users_daily FROM PUBLIC;
GRANT SELECT ON users_daily TO regress_zipper_analyst;
ALTER TABLE users ADD age int DEFAULT 30;
ALTER TABLE users RENAME mobile TO swap;
ALTER TABLE users RENAME city TO mobile;
ALTER TABLE users RENAME swap TO city;
SELECT zipper_create_views('users');
SELECT * FROM users_daily WHERE id = '001' AND as_of = '2020-06-20';
SELECT has_table_privilege('regress_zipper_analyst', 'users_daily', 'SELECT') AS granted,
       has_table_privilege('public', 'users_daily', 'SELECT') AS public, (SELECT count(*) FROM on_top);
DROP VIEW on_top;

-- Only zipper's views are dropped, under whatever name the table had.
ALTER TABLE users RENAME TO people;
SELECT zipper_create_views('people');
TABLE views;
SELECT zipper_drop_views('people');
SELECT zipper_drop_views('people');
TABLE views;

-- The views hold a column's type as any view does. Without tracking they fail, and can still be dropped.
SELECT zipper_create_views('people');
SELECT left(outcome('ALTER TABLE people ALTER age TYPE bigint'), 5) AS retyped;
DROP VIEW mine_current;
SELECT zipper_untrack('people');
SELECT outcome('TABLE people_current');
SELECT zipper_drop_views('people');
ALTER TABLE people ALTER age TYPE bigint;
SELECT zipper_track('people', 'id');

-- They do not hold up a followed table, and come back with the new type, their owner, grants and comments.
CREATE TABLE app (k int PRIMARY KEY, "V" varchar(3));
INSERT INTO app VALUES (1, 'a');
SELECT zipper_create_views(zipper_follow('app'));
GRANT USAGE, CREATE ON SCHEMA reading TO regress_zipper_analyst;
ALTER VIEW app_history_asof OWNER TO regress_zipper_analyst;
REVOKE SELECT ON app_history_daily FROM PUBLIC;
GRANT SELECT ("V") ON app_history_daily TO regress_zipper_analyst WITH GRANT OPTION;
COMMENT ON VIEW app_history_current IS 'today''s rows';
COMMENT ON COLUMN app_history_current."V" IS 'a value';
CREATE VIEW app_views AS
  SELECT relname, relowner, reloptions, relacl::text, attacl::text, obj_description(oid), col_description(oid, attnum)
  FROM pg_class JOIN pg_attribute ON attrelid = oid WHERE relname ~ '^app_history_' AND relkind = 'v' AND attname = 'V';
CREATE TABLE app_views_before AS TABLE app_views;
ALTER DEFAULT PRIVILEGES IN SCHEMA reading GRANT SELECT ON TABLES TO regress_zipper_analyst;
ALTER TABLE app ALTER "V" TYPE varchar(10), ALTER k TYPE bigint;
ALTER DEFAULT PRIVILEGES IN SCHEMA reading REVOKE SELECT ON TABLES FROM regress_zipper_analyst;
UPDATE app SET "V" = 'longer';
SELECT pg_typeof(k), "V" FROM app_history_current;
SELECT count(*) AS as_before FROM (TABLE app_views INTERSECT TABLE app_views_before) same;
-- Where the past does not fit the new type, they show the new column and not the one that keeps the past.
ALTER TABLE app ALTER "V" TYPE int USING length("V");
SELECT k, "V" FROM app_history_current;
CREATE VIEW on_top AS SELECT k FROM app_history_current;
SELECT left(outcome('ALTER TABLE app ALTER "V" TYPE text'), 5) AS under_another_view;
DROP VIEW on_top, app_views;
DROP TABLE app, app_history, app_views_before;

-- A temporary table gets temporary views.
CREATE TEMP TABLE scratch (k int);
SELECT zipper_track('scratch', 'k'), zipper_create_views('scratch'), zipper_create_views('scratch');
SELECT count(*) FROM pg_temp.scratch_daily;
DROP TABLE scratch;

-- A refusal leaves no view behind, and replaces nobody's.
CREATE VIEW people_daily AS SELECT 1 AS mine;
CREATE TABLE plain (k int);
CREATE TABLE clash (k int, as_of date);
CREATE TABLE a_table_whose_name_leaves_no_room_for_the_suffix_of_a_view (k int);
SELECT zipper_track('clash', 'k'), zipper_track('a_table_whose_name_leaves_no_room_for_the_suffix_of_a_view', 'k');
SELECT outcome(statement) FROM unnest(ARRAY[
  $$SELECT zipper_create_views('people')$$,
  $$SELECT zipper_create_views('plain')$$,
  $$SELECT zipper_create_views('clash')$$,
  $$SELECT zipper_create_views('a_table_whose_name_leaves_no_room_for_the_suffix_of_a_view')$$,
  $$SELECT zipper_create_views(NULL)$$,
  $$SELECT zipper_drop_views(0)$$,
  $$SELECT zipper_internal.asof_time('people', NULL::text)$$]) statement;
TABLE views;

DROP SCHEMA reading CASCADE;
DROP ROLE regress_zipper_analyst;
