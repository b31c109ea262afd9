# shellcheck shell=bash
#
# Throw-away PostgreSQL servers that can load this checkout's extension. Source it from a bash script:
#
#   source "$(dirname "$0")/../../scripts/lib/server.sh"
#   server_create main                    # initdb
#   server_start main -c work_mem=64MB    # on a free loopback port
#   server_use main                       # psql, pg_dump and libpq programs now reach it
#
#   server_create NAME [PG_CONFIG]   Builds the extension and makes a cluster. PG_CONFIG defaults to
#                                    $ZIPPER_PG_CONFIG, else to the pg_config on PATH.
#   server_start NAME [-c N=V]...    Starts it and waits. Its port and its settings last across restarts.
#   server_use NAME                  Exports PGHOST, PGPORT, PGUSER (a superuser), PGDATABASE and PATH.
#   server_stop NAME                 A clean shutdown.
#   server_crash NAME                Ends it without a checkpoint, so that the next start recovers from WAL.
#   server_restart NAME [-c N=V]...
#   server_psql NAME ARGUMENT...     Its own psql, quiet and unaligned, stopping at the first error.
#   server_port NAME, server_data NAME, server_bindir NAME, server_log NAME     Print just that.
#   server_dir NAME                  Prints a folder that the server may write to. It holds its socket.
#   server_as_owner COMMAND...       Runs a command (pg_upgrade, pg_basebackup) as the servers' system user, in a
#                                    folder that this user may write to.
#   server_init NAME BINDIR          Makes a cluster for programs that are already in place; see install.sh.
#   $SERVER_TMP                      A scratch folder that the servers can read.
#   $ZIPPER_ROOT                     The checkout.
#   $ZIPPER_SERVER_ENV               If you set it: variables for the servers alone, one NAME=VALUE in each line.
#
# Sourcing it sets an EXIT trap, server_cleanup, that stops every server and removes $SERVER_TMP. A script with an EXIT
# trap of its own calls server_cleanup from there.
#
# For a standby, replace $(server_data NAME) between server_create and server_start: the port and the settings are kept
# outside that folder. The servers trust every connection from this machine. Under root they run as "nobody".

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

# The caller's own connection settings must not lead a client to a real database.
unset PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGDATA PGOPTIONS PGSSLMODE PGTARGETSESSIONATTRS

SERVER_TMP=$(mktemp -d -t zipper.XXXXXX)
chmod 755 "$SERVER_TMP"
mkdir -m 755 "$SERVER_TMP/servers"
trap server_cleanup EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

server_dir() { echo "$SERVER_TMP/servers/$1"; }
server_data() { echo "$(server_dir "$1")/data"; }
server_log() { echo "$(server_dir "$1")/log"; }
server_port() { cat "$(server_dir "$1")/port"; }
server_bindir() { cat "$(server_dir "$1")/bindir"; }

server_own_folder() {
  mkdir -p "$1" && chmod 700 "$1" || return
  if ((EUID == 0)); then chown nobody: "$1"; fi
}

server_as_owner() (
  server_own_folder "$SERVER_TMP/home" && cd "$SERVER_TMP/home" || exit
  if ((EUID == 0)); then
    HOME=$PWD exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
  fi
  exec "$@"
)

server_create() {
  local name=$1 pg_config prefix
  pg_config=$(find_pg_config "${2:-}") || return
  prefix=$SERVER_TMP/install-$(cksum <<<"$pg_config" | cut -d' ' -f1)
  if [[ ! -d $prefix ]]; then
    mirror_postgres "$pg_config" "$prefix" && install_extension "$pg_config" "$prefix" || return
  fi
  server_init "$name" "$prefix$("$pg_config" --bindir)"
}

server_init() {
  local name=$1 bindir=$2 dir
  dir=$(server_dir "$name")
  server_own_folder "$dir" || return
  echo "$bindir" >"$dir/bindir"
  printf '%s\n' listen_addresses=127.0.0.1 "unix_socket_directories=$dir" fsync=off timezone=UTC >"$dir/settings"
  quietly server_as_owner "$bindir/initdb" --pgdata="$dir/data" --username=postgres --auth=trust --encoding=UTF8 \
    --locale=C.UTF-8 --no-sync
}

server_ctl() {
  local variables=()
  [[ -z ${ZIPPER_SERVER_ENV:-} ]] || mapfile -t variables <<<"$ZIPPER_SERVER_ENV"
  server_as_owner env "${variables[@]}" "$(server_bindir "$1")/pg_ctl" --pgdata="$(server_data "$1")" --silent \
    --timeout=300 "${@:2}"
}

server_start() {
  local name=$1 dir setting options='' port
  dir=$(server_dir "$name")
  for setting in "${@:2}"; do
    [[ $setting == -c ]] || echo "$setting" >>"$dir/settings"
  done
  # pg_ctl hands these to a shell.
  while IFS= read -r setting; do options+=" -c ${setting@Q}"; done <"$dir/settings"

  # Only binding a port shows that it is free. The range lies below the kernel's ports for outgoing connections.
  for _ in {1..20}; do
    if [[ -f $dir/port ]]; then port=$(<"$dir/port"); else port=$((20000 + SRANDOM % 12000)); fi
    if server_ctl "$name" start --log="$dir/log" --options="-p $port$options" 2>/dev/null; then
      echo "$port" >"$dir/port"
      return
    fi
    if [[ -f $dir/port ]] || ! tail -n 6 "$dir/log" | grep -q 'could not bind'; then break; fi
  done
  echo "server \"$name\" did not start:" >&2
  tail -n 20 "$dir/log" >&2
  return 1
}

server_stop() { server_ctl "$1" stop --mode=fast; }
server_crash() { server_ctl "$1" stop --mode=immediate; }
server_restart() { server_stop "$1" && server_start "$@"; }

server_use() {
  PGPORT=$(server_port "$1") || return
  PATH=$(server_bindir "$1"):$PATH
  export PGHOST=127.0.0.1 PGPORT PGUSER=postgres PGDATABASE=postgres PATH
}

server_psql() {
  PGHOST=$(server_dir "$1") PGPORT=$(server_port "$1") PGUSER=postgres PGDATABASE=postgres \
    "$(server_bindir "$1")/psql" -X -qAt -v ON_ERROR_STOP=1 "${@:2}"
}

server_cleanup() {
  local dir
  for dir in "$SERVER_TMP"/servers/*; do
    if [[ -f $dir/data/postmaster.pid ]]; then server_crash "${dir##*/}" || true; fi
  done
  rm -rf "$SERVER_TMP"
}
