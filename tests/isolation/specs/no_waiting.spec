# Nothing here may show as waiting: writers of different keys pass each other, and readers pass everyone.

setup { DO 'BEGIN PERFORM create_table(); END'; CREATE TABLE extract AS SELECT 1 AS k, 'merged' AS v;
        INSERT INTO t (k, v, start_date) VALUES (4, 'old', '2020-06-01'), (4, 'newer', '2020-06-03');
        CREATE VIEW large AS SELECT generate_series(1, 5000) AS k, 'first' AS v; }
teardown { DROP TABLE t, extract; DROP VIEW large; }

session a
setup { BEGIN; }
step a_write { INSERT INTO t VALUES (1, 'a'); UPDATE t SET v = 'a2' WHERE k = 1; DELETE FROM t WHERE k = 1; }
step a_many_new { INSERT INTO t SELECT generate_series(1000, 1999), 'a'; }
step a_dated { INSERT INTO t (k, v, start_date) VALUES (1, 'old', '2020-06-05'), (1, 'late', '2020-06-03'); }
step a_merge { DO $$BEGIN PERFORM zipper_merge('t', 'extract', '2020-06-05', 'snapshot'); END$$; }
step a_rollback { DO $$BEGIN PERFORM zipper_rollback('t', '2020-06-02'); END$$; }
step a_retract { DO $$BEGIN PERFORM zipper_retract('t', '2020-06-03'); END$$; }
step a_prune { DO $$BEGIN PERFORM zipper_prune('t', '2020-06-04'); END$$; }
step a_erase { DO $$BEGIN PERFORM zipper_erase('t', jsonb_build_object('k', 4)); END$$; }
step a_repair { DO $$BEGIN PERFORM zipper_repair('t'); END$$; }
step a_empty { DO $$BEGIN PERFORM zipper_rollback('t', '2020-01-01', force => true); END$$; COMMIT; }
step a_vacuum { VACUUM t; }
step a_first_load { BEGIN; DO $$BEGIN PERFORM zipper_merge('t', 'large', '2020-06-05', 'snapshot'); END$$; }
step a_commit { COMMIT; }

session b
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO 'BEGIN PERFORM 1; END'; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM 1; END'; }
step b_write { INSERT INTO t VALUES (4, 'b'), (2, 'b'); UPDATE t SET v = 'b2' WHERE k = 4; DELETE FROM t WHERE k = 4; }
step b_many_new { SELECT outcome($$INSERT INTO t SELECT generate_series(2000, 2999), 'b'$$); }
step b_dated { INSERT INTO t (k, v, start_date) VALUES (4, 'newer', '2020-06-05'), (4, 'late', '2020-06-04'); }
step b_read
{
  SELECT (SELECT string_agg(v, ', ' ORDER BY k) FROM t WHERE zipper_asof(t, now())) AS asof,
         (SELECT count(*) FROM zipper_asof(now())) AS everywhere,
         (SELECT count(*) FROM zipper_diff('t', '2020-06-01', now())) AS diff,
         (SELECT count(*) FROM zipper_changes('t', '2020-06-01', now())) AS changes,
         (SELECT count(*) FROM zipper_rollback_preview('t', '2020-06-02')) AS preview,
         (SELECT count(*) FROM zipper_check('t')) AS problems,
         (SELECT count(*) FROM zipper_loads('t')) AS loads,
         (SELECT versions FROM zipper_status('t'));
}
step b_dry_run { SELECT updated, deleted FROM zipper_merge('t', 'extract', '2020-06-05', 'snapshot', dry_run => true); }
step b_commit { COMMIT; SELECT history(1), history(4); }

permutation committed a_write b_write a_commit b_commit
permutation repeatable a_write b_write a_commit b_commit
permutation serializable a_write b_write a_commit b_commit

permutation committed a_many_new b_many_new a_commit b_commit
permutation repeatable a_many_new b_many_new a_commit b_commit
permutation serializable a_many_new b_many_new a_commit b_commit

permutation committed a_dated b_dated a_commit b_commit
permutation repeatable a_dated b_dated a_commit b_commit
permutation serializable a_dated b_dated a_commit b_commit

# Readers see the table as it was.
permutation committed a_write b_read a_commit b_commit
permutation committed a_merge b_read a_commit b_commit
permutation committed a_rollback b_read a_commit b_commit
permutation committed a_retract b_read a_commit b_commit
permutation committed a_prune b_read a_commit b_commit
permutation committed a_erase b_read a_commit b_commit
permutation committed a_repair b_read a_commit b_commit
permutation committed a_merge b_dry_run a_commit b_commit
permutation repeatable a_write b_read a_commit b_commit
permutation repeatable a_merge b_read a_commit b_commit
permutation repeatable a_rollback b_read a_commit b_commit
permutation repeatable a_retract b_read a_commit b_commit
permutation repeatable a_prune b_read a_commit b_commit
permutation repeatable a_erase b_read a_commit b_commit
permutation repeatable a_repair b_read a_commit b_commit
permutation repeatable a_merge b_dry_run a_commit b_commit
permutation serializable a_write b_read a_commit b_commit
permutation serializable a_merge b_read a_commit b_commit
permutation serializable a_rollback b_read a_commit b_commit
permutation serializable a_retract b_read a_commit b_commit
permutation serializable a_prune b_read a_commit b_commit
permutation serializable a_erase b_read a_commit b_commit
permutation serializable a_repair b_read a_commit b_commit
permutation serializable a_merge b_dry_run a_commit b_commit

# Nor do they wait for a load into an empty table, or hold it up.
permutation a_empty a_vacuum committed a_first_load b_read a_commit b_commit
permutation a_empty a_vacuum committed b_read a_first_load a_commit b_commit
