#!/usr/bin/env bash
# A distributed table can be altered and dropped, and what does not work on Citus is refused.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=warning
sql "CREATE TABLE s (k, v) AS VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')"

# Tables that Citus was given in another way.
sql "SET citus.enable_unsafe_triggers = on;
  CREATE TABLE hashed (k int, v text); SELECT FROM zipper_track('hashed', 'k'); SELECT FROM create_distributed_table('hashed', 'k');
  CREATE TABLE copied (k int, v text); SELECT FROM zipper_track('copied', 'k'); SELECT FROM create_reference_table('copied');
  CREATE TABLE plain (k int PRIMARY KEY, v text); SELECT FROM create_distributed_table('plain', 'k')"
for table in hashed copied plain; do
  for call in "track('@', 'k')" "follow('@')" "untrack('@')" "distribute('@')" "merge('@', 's')" "status('@')" "loads('@')" \
    "check('@')" "repair('@')" "rollback('@', '2020-01-01')" "retract('@', '2020-01-01')" "prune('@', '2020-01-01')" \
    "erase('@', '{\"k\": 1}')" "restore('@', '2020-01-01')" "history('@', '{\"k\": 1}')" "create_views('@')" \
    "diff('@', '2020-01-01', '2020-01-02')" "asof(h, '2020-01-01') FROM @ h"; do
    refused "SELECT zipper_${call//@/$table}" '0A000: .* not distributed by zipper_distribute'
  done
done
refused "INSERT INTO hashed VALUES (1, 'a')" 0A000
sql "SET citus.enable_unsafe_triggers = on; SELECT FROM undistribute_table('hashed'); DROP TABLE copied"
expect "$counts('hashed', 's')" '4|4|0|0|0'

# Tables that cannot be distributed.
refused "SELECT zipper_distribute('s')" 55000
refused "SELECT zipper_distribute('hashed', 'v')" 22023
refused "SELECT zipper_distribute('hashed', 'none')" 42703
for table in 'UNLOGGED TABLE x (k int)' 'TABLE x (k int) PARTITION BY HASH (k)'; do
  refused "BEGIN; CREATE $table; SELECT zipper_track('x', 'k'); SELECT zipper_distribute('x')" 0A000
done
refused "BEGIN; CREATE TABLE x (k int PRIMARY KEY); SELECT zipper_follow('x'); SELECT zipper_distribute('x_history')" 0A000

# Calls that a distributed table refuses.
create_distributed t 'k int, v text' k
alike t "$counts('@', 's', '2020-01-01')"
refused "SELECT zipper_distribute('t')" 55000
for call in "track('t', repair => true)" 'period(h) FROM t h'; do
  refused "SELECT zipper_$call" 0A000
done
alike t 'SELECT k, zipper_days(h) FROM @ h ORDER BY k'
alike t 'SELECT count(*) FROM @ a JOIN @ b ON a.k = b.k AND zipper_overlaps(a, b)'
refused 'ALTER TABLE t SET UNLOGGED' ''
refused 'ALTER TABLE t DROP end_date' 2BP01

# A worker takes plain reads and writes, but no loads.
refused "SELECT zipper_rollback('t', '2020-01-01')" '0A000: a call from a worker' s0
refused "SELECT zipper_loads('t')" 0A000 s0
expect "SELECT relation FROM zipper_tables" t s0
expect "SELECT count(*) FROM zipper_asof('2020-01-01')" 4 s0
on s0 "UPDATE t SET v = 'w'"
sql "UPDATE t_one SET v = 'w'"
same_history t

# Changes of the definition reach the shards.
alike t "ALTER TABLE @ ADD n int; SELECT FROM zipper_track('@', ignore => 'n'); UPDATE @ SET n = 1"
alike t "ALTER TABLE @ RENAME n TO m; ALTER TABLE @ RENAME start_date TO since; UPDATE @ SET m = 2, v = 'x'"
alike t "ALTER TABLE @ DROP m; $counts('@', 's', '2020-01-03')"
sql 'ALTER TABLE s ADD extra int DEFAULT 5'
alike t "$counts('@', 's', '2020-01-07', extra_columns => 'add', dry_run => true)"
alike t "$counts('@', 's', '2020-01-07', extra_columns => 'add')"
sql "CREATE ROLE keeper; CREATE ROLE loader; CREATE ROLE reader; CREATE SCHEMA other; GRANT USAGE ON SCHEMA other TO PUBLIC;
  ALTER ROLE keeper LOGIN; ALTER ROLE loader LOGIN; ALTER ROLE reader LOGIN; GRANT CREATE ON SCHEMA other TO keeper;
  GRANT SELECT ON s TO PUBLIC; GRANT SELECT, INSERT, UPDATE, DELETE ON t, t_one TO loader; GRANT SELECT ON t TO reader"
alike t "SET ROLE loader; $counts('@', 's', '2020-01-05'); INSERT INTO @ VALUES (9, 'new')"
expect "SET ROLE reader; SELECT count(*) FROM zipper_check('t')" 0
refused "SET ROLE reader; $counts('t', 's')" 42501
refused 'SET ROLE reader; SELECT records FROM t_records' 42501
expect 'GRANT SELECT ON t_records TO reader; SET ROLE reader; SELECT count(records) FROM t_records' 4
refused "SET ROLE loader; SELECT zipper_rollback('t', '2020-01-01')" 42501
sql 'ALTER TABLE t OWNER TO keeper; ALTER TABLE t SET SCHEMA other; ALTER TABLE other.t RENAME TO u'
late="INSERT INTO @ VALUES (1, 'late', '2020-01-04') RETURNING end_date"
expect "SET ROLE keeper; ${late//@/other.u}" 2020-01-04

# An owner who is no superuser does it all.
expect "SET ROLE keeper; CREATE TABLE other.x (k int, v text, extra int); SELECT FROM zipper_track('other.x', 'k');
  SELECT FROM zipper_merge('other.x', 's', '2020-01-01'); SELECT FROM zipper_merge('other.x', 's', '2020-01-05');
  SELECT FROM zipper_distribute('other.x', colocate_with => 'other.u');
  INSERT INTO other.x VALUES (1, 'late', 5, '2020-01-03') RETURNING end_date;
  SELECT FROM zipper_untrack('other.x'); UPDATE other.x SET v = 'plain'; SELECT count(*) FROM other.x" $'2020-01-04\n6'
sql 'SET ROLE keeper; DROP TABLE other.x, other.u'
for server in parent s0 s1; do
  expect "SET citus.show_shards_for_app_name_prefixes = '*';
    SELECT relname FROM pg_class WHERE relnamespace = 'other'::regnamespace" '' $server
done

server_restart parent -c shared_preload_libraries=citus
refused "SELECT zipper_distribute('hashed')" '55000: .* shared_preload_libraries'
