# An observation that changes no row must still bound a late one that races it: both orders give old, late, old.

setup { DO 'BEGIN PERFORM create_table(); END'; CREATE TABLE extract AS SELECT 1 AS k, 'old' AS v; }
teardown { DROP TABLE t, extract; }

session a
setup { BEGIN; }
step a_unchanged { INSERT INTO t (k, v, start_date) VALUES (1, 'old', '2020-06-05'); }
step a_late { INSERT INTO t (k, v, start_date) VALUES (1, 'late', '2020-06-03'); }
step a_increment { DO $$BEGIN PERFORM zipper_merge('t', 'extract', '2020-06-05'); END$$; }
step a_snapshot { DO $$BEGIN PERFORM zipper_merge('t', 'extract', '2020-06-05', 'snapshot'); END$$; }
step a_commit { COMMIT; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_unchanged { SELECT outcome($$INSERT INTO t (k, v, start_date) VALUES (1, 'old', '2020-06-05')$$); }
step b_late { SELECT outcome($$INSERT INTO t (k, v, start_date) VALUES (1, 'late', '2020-06-03')$$); }
step b_late_new { SELECT outcome($$INSERT INTO t (k, v, start_date) VALUES (3, 'late', '2020-06-03')$$); }
step b_commit { COMMIT; SELECT history(1), history(3); }

# The late row waits for the unchanged one.
permutation committed a_unchanged b_late a_commit b_commit
permutation repeatable a_unchanged b_late a_commit b_commit
permutation serializable a_unchanged b_late a_commit b_commit

# The unchanged row waits for the late one.
permutation committed a_late b_unchanged a_commit b_commit
permutation repeatable a_late b_unchanged a_commit b_commit
permutation serializable a_late b_unchanged a_commit b_commit

# The unchanged row has committed, but the snapshot is older.
permutation repeatable a_unchanged a_commit b_late b_commit
permutation serializable a_unchanged a_commit b_late b_commit

# Behind an increment that changes nothing.
permutation committed a_increment b_late a_commit b_commit
permutation repeatable a_increment b_late a_commit b_commit
permutation serializable a_increment b_late a_commit b_commit

# Behind a snapshot that changes nothing, and that lacks key 3.
permutation committed a_snapshot b_late a_commit b_commit
permutation committed a_snapshot b_late_new a_commit b_commit
permutation repeatable a_snapshot b_late a_commit b_commit
permutation repeatable a_snapshot b_late_new a_commit b_commit
permutation serializable a_snapshot b_late a_commit b_commit
permutation serializable a_snapshot b_late_new a_commit b_commit
