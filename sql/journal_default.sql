-- A tracked table has a journal unless it cannot, or its owner says no.
\i sql/include/loading.sql
\i sql/include/journal.sql
CREATE FUNCTION has_journal(name text DEFAULT 't') RETURNS boolean LANGUAGE sql STABLE
  RETURN (SELECT journal FROM zipper_tables WHERE relation = name::regclass);

-- An UPDATE and a DELETE on the day of tracking leave no closed version, and can still be undone.
CREATE TABLE t (k int PRIMARY KEY, v text);
INSERT INTO t VALUES (1, 'Oslo'), (2, 'Rome');
SELECT zipper_track('t');
UPDATE t SET v = 'oops' WHERE k = 1;
DELETE FROM t WHERE k = 2;
SELECT story();
SELECT undo(1);
SELECT undo(2);

-- A choice stays until it is changed.
CALL fresh(arguments => 'journal => false');
SELECT zipper_track('t', max_deleted => 0.5);
ALTER TABLE t SET UNLOGGED;
ALTER TABLE t SET LOGGED;
SELECT has_journal();
SELECT zipper_track('t', journal => true);
SELECT refusal('ALTER TABLE t SET UNLOGGED');

-- Without a choice, the journal comes and goes with the table's logging.
\set VERBOSITY default
CALL fresh();
SELECT play('full 1 1=a');
ALTER TABLE t SET UNLOGGED;
SELECT has_journal(), count(*) FROM zipper_internal.record_store WHERE relation = 't'::regclass AND kind IN ('s', 'c', 'C');
ALTER TABLE t SET LOGGED;
SELECT play('full 1 1=b');
SELECT undo(1);
CREATE TEMP TABLE temporary (k int PRIMARY KEY);
CREATE TABLE parted (k int PRIMARY KEY) PARTITION BY LIST (k);
CREATE TABLE followed (k int PRIMARY KEY);
SELECT zipper_track('temporary'), zipper_track('parted'), zipper_follow('followed');
SELECT has_journal('temporary'), has_journal('parted'), has_journal('followed_history');
CREATE UNLOGGED TABLE part PARTITION OF parted DEFAULT;
SELECT has_journal('parted');
DROP TABLE temporary;
SELECT zipper_journal('parted');

-- A merge tells of the stored values that it replaces, and of no others.
CALL fresh('k int, v text, label text, seen int', $$overwrite => 'label', ignore => 'seen'$$);
CREATE TABLE given (k, v, label, seen) AS SELECT k, 'a', 'x', 1 FROM generate_series(1, 3) k;
CREATE FUNCTION merge_given(day int, mode text = 'changes') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT counts(m) FROM zipper_merge('t', 'given', d(day), mode) m);
END $$;
SET client_min_messages = notice;
SELECT merge_given(1);
UPDATE given SET v = 'b';
SELECT merge_given(3);
UPDATE given SET seen = 2;
SELECT merge_given(3);
UPDATE given SET v = 'c' WHERE k < 3;
SELECT merge_given(3);
SELECT merge_given(2);
UPDATE given SET label = NULL WHERE k = 1;
SELECT merge_given(4);
DELETE FROM given WHERE k = 3;
SELECT zipper_track('t', journal => false);
SELECT merge_given(2, 'snapshot');
SET client_min_messages = warning;
\i sql/include/loading_end.sql
