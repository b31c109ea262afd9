#!/usr/bin/env bash
# A distributed table of 0.2.0 has its evidence in <table>_evidence. One update on the coordinator converts it on all nodes,
# and so does the first use of a restored one. Citus is found as in tests/citus/cluster.bash.
releases=0.2.0
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

if [[ ! -f ${ZIPPER_CITUS:-}$("$pg_config" --sharedir)/extension/citus.control ]]; then
  echo "skipped: Citus is not installed for $("$pg_config" --version)"
  exit 77
fi
for folder in ${ZIPPER_CITUS:+--pkglibdir --sharedir}; do
  cp -rsn "$(realpath "$ZIPPER_CITUS")$("$pg_config" "$folder")/." "$prefix$("$pg_config" "$folder")"
done

for node in s0 s1; do server_init $node "$(server_bindir main)"; done
server_stop main
for node in main s0 s1; do
  server_start $node -c shared_preload_libraries=citus,zipper -c citus.enable_statistics_collection=off -c jit=off \
    -c citus.local_hostname=127.0.0.1 -c citus.shard_count=4 -c citus.node_conninfo=sslmode=disable
  server_psql $node -c 'SET client_min_messages = error; CREATE EXTENSION citus'
done
for node in s0 s1; do server_psql $node -c 'CREATE ROLE loader; CREATE ROLE analyst; CREATE ROLE keeper LOGIN'; done
quietly sql <<SQL
SELECT citus_set_coordinator_host('127.0.0.1', $(server_port main));
SELECT citus_add_node('127.0.0.1', $(server_port s0)), citus_add_node('127.0.0.1', $(server_port s1));
CREATE EXTENSION zipper;
CREATE SCHEMA app AUTHORIZATION keeper;
SQL

# The same story for a table on the coordinator alone, and for a distributed one.
for table in app.one app.spread; do
  quietly sql -U keeper -v table=$table <<'SQL'
CREATE TABLE :table (shop text, item int, v text);
SELECT zipper_track(:'table', 'shop, item');
SELECT zipper_distribute(:'table') WHERE :'table' = 'app.spread';
CREATE TEMP TABLE feed AS SELECT 'shop ' || n % 9 AS shop, n AS item, 'a' AS v FROM generate_series(1, 90) n;
SELECT zipper_merge(:'table', 'feed', '2020-01-01');
SELECT zipper_prune(:'table', '2020-06-01');
SELECT zipper_merge(:'table', 'feed', '2020-06-09', 'snapshot');
DELETE FROM feed WHERE shop > 'shop 3';
SELECT zipper_merge(:'table', 'feed', '2020-06-07', 'snapshot', scope => 'shop');
DELETE FROM feed WHERE item > 30;
SELECT zipper_merge(:'table', 'feed', '2020-06-05');
SQL
done
loads() { sql -U keeper -d "$1" -c "SELECT * FROM zipper_loads('app.spread')"; }
old_loads=$(loads postgres)
dump postgres citus.dump --exclude-schema='citus*' --extension=zipper

install_new_files
expect_refusal "a server that preloads the old library" 'restart the server' -c 'ALTER EXTENSION zipper UPDATE'
for node in main s0 s1; do server_restart $node; done
expect "the table is read before the update" 90 sql -U keeper -c 'SELECT count(*) FROM app.spread'
expect_refusal "a write waits for it" 'zipper UPDATE' -U keeper -c "INSERT INTO app.spread VALUES ('shop 0', 0, 'b')"
update postgres
restore citus.dump restored

late_load() {
  sql -U keeper -d "$1" -c "CREATE TEMP TABLE late AS SELECT 'shop ' || n % 9 AS shop, n AS item, 'b' AS v FROM generate_series(1, 99) n" \
    -c "SELECT FROM zipper_merge('$2', 'late', '2020-06-03')" -c "SELECT * FROM $2 ORDER BY shop, item, start_date"
}
for database in postgres restored; do
  expect "$database: keeps the list of loads" "$old_loads" loads $database
  expect "$database: late rows land as on one server" "$(late_load $database app.one)" late_load $database app.spread
  expect "$database: by all three kinds of evidence" $'2020-06-04\n2020-06-06\n2020-06-08' \
    sql -d $database -c "SELECT DISTINCT end_date FROM app.spread WHERE v = 'b' ORDER BY 1"
  expect_refusal "$database: the pruned time" pruned -d $database -U keeper -c "INSERT INTO app.spread VALUES ('shop 1', 1, 'b', '2020-05-01')"
  expect "$database: the old table of evidence is gone" t sql -d $database -c "SELECT to_regclass('app.spread_evidence') IS NULL"
done
expect "the update has started a journal, which has the late load and this write" 2 sql -U keeper \
  -c "DELETE FROM app.spread WHERE shop = 'shop 1' AND item = 1" -c "SELECT count(*) FROM zipper_journal('app.spread')"
