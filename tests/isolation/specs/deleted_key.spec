# Writers of a key that is being deleted, or brought back.

setup { DO 'BEGIN PERFORM create_table(); END'; }
teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_delete { DELETE FROM t WHERE k = 1; }
step a_update { UPDATE t SET v = 'changed' WHERE k = 1; }
step a_replace { WITH gone AS (DELETE FROM t WHERE k = 1 RETURNING k) INSERT INTO t SELECT k, 'a' FROM gone; }
step a_insert { INSERT INTO t VALUES (1, 'a'); }
step a_revive { INSERT INTO t VALUES (2, 'a'); }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_insert { SELECT outcome($$INSERT INTO t VALUES (1, 'b')$$); }
step b_insert_old { SELECT outcome($$INSERT INTO t VALUES (1, 'old')$$); }
step b_update { SELECT outcome($$UPDATE t SET v = 'b' WHERE k = 1$$); }
step b_delete { SELECT outcome($$DELETE FROM t WHERE k = 1$$); }
step b_revive { SELECT outcome($$INSERT INTO t VALUES (2, 'b')$$); }
step b_commit { COMMIT; SELECT history(1), history(2); }

# Waiting for a DELETE: an INSERT brings the key back, and the others find it gone.
permutation committed a_delete b_insert a_commit b_commit
permutation committed a_delete b_insert_old a_commit b_commit
permutation committed a_delete b_update a_commit b_commit
permutation committed a_delete b_delete a_commit b_commit
permutation repeatable a_delete b_insert a_commit b_commit
permutation repeatable a_delete b_insert_old a_commit b_commit
permutation repeatable a_delete b_update a_commit b_commit
permutation repeatable a_delete b_delete a_commit b_commit
permutation serializable a_delete b_insert a_commit b_commit
permutation serializable a_delete b_insert_old a_commit b_commit
permutation serializable a_delete b_update a_commit b_commit
permutation serializable a_delete b_delete a_commit b_commit

# The DELETE has committed, but the snapshot is older.
permutation repeatable a_delete a_commit b_insert b_commit
permutation repeatable a_delete a_commit b_insert_old b_commit
permutation repeatable a_delete a_commit b_update b_commit
permutation serializable a_delete a_commit b_insert b_commit
permutation serializable a_delete a_commit b_insert_old b_commit
permutation serializable a_delete a_commit b_update b_commit

# Deleted and inserted by one transaction, the key was there all along.
permutation committed a_delete a_insert b_insert a_commit b_commit
permutation committed a_delete a_insert b_update a_commit b_commit
permutation committed a_delete a_insert b_delete a_commit b_commit
permutation committed a_delete b_update a_insert a_commit b_commit
permutation committed a_update a_delete a_insert b_update a_commit b_commit
permutation committed a_replace b_update a_commit b_commit
permutation repeatable a_delete a_insert b_insert a_commit b_commit
permutation repeatable a_delete a_insert b_update a_commit b_commit
permutation repeatable a_delete a_insert b_delete a_commit b_commit
permutation serializable a_delete a_insert b_insert a_commit b_commit
permutation serializable a_delete a_insert b_update a_commit b_commit
permutation serializable a_delete a_insert b_delete a_commit b_commit

# Both bring a key back.
permutation committed a_revive b_revive a_commit b_commit
permutation repeatable a_revive b_revive a_commit b_commit
permutation serializable a_revive b_revive a_commit b_commit

# A DELETE that is undone fails nobody.
permutation committed a_delete b_insert_old a_abort b_commit
permutation committed a_delete b_update a_abort b_commit
permutation repeatable a_delete b_insert_old a_abort b_commit
permutation repeatable a_delete b_update a_abort b_commit
permutation serializable a_delete b_insert_old a_abort b_commit
permutation serializable a_delete b_update a_abort b_commit
