-- All versions of a transaction start at one time, which is taken as it commits, and it sees them before that.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET timezone = 'UTC';
CREATE SCHEMA follow_commit_time;
SET search_path = follow_commit_time, public;

CREATE TABLE a (k int PRIMARY KEY, v text);
CREATE TABLE b (k int PRIMARY KEY, v text) PARTITION BY RANGE (k);
CREATE TABLE b0 PARTITION OF b FOR VALUES FROM (0) TO (10);
CREATE TABLE b1 PARTITION OF b DEFAULT;
SELECT zipper_follow('a', audit => true), zipper_follow('b');

-- The changes since the last mark, a line for each time, and whether all came after that mark.
CREATE TABLE mark AS SELECT clock_timestamp() AS at;
CREATE PROCEDURE mark() LANGUAGE sql AS 'UPDATE mark SET at = clock_timestamp()';
CREATE TABLE seen AS SELECT clock_timestamp() AS until;
CREATE FUNCTION news() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY
    SELECT string_agg(sign || name || k || '=' || v, ' ' ORDER BY name, k, sign DESC)
      || CASE WHEN e.at < (TABLE mark) THEN ' TOO EARLY' ELSE '' END
    FROM (SELECT 'a' AS name, k, v, start_date, end_date FROM a_history
          UNION ALL SELECT 'b', k, v, start_date, end_date FROM b_history) h,
      LATERAL (VALUES ('+' COLLATE "C", start_date), ('-', end_date)) e (sign, at)
    WHERE e.at > (TABLE seen) AND e.at < '9999-01-01' GROUP BY e.at ORDER BY e.at;
  UPDATE seen SET until = clock_timestamp();
END $$;

BEGIN;
INSERT INTO a VALUES (1, 'x'), (2, 'x'), (3, 'x');
INSERT INTO b VALUES (1, 'x'), (11, 'x');
CALL mark();
COMMIT;
SELECT news();

-- A transaction sees its changes however it reads, and they still get the commit's time.
CREATE FUNCTION stable_value(int) RETURNS text LANGUAGE plpgsql STABLE AS
  $$ BEGIN RETURN (SELECT v FROM a_history h WHERE k = $1 AND zipper_asof(h, now())); END $$;
PREPARE present AS SELECT string_agg(k || v, ' ' ORDER BY k) FROM a_history h WHERE zipper_asof(h, now());
BEGIN;
EXECUTE present;
UPDATE a SET v = 'y' WHERE k = 1;
EXECUTE present;
UPDATE a SET v = 'z' WHERE k = 1;
SELECT stable_value(1);
DECLARE earlier CURSOR FOR SELECT count(*) FROM a_history WHERE end_date = '9999-12-31';
DELETE FROM a WHERE k = 2;
SELECT change FROM zipper_history('a', '{"k": 2}');
FETCH earlier;
INSERT INTO a VALUES (4, 'x');
COPY a_history (k, v) TO stdout;
UPDATE b SET k = 12 WHERE k = 1;
SELECT count(*) FROM zipper_check('b_history');
-- A stable function sees the statements before its own, and no more.
UPDATE a SET v = 'w' WHERE k = 4;
UPDATE a SET v = stable_value(4) || '!' WHERE k IN (3, 4) RETURNING k, v;
CALL mark();
COMMIT;
SELECT news();

-- A change that is taken back after a read leaves nothing.
BEGIN;
UPDATE a SET v = 'passing' WHERE k = 1;
INSERT INTO a VALUES (5, 'passing');
DELETE FROM a WHERE k = 3;
EXECUTE present;
UPDATE a SET v = 'z' WHERE k = 1;
DELETE FROM a WHERE k = 5;
INSERT INTO a VALUES (3, 'w!');
COMMIT;
SELECT news();

-- A savepoint takes back its own changes, and not those that it only flushed.
BEGIN;
UPDATE a SET v = 'kept' WHERE k = 1;
SAVEPOINT outer_one;
SAVEPOINT inner_one;
UPDATE a SET v = 'lost' WHERE k = 3;
EXECUTE present;
RELEASE inner_one;
TRUNCATE b;
ROLLBACK TO outer_one;
EXECUTE present;
SAVEPOINT inner_one;
UPDATE b SET v = 'kept' WHERE k = 11;
RELEASE inner_one;
CALL mark();
COMMIT;
SELECT news();

-- Commands that move or remove the rows, before and after a read.
BEGIN;
UPDATE a SET v = 'read' WHERE k = 1;
EXECUTE present;
UPDATE a SET v = 'unread' WHERE k = 3;
CLUSTER a USING a_pkey;
UPDATE b SET v = 'truncated';
TRUNCATE b1;
INSERT INTO b VALUES (2, 'x'), (11, 'kept');
CALL mark();
COMMIT;
SELECT news();
BEGIN;
UPDATE a SET v = 'before' WHERE k = 1;
ALTER TABLE a ALTER k TYPE bigint, ADD n float8 DEFAULT random();
UPDATE a SET v = 'after' WHERE k = 3;
ALTER TABLE a DROP n;
UPDATE b SET v = 'dropped' WHERE k = 2;
DROP TABLE b0;
CALL mark();
COMMIT;
SELECT news();

-- An edit of an ignored column does not make an older version the transaction's own.
ALTER TABLE a ADD hits int;
SELECT zipper_follow('a', ignore => 'hits');
BEGIN;
UPDATE a SET hits = 1;
EXECUTE present;
UPDATE a SET v = 'hit' WHERE k = 4;
CALL mark();
COMMIT;
SELECT news();

-- Each change keeps its own author, though all are written at the commit.
BEGIN;
SET LOCAL zipper.actor = 'first';
DELETE FROM a WHERE k IN (1, 3);
INSERT INTO a VALUES (6, 'x');
SET LOCAL zipper.actor = 'second';
INSERT INTO a VALUES (3, 'again');
EXECUTE present;
UPDATE a SET v = 'last' WHERE k = 4;
SET LOCAL zipper.actor = 'nobody';
SET TRANSACTION READ ONLY;
COMMIT;
SELECT k, v, CASE WHEN end_date = '9999-12-31' THEN 'opened by ' || opened_by ELSE 'closed by ' || closed_by END
FROM a_history WHERE (SELECT max(start_date) FROM a_history) IN (start_date, end_date) ORDER BY k, start_date;
SELECT count(*) FROM news();

-- What the triggers of a history write belongs to the same transaction, even if they are deferred.
CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO b SELECT 20 + NEW.k, count(*) FROM a_history WHERE k = NEW.k;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER echo AFTER INSERT ON a_history INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION echo();
INSERT INTO a VALUES (7, 'x');
SELECT news();
DROP TRIGGER echo ON a_history;

-- Following, and ceasing to, in a transaction that also writes.
BEGIN;
UPDATE a SET v = 'unfollowed' WHERE k = 7;
SELECT zipper_unfollow('a');
UPDATE b SET v = 'y' WHERE k = 27;
CALL mark();
COMMIT;
SELECT news();
DELETE FROM a WHERE k = 7;
BEGIN;
SELECT zipper_follow('a');
UPDATE b SET v = 'z' WHERE k = 27;
CALL mark();
COMMIT;
SELECT news();

-- A prune leaves a version that ends only at the commit.
BEGIN;
UPDATE b SET v = 'pruning' WHERE k = 27;
SELECT count(*) > 0 FROM zipper_prune('b_history', now());
SELECT now() AS pruned \gset
COMMIT;
SELECT v FROM b_history h WHERE k = 27 AND zipper_asof(h, :'pruned');

-- The history's triggers run as each change's own role and on its search path, not as whoever commits.
CREATE ROLE regress_committer;
GRANT USAGE ON SCHEMA follow_commit_time TO regress_committer;
GRANT INSERT ON a TO regress_committer;
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE WARNING '%: % on %', NEW.v, current_user = 'regress_committer', current_setting('search_path');
  RETURN NULL;
END $$;
CREATE TRIGGER tell AFTER INSERT ON a_history FOR EACH ROW EXECUTE FUNCTION tell();
CREATE PROCEDURE put() LANGUAGE sql SECURITY DEFINER SET search_path = follow_commit_time
  AS $$ INSERT INTO a VALUES (8, 'definer') $$;
\set VERBOSITY terse
BEGIN;
SET LOCAL ROLE regress_committer;
CALL put();
INSERT INTO a VALUES (9, 'caller');
COMMIT;
\set VERBOSITY sqlstate

DROP TRIGGER tell ON a_history;

-- More changes than work_mem holds, partly taken back.
SET work_mem = '64kB';
BEGIN;
INSERT INTO b SELECT g, 'x' FROM generate_series(100, 3099) g;
SAVEPOINT s;
DELETE FROM b WHERE k >= 100;
SELECT count(*) FROM b_history WHERE k >= 100;
ROLLBACK TO s;
UPDATE b SET v = 'y' WHERE k >= 2100;
COMMIT;
SELECT v, count(*) FROM b_history WHERE k >= 100 GROUP BY v ORDER BY v;
SELECT count(DISTINCT start_date) FROM b_history WHERE k >= 100;
RESET work_mem;

-- A history that is ahead of the clock takes the whole transaction ahead.
CREATE TABLE c (k int PRIMARY KEY, v text);
CREATE TABLE c_history (k int, v text);
SELECT zipper_track('c_history', 'k', grain => 'timestamptz', journal => false);
INSERT INTO c VALUES (1, 'x');
SELECT zipper_follow('c');
SELECT zipper_unfollow('c');
INSERT INTO c_history (k, v, start_date) VALUES (1, 'ahead', clock_timestamp() + '1 s');
BEGIN;
UPDATE b SET v = 'ahead' WHERE k = 27;
SELECT zipper_follow('c');
COMMIT;
SELECT string_agg(v, ' ' ORDER BY start_date), max(start_date) = (SELECT max(start_date) FROM b_history) FROM c_history;
SELECT pg_sleep_until(max(start_date) + '10 ms') FROM c_history;

-- The trigger's condition does nothing elsewhere.
SELECT zipper_internal.queue_row();
CREATE TABLE other (k int CHECK (zipper_internal.queue_row()));
INSERT INTO other VALUES (1);

-- An update beside a large value stores that once more, for the new version.
CREATE TABLE wide (k int PRIMARY KEY, n int, v text);
INSERT INTO wide SELECT 1, 0, string_agg(md5(g::text), '') FROM generate_series(1, 625) g;
SELECT zipper_follow('wide');
CREATE VIEW pages AS
  SELECT pg_relation_size(reltoastrelid) / 8192 FROM pg_class WHERE oid = 'wide_history'::regclass;
TABLE pages;
UPDATE wide SET n = 1;
TABLE pages;

SELECT count(*) FROM zipper_check('a_history') UNION ALL SELECT count(*) FROM zipper_check('b_history');
DROP SCHEMA follow_commit_time CASCADE;
DROP ROLE regress_committer;
