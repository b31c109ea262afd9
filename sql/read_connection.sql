-- zipper.asof can be given when connecting, before the library is loaded.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

SELECT create_users('users');
SELECT zipper_create_views('users');
CREATE ROLE regress_zipper_dashboard;
GRANT SELECT ON users TO regress_zipper_dashboard;
\set report 'SELECT id, mobile FROM reading.users_asof ORDER BY id'

\connect -reuse-previous=on "options='-c zipper.asof=2020-06-21 -c default_transaction_read_only=on'"
SET ROLE regress_zipper_dashboard;
SELECT count(*) > 0 AS is_loaded FROM pg_settings WHERE name = 'zipper.asof';
:report;
-- RESET goes back to the connection's value.
SET zipper.asof = '2020-06-23';
:report;
RESET zipper.asof;
:report;

-- SET works before the library is loaded too, and SET LOCAL still ends with its transaction.
\connect -reuse-previous=on "options='-c client_min_messages=warning'"
BEGIN;
SET LOCAL zipper.asof = '2020-06-22';
:report;
COMMIT;
:report;

-- A bad value is an error, not the present.
\connect -reuse-previous=on "options='-c zipper.asof=someday -c client_min_messages=warning'"
:report;

DROP SCHEMA reading CASCADE;
DROP ROLE regress_zipper_dashboard;
