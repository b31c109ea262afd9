#!/usr/bin/env bash
# The Debian package, unpacked over a server, runs the daily zipper.
set -euo pipefail
# shellcheck source=tests/release/release.bash
source "$(dirname "$0")/release.bash"

if [[ $pg_config != /usr/lib/postgresql/* ]]; then
  echo "this is not one of Debian's servers"
  exit 77
fi

deb=$("$ZIPPER_ROOT/scripts/package-deb" dist)
depends=$(dpkg-deb --field "$deb" Depends)
[[ $depends == *"postgresql-$(pg_major "$pg_config")"* && $depends == *libpqxx* ]] || die "it depends on: $depends"
dpkg-deb --extract "$deb" "$prefix"

expect_daily_zipper "$prefix/usr/share/doc/$(dpkg-deb --field "$deb" Package)/examples"
expect_command_line "$prefix/usr/bin/zipper"
