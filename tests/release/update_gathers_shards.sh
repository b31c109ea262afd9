#!/usr/bin/env bash
# Shards that took random loads through their postgres_fdw parent are updated and gathered by zipper copy. Late loads then
# land as on one server that had them all.
releases=0.2.0
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"
build_command

columns='region region, n int, v text, w int, rank int'
for database in parent s0 s1 one gathered; do
  new_database $database
  sql -d $database -f "$LIFECYCLE_LIB/random_loads.sql"
done
for database in s0 s1 one; do
  sql -d $database -c "CREATE TABLE t ($columns); SELECT FROM zipper_track('t', 'region, n', sequence => 'rank')"
done
sql -d parent -c "CREATE EXTENSION postgres_fdw; CREATE TABLE t ($columns, start_date date, end_date date) PARTITION BY HASH (n)"
for shard in 0 1; do
  sql -d parent -c "
    CREATE SERVER s$shard FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$PGHOST', port '$PGPORT', dbname 's$shard');
    CREATE USER MAPPING FOR CURRENT_USER SERVER s$shard OPTIONS (user '$PGUSER');
    CREATE FOREIGN TABLE t$shard PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER $shard)
      SERVER s$shard OPTIONS (table_name 't')"
done
sql -d parent -c "SELECT FROM zipper_track('t', 'region, n')"
for database in parent one; do
  for step in {1..30}; do echo "CALL play('t', $step, $step);"; done | sql -d $database
done
loads="SELECT action, at, source, source_rows, inserted, updated, deleted, unchanged, undone FROM zipper_loads('@') ORDER BY load_id"
old_loads=$(sql -d parent -c "${loads//@/t}")

install_new_files
for database in parent s1 one gathered; do update $database; done

# refused RULE TEXT ARGUMENT...
refused() {
  local message
  if message=$(zipper copy "${@:3}" 2>&1) || [[ $message != *"$2"* ]]; then die "failed: $1: $message"; fi
  echo "ok: $1"
}
refused 'a shard must be updated' 'ALTER EXTENSION zipper UPDATE' t -d gathered --from parent
update s0
refused 'no shard can be forgotten' "dbname=s1' --from-table 'public.t'" t -d gathered --from parent --from s0
refused 'the parent is no target' 'zipper copy NEW_NAME --from parent --from-table t' t -d parent --from s0 --from s1

zipper copy beside -d parent --from parent --from-table t
zipper copy named -d gathered --from s0 --from parent --from s1 --from-table t
zipper copy alone -d gathered --from s0 --from s1 --from-table t
expect "the parent's list of loads arrives" "$old_loads" sql -d parent -c "${loads//@/beside}"
expect 'wherever the parent is named' "$old_loads" sql -d gathered -c "${loads//@/named}"

future() { sql -d "$1" -c "CALL play('$2', 31, 45)" -c "SELECT history('$2')" -c "SELECT missing_days FROM zipper_status('$2')"; }
wanted=$(future one t)
expect 'late loads land as on one server' "$wanted" future parent beside
expect 'also with each shard named' "$wanted" future gathered named
expect 'and without the parent' "$wanted" future gathered alone
