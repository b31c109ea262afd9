-- Tracking survives changes to a table's definition.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA schema_alter;
SET search_path = schema_alter, public;

CREATE TABLE t (k int, v text, seen text, name text, is_current boolean);
SELECT zipper_track('t', 'k', ignore => 'seen', overwrite => 'name');
INSERT INTO t (k, v, seen, name, start_date) VALUES (1, 'a', 's', 'n', '2020-01-01'), (1, 'a', 's', 'n', '2020-01-20');

-- Every column can be renamed, even to another's name, and so can the table, its schema and zipper's own objects.
ALTER TABLE t RENAME k TO "Key";
ALTER TABLE t RENAME v TO k;
ALTER TABLE t RENAME seen TO "last, seen";
ALTER TABLE t RENAME name TO label;
ALTER TABLE t RENAME is_current TO live;
ALTER TABLE t RENAME start_date TO since;
ALTER TABLE t RENAME end_date TO start_date;
ALTER TABLE t RENAME CONSTRAINT t_zipper TO versions;
ALTER TABLE t RENAME TO u;
CREATE SCHEMA schema_moved;
ALTER TABLE u SET SCHEMA schema_moved;
ALTER SCHEMA schema_moved RENAME TO schema_renamed;
SELECT key, start_column, end_column, current_column FROM zipper_tables WHERE relation = 'schema_renamed.u'::regclass;
ALTER TABLE schema_renamed.u SET SCHEMA schema_alter;
DROP SCHEMA schema_renamed;
-- A late row still ends at the sighting of 2020-01-20.
INSERT INTO u VALUES (1, 'b', 's', 'n', NULL, '2020-01-15');
INSERT INTO u VALUES (1, 'a', 'S', 'N', NULL, '2020-01-21');
SELECT * FROM u ORDER BY since;

-- A change that is rolled back leaves the settings as they were.
BEGIN;
ALTER TABLE u RENAME "Key" TO other;
ROLLBACK;
SELECT key FROM zipper_tables WHERE relation = 'u'::regclass;

-- The flag and the listed columns can go; key and period cannot, by any route.
ALTER TABLE u DROP "last, seen", DROP label, DROP live;
ALTER TABLE u ADD label text;
INSERT INTO u VALUES (1, 'a', '2020-01-22', NULL, 'compared now');
SELECT * FROM u ORDER BY since;
ALTER TABLE u DROP "Key";
ALTER TABLE u DROP since;
ALTER TABLE u DROP start_date CASCADE;
ALTER TABLE u DROP "Key", ADD "Key" int;
ALTER TABLE u ALTER since TYPE timestamp;
ALTER TABLE u ALTER since TYPE timestamp, ALTER start_date TYPE timestamp;
CREATE DOMAIN code AS text;
CREATE DOMAIN note AS text;
CREATE TABLE coded (k code, v text, n note);
SELECT zipper_track('coded', 'k', ignore => 'n');
DROP DOMAIN code CASCADE;
DROP DOMAIN note CASCADE;
INSERT INTO coded VALUES ('x', 'a', '2020-01-01') RETURNING *;

-- New types, for the key too: unchanged rows stay unchanged, and the sightings are still found.
CREATE TABLE typed (k int, v int);
SELECT zipper_track('typed', 'k');
INSERT INTO typed SELECT k, 1, day FROM generate_series(1, 3) k, unnest('{2020-01-01, 2020-01-10}'::date[]) day;
ALTER TABLE typed ALTER k TYPE bigint, ALTER v TYPE numeric(5, 2);
INSERT INTO typed VALUES (1, 1, '2020-01-11'), (1, 2, '2020-01-05');
ALTER TABLE typed ALTER k TYPE text;
INSERT INTO typed VALUES ('2', 2, '2020-01-05'), ('3', 1, '2020-01-12'), ('x', 1, '2020-01-01'), ('x', 1, '2020-01-02');
SELECT * FROM zipper_erase('typed', '{"k": "x"}');
ALTER TABLE typed ALTER k TYPE smallint USING k::smallint;
INSERT INTO typed VALUES (3, 2, '2020-01-11');
SELECT * FROM typed ORDER BY k, start_date;

-- An added column is compared from then on, with the default that the old rows got.
CREATE TABLE grown (k int, dropped text, v text);
SELECT zipper_track('grown', 'k');
INSERT INTO grown VALUES (1, 'x', 'a', '2020-01-01');
PREPARE put (text, date) AS INSERT INTO grown (k, v, start_date) VALUES (1, $1, $2);
EXECUTE put ('a', '2020-01-01');
ALTER TABLE grown DROP dropped, ADD w int NOT NULL DEFAULT 7, ADD id serial;
EXECUTE put ('a', '2020-01-02');
INSERT INTO grown (k, v, w, start_date) VALUES (1, 'a', 8, '2020-01-03');
SELECT k, v, w, id = 1, start_date, end_date FROM grown ORDER BY start_date;
VACUUM FULL grown;
ALTER TABLE grown SET UNLOGGED;
EXECUTE put ('b', '2020-01-04');
SELECT count(*) FROM grown;

-- A copy is not tracked, and inheritance is refused in both directions.
CREATE TABLE copy (LIKE grown INCLUDING ALL);
SELECT count(*) FROM zipper_tables WHERE relation = 'copy'::regclass;
CREATE TABLE child () INHERITS (typed);
CREATE TABLE other (LIKE typed);
ALTER TABLE other INHERIT typed;
ALTER TABLE typed INHERIT other;
CREATE TABLE whole (LIKE typed) PARTITION BY LIST (k);
ALTER TABLE whole ATTACH PARTITION typed DEFAULT;

-- A new type or new values must not make versions overlap.
CREATE TABLE joined (k text, v text);
SELECT zipper_track('joined', 'k');
INSERT INTO joined VALUES ('1', 'a', '2020-01-01'), ('1', 'b', '2020-01-05');
INSERT INTO joined VALUES ('01', 'c', '2020-01-02', '2020-01-03');
ALTER TABLE joined ALTER k TYPE int USING k::int;
ALTER TABLE joined ALTER start_date TYPE date USING start_date - 3;
SELECT * FROM zipper_erase('joined', '{"k": "01"}');
ALTER TABLE joined ALTER k TYPE int USING k::int;
SELECT * FROM joined ORDER BY start_date;

-- Other relations are none of zipper's business.
ALTER TABLE IF EXISTS missing RENAME a TO b;
ALTER TABLE IF EXISTS missing.missing RENAME TO b;
ALTER TABLE IF EXISTS missing SET SCHEMA public;
ALTER TABLE IF EXISTS missing OWNER TO CURRENT_USER;
ALTER TABLE grown_id_seq RENAME TO ids;
ALTER TABLE grown_zipper RENAME TO grown_versions;
DROP TABLE IF EXISTS missing, missing.missing;

DROP SCHEMA schema_alter CASCADE;
