#!/usr/bin/env bash
# zipper_maintain prunes a distributed table as it does one on a single server, and zipper_health lists it once.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=error

create_distributed t 'k int, v int' k "retain => '30 days'"
for days in 50 40 20; do
  alike t "INSERT INTO @ SELECT k, $days, current_date - $days FROM generate_series(1, 12) k"
done
sql 'CALL zipper_maintain()'
same_history t
expect 'SELECT count(*), max(v) FROM t' '24|40'
expect "SELECT complete_since = current_date - 30, problem FROM zipper_health WHERE relation = 't'::regclass" 't|'
