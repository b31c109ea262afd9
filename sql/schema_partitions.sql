-- Partitions come and go under a tracked table.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA schema_partitions;
SET search_path = schema_partitions, public;

CREATE TABLE t (k int PRIMARY KEY, v text) PARTITION BY HASH (k);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
INSERT INTO t VALUES (1, 'a');
SELECT zipper_track('t', since => '2020-01-01');
SELECT zipper_track('t0', 'k');
SELECT zipper_untrack('t0');

-- A new partition is versioned and guarded, at any depth.
CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1) PARTITION BY RANGE (end_date);
CREATE TABLE t1_current PARTITION OF t1 FOR VALUES FROM ('9999-12-31') TO (MAXVALUE);
CREATE TABLE t1_closed PARTITION OF t1 FOR VALUES FROM ('2020-01-01') TO ('9999-12-31');
-- A call on a partition is pointed to the whole table.
\set VERBOSITY default
SELECT * FROM zipper_status('t1_closed');
\set VERBOSITY sqlstate
INSERT INTO t VALUES (1, 'b', '2020-01-02'), (3, 'a', '2020-01-02'), (3, 'b', '2020-01-03');
INSERT INTO t0 VALUES (1, 'c', '2020-01-03');
TRUNCATE t0;
TRUNCATE t1;
TRUNCATE t1_closed;

-- One that is attached may have its columns in another order, but its rows must fit the history.
CREATE TABLE archive (end_date date NOT NULL, dropped int, start_date date, v text, k int NOT NULL);
ALTER TABLE archive DROP dropped;
INSERT INTO archive VALUES ('2019-06-30', '2019-01-01', 'old', 3), ('2019-12-31', '2019-06-01', 'overlaps', 3);
ALTER TABLE t1 ATTACH PARTITION archive FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
DELETE FROM archive WHERE v = 'overlaps';
CREATE UNIQUE INDEX one_per_key ON archive (k);
ALTER TABLE t1 ATTACH PARTITION archive FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
DROP INDEX one_per_key;
ALTER TABLE t1 ATTACH PARTITION archive FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
ALTER TABLE t RENAME k TO id;
INSERT INTO t VALUES (3, 'late', '2019-03-01');
SELECT tableoid::regclass, * FROM t ORDER BY id, start_date;
TRUNCATE archive;

-- One that is detached is an ordinary table again, and one that is dropped takes its versions along.
ALTER TABLE t1 DETACH PARTITION archive CONCURRENTLY;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'archive'::regclass;
TRUNCATE archive;
DROP TABLE t1_closed;
SELECT count(*) FROM zipper_check('t');
-- A closed version with nowhere to go fails the write.
UPDATE t SET v = 'c' WHERE id = 3;
SELECT v FROM t WHERE id = 3;

SELECT zipper_untrack('t');
SELECT count(*) FROM pg_trigger WHERE tgrelid IN (SELECT relid FROM pg_partition_tree('t'));
TRUNCATE t0;

-- Only the key and the end column may choose the partition.
CREATE TABLE by_value (k int, v text) PARTITION BY LIST (v);
SELECT zipper_track('by_value', 'k');
CREATE TABLE by_expression (k int, v text) PARTITION BY LIST ((k % 2));
SELECT zipper_track('by_expression', 'k');
CREATE TABLE empty (k int, v text) PARTITION BY LIST (k);
SELECT zipper_track('empty', 'k');
CREATE TABLE empty1 PARTITION OF empty DEFAULT PARTITION BY LIST (v);
SELECT count(*) FROM zipper_check('empty');

-- A history's rows are on this server.
CREATE FOREIGN DATA WRAPPER schema_partitions;
CREATE SERVER schema_partitions FOREIGN DATA WRAPPER schema_partitions;
CREATE TABLE afar (k int, v text) PARTITION BY LIST (k);
CREATE FOREIGN TABLE afar1 PARTITION OF afar DEFAULT SERVER schema_partitions;
SELECT zipper_track('afar', 'k');
DROP FOREIGN DATA WRAPPER schema_partitions CASCADE;

DROP SCHEMA schema_partitions CASCADE;
