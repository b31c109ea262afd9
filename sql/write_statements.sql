\i sql/include/loading.sql
CALL fresh();
-- INSERT opens a version, replaces one, or does nothing.
INSERT INTO t VALUES (1, 'a', d(1)), (2, 'x', d(1)), (3, 'p', d(1)) RETURNING *;
INSERT INTO t VALUES (1, 'b') RETURNING k, v, day_name(start_date), end_date;
INSERT INTO t VALUES (1, 'b'), (2, 'x') RETURNING *;
SELECT story();
-- A second change on one day replaces that day's version, and changing back reopens the previous one.
INSERT INTO t VALUES (1, 'c') RETURNING k, v, day_name(start_date);
SELECT story();
INSERT INTO t VALUES (1, 'a') RETURNING *;
SELECT story();
-- The undated rows of key 2 were seen today, so this one ends there.
INSERT INTO t VALUES (2, 'y', d(5));
SELECT story();

-- A start is an observation, however late. The open end may be spelled out.
CALL fresh();
INSERT INTO t VALUES (1, 'c', d(5), '9999-12-31');
INSERT INTO t VALUES (1, 'a', d(1), '9999-12-31') RETURNING *;
INSERT INTO t VALUES (1, 'b', d(3), NULL) RETURNING *;
INSERT INTO t VALUES (1, 'b', d(4)) RETURNING *;
INSERT INTO t VALUES (1, 'c', d(4)) RETURNING *;
SELECT story();

-- A closed version is stored as it is, even beside an equal one.
CALL fresh();
INSERT INTO t VALUES (1, 'a', d(1), d(2)), (1, 'a', d(3), d(3)), (1, 'b', d(6), d(7));
SELECT refusal($$INSERT INTO t VALUES (1, 'z', d(3), d(4))$$);
INSERT INTO t VALUES (1, 'a', d(1), d(2));
INSERT INTO t VALUES (1, 'z', d(4), d(9));
INSERT INTO t VALUES (2, 'z', d(1), d(4)), (2, 'y', d(4), d(5));
INSERT INTO t VALUES (1, 'z', d(5), d(4));
INSERT INTO t VALUES (1, 'z', NULL, d(4));
INSERT INTO t VALUES (1, 'c', d(9));
INSERT INTO t VALUES (1, 'z', d(20), d(21));
SELECT story();

-- UPDATE and DELETE pass over closed versions.
CALL fresh();
SELECT play('log 1=a@1 1=b@2 2=x@1 3=p@1 3@3');
UPDATE t SET v = v WHERE k = 1;
UPDATE t SET v = 'z' WHERE v IN ('a', 'p');
DELETE FROM t WHERE v IN ('a', 'p');
WITH changed AS (UPDATE t SET v = upper(v) RETURNING k, v, day_name(start_date), end_date) TABLE changed ORDER BY k;
SELECT story();
UPDATE t SET v = 'b' WHERE k = 1 RETURNING *;
UPDATE t SET v = 'Y' WHERE k = 2;
SELECT story();
DELETE FROM t RETURNING 'closed';
DELETE FROM t;
SELECT story();
INSERT INTO t VALUES (1, 'b'), (2, 'new'), (3, 'p');
SELECT story();

-- A join that matches a row twice versions it once.
CALL fresh();
SELECT play('changes 1 1=a 2=x');
UPDATE t SET v = v || '!' FROM generate_series(1, 2) WHERE k = 1;
DELETE FROM t USING generate_series(1, 2) WHERE k = 2;
SELECT story();

-- Refusals leave the table as it was.
CALL fresh('k int, v text, is_current boolean');
SELECT play('changes 1 1=a 2=x');
SELECT refusal('UPDATE t SET k = 5 WHERE k = 1');
SELECT refusal('UPDATE t SET end_date = d(5)');
UPDATE t SET start_date = d(0);
UPDATE t SET is_current = false;
SELECT refusal('TRUNCATE t');
INSERT INTO t VALUES (1, 'b'), (NULL, 'b');
UPDATE t SET k = NULL;
SELECT story();
-- An ORM writes every column back.
UPDATE t SET k = k, v = 'b', is_current = true, start_date = d(1), end_date = '9999-12-31' WHERE k = 1;
SELECT story();

-- One key several times in a statement: the last row wins.
CALL fresh();
INSERT INTO t VALUES (1, 'a'), (1, 'b'), (1, 'b'), (1, 'c');
INSERT INTO t VALUES (2, 'x', d(1)), (2, 'x', d(3)), (2, 'y', d(2)), (2, 'z', d(2));
SELECT story();
-- A statement does not read its own rows.
INSERT INTO t SELECT k, v || '+', start_date FROM t ORDER BY k, start_date;
SELECT story();

-- COPY is INSERT.
CALL fresh();
COPY t (k, v, start_date) FROM stdin;
1	a	2020-01-01
1	a	2020-01-03
1	b	2020-01-02
2	x	2020-01-01
\.
COPY t (k, v) FROM stdin;
1	a
2	y
3	p
\.
COPY t (k, v) FROM stdin;
1	lost
\N	x
\.
SELECT story();

-- ON CONFLICT never loses the current version.
CALL fresh();
SELECT play('changes 1 1=a 2=x');
INSERT INTO t VALUES (1, 'b') ON CONFLICT (k) DO NOTHING;
INSERT INTO t VALUES (1, 'b') ON CONFLICT (k) DO UPDATE SET v = excluded.v;
INSERT INTO t VALUES (1, 'b'), (2, 'x'), (3, 'p') ON CONFLICT DO NOTHING;
INSERT INTO t VALUES (1, 'c') ON CONFLICT (k, end_date) DO UPDATE SET v = 'conflict';
CREATE UNIQUE INDEX ON t (v) WHERE end_date = '9999-12-31';
SELECT refusal($$INSERT INTO t VALUES (2, 'p') ON CONFLICT DO NOTHING$$);
INSERT INTO t VALUES (2, 'p'), (5, 'q') ON CONFLICT DO NOTHING;
INSERT INTO t VALUES (2, 'p') ON CONFLICT (v) WHERE end_date = '9999-12-31' DO UPDATE SET v = 'conflict';
INSERT INTO t VALUES (4, 'p'), (5, 'q') ON CONFLICT DO NOTHING;
SELECT story();
INSERT INTO t VALUES (4, 'x') ON CONFLICT (v) WHERE end_date = '9999-12-31' DO UPDATE SET v = 'conflict';
SELECT story();

-- MERGE.
CALL fresh();
SELECT play('log 1=a@1 1=b@2 2=x@1 4=old@1 4@2');
MERGE INTO t USING (VALUES (1, 'c'), (2, NULL), (3, 'p'), (4, 'back')) s(k, v) ON t.k = s.k AND end_date = '9999-12-31'
WHEN MATCHED AND s.v IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET v = s.v
WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.v);
SELECT story();
MERGE INTO t USING (VALUES (1, 'd')) s(k, v) ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = s.v;
SELECT story();
MERGE INTO t USING (VALUES (1, 'e'), (1, 'f')) s(k, v) ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = s.v;

-- Writable CTEs.
CALL fresh();
SELECT play('changes 1 1=a 2=x 3=p 4=m 5=s');
WITH gone AS (DELETE FROM t WHERE k = 1 RETURNING v) INSERT INTO t SELECT 11, v FROM gone;
WITH gone AS (DELETE FROM t WHERE k = 2 RETURNING k, v) INSERT INTO t SELECT k, v || '2' FROM gone;
WITH changed AS (UPDATE t SET v = 'q' WHERE k = 3 RETURNING k) INSERT INTO t SELECT k, 'r' FROM changed;
WITH first AS (INSERT INTO t VALUES (4, 'n', d(2)) RETURNING k) INSERT INTO t SELECT k, 'o', d(3) FROM first;
WITH unread AS (INSERT INTO t VALUES (5, 't')) SELECT v FROM t WHERE k = 5;
SELECT story();
-- Replacing all rows closes only the keys that do not come back, though here the INSERT runs first.
CALL fresh();
SELECT play('changes 1 1=a 2=x 3=p');
WITH gone AS (DELETE FROM t) INSERT INTO t VALUES (1, 'a'), (2, 'y');
SELECT story();
-- A DELETE that is a statement of its own does close an unchanged row.
CREATE FUNCTION forget(key int) RETURNS int LANGUAGE sql AS 'DELETE FROM t WHERE k = 1; SELECT key';
INSERT INTO t VALUES (1, 'a'), (forget(2), 'y');
SELECT story();

-- Savepoints take back versions, and what was remembered with them.
CALL fresh();
BEGIN;
INSERT INTO t VALUES (1, 'a', d(1));
SAVEPOINT before;
INSERT INTO t VALUES (1, 'a', d(3));
SELECT play('full 4 1=a');
UPDATE t SET v = 'lost';
ROLLBACK TO before;
INSERT INTO t VALUES (1, 'lost', d(5)), (NULL, 'x', d(5));
ROLLBACK TO before;
INSERT INTO t VALUES (1, 'b', d(2));
RELEASE before;
COMMIT;
SELECT story(), (SELECT count(*) FROM zipper_loads('t'));

-- Views, cursors and prepared statements.
CREATE VIEW v AS SELECT k, v FROM t;
INSERT INTO v VALUES (1, 'c');
UPDATE v SET v = 'd';
BEGIN;
DECLARE versions CURSOR FOR SELECT v FROM t WHERE end_date = '9999-12-31' FOR UPDATE;
FETCH versions;
UPDATE t SET v = 'e' WHERE CURRENT OF versions;
COMMIT;
PREPARE put(text, int) AS INSERT INTO t VALUES (2, $1, d($2));
SET plan_cache_mode = force_generic_plan;
EXECUTE put('x', 1);
EXECUTE put('x', 3);
EXECUTE put('y', 2);
RESET plan_cache_mode;
SELECT story();

-- INSERT needs only its own right, unless it rewrites the past.
CALL fresh();
SELECT play('changes 1 1=a 2=x; changes 5 2=x');
CREATE ROLE regress_inserter;
GRANT USAGE ON SCHEMA loading TO regress_inserter;
GRANT INSERT ON t TO regress_inserter;
SET ROLE regress_inserter;
INSERT INTO t VALUES (1, 'b', d(3));
INSERT INTO t VALUES (1, 'c');
INSERT INTO t VALUES (1, 'z', d(2));
INSERT INTO t VALUES (2, 'z', d(4));
INSERT INTO t VALUES (3, 'z', d(1), d(2));
RESET ROLE;
GRANT UPDATE ON t TO regress_inserter;
SET ROLE regress_inserter;
INSERT INTO t VALUES (2, 'y', d(4), NULL), (3, 'p', d(1), d(2));
RESET ROLE;
SELECT story();
DROP OWNED BY regress_inserter;
DROP ROLE regress_inserter;
\i sql/include/loading_end.sql
