# shellcheck shell=bash
# A server that starts with a released zipper, and later gets this checkout's files. Its databases belong to "keeper", who
# is no superuser.
#
# A test that sources this runs once for each release, or for the one that is its argument. It may set `releases` first.

# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lifecycle/lib/checks.sh"
# shellcheck source=scripts/lib/commits.sh
source "$ZIPPER_ROOT/scripts/lib/commits.sh"

declare -A released_commits=([0.1.0]=34835de [0.2.0]=3a42b97)
if (($# == 0)); then
  for release in ${releases:-${!released_commits[@]}}; do
    echo "== from $release"
    "$0" "$release"
  done
  exit
fi
release=$1
commit=${released_commits[$release]}
if ! has_commit "$commit"; then
  echo "this checkout's git history lacks the released commit $commit"
  exit 77
fi
released_tree=$(commit_tree "$commit")
here=$ZIPPER_ROOT/tests/release/update
prefix=$SERVER_TMP/prefix
pg_config=$(find_pg_config)

mirror_postgres "$pg_config" "$prefix"
install_commit "$commit" "$pg_config" "$prefix"
server_init main "$prefix$("$pg_config" --bindir)"
server_start main
server_use main
cd "$SERVER_TMP"
sql -c 'CREATE ROLE loader; CREATE ROLE analyst; CREATE ROLE keeper LOGIN IN ROLE loader, analyst'

install_new_files() { install_extension "$pg_config" "$prefix"; }

new_database() { createdb --owner=keeper "$1" && sql -d "$1" -c 'CREATE EXTENSION zipper'; }

# fill DATABASE: the release's own test data, and ours.
fill() {
  new_database "$1"
  grep -v '^CREATE EXTENSION' "$released_tree/tests/lifecycle/lib/fixture.sql" >released_fixture.sql
  quietly sql -d "$1" -U keeper -f released_fixture.sql -f "$here/fill_tables.sql" -f "$here/fill_callers.sql"
  if [[ $release != 0.1.0 ]]; then quietly sql -d "$1" -U keeper -f "$here/fill_records.sql"; fi
}

# copy FROM TO
copy() { createdb --owner=keeper --template="$1" "$2"; }

# update DATABASE
update() {
  quietly sql -d "$1" -c 'ALTER EXTENSION zipper UPDATE'
  [[ $(sql -d "$1" -c "SELECT extversion FROM pg_extension WHERE extname = 'zipper'") == "$(zipper_version)" ]] ||
    die "$1 has another version than zipper.control"
}

# dump DATABASE FILE [PG_DUMP_ARGUMENT]...
dump() { pg_dump --format=custom --compress=0 --no-sync --file="$2" "${@:3}" "$1"; }

# restore FILE DATABASE [PG_RESTORE_ARGUMENT]...: makes the database, unless it is there.
restore() {
  [[ -n $(sql -c "SELECT 1 FROM pg_database WHERE datname = '$2'") ]] || createdb --owner=keeper "$2"
  pg_restore --exit-on-error --dbname="$2" "${@:3}" "$1"
}

# expect_refusal RULE PATTERN PSQL_ARGUMENT...: the command fails with 55000, and says that.
expect_refusal() {
  local said
  if said=$(sql -v VERBOSITY=verbose "${@:3}" 2>&1); then die "$1: it was not refused"; fi
  [[ $said =~ ERROR:\ \ 55000.*$2 && $said != *zipper_untrack* ]] || die "$1: $said"
  echo "ok: $1"
}

# The tests' own dates lie in 2020 or before, so any later one was read from the clock.
hide_clock() { sed -E 's/20(2[1-9]|[3-9][0-9])-[0-9]{2}-[0-9]{2}([ T][0-9:.+]+)?/CLOCK/g'; }

# play DATABASE SCRIPT: prints what one of the SQL files in this folder gives, in no order.
play() {
  sql -d "$1" -U keeper -f "$here/$2.sql" 2>said | hide_clock | sort || die "$(<said)"
  if grep WARNING said >&2; then return 1; fi
}

load_late() {
  quietly sql -d "$1" -U keeper -f "$released_tree/tests/lifecycle/lib/late_loads.sql" -f "$here/late_loads.sql"
}

# note_what_happens DATABASE: sets what a copy of it shows now, in plain statements, and after late loads.
note_what_happens() {
  copy "$1" undisturbed
  BEFORE=$(play undisturbed report)
  PLAIN=$(play undisturbed plain_statements)
  load_late undisturbed
  AFTER=$(play undisturbed report)
  if [[ $release != 0.1.0 ]]; then RECORDS=$(play undisturbed use_records); fi
}

expect_plain_statements() { expect "$1: plain writes and reads give what they gave" "$PLAIN" play "$1" plain_statements; }

expect_late_loads() {
  load_late "$1"
  expect "$1: late loads give what they would have given" "$AFTER" play "$1" report
}

# expect_same_future DATABASE
expect_same_future() {
  expect "$1: rows, settings, loads and rights are kept" "$BEFORE" play "$1" report
  expect_plain_statements "$1"
  expect_late_loads "$1"
  [[ $release == 0.1.0 ]] || expect "$1: ranks, rejects and journals serve as they would have" "$RECORDS" play "$1" use_records
}

# expect_upserts DATABASE, after the late loads. Those have given uuid_key other rows.
expect_upserts() {
  local table
  for table in $(sql -d "$1" -c "SELECT name FROM kinds WHERE name <> 'uuid_key'"); do
    expect "$1: $table takes upserts" $'a+\n1\nback' upsert "$1" "$table"
  done >/dev/null
  echo "ok: $1: each kind of table takes upserts"
}

# upsert DATABASE TABLE: each statement has its own connection, in which nothing has loaded zipper yet.
upsert() {
  local on=(sql -d "$1" -U keeper -c) row="SELECT k, 'back' FROM $2_keys WHERE n"
  "${on[@]}" "INSERT INTO $2 (k, v) $row = 3 ON CONFLICT DO NOTHING RETURNING v" &&
    "${on[@]}" "INSERT INTO $2 AS t (k, v) $row = 3 ON CONFLICT (k) DO UPDATE SET v = t.v || '+' RETURNING v" &&
    "${on[@]}" "MERGE INTO $2 t USING ($row = 4) s (k, v) ON t.k = s.k
                WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT (k, v) VALUES (k, v)" &&
    "${on[@]}" "SELECT count(*) FROM $2 t WHERE v = 'a+'" -c "SELECT v FROM $2 t WHERE v = 'back' AND zipper_asof(t, now())"
}
