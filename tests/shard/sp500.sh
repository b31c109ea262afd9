#!/usr/bin/env bash
# The 77 snapshots in $ZIPPER_DATA/sp500 give the same 694 versions on two shards as on one server, in any order.
[[ -n ${ZIPPER_DATA:-} ]] || exit 77
# shellcheck source=tests/shard/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_cluster

names='"Symbol", "Security", "GICS Sector", "GICS Sub-Industry", "Headquarters Location", "Date added", "CIK", "Founded"'
columns="${names//,/ text,} text"
create_sharded members "$columns" '"Symbol"'
sql "CREATE TABLE files ($columns, dt date);
  $(for file in "$ZIPPER_DATA"/sp500/*.csv; do
    echo "ALTER TABLE files ALTER dt SET DEFAULT '$(basename "$file" .csv)';"
    echo "\\copy files ($names) FROM '$file' (FORMAT csv, HEADER)"
  done)"
sizes="SELECT versions, current FROM zipper_status('members')"

alike members "SELECT m.source_rows, inserted, updated, deleted, unchanged
  FROM (SELECT dt FROM files GROUP BY dt ORDER BY md5(dt::text)) shuffled, zipper_merge('@', 'files', dt, 'snapshot', 'dt') m"
expect "$sizes" '694|503'
alike members "SELECT * FROM zipper_rollback('@', (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY dt) FROM files))"
alike members "$counts('@', 'files', NULL, 'snapshot', 'dt')"
expect "$sizes" '694|503'
