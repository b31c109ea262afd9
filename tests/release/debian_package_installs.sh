#!/usr/bin/env bash
# The Debian package, unpacked over a server, runs the daily zipper, and reads Parquet and ORC with its own libraries.
set -euo pipefail
# shellcheck source=tests/release/release.bash
source "$(dirname "$0")/release.bash"

if [[ $pg_config != /usr/lib/postgresql/* ]]; then
  echo "this is not one of Debian's servers"
  exit 77
fi

need_arrow
deb=$("$ZIPPER_ROOT/scripts/package-deb" dist)
depends=$(dpkg-deb --field "$deb" Depends)
[[ $depends == *"postgresql-$(pg_major "$pg_config")"* && $depends == *libpqxx* ]] || die "it depends on: $depends"
dpkg-deb --extract "$deb" "$prefix"

expect_daily_zipper "$prefix/usr/share/doc/$(dpkg-deb --field "$deb" Package)/examples"
expect_command_line "$prefix/usr/bin/zipper"

[[ -n ${ZIPPER_ARROW:-} ]] || exit 0
# Each library is the package's or the system's, and none is found where the package was built.
libraries=$(ldd "$prefix/usr/bin/zipper-arrow")
[[ $libraries == *"$prefix"/usr/*/libparquet* ]] || die "zipper-arrow loads: $libraries"
! grep -F -e "$ZIPPER_ARROW/" -e 'not found' <<<"$libraries" || die "the package lacks these libraries"
compgen -G "$prefix/usr/share/doc/*/bundled/libarrow-*/origin" >/dev/null || die "Arrow's licence is not named"

zipper=$prefix/usr/bin/zipper
"$zipper" export userhis --output history.parquet
"$ZIPPER_ARROW/bin/python" -c 'import pyarrow.orc as orc, pyarrow.parquet as pq
orc.write_table(pq.read_table("history.parquet"), "history.orc")'
for format in parquet orc; do
  "$zipper" import "from_$format" "history.$format" --key userid
  diff -u <("$zipper" export userhis) <("$zipper" export "from_$format")
done
