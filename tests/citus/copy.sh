#!/usr/bin/env bash
# zipper copy fills a distributed table, from one source or two, and reads one.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
build_command
start_citus
server_create plain
server_start plain
plain="host=127.0.0.1 port=$(server_port plain) user=postgres dbname"
loads=$ZIPPER_ROOT/tests/lifecycle/lib/random_loads.sql
at() { psql -XqAt -v ON_ERROR_STOP=1 -d "$plain=$1" "${@:2}"; }

for database in whole even odd; do
  on plain "CREATE DATABASE $database"
  at $database -c 'CREATE EXTENSION zipper' -f "$loads"
done
server_psql parent -f "$loads"
for pair in whole:NULL even:0 odd:1; do
  at "${pair%:*}" -c 'CREATE TABLE t (region region, n int, v text, w int, rank int)' \
    -c "SELECT FROM zipper_track('t', 'region, n', journal => true, sequence => 'rank')" -c "CALL play('t', 1, 20, ${pair#*:})"
done

for table in one two; do
  sql "CREATE TABLE $table (rank int, w int, v text, n int, region region);
    SELECT FROM zipper_track('$table', 'region, n'); SELECT FROM zipper_distribute('$table', 'n')"
done
zipper copy one --from "$plain=whole" --from-table t
zipper copy two --from "$plain=even" --from "$plain=odd" --from-table t
zipper copy back -d "$plain=whole" --from postgres --from-table one

future="SELECT undo_steps('@', '{19, 18, 11, 4}'); SELECT history('@');
  $(printf "CALL play('@', %s, %s);" 21 21 22 22 23 23 24 24 25 25 26 26 27 27 28 28)
  SELECT undo_steps('@', '{17, 9}'); SELECT history('@')"
wanted=$(at whole <<<"${future//@/t}")
[[ $wanted == *undid* ]] || fail "no old load was undone"
expect "${future//@/one}" "$wanted"
expect "${future//@/two}" "$wanted"
[[ $(at whole <<<"${future//@/back}") == "$wanted" ]] || fail "the copy of a distributed table goes on otherwise"

message=$(zipper copy one --from "$plain=whole" --from-table t 2>&1) && fail "a full table was filled"
[[ $message == *'is not empty'* ]] || fail "$message"

# The rows that a repair took out, a serial column, and audit columns that the target has yet to get.
at odd -c "CREATE TABLE s (k int, v text, id serial, start_date date, end_date date);
  INSERT INTO s (k, v, start_date, end_date) VALUES (1, 'x', '2020-01-01', '9999-12-31'), (1, 'y', '2020-01-01', '9999-12-31');
  SELECT FROM zipper_track('s', 'k', repair => true, audit => true)"
sql "CREATE TABLE s (k int, v text, id serial); SELECT FROM zipper_track('s', 'k', journal => true);
  SELECT FROM zipper_distribute('s')"
zipper copy s --from "$plain=odd"
expect "INSERT INTO s (k, v) VALUES (1, 'z') RETURNING id > 2, opened_by; SELECT count(*) FROM s_rejected;
  SELECT action FROM zipper_journal('s')" $'t|postgres\n1\nwrite'
