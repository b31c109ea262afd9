# shellcheck shell=bash
# Installs what a script needs: Debian's packages, and conda-forge's Apache Arrow, DuckDB and other PostgreSQL versions.

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

# need_packages PACKAGE...: does nothing on a system without apt, where the build names what is missing.
need_packages() {
  local package missing=() as_root=(env)
  command -v apt-get >/dev/null || return 0
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo env)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, and need not be the one that has these packages.
  quietly in_turn "${as_root[@]}" apt-get update || true
  quietly in_turn "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    "${missing[@]}" || die "could not install ${missing[*]}"
}

# need_postgres [PG_CONFIG]: a compiler, and Debian's server unless the caller has one with its headers.
need_postgres() {
  local pg_config major
  need_packages g++ make
  [[ -z ${1:-${ZIPPER_PG_CONFIG:-}} ]] || return 0
  if pg_config=$(find_pg_config 2>/dev/null) && [[ -f $("$pg_config" --includedir-server)/postgres.h ]]; then return; fi
  compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || need_packages postgresql
  major=$(compgen -G '/usr/lib/postgresql/*/bin/postgres' | cut -d/ -f5 | sort -n | tail -n 1) ||
    die "install PostgreSQL 15 or later with its server headers, or pass --pg-config"
  need_packages "postgresql-server-dev-$major"
}

need_cli_packages() {
  need_packages cmake pkgconf libpq-dev libpqxx-dev libcli11-dev libcsv-dev libsimdjson-dev libtomlplusplus-dev \
    zlib1g-dev libzstd-dev libbz2-dev liblzma-dev libarchive-dev libzip-dev libexpat1-dev libxxhash-dev
}

need_test_packages() { need_cli_packages && need_packages libgtest-dev libgmock-dev bzip2 xz-utils zstd zip && need_arrow; }

# need_periods PG_CONFIG: the extension that a test compares corrections with, where Debian has it for that server.
need_periods() {
  local package
  package=postgresql-$("$1" --bindir | sed -n 's|^/usr/lib/postgresql/\([0-9]*\)/bin$|\1|p')-periods
  [[ $package == postgresql--periods ]] || (need_packages "$package") || echo "Going on without $package"
}

# conda_prefix NAME FILE PACKAGE...: fetches the packages unless FILE is in the cache, and prints where they are.
conda_prefix() { in_turn fetch_conda_prefix "$@"; }

fetch_conda_prefix() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/zipper prefix
  # Under root the server runs as another user, who cannot look into root's home.
  if ((EUID == 0)); then cache=/var/cache/zipper; fi
  prefix=${ZIPPER_PG_CACHE:-$cache}/$1
  if [[ ! -e $prefix/$2 ]]; then
    command -v micromamba >/dev/null || die "$3 comes from conda-forge: put micromamba on PATH"
    echo "Fetching ${*:3} into $prefix" >&2
    (umask 022 && quietly micromamba create -y -p "$prefix" -c conda-forge "${@:3}") || return
  fi
  echo "$prefix"
}

# conda_pg_config MAJOR: prints the pg_config of that server.
conda_pg_config() {
  local prefix
  prefix=$(conda_prefix "$1" bin/postgres "postgresql=$1") && echo "$prefix/bin/pg_config"
}

# Sets ZIPPER_ARROW, with which CMake builds the reader of Parquet and ORC. Its Python writes such files for the tests.
need_arrow() {
  [[ ! -v ZIPPER_ARROW ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Parquet and ORC are left out: Apache Arrow comes from conda-forge, and micromamba is not on PATH" >&2
    return
  fi
  ZIPPER_ARROW=$(conda_prefix arrow lib/libparquet.so 'libparquet>=25' pyarrow-core) && export ZIPPER_ARROW
}

# Sets ZIPPER_DUCKDB to DuckDB's command, for the benchmark and the tests of Parquet, where that can be fetched.
need_duckdb() {
  local prefix
  [[ ! -v ZIPPER_DUCKDB ]] || return 0
  prefix=$(conda_prefix duckdb bin/duckdb duckdb-cli) || return 0
  export ZIPPER_DUCKDB=$prefix/bin/duckdb
}
