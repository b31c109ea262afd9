-- A history follows changes to its source's columns, and loses no past value.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_alter;
SET search_path = follow_alter, public;

\i sql/include/versions.sql

-- Added: without a value it changes no version, with a default it does.
CREATE TABLE t (k int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 1);
SELECT zipper_follow('t', on_alter => 'version');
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
SELECT zipper_follow('r', ignore => 'seen', on_alter => 'version');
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
SELECT zipper_follow('c', on_alter => 'version');
ALTER TABLE c ADD start_date int;
ALTER TABLE c RENAME v TO end_date;
UPDATE c SET start_date = 1;
SELECT start_column, end_column FROM zipper_tables WHERE relation = 'c_history'::regclass;
SELECT versions('c_history');

-- A domain's rules bind the source alone, and a column may go with its domain.
CREATE DOMAIN filled AS text NOT NULL DEFAULT 'x';
CREATE TABLE d (k int PRIMARY KEY);
INSERT INTO d VALUES (1);
SELECT zipper_follow('d', on_alter => 'version');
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

-- The key cannot go.
ALTER TABLE d DROP k;
CREATE TABLE child () INHERITS (d);

-- Ignored and overwritten columns keep their past too, when they are dropped or cannot be converted.
CREATE TABLE kinds (k int PRIMARY KEY, seen text, name text, code text);
INSERT INTO kinds VALUES (1, 'x', 'n', 'c');
SELECT zipper_follow('kinds', ignore => 'seen', on_alter => 'version');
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

-- A key can be cast, but not computed.
ALTER TABLE d ALTER k TYPE bigint USING k + 1;
ALTER TABLE d ALTER k TYPE bigint USING k::bigint;

-- What USING computes has another meaning than the past, which stays apart. A cast converts it.
CREATE TABLE sales (k int PRIMARY KEY, price int, at timestamp, cents int, code text);
INSERT INTO sales VALUES (1, 5, '2020-01-01 09:00', 5, '10');
SELECT zipper_follow('sales', on_alter => 'version');
UPDATE sales SET price = 6, cents = 6, code = '11';
SET client_min_messages = notice;
ALTER TABLE sales ALTER price TYPE bigint USING price * 100, ALTER at TYPE timestamptz USING at AT TIME ZONE 'Asia/Tokyo',
  ALTER cents TYPE int USING cents * 100, ALTER code TYPE int USING code::int;
ALTER TABLE sales ADD start_date date;
SET client_min_messages = warning;
SELECT versions('sales_history');

-- A cast to another type than the column's may change the value on its way.
CREATE TABLE detour (k text PRIMARY KEY, price numeric(6, 2), name text, n text, exact text);
INSERT INTO detour VALUES ('007', 9.99, 'Oslo', '1', '1.50');
SELECT zipper_follow('detour');
ALTER TABLE detour ALTER k TYPE text USING k::int;
ALTER TABLE detour ALTER price TYPE numeric(8, 2) USING price::int, ALTER name TYPE text USING name::varchar(2),
  ALTER n TYPE bigint USING n::int, ALTER exact TYPE numeric(6, 2) USING exact::numeric;
SELECT to_jsonb(h) - 'start_date' - 'end_date' FROM detour_history h;

-- An enum is replaced by another, and dropped. A past label that the new one lacks is kept as text.
CREATE TYPE state AS ENUM ('new', 'held', 'paid');
CREATE TABLE orders (k state PRIMARY KEY, a state, b state, c state[], gone state);
INSERT INTO orders VALUES ('new', 'new', 'held', '{new}', 'held');
SELECT zipper_follow('orders', on_alter => 'version');
SELECT zipper_create_views('orders_history');
UPDATE orders SET a = 'paid', b = 'paid', gone = NULL;
BEGIN;
ALTER TYPE state RENAME TO old_state;
CREATE TYPE state AS ENUM ('new', 'paid');
ALTER TABLE orders ALTER k TYPE state USING k::text::state, ALTER a TYPE state USING a::text::state,
  ALTER b TYPE state USING b::varchar::state, ALTER c TYPE state[] USING c::text[]::state[], DROP gone;
DROP TYPE old_state;
COMMIT;
SELECT versions('orders_history');
SELECT a, pg_typeof(a), pg_typeof(gone) FROM orders_history_current;
-- The past also outlives a type that takes the source's column along.
CREATE TYPE mood AS ENUM ('calm');
ALTER TABLE d ADD mood mood DEFAULT 'calm';
DROP TYPE mood;
DROP TYPE mood CASCADE;
SELECT mood, pg_typeof(mood) FROM d_history WHERE k = 1 AND mood IS NOT NULL;

-- A table OF a type changes with that type.
CREATE TYPE shape AS (k int, v int, w int);
CREATE TABLE typed OF shape (PRIMARY KEY (k));
INSERT INTO typed VALUES (1, 1, 1);
SELECT zipper_follow('typed', on_alter => 'version');
ALTER TYPE shape ADD ATTRIBUTE x int CASCADE, ALTER ATTRIBUTE v TYPE bigint CASCADE, DROP ATTRIBUTE w CASCADE;
ALTER TYPE shape RENAME ATTRIBUTE v TO u CASCADE;
UPDATE typed SET x = 1;
SELECT versions('typed_history');

-- The NOT NULL of a table that became a history gives way to the source.
CREATE TABLE strict_history (k int PRIMARY KEY, v int NOT NULL, w int NOT NULL);
CREATE TABLE strict (LIKE strict_history INCLUDING ALL);
SELECT zipper_track('strict_history', grain => 'timestamptz'), zipper_follow('strict', on_alter => 'version');
INSERT INTO strict VALUES (1, 1, 1);
ALTER TABLE strict ALTER v DROP NOT NULL, DROP w;
UPDATE strict SET v = NULL;
SELECT versions('strict_history');

DROP SCHEMA follow_alter CASCADE;
