-- Every kind of write to a followed table reaches its history.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_writes;
SET search_path = follow_writes, public;

\i sql/include/story.sql

CREATE TABLE t (k int PRIMARY KEY DEFERRABLE, v text);
CREATE TABLE app (k int PRIMARY KEY, v text);
INSERT INTO app VALUES (1, 'a'), (2, 'a');
SELECT zipper_follow('app');
SELECT key, bounds, follows FROM zipper_tables WHERE relation = 'app_history'::regclass;
INSERT INTO app VALUES (1, 'duplicate');
INSERT INTO app VALUES (1, 'b'), (3, 'a') ON CONFLICT (k) DO UPDATE SET v = excluded.v;
INSERT INTO app VALUES (2, 'skipped') ON CONFLICT DO NOTHING;
UPDATE app SET v = v;
MERGE INTO app USING (VALUES (1, 'c'), (2, NULL), (4, 'a')) s (k, v) ON app.k = s.k
  WHEN MATCHED AND s.v IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET v = s.v
  WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.v);
COPY app FROM stdin;
2	a
5	\N
\.
UPDATE app SET k = 6 WHERE k = 3;
WITH gone AS (DELETE FROM app WHERE k = 4 RETURNING k) INSERT INTO app SELECT k, 'b' FROM gone;
SELECT story('app_history');

-- A transaction gives a key one version, and what it undoes leaves none.
BEGIN;
UPDATE app SET v = 'passing' WHERE k IN (1, 2);
UPDATE app SET v = 'd' WHERE k = 1;
UPDATE app SET v = 'a' WHERE k = 2;
INSERT INTO app VALUES (7, 'passing');
DELETE FROM app WHERE k = 7;
SAVEPOINT s;
DELETE FROM app;
INSERT INTO app VALUES (8, 'a'), (8, 'b');
ROLLBACK TO s;
SAVEPOINT s;
UPDATE app SET v = 'b' WHERE k = 6;
RELEASE s;
SELECT v FROM app_history WHERE start_date > now() - interval '2 us' ORDER BY k;
COMMIT;
BEGIN;
TRUNCATE app;
INSERT INTO app VALUES (1, 'd'), (2, 'b');
COMMIT;
SELECT story('app_history');

-- The history takes no writes of its own but prune, erase and repair.
INSERT INTO app_history VALUES (9, 'a');
UPDATE app_history SET v = 'x';
DELETE FROM app_history;
TRUNCATE app_history;
SELECT * FROM zipper_merge('app_history', 'app');
SELECT * FROM zipper_rollback('app_history', now());
SELECT * FROM zipper_retract('app_history', now());
SELECT * FROM zipper_repair('app_history');
SELECT zipper_untrack('app_history');
SELECT * FROM zipper_erase('app_history', '{"k": 6}');
SELECT * FROM zipper_prune('app_history', now());
UPDATE app SET v = 'e' WHERE k = 1;
SELECT story('app_history');

-- The settings of a restore do not turn following off.
SET row_security = off;
SET check_function_bodies = off;
UPDATE app SET v = 'f' WHERE k = 1;
RESET row_security;
RESET check_function_bodies;
SELECT story('app_history');

-- Dropping the table closes its versions, whichever command takes it.
CREATE SCHEMA follow_doomed;
CREATE TABLE follow_doomed.t (k text PRIMARY KEY, v text) PARTITION BY LIST (k);
CREATE TABLE follow_doomed.t0 PARTITION OF follow_doomed.t DEFAULT;
INSERT INTO follow_doomed.t VALUES ('1', 'a'), ('2', 'a');
SELECT zipper_follow('follow_doomed.t', 'follow_writes.survivor');
DELETE FROM follow_doomed.t WHERE k = '2';
DROP SCHEMA follow_doomed CASCADE;
DROP TABLE app;
SELECT story('survivor');
SELECT story('app_history');

-- Keys swap under a deferrable constraint, within a statement or a transaction.
INSERT INTO t VALUES (1, 'a'), (2, 'b');
SELECT zipper_follow('t');
UPDATE t SET k = 3 - k;
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO t VALUES (1, 'c');
DELETE FROM t WHERE k = 1 AND v = 'b';
COMMIT;
SELECT story('t_history');

-- Triggers that write the same key again, before or after zipper's, and that swallow errors.
CREATE TABLE nested (k int PRIMARY KEY, v text);
CREATE FUNCTION rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.v = TG_ARGV[0] THEN UPDATE nested SET v = v || ' rewritten' WHERE k = NEW.k; END IF;
  IF NEW.v = 'doomed' THEN DELETE FROM nested WHERE k = NEW.k; END IF;
  IF NEW.v = 'caught' THEN
    BEGIN
      INSERT INTO nested VALUES (100, 'undone');
      RAISE 'undo';
    EXCEPTION WHEN raise_exception THEN INSERT INTO nested VALUES (101, 'instead') ON CONFLICT DO NOTHING;
    END;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER a AFTER INSERT OR UPDATE ON nested FOR EACH ROW EXECUTE FUNCTION rewrite('early');
CREATE TRIGGER zz AFTER INSERT OR UPDATE ON nested FOR EACH ROW EXECUTE FUNCTION rewrite('late');
SELECT zipper_follow('nested');
INSERT INTO nested VALUES (1, 'early'), (2, 'late'), (3, 'doomed'), (4, 'caught');
UPDATE nested SET v = 'doomed' WHERE k = 1;
SELECT story('nested_history');

-- Foreign keys point at it, and their actions are followed, down a tree too.
CREATE TABLE parent (k int PRIMARY KEY, v text);
CREATE TABLE child (k int PRIMARY KEY, v int REFERENCES parent ON UPDATE CASCADE ON DELETE SET NULL);
CREATE TABLE tree (k int PRIMARY KEY, v int REFERENCES tree ON UPDATE CASCADE ON DELETE CASCADE,
  owner int REFERENCES parent ON DELETE CASCADE);
INSERT INTO parent VALUES (1, 'a'), (2, 'a'), (3, 'a');
INSERT INTO child VALUES (1, 1), (2, 2), (3, 2);
INSERT INTO tree VALUES (1, NULL, 2), (2, 1, NULL), (3, 2, NULL), (4, NULL, 3), (5, 4, NULL), (6, 5, NULL), (7, NULL, NULL);
SELECT zipper_follow('parent'), zipper_follow('child'), zipper_follow('tree');
UPDATE parent SET k = 10 WHERE k = 1;
UPDATE tree SET k = 20 WHERE k = 2;
DELETE FROM parent WHERE k IN (2, 3);
SELECT story('child_history');
SELECT story('tree_history');
TRUNCATE parent CASCADE;
SELECT count(*) FROM (SELECT end_date FROM parent_history UNION ALL SELECT end_date FROM child_history
                      UNION ALL SELECT end_date FROM tree_history) versions WHERE end_date = '9999-12-31';

-- Large values are copied, and generated and identity columns are history like any other.
CREATE TABLE wide (k int PRIMARY KEY, v text, id int GENERATED BY DEFAULT AS IDENTITY,
  size int GENERATED ALWAYS AS (length(v)) STORED, j json);
ALTER TABLE wide ALTER v SET STORAGE EXTERNAL;
SELECT zipper_follow('wide');
INSERT INTO wide (k, v, j) VALUES (1, repeat('x', 100000), '{}');
UPDATE wide SET v = v || '';
UPDATE wide SET id = 5;
TRUNCATE wide;
SELECT v = repeat('x', 100000), id, size, j FROM wide_history ORDER BY start_date;

-- Partitions: rows that move, direct writes, and partitions that come and go.
CREATE TABLE p (k int PRIMARY KEY, v text) PARTITION BY RANGE (k);
CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0) TO (10);
SELECT zipper_follow('p');
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (10) TO (20);
CREATE TABLE p2 (v text, k int NOT NULL);
INSERT INTO p2 VALUES ('attached', 20);
ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (20) TO (30);
INSERT INTO p VALUES (1, 'moved'), (2, 'dropped'), (10, 'truncated');
UPDATE p SET k = 21 WHERE k = 1;
UPDATE p2 SET v = 'direct' WHERE k = 20;
TRUNCATE p1;
DROP TABLE p0;
SELECT story('p_history');
ALTER TABLE p DETACH PARTITION p2;
INSERT INTO p2 VALUES ('unseen', 22);
SELECT count(*), count(*) FILTER (WHERE end_date = '9999-12-31') FROM p_history;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'p2'::regclass;
ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (20) TO (30);
-- Emptying it and putting the same rows back changes nothing.
BEGIN;
CREATE TABLE saved AS TABLE p;
TRUNCATE p;
INSERT INTO p TABLE saved;
COMMIT;
SELECT story FROM story('p_history') WHERE story LIKE '2_:%';
CREATE TABLE p3 PARTITION OF p DEFAULT PARTITION BY HASH (k);
CREATE TABLE p30 PARTITION OF p3 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
ALTER TABLE p DETACH PARTITION p3;
SELECT count(*) FROM pg_trigger WHERE tgrelid IN ('p3'::regclass, 'p30'::regclass);
SELECT zipper_follow('p1');
SELECT zipper_unfollow('p1');
-- A partition may go with its schema, or with its owner.
CREATE SCHEMA follow_doomed;
CREATE ROLE regress_partition_owner;
CREATE TABLE follow_doomed.p4 PARTITION OF p FOR VALUES FROM (40) TO (50);
CREATE TABLE p5 PARTITION OF p FOR VALUES FROM (50) TO (60);
GRANT USAGE ON SCHEMA follow_writes TO regress_partition_owner;
ALTER TABLE p5 OWNER TO regress_partition_owner;
INSERT INTO p VALUES (40, 'with its schema'), (50, 'with its owner');
DROP SCHEMA follow_doomed CASCADE;
SELECT k FROM p_history WHERE k >= 40 AND end_date = '9999-12-31';
DROP OWNED BY regress_partition_owner;
SELECT count(*), count(*) FILTER (WHERE end_date = '9999-12-31') FROM p_history WHERE k >= 40;
DROP ROLE regress_partition_owner;

DROP SCHEMA follow_writes CASCADE;
