# Rows that wait to be written together hold no lock, so another writer of their keys simply comes first.

setup
{
  CREATE TABLE t (k int, v text);
  DO $$BEGIN PERFORM zipper_track('t', 'k', grain => 'timestamptz'); END$$;
}
teardown { DROP TABLE t; }

session gate
step close { DO $$BEGIN PERFORM pg_advisory_lock(26); END$$; }
step open { DO $$BEGIN PERFORM pg_advisory_unlock(26); END$$; }

# It stops at key 200, while keys 65 to 199 wait.
session a
setup { BEGIN; }
step a_fill
{
  INSERT INTO t SELECT k, 'a', '2020-06-05' FROM generate_series(1, 300) k
  WHERE k <> 200 OR pg_advisory_xact_lock_shared(26) IS NOT NULL;
}
step a_fill_backwards
{
  INSERT INTO t SELECT k, 'a', '2020-06-05' FROM generate_series(300, 1, -1) k
  WHERE k <> 100 OR pg_advisory_xact_lock_shared(26) IS NOT NULL;
}
step a_fill_twice
{
  INSERT INTO t SELECT CASE WHEN n > 1100 THEN n - 100 ELSE n END, CASE WHEN n > 1100 THEN 'last' ELSE 'a' END, '2020-06-05'
  FROM generate_series(1, 1200) n WHERE n <> 200 OR pg_advisory_xact_lock_shared(26) IS NOT NULL;
}
step a_count_last { SELECT count(*) FROM t WHERE v = 'last'; }
step a_commit { COMMIT; SELECT count(*), history(10), history(150), history(250) FROM t; }

session b
setup { BEGIN; }
step b_written { INSERT INTO t VALUES (10, 'b', '2020-06-07'); }
step b_waiting { INSERT INTO t VALUES (150, 'b', '2020-06-01'); }
step b_closed { INSERT INTO t VALUES (150, 'b', '2020-06-03', '2020-06-08'); }
step b_coming { INSERT INTO t VALUES (250, 'b', '2020-06-07'); }
step b_other { INSERT INTO t VALUES (0, 'b', '2020-06-01'); }
step b_commit { COMMIT; }

permutation close a_fill b_waiting b_commit open a_commit
permutation close a_fill b_closed b_commit open a_commit
permutation close a_fill b_coming b_commit open a_commit
permutation close a_fill b_waiting open b_commit a_commit
permutation close a_fill b_other open a_commit b_commit
permutation close a_fill b_written open a_commit b_commit

# These rows have each been looked up, before the other writer came.
permutation close a_fill_backwards b_waiting b_commit open a_commit
permutation close a_fill_backwards b_closed b_commit open a_commit
permutation close a_fill_backwards b_waiting open b_commit a_commit
permutation close a_fill_backwards b_other b_commit open a_commit

# After a batch that had to go row by row, the later row of a key still wins.
permutation close a_fill_twice b_waiting b_commit open a_count_last a_commit
