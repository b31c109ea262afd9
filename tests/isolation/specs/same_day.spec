# With dates, the second writer of a day replaces the first one's version, or removes it.
# That day is tomorrow, which undated writes cannot precede, so that midnight changes nothing here.

setup
{
  CREATE TABLE t (k int, v text);
  DO $$BEGIN PERFORM zipper_track('t', 'k'); END$$;
  INSERT INTO t VALUES (1, 'old', '2020-06-01'), (1, 'new', current_date + 1), (3, 'new', current_date + 1);
}
teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO t VALUES (1, 'a'); }
step a_insert_back { INSERT INTO t VALUES (1, 'old'); }
step a_update { UPDATE t SET v = 'a' WHERE k = 1; }
step a_update_back { UPDATE t SET v = 'old' WHERE k = 1; }
step a_delete { DELETE FROM t WHERE k = 1; }
step a_delete_only { DELETE FROM t WHERE k = 3; }
step a_insert_only { INSERT INTO t VALUES (3, 'a'); }
step a_commit { COMMIT; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_insert { SELECT outcome($$INSERT INTO t VALUES (1, 'b')$$); }
step b_update { SELECT outcome($$UPDATE t SET v = v || '+b' WHERE k = 1$$); }
step b_insert_only { SELECT outcome($$INSERT INTO t VALUES (3, 'b')$$); }
step b_update_only { SELECT outcome($$UPDATE t SET v = v || '+b' WHERE k = 3$$); }
step b_commit { COMMIT; SELECT k, v, end_date = '9999-12-31' AS current FROM t ORDER BY k, start_date; }

# The day's version is replaced.
permutation committed a_insert b_insert a_commit b_commit
permutation committed a_insert b_update a_commit b_commit
permutation committed a_update b_insert a_commit b_commit
permutation committed a_update b_update a_commit b_commit
permutation repeatable a_insert b_insert a_commit b_commit
permutation repeatable a_insert b_update a_commit b_commit
permutation repeatable a_update b_insert a_commit b_commit
permutation repeatable a_update b_update a_commit b_commit
permutation serializable a_insert b_insert a_commit b_commit
permutation serializable a_insert b_update a_commit b_commit
permutation serializable a_update b_insert a_commit b_commit
permutation serializable a_update b_update a_commit b_commit

# The day's version goes, and the one before it reopens or stays closed.
permutation committed a_insert_back b_insert a_commit b_commit
permutation committed a_insert_back b_update a_commit b_commit
permutation committed a_update_back b_insert a_commit b_commit
permutation committed a_update_back b_update a_commit b_commit
permutation committed a_delete b_insert a_commit b_commit
permutation repeatable a_insert_back b_insert a_commit b_commit
permutation repeatable a_insert_back b_update a_commit b_commit
permutation repeatable a_update_back b_insert a_commit b_commit
permutation repeatable a_update_back b_update a_commit b_commit
permutation repeatable a_delete b_insert a_commit b_commit
permutation serializable a_insert_back b_insert a_commit b_commit
permutation serializable a_insert_back b_update a_commit b_commit
permutation serializable a_update_back b_insert a_commit b_commit
permutation serializable a_update_back b_update a_commit b_commit
permutation serializable a_delete b_insert a_commit b_commit

# A key's only version goes, which leaves no row to lock.
permutation committed a_delete_only b_insert_only a_commit b_commit
permutation committed a_delete_only a_insert_only b_update_only a_commit b_commit
permutation repeatable a_delete_only b_insert_only a_commit b_commit
permutation repeatable a_delete_only a_insert_only b_update_only a_commit b_commit
permutation serializable a_delete_only b_insert_only a_commit b_commit
permutation serializable a_delete_only a_insert_only b_update_only a_commit b_commit
