\i sql/include/loading.sql
-- Numbers are compared by value, and keys by their type's equality.
CALL fresh('k numeric, n numeric, f float8, c char(3)');
INSERT INTO t VALUES (1.0, 1.0, 'NaN', 'a', d(1)), (1.00, 1.0, 'NaN', 'a ', d(2)), (1, 1.00, 'NaN', 'a', d(3));
SELECT load($$SELECT 1.000 k, 1.00 n, 'NaN' f, 'a' c$$, 4, $$'snapshot'$$);
SELECT load($$SELECT 1.000 k, 1 n, 'NaN' f, 'a' c$$, 5, $$'snapshot'$$);
SELECT n, start_date, end_date FROM t ORDER BY start_date;

-- A table may be all key, and names may need quotes.
CREATE TABLE "Odd ""Table""" ("System ID" text, "select" int);
SELECT zipper_track('"Odd ""Table"""', '"System ID", "select"', 'Valid From', 'Valid To');
INSERT INTO "Odd ""Table""" VALUES ('a', 1, d(1)), ('a', 2, d(1));
SELECT counts(m) FROM zipper_merge('"Odd ""Table"""', stage($$SELECT 'a' "System ID", 2 "select", d(2) "The Day"$$),
  d(2), 'snapshot', 'The Day', scope => '"System ID"') m;
SELECT * FROM "Odd ""Table""" ORDER BY 2;

-- An ignored column keeps its newest value in the current version.
CALL fresh('k int, v text, seen text', $$ignore => 'seen'$$);
INSERT INTO t VALUES (1, 'a', 's1', d(1));
INSERT INTO t VALUES (1, 'a', 's3', d(3));
SELECT load($$SELECT 1 k, 'a' v, 's2' seen$$, 2), story();
SELECT load($$SELECT 1 k, 'a' v, 's4' seen$$, 4, $$'snapshot'$$), story();
SELECT load($$SELECT 1 k, 'b' v, 's5' seen$$, 5), story();
SELECT load($$SELECT 1 k, 'b' v$$, 6), story();
UPDATE t SET seen = 'now';
INSERT INTO t VALUES (1, 'b', 's7', d(7));
SELECT story();
-- So it does when versions join.
CALL fresh('k int, v text, seen text', $$ignore => 'seen'$$);
INSERT INTO t SELECT k, v, 's' || day, d(day) FROM generate_series(1, 3) k, (VALUES (1, 'a'), (2, 'b'), (3, 'a')) r(day, v)
WHERE (k, day) <> (3, 3);
INSERT INTO t VALUES (1, 'a', 's2', d(2));
SELECT play('retract 2'), story();

-- An overwritten column has its newest value in all versions.
CALL fresh('k int, v text, name text', $$overwrite => 'name'$$);
INSERT INTO t VALUES (1, 'a', 'n1', d(1)), (1, 'b', 'n3', d(3));
SELECT story();
SELECT load($$SELECT 1 k, 'late' v, 'n2' AS name$$, 2), story();
SELECT load($$SELECT 1 k, 'b' v, 'n4' AS name$$, 4, $$'snapshot'$$), story();
UPDATE t SET name = 'now';
SELECT story();
DELETE FROM t;
INSERT INTO t VALUES (1, 'c', 'back');
SELECT story();
-- A source that lacks it leaves it as it is, even in a version that follows no other.
SELECT play('changes 0 1=early'), story();
-- A rollback does not bring the old value back.
SELECT play('rollback 1'), story();

-- Generated columns are computed anew, and ids stay with their versions.
CALL fresh('id int GENERATED ALWAYS AS IDENTITY UNIQUE, k int, v text, big text GENERATED ALWAYS AS (upper(v)) STORED');
CREATE TABLE facts (id int REFERENCES t (id), meant text);
CREATE VIEW misplaced AS SELECT count(*) FILTER (WHERE v IS DISTINCT FROM meant) AS wrong, count(*) FROM facts LEFT JOIN t USING (id);
CREATE PROCEDURE note_facts() LANGUAGE sql AS 'INSERT INTO facts SELECT id, v FROM t EXCEPT TABLE facts';
SELECT play('changes 1 1=a 2=b 3=c 4=d 5=e');
CALL note_facts();
SELECT play('changes 2 1=a; insert 2 1=a; changes 5 1=f; insert 5 2=g; changes 3 1=h');
CALL note_facts();
UPDATE t SET v = 'i' WHERE k = 3;
DELETE FROM t WHERE k = 4;
INSERT INTO t (k, v) VALUES (5, 'j');
CALL note_facts();
TABLE misplaced;
SELECT k, string_agg(big, '' ORDER BY start_date), count(DISTINCT id) FROM t GROUP BY k ORDER BY k;
-- A version that a fact refers to cannot go.
INSERT INTO t (k, v) VALUES (5, 'e');
UPDATE t SET v = 'c' WHERE k = 3;
DELETE FROM t WHERE k = 3;
SELECT play('rollback 1');
SELECT play('retract 3');
SELECT play('changes 3 1=a');
UPDATE t SET id = DEFAULT;
TABLE misplaced;
-- A version that is corrected on its first day keeps its id.
INSERT INTO t (k, v) VALUES (5, 'k');
UPDATE t SET v = 'l' WHERE k = 3;
SELECT play('changes 3 1=m');
SELECT meant, big FROM facts JOIN t USING (id) WHERE v <> meant ORDER BY 1;
-- The source's own ids and generated values are not compared.
SELECT load($$SELECT 999 id, 2 k, 'g' v, 'other' big$$, 6);

-- A cascading foreign key neither deletes nor repoints a fact.
DROP TABLE facts CASCADE;
CALL fresh('id serial UNIQUE, k int, v text');
CREATE TABLE facts (id int REFERENCES t (id) ON DELETE CASCADE ON UPDATE CASCADE, meant text);
SELECT play('changes 1 1=a 2=b 3=c 4=d; changes 2 4=e');
CALL note_facts();
SELECT play('changes 3 1=f; insert 3 2=g');
UPDATE t SET v = 'h' WHERE k = 3;
DELETE FROM t WHERE k = 4;
SELECT play('rollback 1');
SELECT play('insert 2 4=d');
SELECT meant, v FROM facts LEFT JOIN t USING (id) ORDER BY 1;
DROP TABLE facts;

-- Long values compare by content, however they are stored.
CALL fresh('k int, v text, n int');
CREATE TABLE long (k int, v text, n int);
ALTER TABLE long ALTER v SET STORAGE EXTERNAL;
INSERT INTO long VALUES (1, repeat('ab', 3000), 0), (2, (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n), 0);
SELECT counts(m) FROM zipper_merge('t', 'long', d(1)) m;
SELECT counts(m) FROM zipper_merge('t', 'long', d(2), 'snapshot') m;
INSERT INTO t SELECT k, v || '', n, d(3) FROM long;
SELECT load('SELECT k, 1 n FROM long', 4, 'partial => true');
UPDATE t SET n = 2;
UPDATE t SET n = 3;
DELETE FROM t WHERE k = 2;
SELECT play('retract 1');
VACUUM t;
SELECT k, t.n, t.v = long.v FROM t JOIN long USING (k) ORDER BY k, start_date;
SELECT load($$SELECT k, v || 'x' v, 1 n FROM long$$, 5);

-- Dropped columns, and rows that are older than a column's default.
CALL fresh('junk text, k int, more text, v text');
INSERT INTO t SELECT 'j', k, 'm', 'a', d(1) FROM generate_series(1, 4) k;
ALTER TABLE t DROP junk, DROP more, ADD n int DEFAULT 7;
INSERT INTO t (k, v, start_date) VALUES (1, 'a', d(2));
SELECT load($$SELECT k, 'a' v, nullif(7, k + 5) n FROM generate_series(1, 4) k$$, 2, $$'snapshot'$$);
UPDATE t SET v = 'b' WHERE k = 3;
DELETE FROM t WHERE k = 4;
SELECT story();
\i sql/include/loading_end.sql
