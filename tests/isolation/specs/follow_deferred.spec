# A deferred key lets two transactions hold a row of one key at once. Its history takes them in turn.

setup
{
  CREATE TABLE s (k int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text);
  INSERT INTO s VALUES (1, 'old');
  DO $$BEGIN PERFORM zipper_follow('s', 't'); END$$;
}
teardown { DROP TABLE s, t; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO s VALUES (3, 'a'); }
step a_delete { DELETE FROM s WHERE k = 1; }
step a_read { SELECT count(*) FROM t; }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_insert { SELECT outcome($$INSERT INTO s VALUES (1, 'b')$$); }
step b_insert_new { SELECT outcome($$INSERT INTO s VALUES (3, 'b')$$); }
step b_remove_own { SELECT outcome($$DELETE FROM s WHERE v = 'b'$$); }
step b_read { SELECT count(*) FROM t; }
step b_commit { COMMIT; SELECT array_agg(s ORDER BY k) AS source, history(1), history(3) FROM s; }

# The key is handed over.
permutation committed a_delete b_insert a_commit b_commit
permutation repeatable a_delete b_insert a_commit b_commit
permutation serializable a_delete b_insert a_commit b_commit

# The first writer gives up.
permutation committed a_insert b_insert_new a_abort b_commit
permutation repeatable a_insert b_insert_new a_abort b_commit
permutation serializable a_insert b_insert_new a_abort b_commit

# The second writer gives up, and the first one's row is current again.
permutation committed a_insert b_insert_new a_commit b_remove_own b_commit
permutation committed a_delete b_insert a_abort b_remove_own b_commit
permutation repeatable a_insert b_insert_new a_commit b_remove_own b_commit
permutation repeatable a_delete b_insert a_abort b_remove_own b_commit
permutation serializable a_insert b_insert_new a_commit b_remove_own b_commit
permutation serializable a_delete b_insert a_abort b_remove_own b_commit

# Both have written the history before they commit.
permutation committed a_delete a_read b_insert b_read a_commit b_commit
permutation committed a_delete a_read b_insert b_read a_abort b_remove_own b_commit
permutation committed a_insert a_read b_insert_new b_read a_commit b_remove_own b_commit
permutation repeatable a_insert a_read b_insert_new b_read a_commit b_remove_own b_commit
