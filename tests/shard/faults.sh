#!/usr/bin/env bash
# A shard that refuses a row or is down fails the call and changes no shard; one that missed a commit is healed by a rerun.
# shellcheck source=tests/shard/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_cluster

# Keys 1 and 2 are on the first shard, 3 and 4 on the second.
create_sharded t 'k int, v text' k
sql "CREATE TABLE s AS SELECT k, 'day ' || d v, date '2019-12-31' + d dt FROM generate_series(1, 4) k, generate_series(1, 5) d"
load() { echo "$counts('${2:-t}', 's', '2020-01-0$1', 'snapshot', 'dt')"; }
alike t "$(load 1 @)"
unchanged() {
  local server
  same_history t
  for server in parent s0 s1; do expect "SELECT count(*) FROM zipper_loads('t')" 1 $server; done
}

on s1 "ALTER TABLE t ADD CONSTRAINT picky CHECK (v <> 'day 2')"
refused "$(load 2)" '23514: shard "t_1" on server "s1": .*picky'
refused "INSERT INTO t VALUES (1, 'day 2'), (3, 'day 2')" 23514
unchanged
# The transaction goes on after the refusal.
expect "BEGIN; DO \$\$ BEGIN PERFORM zipper_merge('t', 's', '2020-01-02', date_column => 'dt');
  EXCEPTION WHEN check_violation THEN END \$\$; $(load 3); ROLLBACK" '4|0|4|0|0'
on s1 'ALTER TABLE t DROP CONSTRAINT picky'
sql "CREATE VIEW twice AS SELECT k, v FROM s WHERE k = 1"
refused "$counts('t', 'twice')" '21000: shard "t_0" on server "s0": .*\(k\)=\(1\)'
unchanged

server_stop s1
for call in "$(load 2)" "SELECT zipper_rollback('t', '2019-01-01', force => true)" "SELECT zipper_retract('t', '2020-01-01')" \
  "SELECT zipper_status('t')" "SELECT zipper_check('t')" "INSERT INTO t VALUES (1, 'x'), (3, 'x')"; do
  refused "$call" '08001: could not connect to server "s1"'
done
expect "SELECT v FROM t h WHERE k = 1 AND zipper_asof(h, '2020-01-01')" 'day 1'
server_start s1
unchanged

on_shards "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql
  AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); RETURN NEW; END'"
on s1 'CREATE TRIGGER die BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION die()'
refused "$(load 2)" '.....: shard "t_1" on server "s1"'
on s1 'DROP TRIGGER die ON t'
unchanged

# Both shards stall in their merges at once, so they work side by side. A cancel then ends both.
on_shards "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
  CREATE TRIGGER stall BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stall()"
refused "$(load 2)" 57014 &
tries=0
for shard in s0 s1; do
  until [[ $(on $shard "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == 1 ]]; do
    ((++tries < 600)) || fail "$shard did not start its merge"
    sleep 0.1
  done
done
expect "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT source_rows%' AND state = 'active'" t
wait $!
on_shards 'DROP TRIGGER stall ON t'
unchanged

# miss_commit SQL: one shard commits, and the other is lost in its COMMIT. postgres_fdw chooses their order.
miss_commit() {
  local shard
  for shard in s0 s1; do
    on $shard 'CREATE CONSTRAINT TRIGGER die AFTER INSERT OR UPDATE OR DELETE ON t INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION die()'
    refused "$1" ''
    on $shard 'DROP TRIGGER die ON t'
    if [[ $(sql "SELECT disputed_days FROM zipper_status('t')" 2>/dev/null) != '{}' ]]; then return; fi
  done
  fail "no shard committed: $1"
}
status="SELECT disputed_days FROM zipper_status('t')"
disputed="SET client_min_messages = error; $status"

expect "$disputed" '{}'
miss_commit "$(load 2)"
[[ $(sql "$status" 2>&1) =~ WARNING.*disagree\ on\ 2020-01-02.*in\ force\ on\ shard.*but\ not\ on\ shard ]] || fail 'no warning'
sql "$(load 3); $(load 2 t_one); $(load 3 t_one)" >/dev/null
expect "$disputed" '{2020-01-02}'
expect "$(load 2)" '4|0|2|0|2'
expect "$disputed" '{}'
same_history t

# A corrected file for a day that all shards have.
sql "UPDATE s SET v = 'corrected' WHERE dt = '2020-01-03'"
miss_commit "$(load 3)"
expect "$disputed" '{2020-01-03}'
sql "$(load 3); $(load 3 t_one)" >/dev/null
expect "$disputed" '{}'
same_history t

miss_commit "SELECT zipper_rollback('t', '2020-01-01')"
expect "$disputed" '{2020-01-02,2020-01-03}'
sql "SELECT zipper_rollback('t', '2020-01-01'), zipper_rollback('t_one', '2020-01-01')" >/dev/null
expect "$disputed" '{}'
same_history t

# Racing merges take turns, although the shards' transactions are REPEATABLE READ.
racers=()
for day in 2 3 4 5; do
  sql "BEGIN; $(load $day); SELECT pg_sleep(0.2); COMMIT; $(load $day t_one)" >/dev/null &
  racers+=($!)
done
for racer in "${racers[@]}"; do wait "$racer"; done
same_history t

# A transaction that reached a shard before another one changed it must not write over that change.
for write in "INSERT INTO t VALUES (1, 'stale')" "$counts('t', 'one_row')"; do
  sql "CREATE OR REPLACE VIEW one_row AS SELECT 1 k, 'stale' v"
  refused "BEGIN; SELECT FROM t;
    \\! psql -Xqc \"INSERT INTO t VALUES (1, gen_random_uuid())\"
    $write" 40001
done
expect "SELECT * FROM zipper_check('t')" ''
