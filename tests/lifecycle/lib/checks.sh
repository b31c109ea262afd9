# shellcheck shell=bash
# What the lifecycle tests share. Their psql reaches the server that server_use last named.

set -euo pipefail
LIFECYCLE_LIB=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/lib/server.sh
source "$LIFECYCLE_LIB/../../../scripts/lib/server.sh"

# new_server NAME [-c N=V]...
new_server() {
  server_create "$1"
  server_start "$@"
  server_use "$1"
}

sql() { psql -X -qAt -v ON_ERROR_STOP=1 "$@"; }

# run_script NAME [PSQL_ARGUMENT]...: runs one of the SQL files in this folder.
run_script() { sql -f "$LIFECYCLE_LIB/$1.sql" "${@:2}"; }

# expect RULE EXPECTED COMMAND...: the command must succeed and print just that.
expect() {
  local found
  found=$("${@:3}") || die "failed: $1"
  diff -u --label expected --label found <(echo "$2") <(echo "$found") >&2 || die "failed: $1"
  echo "ok: $1"
}

# Prints the SQLSTATE with which psql's command fails.
sqlstate() { { sql -v VERBOSITY=sqlstate "$@" 2>&1 || true; } | sed -n 's/^.*ERROR: *//p'; }

# wait_until QUERY: for at most a minute, and through a restart of the server.
wait_until() {
  local deadline=$((SECONDS + 60))
  until [[ $(sql -c "$1" 2>/dev/null) == t ]]; do
    ((SECONDS < deadline)) || die "timed out waiting for: $1"
    sleep 0.05
  done
}

# Loads fixture.sql into the default database. Sets BEFORE to its report, and AFTER to the report of a copy that went on
# to run late_loads.sql: whatever befalls the database in between, it must end up the same.
load_fixture() {
  sql -c 'CREATE ROLE loader'
  quietly run_script fixture
  BEFORE=$(run_script report)
  createdb --template="$PGDATABASE" undisturbed
  quietly run_script late_loads -d undisturbed
  AFTER=$(run_script report -d undisturbed)
  dropdb undisturbed
}

# expect_undisturbed WHAT [PSQL_ARGUMENT]...
expect_undisturbed() {
  expect "$1 keeps rows, settings and loads" "$BEFORE" run_script report "${@:2}"
  quietly run_script late_loads "${@:2}"
  expect "after $1, late loads give what they would have given" "$AFTER" run_script report "${@:2}"
}
