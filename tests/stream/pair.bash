# shellcheck shell=bash
# Two servers for a stream's tests. The source has no zipper, and its database "shop" belongs to the role "app", which
# is no superuser. On the target, the stream runs as "keeper", which is none either. ZIPPER_SOURCE_PG_CONFIG gives
# the source another version than the target.

# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lifecycle/lib/checks.sh"
build_command

# start_pair [-c N=V]...: the settings are the source's.
start_pair() {
  server_init source "$("$(find_pg_config "${ZIPPER_SOURCE_PG_CONFIG:-}")" --bindir)"
  server_start source -c wal_level=logical "$@"
  server_psql source -c 'CREATE ROLE app LOGIN REPLICATION' -c 'CREATE DATABASE shop OWNER app'
  SOURCE="host=127.0.0.1 port=$(server_port source) dbname=shop user=app"
  new_server target
  sql -c 'CREATE ROLE keeper LOGIN' -c 'CREATE DATABASE past OWNER keeper' -c '\c past' -c 'CREATE EXTENSION zipper' \
    -c 'GRANT EXECUTE ON FUNCTION zipper_travel TO keeper'
  export PGUSER=keeper PGDATABASE=past
}

on_source() { sql -d "$SOURCE" "$@"; }
as_admin() { server_psql source -d shop "$@"; }
source_now() { on_source -c 'SELECT clock_timestamp()'; }
source_version() { on_source -c "SELECT current_setting('server_version_num')::int / 10000"; }
wait_on_source() { PGPORT=$(server_port source) PGUSER=app PGDATABASE=shop wait_until "$1"; }

init() { quietly zipper stream init "$1" --source "$SOURCE" "${@:2}"; }
catch_up() { quietly zipper stream run "${1:-s}" --once "${@:2}"; }

# start_reader NAME [OPTION]...: runs it in the background, and sets READER to its process.
READER_LOG=$SERVER_TMP/reader.log
READER=
start_reader() {
  zipper stream run "$@" >>"$READER_LOG" 2>&1 &
  READER=$!
}
stop_reader() {
  kill "$READER"
  wait "$READER" || die "the reader did not end cleanly: $(tail -n 5 "$READER_LOG")"
  READER=
}
trap '[[ -z $READER ]] || kill -KILL "$READER" 2>/dev/null || true; server_cleanup' EXIT

# wait_for COMMAND...: until it succeeds, for at most a minute.
wait_for() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || die "timed out waiting for: $*"
    sleep 0.1
  done
}

# versions TABLE COLUMNS: the versions in s.TABLE_history by key and time, with * after each current one.
versions() {
  sql -c "SELECT string_agg(ROW($2)::text || CASE WHEN end_date > '9000-01-01' THEN '*' ELSE '' END, ' '
                            ORDER BY ${2%%,*}, start_date) FROM s.$1_history"
}
gaps() { sql -c "SELECT count(until) || ' closed, ' || count(*) - count(until) || ' open' FROM zipper_gaps('s.$1_history')"; }
# at TIME QUERY
at() { sql -c "DO \$\$ BEGIN PERFORM zipper_travel('$1'); END \$\$" -c "$2"; }

# expect_refusal RULE TEXT COMMAND...: it must exit with 1, and say that.
expect_refusal() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == 1 && $output == *"$2"* ]] || die "failed: $1: exit status $status, $output"
  echo "ok: $1"
}

# expect_equal RULE [STREAM]: the histories' current rows are the source's.
expect_equal() {
  quietly zipper stream verify "${2:-s}" || die "failed: $1"
  echo "ok: $1"
}
