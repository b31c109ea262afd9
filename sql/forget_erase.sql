-- zipper_erase.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA forget_erase;
SET search_path = forget_erase, public;

CREATE FUNCTION mentions(text) RETURNS bigint LANGUAGE sql AS $$
  SELECT count(*) FROM (SELECT r::text FROM zipper_internal.record_store r) records (line)
  WHERE strpos(line, $1) > 0 $$;

-- The key goes from the versions, the sightings and the rejected rows.
CREATE TABLE t (k text, v text, start_date date, end_date date);
INSERT INTO t VALUES ('secret', 'a', '2020-01-01', '2020-01-01'), ('secret', 'b', '2020-01-02', '9999-12-31'),
  ('secret', 'x', '2020-01-02', '2020-01-01'), ('other', 'a', '2020-01-01', '9999-12-31'),
  ('other', 'x', '2020-01-02', '2020-01-01');
SELECT zipper_track('t', 'k', repair => true);
CREATE TABLE s AS SELECT * FROM (VALUES ('secret', 'b'), ('other', 'a')) s (k, v);
SELECT unchanged FROM zipper_merge('t', 's', '2020-01-10');
SELECT * FROM zipper_erase('t', '{"k": "secret"}', dry_run => true);
SELECT mentions('secret'), (SELECT count(*) FROM t), (SELECT count(*) FROM t_rejected);
SELECT * FROM zipper_erase('t', '{"k": "secret"}');
SELECT mentions('secret');
TABLE t_rejected;
SELECT * FROM zipper_erase('t', '{"k": "secret"}');
SELECT action, deleted FROM zipper_loads('t') WHERE action = 'erase' ORDER BY load_id;
-- The other key's sighting still ends a late row; the erased key starts afresh.
INSERT INTO t VALUES ('other', 'late', '2020-01-05'), ('secret', 'new', '2020-01-05');
SELECT * FROM t ORDER BY k, start_date;

-- A compound key, in any order and spelling; a key known only by its deletion; a scope that is the whole key.
CREATE TABLE c (tenant int, "Id" bigint, v text) PARTITION BY HASH (tenant);
CREATE TABLE c0 PARTITION OF c FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE c1 PARTITION OF c FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT zipper_track('c', 'tenant, "Id"');
CREATE TABLE cs AS SELECT * FROM (VALUES (1, 9007199254740993, 'a', false), (1, 9007199254740992, 'a', false),
  (2, 9007199254740993, 'a', false), (3, 7777777777777777, 'a', true)) cs (tenant, "Id", v, gone);
SELECT inserted FROM zipper_merge('c', 'cs', '2020-01-01', deleted_column => 'gone');
DELETE FROM cs WHERE tenant = 2;
SELECT inserted FROM zipper_merge('c', 'cs', '2020-01-02', 'snapshot', deleted_column => 'gone', scope => 'tenant, "Id"');
SELECT mentions('9007199254740993') > 0, mentions('7777777777777777') > 0;
SELECT * FROM zipper_erase('c', '{"Id": 9007199254740993, "tenant": "1"}');
SELECT * FROM zipper_erase('c', '{"Id": 7777777777777777, "tenant": 3}');
SELECT mentions('9007199254740993'), mentions('7777777777777777');
SELECT tenant, "Id" FROM c ORDER BY 1;

-- Keys are equal as their type has it, and a value is never cut or rounded into another key.
CREATE TABLE typed (n numeric(4, 1), s varchar(3), d date);
SELECT zipper_track('typed', 'n, s, d');
INSERT INTO typed VALUES (1.5, 'abc', '2020-01-01');
SELECT * FROM zipper_erase('typed', '{"n": 1.54, "s": "abc", "d": "2020-01-01"}');
SELECT * FROM zipper_erase('typed', '{"n": 1.5, "s": "abcd", "d": "2020-01-01"}');
SELECT * FROM zipper_erase('typed', '{"n": 1.500, "s": "abc", "d": "Jan 1 2020"}');

-- Anything but exactly the key is refused.
SELECT * FROM zipper_erase('c', '{"tenant": 1}');
SELECT * FROM zipper_erase('c', '{"tenant": 1, "id": 1}');
SELECT * FROM zipper_erase('c', '{"tenant": 1, "Id": 1, "v": "a"}');
SELECT * FROM zipper_erase('c', '{"tenant": 1, "Id": null}');
SELECT * FROM zipper_erase('c', '[1, 1]');
SELECT * FROM zipper_erase('t', '"other"');
SELECT * FROM zipper_erase('t', NULL);
SELECT * FROM zipper_erase('c', '{"tenant": "one", "Id": 1}');
SELECT * FROM zipper_erase('s', '{"k": "other"}');

DROP SCHEMA forget_erase CASCADE;
