# Two writers of a key that has no row yet, and so no row to lock.

setup { DO 'BEGIN PERFORM create_table(); END'; }
teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO t VALUES (3, 'a'); }
step a_delete { DELETE FROM t WHERE k = 3; }
step a_next { COMMIT; BEGIN; }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_insert { SELECT outcome($$INSERT INTO t VALUES (3, 'b')$$); }
step b_insert_same { SELECT outcome($$INSERT INTO t VALUES (3, 'a')$$); }
step b_update { SELECT outcome($$UPDATE t SET v = 'b' WHERE k = 3$$); }
step b_delete { SELECT outcome($$DELETE FROM t WHERE k = 3$$); }
step b_commit { COMMIT; SELECT history(3); }

# An INSERT waits; an UPDATE or DELETE does not see the key, as on any table.
permutation committed a_insert b_insert a_commit b_commit
permutation committed a_insert b_insert_same a_commit b_commit
permutation committed a_insert b_update a_commit b_commit
permutation committed a_insert b_delete a_commit b_commit
permutation repeatable a_insert b_insert a_commit b_commit
permutation repeatable a_insert b_insert_same a_commit b_commit
permutation repeatable a_insert b_update a_commit b_commit
permutation repeatable a_insert b_delete a_commit b_commit
permutation serializable a_insert b_insert a_commit b_commit
permutation serializable a_insert b_insert_same a_commit b_commit
permutation serializable a_insert b_update a_commit b_commit
permutation serializable a_insert b_delete a_commit b_commit

# The key was made after the snapshot.
permutation repeatable a_insert a_commit b_insert b_commit
permutation repeatable a_insert a_commit b_insert_same b_commit
permutation serializable a_insert a_commit b_insert b_commit
permutation serializable a_insert a_commit b_insert_same b_commit

# The key was made and deleted after the snapshot, so no current version stands in the way.
permutation committed a_insert a_next a_delete a_commit b_insert b_commit
permutation repeatable a_insert a_next a_delete a_commit b_insert b_commit
permutation serializable a_insert a_next a_delete a_commit b_insert b_commit

# A write that is undone fails nobody.
permutation committed a_insert b_insert_same a_abort b_commit
permutation repeatable a_insert b_insert_same a_abort b_commit
permutation serializable a_insert b_insert_same a_abort b_commit
