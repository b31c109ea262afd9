#!/usr/bin/env bash
# A dump of the coordinator keeps the history and its records. Row security and a cluster of one node work too.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=warning

create_distributed t 'k int, v text' k
sql "CREATE TABLE s AS SELECT k, 'same' v FROM generate_series(1, 20) k"
alike t "$counts('@', 's', '2020-01-01'); $counts('@', 's', '2020-01-10')"

# The new cluster has no workers, so its shards lie on its coordinator.
start_node alone -c client_min_messages=warning
pg_dump | server_psql alone >/dev/null
late="INSERT INTO t SELECT k, 'late', '2020-01-05' FROM s; SELECT DISTINCT end_date FROM t WHERE v = 'late'"
expect "BEGIN; $late; ROLLBACK" 2020-01-09 alone
on alone "SELECT FROM zipper_distribute('t')"
expect "$late" 2020-01-09 alone
expect "SELECT count(*) FROM zipper_asof('2020-01-05') WHERE relation::text <> 't_one'" 20 alone
expect "$counts('t', 's', '2020-01-07', 'snapshot'); SELECT versions FROM zipper_status('t')" $'20|0|20|0|0\n60' alone
expect "SELECT FROM zipper_trim_journal('t', now()); BEGIN; UPDATE t SET v = 'all';
  SELECT FROM zipper_correct('t', '{\"k\": 1}', NULL, '2020-01-02'); $(printf 'DELETE FROM t WHERE k = %s;' 2 3 4 5) COMMIT;
  SELECT string_agg(action, ' ') FROM zipper_journal('t')" 'write correct write' alone

sql 'CREATE ROLE tenant LOGIN; GRANT SELECT, INSERT, UPDATE ON t, t_one, s TO tenant'
alike t 'ALTER TABLE @ ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON @ USING (k < 4)'
alike t "SET ROLE tenant; UPDATE @ SET v = 'mine'; SELECT keys FROM zipper_status('@');
  SELECT * FROM zipper_diff('@', '2019-01-01', '2020-01-01') ORDER BY 2"
refused "SET ROLE tenant; INSERT INTO t VALUES (9, 'theirs')" 42501
refused "SET ROLE tenant; $counts('t', 's')" 42501
