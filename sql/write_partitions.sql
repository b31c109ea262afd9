\i sql/include/loading.sql
-- By hash of the key, with a partition whose columns are in another order.
CREATE TABLE t (k int, v text, start_date date, end_date date) PARTITION BY HASH (k);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t1 (junk int, end_date date, v text, start_date date, k int);
ALTER TABLE t1 DROP junk;
ALTER TABLE t ATTACH PARTITION t1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT zipper_track('t', 'k');
SELECT play('full 1 1=a 2=m 3=x 4=p; full 2 1=a 2=m 3=y 4=p; insert 3 1=b 3=y');
SELECT DISTINCT k, tableoid::regclass FROM t ORDER BY k;
UPDATE t SET v = v || '!' WHERE k IN (2, 4);
SELECT story();
-- Writes straight to a partition are versioned too.
INSERT INTO t1 (k, v, start_date) VALUES (3, 'y', d(6)), (3, 'z', d(5)) RETURNING *;
UPDATE t0 SET v = 'c' WHERE k = 1;
DELETE FROM t1 WHERE k = 4;
COPY t1 (k, v) FROM stdin;
3	copied
\.
INSERT INTO t0 (k, v) VALUES (3, 'astray');
INSERT INTO t0 (k, v, start_date) VALUES (3, 'astray', d(2));
UPDATE t0 SET k = 3;
TRUNCATE t0;
SELECT zipper_merge('t0', stage($$SELECT 1 k, 'z' v$$));
SELECT story();
SELECT play('rollback 2'), story();

-- By range of the end: closing a version moves it, and reopening moves it back.
DROP TABLE t;
CREATE TABLE t (k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE closed PARTITION OF t FOR VALUES FROM ('2020-01-01') TO ('9999-12-31');
CREATE TABLE live PARTITION OF t FOR VALUES FROM ('9999-12-31') TO (MAXVALUE);
SELECT zipper_track('t', 'k');
CREATE VIEW placed AS SELECT tableoid::regclass::text, string_agg(v, '' ORDER BY v) FROM t GROUP BY 1 ORDER BY 1;
SELECT play('full 1 1=a 2=m 3=p 4=x; full 5 1=b 2=m 3=p 4=x');
INSERT INTO t VALUES (2, 'n') RETURNING v, tableoid::regclass;
UPDATE t SET v = 'q' WHERE k = 3 RETURNING v, tableoid::regclass;
DELETE FROM t WHERE k = 4;
TABLE placed;
INSERT INTO t VALUES (1, 'c', d(3));
INSERT INTO t VALUES (5, 'i', d(1), d(2));
INSERT INTO t VALUES (2, 'm'), (4, 'x');
UPDATE t SET v = 'p' WHERE k = 3;
TABLE placed;
SELECT story();
INSERT INTO live VALUES (1, 'd', d(7));
UPDATE live SET v = 'o' WHERE k = 2;
DELETE FROM live WHERE k = 3;
UPDATE closed SET v = 'z';
DELETE FROM closed;
INSERT INTO closed VALUES (1, 'z', d(2), d(3));
INSERT INTO closed VALUES (6, 'j', d(2), d(3));
SELECT story();
-- No partition takes a version that ends before day 1.
SELECT play('changes 0 7=y; changes 1 7=z');
SELECT play('rollback 1'), story();
TABLE placed;

-- Partitions that come later are covered.
CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2020-01-01') PARTITION BY HASH (k);
CREATE TABLE early0 PARTITION OF early FOR VALUES WITH (MODULUS 1, REMAINDER 0);
SELECT play('changes 0 7=y; changes 1 7=z');
DELETE FROM early0;
TRUNCATE early0;
TABLE placed;

-- NULL open ends live in the default partition, and facts keep their ids.
DROP TABLE t CASCADE;
CREATE TABLE t (id serial, k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE closed PARTITION OF t FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
CREATE TABLE live PARTITION OF t DEFAULT;
SELECT zipper_track('t', 'k', open_end => 'null');
INSERT INTO t (k, v, start_date) VALUES (1, 'a', d(1)), (1, 'b', d(2));
SELECT play('changes 3 1=c');
UPDATE t SET v = 'd';
SELECT id, v, tableoid::regclass FROM t ORDER BY start_date;
\i sql/include/loading_end.sql
