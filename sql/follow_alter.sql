-- A history follows changes to its source's columns, and loses no past value.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_alter;
SET search_path = follow_alter, public;

CREATE FUNCTION versions(history regclass) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
DECLARE
  t record;
BEGIN
  SELECT * INTO t FROM zipper_tables WHERE relation = history;
  RETURN QUERY EXECUTE format('SELECT to_jsonb(h) - %1$L - %2$L FROM %3$s h ORDER BY %4$s, %1$I',
                              t.start_column, t.end_column, history, t.key);
END $$;

-- Added: without a value it changes no version, with a default it does.
CREATE TABLE t (k int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 1);
SELECT zipper_follow('t');
ALTER TABLE t ADD a text;
ALTER TABLE t ADD b text NOT NULL DEFAULT 'b';
SELECT versions('t_history');
-- Renamed, the key too, and the tables themselves.
ALTER TABLE t RENAME k TO "Id";
ALTER TABLE t RENAME a TO c;
ALTER TABLE t RENAME TO u;
ALTER TABLE t_history RENAME TO h;
UPDATE u SET c = 'c';
-- Dropped: the past stays, even when another column takes the name.
ALTER TABLE u DROP b;
ALTER TABLE u RENAME c TO b;
SELECT versions('h');

-- Retyped: in place where no past value is lost, and beside the old column otherwise.
CREATE TABLE r (k int PRIMARY KEY, v int, s text, seen text);
INSERT INTO r VALUES (1, 1, 'long text', 'never');
SELECT zipper_follow('r', ignore => 'seen');
UPDATE r SET s = 'ok';
ALTER TABLE r ALTER k TYPE text, ALTER v TYPE bigint;
SELECT versions('r_history');
ALTER TABLE r ALTER s TYPE varchar(2), ALTER v TYPE numeric USING v * 1.5;
UPDATE r SET v = 2;
ALTER TABLE r ALTER seen TYPE int USING 0;
UPDATE r SET seen = 1;
SELECT versions('r_history');

-- A key has no such way out.
INSERT INTO r (k) VALUES ('12');
DELETE FROM r WHERE k = '12';
ALTER TABLE r ALTER k TYPE varchar(1);

-- A column that takes the name of a period column pushes that aside.
CREATE TABLE c (k int PRIMARY KEY, v text);
INSERT INTO c VALUES (1, 'a');
SELECT zipper_follow('c');
ALTER TABLE c ADD start_date int;
ALTER TABLE c RENAME v TO end_date;
UPDATE c SET start_date = 1;
SELECT start_column, end_column FROM zipper_tables WHERE relation = 'c_history'::regclass;
SELECT versions('c_history');

-- A domain's rules bind the source alone, and a column may go with its domain.
CREATE DOMAIN filled AS text NOT NULL DEFAULT 'x';
CREATE TABLE d (k int PRIMARY KEY);
INSERT INTO d VALUES (1);
SELECT zipper_follow('d');
ALTER TABLE d ADD v filled;
DROP DOMAIN filled CASCADE;
SELECT versions('d_history');

-- One transaction may change columns and rows by turns.
BEGIN;
INSERT INTO d VALUES (2);
ALTER TABLE d ADD w int;
UPDATE d SET w = 1 WHERE k = 2;
ALTER TABLE d ALTER w TYPE text;
UPDATE d SET w = 'one' WHERE k = 2;
COMMIT;
SELECT k, w FROM d_history WHERE k = 2;

-- The key cannot go, and without its index, or a column in the history, writes fail until that is mended.
ALTER TABLE d DROP k;
CREATE TABLE child () INHERITS (d);
ALTER TABLE d DROP CONSTRAINT d_pkey;
INSERT INTO d VALUES (3);
ALTER TABLE d ADD UNIQUE (k);
ALTER TABLE d_history DROP w;
INSERT INTO d VALUES (3);
SELECT zipper_follow('d');
INSERT INTO d VALUES (3, 'three');
SELECT k, w FROM d_history h WHERE zipper_asof(h, now()) ORDER BY k;

-- Ignored and overwritten columns keep their past too, when they are dropped or cannot be converted.
CREATE TABLE kinds (k int PRIMARY KEY, seen text, name text, code text);
INSERT INTO kinds VALUES (1, 'x', 'n', 'c');
SELECT zipper_follow('kinds', ignore => 'seen');
SELECT zipper_track('kinds_history', overwrite => 'name, code');
ALTER TABLE kinds DROP seen, DROP name;
ALTER TABLE kinds ALTER code TYPE int USING 7;
SELECT seen, name, code_old, code FROM kinds_history ORDER BY start_date;
SELECT ignore, overwrite FROM zipper_tables WHERE relation = 'kinds_history'::regclass;

-- Past keys must fit a key's new type, and stay apart.
CREATE TABLE keys (k text PRIMARY KEY);
INSERT INTO keys VALUES ('1'), ('01');
SELECT zipper_follow('keys');
DELETE FROM keys WHERE k = '01';
\set VERBOSITY terse
ALTER TABLE keys ALTER k TYPE int USING k::int;
ALTER TABLE keys ALTER k TYPE uuid USING md5(k)::uuid;
SELECT zipper_unfollow('keys');
ALTER TABLE keys ALTER k TYPE uuid USING md5(k)::uuid;
ALTER TABLE keys_history ALTER k TYPE uuid USING md5(k)::uuid;
SELECT zipper_follow('keys');
SELECT k, zipper_asof(h, now()) FROM keys_history h ORDER BY k;

DROP SCHEMA follow_alter CASCADE;
