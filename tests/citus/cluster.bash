# shellcheck shell=bash
# A Citus cluster: the coordinator "parent" and the workers "s0" and "s1".
#
# Citus is taken from the PostgreSQL under test, or from $ZIPPER_CITUS, the DESTDIR of its "make install".
set -euo pipefail
# shellcheck source=scripts/lib/server.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/server.sh"

ZIPPER_PG_CONFIG=$(find_pg_config)
export ZIPPER_PG_CONFIG
if [[ ! -f ${ZIPPER_CITUS:-}$("$ZIPPER_PG_CONFIG" --sharedir)/extension/citus.control ]]; then
  echo "skipped: Citus is not installed for $("$ZIPPER_PG_CONFIG" --version)"
  exit 77
fi

# on SERVER SQL: each statement is a transaction of its own.
on() { server_psql "$1" -v VERBOSITY=verbose <<<"$2"; }
sql() { on parent "$1"; }
on_workers() { on s0 "$1" >/dev/null && on s1 "$1" >/dev/null; }

fail() {
  printf 'FAILED at line %s: %s\n' "${BASH_LINENO[-2]}" "$*" >&2
  exit 1
}

# expect SQL RESULT [SERVER]
expect() {
  local result
  result=$(on "${3:-parent}" "$1") || fail "$1"
  [[ $result == "$2" ]] || fail "$1"$'\n'"gave: $result"$'\n'"instead of: $2"
}

# refused SQL PATTERN [SERVER]: the pattern is an extended regular expression for "SQLSTATE: message...".
refused() {
  local result
  if result=$(on "${3:-parent}" "$1" 2>&1); then fail "$1"$'\n'"was not refused, and gave: $result"; fi
  [[ $result =~ ERROR:\ \ $2 ]] || fail "$1"$'\n'"$result"$'\n'"does not match: $2"
}

# start_node NAME [-c NAME=VALUE]...
start_node() {
  local folder
  server_create "$1"
  for folder in ${ZIPPER_CITUS:+--pkglibdir --sharedir}; do
    cp -rsn "$(realpath "$ZIPPER_CITUS")$("$ZIPPER_PG_CONFIG" "$folder")/." "$("$(server_bindir "$1")/pg_config" "$folder")"
  done
  server_start "$1" -c shared_preload_libraries=citus,zipper -c citus.enable_statistics_collection=off -c jit=off \
    -c citus.local_hostname=127.0.0.1 -c citus.shard_count=4 -c wal_level=logical \
    -c citus.node_conninfo=sslmode=disable "${@:2}"
  on "$1" 'SET client_min_messages = error; CREATE EXTENSION citus'
}

# start_citus [-c NAME=VALUE]...
start_citus() {
  local name
  for name in parent s0 s1; do start_node "$name" "$@"; done
  server_use parent
  sql "SELECT FROM citus_set_coordinator_host('127.0.0.1', $(server_port parent));
    SELECT FROM citus_add_node('127.0.0.1', $(server_port s0));
    SELECT FROM citus_add_node('127.0.0.1', $(server_port s1));
    CREATE EXTENSION zipper"
}

# create_distributed TABLE COLUMNS KEY [TRACK_ARGUMENTS]: also makes TABLE_one, the same on the coordinator alone.
create_distributed() {
  sql "CREATE TABLE $1 ($2); SELECT FROM zipper_track('$1', '$3'${4:+, $4}); SELECT FROM zipper_distribute('$1');
    CREATE TABLE $1_one ($2); SELECT FROM zipper_track('$1_one', '$3'${4:+, $4})"
}

# same_history TABLE
same_history() {
  local one two
  one=$(sql "SELECT * FROM $1_one" | sort)
  two=$(sql "SELECT * FROM $1" | sort)
  [[ $one == "$two" ]] || fail "the histories of $1 differ:"$'\n'"$(diff <(echo "$one") <(echo "$two") | head)"
}

# alike TABLE SQL: with the table in place of each @, shards and one server give the same result and history.
alike() {
  local result
  result=$(sql "${2//@/$1_one}") || fail "$2"
  expect "${2//@/$1}" "$result"
  same_history "$1"
}

# A merge's result less its load_id.
export counts='SELECT source_rows, inserted, updated, deleted, unchanged FROM zipper_merge'
