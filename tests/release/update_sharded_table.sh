#!/usr/bin/env bash
# A table that was sharded through postgres_fdw is updated, or restored. Its parent can then only be read, its shards are
# ordinary tracked tables, and `zipper copy` gathers them into one that takes late rows as the parent would have.
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

aim_at() { sql -d "$1" -c "ALTER SERVER s0 OPTIONS (SET dbname '$2'); ALTER SERVER s1 OPTIONS (SET dbname '$2')"; }
report() { sql -d "$1" -U keeper -c 'SELECT * FROM sharded ORDER BY k, start_date'; }
loads() { sql -d "$1" -U keeper -c "SELECT action, at, inserted, updated, deleted, unchanged, undone FROM zipper_loads('sharded')"; }
late="INSERT INTO sharded SELECT unnest('{1, 2, 3, 5, 9}'::int[]), 'b', '2020-06-03'"

new_database parent
quietly sql -d parent -U keeper -f "$here/fill_tables.sql"
new_database shards
quietly sql -d parent -v shards=shards -f "$here/fill_shards.sql"
dump parent parent.dump
dump shards shards.dump
before=$(report parent)
old_loads=$(loads parent)
after=$(sql -d parent -U keeper -c BEGIN -c "$late" -c 'SELECT * FROM sharded ORDER BY k, start_date' -c ROLLBACK)

install_new_files
build_command
update shards
update parent
restore shards.dump restored_shards --jobs=2
restore parent.dump restored_parent --jobs=2
aim_at restored_parent restored_shards

for way in '' restored_; do
  parent=${way}parent shards=${way}shards
  expect "$parent: is read as before" "$before" report "$parent"
  expect_refusal "$parent: takes no write" 'zipper copy' -d "$parent" -U keeper -c "$late"
  expect_refusal "$parent: takes no load" 'zipper copy' -d "$parent" -U keeper -c "CALL load('sharded', '{1}', 'b', '2020-06-03')"

  new_database "${way}gathered"
  quietly zipper copy sharded -d "${way}gathered" -U keeper --from "dbname=$parent user=keeper"
  expect "$parent: the gathered table has its list of loads" "$old_loads" loads "${way}gathered"
  sql -d "${way}gathered" -U keeper -c "$late"
  expect "$parent: the gathered table takes late rows as the parent did" "$after" report "${way}gathered"

  for shard in sharded_0 sharded_1; do
    sql -d "$shards" -U keeper -c "INSERT INTO $shard SELECT DISTINCT k, 'b', date '2020-06-03' FROM $shard WHERE k IN (1, 2, 3, 5)"
  done
  expect "$shards: each takes late rows by itself" "$(grep -v '^9|' <<<"$after")" report "$parent"
done
