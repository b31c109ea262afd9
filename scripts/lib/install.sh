# shellcheck shell=bash
# Builds out of tree, and installs the extension beside a private copy of PostgreSQL.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# find_pg_config [PG_CONFIG]: prints the path of the pg_config that lies beside the server.
find_pg_config() {
  local wanted=${1:-${ZIPPER_PG_CONFIG:-pg_config}} bindir
  if ! bindir=$("$wanted" --bindir) || [[ ! -x $bindir/postgres ]]; then
    echo "\"$wanted\" leads to no PostgreSQL server: install one with its headers, or name another pg_config" >&2
    return 1
  fi
  echo "$bindir/pg_config"
}

pg_major() { "$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'; }

# ZIPPER_FLAVOR keeps a build with other flags (EXTRA_CXXFLAGS, EXTRA_LDFLAGS) apart from the usual one.
build_dir() { echo "$ZIPPER_ROOT/build/pg$(pg_major "$1")${ZIPPER_FLAVOR:+-$ZIPPER_FLAVOR}"; }

# make_extension PG_CONFIG [MAKE_ARGUMENT]...
make_extension() {
  local dir
  dir=$(build_dir "$1")
  mkdir -p "$dir"
  # The relative path lets the checkout's own path hold spaces, which make cannot take.
  flock "$dir" make --silent -C "$dir" -f ../../Makefile -j"$(build_jobs)" PG_CONFIG="$1" "${@:2}"
}

cmake_dir=$ZIPPER_ROOT/build/cmake

configure_cmake() { quietly cmake -G 'Unix Makefiles' -S "$ZIPPER_ROOT" -B "$cmake_dir"; }

# build_cmake FOLDER: builds the targets of one source folder.
build_cmake() { quietly make -C "$cmake_dir/$1" -j"$(build_jobs)"; }

# Builds the zipper command, and puts it on PATH.
build_command() {
  configure_cmake && build_cmake src/cli && PATH=$cmake_dir/bin:$PATH
}

# install_extension PG_CONFIG PREFIX
install_extension() (
  umask 022
  make_extension "$1" install DESTDIR="$2" >&2
)

# mirror_postgres PG_CONFIG PREFIX: repeats the installation under PREFIX, less any zipper that it has.
# PostgreSQL finds its files relative to the real path of its programs, so those are copied; the rest is linked.
mirror_postgres() (
  local pg_config=$1 prefix=$2 bindir libdir sharedir includedir
  umask 022
  bindir=$("$pg_config" --bindir)
  libdir=$("$pg_config" --pkglibdir)
  sharedir=$("$pg_config" --sharedir)
  includedir=$("$pg_config" --includedir-server)
  mkdir -p "$prefix"{"$bindir","$libdir","$sharedir/extension","${includedir%/*}"} &&
    cp "$bindir"/{postgres,initdb,psql,pgbench,createdb,dropdb,createuser,dropuser,vacuumdb,pg_*} "$prefix$bindir" &&
    link_entries "$libdir" "$prefix" && link_entries "$sharedir" "$prefix" &&
    link_entries "$sharedir/extension" "$prefix" && link_entries "${includedir%/*}" "$prefix" || exit
  if [[ $("$prefix$bindir/pg_config" --sharedir) == "$sharedir" ]]; then
    move_conda_paths "$prefix" "$sharedir" "$libdir" "$prefix$bindir"/{postgres,pg_config}
  fi
)

# conda's programs cannot do that: its installer writes their paths into them, over a long placeholder. The padding that
# is left has room for PREFIX.
move_conda_paths() {
  PREFIX=$1 SHARE=$2 LIB=$3 perl -0777 -pi -e '
    my $room = length $ENV{PREFIX};
    s/(\Q$ENV{SHARE}\E|\Q$ENV{LIB}\E)\0{$room}(?=\0)/$ENV{PREFIX}$1/g or die "$ARGV cannot be moved\n"' "${@:4}"
}

link_entries() {
  find "$1/" -mindepth 1 -maxdepth 1 ! -name 'zipper*' ! -name extension -exec ln -s -t "$2$1" {} +
}
