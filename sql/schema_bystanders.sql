-- Commands on tables and types that are not zipper's neither pay for it nor come to depend on it.
CREATE SCHEMA bystanders;
CREATE SCHEMA bystander_histories;
SET search_path = bystanders, public;
SET datestyle = ISO;
CREATE TABLE tracked (id int PRIMARY KEY, v text);
CREATE TABLE nulled (id int PRIMARY KEY, v text);
SELECT zipper_track('tracked'), zipper_track('nulled', open_end => 'null');

-- A copy has the open end as its default, and no statistics object of zipper's.
CREATE STATISTICS mine ON id, v FROM tracked;
CREATE TABLE copy (LIKE tracked INCLUDING ALL);
CREATE TEMPORARY TABLE null_copy (extra int, LIKE nulled INCLUDING ALL);
CREATE TABLE IF NOT EXISTS tracked (LIKE nulled INCLUDING ALL);
SELECT c.relname, pg_get_expr(adbin, adrelid), (SELECT count(*) FROM pg_statistic_ext WHERE stxrelid = c.oid)
FROM pg_class c LEFT JOIN pg_attrdef ON adrelid = c.oid
WHERE c.oid = ANY ('{tracked, copy, null_copy}'::regclass[]) ORDER BY 1;

-- Emptying a schema passes over the extension's view.
CREATE VIEW v AS SELECT 1;
DROP VIEW IF EXISTS zipper_tables, v CASCADE;
SELECT to_regclass('zipper_tables') AS own, to_regclass('v') AS other;

-- A history does not hold on to the enums of a table that is gone, and keeps their labels.
CREATE TYPE plan AS ENUM ('free', 'pro');
CREATE TABLE dropped (id plan PRIMARY KEY, plans plan[]);
CREATE TABLE unfollowed (id int PRIMARY KEY, p plan);
SELECT zipper_follow('dropped'), zipper_follow('unfollowed');
INSERT INTO dropped VALUES ('free', '{pro}');
INSERT INTO unfollowed VALUES (1, 'pro');
SELECT zipper_unfollow('unfollowed');
DROP TABLE dropped, unfollowed;
DROP TYPE plan;
-- The history can go on with a new table.
CREATE TYPE plan AS ENUM ('pro', 'free');
CREATE TABLE dropped (id plan PRIMARY KEY, plans plan[]);
SELECT zipper_follow('dropped');
INSERT INTO dropped VALUES ('free', '{}');
SELECT id, plans, pg_typeof(id) FROM dropped_history ORDER BY start_date;
SELECT id, p, pg_typeof(p) FROM unfollowed_history;
-- A table that was never a history is its owner's to change.
CREATE TYPE own AS ENUM ('a');
ALTER TABLE tracked ADD o own;
DROP TYPE own;

-- Nor does it lose a column with the schema of its source.
CREATE TABLE elsewhere (id plan PRIMARY KEY, p plan);
SELECT zipper_follow('elsewhere', 'bystander_histories.elsewhere');
INSERT INTO elsewhere VALUES ('free', 'pro');
SET client_min_messages = warning;
DROP SCHEMA bystanders CASCADE;
SELECT id, p, end_date <= now() AS closed FROM bystander_histories.elsewhere;
DROP SCHEMA bystander_histories CASCADE;
