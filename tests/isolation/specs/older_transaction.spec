# A transaction that began first writes last. Its clock is behind, yet its version is current and starts later.

setup { DO 'BEGIN PERFORM create_table(); END'; CREATE TABLE extract AS SELECT 1 AS k, 'b' AS v; }
teardown { DROP TABLE t, extract; }

session newer
step a_insert { INSERT INTO t VALUES (1, 'a'); }
step a_insert_new { INSERT INTO t VALUES (3, 'a'); }
step a_update { UPDATE t SET v = 'a' WHERE k = 1; }
step a_delete { DELETE FROM t WHERE k = 1; }
step a_snapshot { DO $$BEGIN PERFORM zipper_merge('t', 'extract', mode => 'snapshot'); END$$; }

session older
step b_begin { BEGIN; }
step b_insert { SELECT outcome($$INSERT INTO t VALUES (1, 'b')$$); }
step b_insert_again { SELECT outcome($$INSERT INTO t VALUES (1, 'c')$$); }
step b_insert_new { SELECT outcome($$INSERT INTO t VALUES (3, 'b')$$); }
step b_update { SELECT outcome($$UPDATE t SET v = 'b' WHERE k = 1$$); }
step b_delete { SELECT outcome($$DELETE FROM t WHERE k = 1$$); }
step b_merge { SELECT outcome($$SELECT zipper_merge('t', 'extract')$$); }
step b_snapshot { SELECT outcome($$SELECT zipper_merge('t', 'extract', mode => 'snapshot')$$); }
step b_commit { COMMIT; SELECT history(1), history(3); }

permutation b_begin a_insert b_insert b_commit
permutation b_begin a_insert b_update b_commit
permutation b_begin a_insert b_delete b_commit
permutation b_begin a_insert b_merge b_commit
permutation b_begin a_update b_insert b_commit
permutation b_begin a_update b_update b_commit
permutation b_begin a_update b_delete b_commit
permutation b_begin a_update b_merge b_commit
permutation b_begin a_delete b_insert b_commit
permutation b_begin a_insert_new b_insert_new b_commit
permutation b_begin a_insert_new b_snapshot b_commit
permutation b_begin a_snapshot b_insert_new b_commit

# It still gives the key only one version.
permutation b_begin a_insert b_insert b_insert_again b_commit
