# Merge, rollback, retract, prune and erase against plain writes and each other: the second sees the first.

setup { DO 'BEGIN PERFORM create_table(); END';
        INSERT INTO t (k, v, start_date) VALUES (1, 'newer', '2020-06-03');
        CREATE TABLE extract AS SELECT 1 AS k, 'merged' AS v; }
teardown { DROP TABLE t, extract; }

session a
setup { BEGIN; }
step a_merge { DO $$BEGIN PERFORM zipper_merge('t', 'extract', '2020-06-05', 'snapshot'); END$$; }
step a_rollback { DO $$BEGIN PERFORM zipper_rollback('t', '2020-06-02'); END$$; }
step a_retract { DO $$BEGIN PERFORM zipper_retract('t', '2020-06-03'); END$$; }
step a_prune { DO $$BEGIN PERFORM zipper_prune('t', '2020-06-04'); END$$; }
step a_erase { DO $$BEGIN PERFORM zipper_erase('t', jsonb_build_object('k', 1)); END$$; }
step a_update { UPDATE t SET v = 'a' WHERE k = 1; }
step a_delete { DELETE FROM t WHERE k = 1; }
step a_insert { INSERT INTO t VALUES (1, 'a'); }
step a_insert_new { INSERT INTO t (k, v, start_date) VALUES (3, 'a', '2020-06-04'); }
step a_commit { COMMIT; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_insert { SELECT outcome($$INSERT INTO t VALUES (1, 'b')$$); }
step b_insert_newer { SELECT outcome($$INSERT INTO t VALUES (1, 'newer')$$); }
step b_update { SELECT outcome($$UPDATE t SET v = v || '+b' WHERE k = 1$$); }
step b_delete { SELECT outcome($$DELETE FROM t WHERE k = 1$$); }
step b_merge { SELECT outcome($$SELECT zipper_merge('t', 'extract', '2020-06-05', 'snapshot')$$); }
step b_rollback { SELECT outcome($$SELECT zipper_rollback('t', '2020-06-02')$$); }
step b_retract { SELECT outcome($$SELECT zipper_retract('t', '2020-06-03')$$); }
step b_erase { SELECT outcome($$SELECT zipper_erase('t', jsonb_build_object('k', 1))$$); }
step b_late { SELECT outcome($$INSERT INTO t (k, v, start_date) VALUES (1, 'late', '2020-06-02')$$); }
step b_commit { COMMIT; SELECT history(1), history(3); }

# Behind a merge. The same load twice at once gives one version.
permutation committed a_merge b_insert a_commit b_commit
permutation committed a_merge b_update a_commit b_commit
permutation committed a_merge b_delete a_commit b_commit
permutation committed a_merge b_merge a_commit b_commit
permutation committed a_merge b_rollback a_commit b_commit
permutation repeatable a_merge b_insert a_commit b_commit
permutation repeatable a_merge b_update a_commit b_commit
permutation repeatable a_merge b_delete a_commit b_commit
permutation repeatable a_merge b_merge a_commit b_commit
permutation repeatable a_merge b_rollback a_commit b_commit
permutation serializable a_merge b_insert a_commit b_commit
permutation serializable a_merge b_update a_commit b_commit
permutation serializable a_merge b_delete a_commit b_commit
permutation serializable a_merge b_merge a_commit b_commit
permutation serializable a_merge b_rollback a_commit b_commit

# Behind a rollback. b_insert_newer looks unchanged until a commits.
permutation committed a_rollback b_insert_newer a_commit b_commit
permutation committed a_rollback b_update a_commit b_commit
permutation committed a_rollback b_delete a_commit b_commit
permutation committed a_rollback b_merge a_commit b_commit
permutation repeatable a_rollback b_insert_newer a_commit b_commit
permutation repeatable a_rollback b_update a_commit b_commit
permutation repeatable a_rollback b_delete a_commit b_commit
permutation repeatable a_rollback b_merge a_commit b_commit
permutation serializable a_rollback b_insert_newer a_commit b_commit
permutation serializable a_rollback b_update a_commit b_commit
permutation serializable a_rollback b_delete a_commit b_commit
permutation serializable a_rollback b_merge a_commit b_commit

# Behind a retract.
permutation committed a_retract b_insert_newer a_commit b_commit
permutation committed a_retract b_update a_commit b_commit
permutation committed a_retract b_delete a_commit b_commit
permutation repeatable a_retract b_insert_newer a_commit b_commit
permutation repeatable a_retract b_update a_commit b_commit
permutation repeatable a_retract b_delete a_commit b_commit
permutation serializable a_retract b_insert_newer a_commit b_commit
permutation serializable a_retract b_update a_commit b_commit
permutation serializable a_retract b_delete a_commit b_commit

# Behind an INSERT.
permutation committed a_insert b_merge a_commit b_commit
permutation committed a_insert b_rollback a_commit b_commit
permutation committed a_insert b_retract a_commit b_commit
permutation repeatable a_insert b_merge a_commit b_commit
permutation repeatable a_insert b_rollback a_commit b_commit
permutation repeatable a_insert b_retract a_commit b_commit
permutation serializable a_insert b_merge a_commit b_commit
permutation serializable a_insert b_rollback a_commit b_commit
permutation serializable a_insert b_retract a_commit b_commit

# Behind a new key, which the snapshot must close and the rollback remove.
permutation committed a_insert_new b_merge a_commit b_commit
permutation committed a_insert_new b_rollback a_commit b_commit
permutation repeatable a_insert_new b_merge a_commit b_commit
permutation repeatable a_insert_new b_rollback a_commit b_commit
permutation serializable a_insert_new b_merge a_commit b_commit
permutation serializable a_insert_new b_rollback a_commit b_commit

# Behind an UPDATE or a DELETE.
permutation committed a_update b_merge a_commit b_commit
permutation committed a_update b_rollback a_commit b_commit
permutation committed a_update b_retract a_commit b_commit
permutation committed a_delete b_merge a_commit b_commit
permutation committed a_delete b_rollback a_commit b_commit
permutation committed a_delete b_retract a_commit b_commit
permutation repeatable a_update b_merge a_commit b_commit
permutation repeatable a_update b_rollback a_commit b_commit
permutation repeatable a_update b_retract a_commit b_commit
permutation repeatable a_delete b_merge a_commit b_commit
permutation repeatable a_delete b_rollback a_commit b_commit
permutation repeatable a_delete b_retract a_commit b_commit
permutation serializable a_update b_merge a_commit b_commit
permutation serializable a_update b_rollback a_commit b_commit
permutation serializable a_update b_retract a_commit b_commit
permutation serializable a_delete b_merge a_commit b_commit
permutation serializable a_delete b_rollback a_commit b_commit
permutation serializable a_delete b_retract a_commit b_commit

# Going back twice.
permutation committed a_merge b_retract a_commit b_commit
permutation committed a_rollback b_retract a_commit b_commit
permutation committed a_retract b_rollback a_commit b_commit
permutation committed a_retract b_merge a_commit b_commit
permutation repeatable a_merge b_retract a_commit b_commit
permutation repeatable a_rollback b_retract a_commit b_commit
permutation repeatable a_retract b_rollback a_commit b_commit
permutation repeatable a_retract b_merge a_commit b_commit
permutation serializable a_merge b_retract a_commit b_commit
permutation serializable a_rollback b_retract a_commit b_commit
permutation serializable a_retract b_rollback a_commit b_commit
permutation serializable a_retract b_merge a_commit b_commit

# What was pruned or erased does not come back.
permutation committed a_prune b_late a_commit b_commit
permutation committed a_erase b_insert a_commit b_commit
permutation committed a_erase b_update a_commit b_commit
permutation committed a_erase b_merge a_commit b_commit
permutation committed a_insert b_erase a_commit b_commit
permutation repeatable a_prune b_late a_commit b_commit
permutation repeatable a_erase b_insert a_commit b_commit
permutation repeatable a_erase b_update a_commit b_commit
permutation repeatable a_erase b_merge a_commit b_commit
permutation repeatable a_insert b_erase a_commit b_commit
permutation serializable a_prune b_late a_commit b_commit
permutation serializable a_erase b_insert a_commit b_commit
permutation serializable a_erase b_update a_commit b_commit
permutation serializable a_erase b_merge a_commit b_commit
permutation serializable a_insert b_erase a_commit b_commit
