-- A journal stays true to its table through changes of the table's definition.
\i sql/include/loading.sql
\i sql/include/journal.sql

CALL fresh('k int, gone text, v int, also_gone text', 'journal => true');
INSERT INTO t VALUES (1, 'g', 10, 'g', d(1));
INSERT INTO t VALUES (1, 'g', 20, 'g', d(1));
INSERT INTO t VALUES (1, 'g', 20, 'g', d(3));
-- Names, and columns that come and go, also within one transaction and one command.
ALTER TABLE t RENAME v TO price;
ALTER TABLE t RENAME k TO id;
BEGIN;
INSERT INTO t VALUES (2, 'g', 30, 'g', d(1));
ALTER TABLE t DROP gone, ADD gone text, DROP also_gone, ADD unit text NOT NULL DEFAULT 'kg', ALTER unit SET DEFAULT 'g';
INSERT INTO t (id, price, gone, unit, start_date) VALUES (2, 40, 'new', 'g', d(2));
COMMIT;
SELECT * FROM zipper_known(NULL::t, load_id => id(1));
SELECT feed_gives_table(), count(*) FROM journal;
-- The journal's values are converted as the table's are.
ALTER TABLE t ALTER price TYPE numeric(8, 2) USING price / 100.0, ALTER id TYPE text USING 'no. ' || id;
SELECT * FROM zipper_known(NULL::t, load_id => id(1));
SELECT DISTINCT key FROM zipper_feed('t') ORDER BY 1;
SELECT undo(5);
SELECT feed_gives_table();

-- A column that goes with its type, and one that a merge adds.
CREATE TYPE mood AS ENUM ('glad');
CALL fresh('k int, m mood, v text', 'journal => true');
INSERT INTO t VALUES (1, 'glad', 'a', d(1));
DROP TYPE mood CASCADE;
SELECT load($$SELECT 1 AS k, 'b' AS v, 'new' AS w$$, 2, $$extra_columns => 'add'$$);
SELECT undo(1);
SELECT feed_gives_table();

-- A new column whose values differ from row to row is a load, which an undo does not pass.
CALL journaled('full 1 1=a; full 2 1=b');
ALTER TABLE t ADD id serial;
SELECT *, feed_gives_table() FROM journal;
SELECT v, id FROM zipper_known(NULL::t, load_id => id(2)) ORDER BY v;
SELECT undo(2);
SELECT undo(3);

-- The rows of a partition that comes or goes are a load too.
DROP TABLE t;
CREATE TABLE t (k int, v text) PARTITION BY LIST (k);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
SELECT zipper_track('t', 'k', journal => true);
SELECT play('full 1 1=a 2=x');
INSERT INTO t2 VALUES (2, 'y', d(2));
CREATE TABLE t3 (end_date date NOT NULL, start_date date NOT NULL, v text, k int NOT NULL);
INSERT INTO t3 VALUES ('9999-12-31', d(1), 'm', 3);
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3);
ALTER TABLE t DETACH PARTITION t2;
ALTER TABLE t ADD w int DEFAULT 5;
INSERT INTO t (k, v, start_date) VALUES (3, 'n', d(3));
SELECT undo(2);
SELECT undo(5);
SELECT feed_gives_table();
ALTER TABLE t DETACH PARTITION t3 CONCURRENTLY;
DROP TABLE t1;
SELECT n, action, story_after(n) FROM journal;
SELECT feed_gives_table();

-- So are those of one that goes with its schema or its owner.
CREATE SCHEMA loading_away;
CREATE TABLE loading_away.t5 PARTITION OF t FOR VALUES IN (5);
CREATE TABLE t6 PARTITION OF t FOR VALUES IN (6);
INSERT INTO t (k) VALUES (5), (6);
CREATE ROLE regress_journal_leaver;
ALTER TABLE t6 OWNER TO regress_journal_leaver;
DROP SCHEMA loading_away CASCADE;
DROP OWNED BY regress_journal_leaver;
DROP ROLE regress_journal_leaver;
SELECT action, removed, feed_gives_table() FROM journal WHERE n > 10;

-- A crash would empty an unlogged table behind the journal's back.
CREATE UNLOGGED TABLE t4 PARTITION OF t FOR VALUES IN (4);
CALL fresh(arguments => 'journal => true');
ALTER TABLE t SET UNLOGGED;
CREATE UNLOGGED TABLE u (k int);
SELECT refusal($$SELECT zipper_track('u', 'k', journal => true)$$);

-- The journal goes with its table, and with the tracking, even in the transaction of a write.
SELECT 't'::regclass::oid AS dropped \gset
BEGIN;
INSERT INTO t VALUES (1, 'a');
DROP TABLE t;
COMMIT;
CALL fresh(arguments => 'journal => true');
BEGIN;
INSERT INTO t VALUES (1, 'a');
SELECT zipper_untrack('t');
COMMIT;
SELECT count(*) FROM zipper_internal.record_store WHERE relation::oid IN (:dropped, 't'::regclass);

-- Records that are damaged give an error.
CALL journaled('full 1 1=a');
UPDATE zipper_internal.record_store SET records = '{1}' WHERE kind = 'c' AND relation = 't'::regclass;
SELECT refusal($$SELECT zipper_feed('t')$$);
DELETE FROM zipper_internal.record_store WHERE kind IN ('c', 'C') AND relation = 't'::regclass;
SELECT refusal($$SELECT zipper_feed('t')$$);
SELECT zipper_track('t', journal => true);
SELECT feed_gives_table();

\i sql/include/loading_end.sql
