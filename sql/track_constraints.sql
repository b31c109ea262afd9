-- zipper_track and zipper_untrack on tables with constraints.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA track_constraints;
SET search_path = track_constraints, public;

CREATE FUNCTION indexes(regclass) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
  WHERE conrelid = $1 AND contype IN ('p', 'u') ORDER BY 1 $$;

-- The primary key is the default key, and gives way to one that allows versions.
CREATE TABLE t (a int, b text, v text, PRIMARY KEY (b, a));
INSERT INTO t VALUES (1, 'x', 'a');
SELECT zipper_track('t', since => '2020-01-01');
SELECT indexes('t');
INSERT INTO t VALUES (1, 'x', 'b', '2020-01-03');
SELECT * FROM t ORDER BY v;
CREATE TABLE nulls (k int PRIMARY KEY DEFERRABLE, v text);
SELECT zipper_track('nulls', open_end => 'null');
SELECT indexes('nulls');
INSERT INTO nulls VALUES (1, 'a', '2020-01-01'), (1, 'c', '2020-01-05'), (1, 'b', '2020-01-03'), (1, 'c', '2020-01-03');
SELECT * FROM nulls ORDER BY v;

-- One that allows versions stays.
CREATE TABLE by_start (k int, v text, start_date date, end_date date, PRIMARY KEY (k, start_date));
CREATE TABLE by_id (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, k int, v text);
CREATE TABLE facts (id int REFERENCES by_id);
SELECT zipper_track('by_start'), zipper_track('by_id', 'k');
SELECT indexes('by_start') UNION ALL SELECT indexes('by_id');
INSERT INTO by_start VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-02');
UPDATE by_start SET v = 'c';
SELECT v FROM by_start ORDER BY start_date;

-- So do constraints that tell versions apart.
CREATE TABLE ruled (k int, v text CHECK (v <> ''), start_date date NOT NULL, end_date date NOT NULL,
  is_current boolean NOT NULL, CHECK (start_date <= end_date), CHECK (is_current = (end_date = '9999-12-31')),
  EXCLUDE USING gist (int4range(k, k, '[]') WITH &&, daterange(start_date, end_date, '[]') WITH &&));
CREATE UNIQUE INDEX ON ruled (v) WHERE is_current;
SELECT zipper_track('ruled', 'k');
INSERT INTO ruled VALUES (1, 'a', '2020-01-01'), (1, 'c', '2020-01-05'), (1, 'b', '2020-01-03');
SELECT * FROM ruled ORDER BY v;
INSERT INTO ruled VALUES (2, 'c');

-- A foreign key needs one row per key.
CREATE TABLE customer (id int PRIMARY KEY);
CREATE TABLE orders (customer int REFERENCES customer);
\set VERBOSITY default
SELECT zipper_track('customer');
\set VERBOSITY sqlstate
\echo :LAST_ERROR_SQLSTATE
SELECT indexes('customer');

-- Anything else that a second version would break is named.
CREATE TABLE u (k int, email text CONSTRAINT one_email UNIQUE, is_current boolean);
SELECT zipper_track('u', 'k');
\echo :LAST_ERROR_MESSAGE
ALTER TABLE u DROP CONSTRAINT one_email, ADD CONSTRAINT two_versions UNIQUE (k, is_current);
SELECT zipper_track('u', 'k');
\echo :LAST_ERROR_MESSAGE
ALTER TABLE u DROP CONSTRAINT two_versions, ADD CONSTRAINT other_key PRIMARY KEY (email);
SELECT zipper_track('u', 'k');
\echo :LAST_ERROR_MESSAGE
ALTER TABLE u DROP CONSTRAINT other_key, ADD CONSTRAINT excluding EXCLUDE (email WITH =);
SELECT zipper_track('u', 'k');
\echo :LAST_ERROR_MESSAGE
ALTER TABLE u DROP CONSTRAINT excluding, ADD CONSTRAINT only_current CHECK (is_current);
SELECT zipper_track('u', 'k');
\echo :LAST_ERROR_MESSAGE
ALTER TABLE u DROP CONSTRAINT only_current;
CREATE UNIQUE INDEX lower_email ON u (lower(email)) WHERE k > 0;
SELECT zipper_track('u', 'k');
\echo :LAST_ERROR_MESSAGE

-- A published table can still be written to, whichever index was its replica identity.
SET client_min_messages = error;
CREATE TABLE keyless (k int, v text, start_date date, end_date date);
CREATE TABLE identified (k int PRIMARY KEY, v text);
ALTER TABLE identified REPLICA IDENTITY USING INDEX identified_pkey;
CREATE PUBLICATION track_constraints FOR TABLE keyless, identified;
SELECT zipper_track('keyless', 'k'), zipper_track('identified');
INSERT INTO keyless VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-02');
INSERT INTO identified VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-02');
SELECT zipper_untrack('keyless');
DELETE FROM keyless WHERE v = 'a' RETURNING *;
DROP PUBLICATION track_constraints;

-- Calling it again puts back an index or a trigger that was dropped.
CREATE TABLE mended (k int, v text);
SELECT zipper_track('mended', 'k');
INSERT INTO mended VALUES (1, 'a', '2020-01-01');
ALTER TABLE mended DROP CONSTRAINT mended_zipper;
INSERT INTO mended VALUES (1, 'b', '2020-01-02');
DROP TRIGGER zipper_written ON mended;
SELECT zipper_track('mended');
INSERT INTO mended VALUES (1, 'b', '2020-01-02');
SELECT * FROM mended ORDER BY v;

-- Untracked, the rows and columns stay, and the table is an ordinary one.
SELECT inserted FROM zipper_merge('mended', 'by_id', '2020-01-03', extra_columns => 'skip', force => true);
SELECT zipper_untrack('mended');
SELECT (SELECT count(*) FROM pg_trigger WHERE tgrelid = t), (SELECT count(*) FROM pg_index WHERE indrelid = t),
       (SELECT count(*) FROM zipper_tables WHERE relation = t),
       (SELECT count(*) FROM zipper_internal.record_store WHERE relation = t::oid)
FROM CAST('mended' AS regclass) t;
INSERT INTO mended VALUES (1, 'b'), (2, 'c');
UPDATE mended SET k = 3 WHERE v = 'a';
DELETE FROM mended WHERE k = 1 AND start_date IS NULL;
SELECT * FROM mended ORDER BY v;
SELECT zipper_untrack('mended');
SELECT zipper_untrack(NULL);
SELECT * FROM zipper_rollback('mended', '2020-01-01');

-- It can be tracked again, with another open end too.
SELECT zipper_track('mended', 'k', open_end => 'infinity', since => '2020-02-01');
SELECT zipper_track('mended', 'k', open_end => 'infinity', since => '2020-02-01', repair => true);
INSERT INTO mended VALUES (2, 'd', '2020-03-01');
SELECT * FROM mended ORDER BY v;
SELECT zipper_untrack('mended');
SELECT zipper_track('mended', 'k', open_end => 'null', repair => true);
INSERT INTO mended VALUES (2, 'e', '2020-04-01');
SELECT * FROM mended ORDER BY v;
SELECT zipper_untrack('mended');
TRUNCATE mended;

DROP SCHEMA track_constraints CASCADE;
