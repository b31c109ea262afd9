-- zipper_diff, zipper_changes and zipper_rollback_preview.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

SELECT create_users('users');
\pset format unaligned

-- A diff is net: 002 is as it began, and 004 came and went.
SELECT * FROM zipper_diff('users', '2020-06-20', '2020-06-24');
SELECT change, key, columns FROM zipper_diff('users', '2020-06-20', '2020-06-22');
-- Backwards, it tells how to get to the earlier state.
SELECT change, key, columns FROM zipper_diff('users', '2020-06-22', '2020-06-20');

-- Changes leave out from_date and include to_date. They come in order of time and key.
SELECT at, change, key, columns, old->>'mobile' AS old, new->>'mobile' AS new
FROM zipper_changes('users', '2020-06-20', '2020-06-23');
SELECT count(*) FROM zipper_changes('users', '2020-06-21', '2020-06-21');
SELECT count(*) FROM zipper_changes('users', '-infinity', 'infinity');

-- The preview names the rows that a rollback then touches.
SELECT * FROM zipper_rollback_preview('users', '2020-06-22');
SELECT * FROM zipper_rollback('users', '2020-06-22');
SELECT count(*) FROM zipper_rollback_preview('users', '2020-06-22');

-- It is refused where the rollback would be.
SELECT * FROM zipper_prune('users', '2020-06-22');
CREATE TABLE account (id int PRIMARY KEY);
SELECT zipper_follow('account');
SELECT outcome(format('SELECT zipper_rollback_preview(%s)', arguments)) AS preview,
       left(outcome(format('SELECT zipper_rollback(%s, dry_run => true)', arguments)), 5) AS rollback
FROM unnest(ARRAY[$$'users', '2020-06-21'$$, $$'users', '2020-06-22'$$, $$'account_history', now()$$]) arguments;

-- Values compare as stored, and only in compared columns.
CREATE TABLE kinds (k int, id serial, doc json, amount numeric, note text, seen int, start_date date, end_date date);
INSERT INTO kinds (k, doc, amount, note, seen, start_date, end_date) VALUES
  (1, '{"a": 1}', 1.0,  NULL, 1, '2020-06-01', '2020-06-01'),
  (1, '{"a": 1}', 1.0,  NULL, 2, '2020-06-02', '2020-06-02'),
  (1, '{"a":1}',  1.0,  NULL, 3, '2020-06-03', '2020-06-03'),
  (1, '{"a":1}',  1.00, '',   4, '2020-06-04', '9999-12-31');
SELECT zipper_track('kinds', 'k', ignore => 'seen');
SELECT at, change, columns FROM zipper_changes('kinds', '2020-05-01', '2020-07-01');

-- A table may be all key.
CREATE TABLE members (k int, start_date date, end_date date);
INSERT INTO members VALUES (1, '2020-06-01', '2020-06-01'), (1, '2020-06-02', '2020-06-02');
SELECT zipper_track('members', 'k');
SELECT at, change, key FROM zipper_changes('members', '2020-05-01', '2020-07-01');

-- Keys match by their type's equality. Names are only names, even those that the generated SQL uses itself.
CREATE TYPE color AS ENUM ('red', 'blue');
CREATE DOMAIN paint AS color NOT NULL;
CREATE TYPE pair AS (a int, b text);
CREATE TABLE "Odd ""table""" ("it's" numeric, o paint, n char(3), t int[], "%s" pair, gone int, "a, b" text,
  "From" date, "To" date);
ALTER TABLE "Odd ""table""" DROP gone;
INSERT INTO "Odd ""table""" VALUES (1.0, 'red', 'abc', '{1}', '(1,)', 'x', '2020-06-01', '2020-06-01'),
  (1.00, 'red', 'abc', '{1}', '(1,)', 'y', '2020-06-02', '9999-12-31'),
  (1.0, 'red', 'abd', '{1}', '(1,)', 'z', '2020-06-02', '9999-12-31');
SELECT zipper_track('"Odd ""table"""', '"it''s", o, n, t, "%s"', 'From', 'To');
SELECT change, key, columns FROM zipper_diff('"Odd ""table"""', '2020-06-01', '2020-06-02');
SELECT count(*) FROM zipper_changes('"Odd ""table"""', '2020-06-01', '2020-06-02');
SELECT action, data->'a, b' FROM zipper_rollback_preview('"Odd ""table"""', '2020-06-01');
SELECT versions, keys FROM zipper_status('"Odd ""table"""');
DROP TABLE users CASCADE;
SELECT count(*) FROM zipper_asof('2020-06-02') WHERE relation = '"Odd ""table"""'::regclass;
SELECT zipper_create_views('"Odd ""table"""');
SELECT * FROM "Odd ""table""_daily" WHERE as_of = '2020-06-01';

-- Changes keep their order in an hour that the caller's time zone skips.
CREATE TABLE spring (k int, v text);
SELECT zipper_track('spring', 'k', grain => 'timestamp');
INSERT INTO spring VALUES (1, 'a', '2020-03-08 02:30'), (1, 'b', '2020-03-08 03:00');
BEGIN;
SET LOCAL TimeZone = 'America/Los_Angeles';
SELECT change, new->>'v' AS v FROM zipper_changes('spring', '2020-03-07', '2020-03-09');
COMMIT;

CREATE TABLE plain (k int);
SELECT outcome(statement) FROM unnest(ARRAY[
  $$SELECT zipper_diff('plain', now(), now())$$,
  $$SELECT zipper_changes('plain', now(), now())$$,
  $$SELECT zipper_rollback_preview('plain', now())$$,
  $$SELECT zipper_diff(0, now(), now())$$,
  $$SELECT zipper_diff('kinds', NULL, now())$$,
  $$SELECT zipper_changes('kinds', now(), NULL)$$,
  $$SELECT zipper_changes('kinds', '2020-06-22', '2020-06-20')$$,
  $$SELECT zipper_rollback_preview('kinds', NULL)$$]) statement;

DROP SCHEMA reading CASCADE;
