-- Writes to a followed table from within other statements, and keys that are equal but spelled differently.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_nesting;
SET search_path = follow_nesting, public;

\i sql/include/story.sql

CREATE TABLE t (k int PRIMARY KEY, v text);
CREATE TABLE u (k int PRIMARY KEY, v text);
SELECT zipper_follow('t'), zipper_follow('u');

-- Two followed tables in one statement, a view and a rule.
WITH a AS (INSERT INTO t VALUES (1, 'a'), (2, 'a') RETURNING *), b AS (INSERT INTO t VALUES (3, 'a'))
INSERT INTO u SELECT * FROM a ON CONFLICT (k) DO UPDATE SET v = 'conflict';
CREATE VIEW through AS TABLE t;
CREATE RULE too AS ON UPDATE TO through DO ALSO UPDATE u SET v = 'rule' WHERE k = NEW.k;
UPDATE through SET v = 'view' WHERE k = 1;

-- A function in the statement's own expressions, a loop over its result, and a procedure that commits.
CREATE FUNCTION put(int) RETURNS text LANGUAGE sql AS $$ INSERT INTO t VALUES ($1, 'function') RETURNING 'caller' $$;
UPDATE t SET v = put(4) WHERE k = 2;
CREATE PROCEDURE steps() LANGUAGE plpgsql AS $$
DECLARE
  changed int;
BEGIN
  FOR changed IN UPDATE t SET v = 'loop' WHERE k = 3 RETURNING k LOOP
    INSERT INTO u VALUES (changed, 'loop');
  END LOOP;
  COMMIT;
  UPDATE t SET v = 'undone' WHERE k = 3;
  ROLLBACK;
  UPDATE t SET v = 'procedure' WHERE k = 3;
END $$;
CALL steps();

-- A trigger that runs at commit.
CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE t SET v = 'at commit' WHERE k = NEW.k;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION at_commit();
INSERT INTO t VALUES (5, 'a');

-- A trigger on the history sees the write, and may not write to it.
CREATE TABLE log (line text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO log VALUES (NEW.k);
  IF NEW.v = 'loop back' THEN DELETE FROM u_history; END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER note AFTER INSERT ON u_history FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO u VALUES (6, 'a');
INSERT INTO u VALUES (7, 'loop back');
TABLE log;
SELECT story('t_history');
SELECT story('u_history');

-- Followed in the transaction that made it, a row is in force at that transaction's time.
BEGIN;
CREATE TABLE tree (k int PRIMARY KEY, v int REFERENCES tree ON DELETE CASCADE);
SELECT zipper_follow('tree');
INSERT INTO tree SELECT n, nullif(n / 2, 0) FROM generate_series(1, 100) n;
SELECT count(*) FROM tree_history h WHERE zipper_asof(h, now());
COMMIT;
DELETE FROM tree WHERE k IN (2, 6);
SELECT count(*) FROM tree FULL JOIN (SELECT * FROM tree_history h WHERE zipper_asof(h, now())) h USING (k)
WHERE tree IS NULL OR h IS NULL;

-- What went round the triggers is caught up with by the next call.
ALTER TABLE tree DISABLE TRIGGER USER;
DELETE FROM tree WHERE k > 1;
ALTER TABLE tree ENABLE TRIGGER USER;
SELECT zipper_follow('tree');
SELECT k FROM tree_history h WHERE zipper_asof(h, now());

-- An equal key is the same key.
CREATE TABLE spelled (k numeric PRIMARY KEY, v text);
INSERT INTO spelled VALUES (1.0, 'a');
SELECT zipper_follow('spelled');
UPDATE spelled SET k = 1.00, v = 'b';
SELECT k, v FROM spelled_history ORDER BY start_date;

-- A row that moves to another partition under a foreign key; and a partition dropped with its schema.
CREATE SCHEMA follow_old;
CREATE TABLE p (k int PRIMARY KEY, v text) PARTITION BY RANGE (k);
CREATE TABLE follow_old.p0 PARTITION OF p FOR VALUES FROM (0) TO (10);
CREATE TABLE p1 PARTITION OF p DEFAULT;
CREATE TABLE c (k int PRIMARY KEY, v int REFERENCES p ON UPDATE CASCADE);
INSERT INTO p VALUES (1, 'a'), (2, 'a');
INSERT INTO c VALUES (1, 1);
SELECT zipper_follow('p'), zipper_follow('c');
UPDATE p SET k = 11 WHERE k = 1;
DROP SCHEMA follow_old CASCADE;
SELECT story('p_history');
SELECT story('c_history');

DROP SCHEMA follow_nesting CASCADE;
