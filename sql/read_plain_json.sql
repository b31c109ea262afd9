-- Rows become the very jsonb that to_jsonb() makes of them.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE SCHEMA read_plain_json;
SET search_path = read_plain_json, public;
SET timezone = 'Asia/Kathmandu';
SET datestyle = 'SQL, DMY';

CREATE DOMAIN amount AS numeric(9, 3);
CREATE TYPE pair AS (b text, a int[]);
CREATE TYPE mood AS ENUM ('good');
CREATE TABLE t (gone int, zz bool, a smallint, "B" int, "é" bigint, ab numeric, aa amount, longer text, v varchar(9), c char(4), d date,
  ts timestamp, tz timestamptz, u uuid, j jsonb, f float8, list text[], p pair, m mood, bytes bytea, span interval, plain json);
ALTER TABLE t DROP gone;
INSERT INTO t DEFAULT VALUES;
INSERT INTO t VALUES
  (true, -32768, -2147483648, -9223372036854775808, 1.500, 2, E'a"\\\n', '', 'x', '0044-03-15 BC', '2020-01-01 01:02:03.000004',
   '1900-01-01', '00000000-0000-0000-0000-00000000000a', '{"b": [1, {"c": null}], "a": {}}', 1e-300, '{{a, NULL}}', ('x', '{1}'), 'good',
   '\x00', '1 day', '{"a": 1, "a": 2.0}'),
  (false, 0, 10000, 9223372036854775807, 'NaN', 0, repeat('long ', 100000), 'é', '', 'infinity', '-infinity', 'infinity', NULL,
   '[]', 'Infinity', '{}', (NULL, NULL), NULL, '', NULL, '"a"');
INSERT INTO t (ab, j) VALUES ('-Infinity', 'null'), (1e200, '"text"'), (-1e-200, '1.10'), (0.000, 'true'), (10000, '[[1], "a"]');
SELECT count(*), bool_and(zipper_internal.plain_json(t)::text = to_jsonb(t)::text AND zipper_internal.plain_json(t) = to_jsonb(t)
                          AND zipper_internal.plain_json(t) ?& '{a, B, é, aa, ab, zz, longer}') FROM t;
SELECT zipper_internal.plain_json(twice), zipper_internal.plain_json(ROW()) FROM (SELECT 1 AS a, 2 AS a) twice;

-- PL/pgSQL keeps what a call has learnt of a row type while that type changes.
CREATE TABLE retyped (a int8, b int);
INSERT INTO retyped VALUES (1, 2);
CREATE FUNCTION show(r record) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN concat_ws(' ', zipper_internal.plain_json(r), zipper_internal.row_json(r), zipper_internal.same_values(r, r));
END $$;
BEGIN;
SELECT show(retyped) FROM retyped;
ALTER TABLE retyped ALTER a TYPE text USING 'one';
SELECT show(retyped) FROM retyped;
ALTER TABLE retyped ALTER a TYPE int USING 1, ADD c int DEFAULT 3;
SELECT show(retyped) FROM retyped;
COMMIT;

DROP SCHEMA read_plain_json CASCADE;
