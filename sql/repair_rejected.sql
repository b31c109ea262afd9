-- <table>_rejected belongs to one table, follows its changes, and shows no more than it does.
CREATE SCHEMA repair_rejected;
SET search_path = repair_rejected, public;
SET datestyle = ISO;
CREATE ROLE regress_reader;
GRANT USAGE ON SCHEMA repair_rejected TO regress_reader;

-- Long names that are cut alike.
\set a a_table_whose_name_is_so_long_that_it_is_cut_before_its_end_a
\set b a_table_whose_name_is_so_long_that_it_is_cut_before_its_end_b
CREATE TABLE :a (id, v) AS VALUES (1, 'a'), (1, 'a');
CREATE TABLE :b (id, v) AS VALUES (1, 'b'), (1, 'b');
SELECT zipper_track(:'a', 'id', repair => true), zipper_track(:'b', 'id', repair => true);
SELECT * FROM zipper_erase(:'a', '{"id": 1}');
ALTER TABLE :a RENAME TO a;
ALTER TABLE :b RENAME TO b;
SELECT id, v FROM a_rejected UNION ALL SELECT id, v FROM b_rejected;
-- Under any name, and after a time of not being tracked.
SELECT zipper_untrack('b'), zipper_track('b', 'id');
ALTER TABLE b_rejected RENAME TO looked_at;
SELECT * FROM zipper_erase('b', '{"id": 1}');
SELECT count(*) FROM looked_at;

-- The inverted rows are rejected. One has a key and one a value that the new types cannot hold.
CREATE TYPE mood AS ENUM ('fine', 'sad');
CREATE DOMAIN filled AS int NOT NULL DEFAULT 0;
CREATE TABLE t (id text, region int, m mood, n text, start_date date, end_date date);
INSERT INTO t VALUES ('1', 100, 'fine', '1', '2020-01-01', '9999-12-31'), ('1', 100, 'sad', '1', '2020-01-05', '2020-01-01'),
  ('2', 200, 'sad', 'x', '2020-01-05', '2020-01-01'), ('three', 300, 'sad', '3', '2020-01-05', '2020-01-01');
SELECT zipper_track('t', 'id', repair => true);
ALTER TABLE t ADD f filled;
ALTER TABLE t ALTER id TYPE int USING id::int + region, ALTER region TYPE text USING id || region;
ALTER TABLE t ALTER n TYPE int USING n::int;
SELECT id, id_old, region, n, n_old FROM t_rejected ORDER BY id;
SELECT * FROM zipper_erase('t', '{"id": 202}');
-- A view on the rejected rows blocks no change.
CREATE VIEW review AS SELECT id FROM t_rejected;
ALTER TABLE t ALTER id TYPE bigint USING id + 1;
ALTER TABLE t RENAME id TO id_old;
SELECT * FROM zipper_erase('t', '{"id_old": 102}');
SELECT region FROM t_rejected;
-- A dropped column goes there too, and so does not hold on to its type.
ALTER TABLE t DROP m;
DROP TYPE mood;

CREATE TABLE r (id, v) AS VALUES (1, 'a'), (1, 'a');
ALTER DEFAULT PRIVILEGES IN SCHEMA repair_rejected GRANT SELECT ON TABLES TO regress_reader;
SELECT zipper_track('r', 'id', repair => true);
ALTER DEFAULT PRIVILEGES IN SCHEMA repair_rejected REVOKE SELECT ON TABLES FROM regress_reader;
\set peek 'SET ROLE regress_reader; SELECT count(*) FROM r_rejected; RESET ROLE;'
:peek
GRANT SELECT ON ALL TABLES IN SCHEMA repair_rejected TO regress_reader;
:peek
ALTER TABLE r ENABLE ROW LEVEL SECURITY;
:peek
REVOKE SELECT ON r FROM regress_reader;
:peek

SET client_min_messages = warning;
DROP SCHEMA repair_rejected CASCADE;
DROP ROLE regress_reader;
