#!/usr/bin/env bash
# Each call on a distributed table gives the result and the history that it gives on one server.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=error

create_distributed t 'k int, v text' k
sql "CREATE TABLE s (k int, v text, dt date);
  INSERT INTO s VALUES (1, 'a', '2020-01-01'), (2, 'a', '2020-01-01'), (3, 'a', '2020-01-01'), (4, 'a', '2020-01-01'),
    (1, 'b', '2020-01-03'), (2, 'a', '2020-01-03'), (3, 'c', '2020-01-05'), (1, 'a', '2020-01-02'), (4, 'b', '2020-01-02');
  CREATE TABLE beside (LIKE s); SELECT FROM create_distributed_table('beside', 'k', colocate_with => 't');
  INSERT INTO beside TABLE s"
snapshot() { echo "$counts('@', '$source', $1, 'snapshot', 'dt'${2:+, $2})"; }

# The first source passes through the coordinator, and the second stays on the workers.
for source in s beside; do
  alike t "SELECT * FROM zipper_rollback('@', '2019-01-01', force => true)"
  alike t "$(snapshot "'2020-01-01'")"
  alike t "$(snapshot "'2020-01-03'" 'dry_run => true')"
  alike t "$(snapshot "'2020-01-03'")"
  alike t "$(snapshot "'2020-01-02'")"
  alike t "$(snapshot "'2020-01-05'")"
  alike t "SELECT versions, current, closed, keys, first_date, last_date, last_load IS NULL, missing_days FROM zipper_status('@')"
  alike t "SELECT * FROM zipper_retract('@', '2020-01-03', dry_run => true)"
  alike t "SELECT * FROM zipper_retract('@', '2020-01-03')"
  alike t "SELECT * FROM zipper_rollback_preview('@', '2020-01-01')"
  alike t "SELECT * FROM zipper_rollback('@', '2020-01-01', dry_run => true)"
  alike t "SELECT * FROM zipper_rollback('@', '2020-01-01')"
  alike t "$counts('@', '$source', date_column => 'dt')"
  alike t "$counts('@', '$source', date_column => 'dt', missing_at => '2020-01-06')"
  alike t "$counts('@', '$source', date_column => 'dt', extracted_at => '2020-01-04')"
  alike t "$(snapshot NULL)"
done
alike t "SELECT action, at, source, source_rows, inserted, updated, deleted, unchanged, undone FROM zipper_loads('@')"
expect "SELECT pg_relation_size('t')" 0

# Reading, from time zones in which a day is not the workers' day.
sql "SELECT FROM zipper_create_views('t'), zipper_create_views('t_one') one"
for zone in UTC Pacific/Auckland CET; do
  abroad="SET TimeZone = '$zone';"
  alike t "$abroad SELECT * FROM @ h WHERE zipper_asof(h, '2020-01-03') ORDER BY k"
  alike t "$abroad SELECT * FROM @ h WHERE k = 1 AND zipper_asof(at => '2020-01-03', version => h)"
  alike t "$abroad PREPARE q (int, timestamptz) AS SELECT * FROM @ h WHERE k = \$1 AND zipper_between(h, \$2, \$2);
    SET plan_cache_mode = force_generic_plan; EXECUTE q (1, '2020-01-03'); EXECUTE q (4, '2020-01-02')"
  alike t "$abroad SELECT data FROM zipper_asof('2020-01-02') WHERE relation = '@'::regclass ORDER BY 1"
  alike t "$abroad SELECT * FROM zipper_changes('@', '2020-01-02', '2020-01-03') ORDER BY 1, 3"
  alike t "$abroad SELECT * FROM zipper_diff('@', '2020-01-01', '2020-01-03') ORDER BY 2"
  alike t "$abroad SELECT * FROM zipper_history('@', '{\"k\": 1}')"
  alike t "$abroad SELECT first_date, last_date FROM zipper_status('@')"
  alike t "$abroad SET zipper.asof = '2020-01-03'; SELECT * FROM @_asof ORDER BY k"
done
alike t "SET TimeZone = 'UTC'; PREPARE q AS SELECT * FROM @ h WHERE zipper_asof(h, timestamptz '2020-01-02 23:00+00') ORDER BY k;
  EXECUTE q; SET TimeZone = 'Asia/Tokyo'; EXECUTE q"
alike t "SELECT * FROM @_daily WHERE as_of < '2020-01-07' ORDER BY as_of, k"
alike t 'SELECT * FROM @_current ORDER BY k'
refused "SET zipper.asof = '2020-01-03'; SELECT * FROM t_asof WHERE k = 1" 0A000

# At any hour, one of these zones is on another day than the workers.
create_distributed c 'k int, v int' k
alike c 'INSERT INTO @ SELECT k, d, current_date + d FROM generate_series(1, 4) k, generate_series(-2, 1) d'
for zone in Pacific/Kiritimati Etc/GMT+12; do
  for today in current_date localtimestamp 'localtimestamp(0)' 'now()' '(SELECT current_date - 1)'; do
    alike c "SET TimeZone = '$zone'; SELECT * FROM @ h WHERE zipper_asof(h, $today) ORDER BY k;
      SELECT * FROM @ h WHERE k = 1 AND zipper_asof(h, $today)"
  done
done
refused "SELECT * FROM c h WHERE zipper_asof(h, date_trunc('day', now()))" '0A000: a time from function date_trunc'

# Plain SQL
alike t "INSERT INTO @ VALUES (1, 'x') RETURNING *"
alike t "INSERT INTO @ VALUES (1, 'x'), (3, 'c'), (4, 'x'), (5, 'x') \\g \\echo :ROW_COUNT"
alike t "INSERT INTO @ VALUES (4, 'late', '2020-01-04') RETURNING *"
alike t $'COPY @ (k, v) FROM STDIN;\n1\tx\n6\ty\n7\ty\n\\.'
alike t "INSERT INTO @ SELECT k + 10, v, dt FROM beside"
alike t "INSERT INTO @ SELECT k, 'later', dt + 30 FROM beside"
alike t "UPDATE @ SET v = 'u' WHERE k <= 3 \\g \\echo :ROW_COUNT"
alike t "UPDATE @ SET v = 'one' WHERE k = 11 \\g \\echo :ROW_COUNT"
alike t "UPDATE @ h SET v = s.v FROM beside s WHERE s.k = h.k AND dt = '2020-01-02' \\g \\echo :ROW_COUNT"
alike t "WITH gone AS (DELETE FROM @ WHERE k IN (1, 3) RETURNING k) SELECT * FROM gone ORDER BY k"
alike t "INSERT INTO @ VALUES (2, 'no'), (3, 'back'), (8, 'new') ON CONFLICT (k) DO NOTHING \\g \\echo :ROW_COUNT"
alike t "INSERT INTO @ VALUES (12, 'up'), (9, 'new') ON CONFLICT (k) DO UPDATE SET v = @.v || excluded.v"
sql "DELETE FROM beside WHERE dt > '2020-01-01'"
sql "DELETE FROM s WHERE dt > '2020-01-01'"
actions="WHEN MATCHED THEN UPDATE SET v = 'm' WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, 'n')"
sql "MERGE INTO t h USING beside s ON s.k = h.k $actions; MERGE INTO t_one h USING s ON s.k = h.k $actions"
same_history t
refused 'TRUNCATE t' 0A000

alike t "SELECT * FROM zipper_restore('@', '2020-01-02', dry_run => true)"
alike t "SELECT * FROM zipper_restore('@', '2020-01-01', '{\"k\": 3}')"
alike t "SELECT * FROM zipper_restore('@', '2020-01-01', columns => 'v')"
alike t "SELECT * FROM zipper_restore('@', '2020-01-02')"
alike t "SELECT * FROM zipper_prune('@', '2020-01-03')"
refused "SELECT zipper_rollback_preview('t', '2020-01-01')" '55000: .* was pruned'
alike t "SELECT * FROM zipper_erase('@', '{\"k\": 4}')"
alike t "SET citus.propagate_set_commands = local; BEGIN; SET LOCAL session_replication_role = replica;
  INSERT INTO @ VALUES (33, 'z', '2020-01-05', '2020-01-01'); COMMIT; SELECT * FROM zipper_check('@')"
expect "SELECT problem, key FROM zipper_check('t')" 'inverted|{"k": 33}'

# The guards judge the whole load: one shard may lose all its keys, and all may not lose a few each.
create_distributed g 'k int' k 'max_deleted => 0.5'
sql "CREATE TABLE keys (k int); SELECT FROM create_distributed_table('keys', 'k', colocate_with => 'g');
  INSERT INTO keys SELECT generate_series(1, 100); CREATE VIEW seen AS TABLE keys"
alike g "$counts('@', 'keys', '2020-01-01', 'snapshot')"
sql "SELECT array_agg(n) AS one_shard FROM generate_series(1, 100) n
  WHERE get_shard_id_for_distribution_column('keys', n) = get_shard_id_for_distribution_column('keys', 1) \\gset
  DELETE FROM keys WHERE k = ANY (:'one_shard')"
alike g "$counts('@', 'keys', '2020-01-02', 'snapshot')"
alike g "SELECT FROM zipper_track('@', max_deleted => 0.1)"
sql 'DELETE FROM keys WHERE k % 2 = 0'
for source in keys seen; do
  refused "$counts('g', '$source', '2020-01-03', 'snapshot')" '23000: the snapshot of 2020-01-03 would close'
done
sql 'TRUNCATE keys'
refused "$counts('g', 'keys', '2020-01-03', 'snapshot')" P0002
refused "SELECT zipper_rollback('g', '2019-01-01')" '23000: .* all 100 versions'
same_history g

# Awkward values, in several batches, from a caller whose settings differ from the workers'.
abroad="SET TimeZone = 'Pacific/Auckland'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard;"
create_distributed w '"The Key" text, a text, b timestamptz, c interval, d float8, e bytea, g int[]' '"The Key"'
sql "CREATE TABLE awkward AS
  SELECT 'key ' || n AS \"The Key\",
    (ARRAY['', NULL, E'\\\\N', E'\\\\.', E'a\\tb\\nc\\rd\\\\', 'é\"''', repeat(md5(n::text), 3000)])[n % 7 + 1] a,
    '03/04/2020 10:00' b, interval '-1 day -2 hours' c, n / 3::float8 d, '\\x005c0a'::bytea e, ARRAY[n, NULL] g
  FROM generate_series(1, 400) n"
alike w "$abroad $counts('@', 'awkward', '02/01/2020')"
sql "SET client_min_messages = warning; SELECT FROM create_distributed_table('awkward', 'The Key', colocate_with => 'w')"
alike w "$abroad $counts('@', 'awkward', '03/01/2020')"
expect 'SELECT DISTINCT start_date, b FROM w' '2020-01-02|2020-04-02 21:00:00+00'

# An undated merge has the coordinator's clock on every shard.
create_distributed u 'k int, v text' k "grain => 'timestamptz'"
expect "BEGIN; $counts('u', 'beside', extra_columns => 'skip'); SELECT DISTINCT start_date FROM u \\gset
  SELECT :'start_date' = now(); COMMIT" $'4|4|0|0|0\nt'

# An as-of join to colocated facts runs on the workers, with the shards' own indexes.
join="SELECT count(*), min(h.v) FROM beside f JOIN @ h ON h.k = f.k AND zipper_asof(h, f.dt + 3)"
expect "${join//@/t}" "$(sql "SELECT count(*), min(h.v) FROM s f JOIN t_one h ON h.k = f.k AND zipper_asof(h, f.dt + 3)")"
plan=$(sql "EXPLAIN (COSTS off) ${join//@/t}")
[[ $plan == *'Task Count: 4'* && $plan == *' on t_1'*'end_date >='* && $plan != *Subplan* ]] || fail "$plan"
