-- The replica identity that a tracked table gets, and the publications that could not carry its versions.
CREATE SCHEMA track_publications;
SET search_path = track_publications, public;
SET client_min_messages = error;
CREATE VIEW identities AS
SELECT relname, relreplident, (SELECT substring(pg_get_indexdef(indexrelid) FROM '\(.*\)') FROM pg_index
                               WHERE indrelid = c.oid AND indisreplident) AS columns
FROM pg_class c WHERE relnamespace = 'track_publications'::regnamespace AND relkind IN ('r', 'p') ORDER BY 1;

-- Only a table whose whole rows a subscriber cannot match pays for a second index.
CREATE TABLE ends (id int, v json);
CREATE TABLE whole (id int, v text);
CREATE TABLE opaque (id int, v json);
CREATE TABLE by_end (id int, v json, start_date date, end_date date) PARTITION BY LIST (end_date);
CREATE TABLE by_end_open PARTITION OF by_end FOR VALUES IN (NULL);
SELECT zipper_track('ends', 'id'), zipper_track('whole', 'id', open_end => 'null'),
       zipper_track('opaque', 'id', open_end => 'null'), zipper_track('by_end', 'id', open_end => 'null');
CREATE TABLE by_end_closed PARTITION OF by_end DEFAULT;
TABLE identities;

-- A retype may need the index too. Once it is there, the whole row is the owner's choice. Untracking drops it.
ALTER TABLE whole ALTER v TYPE json USING v::json;
ALTER TABLE opaque REPLICA IDENTITY FULL;
ALTER TABLE opaque ADD w json;
SELECT zipper_untrack('by_end');
TABLE identities;
SELECT indexname FROM pg_indexes WHERE schemaname = 'track_publications' ORDER BY 1;

CREATE TABLE t (id int PRIMARY KEY, v text, secret text);
CREATE PUBLICATION regress_p FOR TABLE t (id, v);
SELECT zipper_track('t');
ALTER PUBLICATION regress_p SET TABLE t WHERE (v <> '');
SELECT zipper_track('t');
ALTER PUBLICATION regress_p SET TABLE t WHERE (id > 0);
ALTER PUBLICATION regress_p SET (publish = 'insert');
SELECT zipper_track('t');
ALTER PUBLICATION regress_p SET (publish = 'insert, update, delete');
ALTER TABLE t REPLICA IDENTITY NOTHING;
SELECT zipper_track('t');
ALTER TABLE t REPLICA IDENTITY DEFAULT;
ALTER PUBLICATION regress_p SET TABLE by_end;
ALTER PUBLICATION regress_p SET (publish_via_partition_root);
ALTER TABLE by_end REPLICA IDENTITY DEFAULT;
SELECT zipper_track('by_end', 'id', open_end => 'null');

-- A list with the period will do, also where the whole row would have been the identity.
CREATE TABLE listed (id int, v text, secret text, start_date date, end_date date);
ALTER PUBLICATION regress_p SET TABLE listed (id, v, start_date, end_date);
SELECT zipper_track('listed', 'id', open_end => 'null');
INSERT INTO listed VALUES (1, 'a', '', '2020-01-01'), (1, 'b', '', '2020-01-02');
SELECT v, end_date IS NULL FROM listed ORDER BY start_date;

DROP PUBLICATION regress_p;
DROP SCHEMA track_publications CASCADE;
