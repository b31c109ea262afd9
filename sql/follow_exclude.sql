-- An excluded column never reaches the history, and its past is removed.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_exclude;
SET search_path = follow_exclude, public;

\i sql/include/versions.sql

CREATE TABLE f (k int PRIMARY KEY, v text, hash text, start_date date);
INSERT INTO f VALUES (1, 'a', 'secret 1', '2020-01-01');
SELECT zipper_follow('f', exclude => 'k');
SELECT zipper_follow('f', exclude => 'missing');
SELECT zipper_follow('f', exclude => 'hash', ignore => 'hash');
SELECT zipper_follow('f', exclude => 'hash,');
SELECT zipper_follow('f', exclude => 'hash, start_date');
UPDATE f SET hash = 'secret 2';
UPDATE f SET v = 'b', hash = 'secret 3';
SELECT versions('f_history');

-- It stays out through every migration, and so does a new column of its name.
ALTER TABLE f ALTER hash TYPE varchar USING upper(hash);
ALTER TABLE f RENAME hash TO "Digest";
ALTER TABLE f DROP "Digest";
ALTER TABLE f ADD "Digest" text DEFAULT 'secret 4';
ALTER TABLE f ADD gone int;
ALTER TABLE f DROP gone;
ALTER TABLE f RENAME "Digest" TO gone;
SELECT zipper_follow('f');
SELECT exclude FROM zipper_tables WHERE relation = 'f_history'::regclass;
SELECT versions('f_history');
SELECT count(*) FROM zipper_check('f_history');

-- A followed column stays followed under an excluded name. Taken off the list, a column is followed from then on.
ALTER TABLE f DROP start_date;
ALTER TABLE f RENAME v TO start_date;
SELECT exclude FROM zipper_tables WHERE relation = 'f_history'::regclass;
UPDATE f SET gone = 'public';
SELECT zipper_follow('f', exclude => '');
SELECT versions('f_history');

-- Given later, it removes the column, what a change of type left of it, and the versions that only it told apart.
CREATE TABLE users (k int PRIMARY KEY, v text, hash text, seen int, pin text);
SET zipper.actor = 'first';
INSERT INTO users VALUES (1, 'a', 'secret 1', 1), (2, 'a', 'secret 1', 1);
SELECT zipper_follow('users', ignore => 'seen, pin', audit => true, on_alter => 'version');
SELECT zipper_create_views('users_history');
SET zipper.actor = 'second';
UPDATE users SET hash = 'secret 2', seen = 2, pin = 'secret';
ALTER TABLE users ALTER hash TYPE bytea USING sha256(hash::bytea), DROP pin;
SET zipper.actor = 'third';
UPDATE users SET v = 'b' WHERE k = 1;
DELETE FROM users WHERE k = 2;
INSERT INTO users VALUES (2, 'a', 'secret 3', 3);
UPDATE users SET hash = 'secret 4', seen = 4;
CREATE TABLE said AS
  SELECT h.start_date AS at, h.k, h.v FROM users_history h
  UNION ALL SELECT end_date, k, NULL FROM users_history WHERE k = 2 AND closed_by = 'third' AND seen = 2;
SELECT count(*) FROM users_history;
SELECT zipper_follow('users', exclude => 'hash, pin');
SELECT versions('users_history');
SELECT count(*) FROM said LEFT JOIN users_history h ON h.k = said.k AND zipper_asof(h, said.at)
WHERE h.v IS DISTINCT FROM said.v;
SELECT k, v FROM users_history_current ORDER BY k;
SELECT ignore, exclude FROM zipper_tables WHERE relation = 'users_history'::regclass;
SELECT count(*) FROM zipper_check('users_history');
SELECT zipper_follow('users', exclude => 'hash, pin');

-- A journal loses the values too, and its feed still gives a copy of the history.
CREATE TABLE logins (k int PRIMARY KEY, v text, hash text);
INSERT INTO logins VALUES (1, 'a', 'secret 1');
SELECT zipper_follow('logins', on_alter => 'in_place');
SELECT zipper_track('logins_history', journal => true);
UPDATE logins SET hash = 'secret 2';
ALTER TABLE logins ADD fixed int DEFAULT 1;
ALTER TABLE logins ADD n serial;
UPDATE logins SET v = 'b';
CREATE VIEW traces AS SELECT count(*) > 0 FROM pg_class
  WHERE relnamespace = 'zipper_internal'::regnamespace AND relkind = 'r' AND table_to_xml(oid, true, false, '')::text ~ 'secret [12]';
TABLE traces;
SELECT zipper_follow('logins', exclude => 'hash');
TABLE traces;
DROP TABLE logins;
SELECT versions('logins_history');
SELECT count(*) FROM (SELECT new FROM zipper_feed('logins_history') WHERE new IS NOT NULL
                      EXCEPT ALL SELECT old FROM zipper_feed('logins_history')) copy (version)
  FULL JOIN logins_history h ON version = to_jsonb(h) WHERE version IS NULL OR h.k IS NULL;

-- The values from before a retype go too, although the column has had another name since.
CREATE TABLE pay (k int PRIMARY KEY, wage numeric);
INSERT INTO pay VALUES (1, 1.5);
SELECT zipper_follow('pay');
ALTER TABLE pay ALTER wage TYPE int;
ALTER TABLE pay RENAME wage TO salary;
SELECT zipper_follow('pay', exclude => 'salary');
SELECT to_jsonb(h) - 'start_date' - 'end_date' FROM pay_history h;

DROP SCHEMA follow_exclude CASCADE;
