#!/usr/bin/env bash
# The examples in docs/citus.md give the output that the page shows.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus
sql 'DROP EXTENSION zipper'

# block NUMBER: that fenced block of the page.
block() { awk -v wanted="$1" '/^```/ { fences++; next } fences == 2 * wanted - 1' "$ZIPPER_ROOT/docs/citus.md"; }

sql "$(block 1)" >/dev/null
diff <(block 4) <(block 3 | psql -Xq -v ON_ERROR_STOP=1 -P footer=off | sed -n 's/ *$//; /|/,${/./p}')
