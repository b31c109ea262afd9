# Writers of a followed table race as on any table, and its history ends up with what they left.

setup
{
  CREATE TABLE s (k int PRIMARY KEY, v text);
  INSERT INTO s VALUES (1, 'old');
  DO $$BEGIN PERFORM zipper_follow('s', 't'); END$$;
}
teardown { DROP TABLE s, t; }

session a
setup { BEGIN; }
step a_update { UPDATE s SET v = 'a' WHERE k = 1; }
step a_delete { DELETE FROM s WHERE k = 1; }
step a_insert { INSERT INTO s VALUES (3, 'a'); }
step a_rekey { UPDATE s SET k = 3 WHERE k = 1; }
step a_truncate { TRUNCATE s; }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_update { SELECT outcome($$UPDATE s SET v = v || '+b' WHERE k = 1$$); }
step b_delete { SELECT outcome($$DELETE FROM s WHERE k = 1$$); }
step b_insert { SELECT outcome($$INSERT INTO s VALUES (1, 'b')$$); }
step b_insert_other { SELECT outcome($$INSERT INTO s VALUES (4, 'b')$$); }
step b_upsert { SELECT outcome($$INSERT INTO s VALUES (3, 'b') ON CONFLICT (k) DO UPDATE SET v = 'b'$$); }
step b_truncate { SELECT outcome('TRUNCATE s'); }
step b_read { SELECT v FROM t WHERE zipper_asof(t, 'tomorrow'::timestamptz); }
step b_commit { COMMIT; SELECT array_agg(s ORDER BY k) AS source, history(1), history(3) FROM s; }

# One key.
permutation committed a_update b_update a_commit b_commit
permutation committed a_update b_delete a_commit b_commit
permutation committed a_delete b_insert a_commit b_commit
permutation committed a_insert b_upsert a_commit b_commit
permutation committed a_rekey b_insert a_commit b_commit
permutation committed a_rekey b_upsert a_commit b_commit
permutation repeatable a_update b_update a_commit b_commit
permutation repeatable a_update b_delete a_commit b_commit
permutation repeatable a_delete b_insert a_commit b_commit
permutation repeatable a_insert b_upsert a_commit b_commit
permutation repeatable a_rekey b_insert a_commit b_commit
permutation repeatable a_rekey b_upsert a_commit b_commit
permutation serializable a_update b_update a_commit b_commit
permutation serializable a_update b_delete a_commit b_commit
permutation serializable a_delete b_insert a_commit b_commit
permutation serializable a_insert b_upsert a_commit b_commit
permutation serializable a_rekey b_insert a_commit b_commit
permutation serializable a_rekey b_upsert a_commit b_commit

# TRUNCATE closes every key, also one that its snapshot does not show.
permutation committed a_truncate b_insert a_commit b_commit
permutation committed a_insert b_truncate a_commit b_commit
permutation committed a_delete b_truncate a_commit b_commit
permutation repeatable a_truncate b_insert a_commit b_commit
permutation repeatable a_insert b_truncate a_commit b_commit
permutation repeatable a_delete b_truncate a_commit b_commit
permutation serializable a_truncate b_insert a_commit b_commit
permutation serializable a_insert b_truncate a_commit b_commit
permutation serializable a_delete b_truncate a_commit b_commit

# Nobody waits for another key, and no reader waits.
permutation committed a_update b_insert_other a_commit b_commit
permutation committed a_update b_read a_commit b_commit
permutation repeatable a_update b_insert_other a_commit b_commit
permutation repeatable a_update b_read a_commit b_commit
permutation serializable a_update b_insert_other a_commit b_commit
permutation serializable a_update b_read a_commit b_commit

# A write that is undone leaves no version.
permutation committed a_update b_update a_abort b_commit
permutation repeatable a_update b_update a_abort b_commit
permutation serializable a_update b_update a_abort b_commit
