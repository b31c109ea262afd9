#!/usr/bin/env bash
# A fresh, an updated and a restored database have the same objects and rows, and take a late load alike.
# The updates are from each release that has a tag, and to a made-up next version, which shows that the test can fail.
set -euo pipefail
# shellcheck source=tests/release/release.bash
source "$(dirname "$0")/release.bash"

need_git_checkout
export EXTRA_CXXFLAGS='-O0 -g0'

new_database() {
  dropdb --if-exists "$1" 2>/dev/null
  createdb "$1"
}

fill() { new_database "$1" && server_psql main -d "$1" -o /dev/null -f "$here/fill.sql"; }

describe() {
  server_psql main -d "$1" -f "$here/describe.sql"
  # The dump's psql commands hold a random key.
  pg_dump --schema-only "$1" | grep -v '^[\]'
}

# update_and_compare OLD_TREE NEW_TREE: leaves the differences in the file "differences".
update_and_compare() {
  local database
  make_install "$1"
  fill updated
  make_install "$2"
  server_psql main -d updated -c 'ALTER EXTENSION zipper UPDATE'
  fill fresh
  new_database restored
  pg_dump --format=custom updated | pg_restore --exit-on-error -d restored
  for database in fresh updated restored; do describe "$database" >"$database.txt"; done
  diff -u --from-file=fresh.txt updated.txt restored.txt >differences || true
}

expect_agreement() {
  update_and_compare "$@"
  [[ ! -s differences ]] || die "from $1 to $2:"$'\n'"$(<differences)"
}

version=$(zipper_version)
quietly git clone "file://$ZIPPER_ROOT" current
for tag in $(git -C current tag --list 'v[0-9]*'); do
  [[ $tag != "v$version" ]] || continue
  quietly git clone --branch "$tag" current "$tag"
  expect_agreement "$tag" current
done

make_install current
cp -a current next
sed -i "s/^default_version = .*/default_version = 'next'/" next/zipper.control
addition='CREATE FUNCTION zipper_internal.added() RETURNS int RETURN 1;'
echo "$addition" >next/sql/install/zz_added.sql

echo "$addition" >"next/sql/zipper--$version--next.sql"
expect_agreement current next

echo '-- The function is forgotten.' >"next/sql/zipper--$version--next.sql"
update_and_compare current next
grep -q 'zipper_internal.added' differences || die "an update script that lacks a function went unnoticed"
