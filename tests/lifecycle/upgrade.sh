#!/usr/bin/env bash
# pg_upgrade keeps everything. ZIPPER_PG17_CONFIG and ZIPPER_PG18_CONFIG name the two servers' pg_config.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

if [[ -z ${ZIPPER_PG17_CONFIG:-} || -z ${ZIPPER_PG18_CONFIG:-} ]]; then
  echo "skipped: ZIPPER_PG17_CONFIG and ZIPPER_PG18_CONFIG are not both set"
  exit 77
fi

server_create old "$ZIPPER_PG17_CONFIG"
server_create new "$ZIPPER_PG18_CONFIG"
# initdb turns checksums on from 18, and pg_upgrade wants both clusters alike.
quietly server_as_owner "$(server_bindir new)/pg_checksums" --disable --no-sync "$(server_data new)"
server_start old
server_use old
load_fixture
server_stop old

port=$(server_port old)
quietly server_as_owner "$(server_bindir new)/pg_upgrade" --no-sync --username=postgres \
  --old-bindir="$(server_bindir old)" --old-datadir="$(server_data old)" --old-port="$port" \
  --new-bindir="$(server_bindir new)" --new-datadir="$(server_data new)" --new-port="$port"

server_start new
server_use new
expect_undisturbed pg_upgrade
