#!/usr/bin/env bash
# The command's files on a distributed table: they are remembered and ranked, and their bad rows are set aside.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
build_command
start_citus -c client_min_messages=error
mkdir "$SERVER_TMP/files"
cd "$SERVER_TMP/files"

# rows VALUE KEY...
rows() {
  echo k,v
  printf "%s,$1\n" "${@:2}"
}
rows first {1..8} >2020-01-01.csv
rows morning {1..4} 9 >2020-01-02_0800.csv
rows noon {1..3} {5..7} >2020-01-02_1200.csv
rows evening 1 8 >2020-01-02_1700.csv
{ rows next 2 3 && echo 5,too,long; } >2020-01-03.csv

# night ARGUMENT...: loads both tables, which must say the same.
night() {
  local one
  one=$(zipper load t_one "$@" | sed 's/load [0-9]*/load/')
  said=$(zipper load t "$@" | sed 's/load [0-9]*/load/')
  [[ $said == "$one" ]] || fail "$said"$'\n'"instead of: $one"
  same_history t
}

# What a table remembers on one server goes with it to the shards.
sql "CREATE TABLE t (k int PRIMARY KEY, v text); SELECT FROM zipper_track('t');
  CREATE TABLE t_one (k int PRIMARY KEY, v text); SELECT FROM zipper_track('t_one')"
night 2020-01-01.csv 2020-01-02_1700.csv
sql "SELECT FROM zipper_distribute('t')"
night 2020-01-02_1200.csv --snapshot
night 2020-01-01.csv 2020-01-02_{08,17}00.csv
[[ $(grep -c skipped <<<"$said") == 2 ]] || fail "$said"
expect "SELECT string_agg(k || v, ' ' ORDER BY k) FROM t WHERE end_date = '9999-12-31'" \
  '1evening 2noon 3noon 5noon 6noon 7noon 8evening'

for flag in --dry-run --force; do
  night 2020-01-03.csv --max-rejected 1 "$flag"
  [[ $said == *'1 rejected'* ]] || fail "$said"
done
expect "SELECT data FROM zipper_rejects('t')" '{"k": "5", "v": "too,long"}'
night 2020-01-03.csv
[[ $said == *skipped* ]] || fail "$said"

# A rollback forgets both the files and the times of its days.
alike t "SELECT * FROM zipper_rollback('@', '2020-01-01')"
night 2020-01-01.csv 2020-01-02_0800.csv
[[ $(grep -c skipped <<<"$said") == 1 ]] || fail "$said"
expect "SELECT count(*) FROM t WHERE v = 'morning'" 5

# One server leaves out a large file's unchanged rows, where the shards get them all.
long=$(printf '%0200d' 1)
rows "$long" {1..2000} >2020-01-05.csv
{ rows "$long" {2..1999} && echo 2000,other; } >2020-01-06.csv
night 2020-01-05.csv 2020-01-06.csv --snapshot
[[ $said == *'1 updated, 1 deleted, 1998 unchanged' ]] || fail "$said"
