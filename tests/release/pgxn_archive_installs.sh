#!/usr/bin/env bash
# The PGXN archive describes itself truly, and installs as the PGXN client would install it.
set -euo pipefail
# shellcheck source=tests/release/release.bash
source "$(dirname "$0")/release.bash"

need_git_checkout
need_packages unzip
unzip -q "$("$ZIPPER_ROOT/scripts/package-pgxn" dist)"
tree=zipper-$(zipper_version)

meta() { server_psql main -v meta="$(<"$tree/META.json")" -v path="{$1}" <<<"SELECT :'meta'::jsonb #>> :'path'"; }
for required in name abstract maintainer license meta-spec,version; do
  [[ -n $(meta "$required") ]] || die "META.json lacks $required"
done
for version in version provides,zipper,version; do
  [[ $(meta "$version") == "$(zipper_version)" ]] || die "$version in META.json is not that of zipper.control"
done
for file in file docfile; do
  [[ -f $tree/$(meta "provides,zipper,$file") ]] || die "the $file that META.json names is not in the archive"
done

make_install "$tree"
expect_daily_zipper "$tree/examples"
