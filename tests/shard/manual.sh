#!/usr/bin/env bash
# The example in docs/sharding.md gives the output that the page shows.
# shellcheck source=tests/shard/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_servers

# block NUMBER: that fenced block of the page.
block() { awk -v wanted="$1" '/^```/ { fences++; next } fences == 2 * wanted - 1' "$ZIPPER_ROOT/docs/sharding.md"; }

on_shards "$(block 1)"
sql "$(block 2 | sed "s/'5433'/'$(server_port s0)'/; s/'5434'/'$(server_port s1)'/")" >/dev/null
diff <(block 4) <(block 3 | psql -Xq -v ON_ERROR_STOP=1 -P footer=off | sed -n 's/ *$//; /|/,${/./p}')
