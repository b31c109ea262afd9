#!/usr/bin/env bash
# Every option of zipper_merge gives on a distributed table what it gives on one server, wherever the source lies.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=error

# Seeded rows for 3 regions of 8 keys. Day 4 has one row, so most shards learn of that snapshot only from another.
sql "CREATE TABLE s AS
  SELECT 'r' || r AS region, k, nullif(dice % 3, 0)::text AS v, dice % 5 = 0 AS gone, dice AS rank,
    date '2020-01-01' + d AS dt, date '2020-01-01' + d + 1 + dice % 2 AS until,
    timestamptz '2020-01-01 00:00+00' + d * interval '1 day' + dice * interval '5 minutes' AS instant,
    CASE WHEN dice % 7 = 0 THEN timestamptz '2020-01-02 20:00+00' + d * interval '1 day' END AS gone_at
  FROM generate_series(1, 3) r, generate_series(1, 8) k, generate_series(0, 6, 3) d,
    get_byte(sha256(concat(r, '/', k, '/', d)::bytea), 0) dice
  WHERE CASE d WHEN 3 THEN (r, k) = (2, 5) ELSE dice < 200 END"

tables=0
# check TRACK_ARGUMENTS MERGE_ARGUMENTS...: after a first snapshot, and with a late row afterwards.
check() {
  local table=t$((++tables)) source arguments
  create_distributed "$table" 'k int, region text, v text, rank int' 'k, region' "$1"
  if ((tables == 1)); then
    sql "CREATE TABLE beside (LIKE s); SELECT FROM create_distributed_table('beside', 'k', colocate_with => 't1');
      INSERT INTO beside TABLE s"
  fi
  for source in s beside; do
    for arguments in "${@:2}"; do
      alike "$table" "SET TimeZone = 'Pacific/Auckland'; SELECT FROM zipper_rollback('@', '2019-01-01', force => true);
        INSERT INTO @ SELECT k, 'r' || r, 'first', 0, '2019-12-01' FROM generate_series(1, 9) k, generate_series(1, 4) r;
        $counts('@', '$source', extra_columns => 'skip', force => true, $arguments);
        INSERT INTO @ SELECT k, 'r' || r, 'late', 1, '2020-01-02' FROM generate_series(1, 9) k, generate_series(1, 4) r;
        SELECT at, source_rows FROM zipper_loads('@') ORDER BY load_id DESC LIMIT 1; SELECT missing_days FROM zipper_status('@')"
    done
  done
}
snapshots="mode => 'snapshot', date_column => 'dt'"
check '' "$snapshots" "$snapshots, scope => 'region'" "$snapshots, scope => 'k'" \
  "$snapshots, at => '2020-01-04', scope => 'region'" "$snapshots, at => '2020-01-05'" \
  "$snapshots, deleted_column => 'gone_at'" "date_column => 'instant', deleted_column => 'gone_at'" \
  "date_column => 'dt', deleted_column => 'gone', ignore_nulls => true" "date_column => 'dt', unchanged_marker => '1'" \
  "at => '2020-01-03', sequence_column => 'rank, dt'" "date_column => 'dt', end_column => 'until'" \
  "date_column => 'dt', at => '2020-01-05'"
check "sequence => 'rank'" "date_column => 'dt', deleted_column => 'gone'" "$snapshots"
alike t1 "$counts('@', 's', '2020-02-01', extra_columns => 'skip', duplicates => 'last')"

# A source's type need not exist on the workers.
sql "SET citus.enable_ddl_propagation = off; CREATE TYPE mood AS ENUM ('calm');
  CREATE VIEW moods AS SELECT 1 k, 'r1' region, 'calm'::mood v, 1 rank"
alike t1 "$counts('@', 'moods', '2020-02-02')"

# Bad rows: the limit is for the whole load, and a rejected row keeps its key open.
create_distributed r 'k int, v int CHECK (v < 100)' k
sql "CREATE TABLE good AS SELECT k, 1 v FROM generate_series(1, 12) k;
  CREATE TABLE dirty AS SELECT k::text, CASE WHEN k % 3 = 0 THEN 'bad' WHEN k = 4 THEN '100' ELSE '2' END v FROM good
    UNION ALL VALUES ('no key', '2'), (NULL, '2')"
alike r "$counts('@', 'good', '2020-01-01', 'snapshot')"
refused "$counts('r', 'dirty', '2020-01-02', 'snapshot')" '22P02: column'
refused "$counts('r', 'dirty', '2020-01-02', 'snapshot', max_rejected => 6)" '2.*more bad rows than the 6'
refused "CREATE VIEW keyless AS SELECT 'x' k, 1 v; $counts('r', 'keyless')" '22P02: column "k" of key'
load="$counts('@', 'dirty', '2020-01-02', 'snapshot', max_rejected => 7"
notice=$(sql "SET client_min_messages = notice; ${load//@/r}, dry_run => true)" 2>&1)
[[ $notice == *'7 rows were rejected'* ]] || fail "$notice"
alike r "$load); SELECT reason ~ 'k|check', data FROM zipper_rejects('@') ORDER BY 2"
expect "SELECT count(*) FROM zipper_rejects('r') JOIN zipper_loads('r') USING (load_id)" 7
alike r "SELECT * FROM zipper_erase('@', '{\"k\": 3}'); SELECT count(*) FROM zipper_rejects('@')"
alike r "SELECT * FROM zipper_rollback('@', '2020-01-01'); SELECT count(*) FROM zipper_rejects('@')"

# A role that may only write, in a transaction that has written already.
sql 'CREATE ROLE loader LOGIN; GRANT SELECT, INSERT, UPDATE ON r, r_one, good TO loader'
alike r "SET ROLE loader; BEGIN; UPDATE @ SET v = 5; $counts('@', 'good'); $counts('@', 'good', '2020-03-01'); COMMIT"
