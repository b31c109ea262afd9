-- zipper_undo gives the history that the other loads would have given.
\i sql/include/loading.sql
\i sql/include/journal.sql

-- A load in the middle: the later ones keep what they observed, even where it changed nothing then.
CALL journaled('full 1 1=a 2=x; full 2 1=bad 3=bad; full 3 1=bad 2=x; full 4 1=c 2=x');
SELECT undo(2);
SELECT * FROM journal;
SELECT n, story_after(n) FROM journal;
-- An undo of the undo brings the load back, and it can be undone again.
SELECT undo(5);
SELECT n, undone_by FROM journal WHERE undone_by IS NOT NULL;
SELECT undo(2);
SELECT undo(2);

-- A value that the load replaced on its own date comes back.
CALL journaled('full 1 1=a; full 2 1=b 2=x; full 2 1=bad; full 3 1=c 2=x');
SELECT undo(3);
-- A rerun observed the same values, so undoing either one changes nothing, and undoing both does.
CALL journaled('full 1 1=a; full 2 1=b; full 2 1=b');
SELECT undo(2);
SELECT undo(3);
-- A late row ran until the undone load saw its key, with no change of its own.
CALL journaled('full 1 1=a; full 3 1=a; full 5 1=a; insert 2 1=late');
SELECT undo(2);
CALL journaled('changes 1 1=a; changes 3 1=a; changes 3 1=a; changes 5 1=a; insert 2 1=late');
SELECT undo(2);
SELECT undo(3);
-- What an undone load saw no longer holds up a row that comes later, and what it hid does again.
CALL journaled('changes 1 1=a; changes 3 1=b; changes 5 1=b');
SELECT undo(2);
SELECT play('insert 2 1=late');
SELECT story();

-- A rollback and a retract, as the load to undo and as a later one.
CALL journaled('full 1 1=a; full 2 1=b; changes 4 1=b; full 6 1=c; rollback 1; insert 3 1=late');
SELECT undone FROM zipper_loads('t') WHERE action = 'merge';
SELECT undo(5);
SELECT undone FROM zipper_loads('t') WHERE action = 'merge';
SELECT missing_days FROM zipper_status('t');
SELECT undo(7);
SELECT undone FROM zipper_loads('t') WHERE action = 'merge';
CALL journaled('full 1 1=a; full 2 1=b; full 3 1=c; retract 2; full 4 1=d');
SELECT undo(1);
SELECT undo(4);
SELECT action, undone FROM zipper_loads('t');

-- The plain writes of a transaction are one load, without what a savepoint took back. A function call ends it.
CALL journaled('full 1 1=a 2=x');
BEGIN;
SET LOCAL zipper.actor = 'ann';
SET LOCAL zipper.note = 'ticket 7';
UPDATE t SET v = 'b' WHERE k = 1;
SAVEPOINT unsure;
INSERT INTO t VALUES (3, 'never');
ROLLBACK TO unsure;
DELETE FROM t WHERE k = 2;
SELECT stage($$SELECT 4 AS k, 'm' AS v$$);
SELECT zipper_merge('t', 's', d(2)) IS NOT NULL AS merged;
INSERT INTO t VALUES (5, 'n');
SELECT action, seq, committed_at, actor, note FROM zipper_journal('t') OFFSET 1;
COMMIT;
SELECT * FROM journal;
SELECT undo(2);
-- A later write that changed nothing observed its value too.
CALL journaled('full 1 1=a; changes 2 1=b');
INSERT INTO t VALUES (1, 'b');
SELECT undo(2);

-- Each spelling of a write, and a restore.
CALL journaled('full 1 1=1 2=x 3=m');
INSERT INTO t VALUES (1, '2'), (4, 'new') ON CONFLICT (k) DO UPDATE SET v = t.v || excluded.v;
INSERT INTO t VALUES (2, 'dropped') ON CONFLICT DO NOTHING;
MERGE INTO t USING (VALUES (2), (3), (5)) s (k) ON t.k = s.k
  WHEN MATCHED AND s.k = 2 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'n' WHEN NOT MATCHED THEN INSERT VALUES (s.k, 'o');
COPY t (k, v) FROM stdin;
6	copied
\.
SELECT * FROM zipper_restore('t', d(1));
SELECT *, feed_gives_table() FROM journal;
SELECT undo(5);
SELECT undo(3);
SELECT undo(2);
-- A later restore is not run again: key 1 keeps what it wrote, and key 2, which it did not write, changes.
CALL journaled('full 1 1=a 2=x; full 2 1=b 2=y; full 3 1=c 2=x');
SELECT * FROM zipper_restore('t', d(1));
SELECT undo(3);

-- A dry run changes nothing, and is no load.
CALL journaled('full 1 1=a 2=x; full 2 1=b 2=y; full 3 1=b 2=z');
SELECT * FROM zipper_undo('t', id(2), dry_run => true);
SELECT story(), count(*) FROM journal;

-- Scoped snapshots.
DROP TABLE t;
CREATE TABLE t (k int, v text, part int);
SELECT zipper_track('t', 'part, k', journal => true);
SELECT load($$SELECT * FROM (VALUES (1, 'a', 1), (2, 'x', 2)) r (k, v, part)$$, 1);
SELECT load($$SELECT 1 AS k, 'b' AS v, 1 AS part$$, 2, $$mode => 'snapshot', scope => 'part'$$);
SELECT load($$SELECT 1 AS k, 'b' AS v, 1 AS part$$, 4, $$mode => 'snapshot', scope => 'part'$$);
SELECT undo(2);
INSERT INTO t VALUES (1, 'late', 1, d(3)), (2, 'late', 2, d(3));
SELECT story();
SELECT undo(3);

-- Ids stay with their versions, and a boundary with whoever made it.
CALL fresh('k int, v text, id serial', 'journal => true, audit => true');
SET zipper.actor = 'ann';
INSERT INTO t (k, v, start_date) VALUES (1, 'a', d(1));
SET zipper.actor = 'bob';
INSERT INTO t (k, v, start_date) VALUES (1, 'b', d(2));
SET zipper.actor = 'cy';
INSERT INTO t (k, v, start_date) VALUES (1, 'c', d(3));
SET zipper.actor = 'dee';
SELECT keys_changed FROM zipper_undo('t', id(2));
SELECT v, id, start_date, opened_by, closed_by FROM t ORDER BY start_date;
INSERT INTO t (k, v, start_date) VALUES (1, 'e', d(5));
SELECT keys_changed FROM zipper_undo('t', id(4));
SELECT v, id, start_date, opened_by, closed_by FROM t ORDER BY start_date;
-- A load that replaced a value on its own date no longer signs the end before it, once it is undone.
SET zipper.actor = 'eve';
INSERT INTO t (k, v, start_date) VALUES (1, 'wrong', d(5));
SELECT max(load_id) AS wrong FROM zipper_journal('t') \gset
SET zipper.actor = 'fay';
INSERT INTO t (k, v, start_date) VALUES (1, 'f', d(6));
SELECT keys_changed FROM zipper_undo('t', :wrong);
SELECT v, start_date, opened_by, closed_by FROM t ORDER BY start_date;
RESET zipper.actor;

-- Values that were replaced in place come back too.
CALL fresh('k int, v text, seen text, name text', $$journal => true, ignore => 'seen', overwrite => 'name'$$);
INSERT INTO t VALUES (1, 'a', 's1', 'n1', d(1));
INSERT INTO t VALUES (1, 'a', 's2', 'n2', d(2));
INSERT INTO t VALUES (1, 'b', 's3', 'n3', d(3));
INSERT INTO t VALUES (1, 'b', 's4', 'n4', d(4));
SELECT undo(2);
SELECT undo(4);
-- So do those of a late row, which the versions never showed.
INSERT INTO t VALUES (1, 'a', 's5', 'n5', d(2));
SELECT undo(3);

-- A load is not played again under other settings.
CALL journaled('full 1 1=a; full 2 1=b; full 3 1=c');
SELECT zipper_track('t', ignore => 'v');
SELECT undo(1);

-- A later load that took values from this one, and one that did not.
CALL fresh('k int, v text, w text', 'journal => true');
INSERT INTO t VALUES (1, 'a', 'p', d(1)), (2, 'a', 'p', d(1));
INSERT INTO t VALUES (1, 'b', 'p', d(2));
INSERT INTO t VALUES (2, 'b', 'p', d(2));
SELECT load($$SELECT 1 AS k, 'q' AS w$$, 3, 'partial => true');
SELECT undo(2);
SELECT undo(3);

-- A closed version that was stored as given stays, unless the undo would take its place.
CALL journaled('changes 1 1=a 2=x; changes 2 1; changes 2 2=y');
INSERT INTO t VALUES (1, 'given', d(3), d(4)), (2, 'given', d(-3), d(-2));
SELECT undo(2);
SELECT undo(3);
SELECT undo(4);

-- A load that listed all keys would have closed one that the undone load had closed before.
CALL journaled('changes 1 1=a 2=x; changes 2 2');
SELECT load($$SELECT 1 AS k, 'b' AS v, d(3) AS dt$$, NULL, $$date_column => 'dt', missing_at => d(5)$$);
SELECT undo(2);
SELECT undo(3);
SELECT play('insert 4 3=late');
SELECT story();

-- With a sequence, the ranks go back too.
CALL fresh('k int, v text, rank int', $$journal => true, sequence => 'rank'$$);
INSERT INTO t VALUES (1, 'a', 10, d(1));
INSERT INTO t VALUES (1, 'bad', 99, d(1));
SELECT undo(2);
SELECT undo(3);
INSERT INTO t VALUES (1, 'loses', 5, d(1));
SELECT undo(4);
INSERT INTO t VALUES (1, 'b', 20, d(1)), (1, 'loses', 15, d(1)), (1, 'b', 40, d(3));
SELECT play('rollback 2');
SELECT undo(8);
INSERT INTO t VALUES (1, 'loses', 30, d(3));
SELECT story();
SELECT zipper_track('t', sequence => 'v');
SELECT undo(10);

-- The latest load can be undone even where it is a repair.
CALL journaled('full 1 1=a');
SET session_replication_role = replica;
INSERT INTO t VALUES (1, 'stray', d(0), d(5));
RESET session_replication_role;
SELECT problem FROM zipper_repair('t');
SELECT undo(2);
-- A change behind the triggers' backs is noticed.
CALL journaled('full 1 1=a; full 2 1=b');
SET session_replication_role = replica;
DELETE FROM t WHERE v = 'b';
RESET session_replication_role;
SELECT undo(2);
SELECT refusal($$SELECT zipper_feed('t')$$);
SELECT zipper_trim_journal('t', now());
SELECT change, new ->> 'v' AS v FROM zipper_feed('t');

\i sql/include/loading_end.sql
