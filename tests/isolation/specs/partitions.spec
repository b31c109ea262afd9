# Partitioned by its end, a table keeps a key's versions in several heaps, and closing one moves it.

setup
{
  CREATE TABLE t (k int, v text, start_date timestamptz, end_date timestamptz) PARTITION BY RANGE (end_date);
  CREATE TABLE t_closed PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('9000-01-01');
  CREATE TABLE t_current PARTITION OF t DEFAULT;
  DO $$BEGIN PERFORM zipper_track('t', 'k'); END$$;
  INSERT INTO t VALUES (1, 'old', '2020-06-01', NULL), (2, 'old', '2020-06-01', '2020-06-02');
  CREATE TABLE extract AS SELECT 1 AS k, 'merged' AS v;
}
teardown { DROP TABLE t, extract; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO t VALUES (1, 'a'); }
step a_update { UPDATE t SET v = 'a' WHERE k = 1; }
step a_delete { DELETE FROM t WHERE k = 1; }
step a_revive { INSERT INTO t VALUES (2, 'a'); }
step a_import { INSERT INTO t VALUES (3, 'a', '2020-06-01', '2020-06-05'); }
step a_merge { DO $$BEGIN PERFORM zipper_merge('t', 'extract', '2020-06-05'); END$$; }
step a_commit { COMMIT; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_insert { SELECT outcome($$INSERT INTO t VALUES (1, 'b')$$); }
step b_update { SELECT outcome($$UPDATE t SET v = v || '+b' WHERE k = 1$$); }
step b_update_partition { SELECT outcome($$UPDATE t_current SET v = v || '+b' WHERE k = 1$$); }
step b_revive { SELECT outcome($$INSERT INTO t VALUES (2, 'b')$$); }
step b_import { SELECT outcome($$INSERT INTO t VALUES (3, 'b', '2020-06-03', '2020-06-07')$$); }
step b_late { SELECT outcome($$INSERT INTO t VALUES (3, 'b', '2020-06-03')$$); }
step b_commit { COMMIT; SELECT history(1), history(2), history(3); }

# A key with a current version.
permutation committed a_insert b_insert a_commit b_commit
permutation committed a_insert b_update a_commit b_commit
permutation committed a_update b_insert a_commit b_commit
permutation committed a_update b_update a_commit b_commit
permutation committed a_delete b_insert a_commit b_commit
permutation committed a_delete a_insert b_update a_commit b_commit
permutation repeatable a_insert b_insert a_commit b_commit
permutation repeatable a_insert b_update a_commit b_commit
permutation repeatable a_update b_insert a_commit b_commit
permutation repeatable a_update b_update a_commit b_commit
permutation repeatable a_delete b_insert a_commit b_commit
permutation repeatable a_delete a_insert b_update a_commit b_commit
permutation serializable a_insert b_insert a_commit b_commit
permutation serializable a_insert b_update a_commit b_commit
permutation serializable a_update b_insert a_commit b_commit
permutation serializable a_update b_update a_commit b_commit
permutation serializable a_delete b_insert a_commit b_commit
permutation serializable a_delete a_insert b_update a_commit b_commit

# A key that has only closed versions, which no unique index keeps from overlapping.
permutation committed a_revive b_revive a_commit b_commit
permutation committed a_import b_import a_commit b_commit
permutation committed a_import b_late a_commit b_commit
permutation repeatable a_revive b_revive a_commit b_commit
permutation repeatable a_import b_import a_commit b_commit
permutation repeatable a_import b_late a_commit b_commit
permutation serializable a_revive b_revive a_commit b_commit
permutation serializable a_import b_import a_commit b_commit
permutation serializable a_import b_late a_commit b_commit

# A write that names a partition waits for a merge too.
permutation committed a_merge b_update_partition a_commit b_commit
permutation repeatable a_merge b_update_partition a_commit b_commit
permutation serializable a_merge b_update_partition a_commit b_commit
