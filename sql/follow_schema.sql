-- One call follows a whole schema, and whatever tables it gets later.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_schema;
SET search_path = follow_schema, public;
CREATE FUNCTION pg_temp.followed() RETURNS SETOF text LANGUAGE sql AS $$
  SELECT format('%s: %s (%s)', follows, relation, key) FROM zipper_tables
  WHERE follows IN (SELECT oid FROM pg_class WHERE relnamespace = current_schema::regnamespace) ORDER BY follows::text COLLATE "C" $$;
CREATE FUNCTION pg_temp.history_of(regclass) RETURNS regclass LANGUAGE sql AS 'SELECT relation FROM zipper_tables WHERE follows = $1';
\set ECHO none
\i sql/include/rentals.sql
\set ECHO all
CREATE TABLE prices (k int PRIMARY KEY);
SELECT zipper_track('prices');
CREATE TABLE shop_history (remark text);
CREATE TABLE ancestor (k int PRIMARY KEY);
CREATE TABLE heir (PRIMARY KEY (k)) INHERITS (ancestor);

SELECT * FROM zipper_follow_schema('follow_schema', skip => '{login}');
SELECT pg_temp.followed();
UPDATE payment SET paid = '2024-06-01' WHERE id = 1;
DELETE FROM bike;
SELECT (SELECT count(*) FROM payment_history), (SELECT count(*) FROM "Bike Tag_history" h WHERE zipper_asof(h, now()));
SELECT count(*) FROM zipper_tables, zipper_check(relation) WHERE follows IS NOT NULL;
SELECT count(*) FROM zipper_health WHERE problem IS NOT NULL;

-- New tables are followed at once, and others as soon as they have a key.
BEGIN;
CREATE TABLE later (k int PRIMARY KEY);
INSERT INTO later VALUES (1);
SELECT k FROM later_history;
COMMIT;
CREATE TABLE copied AS SELECT 1 AS k;
CREATE UNIQUE INDEX ON copied (k);
SELECT pg_temp.history_of('copied');
ALTER TABLE copied ALTER k SET NOT NULL;
SELECT k FROM copied_history;
CREATE TABLE indexed (k int NOT NULL);
CREATE UNIQUE INDEX CONCURRENTLY ON indexed (k);
ALTER TABLE visit ADD id serial PRIMARY KEY;
CREATE TABLE public.follow_schema_moved (k int PRIMARY KEY);
ALTER TABLE public.follow_schema_moved SET SCHEMA follow_schema;
CREATE TEMP TABLE scratch (k int PRIMARY KEY);
SELECT t, pg_temp.history_of(t) FROM unnest('{indexed, visit, follow_schema_moved, scratch}'::regclass[]) t;

-- A table that becomes a partition is followed as part of its parent.
CREATE TABLE payment_2025 (LIKE payment INCLUDING ALL);
ALTER TABLE payment ATTACH PARTITION payment_2025 FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
CREATE TABLE payment_2026 (LIKE payment INCLUDING ALL);
INSERT INTO payment_2026 VALUES (3, '2026-01-01', 1, 5);
ALTER TABLE payment ATTACH PARTITION payment_2026 FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');
CREATE TABLE payment_2027 PARTITION OF payment FOR VALUES FROM ('2027-01-01') TO ('2028-01-01');
INSERT INTO payment VALUES (4, '2025-01-01', 1, 5), (5, '2027-01-01', 1, 5);
SELECT to_regclass('payment_2025_history'), to_regclass('payment_2026_history'), to_regclass('payment_2027_history'),
       (SELECT array_agg(id ORDER BY id) FROM payment_history h WHERE zipper_asof(h, now()));
DROP TABLE payment_2027;
ALTER TABLE payment DETACH PARTITION payment_2025;
SELECT to_regclass('payment_2027_history'), pg_temp.history_of('payment_2025');

-- A new table can still be tracked, or followed in another way.
CREATE TABLE dimension (k int PRIMARY KEY);
SELECT zipper_track('dimension');
CREATE TABLE keyless (k int);
SELECT zipper_track('keyless', 'k');
CREATE TABLE daily (k int PRIMARY KEY);
SELECT zipper_follow('daily', 'daily_log', grain => 'date');
SELECT to_regclass('dimension_history'), to_regclass('keyless_history'), to_regclass('daily_history');

-- A skipped table stays so when it is made again or renamed, and an unfollowed one too.
DROP TABLE login;
CREATE TABLE login (token text PRIMARY KEY);
ALTER TABLE login RENAME TO session;
SELECT zipper_unfollow('copied');
ALTER TABLE copied ADD v text;
SELECT pg_temp.history_of('session'), pg_temp.history_of('copied');

-- A table that is made again goes on with its history, unless its key is another.
DROP TABLE later;
CREATE TABLE later (k int PRIMARY KEY);
SELECT pg_temp.history_of('later'), count(*) FROM later_history;
DROP TABLE later;
CREATE TABLE later (name text PRIMARY KEY);
SELECT pg_temp.history_of('later');

-- zipper_health lists a table that has lost its history.
DROP TABLE indexed_history;
SELECT relation, follows, problem FROM zipper_health WHERE problem IS NOT NULL;
SELECT * FROM zipper_follow_schema('follow_schema') WHERE relation::text IN ('copied', 'indexed', 'session');
SELECT count(*) FROM zipper_follow_schema('follow_schema', audit => true, skip => '{session, voucher}') WHERE skipped IS NOT NULL;
SELECT count(*) FILTER (WHERE NOT audit), pg_temp.history_of('indexed'), pg_temp.history_of('voucher') FROM zipper_tables WHERE follows IS NOT NULL;

SELECT zipper_unfollow_schema('follow_schema');
CREATE TABLE last (k int PRIMARY KEY);
SELECT count(*) FROM pg_temp.followed();
SELECT zipper_unfollow_schema('follow_schema');

-- Bad arguments.
SELECT * FROM zipper_follow_schema(NULL);
SELECT * FROM zipper_follow_schema('pg_catalog');
SELECT * FROM zipper_follow_schema(1::oid::regnamespace);
SELECT * FROM zipper_follow_schema('follow_schema', 'a.b');
SELECT * FROM zipper_follow_schema('follow_schema', skip => '{NULL}');
SELECT * FROM zipper_follow_schema('follow_schema', skip => '{pg_class}');
DROP SCHEMA follow_schema CASCADE;

-- With a schema for the histories, and tables of a role that has no right there.
CREATE ROLE regress_zipper_app;
CREATE SCHEMA follow_schema;
GRANT ALL ON SCHEMA follow_schema TO regress_zipper_app;
SET ROLE regress_zipper_app;
SELECT * FROM zipper_follow_schema('follow_schema');
-- Only the schema's owner can say that it is followed.
CREATE FUNCTION zipper_followed_schema(text DEFAULT '', boolean DEFAULT false, text[] DEFAULT '{}', text[] DEFAULT '{}')
RETURNS void LANGUAGE sql AS '';
CREATE TABLE first (k int PRIMARY KEY);
SELECT pg_temp.history_of('first');
RESET ROLE;
SELECT * FROM zipper_follow_schema('follow_schema', '"Past"');
ALTER SCHEMA "Past" RENAME TO follow_schema_past;
SET ROLE regress_zipper_app;
CREATE TABLE second (k int PRIMARY KEY);
ALTER TABLE first ADD v text;
INSERT INTO second VALUES (1);
SELECT pg_temp.followed();
SELECT k, has_schema_privilege('follow_schema_past', 'CREATE') FROM follow_schema_past.second_history;
RESET ROLE;
DROP SCHEMA follow_schema, follow_schema_past CASCADE;
DROP ROLE regress_zipper_app;
