-- zipper_follow's arguments and refusals, and zipper_unfollow.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_options;
SET search_path = follow_options, public;

\i sql/include/story.sql

-- A history of another name, key and grain, with a column that opens no version.
CREATE SCHEMA "Follow Audit";
CREATE TABLE t (id serial PRIMARY KEY, k text NOT NULL UNIQUE, v text, seen int);
INSERT INTO t (k, v, seen) VALUES ('x', 'a', 1);
SELECT zipper_follow('t', '"Follow Audit"."T"', 'k', 'timestamp', 'seen');
UPDATE t SET seen = 2;
SELECT id, k, v, seen, pg_typeof(start_date) FROM "Follow Audit"."T";
-- Calling it again changes only ignore.
SELECT zipper_follow('t');
SELECT zipper_follow('t', ignore => '');
UPDATE t SET seen = 3;
SELECT story('"Follow Audit"."T"');
SELECT zipper_follow('t', 'another');
SELECT zipper_follow('t', key => 'id');
SELECT zipper_track('t', 'k');
DROP SCHEMA "Follow Audit" CASCADE;
UPDATE t SET seen = 4;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 't'::regclass;

-- By the day, a day's last state stands.
CREATE TABLE daily (k int PRIMARY KEY, v text);
SELECT zipper_follow('daily', grain => 'date');
BEGIN;
INSERT INTO daily VALUES (1, 'a');
UPDATE daily SET v = 'b';
SELECT v, start_date = current_date, end_date FROM daily_history;
COMMIT;

-- The source's own start_date and is_current are data.
CREATE TABLE contracts (k int PRIMARY KEY, start_date date, is_current boolean);
INSERT INTO contracts VALUES (1, '2020-01-01', false);
SELECT zipper_follow('contracts');
SELECT start_column, end_column, current_column FROM zipper_tables WHERE relation = 'contracts_history'::regclass;
SELECT k, start_date, is_current FROM contracts_history h WHERE zipper_asof(h, now());

-- After unfollow the history is an ordinary tracked table; following again catches up.
CREATE TABLE app (k int PRIMARY KEY, v text);
INSERT INTO app VALUES (1, 'a'), (2, 'a'), (3, 'a');
SELECT zipper_follow('app');
SELECT zipper_unfollow('app');
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'app'::regclass;
SELECT follows IS NULL FROM zipper_tables WHERE relation = 'app_history'::regclass;
UPDATE app SET v = 'b' WHERE k = 1;
DELETE FROM app WHERE k = 2;
ALTER TABLE app ADD w int;
INSERT INTO app_history VALUES (4, 'by hand');
SELECT story('app_history');
SELECT zipper_unfollow('app');
SELECT zipper_follow('app');
INSERT INTO app VALUES (5, 'a', 1);
SELECT story('app_history');
SELECT k FROM app_history WHERE w = 1;

-- Refusals.
CREATE TABLE keyless (k int, v text UNIQUE);
CREATE VIEW seen AS TABLE app;
CREATE TABLE second (k int PRIMARY KEY, v text);
SELECT zipper_follow(NULL);
SELECT zipper_follow('keyless');
SELECT zipper_follow('keyless', key => 'missing');
SELECT zipper_follow('keyless', key => 'k');
INSERT INTO keyless VALUES (1, NULL);
SELECT zipper_follow('keyless', key => 'v');
SELECT zipper_follow('seen', key => 'k');
SELECT zipper_follow('app_history', key => 'k');
SELECT zipper_follow('second', 'keyless');
SELECT zipper_follow('second', 'seen');
SELECT zipper_follow('second', 'second');
SELECT zipper_follow('second', 'app_history');
SELECT zipper_follow('second', '');
SELECT zipper_follow('second', 'a.b.c');
SELECT zipper_follow('second', 'missing.h');
CREATE TEMPORARY TABLE scratch (k int PRIMARY KEY);
SELECT zipper_follow('second', 'pg_temp.h');
SELECT zipper_follow('scratch', 'follow_options.h');
DROP TABLE scratch;
SELECT zipper_follow('second', grain => 'text');
SELECT zipper_follow('second', ignore => 'missing');
SELECT zipper_follow('second', ignore => 'k');
SELECT zipper_unfollow('second');
SELECT zipper_unfollow(NULL);
SELECT to_regclass('second_history') IS NULL AND to_regclass('keyless_history') IS NULL;

DROP SCHEMA follow_options CASCADE;
