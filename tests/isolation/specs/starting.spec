# Tracking and following begin and end between other transactions' writes, and miss none of them.

setup { CREATE TABLE s (k int PRIMARY KEY, v text); INSERT INTO s VALUES (1, 'old'); }
teardown { SET client_min_messages = warning; DROP TABLE IF EXISTS s, t; }

session a
setup { BEGIN; }
step a_write { UPDATE s SET v = 'a'; INSERT INTO s VALUES (3, 'a'); }
step a_track { DO $$BEGIN PERFORM zipper_track('s', grain => 'timestamptz'); END$$; }
step a_follow { DO $$BEGIN PERFORM zipper_follow('s', 't'); END$$; }
step a_untrack { DO $$BEGIN PERFORM zipper_untrack('s'); END$$; }
step a_unfollow { DO $$BEGIN PERFORM zipper_unfollow('s'); END$$; }
step a_next { COMMIT; BEGIN; }
step a_commit { COMMIT; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_update { SELECT outcome($$UPDATE s SET v = 'b' WHERE k = 1$$); }
step b_track { SELECT outcome($$SELECT zipper_track('s', 'k', grain => 'timestamptz')$$); }
step b_follow { SELECT outcome($$SELECT zipper_follow('s', 't')$$); }
step b_commit
{
  COMMIT;
  SELECT relation, array_agg(data->>'k' || ' ' || (data->>'v') ORDER BY data->>'k') AS current,
         (SELECT versions FROM zipper_status(relation))
  FROM zipper_asof('tomorrow'::timestamptz) GROUP BY relation;
}
step b_commit_rows { COMMIT; SELECT k, v FROM s; }

# Behind a writer.
permutation committed a_write b_track a_commit b_commit
permutation committed a_write b_follow a_commit b_commit
permutation repeatable a_write b_track a_commit b_commit
permutation repeatable a_write b_follow a_commit b_commit
permutation serializable a_write b_track a_commit b_commit
permutation serializable a_write b_follow a_commit b_commit

# The writer comes second.
permutation committed a_track b_update a_commit b_commit
permutation committed a_follow b_update a_commit b_commit
permutation committed a_follow a_next a_unfollow b_update a_commit b_commit
permutation repeatable a_track b_update a_commit b_commit
permutation repeatable a_follow b_update a_commit b_commit
permutation repeatable a_follow a_next a_unfollow b_update a_commit b_commit
permutation serializable a_track b_update a_commit b_commit
permutation serializable a_follow b_update a_commit b_commit
permutation serializable a_follow a_next a_unfollow b_update a_commit b_commit

# Once untracked, the table keeps no version.
permutation committed a_track a_next a_untrack b_update a_commit b_commit_rows
permutation repeatable a_track a_next a_untrack b_update a_commit b_commit_rows
permutation serializable a_track a_next a_untrack b_update a_commit b_commit_rows

# Twice at once.
permutation committed a_track b_track a_commit b_commit
permutation committed a_follow b_follow a_commit b_commit
permutation repeatable a_track b_track a_commit b_commit
permutation repeatable a_follow b_follow a_commit b_commit
permutation serializable a_track b_track a_commit b_commit
permutation serializable a_follow b_follow a_commit b_commit
