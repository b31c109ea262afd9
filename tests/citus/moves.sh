#!/usr/bin/env bash
# What zipper knows of earlier loads goes wherever a shard goes, so a late load lands as on one server.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=warning

# Each key is seen unchanged on the 10th, the 20th and the 30th, so that only the evidence ends a late value.
sql "CREATE TABLE s AS SELECT k, 'same' v FROM generate_series(1, 200) k; CREATE TABLE late AS SELECT k, 'late' v FROM s"
for table in t t_one; do
  sql "CREATE TABLE $table (k int, v text); SELECT FROM zipper_track('$table', 'k', journal => true);
    SELECT FROM zipper_merge('$table', 's', '2020-01-01', 'snapshot');
    SELECT FROM zipper_merge('$table', 's', '2020-01-10'); SELECT FROM zipper_merge('$table', 's', '2020-01-20', 'snapshot')"
done
sql "SELECT FROM zipper_track('t', protect => true); SELECT FROM zipper_distribute('t')"
same_history t
alike t "$counts('@', 's', '2020-01-30'); $counts('@', 's', '2020-02-10'); $counts('@', 's', '2020-02-20')"
late() {
  alike t "$counts('@', 'late', '$1')"
  expect "SELECT DISTINCT end_date FROM t WHERE start_date = '$1'" "$2"
}
late 2020-01-05 2020-01-09

# move FROM TO MODE
move() {
  sql "SELECT FROM citus_move_shard_placement((SELECT min(shardid) FROM citus_shards WHERE table_name = 't'::regclass
    AND nodeport = $(server_port "$1")), '127.0.0.1', $(server_port "$1"), '127.0.0.1', $(server_port "$2"), '$3');
    CALL citus_cleanup_orphaned_resources()"
}
move s0 s1 block_writes
late 2020-01-15 2020-01-19
move s1 s0 auto
late 2020-01-25 2020-01-29
alike t "UPDATE @ SET v = 'now' WHERE k % 3 = 0 \\g \\echo :ROW_COUNT"
expect 'SELECT count(*) FROM pg_dist_cleanup' 0
refused 'DROP TABLE t' 2BP01
sql "SELECT FROM zipper_track('t', protect => false)"

# A worker that joins later.
start_node s2
sql "SELECT FROM citus_add_node('127.0.0.1', $(server_port s2))"
move s1 s2 block_writes
late 2020-02-05 2020-02-09

# Another number of shards parts the table from its records, until it is distributed anew.
sql "SET citus.enable_unsafe_triggers = on;
  SELECT FROM alter_distributed_table('t', shard_count => 3, cascade_to_colocated => false)"
refused "INSERT INTO t VALUES (1, 'late', '2020-02-15')" '0A000: .* not colocated with their records'
refused "$counts('t', 'late', '2020-02-15')" 0A000
sql "SELECT FROM undistribute_table('t')"
sql "SET citus.shard_count = 5; SELECT FROM zipper_distribute('t', colocate_with => 'none')"
late 2020-02-15 2020-02-19
expect "SELECT * FROM zipper_check('t')" ''

# The journal has come along all the way.
alike t "SELECT action, versions_added, versions_changed, versions_removed FROM zipper_journal('@')"
alike t "SELECT keys_changed FROM zipper_undo('@', (SELECT load_id FROM zipper_journal('@') OFFSET 6 LIMIT 1))"
expect "SELECT count(*) FROM t WHERE start_date = '2020-01-05'" 0
