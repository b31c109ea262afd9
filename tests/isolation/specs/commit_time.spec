# A transaction's versions get its commit's time, whenever it began, read its own history, or changed a definition.

setup
{
  CREATE TABLE s (k int PRIMARY KEY, v text);
  CREATE TABLE other (k int PRIMARY KEY, v text);
  INSERT INTO s VALUES (1, 'old'), (2, 'old');
  DO $$BEGIN PERFORM zipper_follow('s', 't'), zipper_follow('other'); END$$;
  CREATE TABLE asked (at timestamptz);
}
teardown { DROP TABLE s, t, other, other_history, asked; }

session a
setup { BEGIN; }
step a_write { UPDATE s SET v = 'a' WHERE k = 1; }
step a_write_second { UPDATE s SET v = 'a' WHERE k = 2; }
step a_copy { INSERT INTO other SELECT k, 'a saw ' || v FROM s WHERE k = 2; }
step a_read { SELECT k, v FROM t WHERE end_date = '9999-12-31' ORDER BY k; }
step a_read_now { SELECT k, v FROM t WHERE zipper_asof(t, now()) ORDER BY k; }
step a_rewrite { ALTER TABLE s ALTER k TYPE bigint; }
step a_add { ALTER TABLE s ADD n int DEFAULT 1; }
step a_truncate { TRUNCATE s; }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step b_write { UPDATE s SET v = 'b' WHERE k = 2; }
step b_write_first { UPDATE s SET v = 'b' WHERE k = 1; }
step b_other { INSERT INTO other VALUES (9, 'b'); }
step b_add { ALTER TABLE s ADD n int DEFAULT 1; }
step b_ask { INSERT INTO asked VALUES (now()); }
step b_answer { SELECT k, v FROM t, asked WHERE zipper_asof(t, at) ORDER BY k; }
# A line for each time since the first.
step b_order
{
  SELECT string_agg(what, ', ' ORDER BY what COLLATE "C") AS transaction
  FROM (SELECT 's' || k || '=' || v, start_date FROM t
        UNION ALL SELECT 's' || k || ' gone', max(end_date) FROM t GROUP BY k HAVING max(end_date) < '9999-01-01'
        UNION ALL SELECT 'other=' || v, start_date FROM other_history) changes (what, at)
  GROUP BY at ORDER BY at OFFSET 1;
}

# An answer about the past stays, also if the open transaction had already written its history.
permutation a_write b_ask b_answer a_commit b_answer
permutation a_write a_read_now b_ask b_answer a_commit b_answer

# The older transaction depends on the younger one, by a read or by a write.
permutation a_write b_write a_copy a_commit b_order
permutation a_write a_read b_write a_copy a_read a_commit b_order
permutation a_write a_read b_write a_write_second a_read a_commit b_order
permutation a_write a_read b_write_first a_commit b_order
permutation a_write a_read b_write_first a_abort b_order

# A rewrite makes all rows of the history the transaction's own, but not their times.
permutation b_write a_write a_rewrite b_other a_commit b_order
permutation b_write a_rewrite a_write_second a_read b_other a_commit b_order
permutation a_write a_add b_other a_write_second b_write a_commit b_order
permutation a_write a_read a_truncate b_other a_commit b_order
permutation a_write b_add a_write_second a_commit b_order
