-- A change after which writes to a followed table would fail, or go unrecorded, is refused.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_guards;
SET search_path = follow_guards, public;

\i sql/include/story.sql

CREATE TABLE f (k int PRIMARY KEY, v text, u int NOT NULL DEFAULT 0);
CREATE TABLE other (v text PRIMARY KEY);
SELECT zipper_follow('f');

-- The key needs its index whenever a transaction ends.
\set VERBOSITY default
ALTER TABLE f DROP CONSTRAINT f_pkey, ADD PRIMARY KEY (k, u);
\set VERBOSITY sqlstate
ALTER TABLE f DROP CONSTRAINT f_pkey;
BEGIN;
ALTER TABLE f DROP CONSTRAINT f_pkey;
COMMIT;
BEGIN;
ALTER TABLE f DROP CONSTRAINT f_pkey;
ALTER TABLE f ADD PRIMARY KEY (k, u);
ROLLBACK;
BEGIN;
ALTER TABLE f DROP CONSTRAINT f_pkey;
ALTER TABLE f ALTER k TYPE bigint USING k::bigint, ADD w int;
CREATE UNIQUE INDEX by_key ON f (k) INCLUDE (w);
COMMIT;
DROP INDEX by_key;
DROP INDEX CONCURRENTLY by_key;
ALTER TABLE f DROP w;
CREATE UNIQUE INDEX spare ON f (k);
DROP INDEX by_key, spare;
DROP INDEX CONCURRENTLY by_key;
BEGIN;
DROP INDEX spare;
SELECT zipper_unfollow('f');
COMMIT;
ALTER TABLE f ADD PRIMARY KEY (k);
SELECT zipper_follow('f');

-- Its triggers can only be disabled all together, as loaders do.
ALTER TABLE f DISABLE TRIGGER zipper_follow;
ALTER TABLE f DISABLE TRIGGER zipper_follow_truncate;
ALTER TABLE f ENABLE REPLICA TRIGGER zipper_follow;
DROP TRIGGER zipper_follow_truncate ON f;
ALTER TRIGGER zipper_follow ON f RENAME TO mine;
CREATE OR REPLACE TRIGGER zipper_follow_truncate AFTER INSERT ON f EXECUTE FUNCTION suppress_redundant_updates_trigger();
DROP TRIGGER zipper_follows ON f_history;
DROP TRIGGER zipper_settings ON f_history;
ALTER TABLE f DISABLE TRIGGER ALL;
ALTER TABLE f ENABLE TRIGGER ALL;

-- The history keeps a place for each column, and takes every row.
ALTER TABLE f_history DROP v;
ALTER TABLE f_history RENAME v TO x;
ALTER TABLE f_history ALTER v TYPE varchar(2);
ALTER TABLE f_history ALTER u SET NOT NULL;
ALTER TABLE f_history ADD x int NOT NULL DEFAULT 0;
ALTER TABLE f_history ADD x int CHECK (x IS NOT NULL);
ALTER TABLE f_history ADD CHECK (v <> '') NOT VALID;
ALTER TABLE f_history ADD FOREIGN KEY (v) REFERENCES other;
ALTER TABLE f_history ADD UNIQUE (k, v);
ALTER TABLE f_history ADD EXCLUDE (k WITH =);
ALTER TABLE f_history ADD EXCLUDE USING gist (tstzrange(start_date, end_date) WITH &&);
CREATE UNIQUE INDEX ON f_history (v, end_date);
CREATE UNIQUE INDEX CONCURRENTLY ON f_history (k);
ALTER TABLE f_history DROP CONSTRAINT f_history_zipper;
CREATE TABLE facts (k bigint, until timestamptz, FOREIGN KEY (k, until) REFERENCES f_history (k, end_date));
SELECT zipper_track('f_history', sequence => 'u');
CREATE SEQUENCE numbers;
ALTER TABLE f_history ALTER u SET DEFAULT nextval('numbers');

-- What no write can break is allowed.
ALTER TABLE f_history ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ADD remark text, ADD UNIQUE (k, start_date);
ALTER TABLE f_history ALTER id DROP IDENTITY;
CREATE INDEX ON f_history (v);
ALTER TABLE f_history RENAME start_date TO since;
ALTER TABLE f_history RENAME since TO start_date;
CREATE TABLE facts (version bigint REFERENCES f_history);
ALTER TABLE f DROP w;
ALTER TABLE f_history DROP w, DROP remark;
INSERT INTO f VALUES (1, 'a');
UPDATE f SET v = 'b';
SELECT story('f_history');
-- The columns that the history fills by itself make way for the source's.
ALTER TABLE f_history ADD loud text GENERATED ALWAYS AS (upper(v)) STORED;
ALTER TABLE f ADD id bigint DEFAULT 70, ADD loud text DEFAULT 'own';
SELECT zipper_id, id, loud_old, loud FROM f_history ORDER BY start_date;

-- A table that ranks its rows by a sequence would pass over some of the source's writes.
CREATE TABLE ranked (k int PRIMARY KEY, n int);
CREATE TABLE ranked_history (k int, n int);
SELECT zipper_track('ranked_history', 'k', sequence => 'n');
SELECT zipper_follow('ranked');

-- A partition of a history can go only if no write can reach it.
CREATE TABLE p (k int PRIMARY KEY);
CREATE TABLE p_history (k int, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE past PARTITION OF p_history FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE present PARTITION OF p_history DEFAULT PARTITION BY LIST (k);
CREATE TABLE ones PARTITION OF present FOR VALUES IN (1);
CREATE TABLE twos PARTITION OF present FOR VALUES IN (2);
INSERT INTO p VALUES (1);
SELECT zipper_track('p_history', 'k'), zipper_follow('p');
DROP TABLE twos;
ALTER TABLE p_history DETACH PARTITION present;
ALTER TABLE ones ADD CHECK (k > 1) NOT VALID;
DROP TABLE past;
DROP TABLE p, p_history;

DROP SCHEMA follow_guards CASCADE;
