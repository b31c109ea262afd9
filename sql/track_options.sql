-- zipper_track: what it adds to a table, and each argument.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA track_options;
SET search_path = track_options, public;

CREATE FUNCTION layout(regclass) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
  FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped $$;
CREATE VIEW settings AS
  SELECT relation, key, start_column, end_column, current_column, bounds, open_end, time_zone FROM zipper_tables;

-- The defaults.
CREATE TABLE t (k int, v text);
SELECT zipper_track('t', 'k');
SELECT layout('t');
SELECT * FROM settings WHERE relation = 't'::regclass;
INSERT INTO t VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-05');
SELECT * FROM t ORDER BY start_date;

-- Each grain, bounds and open end, and both kinds of flag.
CREATE TABLE half_open (k int, v text, is_current boolean);
CREATE TABLE zoned (k int, v text, active smallint);
CREATE TABLE local (k int, v text);
CREATE TABLE coarse (k int, v text, start_date timestamp(0));
SELECT zipper_track('half_open', 'k', bounds => '[)', open_end => 'null'),
       zipper_track('zoned', 'k', 'since', 'until', 'active', 'timestamptz', open_end => 'infinity'),
       zipper_track('local', 'k', current_column => 'latest', grain => 'timestamp', open_end => '2999-01-01'),
       zipper_track('coarse', 'k');
SELECT layout(name::regclass) FROM unnest('{half_open, zoned, local, coarse}'::text[]) name;
INSERT INTO half_open (k, v, start_date) VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-05');
INSERT INTO zoned (k, v, since) VALUES (1, 'a', '2020-01-01 10:00'), (1, 'b', '2020-01-01 11:00');
INSERT INTO local VALUES (1, 'a', '2020-01-01 10:00'), (1, 'b', '2020-01-01 11:00');
INSERT INTO coarse VALUES (1, 'a', '2020-01-01 10:00'), (1, 'b', '2020-01-01 11:00');
SELECT * FROM half_open ORDER BY v;
SELECT * FROM zoned ORDER BY v;
SELECT * FROM local ORDER BY v;
SELECT * FROM coarse ORDER BY v;

-- Lists are in SQL's spelling; single names are plain.
CREATE TABLE "Odd ""table""" ("System ID" int, "a,b" text, "select" text, "k=%s'\" text, "名前" text);
SELECT zipper_track('"Odd ""table"""', '"System ID",  "a,b"', 'Valid From', 'to', 'Is "it"', ignore => '"k=%s''\"',
                    overwrite => '名前');
SELECT * FROM settings WHERE relation = '"Odd ""table"""'::regclass;
INSERT INTO "Odd ""table""" VALUES (4, '56', 'a', 'x', 'm', '2020-01-01'), (45, '6', 'a', 'x', 'm', '2020-01-01'),
  (4, '56', 'b', 'x', 'm', '2020-01-02'), (4, '56', 'b', 'y', 'n', '2020-01-03');
SELECT * FROM "Odd ""table""" ORDER BY 1, 3;
CREATE TABLE a23456789012345678901234567890123456789012345678901234567890123 (k int);
SELECT zipper_track('a23456789012345678901234567890123456789012345678901234567890123', 'K');

-- Rows that are there already start at since, or by the clock in the table's time zone.
CREATE TABLE dated AS SELECT 1 k, 'a'::text v;
SELECT zipper_track('dated', 'k', since => '2019-05-01', current_column => 'is_current');
SELECT * FROM dated;
CREATE TABLE always AS SELECT 1 k, 'a'::text v;
SELECT zipper_track('always', 'k', since => '-infinity');
INSERT INTO always VALUES (1, 'b', '2020-01-01');
SELECT * FROM always ORDER BY v;
CREATE TABLE east AS SELECT 1 k;
CREATE TABLE west AS SELECT 1 k, NULL::date start_date, NULL::date end_date, NULL::int is_current;
BEGIN;
SELECT zipper_track('east', 'k', time_zone => 'Etc/GMT-14'), zipper_track('west', 'k', time_zone => 'Etc/GMT+12');
SELECT start_date = (now() AT TIME ZONE 'Etc/GMT-14')::date FROM east;
SELECT start_date = (now() AT TIME ZONE 'Etc/GMT+12')::date, end_date, is_current FROM west;
COMMIT;

-- The settings do not depend on the connection that made them.
SET datestyle = 'SQL, DMY';
SET timezone = 'Asia/Tokyo';
CREATE TABLE abroad AS SELECT 1 k;
SELECT zipper_track('abroad', 'k', grain => 'timestamptz', open_end => '01/02/3000', since => '03/04/2020');
SET datestyle = 'ISO, MDY';
SET timezone = 'UTC';
INSERT INTO abroad VALUES (2, '2021-01-01');
SELECT * FROM abroad ORDER BY k;

-- Calling it again changes only what is given.
CREATE TABLE again (k int, a text, b text, c text);
SELECT zipper_track('again', 'k', bounds => '[)', ignore => 'b');
SELECT zipper_track('again');
SELECT zipper_track('again', 'k', bounds => '[)', open_end => '9999-12-31', overwrite => 'c', time_zone => 'Asia/Tokyo');
SELECT * FROM settings WHERE relation = 'again'::regclass;
INSERT INTO again VALUES (1, 'a', 'b', 'c', '2020-01-01'), (1, 'a', 'B', 'C', '2020-01-02');
SELECT zipper_track('again', ignore => '');
INSERT INTO again VALUES (1, 'a', 'b', 'c', '2020-01-03');
SELECT * FROM again ORDER BY start_date;
SELECT count(*) FROM pg_index WHERE indrelid = 'again'::regclass;
INSERT INTO again SELECT n, 'a', 'b', 'c', '2020-01-04' FROM generate_series(2, 30) n;
CREATE TABLE half AS SELECT k, a, b, c FROM again WHERE k BETWEEN 2 AND 16;
SELECT deleted FROM zipper_merge('again', 'half', '2020-01-05', 'snapshot');
SELECT zipper_track('again', max_deleted => 0.6);
SELECT deleted FROM zipper_merge('again', 'half', '2020-01-05', 'snapshot');
-- Another key or period is refused.
SELECT zipper_track('again', 'a');
SELECT zipper_track('again', start_column => 'other');
SELECT zipper_track('again', end_column => 'other');
SELECT zipper_track('again', current_column => 'other');
SELECT zipper_track('again', bounds => '[]');
SELECT zipper_track('again', open_end => 'null');
SELECT zipper_track('again', grain => 'timestamptz');
SELECT zipper_track('again', ignore => 'c');
SELECT zipper_track('again', ignore => 'missing');
SELECT zipper_track('again', time_zone => 'Nowhere');

-- Bad arguments: 22023.
CREATE TABLE bad (k int, v text, j json, g int GENERATED ALWAYS AS (k + 1) STORED, d date, s timestamp);
SELECT zipper_track(NULL, 'k');
SELECT zipper_track('bad');
SELECT zipper_track('bad', '');
SELECT zipper_track('bad', 'k,');
SELECT zipper_track('bad', 'k, k');
SELECT zipper_track('bad', 'k); DROP TABLE t; --');
SELECT zipper_track('bad', 'k', '');
SELECT zipper_track('bad', 'k', repeat('x', 64));
SELECT zipper_track('bad', 'k', 'same', 'same');
SELECT zipper_track('bad', 'd', 'd');
SELECT zipper_track('bad', 'k', grain => 'int');
SELECT zipper_track('bad', 'k', grain => NULL);
SELECT zipper_track('bad', 'k', bounds => '()');
SELECT zipper_track('bad', 'k', bounds => '[]', grain => 'timestamp');
SELECT zipper_track('bad', 'k', open_end => 'never');
SELECT zipper_track('bad', 'k', open_end => '2020-01-01');
SELECT zipper_track('bad', 'k', ignore => 'k');
SELECT zipper_track('bad', 'k', ignore => 'v', overwrite => 'v');
SELECT zipper_track('bad', 'k', time_zone => 'Nowhere');
SELECT zipper_track('bad', 'k', max_deleted => 20);
SELECT zipper_track('bad', 'k', max_deleted => 'NaN');
SELECT zipper_track('bad', 'k', repair => NULL);
-- Unknown columns: 42703.
SELECT zipper_track('bad', 'missing');
SELECT zipper_track('bad', 'ctid');
SELECT zipper_track('bad', 'k', ignore => 'missing');
SELECT zipper_track('bad', 'k', overwrite => 'missing');
-- Columns that cannot have the role.
SELECT zipper_track('bad', 'j');
SELECT zipper_track('bad', 'g');
SELECT zipper_track('bad', 'k', 'v');
SELECT zipper_track('bad', 'k', 'd', 's');
SELECT zipper_track('bad', 'k', current_column => 'v');
SELECT zipper_track('bad', 'k', since => 'infinity');
INSERT INTO bad VALUES (NULL);
SELECT zipper_track('bad', 'k');
-- None of that left a trace.
SELECT layout('bad'), (SELECT count(*) FROM pg_trigger WHERE tgrelid = 'bad'::regclass);

-- What is not a whole table.
CREATE SEQUENCE sequence;
CREATE MATERIALIZED VIEW frozen AS SELECT 1 k;
CREATE TABLE parent (k int);
CREATE TABLE child () INHERITS (parent);
SELECT zipper_track('settings', 'key');
SELECT zipper_track('sequence', 'last_value');
SELECT zipper_track('frozen', 'k');
SELECT zipper_track('parent', 'k');
SELECT zipper_track('child', 'k');
SELECT zipper_track(0, 'k');

-- A zone is read as SET TimeZone reads it, and the connection keeps its own.
CREATE TABLE by_offset (k int);
SELECT zipper_track('by_offset', 'k', grain => 'timestamp', time_zone => '+08');
INSERT INTO by_offset VALUES (1) RETURNING start_date - localtimestamp, current_setting('timezone');

DROP SCHEMA track_options CASCADE;
