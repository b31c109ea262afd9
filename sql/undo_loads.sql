\i sql/include/loading.sql
-- Rollback keeps its date, and forgets all that came later.
CALL fresh('k int, v text, is_current boolean');
SELECT play('fulls 1=a@1 2=x@1 3=p@1 1=b@2 2=x@2 1=c@3 4=m@3'), story();
SELECT action, data FROM zipper_rollback_preview('t', d(2)) ORDER BY 1, data->>'k';
SELECT * FROM zipper_rollback('t', d(2), dry_run => true);
SELECT play('rollback 3; rollback 9'), story();
SELECT * FROM zipper_rollback('t', '2020-01-02 23:59');
SELECT story();
SELECT play('rollback 2; full 3 1=c 4=m'), story();
-- Observations up to the date are still remembered.
SELECT play('rollback 2; changes 1 5=late'), story();

-- Emptying the table needs force.
SELECT refusal($$SELECT zipper_rollback('t', d(0))$$);
SELECT zipper_rollback('t', d(0), dry_run => true);
SELECT zipper_rollback('t', '-infinity');
SELECT * FROM zipper_rollback('t', 'infinity');
SELECT * FROM zipper_rollback('t', d(0), force => true);
SELECT play('rollback 0; changes 0 1=a'), story();

-- Plain SQL is rolled back and retracted as well.
CALL fresh();
SELECT play('changes 1 1=a 2=x');
UPDATE t SET v = 'b' WHERE k = 1;
DELETE FROM t WHERE k = 2;
INSERT INTO t VALUES (3, 'p');
BEGIN;
SELECT * FROM zipper_rollback('t', current_date - 1);
SELECT story();
ROLLBACK;
SELECT * FROM zipper_retract('t', current_date);
SELECT story();

-- Retract counts the keys whose versions change.
CALL fresh();
SELECT play('fulls 1=a@1 2=x@1 3=p@1 1=b@2 2=x@2 4=m@2 1=b@3 2=y@3 3=p@3'), story();
SELECT * FROM zipper_retract('t', d(2), dry_run => true);
SELECT play('retract 9'), story();
SELECT play('retract 2; retract 2'), story();
SELECT play('retract 1'), story();
SELECT play('retract 3'), story();

-- With timestamps, both go by the instant.
CALL fresh(arguments => $$grain => 'timestamp'$$);
INSERT INTO t VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-01 10:00'), (1, 'c', '2020-01-01 10:00:00.000001'),
  (1, 'd', '2020-01-01 11:00'), (1, 'e', '2020-01-01 11:00:00.000001');
SELECT * FROM zipper_rollback('t', '2020-01-01 11:00');
SELECT * FROM zipper_retract('t', '2020-01-01 10:00');
SELECT * FROM t ORDER BY start_date;

-- An adopted history goes back too, and its equal neighbours stay apart.
DROP TABLE t;
CREATE TABLE t (k int, v text, start_date date, end_date date);
INSERT INTO t VALUES (1, 'a', d(1), d(1)), (1, 'a', d(2), d(2)), (1, 'b', d(3), d(3)), (1, 'c', d(4), '9999-12-31');
SELECT zipper_track('t', 'k');
SELECT play('retract 3'), story();
SELECT play('rollback 2; changes 3 1=z'), story();

-- Refusals.
SELECT zipper_rollback('t', NULL);
SELECT zipper_rollback(NULL, d(1));
SELECT zipper_retract('t', NULL);
SELECT zipper_retract('t', 'infinity');
SELECT zipper_rollback('step_rows', d(1));
SELECT zipper_retract('step_rows', d(1));
CREATE ROLE regress_writer;
GRANT USAGE ON SCHEMA loading TO regress_writer;
GRANT ALL ON t TO regress_writer;
SET ROLE regress_writer;
SELECT zipper_rollback('t', d(1));
SELECT zipper_retract('t', d(3));
RESET ROLE;
DROP OWNED BY regress_writer;
DROP ROLE regress_writer;

-- Nothing reaches back past a prune.
CALL fresh();
SELECT play('log 1=a@1 1=b@3 1=c@5 1=d@7');
SELECT * FROM zipper_prune('t', d(4));
SELECT play('rollback 3');
SELECT play('retract 3');
SELECT play('changes 3 1=z');
SELECT play('insert 3 1=z');
SELECT play('retract 5'), story();
SELECT play('rollback 4'), story();

-- A version that starts later or grows keeps its id.
CALL fresh('id serial, k int, v text');
SELECT play('changes 1 1=a; changes 2 1=b; changes 3 1=b; changes 4 1=c'), story();
SELECT play('retract 2'), story();
SELECT play('rollback 3'), story();

\i sql/include/loading_end.sql
