# A timely INSERT passes over the old partitions, but not while another transaction holds a key by a version there.

setup
{
  CREATE TABLE t (k int, v text, start_date timestamptz, end_date timestamptz) PARTITION BY RANGE (end_date);
  CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2020-06-10');
  CREATE TABLE t_rest PARTITION OF t DEFAULT;
  DO $$BEGIN PERFORM zipper_track('t', 'k'); END$$;
  INSERT INTO t VALUES (1, 'old', '2020-06-01', '2020-06-05'), (2, 'old', '2020-06-01', '2020-06-05');
}
teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_late { INSERT INTO t VALUES (1, 'a', '2020-06-03'); }
step a_unchanged { INSERT INTO t VALUES (1, 'old', '2020-06-03'); }
step a_closed { INSERT INTO t VALUES (3, 'a', '2020-06-01', '2020-06-05'); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_revive { INSERT INTO t VALUES (1, 'b', '2020-06-20'); }
step b_other { INSERT INTO t VALUES (2, 'b', '2020-06-20'); }
step b_new { INSERT INTO t VALUES (3, 'b', '2020-06-20'); }
step b_commit { COMMIT; }

session reader
step read { SELECT history(1), history(2), history(3); }

permutation a_late b_revive a_commit b_commit read
permutation a_unchanged b_revive a_commit b_commit read
permutation a_closed b_new a_commit b_commit read
permutation a_late b_other b_commit a_commit read
permutation b_revive a_late b_commit a_commit read
permutation b_new a_closed b_commit a_commit read
