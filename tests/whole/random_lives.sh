#!/usr/bin/env bash
# Random lives of a database match a naive model: loads, undo, DDL, prune, erase, dumps, crashes and a subscriber.
#
# ZIPPER_TEST_SEED=N starts with that seed, and ZIPPER_TEST_SECONDS=N goes on with the next ones for so long. The SQL of a
# life that fails is printed, and kept in build/whole.
set -euo pipefail
# shellcheck source=scripts/lib/server.sh
source "$(dirname "$0")/../../scripts/lib/server.sh"

configure_cmake
build_cmake tests/whole
for name in one two; do
  server_create "$name"
  server_start "$name" -c wal_level=logical -c wal_retrieve_retry_interval=10ms -c jit=off -c shared_buffers=32MB
done
server_use one

# The program crashes and starts the servers through these.
mapfile -t functions < <(compgen -A function server_)
export -f "${functions[@]?}"
export SERVER_TMP

mkdir -p "$ZIPPER_ROOT/build/whole"
cd "$ZIPPER_ROOT/build/whole"
status=0
ZIPPER_TEST_PORTS="$(server_port one) $(server_port two)" "$cmake_dir/bin/whole_test" --gtest_brief=1 || status=$?
if grep -h -m 3 -A 12 -E 'terminated by signal|TRAP:|runtime error:' "$(server_log one)" "$(server_log two)"; then
  die "a server process crashed, or a sanitizer spoke"
fi
exit "$status"
