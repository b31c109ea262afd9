-- An undo gives what the other loads would have given, in all that the table keeps, and says why if that is no change.
\i sql/include/loading.sql
\i sql/include/journal.sql

-- Each start and end has the actor of the statement that would have made it.
CALL fresh(arguments => 'audit => true');
SET zipper.actor = ann;
INSERT INTO t VALUES (1, 'a', d(1)), (2, 'a', d(1));
SET zipper.actor = bad;
INSERT INTO t VALUES (1, 'b', d(2)), (2, 'x', d(3));
BEGIN;
SET LOCAL zipper.actor = cy;
INSERT INTO t VALUES (1, 'b', d(3));
SET LOCAL zipper.actor = di;
INSERT INTO t VALUES (2, 'c', d(4));
COMMIT;
SET zipper.actor = undoer;
SELECT undo(2);
SELECT undo(4);
RESET zipper.actor;

-- An extract's row signs the version that it starts, and not one that starts at its date.
CALL fresh(arguments => 'audit => true');
SELECT set_config('zipper.actor', actor, false),
       load(format('SELECT 1 k, %L v, d(1) dt', actor), NULL, format($$date_column => 'dt', extracted_at => d(%s)$$, day))
FROM (VALUES ('ann', 2), ('bob', 4), ('cy', 6)) loads (actor, day);
RESET zipper.actor;
SELECT undo(2);

-- A correction meets the triggers again where it finds other values.
CALL fresh('k int, amount int, price int, total int');
CREATE TABLE calls (k int);
CREATE FUNCTION add_up() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO calls VALUES (NEW.k);
  NEW.total := NEW.amount * NEW.price;
  RETURN NEW;
END $$;
CREATE TRIGGER add_up BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION add_up();
INSERT INTO t VALUES (1, 1, 10, NULL, d(1));
INSERT INTO t VALUES (1, 1, 999, NULL, d(3));
SELECT versions_changed FROM zipper_correct('t', '{"k": 1}', '{"amount": 2}', d(2), d(4));
TRUNCATE calls;
SELECT keys_changed FROM zipper_undo('t', id(2), dry_run => true);
SELECT count(*) FROM calls;
SELECT undo(2);

-- Undoing a rollback brings back the days, the rejects, the ranks and what an adopted history counts as.
DROP TABLE t;
CREATE TABLE t (k int, v int, n int, start_date date, end_date date);
INSERT INTO t VALUES (1, 1, 1, d(1), '9999-12-31'), (2, 2, 1, d(20), '9999-12-31');
SELECT zipper_track('t', 'k', sequence => 'n');
SELECT load($$SELECT * FROM (VALUES (3, '3', 5), (4, 'bad', 5)) r (k, v, n)$$, 25, 'max_rejected => 1');
SELECT play('rollback 10');
SELECT undo((SELECT n FROM journal WHERE action = 'rollback'));
SELECT undone, (SELECT count(*) FROM zipper_rejects('t')) FROM zipper_loads('t') WHERE action = 'merge';
SELECT zipper_track('t', complete_until => '-infinity');
INSERT INTO t VALUES (1, 9, 2, d(15)), (3, 9, 4, d(25));
SELECT story();

-- A load from before a partition was detached is undone for the keys that stayed, and for all once it is back.
DROP TABLE t;
CREATE TABLE t (k int, v text) PARTITION BY LIST (k);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
SELECT zipper_track('t', 'k');
SELECT play('full 1 1=a 2=a'), play('full 2 1=bad 2=a'), play('changes 3 1=c 2=bad');
ALTER TABLE t DETACH PARTITION t2;
SELECT undo(2);
ALTER TABLE t ATTACH PARTITION t2 FOR VALUES IN (2);
SELECT undo(3);

-- The later loads that said the same are named, and not one that said something else.
SELECT FROM setval('zipper_internal.loads_load_id_seq', 900000);
CALL journaled('full 1 1=a 2=a; full 2 1=x 2=x; full 2 1=x 2=x; full 3 1=y 2=y; insert 2 2=x; rollback 2; rollback 2');
SELECT n, id(n), action FROM journal;
\set VERBOSITY default
SET client_min_messages = notice;
SELECT keys_changed FROM zipper_undo('t', id(2), dry_run => true);
SELECT keys_changed FROM zipper_undo('t', id(6), dry_run => true);
SELECT keys_changed FROM zipper_undo('t', id(2));
SELECT keys_changed FROM zipper_undo('t', id(3), dry_run => true);
SET client_min_messages = warning;
SELECT FROM setval('zipper_internal.loads_load_id_seq', 910000);
CALL journaled('full 1 1=a; full 1 1=a; full 1 1=a; full 1 1=b');
SELECT n, id(n) FROM journal;
SET client_min_messages = notice;
SELECT keys_changed FROM zipper_undo('t', id(2), dry_run => true);
SELECT keys_changed FROM zipper_undo('t', id(3), dry_run => true);
SET client_min_messages = warning;
\i sql/include/loading_end.sql
